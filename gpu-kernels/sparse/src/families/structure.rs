//! Kernels that check a matrix, or read parts of it.

use warpfold_device::instantiate;

use super::for_each_field;
use crate::{CheckIndices, CheckOffsets, Diagonal, Sparse};

instantiate!(Sparse, "check_offsets", CheckOffsets);
instantiate!(Sparse, "check_indices", CheckIndices);

for_each_field! {
    pub trait Inspects;
    "diagonal": Diagonal<T>;
}
