//! The recording of a chain with its end, and the launch of what that gives.

use std::sync::Arc;

use warpfold_device::grid::Length;

use super::arrays::Array;
use super::cursor::{Cursor, Reach, Recording};
use crate::Result;
use crate::closures::compile::{Compiled, Output, Shape, compile};
use crate::closures::ir::{MAX_OPERATIONS, Op, Term, Type, ids, record};
use crate::launch::Call;
use crate::runtime::Bound;

/// A chain that is ready to be launched.
pub(super) struct Pass {
    compiled: Arc<Compiled>,
    captures: Vec<u64>,
}

impl Pass {
    /// Records what `body` makes of the item at hand, of a sequence of `length` items.
    pub fn record(
        call: &Call,
        length: Length,
        body: impl FnOnce(Cursor) -> Result<Shape>,
    ) -> Result<Self> {
        let recording = Recording::new(call);
        let (shape, trace) = record(MAX_OPERATIONS, || {
            let (index, always) = (Term::new(Op::Index, Type::U64, &[]), Term::truth(true));
            let (recording, reach) = (&recording, Reach::Same);
            body(Cursor {
                recording,
                index,
                reach,
                exists: always,
                counts: always,
                length,
                name: Ok(0),
            })
        });
        let (shape, mut captures) = (trace.error.map_or(shape, Err)?, trace.parameters);
        for (scalar, number) in trace.scalars {
            captures[number] = call.read_captured(scalar)?;
        }
        let compiled = compile(Shape {
            nodes: trace.nodes,
            captures: captures.len(),
            inputs: recording.inputs.into_inner(),
            is_scattered: recording.is_scattered.get(),
            ..shape
        });
        Ok(Self { compiled, captures })
    }

    /// Runs `launch`, whose templates this fills.
    pub fn launch(self, call: &Call, launch: impl FnOnce(&Compiled) -> Result<()>) -> Result<()> {
        call.fill_with(Bound { filling: self.compiled.clone(), captures: self.captures });
        launch(&self.compiled)
    }
}

/// Shares `terms` out among `arrays`, whose addresses `locate` gives by their numbers.
pub(super) fn outputs(
    arrays: &[Array],
    mut terms: &[Term],
    mut locate: impl FnMut(usize, &Array) -> Result<u64>,
) -> Result<Vec<Output>> {
    let output = |(nth, array): (usize, &Array)| {
        let parts = ids(terms.split_off(..array.parts).expect("the outputs have the items' shape"));
        Ok(Output { address: Term::given(locate(nth, array)?).id, rejected: None, parts })
    };
    arrays.iter().enumerate().map(output).collect()
}
