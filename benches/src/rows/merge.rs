//! Sorts of segments, merge sorts and merges, beside CUB's.

use anyhow::Result;
use warpfold::{DType, DeviceMerge, DeviceMergeSort, DeviceSegmentedSort, SortOptions};

use super::top_k::KINDS;
use crate::bench::Bench;
use crate::case::Case;
use crate::data::{Data, Item, Pattern, typed};
use crate::dice::Dice;
use crate::job::{ANY_CASE, Job};
use crate::row::{Outcome, Row, ratio};
use crate::segments::Form;

/// CUB gives a segment to one block, which would take seconds for a longer one.
const MOST_DRAWN: usize = 1 << 26;

/// Of keys with `u32` values.
#[derive(Clone, Copy)]
struct SortSegments {
    form: Form,
    data: Data,
    len: usize,
}

pub fn rows() -> Vec<Row> {
    let mut rows = Vec::new();
    for data in KINDS {
        for form in [8, 32, 256, 4096, 1 << 17].map(Form::Equal).into_iter().chain([Form::PowerLaw])
        {
            let (name, targets) =
                (format!("segmented-sort/{form}/{data}"), (ratio(0.9), ratio(3.0)));
            rows.push(SortSegments { form, data, len: 1 << 26 }.row(name, targets, DType::U32));
        }
        let name = format!("merge-sort/2^26/{data}");
        rows.push(Row::new(name, (ratio(0.9), ratio(1.3)), move |bench| {
            merge_sort(bench, data, 1 << 26)
        }));
    }
    rows.push(Row::new("merge/2x2^27", (ratio(0.95), ratio(1.05)), |bench| merge(bench, 1 << 27)));
    rows
}

pub fn draw(dice: &mut Dice) -> Row {
    let (dtype, len, data) = (dice.dtype(), dice.size(1 << 8..=MOST_DRAWN), dice.data());
    match (dice.pick(&[0, 1, 2, 2]), Form::draw(dice, len)) {
        (0, _) => Row::new(format!("merge/u32/2x{len}"), ANY_CASE, move |bench| merge(bench, len)),
        // CUB does not write the items between ranges.
        (1, _) | (_, Form::Gapped(_)) => {
            Row::new(format!("merge-sort/{data}/u32/{len}"), ANY_CASE, move |bench| {
                merge_sort(bench, data, len)
            })
        }
        (_, form) => SortSegments { form, data, len }.row(
            format!("segmented-sort/{form}/{data}/{dtype}/{len}"),
            ANY_CASE,
            dtype,
        ),
    }
}

impl Job for SortSegments {
    fn run<T: Item>(self, bench: &Bench) -> Result<Option<Outcome>> {
        let cuts = self.form.cut(bench, bench.scaled(self.len))?;
        let len = cuts.len;
        let (keys, values) =
            (bench.generate::<T>(len, self.data.pattern::<T>(len))?, bench.random::<u32>(len)?);
        let (mut sorted, mut moved) = (bench.stream.allocate(len)?, bench.stream.allocate(len)?);
        let mut case = Case::new(bench, 2 * (size_of::<T>() + 4) * len + cuts.bytes());
        let arrays = [
            bench.address(&keys)?,
            case.output("keys", &sorted)?,
            len as u64,
            bench.address(&values)?,
            case.output("values", &moved)?,
        ];
        let arguments = [&arrays[..], &cuts.arguments(bench)?].concat();
        // SAFETY: those are the peer's arguments.
        unsafe { case.peer(&typed::<T>("cub_segmented_sort"), "pairs", &arguments) }?;
        case.run(|stream| {
            let (segments, options) = (cuts.segments(), SortOptions::ascending());
            DeviceSegmentedSort::pairs(
                stream,
                &keys,
                &values,
                segments,
                &mut sorted,
                &mut moved,
                options,
            )
        })
    }
}

fn merge_sort(bench: &Bench, data: Data, len: usize) -> Result<Option<Outcome>> {
    let len = bench.scaled(len);
    let (keys, mut sorted) =
        (bench.generate::<u32>(len, data.pattern::<u32>(len))?, bench.stream.allocate(len)?);
    let mut case = Case::new(bench, 8 * len);
    let arguments = [bench.address(&keys)?, case.output("keys", &sorted)?, len as u64];
    // SAFETY: those are the peer's arguments.
    unsafe { case.peer("cub_merge", "sort", &arguments) }?;
    case.run(|stream| DeviceMergeSort::sort_by(stream, &keys, &mut sorted, |a, b| a.lt(b)))
}

fn merge(bench: &Bench, len: usize) -> Result<Option<Outcome>> {
    let len = bench.scaled(len);
    let ascending = || bench.generate::<u32>(len, Pattern::Jittered { step: 16 });
    let (first, second, mut merged) = (ascending()?, ascending()?, bench.stream.allocate(2 * len)?);
    let mut case = Case::new(bench, 16 * len);
    let arguments = [
        bench.address(&first)?,
        case.output("keys", &merged)?,
        len as u64,
        bench.address(&second)?,
    ];
    // SAFETY: those are the peer's arguments.
    unsafe { case.peer("cub_merge", "merge", &arguments) }?;
    case.run(|stream| DeviceMerge::merge_by(stream, &first, &second, &mut merged, |a, b| a.lt(b)))
}
