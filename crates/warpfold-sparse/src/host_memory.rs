//! Allocations on the host that fail with an error where `Vec` would abort.

use bytemuck::Zeroable;
use warpfold::{Error, Result};

/// Makes room for `more` items. `argument` names them, in the plural.
pub(crate) fn reserve<T>(argument: &'static str, items: &mut Vec<T>, more: usize) -> Result<()> {
    items.try_reserve(more).map_err(|_| no_room::<T>(argument, items.len().saturating_add(more)))
}

/// `len` zeros, whose pages the system need not provide until they are written.
pub(crate) fn zeroed<T: Zeroable>(argument: &'static str, len: usize) -> Result<Vec<T>> {
    bytemuck::try_zeroed_vec(len).map_err(|()| no_room::<T>(argument, len))
}

/// The error for `len` items that do not fit.
pub(crate) fn no_room<T>(argument: &'static str, len: usize) -> Error {
    let bytes = len as u128 * size_of::<T>() as u128;
    Error::invalid(
        argument,
        format!("take at least {bytes} bytes of memory, which the host cannot allocate"),
    )
}
