//! What a top-k is asked for.

use warpfold_device::grid::Length;

use super::Groups;
use crate::launch::{Call, Check};
use crate::{FaultKind, Result, Scalar};

static K_TOO_LARGE: Check = Check::new(
    FaultKind::TooShort,
    "k",
    "k is {found} on the device, but there is room for {expected}",
);

/// How many keys a [`DeviceTopK`](crate::DeviceTopK) takes, from which end, and of which groups.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct TopK<'a> {
    k: usize,
    on_device: Option<&'a Scalar<u64>>,
    pub(super) is_descending: bool,
    pub(super) groups: Groups<'a>,
}

impl<'a> TopK<'a> {
    /// The first `k` of a descending sort of all keys. NaN is the largest.
    pub fn largest(k: usize) -> Self {
        Self { k, on_device: None, is_descending: true, groups: Groups::WHOLE }
    }

    /// The first `k` of an ascending sort of all keys.
    pub fn smallest(k: usize) -> Self {
        Self { is_descending: false, ..Self::largest(k) }
    }

    /// The same of each segment, or of each line of an axis.
    pub fn of_each(self, groups: impl Into<Groups<'a>>) -> Self {
        Self { groups: groups.into(), ..self }
    }

    /// Reads `k` when the call runs. The host's `k` is then the room for each group, and one above it
    /// is a [`Fault`](crate::Fault).
    pub fn k_on_device(self, k: &'a Scalar<u64>) -> Self {
        Self { on_device: Some(k), ..self }
    }

    pub(super) fn k(&self, call: &Call) -> Result<Length> {
        let Some(k) = self.on_device else { return Ok(Length::exact(self.k as u64)) };
        Ok(Length::counted(self.k as u64, call.read("k", k)?, call.faults_of(&K_TOO_LARGE, false)))
    }
}
