//! The passes that reduce and scan.

use std::rc::Rc;

use warpfold_device::algorithms::{Compacted, ScanKind};
use warpfold_device::grid::Length;
use warpfold_device::internal::Lines;
use warpfold_device::sources::Heads;

use super::arrays::Array;
use super::cursor::{Cursor, INPUTS, OUTPUTS, Reach};
use super::items::Sequence;
use super::pass::{Pass, outputs};
use super::segments::Located;
use super::templates;
use super::writes::room;
use crate::closures::aggregates::Fold;
use crate::closures::compile::{Kind, MAX_STATE_BYTES, Placement, Shape};
use crate::closures::ir::{Term, Type, ids};
use crate::error::expect_len;
use crate::families::reduce_by_key::TOO_MANY_RUNS;
use crate::families::segmented_scan::mark_heads;
use crate::families::segments::Overlap;
use crate::families::{keys, tunings};
use crate::launch::{Call, Extent};
use crate::{ArrayAxis, Element, Error, Result, Segments, Slice, SliceMut, Stream};

#[derive(Clone)]
pub(super) enum Groups<'a> {
    Whole,
    Segments(Segments<'a>),
    Lines(ArrayAxis),
    Keys(Keys<'a>),
}

type ReadKeys<'a> = dyn Fn(&Call) -> Result<Heads> + 'a;

/// Keys of any type.
#[derive(Clone)]
pub(super) struct Keys<'a> {
    extent: Extent<'a>,
    heads: Rc<ReadKeys<'a>>,
}

impl<'a> Keys<'a> {
    pub fn new<K: Element>(keys: Slice<'a, K>) -> Self {
        Self { extent: keys.extent(), heads: Rc::new(move |call| keys::heads(call, "keys", keys)) }
    }
}

/// Adds the state of an item to a fold, and returns what is made of the state at the end.
type Record<'a> = Rc<dyn Fn(&[Term], &mut Fold) -> Vec<Term> + 'a>;

/// A reduction or a scan without its Rust types.
#[derive(Clone)]
pub(super) struct Folding<'a> {
    pub sequence: Sequence<'a>,
    pub groups: Groups<'a>,
    pub record: Record<'a>,
}

impl<'a> Folding<'a> {
    /// The same, with each result passed through `map`.
    pub fn then(self, map: impl Fn(&[Term]) -> Vec<Term> + 'a) -> Self {
        let record = self.record;
        Self { record: Rc::new(move |item, fold| map(&record(item, fold))), ..self }
    }

    /// The length that the inputs share with any keys, and with `outputs`.
    fn length(&self, call: &Call, outputs: &[Array]) -> Result<Length> {
        let mut extents = Vec::from_iter(INPUTS.of(self.sequence.extents.iter().copied()));
        if let Groups::Keys(keys) = &self.groups {
            extents.push(("keys", keys.extent));
        }
        extents.extend(OUTPUTS.of(outputs.iter().map(|array| array.extent)));
        call.length(&extents)
    }

    /// The pass of `kind` that writes `arrays`.
    fn pass(
        &self,
        call: &Call,
        length: Length,
        (kind, segments): (Kind, Option<Located>),
        arrays: &[Array],
    ) -> Result<Pass> {
        Pass::record(call, length, |at_hand| {
            let cursor = segments.as_ref().map_or(at_hand, |segments| within(at_hand, segments));
            let row = (self.sequence.source)(cursor)?;
            // Ranges that overlap hold more items than the sequence does.
            let is_short = length.capacity() < u32::MAX.into() && cursor.reach == Reach::Same;
            let index = if kind == Kind::Scan { cursor.index } else { at_hand.index };
            let mut fold = Fold::new(index, if is_short { Type::U32 } else { Type::U64 });
            if let Groups::Lines(_) = self.groups {
                let lines = self.lines(length)?;
                // A lone column is staged with no gaps, where a quad's indices would count by one.
                if lines.is_some_and(|lines| lines.inner == 1 && lines.step_stride != 1) {
                    cursor.recording.is_scattered.set(true);
                }
                // A row's start is all that a reduction needs, and spares it two divisions.
                let is_row = |lines: &Lines| lines.step_stride == 1 && !lines.is_reversed;
                fold.lines = lines.filter(|lines| kind == Kind::Scan || !is_row(lines));
            }
            let results = (self.record)(&row.terms, &mut fold);
            expect_to_fit(&fold.item)?;
            for (part, &identity) in fold.item.iter_mut().zip(&fold.identity) {
                *part = row.is_kept.select(*part, identity);
            }
            let outputs = outputs(arrays, &results, |nth, array| match kind {
                Kind::Scan => cursor.recording.last_overwrite(array, OUTPUTS.nth(nth)),
                _ => cursor.recording.write(array, OUTPUTS.nth(nth)),
            })?;
            let placement = (kind == Kind::Scan && segments.is_some())
                .then_some(Placement { index: cursor.index.id, is_wanted: cursor.counts.id });
            let [item, combined, identity] =
                [fold.item, fold.combined, fold.identity].map(|parts| ids(&parts));
            Ok(Shape { kind, item, combined, identity, outputs, placement, ..Shape::default() })
        })
    }

    /// The number of results of a reduction that is not by key.
    pub fn results(&self) -> Result<usize> {
        match self.groups {
            Groups::Segments(segments) => segments.count(self.sequence.capacity()),
            Groups::Lines(axis) => Ok(axis.lines()),
            _ => Ok(1),
        }
    }

    /// The groups of `length` items as lines, if they are such.
    fn lines(&self, length: Length) -> Result<Option<Lines>> {
        match self.groups {
            Groups::Lines(axis) if length.is_exact() => {
                axis.resolve(INPUTS.nth(0), length.capacity() as usize).map(Some)
            }
            Groups::Lines(_) => Err(Error::invalid(
                "the chain",
                "has its length on the device, but an axis's shape fixes it",
            )),
            Groups::Segments(segments) => segments.rows(length),
            _ => Ok(None),
        }
    }

    pub fn reduce(&self, stream: &Stream, arrays: &[Array]) -> Result<()> {
        // SAFETY: the filling reads `length` items of each input, and checks what else it reads. Lines
        // lie within `length`, the kernel checks segments against it, and it writes one result for each.
        unsafe {
            stream.enqueue(|call| {
                let (length, room) = (self.length(call, &[])?, room(arrays, &OUTPUTS)?);
                if let Some(lines) = self.lines(length)? {
                    let is_axis = matches!(self.groups, Groups::Lines(_));
                    let groups =
                        if is_axis { "the number of lines" } else { "the number of segments" };
                    expect_len(OUTPUTS.nth(0), room, groups, self.results()?)?;
                    let pass = self.pass(call, length, (Kind::Reduce, None), arrays)?;
                    return pass
                        .launch(call, |compiled| templates::reduce_lines(call, lines, compiled));
                }
                let Groups::Segments(segments) = self.groups else {
                    expect_len(OUTPUTS.nth(0), room, "a single value", 1)?;
                    let pass = self.pass(call, length, (Kind::Reduce, None), arrays)?;
                    return pass.launch(call, |compiled| templates::reduce(call, length, compiled));
                };
                expect_len(OUTPUTS.nth(0), room, "the number of segments", self.results()?)?;
                let segments = segments.resolve(call, length, Overlap::Allowed)?.segments;
                let pass = self.pass(
                    call,
                    length,
                    (Kind::ReduceSegments, Some(Located::new(segments))),
                    arrays,
                )?;
                pass.launch(call, |compiled| {
                    templates::reduce_segments(call, length, compiled, segments)
                })
            })
        }
    }

    /// `K` is the type of the keys.
    pub fn reduce_runs<K: Element>(
        &self,
        stream: &Stream,
        unique_keys: SliceMut<K>,
        arrays: &[Array],
        count: SliceMut<u64>,
    ) -> Result<()> {
        let Groups::Keys(keys) = &self.groups else { unreachable!("only runs are counted") };
        // SAFETY: the filling reads `length` items of each input, and checks what else it reads. The
        // kernel keeps within the room that the outputs share.
        unsafe {
            stream.enqueue(|call| {
                let (length, capacity) =
                    (self.length(call, &[])?, unique_keys.as_slice().exact_len("unique_keys")?);
                expect_len(OUTPUTS.nth(0), room(arrays, &OUTPUTS)?, "unique_keys", capacity)?;
                let keys = ((keys.heads)(call)?, call.write("unique_keys", unique_keys)?.cast());
                let (count, too_short) =
                    (call.write_one("count", Some(count))?, call.faults(&TOO_MANY_RUNS));
                let output = Compacted { sink: (), capacity: capacity as u64, count, too_short };
                let pass = self.pass(call, length, (Kind::ReduceRuns, None), arrays)?;
                pass.launch(call, |compiled| {
                    templates::reduce_runs(call, length, compiled, keys, output)
                })
            })
        }
    }

    pub fn scan(&self, stream: &Stream, kind: ScanKind, arrays: &[Array]) -> Result<()> {
        // SAFETY: the filling touches `length` items of each array, and checks what else it reads.
        // Marking gives a length within which the segments are disjoint and in bounds. A warp reads its
        // items before it writes them, so an array may be in place.
        unsafe {
            stream.enqueue(|call| {
                let length = self.length(call, arrays)?;
                if let Some(lines) = self.lines(length)? {
                    let pass = self.pass(call, length, (Kind::Scan, None), arrays)?;
                    return pass.launch(call, |compiled| {
                        templates::scan_lines(call, lines, compiled, kind)
                    });
                }
                let (scanned, heads, segments) = match &self.groups {
                    Groups::Whole | Groups::Lines(_) => (length, None, None),
                    Groups::Keys(keys) => {
                        (length, Some(((keys.heads)(call)?, &tunings::SCAN_BY_KEY)), None)
                    }
                    Groups::Segments(segments) => {
                        let (scanned, heads, segments) = mark_heads(call, length, *segments)?;
                        (
                            scanned,
                            Some((heads, &tunings::SEGMENTED_SCAN)),
                            Some(Located::new(segments)),
                        )
                    }
                };
                let pass = self.pass(call, length, (Kind::Scan, segments), arrays)?;
                pass.launch(call, |compiled| templates::scan(call, scanned, compiled, kind, heads))
            })
        }
    }
}

/// The cursor for the item that a kernel has at hand, when it goes through `segments`.
fn within<'c>(at_hand: Cursor<'c>, segments: &Located) -> Cursor<'c> {
    if !segments.are_ranges() {
        return Cursor { counts: segments.has_begun(at_hand.index), ..at_hand };
    }
    at_hand.recording.is_scattered.set(true);
    Cursor { index: segments.unpack(at_hand.index), reach: Reach::Moved, ..at_hand }
}

fn expect_to_fit(state: &[Term]) -> Result<()> {
    match state.iter().map(|part| part.ty.size()).sum::<usize>() {
        ..=MAX_STATE_BYTES => Ok(()),
        bytes => Err(Error::invalid(
            "the operator",
            format!(
                "keeps {bytes} bytes, and at most {MAX_STATE_BYTES} fit: use narrower types, or two passes"
            ),
        )),
    }
}
