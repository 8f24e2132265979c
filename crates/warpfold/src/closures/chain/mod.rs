//! Chains: lazy sequences, and the ends that run them.

mod arrays;
mod cursor;
mod folds;
mod generated;
mod groups;
mod items;
mod lookups;
mod markers;
mod order;
mod pass;
mod results;
mod segments;
mod shortcuts;
mod sources;
mod templates;
mod writes;

pub use arrays::{Collect, InPlace, Outputs};
pub use generated::Random;
pub use groups::Grouped;
pub use items::{All, Items, Kept};
pub use markers::{ByKey, BySegment, Whole};
pub use results::{Reduced, Scanned};
pub use sources::IntoItems;
