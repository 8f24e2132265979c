//! Runs of equal keys.

use warpfold_device::sources::Heads;

use crate::launch::Call;
use crate::{DType, Element, Result, Slice, bf16, f16};

/// The starts of the runs of `keys`, which are compared with `==`: every NaN is a run of its own.
pub(crate) fn heads<K: Element>(call: &Call, name: &'static str, keys: Slice<K>) -> Result<Heads> {
    let infinity = match K::DTYPE {
        DType::F16 => Some(f16::INFINITY.to_bits().into()),
        DType::Bf16 => Some(bf16::INFINITY.to_bits().into()),
        DType::F32 => Some(f32::INFINITY.to_bits().into()),
        DType::F64 => Some(f64::INFINITY.to_bits()),
        _ => None,
    };
    Ok(Heads::of_keys(call.read(name, keys)?.cast(), size_of::<K>() as u32, infinity))
}
