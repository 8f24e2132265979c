//! Products with a vector, and their plans.

use warpfold_device::instantiate;

use super::for_each_field;
use crate::plan::{EncodePages, MarkPanels, MoveToPanels, NarrowColumns, PanelOffsets};
use crate::spmv::{AddCarries, Cut, InPanel, Pages, Plain, Spmv};
use crate::{SampleColumns, Sparse};

instantiate!(Sparse, "sample_columns", SampleColumns);
instantiate!(Sparse, "spmv_cut", Cut);
instantiate!(Sparse, "plan_encode_pages", EncodePages);
instantiate!(Sparse, "plan_narrow_columns", NarrowColumns);
instantiate!(Sparse, "plan_mark_panels", MarkPanels);
instantiate!(Sparse, "plan_panel_offsets", PanelOffsets);

for_each_field! {
    pub trait Multiplies;
    "spmv_u32": Spmv<T, Plain<u32>>;
    "spmv_u64": Spmv<T, Plain<u64>>;
    "spmv_in_panel": Spmv<T, InPanel>;
    "spmv_pages": Spmv<T, Pages>;
    "spmv_add_carries": AddCarries<T>;
    "plan_move_to_panels": MoveToPanels<T>;
}
