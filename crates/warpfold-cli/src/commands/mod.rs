//! One module for each subcommand.

pub mod add;
pub mod convert;
pub mod demo;
pub mod doctor;
pub mod histogram;
pub mod matmul;
pub mod nnz;
pub mod reduce;
pub mod scan;
pub mod solve;
pub mod sort;
pub mod spmv;
pub mod topk;

use anyhow::{Context, Result};
use warpfold::{DType, Element, SumInto, SumVisitor};

/// Calls `visitor` with the two types, or says which outputs a sum of `input` can have.
pub fn dispatch_sum<V: SumVisitor>(input: DType, output: DType, visitor: V) -> Result<V::Output> {
    struct Exists;
    impl SumVisitor for Exists {
        type Output = ();
        fn visit<I: Element + SumInto<O>, O: Element>(self) {}
    }
    input.dispatch_sum(output, visitor).with_context(|| {
        let shipped =
            DType::ALL.iter().filter(|&&other| input.dispatch_sum(other, Exists).is_some());
        let names: Vec<_> = shipped.map(DType::to_string).collect();
        format!(
            "--output-type is {output}, but a sum of {input} is written as {}",
            names.join(" or ")
        )
    })
}
