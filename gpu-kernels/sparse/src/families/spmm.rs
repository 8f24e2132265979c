//! Products with a dense matrix.

use super::for_each_field;
use crate::spmm::Spmm;

for_each_field! {
    pub trait MultipliesDense;
    "spmm_vectors": Spmm<T, true>;
    "spmm_items": Spmm<T, false>;
}
