//! Assembly from triplets, transposes and transposed products.

use warpfold_device::algorithms::SegmentedReduceOf;
use warpfold_device::instantiate;

use super::for_each_field;
use crate::Sparse;
use crate::assembly::{ConjugateAll, CountBelow, FillValues, FlagPlaces, Plus};
use crate::atomic::{AddCopies, Scale, ScatterProduct};
use crate::transpose::{CountNear, GatherEntries};

instantiate!(Sparse, "assembly_count_below", CountBelow);
instantiate!(Sparse, "assembly_flag_places", FlagPlaces);
instantiate!(Sparse, "transpose_count_near", CountNear);

for_each_field! {
    pub trait Assembles;
    "assembly_add_duplicates": SegmentedReduceOf<Plus<T>>;
    "assembly_conjugate": ConjugateAll<T>;
    "assembly_fill": FillValues<T>;
    "transpose_gather": GatherEntries<T>;
    "atomic_scale": Scale<T>;
    "atomic_product": ScatterProduct<T>;
    "atomic_add_copies": AddCopies<T>;
}
