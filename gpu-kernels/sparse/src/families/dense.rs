//! Conversions from and to dense matrices.

use warpfold_device::instantiate;

use super::for_each_field;
use crate::Sparse;
use crate::dense::{
    Across, Along, CompareCounts, Expand, ExpandGroups, Fill, Flat, KeyEntries, LongestRow, Mark,
    WriteCounts, WriteOffsets,
};

instantiate!(Sparse, "dense_key_entries", KeyEntries);
instantiate!(Sparse, "dense_longest_row", LongestRow);
instantiate!(Sparse, "dense_write_offsets", WriteOffsets);
instantiate!(Sparse, "dense_write_counts", WriteCounts);
instantiate!(Sparse, "dense_compare_counts", CompareCounts);

for_each_field! {
    pub trait Converts;
    "dense_mark_along": Mark<T, Along>;
    "dense_mark_across": Mark<T, Across>;
    "dense_mark_flat": Mark<T, Flat>;
    "dense_fill_flat": Fill<T, Flat>;
    "dense_fill_along": Fill<T, Along>;
    "dense_fill_across": Fill<T, Across>;
    "dense_expand": Expand<T>;
    "dense_expand_groups": ExpandGroups<T>;
}
