//! The lines of the table.
//!
//! Index types are chosen at run time, except for the columns that a product streams.

use num_complex::{Complex32, Complex64};
use warpfold_device::algorithms::SegmentedReduceOf;
use warpfold_device::{Compiled, instantiate};

use crate::assembly::{
    ConjugateAll, CountBelow, FillValues, FlagPlaces, Plus, Scale, ScatterProduct,
};
use crate::dense::{
    Across, Along, CompareCounts, Expand, Fill, LongestRow, Mark, WriteCounts, WriteOffsets,
};
use crate::plan::{EncodePages, MarkPanels, MoveToPanels, NarrowColumns, PanelOffsets};
use crate::spmv::{AddCarries, Cut, InPanel, Pages, Plain, Spmv};
use crate::transpose::{CountNear, GatherEntries};
use crate::{CheckIndices, CheckOffsets, Diagonal, Field, SampleColumns, Sparse};

instantiate!(Sparse, "check_offsets", CheckOffsets);
instantiate!(Sparse, "check_indices", CheckIndices);
instantiate!(Sparse, "sample_columns", SampleColumns);
instantiate!(Sparse, "spmv_cut", Cut);
instantiate!(Sparse, "plan_encode_pages", EncodePages);
instantiate!(Sparse, "plan_narrow_columns", NarrowColumns);
instantiate!(Sparse, "plan_mark_panels", MarkPanels);
instantiate!(Sparse, "plan_panel_offsets", PanelOffsets);
instantiate!(Sparse, "dense_longest_row", LongestRow);
instantiate!(Sparse, "dense_write_offsets", WriteOffsets);
instantiate!(Sparse, "dense_write_counts", WriteCounts);
instantiate!(Sparse, "dense_compare_counts", CompareCounts);
instantiate!(Sparse, "assembly_count_below", CountBelow);
instantiate!(Sparse, "assembly_flag_places", FlagPlaces);
instantiate!(Sparse, "transpose_count_near", CountNear);

macro_rules! for_each_field {
    ($($name:literal: $kernel:ty;)*) => {
        /// A table with every kernel on values of type `T`.
        pub trait Kernels<T: Field>: Copy + Default $(+ Compiled<$kernel>)* {}

        for_each_field!(@lines "f32", f32, $($name: $kernel;)*);
        for_each_field!(@lines "f64", f64, $($name: $kernel;)*);
        for_each_field!(@lines "c32", Complex32, $($name: $kernel;)*);
        for_each_field!(@lines "c64", Complex64, $($name: $kernel;)*);
    };
    (@lines $suffix:literal, $field:ty, $($name:literal: $kernel:ty;)*) => {
        const _: () = {
            type T = $field;
            impl Kernels<T> for Sparse {}
            $(instantiate!(Sparse, concat!($name, "_", $suffix), $kernel);)*
        };
    };
}

for_each_field! {
    "spmv_u32": Spmv<T, Plain<u32>>;
    "spmv_u64": Spmv<T, Plain<u64>>;
    "spmv_in_panel": Spmv<T, InPanel>;
    "spmv_pages": Spmv<T, Pages>;
    "spmv_add_carries": AddCarries<T>;
    "plan_move_to_panels": MoveToPanels<T>;
    "dense_mark_along": Mark<T, Along>;
    "dense_mark_across": Mark<T, Across>;
    "dense_fill_along": Fill<T, Along>;
    "dense_fill_across": Fill<T, Across>;
    "dense_expand": Expand<T>;
    "diagonal": Diagonal<T>;
    "assembly_add_duplicates": SegmentedReduceOf<Plus<T>>;
    "assembly_conjugate": ConjugateAll<T>;
    "assembly_fill": FillValues<T>;
    "transpose_gather": GatherEntries<T>;
    "atomic_scale": Scale<T>;
    "atomic_product": ScatterProduct<T>;
}
