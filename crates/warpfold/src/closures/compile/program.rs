//! The filling of one hole.

use crate::closures::ir::{Id, Node, Op, Replay, Term, Type, ids, ids_where, record};

/// Nodes whose arguments are a hole's registers, and those that it gives back.
pub struct Program {
    pub nodes: Vec<Node>,
    pub results: Vec<Id>,
}

impl Program {
    /// What `body` records, as far as its results, stores and reports need it.
    pub fn new(body: impl FnOnce() -> Vec<Term>) -> Self {
        let (results, all) = record(usize::MAX, body);
        let effects =
            ids_where(&all.nodes, |node| node.is_report() || matches!(node.op, Op::Store(_)));
        let (kept, used) = record(usize::MAX, || {
            let mut copy = Replay::new(&all.nodes, |leaf| Term::new(leaf.op, leaf.ty, &[]));
            // In one go, since loads and stores must stay in their order.
            copy.get(&[ids(&results), effects].concat())
        });
        Self { nodes: used.nodes, results: ids(&kept[..results.len()]) }
    }
}

pub fn register(number: usize) -> Term {
    Term::new(Op::Argument(number as u32), Type::U32, &[])
}

pub fn registers(first: usize, count: usize) -> Vec<Term> {
    (first..first + count).map(register).collect()
}

/// The 64 bits in two registers.
pub fn wide_register(first: usize) -> Term {
    register(first).pack(register(first + 1))
}

pub fn word(value: usize) -> Term {
    Term::constant(Type::U32, value as u64)
}
