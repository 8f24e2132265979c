//! The families whose tiles wait for each other.

use warpfold::*;

use super::{Expected, Family, only, sum};

const HALF: u32 = 1 << 31;

fn running_sums(items: &[u32]) -> impl Iterator<Item = u32> {
    items.iter().scan(0_u32, |sum, &item| {
        *sum = sum.wrapping_add(item);
        Some(*sum)
    })
}

/// The expectation of a call that writes the number of items in its first array.
fn counted((first, second): (Vec<u32>, Vec<u32>)) -> Expected {
    let count = first.len() as u64;
    Expected(first, second, Some(count))
}

pub const LOOK_BACKS: &[Family] = &[
    Family {
        name: "scan",
        call: |stream, from, to| {
            let options = ScanOptions::inclusive().total(to.second.slice(..1)?);
            DeviceScan::scan(stream, &from.items, to.first, Sum, options)
        },
        expected: |data| {
            Expected(running_sums(&data.items).collect(), vec![sum(&data.items)], None)
        },
    },
    Family {
        name: "reduce",
        call: |stream, from, to| {
            DeviceReduce::reduce_into(stream, &from.items, to.total, Sum, None)
        },
        expected: |data| {
            Expected(vec![], vec![], Some(data.items.iter().map(|&item| u64::from(item)).sum()))
        },
    },
    Family {
        name: "dot",
        call: |stream, from, to| {
            DeviceReduce::dot_into(stream, &from.items, &from.order, to.first.slice(..1)?)
        },
        expected: |data| {
            let products = data.items.iter().zip(&data.order).map(|(a, b)| a.wrapping_mul(*b));
            only(products.reduce(u32::wrapping_add).into_iter())
        },
    },
    Family {
        name: "select",
        call: |stream, from, to| {
            DeviceSelect::filter(stream, &from.items, Comparison::Less(HALF), to.first, to.total)
        },
        expected: |data| {
            counted((data.items.iter().copied().filter(|&item| item < HALF).collect(), vec![]))
        },
    },
    Family {
        name: "partition",
        call: |stream, from, to| {
            let (items, flags) = (&from.items, &from.flags);
            DevicePartition::flagged(stream, items, flags, to.first, to.second, to.total)
        },
        expected: |data| {
            let mut flags = data.flags.iter();
            counted(data.items.iter().partition(|_| flags.next() != Some(&0)))
        },
    },
    Family {
        name: "unique",
        call: |stream, from, to| DeviceSelect::unique(stream, &from.keys, to.first, to.total),
        expected: |data| counted((data.runs().map(|(key, _)| key).collect(), vec![])),
    },
    Family {
        name: "indices of non-zeros",
        call: |stream, from, to| {
            DeviceSelect::nonzero_indices(stream, &from.flags, to.first, to.total)
        },
        expected: |data| {
            let flagged = (0..).zip(&data.flags).filter(|(_, flag)| **flag != 0);
            counted((flagged.map(|(index, _)| index).collect(), vec![]))
        },
    },
    Family {
        name: "scan by key",
        call: |stream, from, to| {
            let options = ScanOptions::inclusive();
            DeviceScan::by_key(stream, &from.keys, &from.items, to.first, Sum, options)
        },
        expected: |data| only(data.runs().flat_map(|(_, items)| running_sums(items))),
    },
    Family {
        name: "reduce by key",
        call: |stream, from, to| {
            let (keys, items) = (&from.keys, &from.items);
            DeviceReduce::by_key(stream, keys, items, to.first, to.second, to.total, Sum)
        },
        expected: |data| counted(data.runs().map(|(key, items)| (key, sum(items))).unzip()),
    },
    Family {
        name: "run lengths",
        call: |stream, from, to| {
            let mut lengths = stream.scratch(from.keys.len())?;
            DeviceRunLengthEncode::encode(
                stream,
                &from.keys,
                to.first,
                &mut lengths,
                &mut *to.total,
            )?;
            DeviceTransform::convert(stream, lengths.prefix(to.total), to.second)
        },
        expected: |data| counted(data.runs().map(|(key, items)| (key, items.len() as u32)).unzip()),
    },
    Family {
        name: "segmented scan",
        call: |stream, from, to| {
            let options = ScanOptions::inclusive();
            DeviceSegmentedScan::scan(stream, &from.items, from.segments(), to.first, Sum, options)
        },
        expected: |data| only(data.segments().flat_map(running_sums)),
    },
    Family {
        name: "segmented reduce",
        call: |stream, from, to| {
            let sums = to.first.slice(..from.offsets.len() - 1)?;
            DeviceSegmentedReduce::reduce(stream, &from.items, from.segments(), sums, Sum, None)
        },
        expected: |data| only(data.segments().map(sum)),
    },
    Family {
        name: "reduce of ranges",
        call: |stream, from, to| {
            let count = from.offsets.len() - 1;
            let ranges = Segments::ranges(from.offsets.slice(..count)?, from.offsets.slice(1..)?);
            let sums = to.first.slice(..count)?;
            DeviceSegmentedReduce::reduce(stream, &from.items, ranges, sums, Sum, None)
        },
        expected: |data| only(data.segments().map(sum)),
    },
    Family {
        name: "sort of pairs",
        call: |stream, from, to| {
            let options = SortOptions::ascending().bits(0..16);
            DeviceRadixSort::pairs(stream, &from.items, &from.order, to.first, to.second, options)
        },
        expected: |data| {
            let mut pairs = Vec::from_iter(data.items.iter().zip(&data.order));
            pairs.sort_by_key(|(key, _)| **key as u16);
            let (keys, values) = pairs.into_iter().map(|(key, value)| (*key, *value)).unzip();
            Expected(keys, values, None)
        },
    },
    Family {
        name: "sort in place",
        call: |stream, from, mut to| {
            stream.copy(&from.items, &mut to.first)?;
            DeviceRadixSort::keys_in_place(stream, to.first, SortOptions::ascending())
        },
        expected: |data| {
            let mut keys = data.items.clone();
            keys.sort_unstable();
            only(keys.into_iter())
        },
    },
];
