//! The length of a call's slices, which the host may not know.

use std::sync::Arc;

use warpfold_device::Global;
use warpfold_device::grid::Length;
use warpfold_device::internal::Shorter;
use warpfold_kernels::Primitives;

use super::{Call, Stream};
use crate::error::expect_len;
use crate::fault::Check;
use crate::memory::{Allocation, Extent};
use crate::runtime::Grid;
use crate::{Error, FaultKind, Result};

pub static COUNT_TOO_LARGE: Check = Check::new(
    FaultKind::TooShort,
    "count",
    "a slice's count is {found}, but it has room for {expected} items",
);

impl Call<'_> {
    /// The length that the named slices share. Their capacities must be equal, and those that have
    /// a count on the device must have the same one. Of a prefix of a prefix, that is the last.
    pub fn length(&self, slices: &[(&'static str, Extent)]) -> Result<Length> {
        let Some(&(first, Extent { len: capacity, .. })) = slices.first() else {
            return Ok(Length::exact(0));
        };
        let mut shared: Option<&Arc<Allocation>> = None;
        let mut earlier: Vec<&Arc<Allocation>> = Vec::new();
        for &(argument, Extent { len, counts }) in slices {
            expect_len(argument, len, first, capacity)?;
            let mut last = None;
            earlier.extend(counts.get(argument)?.filter_map(|count| last.replace(count)));
            let Some(last) = last else { continue };
            if shared.replace(last).is_some_and(|other| !Arc::ptr_eq(other, last)) {
                return Err(Error::invalid(
                    argument,
                    "has another count on the device than the slices before it",
                ));
            }
        }
        let Some(shared) = shared else { return Ok(Length::exact(capacity as u64)) };
        let counted = |count| -> Result<_> {
            Ok(self.counted(capacity as u64, self.read("count", Stream::first_word(count))?))
        };
        earlier
            .into_iter()
            .try_fold(counted(shared)?, |length, count| self.shorter(length, counted(count)?))
    }

    /// The lesser of two lengths of one capacity.
    fn shorter(&self, left: Length, right: Length) -> Result<Length> {
        let output = self.write("scratch", &mut self.stream.scratch_scalar()?)?;
        self.launch(Primitives, &Shorter { left, right, output }, Grid::new(1, 32))?;
        Ok(self.counted(left.capacity(), output))
    }

    /// The length that kernels find at `count`.
    pub(crate) fn counted(&self, capacity: u64, count: Global<u64>) -> Length {
        Length::counted(capacity, count, self.faults_of(&COUNT_TOO_LARGE, false))
    }
}
