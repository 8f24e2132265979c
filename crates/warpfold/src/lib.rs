//! Parallel primitives for NVIDIA GPUs: right at every size, clear in every error, and fast.
//!
//! ```
//! use warpfold::{Device, DeviceScan};
//!
//! let device = Device::gpu_or_emulator()?;
//! let stream = device.stream()?;
//! let input = stream.filled(5_000, 1_u8)?;
//! let mut output = stream.zeroed::<u64>(input.len())?;
//! DeviceScan::inclusive_sum(&stream, &input, &mut output)?;
//! assert_eq!(stream.read(&output, input.len() - 1)?, 5_000);
//! # Ok::<(), warpfold::Error>(())
//! ```
//!
//! A call enqueues its work on a [`Stream`] and returns. Bad arguments fail at once. Bad data that
//! only a kernel can see comes back as [`Error::Fault`] from the stream's next wait or read.

mod cards;
pub mod closures;
mod device;
mod dispatch;
#[cfg(feature = "dlpack")]
pub mod dlpack;
mod dtype;
mod element;
mod error;
mod families;
mod fault;
mod heap;
mod info;
mod memory;
mod operation;
mod options;
mod predicate;
mod queue;
mod runtime;
mod stream;
pub mod streaming;
mod tuning;
mod warm_up;

pub use device::{Device, MemoryUse};
pub use dispatch::{SumVisitor, Visitor};
pub use dtype::DType;
pub use element::{Element, Index, SumInto};
pub use error::{Error, Result};
pub use families::{
    ArrayAxis, Bins, CustomFunction, DeviceHistogram, DeviceMerge, DeviceMergeSort,
    DevicePartition, DeviceRadixSort, DeviceReduce, DeviceRunLengthDecode, DeviceRunLengthEncode,
    DeviceSample, DeviceScan, DeviceSegmentedReduce, DeviceSegmentedScan, DeviceSegmentedSort,
    DeviceSelect, DeviceSoftmax, DeviceTopK, DeviceTransform, FloatElement, Groups, SampleOptions,
    ScanOptions, Segments, SortOptions, TopK,
};
pub use fault::{Fault, FaultKind};
pub use half::{bf16, f16};
pub use info::DeviceInfo;
pub use memory::{Buffer, CastError, Operand, Scalar, Slice, SliceMut};
pub use operation::{ArgMax, ArgMin, CountNonZero, Custom, Max, Min, MinMax, Operation, Sum};
pub use options::{DeviceOptions, Runtime, Tier};
pub use predicate::{Comparison, CustomPredicate, Predicate};
pub use stream::{Graph, Stream};
pub use streaming::{PinnedBuffer, Streaming};
pub use warpfold_emulator::{Diagnostic, DiagnosticKind, Schedule};

/// For launching kernels of your own, and the shipped algorithms on your own sources and sinks.
pub mod launch {
    pub use crate::fault::Check;
    pub use crate::memory::Extent;
    pub use crate::runtime::{Grid, ptx};
    pub use crate::stream::Call;
    pub use crate::tuning::{Tuning, Tunings};
}
