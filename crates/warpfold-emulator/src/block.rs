//! One resident block: its coroutines, and the rules by which they meet.

use std::cell::{Cell, RefCell};
use std::mem::{MaybeUninit, transmute};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::null;
use std::rc::Rc;

use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, CoroutineResult};
use warpfold_device::internal::host::{Collective, Machine, Thread, switch_to};
use warpfold_device::simt::LANES;

use crate::diagnostic::Mistake;
use crate::machine::{BlockState, GridState, Stop, ThreadState, WarpState};
use crate::{Diagnostic, DiagnosticKind, panics};

struct Fiber<'a> {
    coroutine: Option<Coroutine<(), Stop, (), DefaultStack>>,
    stop: Stop,
    thread: Box<Thread>,
    state: Rc<ThreadState<'a>>,
}

/// A place for one block, reused by later blocks.
pub struct Slot<'a> {
    state: Rc<BlockState<'a>>,
    fibers: Vec<Fiber<'a>>,
    pub index: u32,
    /// The turns that this block will sit out.
    pub stall: u32,
}

impl<'a> Slot<'a> {
    pub fn new(grid: &'a GridState<'a>) -> Self {
        let launch = &grid.launch;
        let block = Rc::new(BlockState {
            grid,
            shared: vec![Cell::new(MaybeUninit::new(0)); launch.shared_bytes.div_ceil(16) as usize]
                .into(),
            shadow: RefCell::default(),
            syncs: Cell::new(1),
            warps: (0..launch.threads / LANES).map(|_| WarpState::default()).collect(),
        });
        let fiber = |index| {
            let (yielder, (copies, polls)) = (Cell::new(null()), Default::default());
            let state =
                Rc::new(ThreadState { block: block.clone(), index, yielder, copies, polls });
            let machine: *const (dyn Machine + 'a) = &raw const *state;
            let thread = Box::new(Thread {
                thread_index: index,
                thread_count: launch.threads,
                block_index: 0,
                block_count: launch.blocks,
                shared: block.shared_memory(),
                checks: launch.checks,
                async_copy: launch.async_copy,
                // SAFETY: only the lifetime changes, and the pointer is used while `state` lives.
                machine: unsafe {
                    transmute::<*const (dyn Machine + 'a), *const dyn Machine>(machine)
                },
            });
            Fiber { coroutine: None, stop: Stop::Done, thread, state }
        };
        Self { fibers: (0..launch.threads).map(fiber).collect(), state: block, index: 0, stall: 0 }
    }

    /// Starts block `index` here.
    pub fn start(&mut self, index: u32, stacks: &mut Vec<DefaultStack>) {
        let launch = &self.state.grid.launch;
        self.index = index;
        if launch.checks {
            self.state.shadow.borrow_mut().reset(launch.shared_bytes as usize);
        }
        let (entry, parameters) = (launch.entry, launch.parameters);
        for fiber in &mut self.fibers {
            let stack = stacks.pop().expect("the lease covers every resident thread");
            let yielder_slot = fiber.state.yielder.as_ptr();
            fiber.state.copies.borrow_mut().clear();
            (fiber.thread.block_index, fiber.stop) = (index, Stop::Ready);
            // SAFETY: the fiber's state outlives its coroutine, and the caller of `run` vouches
            // for the entry and its parameters.
            fiber.coroutine = Some(Coroutine::with_stack(stack, move |yielder, ()| unsafe {
                yielder_slot.write(yielder);
                entry(parameters);
            }));
        }
    }

    /// Takes back the stacks, abandoning any thread that has not finished.
    pub fn clear(&mut self, stacks: &mut Vec<DefaultStack>) {
        for mut coroutine in self.fibers.iter_mut().filter_map(|fiber| fiber.coroutine.take()) {
            // SAFETY: nothing outside a kernel's stack points into it. What is on it is leaked.
            unsafe { coroutine.force_reset() };
            stacks.push(coroutine.into_stack());
        }
    }

    /// Runs the block until it ends, which gives `true`, or until all its warps wait.
    pub fn turn(&mut self) -> Result<bool, Diagnostic> {
        loop {
            let warps = self.state.warps.len();
            let first = self.state.grid.random.borrow_mut().usize(..warps);
            let mut paused = false;
            for warp in (first..warps).chain(0..first) {
                paused |= self.run_warp(warp)?;
            }
            if paused {
                return Ok(false);
            }
            self.expect_together(0..self.fibers.len())?;
            if self.fibers[0].stop == Stop::Done {
                return Ok(true);
            }
            self.state.syncs.update(|syncs| syncs + 1);
            self.fibers.iter_mut().for_each(|fiber| fiber.stop = Stop::Ready);
        }
    }

    /// Runs a warp until it ends, reaches a block barrier, or pauses, which gives `true`.
    fn run_warp(&mut self, warp: usize) -> Result<bool, Diagnostic> {
        let lanes = warp * LANES as usize..(warp + 1) * LANES as usize;
        let order = self.state.grid.random.borrow_mut().usize(..LANES as usize);
        loop {
            let mut paused = false;
            for thread in lanes.clone().map(|thread| thread ^ order) {
                if matches!(self.fibers[thread].stop, Stop::Ready | Stop::Paused) {
                    self.resume(thread)?;
                    paused |= self.fibers[thread].stop == Stop::Paused;
                }
            }
            if paused {
                return Ok(true);
            }
            self.expect_together(lanes.clone())?;
            let Stop::Warp(collective, _) = self.fibers[lanes.start].stop else { return Ok(false) };
            let state = &self.state.warps[warp];
            state.collectives.update(|count| count + 1);
            state.syncs.update(|syncs| syncs + u32::from(collective == Collective::Sync));
            self.fibers[lanes.clone()].iter_mut().for_each(|fiber| fiber.stop = Stop::Ready);
        }
    }

    fn resume(&mut self, thread: usize) -> Result<(), Diagnostic> {
        let fiber = &mut self.fibers[thread];
        let coroutine = fiber.coroutine.as_mut().expect("the block has started");
        // SAFETY: the fiber outlives the resumption, and no device code runs after that until the
        // next switch.
        unsafe { switch_to(&raw const *fiber.thread) };
        let mistake = match catch_unwind(AssertUnwindSafe(|| coroutine.resume(()))) {
            Ok(CoroutineResult::Yield(Stop::Failed)) => self.state.grid.mistake.take(),
            Ok(result) => {
                fiber.stop = result.as_yield().unwrap_or(Stop::Done);
                None
            }
            Err(payload) => Some((DiagnosticKind::Panic, panics::describe(&*payload))),
        };
        mistake.map_or(Ok(()), |mistake| Err(self.diagnostic(thread, mistake)))
    }

    fn expect_together(&self, mut threads: std::ops::Range<usize>) -> Result<(), Diagnostic> {
        let first = threads.start;
        let Some(other) =
            threads.find(|&thread| self.fibers[thread].stop != self.fibers[first].stop)
        else {
            return Ok(());
        };
        let place = |thread: usize| match self.fibers[thread].stop {
            Stop::Barrier(at) => format!("waits at the barrier at {at}"),
            Stop::Warp(Collective::Shuffle, bytes) => {
                format!("waits at a shuffle of {bytes} bytes")
            }
            Stop::Warp(Collective::Ballot, _) => "waits at a vote".to_owned(),
            Stop::Warp(Collective::Sync, _) => "waits at a warp barrier".to_owned(),
            _ => "has ended".to_owned(),
        };
        let message =
            format!("thread {first} {}, but thread {other} {}", place(first), place(other));
        Err(self.diagnostic(other, (DiagnosticKind::DivergentBarrier, message)))
    }

    /// The report for a launch in which this is the oldest block, and nothing moves.
    pub fn deadlock(&self) -> Diagnostic {
        let thread = self.fibers.iter().position(|fiber| fiber.stop == Stop::Paused).unwrap_or(0);
        let message =
            "every resident block waits, and nothing that it waits for changes".to_owned();
        self.diagnostic(thread, (DiagnosticKind::Deadlock, message))
    }

    fn diagnostic(&self, thread: usize, (kind, message): Mistake) -> Diagnostic {
        let launch = &self.state.grid.launch;
        let (kernel, seed) = (launch.name, Some(launch.schedule.seed));
        Diagnostic { kind, kernel, block: self.index, thread: thread as u32, seed, message }
    }
}
