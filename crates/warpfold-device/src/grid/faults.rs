//! Reports of bad data that only a kernel can see.
#![allow(missing_docs, reason = "the fields are internal, and only the host crate uses them")]

use core::mem::offset_of;

use crate::simt::{Global, fence, pause};

/// A stream's note of its first fault, in device memory. All zero when there is none.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct FaultRecord {
    pub lock: u64,
    /// The call that failed; never zero.
    pub call: u64,
    /// The host's name for the check that failed.
    pub check: u64,
    pub position: u64,
    pub found: u64,
    pub expected: u64,
    /// The complement of `position`, so that one word says both that there is a fault and where.
    pub bar: u64,
}

macro_rules! word {
    ($field:ident) => {
        (offset_of!(FaultRecord, $field) / 8) as u64
    };
}

/// Where a kernel reports that one check on its data failed.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Faults {
    pub(crate) record: Global<u64>,
    pub(crate) call: u64,
    pub(crate) check: u64,
}

/// The handle through which call number `call` reports to `record` that `check` failed.
pub fn faults(record: Global<FaultRecord>, call: u64, check: u64) -> Faults {
    Faults { record: record.cast(), call, check }
}

impl Faults {
    /// Notes that the item at `position` is `found`, which does not agree with `expected`.
    ///
    /// The stream keeps the lowest position of its first failing call. Any lane may call this on
    /// its own; it should then skip the access that would have gone wrong.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn report(&self, position: u64, found: u64, expected: u64) {
        let record = self.record;
        // A flood of bad items costs each one load, and no fence.
        let bar = record.load_relaxed(word!(bar));
        if bar != 0 && !bar <= position {
            return;
        }
        // Testing before taking the lock keeps a million failing threads from queueing for it.
        while self.outranks_record(position) {
            if record.compare_exchange(word!(lock), 0, 1) == 0 {
                fence();
                if self.outranks_record(position) {
                    record.store_relaxed(word!(check), self.check);
                    record.store_relaxed(word!(found), found);
                    record.store_relaxed(word!(expected), expected);
                    record.store_relaxed(word!(position), position);
                    record.store_relaxed(word!(bar), !position);
                    fence();
                    record.store_relaxed(word!(call), self.call);
                }
                fence();
                record.store_relaxed(word!(lock), 0);
                return;
            }
            pause();
        }
    }

    #[inline(always)]
    fn outranks_record(&self, position: u64) -> bool {
        let call = self.record.load_relaxed(word!(call));
        fence();
        call == 0 || call == self.call && position < self.record.load_relaxed(word!(position))
    }
}
