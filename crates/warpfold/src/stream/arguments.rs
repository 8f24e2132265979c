//! A call's arguments, checked and in the form that kernels take.

use std::sync::Arc;

use bytemuck::Pod;
use warpfold_device::Global;
use warpfold_device::grid::{self, Faults, Indices, Length};

use super::{Call, bytes_of, expect_len};
use crate::fault::Check;
use crate::memory::{Access, Allocation, Extent, Owner, Place};
use crate::{Error, FaultKind, Index, Operand, Result, Slice, SliceMut};

static COUNT_TOO_LARGE: Check = Check::new(
    FaultKind::TooShort,
    "count",
    "a slice's count is {found}, but it has room for {expected} items",
);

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

    /// The address of an output of one item, or null if there is none.
    pub(crate) fn write_one<T: Pod>(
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
}

fn one<'a, T: Pod>(name: &'static str, slice: Slice<'a, T>) -> Result<Slice<'a, T>> {
    expect_len(name, slice.exact_len(name)?, "a single value", 1).map(|()| slice)
}
