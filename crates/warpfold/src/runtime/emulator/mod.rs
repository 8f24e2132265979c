//! The emulator as a runtime. Device memory is host memory, and work is done when it is submitted.

mod in_flight;
mod order;
mod pool;
mod state;
mod step;

use std::alloc::{alloc_zeroed, dealloc};
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ptr::NonNull;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use warpfold_emulator::internal::Failure;

use self::in_flight::InFlight;
use self::order::{Clock, Touch};
use self::state::{State, layout};
use self::step::{Recorded, Route, Step};
use super::{Backend, Command, Handle, choose_tier};
use crate::cards::Card;
use crate::{DeviceInfo, DeviceOptions, Error, Result, Runtime};

pub struct Emulator {
    info: DeviceInfo,
    options: DeviceOptions,
    state: Mutex<State>,
}

impl Emulator {
    pub fn open(options: &DeviceOptions) -> Result<Self> {
        let compute_capability = options.emulator_compute_capability;
        let tier = choose_tier("the emulated card", compute_capability, options.tier)?;
        let card = Card::nearest(compute_capability);
        let info = DeviceInfo {
            name: "emulator".to_owned(),
            runtime: Runtime::Emulator,
            ordinal: None,
            compute_capability,
            driver_version: None,
            tier,
            max_shared_bytes: card.max_shared_bytes(),
            multiprocessors: card.multiprocessors,
            multiprocessor_shared_bytes: card.shared_kib << 10,
            l2_bytes: u64::from(card.l2_mib) << 20,
        };
        Ok(Self { info, options: options.clone(), state: Mutex::default() })
    }

    pub fn noting_launches(options: &DeviceOptions) -> Result<Self> {
        Self::open(options).inspect(|emulator| emulator.state().launches = Some(BTreeMap::new()))
    }

    pub fn take_launches(&self) -> Vec<Recorded> {
        self.state().launches.take().unwrap_or_default().into_values().collect()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// # Safety
    /// The promise of [`Backend::submit`].
    unsafe fn run(&self, stream: Handle, step: &Step) -> Result<()> {
        if self.options.emulator_checks {
            let (mut state, touches) = (self.state(), step.touches());
            let number = state.order.submit(stream, &touches)?;
            if let Step::Copy {
                to,
                from,
                bytes,
                route: route @ (Route::Upload | Route::Download),
            } = *step
            {
                // Any of these that conflicts with the new copy was just seen to come before it.
                state.finish_copies(|copy| {
                    touches.iter().any(|touch| copy.uses(&touch.addresses))
                })?;
                // SAFETY: the caller's promise.
                let copy = unsafe { InFlight::start((stream, number), route, (from, to), bytes) };
                if let Some(copy) = copy {
                    state.in_flight.push(copy);
                    if route == Route::Download {
                        return Ok(());
                    }
                }
            }
        }
        // SAFETY: the caller's promise.
        let probes = unsafe { step.run(&self.options, self.info.tier) };
        let mut state = self.state();
        let probes = probes.map_err(|failure| match failure {
            Failure::Mistake(diagnostic) => Error::Kernel(diagnostic),
            Failure::OutOfMemory { needed } => state.host_is_full(needed),
        })?;
        state.note_probes(probes);
        Ok(())
    }
}

impl Backend for Emulator {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn free_and_total(&self) -> Result<(u64, u64)> {
        let (state, total) = (self.state(), self.options.emulator_memory);
        Ok((total - state.plain - state.pool.held, total))
    }

    fn allocate(&self, bytes: u64) -> Result<u64> {
        let (mut state, total) = (self.state(), self.options.emulator_memory);
        let free = total - state.plain - state.pool.held;
        if bytes > free {
            return Err(Error::OutOfMemory { needed: bytes, free, total });
        }
        state.take_memory(bytes, self.options.emulator_checks).inspect(|_| state.plain += bytes)
    }

    unsafe fn free(&self, address: u64, bytes: u64) {
        let mut state = self.state();
        state.plain -= bytes;
        // SAFETY: the caller's promise.
        unsafe { state.return_memory(address, bytes, &Clock::new()) };
    }

    fn create_pool(&self) -> Option<Handle> {
        Some(0)
    }

    fn allocate_on(&self, _: Handle, stream: Handle, bytes: u64) -> Result<u64> {
        let (mut state, total) = (self.state(), self.options.emulator_memory);
        let (free, checks) = (total - state.plain - state.pool.held, self.options.emulator_checks);
        state.settle_pool();
        if !state.pool.allocate(stream, bytes, free) {
            return Err(Error::OutOfMemory { needed: bytes, free, total });
        }
        let address =
            state.take_memory(bytes, checks).inspect_err(|_| state.pool.free(stream, bytes))?;
        let touch =
            Touch { by: "an allocation", addresses: address..address + bytes, writes: true };
        state.order.submit(stream, checks.then_some(touch).as_slice()).map(|_| address)
    }

    unsafe fn free_on(&self, stream: Handle, address: u64, bytes: u64) -> Result<()> {
        let mut state = self.state();
        let followed = state.order.clock(stream);
        state.pool.free(stream, bytes);
        // SAFETY: the caller's promise, and the commands so far have in truth run.
        unsafe { state.return_memory(address, bytes, &followed) };
        Ok(())
    }

    fn pool_bytes(&self, _: Handle) -> Result<u64> {
        Ok(self.state().pool.held)
    }

    fn bound_pool(&self, _: Handle, bytes: u64) {
        self.state().pool.threshold = bytes;
    }

    fn trim_pool(&self, _: Handle, bytes: u64) {
        let mut state = self.state();
        state.settle_pool();
        state.pool.trim(bytes);
    }

    fn allocate_pinned(&self, bytes: usize) -> Result<Option<NonNull<u8>>> {
        // SAFETY: a pinned allocation is never empty.
        Ok(layout(bytes as u64).and_then(|layout| NonNull::new(unsafe { alloc_zeroed(layout) })))
    }

    unsafe fn free_pinned(&self, start: NonNull<u8>, bytes: usize) {
        let (mut state, address) = (self.state(), start.addr().get() as u64);
        let addresses = address..address + bytes as u64;
        state.in_flight.retain(|copy| !copy.uses(&addresses));
        state.order.free(addresses, &Clock::new());
        // SAFETY: the caller's promise.
        unsafe { dealloc(start.as_ptr(), layout(bytes as u64).expect("it was allocated")) };
    }

    fn create_stream(&self) -> Result<Handle> {
        Ok(self.state().new_handle())
    }

    fn destroy_stream(&self, stream: Handle) {
        let mut state = self.state();
        state.captures.remove(&stream);
        state.order.destroy(stream);
    }

    unsafe fn submit(&self, stream: Handle, command: Command) -> Result<()> {
        let copy = |to, from, bytes, route| Arc::from([Step::Copy { to, from, bytes, route }]);
        let steps: Arc<[Step]> = match command {
            Command::Launch(launch) => {
                self.state().note_launch(launch);
                Arc::from([Step::Launch(Recorded::new(launch))])
            }
            Command::Fill { to, byte, bytes } => Arc::from([Step::Fill { to, byte, bytes }]),
            Command::Copy { to, from, bytes } => copy(to, from, bytes, Route::OnDevice),
            Command::Upload { to, from, bytes } => {
                copy(to, from.expose_provenance() as u64, bytes, Route::Upload)
            }
            Command::Download { to, from, bytes } => {
                copy(to.expose_provenance() as u64, from, bytes, Route::Download)
            }
            Command::Replay(graph) => self.state().graphs[&graph].clone(),
        };
        if let Some(captured) = self.state().captures.get_mut(&stream) {
            captured.extend_from_slice(&steps);
            return Ok(());
        }
        // SAFETY: the caller's promise.
        steps.iter().try_for_each(|step| unsafe { self.run(stream, step) })
    }

    fn order(&self, first: Handle, then: Handle) -> Result<()> {
        let order = &mut self.state().order;
        order.follow(then, order.clock(first));
        Ok(())
    }

    fn wait(&self, stream: Handle) -> Result<()> {
        let mut state = self.state();
        let clock = state.order.clock(stream);
        state.wait(&clock)?;
        state.order.verdict(stream)
    }

    fn create_event(&self) -> Result<Handle> {
        Ok(self.state().new_handle())
    }

    fn record_event(&self, event: Handle, stream: Handle) -> Result<()> {
        let state = &mut *self.state();
        state.events.insert(event, state.order.clock(stream));
        Ok(())
    }

    fn follow_event(&self, stream: Handle, event: Handle) -> Result<()> {
        let state = &mut *self.state();
        state.order.follow(stream, state.events.get(&event).cloned().unwrap_or_default());
        Ok(())
    }

    fn has_happened(&self, event: Handle) -> bool {
        let state = self.state();
        state.events.get(&event).is_none_or(|clock| state.order.has_run(clock))
    }

    fn wait_for_event(&self, event: Handle) -> Result<()> {
        let mut state = self.state();
        let clock = state.events.get(&event).cloned().unwrap_or_default();
        state.wait(&clock)
    }

    fn destroy_event(&self, event: Handle) {
        self.state().events.remove(&event);
    }

    fn is_capturing(&self, stream: Handle) -> bool {
        self.state().captures.contains_key(&stream)
    }

    fn begin_capture(&self, stream: Handle) -> Result<()> {
        self.state().captures.insert(stream, Vec::new());
        Ok(())
    }

    fn end_capture(&self, stream: Handle) -> Result<Handle> {
        let mut state = self.state();
        let (graph, steps) =
            (state.new_handle(), state.captures.remove(&stream).unwrap_or_default());
        state.graphs.insert(graph, steps.into());
        Ok(graph)
    }

    fn destroy_graph(&self, graph: Handle) {
        self.state().graphs.remove(&graph);
    }

    fn probe(&self, name: &str) -> Option<u64> {
        self.state().probes.get(name).copied()
    }

    fn reaches_host_memory_at(&self, address: u64) -> bool {
        let state = self.state();
        let nearest = state.allocations.range(..=address).next_back();
        // Where there is no such file, no address is taken for the host's.
        let read = || {
            let mut memory = File::open("/proc/self/mem")?;
            memory.seek(SeekFrom::Start(address))?;
            memory.read_exact(&mut [0])
        };
        nearest.is_none_or(|(start, bytes)| address > start + bytes) && read().is_ok()
    }
}
