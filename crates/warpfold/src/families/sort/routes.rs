//! The arrays that the passes of a radix sort hand on to each other.

use warpfold_device::Global;
use warpfold_device::internal::radix_sort::Column;

use crate::launch::Call;
use crate::stream::null;
use crate::{Buffer, Result};

/// Where one array of a sort starts and ends.
#[derive(Clone, Copy)]
pub(super) struct Moved {
    /// None for values that start as their indices.
    pub input: Option<Global<u8>>,
    /// None for keys that are not wanted.
    pub output: Option<Global<u8>>,
    pub item_bytes: u32,
}

impl Moved {
    pub fn new<T: Copy>(input: Option<Global<T>>, output: Option<Global<T>>) -> Self {
        let item_bytes = u32::try_from(size_of::<T>()).unwrap_or(u32::MAX);
        Self { input: input.map(Global::cast), output: output.map(Global::cast), item_bytes }
    }

    pub fn is_in_place(&self) -> bool {
        self.input.map(Global::address) == self.output.map(Global::address)
    }
}

/// The places of one array: before the first pass, and after each.
pub(super) struct Route {
    stops: Vec<Option<Global<u8>>>,
    item_bytes: u32,
    _scratch: Vec<Buffer<u8>>,
}

impl Route {
    /// Alternates between the output and a spare array, so that the last pass writes the output.
    pub fn new(call: &Call, array: Moved, len: u64, passes: u32) -> Result<Self> {
        let mut scratch = Vec::new();
        let mut spare = |needed: bool| -> Result<_> {
            if !needed {
                return Ok(None);
            }
            let bytes = (len as usize).saturating_mul(array.item_bytes as usize);
            call.write("scratch", scratch.push_mut(call.stream().scratch(bytes)?)).map(Some)
        };
        let turns =
            [array.output.or(spare(array.output.is_none() && passes > 2)?), spare(passes > 1)?];
        let between = (1..passes).map(|done| turns[(passes - done) as usize % 2]);
        let stops = [array.input].into_iter().chain(between).chain([array.output]).collect();
        Ok(Self { stops, item_bytes: array.item_bytes, _scratch: scratch })
    }

    pub fn column(&self, pass: usize) -> Column {
        let column = |to| Column::new(self.stops[pass], to, self.item_bytes);
        self.stops[pass + 1].map_or(Column::NONE, column)
    }

    pub fn stop<K: Copy>(&self, passes_done: usize) -> Global<K> {
        or_null(self.stops[passes_done])
    }
}

pub(super) fn or_null<K: Copy>(array: Option<Global<u8>>) -> Global<K> {
    array.map_or(null(), Global::cast)
}
