//! The counts on the device that cut a slice short.

use std::sync::Arc;

use super::Allocation;
use crate::{Error, Result};

/// Slices are `Copy`, so they have room for only so many.
const MOST: usize = 3;

/// The scalars that a slice is a prefix by, in the order given. Its length is the least of them.
#[derive(Clone, Copy, Default)]
pub struct Counts<'a> {
    scalars: [Option<&'a Arc<Allocation>>; MOST],
    too_many: bool,
}

impl<'a> Counts<'a> {
    pub fn push(&mut self, count: &'a Arc<Allocation>) {
        let others = self.scalars.into_iter().flatten().filter(|other| !Arc::ptr_eq(other, count));
        let mut all = others.chain([count]);
        self.scalars = std::array::from_fn(|_| all.next());
        self.too_many |= all.next().is_some();
    }

    pub fn is_empty(&self) -> bool {
        self.scalars[0].is_none()
    }

    /// The scalars of the slice that errors call `argument`.
    pub fn get(self, argument: &'static str) -> Result<impl Iterator<Item = &'a Arc<Allocation>>> {
        if self.too_many {
            let reason = format!("is a prefix by more than {MOST} counts on the device");
            return Err(Error::invalid(argument, reason));
        }
        Ok(self.scalars.into_iter().flatten())
    }
}
