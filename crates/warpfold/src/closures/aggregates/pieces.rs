//! Operators on one piece of a longer sequence.

use super::fold::{Aggregate, Fold};
use crate::closures::ir::{Term, Type};
use crate::closures::value::Value;

/// The parts of a shipped operator's state, each of which fills a register: at most eight.
type State<T> = (T, T, T, T, T, T, T, T);

/// `operator`, as if the items before the piece had come first.
#[derive(Clone, Copy)]
pub struct Resumed<A> {
    pub operator: A,
    /// The index of the piece's first item.
    pub first: u64,
    /// What [`StateOf`] gave for the piece before, if there is one.
    pub before: Option<State<u64>>,
}

impl<A> Resumed<A> {
    /// For a first piece, whose items are numbered from `first`.
    pub fn at(first: u64, operator: A) -> Self {
        Self { operator, first, before: None }
    }
}

/// The state at the end of a piece, unfinished.
#[derive(Clone, Copy)]
pub struct StateOf<A>(pub Resumed<A>);

impl<S, A: Aggregate<S>> Aggregate<S> for Resumed<A> {
    type Output = A::Output;

    fn record(self, item: &[Term], fold: &mut Fold) -> Vec<Term> {
        fold.index = fold.index + Term::given(self.first);
        (fold.counter, fold.before) = (Type::U64, self.before.map(<[u64; 8]>::from));
        self.operator.record(item, fold)
    }
}

impl<S, A: Aggregate<S>> Aggregate<S> for StateOf<A> {
    type Output = State<Value<u64>>;

    fn record(self, item: &[Term], fold: &mut Fold) -> Vec<Term> {
        self.0.record(item, fold);
        let mut parts = Vec::from_iter(fold.total.iter().map(|part| part.raw()));
        parts.resize(8, Term::constant(Type::U64, 0));
        parts
    }
}
