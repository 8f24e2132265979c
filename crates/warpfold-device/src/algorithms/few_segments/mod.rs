//! Reductions and scans of segments that are few, or long, or separate ranges.
//!
//! There is no search: a *team* of warps owns each segment. One that is too long
//! for that is left to the first blocks, the *helpers*. Each of those looks through all segments,
//! and ends at once if none is long. Otherwise their warps take equal shares of the long ones.
//! Where that look would take long, a launch before this one takes it for all blocks.
//! The shortest scans have no teams, but a thread for every four items.
#![allow(missing_docs, reason = "the fields are internal, and only the host crate uses them")]

mod bounds;
mod crew;
mod helpers;
mod reduce;
mod scan;
mod short_scan;
mod survey;
mod window;

pub use bounds::{SegmentBounds, SegmentForm};
pub use crew::Crew;
pub use reduce::ReduceFew;
pub use scan::ScanFew;
pub use survey::SurveyFew;
