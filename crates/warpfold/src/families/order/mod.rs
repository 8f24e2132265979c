//! Order within groups of keys: their sort, their first items, and the item of a given rank.

mod arrays;
mod counted;
mod first;
mod groups;
mod job;
mod ranks;
mod search;
mod segmented_sort;
mod sorting;
mod survey;
mod top_k;
mod top_options;

pub(super) use counted::sort_if_few;
pub use groups::Groups;
pub(super) use job::{blocks, encoding, threads};
pub use segmented_sort::DeviceSegmentedSort;
pub(super) use survey::Survey;
pub use top_k::DeviceTopK;
pub use top_options::TopK;
