//! What an operator records.

use warpfold_device::internal::Lines;

use crate::closures::compile::Operand;
use crate::closures::ir::{Term, Type};
use crate::closures::value::Symbolic;

/// A shipped operator on items `S`, for [`aggregate`](crate::closures::Items::aggregate) and
/// [`accumulate`](crate::closures::Items::accumulate). A tuple of up to four gives all their results
/// from one pass.
///
/// This trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an operator on items `{S}`",
    note = "for an operator of your own, give a closure to `reduce` or `scan`"
)]
pub trait Aggregate<S>: Copy + 'static {
    /// What it gives.
    type Output: Symbolic;

    /// Adds its state to `fold`, and returns the parts of its result, in any types.
    #[doc(hidden)]
    fn record(self, item: &[Term], fold: &mut Fold) -> Vec<Term>;
}

/// The state of a reduction or a scan, as far as it has been recorded. Public in name only.
pub struct Fold {
    /// The index of the item at hand.
    pub(in crate::closures) index: Term,
    /// An unsigned type whose greatest value is above every such index.
    pub(in crate::closures) counter: Type,
    /// The lines along which positions count, unless they count from the start of a group.
    pub(in crate::closures) lines: Option<Lines>,
    pub(in crate::closures) item: Vec<Term>,
    pub(in crate::closures) identity: Vec<Term>,
    pub(in crate::closures) combined: Vec<Term>,
    /// The bits of a state that comes before every item.
    pub(super) before: Option<[u64; 8]>,
    /// The state at the end.
    pub(super) total: Vec<Term>,
}

impl Fold {
    pub(in crate::closures) fn new(index: Term, counter: Type) -> Self {
        let [item, identity, combined, total] = Default::default();
        Self { index, counter, lines: None, item, identity, combined, before: None, total }
    }

    /// Adds parts to the state, and returns them as they are at the end.
    pub(in crate::closures) fn add_parts(
        &mut self,
        item: &[Term],
        identity: &[Term],
        combine: impl Fn(&[Term], &[Term]) -> Vec<Term>,
    ) -> Vec<Term> {
        let operand = |side: fn(usize) -> Operand| {
            Vec::from_iter(
                (self.item.len()..).zip(item).map(|(part, like)| side(part).term(like.ty)),
            )
        };
        let [left, right, mut total] = [Operand::Left, Operand::Right, Operand::Total].map(operand);
        self.combined.extend(combine(&left, &right));
        if let Some(before) = self.before {
            // A state of more parts is too large, and is refused once it is recorded.
            let bits = |part: usize| before.get(part).copied().unwrap_or(0);
            let parts = (self.item.len()..)
                .zip(item)
                .map(|(part, like)| Term::parameter(like.ty, bits(part)));
            total = combine(&Vec::from_iter(parts), &total);
        }
        self.total.extend(&total);
        self.item.extend(item);
        self.identity.extend(identity);
        total
    }

    /// [`add_parts`](Self::add_parts) for a known number of them.
    pub(super) fn add<const N: usize>(
        &mut self,
        item: [Term; N],
        identity: [Term; N],
        combine: impl Fn([Term; N], [Term; N]) -> [Term; N],
    ) -> [Term; N] {
        let array = |parts: &[Term]| std::array::from_fn(|part| parts[part]);
        array(
            &self.add_parts(&item, &identity, |left, right| {
                combine(array(left), array(right)).to_vec()
            }),
        )
    }

    /// The position in its group of the item at `index`, once the state is finished.
    pub(super) fn position(&self, index: Term) -> Term {
        let Some(lines) = self.lines else { return index - Operand::Start.term(Type::U64) };
        let [slab_stride, step_stride, len] =
            [lines.slab_stride, lines.step_stride, lines.len].map(Term::given);
        let step = (index - index / slab_stride * slab_stride) / step_stride;
        if lines.is_reversed { len - step.offset(1) } else { step }
    }

    /// Adds the sum of `term`.
    pub(super) fn sum(&mut self, term: Term) -> Term {
        self.add([term], [term.zero()], |[left], [right]| [left + right])[0]
    }

    /// Adds the number of items.
    pub(super) fn count(&mut self) -> Term {
        self.sum(Term::constant(self.counter, 1))
    }
}

/// The value in a type that fills a register, so that combining never has to narrow it.
pub(super) fn roomy(term: Term) -> Term {
    match term.ty {
        ty if ty.is_float() || ty.size() >= 4 => term.widen(),
        ty if ty.is_signed() => term.cast(Type::Number(crate::DType::I32)),
        _ => term.cast(Type::U32),
    }
}

macro_rules! tuples {
    ($(($($name:ident $field:tt),*))*) => {$(
        impl<S, $($name: Aggregate<S>),*> Aggregate<S> for ($($name,)*) {
            type Output = ($($name::Output,)*);

            fn record(self, item: &[Term], fold: &mut Fold) -> Vec<Term> {
                [$(self.$field.record(item, fold)),*].concat()
            }
        }
    )*};
}

tuples!((A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3));
