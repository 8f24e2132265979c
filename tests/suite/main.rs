//! The suite. `warpfold_tests` says how a device is chosen.

mod assembly;
mod blocks;
mod by_key;
mod contention;
mod errors;
mod floats;
mod graphs;
mod interop;
mod large;
mod leaks;
mod look_back;
mod matrix_files;
mod offsets;
mod reduce;
mod scan;
mod segment_faults;
mod segmented;
mod select;
mod small;
mod sort;
mod sparse;
mod streaming;
mod streams;
mod transform;
mod workload;
