//! What every kind of scan can be asked for.

use bytemuck::Pod;
use warpfold_device::algorithms::ScanKind;
use warpfold_device::{Global, grid};

use super::operators;
use crate::element::retype;
use crate::launch::Call;
use crate::{Error, Operand, Operation, Result, SliceMut};

/// The kind of a scan, where it starts, and where its total goes.
#[derive(Debug)]
#[must_use]
pub struct ScanOptions<'a, T> {
    pub(crate) kind: ScanKind,
    pub(crate) initial: Option<Operand<'a, T>>,
    pub(crate) total: Option<SliceMut<'a, T>>,
}

/// [`ScanOptions`] as a kernel takes them.
pub(crate) struct Resolved<T: Copy> {
    pub kind: ScanKind,
    pub initial: grid::Operand<T>,
    pub total: Global<T>,
    pub empty: grid::Operand<T>,
}

impl<'a, T: Pod> ScanOptions<'a, T> {
    /// Output `i` covers the items up to and including `i`.
    pub fn inclusive() -> Self {
        Self { kind: ScanKind::Inclusive, initial: None, total: None }
    }

    /// Output `i` covers the items before `i`. The first is the initial value, or else the
    /// operator's result for no items.
    pub fn exclusive() -> Self {
        Self { kind: ScanKind::Exclusive, ..Self::inclusive() }
    }

    /// Starts from `initial`, as if it came before the first item.
    pub fn initial(self, initial: impl Into<Operand<'a, T>>) -> Self {
        Self { initial: Some(initial.into()), ..self }
    }

    /// Also writes the fold of the initial value and all items to `total`.
    pub fn total(self, total: impl Into<SliceMut<'a, T>>) -> Self {
        Self { total: Some(total.into()), ..self }
    }

    /// Refuses an operator that cannot do this scan.
    pub(super) fn check<I>(&self, call: &Call, operator: impl Operation<I, T>) -> Result<()> {
        operators::check(call, operator, self.initial)?;
        let starts_from_identity = self.kind == ScanKind::Exclusive && self.initial.is_none();
        match operator.identity() {
            Some(identity)
                if starts_from_identity && !operators::resumes_from(operator, identity) =>
            {
                let reason = "cannot go on from its identity, as an exclusive scan must";
                Err(Error::invalid("operator", reason))
            }
            _ => Ok(()),
        }
    }

    /// # Safety
    /// `U` has the layout of `T`, and takes every value of it.
    pub(super) unsafe fn resolve<U: Copy>(
        self,
        call: &Call,
        identity: Option<T>,
    ) -> Result<Resolved<U>> {
        let exclusive = self.kind == ScanKind::Exclusive;
        if (exclusive || self.total.is_some()) && self.initial.is_none() && identity.is_none() {
            return Err(operators::no_identity());
        }
        let identity = identity.map(Operand::Host);
        let initial = call.operand("initial", self.initial.or(identity.filter(|_| exclusive)))?;
        let (total, empty) =
            (call.write_one("total", self.total)?.cast(), call.operand("identity", identity)?);
        // SAFETY: the caller's promise.
        Ok(unsafe {
            Resolved { kind: self.kind, initial: retype(initial), total, empty: retype(empty) }
        })
    }

    /// As [`resolve`](Self::resolve), for a scan that starts afresh in each segment.
    ///
    /// # Safety
    /// `U` has the layout of `T`, and takes every value of it.
    pub(super) unsafe fn resolve_segmented<U: Copy>(
        self,
        call: &Call,
        identity: Option<T>,
    ) -> Result<Resolved<U>> {
        if self.total.is_some() {
            let reason = "ask for a total, but each segment has its own: reduce them for that";
            return Err(Error::invalid("options", reason));
        }
        // SAFETY: the caller's promise.
        unsafe { self.resolve(call, identity) }
    }
}
