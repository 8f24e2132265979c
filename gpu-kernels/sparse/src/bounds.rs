//! A name for the lines that generic host code needs from the table.

use crate::Field;
use crate::families::{Assembles, Combines, Converts, Inspects, Multiplies, MultipliesDense};

/// A table with every kernel that needs no division, on values of type `T`.
pub trait Kernels<T: Field>:
    Assembles<T> + Combines<T> + Converts<T> + Inspects<T> + Multiplies<T> + MultipliesDense<T>
{
}

impl<T: Field, Table> Kernels<T> for Table where
    Table:
        Assembles<T> + Combines<T> + Converts<T> + Inspects<T> + Multiplies<T> + MultipliesDense<T>
{
}
