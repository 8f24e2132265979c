//! Operators that some calls must refuse.

use warpfold_device::sources::Function;
use warpfold_device::{Fold, Operator};

/// The mean, rounded down. A result does not say of how many items it is, so it cannot resume.
#[derive(Clone, Copy, Debug)]
pub struct Mean;

impl Fold for Mean {
    type Input = u32;
    type Accumulator = [u32; 2];
    type Output = u32;

    fn lift(&self, item: u32, _: u64) -> [u32; 2] {
        [item, 1]
    }

    fn combine(&self, left: [u32; 2], right: [u32; 2]) -> [u32; 2] {
        [left[0] + right[0], left[1] + right[1]]
    }

    fn finish(&self, [sum, count]: [u32; 2]) -> u32 {
        sum / count.max(1)
    }

    fn resume(&self, _: u32) -> Option<[u32; 2]> {
        None
    }
}

/// An operator and a predicate that hold a host address.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Borrowing(pub &'static [u32]);

impl Operator for Borrowing {
    type Item = u32;

    fn apply(&self, left: u32, right: u32) -> u32 {
        left.max(right).min(self.0.len() as u32)
    }
}

impl Function for Borrowing {
    type Input = u32;
    type Output = bool;

    fn call(&self, item: u32) -> bool {
        (item as usize) < self.0.len()
    }
}
