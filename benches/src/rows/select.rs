//! Selections, beside CUB's.

use anyhow::Result;
use warpfold::{Comparison, DType, DeviceSelect};

use crate::bench::Bench;
use crate::case::Case;
use crate::data::{Item, Pattern, typed};
use crate::dice::Dice;
use crate::job::{ANY_CASE, Job};
use crate::row::{Outcome, Row, ratio};

#[derive(Clone, Copy, PartialEq)]
enum By {
    Predicate,
    /// The items ascend, so that whole tiles are kept or dropped.
    PredicateOnSorted,
    Flags,
}

#[derive(Clone, Copy)]
struct Select {
    by: By,
    /// The share of the items that is kept.
    percent: i64,
    len: usize,
}

pub fn rows() -> Vec<Row> {
    let (targets, half) =
        ((ratio(0.95), ratio(1.1)), |by| Select { by, percent: 50, len: 1 << 28 });
    vec![
        half(By::Predicate).row("select/predicate", targets, DType::I32),
        half(By::Flags).row("select/flags", targets, DType::I32),
    ]
}

pub fn draw(dice: &mut Dice) -> Row {
    let (name, by) = dice.pick(&[
        ("predicate/random", By::Predicate),
        ("predicate/sorted", By::PredicateOnSorted),
        ("flags", By::Flags),
    ]);
    let (dtype, len, percent) = (dice.dtype(), dice.len(), dice.pick(&[1, 10, 50, 90, 100]));
    Select { by, percent, len }.row(
        format!("select/{name}/{dtype}/{percent}%/{len}"),
        ANY_CASE,
        dtype,
    )
}

impl Job for Select {
    fn run<T: Item>(self, bench: &Bench) -> Result<Option<Outcome>> {
        let (stream, len, percent) = (&bench.stream, bench.scaled(self.len), self.percent);
        let (peer, pattern, flags) = match self.by {
            By::Predicate => ("below", Pattern::Whole(0, 99), 0),
            By::PredicateOnSorted => {
                ("below", Pattern::Ramp { run: len as i64 / 100 + 1, step: 1 }, 0)
            }
            By::Flags => ("flagged", T::RANDOM, len),
        };
        let input = bench.generate::<T>(len, pattern)?;
        let flags = bench.generate::<u8>(flags, Pattern::Chance { percent })?;
        let (mut output, mut count) = (stream.allocate::<T>(len)?, stream.scalar(0_u64)?);
        let kept = len * percent as usize / 100;
        let mut case = Case::new(bench, size_of::<T>() * (len + kept) + flags.len());
        let arguments = [
            bench.address(&input)?,
            case.output("output", &output)?,
            case.output("count", &count)?,
            len as u64,
            if self.by == By::Flags { bench.address(&flags)? } else { percent as u64 },
        ];
        // SAFETY: those are the peer's arguments, and the output has room for every item.
        unsafe { case.peer(&typed::<T>("cub_select"), peer, &arguments) }?;
        let is_below = Comparison::Less(T::from_whole(percent));
        case.run(|stream| match self.by {
            By::Flags => DeviceSelect::flagged(stream, &input, &flags, &mut output, &mut count),
            _ => DeviceSelect::filter(stream, &input, is_below, &mut output, &mut count),
        })
    }
}
