//! One call: its arguments, checked and ordered, and its launches.

use std::cell::RefCell;
use std::mem::transmute;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use bytemuck::Pod;
use warpfold_device::grid::{self, Faults, Indices, Length};
use warpfold_device::{Compiled, Global, Kernel};
use warpfold_emulator::Region;

use super::{Stream, Uses, expect_len};
use crate::fault::Check;
use crate::memory::{Access, Allocation, CudarcOrder, Extent, Owner, Place};
use crate::runtime::{Command, Handle, Launch};

use crate::{Error, FaultKind, Index, Operand, Result, Slice, SliceMut};

static COUNT_TOO_LARGE: Check = Check::new(
    FaultKind::TooShort,
    "count",
    "a slice's count is {found}, but it has room for {expected} items",
);

/// The shape of a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Grid {
    /// Blocks in the grid: below 2^31.
    pub blocks: u32,
    /// Threads in a block: a multiple of 32, up to 1024.
    pub threads: u32,
}

impl Grid {
    /// `blocks` blocks of `threads` threads.
    pub fn new(blocks: u32, threads: u32) -> Self {
        Self { blocks, threads }
    }
}

/// Turns slices into the addresses that kernels take, and launches those kernels.
///
/// Naming a slice here checks its device, refuses overlaps, makes the stream wait for other streams
/// that use it, and tells the emulator that kernels may touch it.
pub struct Call<'a> {
    stream: &'a Stream,
    id: u64,
    arguments: RefCell<Arguments>,
}

#[derive(Default)]
struct Arguments {
    names: Vec<&'static str>,
    regions: Vec<Region>,
    allocations: Uses,
    /// Borrowed for as long as the call lasts, by the promise of `enqueue`.
    foreign: Vec<CudarcOrder<'static>>,
}

impl Stream {
    /// Makes a call of your own.
    ///
    /// # Safety
    /// The kernels that `body` launches touch only the slices named through the [`Call`], write
    /// only those named as outputs, are free of races, and end. No address is used after `body`
    /// returns, and memory of other crates stays borrowed until then.
    pub unsafe fn enqueue<R>(&self, body: impl FnOnce(&Call) -> Result<R>) -> Result<R> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        body(&Call {
            stream: self,
            id: NEXT_ID.fetch_add(1, Relaxed),
            arguments: RefCell::default(),
        })
    }
}

impl Call<'_> {
    /// The stream that the call is on.
    pub fn stream(&self) -> &Stream {
        self.stream
    }

    /// The address of an input. `name` is what errors call it.
    pub fn read<'s, T: Pod>(
        &self,
        name: &'static str,
        input: impl Into<Slice<'s, T>>,
    ) -> Result<Global<T>> {
        self.address(name, input.into(), Access::Read)
    }

    /// The address of an output, which may also be read.
    pub fn write<'s, T: Pod>(
        &self,
        name: &'static str,
        output: impl Into<SliceMut<'s, T>>,
    ) -> Result<Global<T>> {
        self.address(name, output.into().as_slice(), Access::Write)
    }

    /// The address of an output of one item, or null if there is none.
    pub fn write_one<T: Pod>(
        &self,
        name: &'static str,
        output: Option<SliceMut<T>>,
    ) -> Result<Global<T>> {
        match output {
            Some(output) => self.address(name, one(name, output.as_slice())?, Access::Write),
            // SAFETY: kernels do not access a null address.
            None => Ok(unsafe { Global::from_address(0) }),
        }
    }

    /// An input of indices, for kernels that take any index type.
    pub fn indices<'s, I: Index>(
        &self,
        name: &'static str,
        input: impl Into<Slice<'s, I>>,
    ) -> Result<Indices> {
        self.read(name, input).map(I::indices)
    }

    /// A value from the host or the device, or none.
    pub fn operand<T: Pod>(
        &self,
        name: &'static str,
        operand: Option<Operand<T>>,
    ) -> Result<grid::Operand<T>> {
        Ok(match operand {
            None => grid::Operand::NONE,
            Some(Operand::Host(value)) => grid::Operand::value(value),
            Some(Operand::Device(slice)) => {
                grid::Operand::stored(self.read(name, one(name, slice)?)?)
            }
        })
    }

    /// The length that the named slices share. Their capacities must be equal, and those that have
    /// a count on the device must have the same one.
    pub fn length(&self, slices: &[(&'static str, Extent)]) -> Result<Length> {
        let Some(&(first, Extent { len: expected, .. })) = slices.first() else {
            return Ok(Length::exact(0));
        };
        let mut shared: Option<Global<u64>> = None;
        for &(argument, Extent { len, count }) in slices {
            expect_len(argument, len, first, expected)?;
            let Some(count) = count else { continue };
            let count = self.read("count", Slice::new(count, 1))?;
            if shared.replace(count).is_some_and(|other| other.address() != count.address()) {
                return Err(Error::invalid(
                    argument,
                    "has another count on the device than the slices before it",
                ));
            }
        }
        Ok(match shared {
            Some(count) => Length::counted(expected as u64, count, self.faults(&COUNT_TOO_LARGE)),
            None => Length::exact(expected as u64),
        })
    }

    /// Where a kernel reports that `check` failed.
    pub fn faults(&self, check: &'static Check) -> Faults {
        let record = &self.stream.faults;
        self.stream.may_have_fault.set(true);
        let mut arguments = self.arguments.borrow_mut();
        if !arguments.allocations.iter().any(|(allocation, _)| Arc::ptr_eq(allocation, record)) {
            arguments.allocations.push((record.clone(), Access::Write));
            arguments.add("the fault record", record.address, record.bytes, Access::Write);
        }
        // SAFETY: the record is one of the call's allocations, and kernels reach it atomically.
        let address = unsafe { Global::from_address(record.address) };
        Faults::new(address, self.id, std::ptr::from_ref(check).expose_provenance() as u64)
    }

    /// Launches `kernel`, which `table` holds. A grid of no blocks does nothing.
    pub fn launch<K: Kernel, T: Compiled<K>>(
        &self,
        _table: T,
        kernel: &K,
        grid: Grid,
    ) -> Result<()> {
        let entry = T::entry();
        check_grid(grid)?;
        let (shared_bytes, most) =
            (kernel.shared_bytes(grid.threads), self.stream.device().info().max_shared_bytes);
        if shared_bytes > most {
            let reason = format!(
                "needs {shared_bytes} bytes of shared memory a block, and the device has {most}"
            );
            return Err(Error::invalid(entry.name, reason));
        }
        // SAFETY: any bytes, padding too, are valid as `MaybeUninit`.
        let parameters = unsafe {
            std::slice::from_raw_parts(std::ptr::from_ref(kernel).cast(), size_of::<K>())
        };
        let (name, ptx, emulate, regions) =
            (entry.name, entry.ptx, entry.emulate, &self.arguments.borrow().regions);
        let launch = Launch { name, ptx, emulate, parameters, grid, shared_bytes, regions };
        self.submit(grid.blocks as usize, Command::Launch(launch))
    }

    /// Submits a command, unless its `size` is zero.
    pub(super) fn submit(&self, size: usize, command: Command) -> Result<()> {
        if size == 0 {
            return Ok(());
        }
        // SAFETY: the promise of `enqueue`, and named memory is kept alive and ordered.
        unsafe { self.stream.device().backend().submit(self.stream.queue.handle, command) }
    }

    /// Orders the stream after other users of `allocation`, and remembers to note this use.
    pub(super) fn track(&self, allocation: &Arc<Allocation>, access: Access) -> Result<()> {
        if self.stream.captured.is_none() {
            allocation.order_before(&self.stream.queue, access)?;
        }
        self.arguments.borrow_mut().allocations.push((allocation.clone(), access));
        Ok(())
    }

    /// The address of the stream's own scratch, which one call may ask for many times.
    pub(super) fn own(&self, allocation: &Arc<Allocation>) -> Result<Global<u64>> {
        self.track(allocation, Access::Write)?;
        self.arguments.borrow_mut().add(
            "scratch",
            allocation.address,
            allocation.bytes,
            Access::Write,
        );
        // SAFETY: the promise of `enqueue`.
        Ok(unsafe { Global::from_address(allocation.address) })
    }

    fn address<T: Pod>(
        &self,
        name: &'static str,
        slice: Slice<T>,
        access: Access,
    ) -> Result<Global<T>> {
        let address =
            self.locate(name, slice.place, (slice.len() * size_of::<T>()) as u64, access)?;
        // SAFETY: the promise of `enqueue`.
        Ok(unsafe { Global::from_address(address) })
    }

    fn locate(&self, name: &'static str, place: Place, bytes: u64, access: Access) -> Result<u64> {
        let device = self.stream.device();
        let wrong_device = |owner: String| Error::WrongDevice {
            argument: name,
            owner,
            device: device.to_string(),
        };
        let start = place.offset
            + match place.owner {
                Owner::Allocation(allocation) if allocation.device.shares_memory_with(device) => {
                    self.track(allocation, access)?;
                    allocation.address
                }
                Owner::Allocation(allocation) => {
                    return Err(wrong_device(allocation.device.to_string()));
                }
                Owner::Raw(owner) if owner.shares_memory_with(device) => 0,
                Owner::Raw(owner) => return Err(wrong_device(owner.to_string())),
                Owner::Cudarc(memory) => {
                    let context = memory.stream.context();
                    let ordinal = context.ordinal();
                    if device.info().ordinal != Some(ordinal as u32) {
                        return Err(wrong_device(format!("gpu:{ordinal}")));
                    }
                    if !context.is_primary() {
                        return Err(wrong_device(format!(
                            "gpu:{ordinal}, in a context that is not the primary one"
                        )));
                    }
                    self.track_foreign(memory)?;
                    0
                }
            };
        let mut arguments = self.arguments.borrow_mut();
        for (&other, region) in arguments.names.iter().zip(&arguments.regions) {
            let shared =
                start.max(region.addresses.start) < (start + bytes).min(region.addresses.end);
            match access {
                Access::Write if shared => return Err(Error::Overlap { output: name, other }),
                Access::Read if shared && region.writable => {
                    return Err(Error::Overlap { output: other, other: name });
                }
                _ => {}
            }
        }
        arguments.add(name, start, bytes, access);
        Ok(start)
    }

    /// Orders the stream after the one on which `cudarc` orders `memory`, and remembers to do the
    /// reverse.
    fn track_foreign(&self, memory: CudarcOrder) -> Result<()> {
        if self.stream.captured.is_some() {
            return Ok(());
        }
        self.order(memory.stream.cu_stream().expose_provenance(), self.stream.queue.handle)?;
        // SAFETY: only the lifetime changes, and by the promise of `enqueue` the borrow outlasts
        // the call, which alone holds the result.
        let memory = unsafe { transmute::<CudarcOrder<'_>, CudarcOrder<'static>>(memory) };
        self.arguments.borrow_mut().foreign.push(memory);
        Ok(())
    }

    fn order(&self, first: Handle, then: Handle) -> Result<()> {
        if first == then { Ok(()) } else { self.stream.device().backend().order(first, then) }
    }
}

impl Arguments {
    fn add(&mut self, name: &'static str, start: u64, bytes: u64, access: Access) {
        self.names.push(name);
        self.regions
            .push(Region { addresses: start..start + bytes, writable: access == Access::Write });
    }
}

// In `drop`, so that work submitted before an error or a panic is still accounted for.
impl Drop for Call<'_> {
    fn drop(&mut self) {
        let (queue, arguments) = (&self.stream.queue, self.arguments.take());
        for memory in arguments.foreign {
            let theirs = memory.stream.cu_stream().expose_provenance();
            _ = self.order(queue.handle, theirs).or_else(|_| queue.wait());
            memory.note_use();
        }
        if let Some(captured) = &self.stream.captured {
            captured.borrow_mut().extend(arguments.allocations);
        } else {
            let call = queue.issue();
            arguments
                .allocations
                .iter()
                .for_each(|(allocation, access)| allocation.note_use(queue, *access, call));
        }
    }
}

fn one<'a, T: Pod>(name: &'static str, slice: Slice<'a, T>) -> Result<Slice<'a, T>> {
    expect_len(name, slice.exact_len(name)?, "a single value", 1).map(|()| slice)
}

fn check_grid(Grid { blocks, threads }: Grid) -> Result<()> {
    if !(32..=1024).contains(&threads) || !threads.is_multiple_of(32) {
        return Err(Error::invalid(
            "grid",
            format!("has {threads} threads a block, not a multiple of 32 up to 1024"),
        ));
    }
    if blocks >= 1 << 31 {
        return Err(Error::invalid(
            "grid",
            format!("has {blocks} blocks, and the limit is 2^31 - 1"),
        ));
    }
    Ok(())
}
