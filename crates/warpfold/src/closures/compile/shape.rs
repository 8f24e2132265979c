//! A chain without its values: all that its code depends on.

use crate::closures::ir::{Id, Node, Op, Space, Term, Type};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Shape {
    pub kind: Kind,
    pub nodes: Vec<Node>,
    /// How many parameters the nodes have.
    pub captures: usize,
    /// The arrays that the nodes' fields lie in.
    pub inputs: Vec<Input>,
    /// Whether an item needs loads from elsewhere, which are slow unless a warp's lanes take
    /// neighbouring items.
    pub is_scattered: bool,
    /// The parts of an item's state, or for a selection whether it is kept.
    pub item: Vec<Id>,
    /// The state made from a left and a right [`Operand`].
    pub combined: Vec<Id>,
    /// The state of no items, if there is one.
    pub identity: Vec<Id>,
    pub outputs: Vec<Output>,
    /// For a scan that does not write every result at its own index.
    pub placement: Option<Placement>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Kind {
    /// Every array starts at a multiple of 16 bytes, or not.
    Map {
        is_aligned: bool,
    },
    Select,
    #[default]
    Reduce,
    /// Its kernel keeps a state at each position of its stage.
    ReduceRuns,
    /// Its kernel does so only with states of one word.
    ReduceSegments,
    Scan,
    /// A sort or a merge, whose state is an item, and whose combination of two is their comparison.
    Order,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Input {
    pub address: Id,
    pub item_bytes: usize,
    pub space: Space,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Output {
    pub address: Id,
    /// The address for a partition's rejected items.
    pub rejected: Option<Id>,
    /// What is written: numbers of one type.
    pub parts: Vec<Id>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Placement {
    /// The index that a result goes to.
    pub index: Id,
    /// Whether it is written. Once true, it is for all later items.
    pub is_wanted: Id,
}

/// What an argument of a fold stands for. The numbers are parts of the state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    Left(usize),
    Right(usize),
    /// The state that is finished into the outputs.
    Total(usize),
    /// The index of the first item of that state's segment. In a merge, whether an item is of the second input.
    Start,
}

impl Operand {
    pub fn term(self, ty: Type) -> Term {
        let number = match self {
            Self::Start => 0,
            Self::Left(part) => 3 * part + 1,
            Self::Right(part) => 3 * part + 2,
            Self::Total(part) => 3 * part + 3,
        };
        Term::new(Op::Argument(number as u32), ty, &[])
    }

    pub(super) fn of(node: &Node) -> Self {
        let Op::Argument(number) = node.op else { unreachable!("a fold has no {:?}", node.op) };
        let Some(number) = (number as usize).checked_sub(1) else { return Self::Start };
        [Self::Left, Self::Right, Self::Total][number % 3](number / 3)
    }
}

impl Shape {
    pub(super) fn type_of(&self, id: Id) -> Type {
        self.nodes[id as usize].ty
    }

    pub(super) fn item_bytes(&self, output: &Output) -> usize {
        output.parts.iter().map(|&part| self.type_of(part).size()).sum()
    }

    /// The parts of all outputs.
    pub(super) fn written(&self) -> Vec<Id> {
        self.outputs.iter().flat_map(|output| &output.parts).copied().collect()
    }
}
