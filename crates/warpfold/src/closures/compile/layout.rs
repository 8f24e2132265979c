//! Where a chain's arrays lie in a warp's stage.

use super::shape::{Kind, Shape};
use crate::closures::ir::{Id, Op, needed};

/// One array in a stage.
#[derive(Clone, Copy, Debug, Default)]
pub struct Column {
    /// The bytes an item of the columns before it.
    pub before: usize,
    pub item_bytes: usize,
}

#[derive(Default)]
pub struct Layout {
    /// The inputs that are copied as they are, by their numbers.
    pub copied: Vec<(usize, Column)>,
    /// The nodes that are computed first, where the chain is scattered.
    pub computed: Vec<(Id, Column)>,
    /// Where a scan's outputs wait.
    pub held: Vec<Column>,
    /// Of all columns.
    pub item_bytes: usize,
}

impl Layout {
    /// A result takes the place of something of its size where it can: a lane has read all of a
    /// position before it writes there.
    pub fn new(shape: &Shape, state_words: usize) -> Self {
        let mut read = shape.item.clone();
        if shape.kind == Kind::Select {
            read.extend(shape.written());
        }
        let mut layout = Self::default();
        let sized = |item_bytes| Column { before: 0, item_bytes };
        if shape.is_scattered {
            read.sort_unstable();
            read.dedup();
            layout.computed.extend(read.iter().map(|&id| (id, sized(shape.type_of(id).size()))));
        } else {
            let used = used_inputs(shape, &read);
            layout.copied.extend(used.map(|input| (input, sized(shape.inputs[input].item_bytes))));
        }

        let copied = layout.copied.iter_mut().map(|(_, column)| column);
        let mut columns =
            Vec::from_iter(copied.chain(layout.computed.iter_mut().map(|(_, column)| column)));
        let state_bytes = 4 * state_words;
        // A reduction of groups takes the last column for its states.
        columns.sort_by_key(|column| column.item_bytes == state_bytes);
        let mut end = 0;
        let mut append = |item_bytes| {
            end += item_bytes;
            Column { before: end - item_bytes, item_bytes }
        };
        columns.iter_mut().for_each(|column| **column = append(column.item_bytes));
        let mut reuse =
            |item_bytes| match columns.iter().rposition(|it| it.item_bytes == item_bytes) {
                Some(position) => *columns.remove(position),
                None => append(item_bytes),
            };
        match shape.kind {
            Kind::Scan => {
                layout.held.extend(shape.outputs.iter().map(|it| reuse(shape.item_bytes(it))))
            }
            Kind::ReduceRuns => _ = reuse(state_bytes),
            Kind::ReduceSegments if state_words == 1 => _ = reuse(state_bytes),
            _ => {}
        }
        Self { item_bytes: end, ..layout }
    }

    /// The least size of an item in any column, or that of a word if there is none.
    pub fn narrowest(&self) -> usize {
        let inputs = self.copied.iter().map(|it| it.1).chain(self.computed.iter().map(|it| it.1));
        inputs.chain(self.held.iter().copied()).map(|column| column.item_bytes).min().unwrap_or(4)
    }
}

/// The inputs that `roots` depend on. The others are not even read.
fn used_inputs(shape: &Shape, roots: &[Id]) -> impl Iterator<Item = usize> {
    let mut is_used = vec![false; shape.inputs.len()];
    for (node, is_needed) in shape.nodes.iter().zip(needed(&shape.nodes, roots, |_| false)) {
        if let Op::Field { column, .. } = node.op {
            is_used[usize::from(column)] |= is_needed;
        }
    }
    (0..is_used.len()).filter(move |&input| is_used[input])
}
