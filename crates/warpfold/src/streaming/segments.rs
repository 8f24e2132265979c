//! Segments whose offsets are on the host.

use std::ops::Range;

use crate::{Error, Result};

/// The segments of an array in host memory, checked once. They may be empty.
///
/// [`Streaming::reduce_segments_to`](super::Streaming::reduce_segments_to) has an example.
#[derive(Clone, Debug)]
pub struct HostSegments {
    /// They never decrease, and none is above `items`.
    offsets: Vec<u64>,
    items: usize,
}

/// The device memory that work on a batch of segments takes, in bytes.
#[derive(Clone, Copy)]
pub(super) struct Cost {
    pub item: usize,
    pub segment: usize,
}

/// What goes to the device in one turn.
pub(super) enum Batch {
    /// Segments that fit together, and their offsets within these items.
    Whole(Range<usize>, Vec<u64>),
    /// One segment that does not fit.
    Long(Range<usize>),
}

impl HostSegments {
    /// Segment `k` of an array of `items` items is `offsets[k]..offsets[k + 1]`.
    pub fn offsets(offsets: impl IntoIterator<Item: Into<i128>>, items: usize) -> Result<Self> {
        let mut checked = Vec::<u64>::new();
        for (position, offset) in offsets.into_iter().map(Into::into).enumerate() {
            let wrong = |why| Error::invalid("offsets", format!("[{position}] is {offset}, {why}"));
            let before = checked.last().copied().unwrap_or(0);
            if !(0..=items as i128).contains(&offset) {
                return Err(wrong(format!("outside the input's {items} items")));
            } else if offset < before.into() {
                return Err(wrong(format!("but the offset before it is {before}")));
            } else if checked.try_reserve(1).is_err() {
                return Err(Error::invalid("offsets", "are more than the host has memory for"));
            }
            checked.push(offset as u64);
        }
        Ok(Self { offsets: checked, items })
    }

    /// The offsets.
    #[doc(hidden)]
    pub fn as_offsets(&self) -> &[u64] {
        &self.offsets
    }

    /// The number of segments.
    pub fn count(&self) -> usize {
        self.offsets.len().saturating_sub(1)
    }

    /// An error unless every item is in a segment, as a scan needs.
    pub fn check_cover(&self) -> Result<()> {
        let [first, last] =
            [self.offsets.first(), self.offsets.last()].map(|end| *end.unwrap_or(&0));
        let items = self.items;
        if (first, last) == (0, items as u64) {
            return Ok(());
        }
        let reason = format!(
            "run from {first} to {last}, but a scan's must run from 0 to {items}, so that every item has a result"
        );
        Err(Error::invalid("the offsets", reason))
    }

    pub(super) fn items(&self) -> usize {
        self.items
    }

    /// As many segments at a time as fit in `room` bytes.
    pub(super) fn batches(&self, cost: Cost, room: usize) -> impl Iterator<Item = Batch> {
        let mut offsets = &*self.offsets;
        std::iter::from_fn(move || {
            let [start, next, ..] = *offsets else { return None };
            let fits = |&(&end, count): &(&u64, u64)| {
                (end - start) * cost.item as u64 + count * cost.segment as u64 <= room as u64
            };
            let batch = &offsets[..offsets.iter().zip(1..).take_while(fits).count()];
            offsets = &offsets[batch.len().max(2) - 1..];
            Some(match *batch {
                [_, .., end] => {
                    let local = batch.iter().map(|offset| offset - start);
                    Batch::Whole(start as usize..end as usize, local.collect())
                }
                _ => Batch::Long(start as usize..next as usize),
            })
        })
    }
}
