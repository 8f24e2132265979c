//! Order within segments: their sort, their first items, and the item of a given rank.
//!
//! A key and its index form a [`KeyRow`], so no two are equal, and any way of finding the least gives
//! what a stable sort would. The type of the keys is a run-time parameter.
#![allow(missing_docs, reason = "the fields are internal, and only the host crate uses them")]

mod chores;
mod counted;
mod cuts;
mod heads;
mod keys;
mod lists;
mod pick;
mod ranks;
mod relayout;
mod results;
mod rows;
mod search;
mod select;
mod sort;
mod sort_batches;
mod sort_digits;
mod sort_passes;
mod sort_warps;
mod spread;
mod top_block;
mod top_pool;
mod top_warp;

pub use counted::{CountPlaces, Stretches};
pub use cuts::{Border, Cuts, PIECES_AN_ITEM, SURVEY_WORDS, SurveyCuts};
pub use heads::COUNTED;
pub use keys::{OrderedKeys, Radix};
pub use lists::{ListRows, ListStage, RowLists, sampled_index};
pub use pick::PickSorted;
pub use ranks::{MAX_RANKS, WantedRanks};
pub use relayout::Relayout;
pub use results::{MovedValues, OrderResults};
pub use rows::{KeyRow, WideRow};
pub use search::SearchSegments;
pub use select::{SelectRanks, SelectStage};
pub use sort::{SortSegments, SortStage};
pub use sort_warps::SortByWarp;
pub use spread::{SpreadParts, SpreadStage};
pub use top_block::{TopByBlock, TopStage};
pub use top_warp::TopByWarp;
