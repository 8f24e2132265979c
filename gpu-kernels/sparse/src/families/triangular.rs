//! Triangular solves and incomplete factorisations.

use warpfold_device::instantiate;

use super::for_each_field;
use crate::Sparse;
use crate::triangular::{Factorise, Levels, Substitution, Sweep};

instantiate!(Sparse, "triangular_levels", Sweep<Levels>);

for_each_field! {
    floats: pub trait Solves;
    "triangular_solve": Sweep<Substitution<T>>;
    "triangular_factorise": Factorise<T>;
}
