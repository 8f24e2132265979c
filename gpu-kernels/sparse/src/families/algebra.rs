//! Sums and products of two sparse matrices.

use warpfold_device::instantiate;

use super::for_each_field;
use crate::Sparse;
use crate::algebra::{
    ClassifyRows, CountMerged, ExpandProducts, FillMerged, FillSum, FindRows, MarkSum, PlaceSums,
    TallySum,
};

instantiate!(Sparse, "sum_mark", MarkSum);
instantiate!(Sparse, "sum_tally", TallySum);
instantiate!(Sparse, "product_classify_rows", ClassifyRows);
instantiate!(Sparse, "product_count_merged", CountMerged);
instantiate!(Sparse, "product_find_rows", FindRows);

for_each_field! {
    pub trait Combines;
    "sum_fill": FillSum<T>;
    "product_fill_merged": FillMerged<T>;
    "product_expand": ExpandProducts<T>;
    "product_place_sums": PlaceSums<T>;
}
