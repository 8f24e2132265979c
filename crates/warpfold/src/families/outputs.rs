//! Outputs that may have too little room, in their length or in their type.

use bytemuck::Pod;
use warpfold_device::Global;
use warpfold_device::algorithms::Compacted;

use crate::launch::{Call, Check};
use crate::{Error, Index, Result, SliceMut};

/// An output that kernels fill only as far as its length.
pub(super) fn compacted<T: Pod, D>(
    call: &Call,
    name: &'static str,
    output: SliceMut<T>,
    count: Option<SliceMut<u64>>,
    too_short: &'static Check,
    sink: fn(Global<T>) -> D,
) -> Result<Compacted<D>> {
    let capacity = output.as_slice().exact_len(name)? as u64;
    let (sink, count) = (sink(call.write(name, output)?), call.write_one("count", count)?);
    Ok(Compacted { sink, capacity, count, too_short: call.faults(too_short) })
}

/// Refuses an output of indices whose type cannot hold `greatest`.
pub(super) fn expect_to_hold<I: Index>(argument: &'static str, greatest: usize) -> Result<()> {
    match greatest as u64 {
        needed if needed <= I::LIMIT => Ok(()),
        needed => Err(Error::TooNarrow { argument, dtype: I::DTYPE, needed, most: I::LIMIT }),
    }
}
