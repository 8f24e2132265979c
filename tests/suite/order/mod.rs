//! Top-k, segmented sorts, merges, histograms and samples, against stable sorts and plain loops.

mod blocks;
mod errors;
mod histogram;
mod large;
mod merge;
mod ranks;
mod runs;
mod sampling;
mod segmented_sort;
mod small;
mod top_k;

use std::ops::Range;

use proptest::prelude::*;
use warpfold::{ArrayAxis, Stream};
use warpfold_tests::*;

use crate::keys::{gather, keys, stable_order};

/// A stream whose tiles have 512 narrow rows, or 256 wide ones.
fn tiny_stream() -> Stream {
    let stream = stream();
    stream.set_tuning(Some(tiny_tuning(2)));
    stream
}

/// By `seed`: any bits, ascending, descending, all equal, or a few neighbouring values.
fn varied<T: Sample>(seed: u64, len: usize) -> Vec<T> {
    let any = keys::<T>(seed, len);
    match seed % 8 {
        0 | 1 => gather(&any, &stable_order(&any, seed % 8 == 1)),
        2 => any.first().map_or(Vec::new(), |&key| vec![key; len]),
        3 => {
            Vec::from_iter(random::<u8>(seed, len).iter().map(|&it| T::from_i128((it % 3).into())))
        }
        _ => any,
    }
}

/// For each group, where its items are in the array.
type Places = Vec<Vec<usize>>;

fn places_of(ranges: &[Range<usize>]) -> Places {
    ranges.iter().map(|range| range.clone().collect()).collect()
}

/// The places of the lines of `[outer, len, inner]`.
fn lines_of([outer, len, inner]: [usize; 3]) -> Places {
    let line = |line: usize| {
        (0..len).map(|step| (line / inner * len + step) * inner + line % inner).collect()
    };
    (0..outer * inner).map(line).collect()
}

fn shapes_of_arrays() -> impl Strategy<Value = ([usize; 3], ArrayAxis)> {
    let len = prop_oneof![0..4_usize, 4..70_usize, 500..1300_usize];
    (0..4_usize, len, 1..5_usize).prop_map(|(outer, len, inner)| {
        ([outer, len, inner], ArrayAxis::new(&[outer, len, inner], 1).unwrap())
    })
}

fn at<T: Copy>(items: &[T], places: &[usize]) -> Vec<T> {
    places.iter().map(|&place| items[place]).collect()
}

/// What a call should leave in outputs that start as guards.
struct Expected<T> {
    keys: Vec<T>,
    indices: Vec<u32>,
    /// Where each key was in the input.
    sources: Vec<Option<usize>>,
}

impl<T: Sample> Expected<T> {
    /// As many of each group's sorted items as its `outputs` has places, and at most `k`.
    fn new(
        keys: &[T],
        (groups, descending): (&Places, bool),
        (outputs, len): (&Places, usize),
        k: usize,
    ) -> Self {
        let mut expected = Self {
            keys: vec![Guarded::guard(); len],
            indices: vec![Guarded::guard(); len],
            sources: vec![None; len],
        };
        for (group, output) in groups.iter().zip(outputs) {
            for (&index, &to) in
                stable_order(&at(keys, group), descending).iter().zip(output).take(k)
            {
                let source = group[index as usize];
                (expected.keys[to], expected.indices[to], expected.sources[to]) =
                    (keys[source], index, Some(source));
            }
        }
        expected
    }

    fn values<V: bytemuck::Pod + std::fmt::Debug>(&self, values: &[V]) -> Vec<V> {
        self.sources.iter().map(|source| source.map_or(Guarded::guard(), |it| values[it])).collect()
    }
}
