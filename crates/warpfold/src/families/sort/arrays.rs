//! The arrays of a sort, from the caller's slices to the addresses that its passes take.

use bytemuck::Pod;

use super::options::SortOptions;
use super::passes::Job;
use super::routes::Moved;
use crate::families::outputs::expect_to_hold;
use crate::launch::{Call, Extent};
use crate::{Element, Index, Result, Slice, SliceMut, Stream};

/// One array of a sort, with the names that errors give its slices.
pub(super) enum Array<'a, T> {
    Copied([&'static str; 2], Slice<'a, T>, SliceMut<'a, T>),
    InPlace(&'static str, SliceMut<'a, T>),
    /// Keys that are not wanted in the end.
    Dropped(&'static str, Slice<'a, T>),
    /// Values that start as 0, 1, 2, ...
    Numbered(&'static str, SliceMut<'a, T>),
}

impl<'a, T: Pod> Array<'a, T> {
    fn extents(&self) -> Vec<(&'static str, Extent<'a>)> {
        match self {
            Self::Copied([from, to], input, output) => {
                vec![(from, input.extent()), (to, output.extent())]
            }
            Self::InPlace(name, items) | Self::Numbered(name, items) => {
                vec![(name, items.extent())]
            }
            Self::Dropped(name, input) => vec![(name, input.extent())],
        }
    }

    fn resolve(self, call: &Call) -> Result<Moved> {
        let (input, output) = match self {
            Self::Copied([from, to], input, output) => {
                (Some(call.read(from, input)?), Some(call.write(to, output)?))
            }
            Self::InPlace(name, items) => call.write(name, items).map(|at| (Some(at), Some(at)))?,
            Self::Dropped(name, input) => (Some(call.read(name, input)?), None),
            Self::Numbered(name, output) => (None, Some(call.write(name, output)?)),
        };
        Ok(Moved::new(input, output))
    }
}

pub(super) fn numbered<I: Index>(indices: SliceMut<I>) -> Result<Array<I>> {
    expect_to_hold::<I>("indices", indices.len().saturating_sub(1))?;
    Ok(Array::Numbered("indices", indices))
}

pub(super) fn sort<K: Element, A: Pod, B: Pod>(
    stream: &Stream,
    keys: Array<K>,
    first: Option<Array<A>>,
    second: Option<Array<B>>,
    options: &SortOptions,
) -> Result<()> {
    let mut extents = keys.extents();
    extents.extend(first.iter().flat_map(Array::extents));
    extents.extend(second.iter().flat_map(Array::extents));
    // SAFETY: every array has the length, and a pass writes a permutation of its input to another
    // array: the digits that it ranks are those that the histogram counted. So does counting, since
    // a key and its index are unlike any other.
    unsafe {
        stream.enqueue(|call| {
            let (length, keys) = (call.length(&extents)?, keys.resolve(call)?);
            let first = first.map(|array| array.resolve(call)).transpose()?;
            let second = second.map(|array| array.resolve(call)).transpose()?;
            Job { call, length, keys, values: [first, second] }.run::<K>(options)
        })
    }
}
