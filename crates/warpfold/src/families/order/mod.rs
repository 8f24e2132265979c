//! Order within groups of keys: their sort, their first items, and the item of a given rank.

mod first;
mod groups;
mod job;
mod ranks;
mod search;
mod segmented_sort;
mod sorting;
mod top_k;
mod top_options;

pub use groups::Groups;
pub(super) use job::{Survey, blocks, encoding, null, threads};
pub use segmented_sort::DeviceSegmentedSort;
pub use top_k::DeviceTopK;
pub use top_options::TopK;
