//! Random segments, in each form that a call takes.

use std::ops::Range;

use proptest::prelude::*;
use warpfold::{Buffer, Segments, Stream};

/// Segments on the host and on the device, and the length of the array that they cut.
pub struct Layout {
    pub len: usize,
    pub ranges: Vec<Range<usize>>,
    form: Form,
}

enum Form {
    Narrow(Buffer<u32>),
    Wide(Buffer<i64>),
    Ranges(Buffer<u64>, Buffer<u64>),
    Fixed(usize),
}

/// Runs of segments of one length: long runs of empty ones, short ones, and some over many tiles.
pub fn shapes() -> impl Strategy<Value = (Vec<usize>, u8)> {
    let run = prop_oneof![
        (Just(0_usize), 1..1500_usize),
        (1..6_usize, 1..150_usize),
        (6..300_usize, 1..6_usize),
        (300..4000_usize, Just(1_usize)),
        (proptest::sample::select(vec![16_usize, 32, 128]), 1..9_usize),
    ];
    let lengths = |runs: Vec<(usize, usize)>| {
        runs.into_iter().flat_map(|(len, count)| vec![len; count]).collect()
    };
    (proptest::collection::vec(run, 0..8).prop_map(lengths), 0..4_u8)
}

impl Layout {
    /// With `overlapping`, separate ranges overlap and are shuffled.
    pub fn new(
        stream: &Stream,
        seed: u64,
        (lengths, form): (Vec<usize>, u8),
        overlapping: bool,
    ) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        if form == 3 {
            let (each, count) = (lengths.first().map_or(1, |len| len + 1), random.usize(..7));
            return Self {
                len: each * count,
                ranges: (0..count).map(|k| k * each..(k + 1) * each).collect(),
                form: Form::Fixed(each),
            };
        }
        let first = if random.bool() { 0 } else { random.usize(..700) };
        let mut end = first;
        let mut place = |len: usize| {
            let start = end + if form == 2 && random.u8(..4) == 0 { random.usize(..9) } else { 0 };
            end = start + len;
            start..end
        };
        let mut ranges: Vec<_> = lengths.into_iter().map(&mut place).collect();
        let len = end + if random.bool() { 0 } else { random.usize(..700) };
        if form == 2 && overlapping {
            ranges.iter_mut().for_each(|range| {
                range.start -= random.usize(..=range.start.min(9)) * range.len().min(1)
            });
            random.shuffle(&mut ranges);
        }
        let ends = || ranges.iter().map(|range| range.end);
        let offsets = || [first].into_iter().chain(ends());
        let upload = |values: Vec<usize>| {
            stream.upload(&Vec::from_iter(values.into_iter().map(|value| value as u64))).unwrap()
        };
        let form = match form {
            0 => Form::Narrow(
                stream.upload(&Vec::from_iter(offsets().map(|offset| offset as u32))).unwrap(),
            ),
            1 => Form::Wide(upload(offsets().collect()).cast()),
            _ => Form::Ranges(
                upload(ranges.iter().map(|range| range.start).collect()),
                upload(ends().collect()),
            ),
        };
        Self { len, ranges, form }
    }

    pub fn segments(&self) -> Segments<'_> {
        match &self.form {
            Form::Narrow(offsets) => Segments::offsets(offsets),
            Form::Wide(offsets) => Segments::offsets(offsets),
            Form::Ranges(begins, ends) => Segments::ranges(begins, ends),
            Form::Fixed(len) => Segments::fixed(*len),
        }
    }

    pub fn each<T, R>(&self, items: &[T], fold: impl Fn(&[T]) -> R) -> Vec<R> {
        self.ranges.iter().map(|range| fold(&items[range.clone()])).collect()
    }

    /// `untouched`, with each segment replaced by its scan.
    pub fn scanned<T, R: Copy>(
        &self,
        items: &[T],
        mut untouched: Vec<R>,
        scan: impl Fn(&[T]) -> Vec<R>,
    ) -> Vec<R> {
        self.ranges.iter().for_each(|range| {
            untouched[range.clone()].copy_from_slice(&scan(&items[range.clone()]))
        });
        untouched
    }
}
