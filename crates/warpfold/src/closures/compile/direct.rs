//! Fillings that reach arrays straight from registers, and with them those of a map.

use warpfold_device::internal::templates::{Hole, MAP_THREADS};

use super::program::{Program, wide_register};
use super::shape::{Output, Shape};
use super::words::{from_words, load_words, store_words};
use crate::closures::ir::{Op, Replay, Space, Term};

/// The bytes that a thread has on their way. On an H100, twice as many are up to 2% slower.
const BYTES_IN_FLIGHT: usize = 16;
/// Bounds a tile's instructions, and with them its registers and the time to compile it.
const MAX_TILE_COST: usize = 640;
/// About the instructions of a routine.
const CALL_COST: usize = 40;

/// The chain at item `index`, reading each of its fields by itself.
pub fn at_index(shape: &Shape, index: Term) -> Replay<'_> {
    at_offset(shape, index, 0)
}

/// The same at `step` items later, whose addresses then differ only by constants.
pub fn at_offset(shape: &Shape, index: Term, step: usize) -> Replay<'_> {
    Replay::new(&shape.nodes, move |leaf| {
        let Op::Field { column, offset } = leaf.op else { return index.offset(step) };
        let input = shape.inputs[usize::from(column)];
        let item = Replay::uniform(&shape.nodes).one(input.address).item(index, input.item_bytes);
        item.offset(step * input.item_bytes + usize::from(offset)).load(
            input.space,
            leaf.ty,
            Term::truth(true),
        )
    })
}

/// The chain at item `index`, which is number `nth` in the `words` that were read of each input.
pub fn in_words<'a>(
    shape: &'a Shape,
    words: &'a [Vec<Term>],
    nth: usize,
    index: Term,
) -> Replay<'a> {
    Replay::new(&shape.nodes, move |leaf| {
        let Op::Field { column, offset } = leaf.op else { return index.offset(nth) };
        let column = usize::from(column);
        let item = nth * shape.inputs[column].item_bytes;
        from_words(&words[column], item + usize::from(offset), leaf.ty)
    })
}

/// Writes `parts` as item `index` of the array at `address`.
pub fn put(address: Term, index: Term, parts: &[Term], is_wanted: Term) {
    let part_bytes = parts[0].ty.size();
    let item = address.item(index, parts.len() * part_bytes);
    for (nth, &part) in parts.iter().enumerate() {
        item.offset(nth * part_bytes).store(Space::Global, part, is_wanted);
    }
}

/// A thread's share of a map's tile: `rows` groups of neighbouring items.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tile {
    pub group: usize,
    pub rows: usize,
    /// Whether a group of each array is one access.
    is_aligned: bool,
}

impl Tile {
    pub fn new(shape: &Shape, is_aligned: bool) -> Self {
        let read = || shape.inputs.iter().map(|input| input.item_bytes);
        let written = || shape.outputs.iter().map(|output| shape.item_bytes(output));
        let cost =
            shape.nodes.iter().map(|node| if let Op::Call(_) = node.op { CALL_COST } else { 1 });
        let most_items = 1 << (MAX_TILE_COST / cost.sum::<usize>()).clamp(1, 32).ilog2();
        let widest = read().chain(written()).max().unwrap_or(16);
        let group = if is_aligned { most_items.min(16 / widest) } else { 1 };
        let moved = if shape.inputs.is_empty() { written().sum() } else { read().sum::<usize>() };
        // A load that waits for another is on its way for only half of the time.
        let bytes = if shape.is_scattered { 2 * BYTES_IN_FLIGHT } else { BYTES_IN_FLIGHT };
        let rows = bytes.div_ceil(group * moved).min(most_items / group);
        Self { group, rows, is_aligned }
    }

    pub fn fillings(self, shape: &Shape) -> Vec<(Hole, Program)> {
        let one = Self { group: 1, rows: 1, is_aligned: false };
        let program = |tile: Self| {
            Program::new(|| {
                tile.map(shape, wide_register(0));
                Vec::new()
            })
        };
        vec![(Hole::Tile, program(self)), (Hole::One, program(one))]
    }

    /// All loads come before any check or store, so that they are in flight together, and so that
    /// an output may be an input.
    fn map(self, shape: &Shape, first: Term) {
        let mut uniform = Replay::uniform(&shape.nodes);
        let starts =
            (0..self.rows).map(|row| first.offset(row * self.group * MAP_THREADS as usize));
        let starts = Vec::from_iter(starts);
        let words = Vec::from_iter(starts.iter().map(|&start| {
            let inputs = shape.inputs.iter().filter(|_| self.is_aligned);
            Vec::from_iter(inputs.map(|input| {
                let address = uniform.one(input.address).item(start, input.item_bytes);
                load_words(address, input.space, self.group * input.item_bytes)
            }))
        }));
        let mut items = Vec::new();
        for (&start, words) in starts.iter().zip(&words) {
            items.extend((0..self.group).map(|nth| match self.is_aligned {
                true => in_words(shape, words, nth, start),
                false => at_index(shape, start),
            }));
        }
        let written = shape.written();
        items.iter_mut().for_each(|item| _ = item.get(&written));
        items.iter_mut().for_each(Replay::check);
        for (&start, group) in starts.iter().zip(items.chunks_mut(self.group)) {
            for output @ Output { address, parts, .. } in &shape.outputs {
                let address = uniform.one(*address);
                let parts = Vec::from_iter(group.iter_mut().flat_map(|item| item.get(parts)));
                match self.is_aligned {
                    true => store_words(
                        address.item(start, shape.item_bytes(output)),
                        Space::Global,
                        &parts,
                    ),
                    false => put(address, start, &parts, Term::truth(true)),
                }
            }
        }
    }
}
