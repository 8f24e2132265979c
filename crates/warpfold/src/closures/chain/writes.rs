//! The ends that write items as they are.

use warpfold_device::algorithms::Compacted;
use warpfold_device::internal::templates::Emitted;

use super::arrays::{Array, Collect, Outputs, arrays_of, collect};
use super::cursor::{INPUTS, Names, OUTPUTS, REJECTED};
use super::items::{Items, Kept, Sequence};
use super::pass::{Pass, outputs};
use super::templates;
use crate::closures::compile::{Kind, Shape};
use crate::closures::ir::Term;
use crate::closures::value::{IntoSymbolic, Symbolic, Value};
use crate::error::expect_len;
use crate::families::compaction::{TOO_MANY_REJECTED, TOO_MANY_SELECTED};
use crate::{Result, SliceMut, Stream};

impl<'a, S: Symbolic> Items<'a, S> {
    /// Writes each item at its index of `outputs`, which have the same length.
    ///
    /// ```
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let (x, mut mask) = (stream.upload(&[0.5, 2.0])?, stream.allocate::<u8>(2)?);
    /// x.items().map(|x| x.gt(1.0)).write(&stream, &mut mask)?;
    /// assert_eq!(stream.download(&mask)?, [0, 1]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn write<'o>(self, stream: &Stream, outputs: impl Outputs<'o, S>) -> Result<()> {
        map(stream, &self.sequence, &arrays_of(outputs))
    }

    /// [`write`](Self::write) to new buffers. Where the length is on the device, they have its capacity.
    ///
    /// ```
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let halves = stream.upload(&[1_u8, 3])?.items().map(|x| x.cast::<f32>() / 2.0).collect(&stream)?;
    /// assert_eq!(stream.download(&halves)?, [0.5, 1.5]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn collect(self, stream: &Stream) -> Result<S::Buffers>
    where
        S: Collect,
    {
        collect::<S>(stream, self.sequence.capacity(), |arrays| map(stream, &self.sequence, arrays))
    }

    /// Writes the items for which `predicate` holds to `selected` and the others to `rejected`, both
    /// in order, and the number of the first to `count`. More items than an output has room for are a
    /// [`Fault`](crate::Fault).
    ///
    /// ```
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let (x, mut count) = (stream.upload(&[1, 2, 3])?, stream.scalar(0)?);
    /// let (mut odd, mut even) = (stream.allocate(2)?, stream.allocate(1)?);
    /// x.items().partition(&stream, |x| (x % 2).eq(1), &mut odd, &mut even, &mut count)?;
    /// assert_eq!((stream.download(&odd)?, stream.download(&even)?), (vec![1, 3], vec![2]));
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn partition<'o, R: IntoSymbolic<Value<bool>>>(
        self,
        stream: &Stream,
        predicate: impl Fn(S) -> R + 'a,
        selected: impl Outputs<'o, S>,
        rejected: impl Outputs<'o, S>,
        count: impl Into<SliceMut<'o, u64>>,
    ) -> Result<()> {
        let (selected, rejected) = (arrays_of(selected), arrays_of(rejected));
        select(stream, &self.filter(predicate).sequence, &selected, &rejected, Some(count.into()))
    }
}

impl<S: Symbolic> Items<'_, S, Kept> {
    /// Writes the items to the start of `outputs`, and their number to `count`. More items than there
    /// is room for are a [`Fault`](crate::Fault).
    ///
    /// ```
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let (price, amount) = (stream.upload(&[9.0, 10.0])?, stream.upload(&[1.0, 3.0])?);
    /// let (mut totals, mut count) = (stream.allocate(2)?, stream.scalar(0)?);
    /// let dear = price.items().zip(&amount).filter(|(price, _)| price.gt(9.5));
    /// dear.map(|(price, amount)| price * amount).write_counted(&stream, &mut totals, &mut count)?;
    /// assert_eq!(stream.download(totals.prefix(&count))?, [30.0]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn write_counted<'o>(
        self,
        stream: &Stream,
        outputs: impl Outputs<'o, S>,
        count: impl Into<SliceMut<'o, u64>>,
    ) -> Result<()> {
        select(stream, &self.sequence, &arrays_of(outputs), &[], Some(count.into()))
    }

    /// The items in new buffers of just their number. To find that, it makes one more pass, and waits.
    ///
    /// ```
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let x = stream.upload(&[1.0, f32::NAN, 3.0])?;
    /// assert_eq!(x.items().filter(|x| !x.is_nan()).collect(&stream)?.len(), 2);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn collect(self, stream: &Stream) -> Result<S::Buffers>
    where
        S: Collect,
    {
        let len = self.clone().count(stream)? as usize;
        collect::<S>(stream, len, |arrays| select(stream, &self.sequence, arrays, &[], None))
    }
}

fn map(stream: &Stream, sequence: &Sequence, arrays: &[Array]) -> Result<()> {
    // SAFETY: the filling touches `length` items of each array, and checks what else it reads. A
    // thread reads an item before it writes it, so an array may be in place.
    unsafe {
        stream.enqueue(|call| {
            let extents = INPUTS
                .of(sequence.extents.clone())
                .chain(OUTPUTS.of(arrays.iter().map(|it| it.extent)));
            let length = call.length(&Vec::from_iter(extents))?;
            let pass = Pass::record(call, length, |cursor| {
                let (row, recording) = ((sequence.source)(cursor)?, cursor.recording);
                let outputs = outputs(arrays, &row.terms, |nth, array| {
                    recording.last_overwrite(array, OUTPUTS.nth(nth))
                })?;
                Ok(Shape {
                    kind: Kind::Map { is_aligned: recording.is_aligned() },
                    outputs,
                    ..Shape::default()
                })
            })?;
            pass.launch(call, |compiled| templates::map(call, length, compiled))
        })
    }
}

/// The length that `arrays` share, which the host knows.
pub(super) fn room(arrays: &[Array], names: &Names) -> Result<usize> {
    let first = arrays[0].extent.len;
    for (name, extent) in names.of(arrays.iter().map(|array| array.extent)) {
        expect_len(name, extent.exact_len(name)?, names.nth(0), first)?;
    }
    Ok(first)
}

/// With no `rejected` arrays, it is a selection.
fn select(
    stream: &Stream,
    sequence: &Sequence,
    selected: &[Array],
    rejected: &[Array],
    count: Option<SliceMut<u64>>,
) -> Result<()> {
    // SAFETY: the filling reads `length` items of each input, and checks what else it reads. The
    // kernel keeps within each output's room.
    unsafe {
        stream.enqueue(|call| {
            let length = call.length(&Vec::from_iter(INPUTS.of(sequence.extents.clone())))?;
            let compacted = |arrays, names, count, check, is_rejected| -> Result<_> {
                let (capacity, count) =
                    (room(arrays, names)? as u64, call.write_one("count", count)?);
                Ok(Compacted {
                    sink: Emitted { is_rejected },
                    capacity,
                    count,
                    too_short: call.faults(check),
                })
            };
            let kept = compacted(selected, &OUTPUTS, count, &TOO_MANY_SELECTED, false)?;
            let others = (!rejected.is_empty())
                .then(|| compacted(rejected, &REJECTED, None, &TOO_MANY_REJECTED, true));
            let others = others.transpose()?;
            let pass = Pass::record(call, length, |cursor| {
                let row = (sequence.source)(cursor)?;
                let mut outputs = outputs(selected, &row.terms, |nth, array| {
                    cursor.recording.write(array, OUTPUTS.nth(nth))
                })?;
                for (nth, (output, array)) in outputs.iter_mut().zip(rejected).enumerate() {
                    let address = cursor.recording.write(array, REJECTED.nth(nth))?;
                    output.rejected = Some(Term::given(address).id);
                }
                Ok(Shape {
                    kind: Kind::Select,
                    item: vec![row.is_kept.id],
                    outputs,
                    ..Shape::default()
                })
            })?;
            pass.launch(call, |compiled| templates::select(call, length, compiled, kept, others))
        })
    }
}
