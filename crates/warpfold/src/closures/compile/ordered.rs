//! The fillings of a sort or a merge.

use warpfold_device::internal::templates::Hole;

use super::direct::put;
use super::program::{Program, register, registers, wide_register};
use super::shape::{Operand, Shape};
use super::words::State;
use crate::closures::ir::{Op, Replay, Term};

/// An item is read with no stage, and is then only its `state`'s words. `combined` is whether the left one
/// goes first.
pub fn fillings(shape: &Shape, state: &State) -> Vec<(Hole, Program)> {
    let row = || {
        // A merge's one argument here is whether the index is one of its second input.
        let leaf = |op| if op == Op::Index { wide_register(0) } else { register(2).is_not_zero() };
        let mut item = Replay::new(&shape.nodes, |node| leaf(node.op));
        let parts = item.get(&shape.item);
        item.check();
        state.pack(&parts)
    };
    let less = || {
        let (left, right) = (registers(0, state.words), registers(state.words, state.words));
        let mut compared = Replay::new(&shape.nodes, |leaf| match Operand::of(leaf) {
            Operand::Left(part) => state.part(&left, part),
            Operand::Right(part) => state.part(&right, part),
            other => unreachable!("a comparator has no {other:?}"),
        });
        vec![compared.one(shape.combined[0]).cast(register(0).ty)]
    };
    let write = || {
        let (words, mut part) = (registers(2, state.words), 0..);
        for output in &shape.outputs {
            let parts = Vec::from_iter(
                part.by_ref().take(output.parts.len()).map(|it| state.part(&words, it)),
            );
            put(
                Replay::uniform(&shape.nodes).one(output.address),
                wide_register(0),
                &parts,
                Term::truth(true),
            );
        }
        Vec::new()
    };
    vec![
        (Hole::Row, Program::new(row)),
        (Hole::Less, Program::new(less)),
        (Hole::PutRow, Program::new(write)),
    ]
}
