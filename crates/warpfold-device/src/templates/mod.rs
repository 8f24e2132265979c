//! The kernels behind closures: the algorithms, over sources, folds and sinks whose methods are
//! *holes*. The host fills each hole with an expression's instructions, or interprets them.
//!
//! A template knows only how many words its running value has. The types and the number of its
//! arrays, and where in a stage each lies, are its filling's business.
#![allow(missing_docs, reason = "the fields are internal, and only the host crate uses them")]

mod fold;
mod gathered;
mod hole;
mod map;
mod parts;
mod routines;
mod rows;
mod segments;
mod sinks;
mod source;

pub use fold::{Combining, Finishing, Outcome};
pub use gathered::GatheredReduceTemplate;
pub use hole::{Hole, SITE_WORDS};
pub use map::{MAP_THREADS, MapTemplate};
pub use parts::{fault_words, indices_parts, length_parts};
pub use routines::{Routine, RoutineBody, RoutineWords};
pub use rows::FilledRows;
pub use segments::CheckSegments;
pub use sinks::{Emitted, Outputs};
pub use source::{Candidates, Columns};

use crate::algorithms::axis::{AxisReduce, AxisScan};
use crate::algorithms::merge_sort::MergeSort;
use crate::algorithms::{Reduce, ReduceByKey, Scan, SegmentedReduce, Select};
use crate::folds::Segmented;
use crate::sources::{Heads, Zip};

pub type ReduceTemplate<const W: usize> = Reduce<Columns<W>, Finishing<W>>;
pub type ScanTemplate<const W: usize> = Scan<Columns<W>, Outputs<W>, Combining<W>>;
pub type SegmentedReduceTemplate<const W: usize> =
    SegmentedReduce<Columns<W, true>, Outputs<W>, Combining<W>>;
pub type SegmentedScanTemplate<const W: usize> =
    Scan<Zip<Heads, Columns<W>>, Outputs<W>, Segmented<Combining<W>>>;
pub type ReduceByKeyTemplate<const W: usize> = ReduceByKey<Columns<W>, Outputs<W>, Combining<W>>;
pub type AxisReduceTemplate<const W: usize> = AxisReduce<Columns<W>, Outputs<W>, Combining<W>>;
pub type AxisScanTemplate<const W: usize> = AxisScan<Columns<W>, Outputs<W>, Combining<W>>;
pub type MergeSortTemplate<const W: usize> = MergeSort<FilledRows<W>>;
pub type SelectTemplate = Select<Candidates, Emitted>;
