//! The ends that sort and merge.

use warpfold_closure_kernels::Templates;
use warpfold_device::Global;
use warpfold_device::grid::Length;
use warpfold_device::internal::templates::FilledRows;

use super::arrays::{Array, Outputs, arrays_of};
use super::cursor::{Cursor, INPUTS, OUTPUTS, Reach, Recording};
use super::items::Sequence;
use super::pass::{Pass, outputs};
use super::sources::IntoItems;
use super::writes::room;
use crate::closures::compile::{Kind, MAX_STATE_BYTES, Operand, Shape};
use crate::closures::ir::{Term, Type, ids};
use crate::closures::value::{IntoSymbolic, Symbolic, Value, apply};
use crate::error::expect_len;
use crate::families::merge::{self, BOTH};
use crate::launch::Call;
use crate::{DeviceMerge, DeviceMergeSort, Error, Result, Stream};

/// From the parts of two items to whether the first goes before the second.
type Less<'a> = &'a dyn Fn(&[Term]) -> Term;

impl DeviceMergeSort {
    /// Sorts `items` by a [closure](crate::closures). They are an array, a tuple of arrays or a chain, of at
    /// most [`MAX_STATE_BYTES`] an item. For their indices, [`enumerate`](crate::closures::Items::enumerate) them.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let stream = Device::emulator()?.stream()?;
    /// let (city, price) = (stream.upload(&[2_u8, 1, 2])?, stream.upload(&[5.0, 7.0, 9.0])?);
    /// let (mut cities, mut prices) = (stream.allocate(3)?, stream.allocate(3)?);
    /// DeviceMergeSort::sort_by(&stream, (&city, &price), (&mut cities, &mut prices), |a, b| {
    ///     a.0.lt(b.0) | (a.0.eq(b.0) & a.1.gt(b.1))
    /// })?;
    /// assert_eq!(stream.download(&prices)?, [7.0, 9.0, 5.0]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn sort_by<'a, S: Symbolic, R: IntoSymbolic<Value<bool>>>(
        stream: &Stream,
        items: impl IntoItems<'a, Item = S>,
        outputs: impl Outputs<'a, S>,
        less: impl Fn(S, S) -> R,
    ) -> Result<()> {
        let less = |parts: &[Term]| apply(|(left, right)| less(left, right), parts)[0];
        sort(stream, &items.into_items().sequence, &arrays_of(outputs), &less)
    }
}

impl DeviceMerge {
    /// Merges by a closure, as [`DeviceMergeSort::sort_by`] sorts.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let stream = Device::emulator()?.stream()?;
    /// let (first, second, mut merged) = (stream.upload(&[1, 4, 9])?, stream.upload(&[2, 4])?, stream.allocate(5)?);
    /// DeviceMerge::merge_by(&stream, &first, &second, &mut merged, |a, b| a.lt(b))?;
    /// assert_eq!(stream.download(&merged)?, [1, 2, 4, 4, 9]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn merge_by<'a, S: Symbolic, R: IntoSymbolic<Value<bool>>>(
        stream: &Stream,
        first: impl IntoItems<'a, Item = S>,
        second: impl IntoItems<'a, Item = S>,
        outputs: impl Outputs<'a, S>,
        less: impl Fn(S, S) -> R,
    ) -> Result<()> {
        let less = |parts: &[Term]| apply(|(left, right)| less(left, right), parts)[0];
        let inputs = [first.into_items().sequence, second.into_items().sequence];
        merge(stream, &inputs, &arrays_of(outputs), &less)
    }
}

#[inline]
fn sort(stream: &Stream, sequence: &Sequence, arrays: &[Array], less: Less) -> Result<()> {
    // SAFETY: the kernels read and write `length` items, whatever the comparator says, and the filling
    // checks what else it reads.
    unsafe {
        stream.enqueue(|call| {
            let outputs = OUTPUTS.of(arrays.iter().map(|array| array.extent));
            let length =
                call.length(&Vec::from_iter(INPUTS.of(sequence.extents.clone()).chain(outputs)))?;
            let mut plain = [0; 3];
            let pass = Pass::record(call, length, |cursor| {
                let row = (sequence.source)(Cursor { reach: Reach::Other, ..cursor })?;
                plain[..2].fill(plain_input(call, sequence)?);
                shape(cursor.recording, (&row.terms, less), arrays, &mut plain[2])
            })?;
            pass.launch(call, |compiled| launch(call, compiled.state_words, (length, None), plain))
        })
    }
}

#[inline]
fn merge(
    stream: &Stream,
    [first, second]: &[Sequence; 2],
    arrays: &[Array],
    less: Less,
) -> Result<()> {
    expect_len(
        OUTPUTS.nth(0),
        room(arrays, &OUTPUTS)?,
        BOTH,
        first.capacity() + second.capacity(),
    )?;
    // SAFETY: the kernels read both lengths and write their sum, whatever the comparator says, and the
    // filling checks what else it reads.
    unsafe {
        stream.enqueue(|call| {
            let extents =
                Vec::from_iter(INPUTS.of(first.extents.iter().chain(&second.extents).copied()));
            let (of_first, of_second) = extents.split_at(first.extents.len());
            let (length, other) = (call.length(of_first)?, call.length(of_second)?);
            let mut plain = [0; 3];
            let pass = Pass::record(call, length, |cursor| {
                let is_second = Operand::Start.term(Type::Bool);
                let left = (first.source)(cursor.other(cursor.index, !is_second))?;
                let right = Cursor {
                    length: other,
                    ..cursor.after(of_first.len()).other(cursor.index, is_second)
                };
                let parts = (second.source)(right)?.terms.into_iter().zip(left.terms);
                let parts =
                    Vec::from_iter(parts.map(|(right, left)| is_second.select(right, left)));
                (plain[0], plain[1]) = (plain_input(call, first)?, plain_input(call, second)?);
                shape(cursor.recording, (&parts, less), arrays, &mut plain[2])
            })?;
            let lengths = (length, Some(other));
            pass.launch(call, |compiled| launch(call, compiled.state_words, lengths, plain))
        })
    }
}

/// Whether the items of `array` are the template's rows as they lie.
fn is_plain(array: &Array) -> bool {
    array.parts == 1 && array.part.size() >= 4
}

/// The address of a sequence that [`is_plain`], or else zero.
fn plain_input(call: &Call, sequence: &Sequence) -> Result<u64> {
    sequence.array.filter(is_plain).map_or(Ok(0), |array| array.read(call, INPUTS.nth(0)))
}

/// Sets `plain_output` to the address of an only output that [`is_plain`].
fn shape(
    recording: &Recording,
    (parts, less): (&[Term], Less),
    arrays: &[Array],
    plain_output: &mut u64,
) -> Result<Shape> {
    let bytes: usize = parts.iter().map(|part| part.ty.size()).sum();
    if bytes > MAX_STATE_BYTES {
        let reason = format!(
            "take {bytes} bytes each, and a closure orders at most {MAX_STATE_BYTES}: order keys and indices, and gather"
        );
        return Err(Error::invalid("items", reason));
    }
    let operand = |side: fn(usize) -> Operand| {
        parts.iter().enumerate().map(move |(nth, part)| side(nth).term(part.ty))
    };
    let is_less = less(&Vec::from_iter(operand(Operand::Left).chain(operand(Operand::Right))));
    let outputs = outputs(arrays, parts, |nth, array| {
        let address = recording.write(array, OUTPUTS.nth(nth))?;
        if arrays.len() == 1 && is_plain(array) {
            *plain_output = address;
        }
        Ok(address)
    })?;
    Ok(Shape {
        kind: Kind::Order,
        item: ids(parts),
        combined: vec![is_less.id],
        outputs,
        ..Shape::default()
    })
}

/// With a `second` length, it is a merge.
///
/// # Safety
/// `plain` has the addresses of the inputs and the output, or zeros.
#[inline]
unsafe fn launch(
    call: &Call,
    words: usize,
    (length, second): (Length, Option<Length>),
    plain: [u64; 3],
) -> Result<()> {
    macro_rules! by_words {
        ($($words:literal)*) => {
            match words {
                $($words => {
                    // SAFETY: the caller's promise.
                    let plain = plain.map(|address| unsafe { Global::from_address(address) });
                    let rows = FilledRows::<$words>;
                    match second {
                        None => merge::sort(call, Templates, length, rows, plain),
                        Some(second) => merge::merge(call, Templates, (length, second), rows, plain),
                    }
                })*
                _ => unreachable!("no state has {words} words"),
            }
        };
    }
    by_words!(1 2 4 8)
}
