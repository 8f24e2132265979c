//! Histograms of even bins, beside CUB's.

use anyhow::Result;
use warpfold::{Bins, DType, DeviceHistogram};

use super::top_k::KINDS;
use crate::bench::Bench;
use crate::case::Case;
use crate::data::{Data, Item, Pattern};
use crate::dice::Dice;
use crate::job::{ANY_CASE, Job};
use crate::row::{Outcome, Row, ratio};

/// The items are whole numbers and the bins a power of two, so that CUB's edges are NumPy's.
#[derive(Clone, Copy)]
struct Histogram {
    bins: usize,
    data: Data,
    len: usize,
}

pub fn rows() -> Vec<Row> {
    let mut rows = Vec::new();
    for (name, dtype, len, bins, floor, goal) in [
        ("u8/2^30/256", DType::U8, 1 << 30, 256, 0.95, 1.3),
        ("f32/2^28/256", DType::F32, 1 << 28, 256, 0.95, 1.03),
        ("f32/2^28/4096", DType::F32, 1 << 28, 4096, 4.0, 9.0),
        ("f32/2^28/2^20", DType::F32, 1 << 28, 1 << 20, 4.0, 9.0),
    ] {
        let targets = (ratio(floor), ratio(goal));
        rows.extend(KINDS.map(|data| {
            Histogram { bins, data, len }.row(format!("histogram/{name}/{data}"), targets, dtype)
        }));
    }
    rows
}

pub fn draw(dice: &mut Dice) -> Row {
    let (dtype, most) =
        dice.pick(&[(DType::U8, 256), (DType::F32, 1 << 20), (DType::F32, 1 << 20)]);
    let (bins, data, len) = (dice.size(1..=most).next_power_of_two(), dice.data(), dice.len());
    Histogram { bins, data, len }.row(
        format!("histogram/{bins}/{data}/{dtype}/{len}"),
        ANY_CASE,
        dtype,
    )
}

impl Job for Histogram {
    fn run<T: Item>(self, bench: &Bench) -> Result<Option<Outcome>> {
        let (len, bins, end) =
            (bench.scaled(self.len), bench.scaled(self.bins), (T::GREATEST + 1).min(1 << 22));
        let pattern = match self.data {
            Data::Random => Pattern::Whole(0, end - 1),
            Data::Sorted => Pattern::Ramp { run: len as i64 / end + 1, step: 1 },
            few => few.pattern::<T>(len),
        };
        let (items, mut counts) =
            (bench.generate::<T>(len, pattern)?, bench.stream.allocate(bins)?);
        let mut case = Case::new(bench, size_of::<T>() * len);
        let arguments = [
            bench.address(&items)?,
            case.output("counts", &counts)?,
            len as u64,
            bins as u64,
            end as u64,
        ];
        // SAFETY: those are the peers' arguments.
        unsafe {
            case.peer("cub_histogram", &format!("{}_in_u64", T::NAME), &arguments)?;
            case.unchecked_peer("cub_histogram", &format!("{}_in_u32", T::NAME), &arguments)?;
        }
        case.run(|stream| {
            DeviceHistogram::count(stream, &items, Bins::even(0.0..=end as f64), &mut counts)
        })
    }
}
