//! The families in which each thread works alone.

use warpfold::*;

use super::{Data, Expected, Family};

/// The two arrays whose items at each index `pair` gives.
fn each(data: &Data, pair: impl Fn(usize) -> (u32, u32)) -> Expected {
    let (first, second) = (0..data.items.len()).map(pair).unzip();
    Expected(first, second, None)
}

pub const ITEMWISE: &[Family] = &[
    Family {
        name: "fill and sequence",
        call: |stream, _, to| {
            DeviceTransform::fill(stream, to.first, 77)?;
            DeviceTransform::sequence(stream, to.second, 5, 3)?;
            stream.zero(to.total)
        },
        expected: |data| {
            let len = data.items.len();
            Expected(vec![77; len], (5..).step_by(3).take(len).collect(), Some(0))
        },
    },
    Family {
        name: "convert and axpby",
        call: |stream, from, mut to| {
            DeviceTransform::convert(stream, &from.flags, &mut to.first)?;
            stream.copy(&from.keys, &mut to.second)?;
            DeviceTransform::axpby(stream, from.order.slice(..1)?, &to.first, 5, to.second)
        },
        expected: |data| {
            let flag = |at: usize| u32::from(data.flags[at]);
            each(data, |at| (flag(at), data.order[0] * flag(at) + 5 * data.keys[at]))
        },
    },
    Family {
        name: "multiply and divide",
        call: |stream, from, to| {
            DeviceTransform::multiply(stream, &from.items, &from.order, to.first)?;
            DeviceTransform::divide(stream, &from.items, &from.order, to.second)
        },
        expected: |data| {
            each(data, |at| {
                let (x, y) = (data.items[at], data.order[at]);
                (x.wrapping_mul(y), x.checked_div(y).unwrap_or(0))
            })
        },
    },
    Family {
        name: "gather and scatter",
        call: |stream, from, mut to| {
            DeviceTransform::gather(stream, &from.items, &from.order, &mut to.first)?;
            DeviceTransform::scatter(stream, &to.first, &from.order, to.second)
        },
        expected: |data| each(data, |at| (data.items[data.order[at] as usize], data.items[at])),
    },
    Family {
        name: "bounds",
        call: |stream, from, to| {
            DeviceTransform::lower_bounds(stream, &from.offsets, &from.order, to.first)?;
            DeviceTransform::upper_bounds(stream, &from.offsets, &from.order, to.second)
        },
        expected: |data| {
            let below = |query| data.offsets.partition_point(|&offset| offset < query) as u32;
            each(data, |at| (below(data.order[at]), below(data.order[at] + 1)))
        },
    },
];
