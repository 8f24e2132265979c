//! What only the other `warpfold` crates and this one's macros use. It may change in any release.

pub use crate::algorithms::axis::{
    AxisReduce, AxisScan, AxisTiles, Lines, Softmax, SoftmaxKind, SoftmaxPass,
};
pub use crate::algorithms::packed::Packed;
pub use crate::algorithms::permute::{Movement, Permute, Pieces};
pub use crate::algorithms::run_lengths::RunLengths;
pub use crate::algorithms::segmented_scan::MarkHeads;
pub use crate::algorithms::shorter::Shorter;
pub use crate::grid::faults::{FaultRecord, faults};
pub use crate::grid::segments::Segments;
pub use crate::grid::tree::Trees;
pub use crate::kernel::{Entry, Ptx, emulate, is_wanted};
#[cfg(not(target_arch = "nvptx64"))]
pub use crate::simt::host::print_line;
#[cfg(target_arch = "nvptx64")]
pub use crate::simt::ptx::mailbox::{print_line, report_panic, trap};
pub use crate::sources::keys::Unique;
pub use crate::sources::numeric::{Bounds, Converted, Elementwise, Encoding, Formula, Progression};
pub use crate::sources::patches::{PatchSink, PatchSource};
pub use crate::sources::ranges::RangeLengths;

/// What an emulator implements.
#[cfg(not(target_arch = "nvptx64"))]
pub mod host {
    pub use crate::simt::host::holes::{Address, Registers, with_filling};
    pub use crate::simt::host::{Access, Collective, Machine, Thread, is_running, switch_to};
}

/// Where a GPU leaves text for the host.
pub mod mailbox {
    pub use crate::simt::mailbox::{BLANK_ADDRESS, LINES, Letter, Mailbox, TEXT_BYTES};
}

/// The kernels for a few segments.
pub mod few_segments {
    pub use crate::algorithms::few_segments::*;
}

/// The kernels that order and count.
pub mod order {
    pub use crate::algorithms::bins::{BinRule, Binned, Binning};
    pub use crate::algorithms::histogram::{CountBins, Tally};
    pub use crate::algorithms::merge_sort::{ComparedArrays, MergeSort, MergeStage, Merged};
    pub use crate::algorithms::order::*;
    pub use crate::algorithms::run_decode::{DECODED_ITEMS, DecodeRuns};
    pub use crate::algorithms::sampling::SampleRows;
}

/// The kernels of the radix sort.
pub mod radix_sort {
    pub use crate::algorithms::radix_sort::*;
}

/// The kernels behind closures.
pub mod templates {
    pub use crate::templates::*;
}
