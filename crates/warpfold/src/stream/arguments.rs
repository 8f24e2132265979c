//! A call's arguments, checked and in the form that kernels take.

use std::sync::Arc;

use bytemuck::Pod;
use warpfold_device::grid::{self, Faults, Indices};
use warpfold_device::{Global, internal};

use super::{Call, Stream};
use crate::error::expect_len;
use crate::fault::Check;
use crate::memory::{Access, Allocation, Captured, Owner, Place, bytes_of};
use crate::{Error, Index, Operand, Result, Slice, SliceMut};

/// The address of an array that is left out.
pub fn null<T: Copy>() -> Global<T> {
    // SAFETY: kernels do not access a null address.
    unsafe { Global::from_address(0) }
}

impl Call<'_> {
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

    /// The address of a scalar that a closure captured.
    pub(crate) fn read_captured(&self, scalar: Captured) -> Result<u64> {
        let address = self.read("a captured scalar", Stream::whole::<u8>(scalar.allocation()))?;
        self.arguments.borrow_mut().captured.push(scalar);
        Ok(address.address())
    }

    /// The address of an output of one item, or null if there is none.
    pub(crate) fn write_one<T: Pod>(
        &self,
        name: &'static str,
        output: Option<SliceMut<T>>,
    ) -> Result<Global<T>> {
        match output {
            Some(output) => self.address(name, one(name, output.as_slice())?, Access::Write),
            None => Ok(null()),
        }
    }

    /// An input of indices, for kernels that take any index type.
    pub fn indices<'s, I: Index>(
        &self,
        name: &'static str,
        input: impl Into<Slice<'s, I>>,
    ) -> Result<Indices> {
        if I::RANGE[0] == I::zeroed() {
            self.arguments.borrow_mut().unsigned.push(name);
        }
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

    /// Where a kernel reports that `check` failed.
    ///
    /// The fault's message has a value from 2^63 on as negative, unless the check's argument has
    /// been named as unsigned [`indices`](Self::indices) by now.
    pub fn faults(&self, check: &'static Check) -> Faults {
        let unsigned = self.arguments.borrow().unsigned.contains(&check.argument);
        self.faults_of(check, !unsigned)
    }

    pub(crate) fn faults_of(&self, check: &'static Check, signed: bool) -> Faults {
        let record = &self.stream.faults;
        let mut arguments = self.arguments.borrow_mut();
        arguments.may_fault = true;
        if !arguments.allocations.iter().any(|(allocation, _)| Arc::ptr_eq(allocation, record)) {
            arguments.allocations.push((record.clone(), Access::Write));
            arguments.add("the fault record", record.address, record.bytes, Access::Write);
        }
        // SAFETY: the record is one of the call's allocations, and kernels reach it atomically.
        let address = unsafe { Global::from_address(record.address) };
        internal::faults(address, self.id, check.handle(signed))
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
        let address = self.locate(name, slice.place, bytes_of::<T>(slice.len()), access)?;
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
                    if access == Access::Write && allocation.is_captured() {
                        return Err(Error::Overlap { output: name, other: "a captured scalar" });
                    }
                    self.track(allocation, access)?;
                    allocation.address
                }
                Owner::Allocation(allocation) => {
                    return Err(wrong_device(allocation.device.to_string()));
                }
                Owner::Raw(owner) if owner.shares_memory_with(device) => {
                    self.stream.waits_when_dropped.set(true);
                    0
                }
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
                    self.track_foreign(name, memory)?;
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
}

fn one<'a, T: Pod>(name: &'static str, slice: Slice<'a, T>) -> Result<Slice<'a, T>> {
    expect_len(name, slice.exact_len(name)?, "a single value", 1).map(|()| slice)
}
