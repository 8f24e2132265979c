//! What a running thread asks of the emulator.

use std::cell::{Cell, RefCell};
use std::mem::MaybeUninit;
use std::ops::Range;
use std::panic::Location;
use std::ptr::{copy_nonoverlapping, with_exposed_provenance};
use std::rc::Rc;

use corosensei::Yielder;
use warpfold_device::internal::host::{Access, Collective, Machine};
use warpfold_device::simt::LANES;

use crate::DiagnosticKind;
use crate::diagnostic::Mistake;
use crate::launch::{Launch, Probes};
use crate::polls::{Polling, Polls};
use crate::shadow::{Moment, Shadow};

/// Why a thread is not running.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stop {
    Ready,
    /// At a shuffle, vote or warp barrier, with a value of this many bytes.
    Warp(Collective, usize),
    Barrier(&'static Location<'static>),
    /// Waiting for another thread, or interrupted: it runs again on its warp's next turn.
    Paused,
    Failed,
    Done,
}

/// What the threads of a launch share.
pub struct GridState<'a> {
    pub launch: Launch<'a>,
    pub random: RefCell<fastrand::Rng>,
    /// Whether anything has happened that a waiting thread might be waiting for.
    pub progress: Cell<bool>,
    pub mistake: Cell<Option<Mistake>>,
    pub probes: RefCell<Probes>,
}

/// What the threads of a block share.
pub struct BlockState<'a> {
    pub grid: &'a GridState<'a>,
    pub shared: Box<[Cell<MaybeUninit<u128>>]>,
    pub shadow: RefCell<Shadow>,
    pub syncs: Cell<u32>,
    pub warps: Box<[WarpState]>,
}

/// What the lanes of a warp share.
#[derive(Default)]
pub struct WarpState {
    pub syncs: Cell<u32>,
    pub collectives: Cell<usize>,
    /// Used in turn, so that a lane can hand in a value while others still read the last ones.
    values: [RefCell<Vec<MaybeUninit<u8>>>; 2],
}

/// One thread's side of the emulator.
pub struct ThreadState<'a> {
    pub block: Rc<BlockState<'a>>,
    pub index: u32,
    pub yielder: Cell<*const Yielder<(), Stop>>,
    /// Copies in flight: their target, and their source unless they have landed.
    pub copies: RefCell<Vec<(Range<usize>, Option<u64>)>>,
    pub polls: Polls,
}

impl BlockState<'_> {
    pub fn shared_memory(&self) -> *mut u8 {
        self.shared.as_ptr().cast_mut().cast()
    }
}

impl ThreadState<'_> {
    fn stop(&self, why: Stop) {
        // SAFETY: the coroutine set the pointer when it started, and is the caller.
        unsafe { &*self.yielder.get() }.suspend(why);
    }

    fn fail(&self, kind: DiagnosticKind, message: String) -> ! {
        self.block.grid.mistake.set(Some((kind, message)));
        self.stop(Stop::Failed);
        unreachable!("a failed thread is not resumed");
    }

    fn warp(&self) -> &WarpState {
        &self.block.warps[(self.index / LANES) as usize]
    }

    fn now(&self) -> Moment {
        let (block_syncs, warp_syncs) = (self.block.syncs.get(), self.warp().syncs.get());
        Moment { block_syncs, warp_syncs, thread: self.index as u16 }
    }

    fn check_alignment(&self, space: &str, address: u64, align: usize) {
        if !address.is_multiple_of(align as u64) {
            let message =
                format!("an access {align} bytes wide is made at {space} address {address:#x}");
            self.fail(DiagnosticKind::Misaligned, message);
        }
    }

    fn land(&self, to: &Range<usize>, from: u64) {
        let from = with_exposed_provenance(from as usize);
        // SAFETY: both sides were checked when the copy started.
        unsafe { copy_nonoverlapping(from, self.block.shared_memory().add(to.start), to.len()) };
    }
}

impl Machine for ThreadState<'_> {
    fn check_global(&self, address: u64, bytes: usize, align: usize, access: Access) {
        let regions = self.block.grid.launch.regions;
        let end = address.saturating_add(bytes as u64);
        let mut around =
            regions.iter().filter(|r| r.addresses.start <= address && end <= r.addresses.end);
        if bytes > 0 && !around.clone().any(|region| region.writable || access == Access::Read) {
            let place = match regions
                .iter()
                .map(|r| &r.addresses)
                .min_by_key(|r| r.start.saturating_sub(address).max(end.saturating_sub(r.end)))
            {
                _ if around.next().is_some() => "in an argument that may only be read".to_owned(),
                Some(nearest) => format!(
                    "at byte {} of an argument of {} bytes",
                    address.wrapping_sub(nearest.start).cast_signed(),
                    nearest.end - nearest.start
                ),
                None => format!("at address {address:#x}, in a call with no arguments"),
            };
            let verb = if access == Access::Read { "read" } else { "written" };
            self.fail(DiagnosticKind::OutOfBounds, format!("{bytes} bytes are {verb} {place}"));
        }
        self.check_alignment("global", address, align);
    }

    fn check_shared(&self, address: u32, bytes: usize, align: usize, access: Access) {
        let (range, size) =
            (address as usize..address as usize + bytes, self.block.grid.launch.shared_bytes);
        if range.end > size as usize {
            let message = format!("shared bytes {range:?} are accessed, but the block has {size}");
            self.fail(DiagnosticKind::OutOfBounds, message);
        }
        self.check_alignment("shared", address.into(), align);
        let verdict = self.block.shadow.borrow_mut().access(range, access, self.now());
        if let Err((kind, message)) = verdict {
            self.fail(kind, message);
        }
    }

    unsafe fn gather(&self, collective: Collective, value: *const u8, bytes: usize) -> *const u8 {
        let values = &self.warp().values[self.warp().collectives.get() % 2];
        {
            let mut values = values.borrow_mut();
            if values.len() < bytes * LANES as usize {
                values.resize(bytes * LANES as usize, MaybeUninit::uninit());
            }
            let slot = &mut values[bytes * (self.index % LANES) as usize..][..bytes];
            // SAFETY: the caller's promise covers `value`, and `slot` has the same length.
            unsafe { copy_nonoverlapping(value, slot.as_mut_ptr().cast(), bytes) };
        }
        self.stop(Stop::Warp(collective, bytes));
        values.borrow().as_ptr().cast()
    }

    fn sync_block(&self, at: &'static Location<'static>) {
        self.stop(Stop::Barrier(at));
    }

    fn copy_async(&self, to: u32, from: u64, bytes: usize) {
        self.check_global(from, bytes, bytes, Access::Read);
        self.check_shared(to, bytes, bytes, Access::Write);
        let to = to as usize..to as usize + bytes;
        self.block.shadow.borrow_mut().set_in_flight(to.clone(), true, self.now());
        let late = self.block.grid.random.borrow_mut().bool();
        if !late {
            self.land(&to, from);
        }
        self.copies.borrow_mut().push((to, late.then_some(from)));
    }

    fn wait_for_copies(&self) {
        for (to, from) in self.copies.borrow_mut().drain(..) {
            if let Some(from) = from {
                self.land(&to, from);
            }
            self.block.shadow.borrow_mut().set_in_flight(to, false, self.now());
        }
    }

    fn pause(&self) {
        self.stop(Stop::Paused);
    }

    fn published(&self) {
        let grid = self.block.grid;
        grid.progress.set(true);
        // Now and then others get to see a value that is only partly published.
        let interrupted =
            !grid.launch.schedule.newest_first && grid.random.borrow_mut().u8(..4) == 0;
        if interrupted {
            self.stop(Stop::Paused);
        }
    }

    fn polled(&self, address: u64) {
        if let Some(polling) = self.polls.note(address) {
            self.block.grid.progress.update(|progress| progress || polling == Polling::MovingOn);
            self.stop(Stop::Paused);
        }
    }

    fn probe(&self, name: &'static str, value: u64) {
        let mut probes = self.block.grid.probes.borrow_mut();
        let greatest = probes.entry(name).or_default();
        *greatest = value.max(*greatest);
    }
}
