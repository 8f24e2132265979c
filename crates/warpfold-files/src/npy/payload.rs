//! The items after a header, read in bulk.

use super::Header;
use crate::error::{Outcome, fault};
use crate::item::ItemSource;
use crate::{Item, ItemType, memory};
use bytemuck::Pod;
use std::io::{ErrorKind, Read};

/// Small enough to swap while still in a core's cache.
const PIECE_BYTES: usize = 1 << 20;

/// What is known about the bytes that a source will give.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Supply {
    /// The file's size covers the header's claim, so memory may be taken at once.
    Checked,
    /// A pipe or a decompressor: memory grows with the data.
    Unknown,
}

pub(crate) struct Payload<'a> {
    pub header: &'a Header,
    pub source: &'a mut dyn Read,
    pub supply: Supply,
}

impl ItemSource for Payload<'_> {
    fn items<T: Item>(self) -> Outcome<Vec<T>> {
        self.header.check_type::<T>()?;
        let len = self.header.len();
        let mut items = memory::zeroed(if self.supply == Supply::Checked { len } else { 0 })?;
        let mut done = 0;
        while (done as u64) < len {
            let count = (len - done as u64).min((PIECE_BYTES / size_of::<T>()) as u64) as usize;
            if self.supply == Supply::Unknown {
                memory::grow(&mut items, count, len)?;
                items.resize(done + count, T::zeroed());
            }
            let piece = &mut items[done..done + count];
            self.source.read_exact(bytemuck::cast_slice_mut(piece)).map_err(|error| match error
                .kind()
            {
                ErrorKind::UnexpectedEof => {
                    fault!(Truncated, "the data ends before the {len} items that the header claims")
                }
                _ => error.into(),
            })?;
            if self.header.is_swapped() {
                swap_bytes(piece);
            } else if self.header.is_bool() {
                let bytes: &mut [u8] = bytemuck::cast_slice_mut(piece);
                bytes.iter_mut().for_each(|byte| *byte = u8::from(*byte != 0));
            }
            done += count;
        }
        Ok(items)
    }
}

/// Changes the byte order of every item, or of each half of a complex one.
pub(super) fn swap_bytes<T: Item>(items: &mut [T]) {
    fn each<Word: Pod>(items: &mut [impl Pod], swap: impl Fn(Word) -> Word) {
        bytemuck::cast_slice_mut(items).iter_mut().for_each(|word| *word = swap(*word));
    }
    match (T::TYPE, size_of::<T>()) {
        (_, 1) => {}
        (_, 2) => each(items, u16::swap_bytes),
        (_, 4) | (ItemType::ComplexF32, _) => each(items, u32::swap_bytes),
        _ => each(items, u64::swap_bytes),
    }
}
