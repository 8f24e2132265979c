//! The transpose of a matrix whose neighbouring entries stay near each other.

use warpfold_device::grid::{Indices, tasks};
use warpfold_device::thread::{each, unrolled};
use warpfold_device::{Block, Global, Kernel};

use crate::validate::add_up;

/// Counts the sampled entries whose column is within `reach` of the next entry's.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "the fields are those of the sentence")]
pub struct CountNear {
    pub columns: Indices,
    /// Sample `k` is entry `k * stride`. None is the last entry.
    pub samples: u64,
    pub stride: u64,
    pub reach: u64,
    /// Zero at first.
    pub count: Global<u64>,
}

impl Kernel for CountNear {
    #[inline]
    fn run(&self, block: &Block) {
        let mut count = 0;
        for sample in tasks::of_thread(block, self.samples) {
            let column = |next| self.columns.load(sample * self.stride + next);
            count += u64::from(column(0).abs_diff(column(1)) <= self.reach);
        }
        add_up(block, self.count, count);
    }
}

/// Copies the row and the value of entry `order[k]` to place `k`. A thread takes four places.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "the fields are those of the sentence")]
pub struct GatherEntries<T> {
    pub order: Global<u32>,
    pub nnz: u64,
    pub rows: Global<u32>,
    pub values: Global<T>,
    pub rows_out: Indices,
    pub values_out: Global<T>,
}

impl<T: Copy + 'static> Kernel for GatherEntries<T> {
    #[inline]
    fn run(&self, block: &Block) {
        let threads = u64::from(block.threads());
        let first = u64::from(block.index()) * 4 * threads + u64::from(block.thread());
        let place = |step| first + u64::from(step) * threads;
        // Places past the end read the last one, so that no branch parts the loads.
        let order: [u32; 4] = unrolled(|step| self.order.load(place(step).min(self.nnz - 1)));
        let entries: [_; 4] = unrolled(|step| {
            let entry = order[step as usize].into();
            (self.rows.load(entry), self.values.load(entry))
        });
        each(&entries, |step, (row, value)| {
            if place(step) < self.nnz {
                self.rows_out.store(place(step), row.into());
                self.values_out.store(place(step), value);
            }
        });
    }
}
