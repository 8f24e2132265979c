//! All that changes in an emulated card.

use std::alloc::{Layout, alloc_zeroed, dealloc};
use std::collections::{BTreeMap, HashMap};
use std::ptr::NonNull;
use std::sync::Arc;

use warpfold_emulator::internal::{Probes, host_free_bytes};

use super::in_flight::InFlight;
use super::order::{Clock, Order};
use super::pool::Pool;
use super::step::{Recorded, Step, pointer};
use crate::runtime::{Handle, Launch};
use crate::{Error, Result};

/// Fills new memory, so that a result does not depend on its being zero by luck.
const POISON: u8 = 0xa5;

#[derive(Default)]
pub struct State {
    /// The bytes of the allocations that are not the pool's.
    pub plain: u64,
    pub pool: Pool,
    /// The size of each allocation, by its address.
    pub allocations: BTreeMap<u64, u64>,
    pub last_handle: Handle,
    pub captures: HashMap<Handle, Vec<Step>>,
    pub graphs: HashMap<Handle, Arc<[Step]>>,
    pub events: HashMap<Handle, Clock>,
    pub probes: Probes,
    /// One launch of each kernel so far, if they are being noted.
    pub launches: Option<BTreeMap<(usize, &'static str), Recorded>>,
    pub order: Order,
    pub in_flight: Vec<InFlight>,
}

impl State {
    pub fn new_handle(&mut self) -> Handle {
        self.last_handle += 1;
        self.last_handle
    }

    /// Ends the copies that `is_due` picks. An error breaks the copy's stream and is returned too,
    /// since that stream may never be waited for.
    pub fn finish_copies(&mut self, is_due: impl Fn(&InFlight) -> bool) -> Result<()> {
        let mut outcome = Ok(());
        for copy in self.in_flight.extract_if(.., |copy| is_due(copy)) {
            let stream = copy.stream;
            // SAFETY: whoever submitted the copy keeps its memory until a wait has covered it.
            if let Err(error) = unsafe { copy.finish() } {
                self.order.mark_broken(stream, error.clone());
                outcome = Err(error);
            }
        }
        outcome
    }

    /// The error for `needed` bytes that the emulated card has room for, but not the host.
    pub fn host_is_full(&self, needed: u64) -> Error {
        let free = host_free_bytes(needed);
        Error::OutOfMemory { needed, free, total: self.allocations.values().sum::<u64>() + free }
    }

    pub fn note_probes(&mut self, probes: impl IntoIterator<Item = (&'static str, u64)>) {
        for (name, value) in probes {
            self.probes.entry(name).and_modify(|old| *old = value.max(*old)).or_insert(value);
        }
    }

    pub fn note_launch(&mut self, launch: Launch) {
        let shape = [("threads", launch.grid.threads), ("shared bytes", launch.shared_bytes)];
        self.note_probes(shape.map(|(name, value)| (name, value.into())));
        if let Some(launches) = &mut self.launches {
            launches.insert(launch.module_key(), Recorded::new(launch));
        }
    }

    pub fn settle_pool(&mut self) {
        self.pool.settle(|stream| self.order.has_run(&self.order.clock(stream)));
    }

    pub fn wait(&mut self, clock: &Clock) -> Result<()> {
        self.order.wait(clock);
        let copies = self.finish_copies(|copy| clock.get(&copy.stream) >= Some(&copy.number));
        self.settle_pool();
        self.pool.trim(self.pool.threshold);
        copies
    }

    /// The host's memory for an allocation. `bytes` is not zero.
    pub fn take_memory(&mut self, bytes: u64, poisoned: bool) -> Result<u64> {
        // SAFETY: the layout is not empty.
        let memory = layout(bytes).and_then(|layout| NonNull::new(unsafe { alloc_zeroed(layout) }));
        let memory = memory.ok_or_else(|| self.host_is_full(bytes))?;
        let address = memory.as_ptr().expose_provenance() as u64;
        self.allocations.insert(address, bytes);
        if poisoned {
            // SAFETY: within the allocation. Only the start is poisoned, so that huge buffers stay lazy.
            unsafe { memory.write_bytes(POISON, bytes.min(256 << 20) as usize) };
        }
        Ok(address)
    }

    /// # Safety
    /// The memory is that of one `take_memory`, and no later command uses it.
    pub unsafe fn return_memory(&mut self, address: u64, bytes: u64, followed: &Clock) {
        self.order.free(address..address + bytes, followed);
        self.allocations.remove(&address);
        // SAFETY: the caller's promise.
        unsafe { dealloc(pointer(address), layout(bytes).expect("it was allocated")) };
    }
}

pub fn layout(bytes: u64) -> Option<Layout> {
    Layout::from_size_align(bytes.try_into().ok()?, 16).ok()
}
