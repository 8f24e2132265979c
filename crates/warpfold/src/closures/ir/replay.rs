//! Records parts of an earlier expression again, on other values.

use super::node::{Id, Node, Op};
use super::term::Term;

/// Which of `nodes` the `roots` are made from, without looking behind those that are `known`.
pub fn needed(nodes: &[Node], roots: &[Id], known: impl Fn(usize) -> bool) -> Vec<bool> {
    let mut needed = vec![false; nodes.len()];
    roots.iter().for_each(|&root| needed[root as usize] = true);
    for id in (0..nodes.len()).rev() {
        if needed[id] && !known(id) {
            nodes[id].arguments().iter().for_each(|&argument| needed[argument as usize] = true);
        }
    }
    needed
}

/// The nodes that are the same for every item, but for reports.
pub fn uniform_ids(nodes: &[Node]) -> Vec<Id> {
    let mut varies = Vec::with_capacity(nodes.len());
    for node in nodes {
        let is_own = matches!(node.op, Op::Index | Op::Field { .. } | Op::Argument(_));
        let inherits = node.arguments().iter().any(|&argument| varies[argument as usize]);
        varies.push(is_own || inherits || node.is_report());
    }
    (0..).zip(varies).filter(|(_, varies)| !varies).map(|(id, _)| id).collect()
}

/// One copy of an expression, made as far as it is asked for.
pub struct Replay<'a> {
    nodes: &'a [Node],
    made: Vec<Option<Term>>,
    leaf: Box<dyn Fn(&Node) -> Term + 'a>,
}

impl<'a> Replay<'a> {
    /// `leaf` gives what stands for each index, field and argument.
    pub fn new(nodes: &'a [Node], leaf: impl Fn(&Node) -> Term + 'a) -> Self {
        Self { nodes, made: vec![None; nodes.len()], leaf: Box::new(leaf) }
    }

    /// A copy of the parts that are the same for every item.
    pub fn uniform(nodes: &'a [Node]) -> Self {
        Self::new(nodes, |leaf| unreachable!("{:?} is not uniform", leaf.op))
    }

    /// Lets `term` stand for node `id`.
    pub fn set(&mut self, id: Id, term: Term) {
        self.made[id as usize] = Some(term);
    }

    pub fn get(&mut self, roots: &[Id]) -> Vec<Term> {
        let needed = needed(self.nodes, roots, |id| self.made[id].is_some());
        for (id, node) in self.nodes.iter().enumerate() {
            if needed[id] && self.made[id].is_none() {
                self.made[id] = Some(match node.op {
                    Op::Index | Op::Field { .. } | Op::Argument(_) => (self.leaf)(node),
                    op => Term::new(op, node.ty, &self.terms(node.arguments())),
                });
            }
        }
        self.terms(roots)
    }

    pub fn one(&mut self, root: Id) -> Term {
        self.get(&[root])[0]
    }

    /// Records the checks that report faults, which no result depends on.
    pub fn check(&mut self) {
        self.get(&ids_where(self.nodes, Node::is_report));
    }

    fn terms(&self, ids: &[Id]) -> Vec<Term> {
        ids.iter().map(|&id| self.made[id as usize].expect("arguments come first")).collect()
    }
}

pub fn ids_where(nodes: &[Node], test: impl Fn(&Node) -> bool) -> Vec<Id> {
    (0..).zip(nodes).filter(|(_, node)| test(node)).map(|(id, _)| id).collect()
}
