//! Radix sorts of keys, and of keys with `u32` values, beside CUB's.

use anyhow::Result;
use warpfold::{DType, DeviceRadixSort, SortOptions, Tier};

use crate::bench::Bench;
use crate::case::Case;
use crate::data::{Data, Item, typed};
use crate::dice::Dice;
use crate::job::{ANY_CASE, Job};
use crate::row::{Outcome, Row, Target, ratio};

#[derive(Clone, Copy)]
enum Of {
    Keys,
    Pairs,
}

#[derive(Clone, Copy)]
struct Sort {
    of: Of,
    data: Data,
    len: usize,
}

pub fn rows() -> Vec<Row> {
    let (floor, none) = (ratio(0.85), (Target::default(), Target::default()));
    let row = |name, targets, of, len| {
        Sort { of, data: Data::Random, len }.row(name, targets, DType::U32)
    };
    vec![
        row("sort/keys/2^28", (floor, ratio(1.4)), Of::Keys, 1 << 28),
        row("sort/pairs/2^28", (floor, ratio(1.25)), Of::Pairs, 1 << 28),
        row("sort/keys/2^20", none, Of::Keys, 1 << 20),
        Row { tier: Some(Tier::Portable), ..row("sort/keys/portable", none, Of::Keys, 1 << 28) },
        row("cliffs/sort/keys/2^10", ANY_CASE, Of::Keys, 1 << 10),
    ]
}

pub fn draw(dice: &mut Dice) -> Row {
    let (name, of) = dice.pick(&[("keys", Of::Keys), ("pairs", Of::Pairs)]);
    let (dtype, len, data) = (dice.dtype(), dice.len(), dice.data());
    Sort { of, data, len }.row(format!("sort/{name}/{data}/{dtype}/{len}"), ANY_CASE, dtype)
}

impl Job for Sort {
    fn run<T: Item>(self, bench: &Bench) -> Result<Option<Outcome>> {
        let (len, options) = (bench.scaled(self.len), SortOptions::ascending);
        let (peer, value_count) = match self.of {
            Of::Keys => ("keys", 0),
            Of::Pairs => ("pairs", len),
        };
        let keys = bench.generate::<T>(len, self.data.pattern::<T>(len))?;
        let values = bench.random::<u32>(value_count)?;
        let (mut sorted, mut moved) =
            (bench.stream.allocate(len)?, bench.stream.allocate(value_count)?);
        let mut case = Case::new(bench, 2 * (size_of::<T>() * len + 4 * value_count));
        let arguments = [
            bench.address(&keys)?,
            case.output("keys", &sorted)?,
            len as u64,
            bench.address(&values)?,
            if moved.is_empty() { 0 } else { case.output("values", &moved)? },
        ];
        // SAFETY: those are the peer's arguments.
        unsafe { case.peer_by_each_offset(&typed::<T>("cub_sort"), peer, len, &arguments) }?;
        case.run(|stream| match self.of {
            Of::Keys => DeviceRadixSort::keys(stream, &keys, &mut sorted, options()),
            Of::Pairs => {
                DeviceRadixSort::pairs(stream, &keys, &values, &mut sorted, &mut moved, options())
            }
        })
    }
}
