//! Whether a call can use an operator as it is asked to.

use bytemuck::Pod;
use warpfold_device::Fold;

use crate::element::retype;
use crate::launch::Call;
use crate::{Error, Operand, Operation, Result};

pub(super) fn no_identity() -> Error {
    Error::invalid("operator", "has no identity, so this call needs an initial value")
}

/// Refuses an operator that would not work on a GPU, or would drop `initial`.
pub(super) fn check<I, O: Pod, P: Operation<I, O>>(
    call: &Call,
    operator: P,
    initial: Option<Operand<O>>,
) -> Result<()> {
    call.expect_no_host_address("operator", operator.fold())?;
    let resumes = match initial {
        None => true,
        Some(Operand::Host(initial)) => resumes_from(operator, initial),
        Some(Operand::Device(_)) => operator.check_resumes().is_ok(),
    };
    let reason = "is given, but the operator cannot go on from an earlier result";
    if resumes { Ok(()) } else { Err(Error::invalid("initial", reason)) }
}

pub(super) fn resumes_from<I, O: Pod, P: Operation<I, O>>(operator: P, initial: O) -> bool {
    // SAFETY: the fold's output has the layout of `O`.
    operator.fold().resume(unsafe { retype(initial) }).is_some()
}
