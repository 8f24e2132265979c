//! Scans of host data.

use std::ops::Range;

use bytemuck::Pod;
use warpfold_device::Compiled;
use warpfold_device::algorithms::ScanOf;

use super::carries::Carries;
use super::pinned::Pinned;
use super::slot::copy_in_parallel;
use super::{Downloads, Pieces, Streaming, Uploads};
use crate::error::expect_len;
use crate::families::part::{self, Accumulator};
use crate::{Error, Operation, Result, ScanOptions};

impl Streaming<'_> {
    /// As [`DeviceScan::scan`](crate::DeviceScan::scan), from and to host memory.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let stream = Device::emulator()?.stream()?;
    /// let (input, mut output) = (vec![1_u8; 10_000], vec![0_u64; 10_000]);
    /// let streaming = Streaming::new(&stream).memory_budget(9_000);
    /// streaming.scan(&input, &mut output, Sum, ScanOptions::inclusive())?;
    /// assert_eq!(output[9_999], 10_000);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn scan<I: Pod, O: Pod, P: Operation<I, O, Table: Compiled<ScanOf<P::Fold>>>>(
        &self,
        input: &[I],
        output: &mut [O],
        operator: P,
        options: ScanOptions<O>,
    ) -> Result<()> {
        expect_len("output", output.len(), "input", input.len())?;
        if Pinned::holding(bytemuck::cast_slice(output)).is_none() {
            let mut rest: &mut [u8] = bytemuck::cast_slice_mut(output);
            return self.scan_to(input, operator, options, |piece| {
                let (to, after) = std::mem::take(&mut rest).split_at_mut(size_of_val(piece));
                copy_in_parallel(bytemuck::cast_slice(piece), to);
                rest = after;
                Ok(())
            });
        }
        operator.check_resumes()?;
        let mut scan = Chain::new(self, input, operator, options)?;
        for range in scan.pieces.ranges() {
            scan.advance(range.clone())?;
            // SAFETY: `output` outlives `scan`, which waits when it is dropped, and each range comes once.
            unsafe { scan.downloads.fetch_to(&mut output[range]) }?;
        }
        scan.downloads.wait().and_then(|()| self.stream.synchronize())
    }

    /// As [`scan`](Self::scan), handing the output to `sink` piece by piece, such as to write a file.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let stream = Device::emulator()?.stream()?;
    /// let mut maxima = Vec::new();
    /// Streaming::new(&stream).scan_to(&[1, 7, 3], Max, ScanOptions::inclusive(), |piece| {
    ///     maxima.extend_from_slice(piece);
    ///     Ok::<(), Error>(())
    /// })?;
    /// assert_eq!(maxima, [1, 7, 7]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn scan_to<I: Pod, O: Pod, P, E: From<Error>>(
        &self,
        input: &[I],
        operator: P,
        options: ScanOptions<O>,
        sink: impl FnMut(&[O]) -> Result<(), E>,
    ) -> Result<(), E>
    where
        P: Operation<I, O, Table: Compiled<ScanOf<P::Fold>>>,
    {
        operator.check_resumes()?;
        self.scan_pieces(input, operator, options, sink)
    }

    pub(super) fn scan_pieces<I: Pod, O: Pod, P, E: From<Error>>(
        &self,
        input: &[I],
        operator: P,
        options: ScanOptions<O>,
        mut sink: impl FnMut(&[O]) -> Result<(), E>,
    ) -> Result<(), E>
    where
        P: Operation<I, O, Table: Compiled<ScanOf<P::Fold>>>,
    {
        let mut scan = Chain::new(self, input, operator, options)?;
        let mut pass_on = |piece: &[O]| if piece.is_empty() { Ok(()) } else { sink(piece) };
        for range in scan.pieces.ranges() {
            scan.advance(range.clone())?;
            pass_on(scan.downloads.fetch(range.len())?)?;
        }
        self.stream.synchronize()?;
        pass_on(scan.downloads.finish()?)
    }
}

/// Scans of pieces, each of which starts from where the last one ended.
struct Chain<'a, 'o, I, O, P> {
    streaming: &'a Streaming<'a>,
    input: &'a [I],
    pieces: Pieces,
    operator: P,
    options: ScanOptions<'o, O>,
    uploads: Uploads<'a, I>,
    downloads: Downloads<O>,
    carries: Carries,
}

impl<'a, 'o, I: Pod, O: Pod, P> Chain<'a, 'o, I, O, P>
where
    P: Operation<I, O, Table: Compiled<ScanOf<P::Fold>>>,
{
    fn new(
        streaming: &'a Streaming,
        input: &'a [I],
        operator: P,
        options: ScanOptions<'o, O>,
    ) -> Result<Self> {
        let (stream, carry_bytes) = (streaming.stream, size_of::<Accumulator<I, O, P>>());
        let pieces =
            streaming.pieces(input.len(), size_of::<I>() + size_of::<O>(), 2 * carry_bytes)?;
        Ok(Self {
            streaming,
            input,
            pieces,
            operator,
            options,
            uploads: Uploads::new(stream.device(), pieces.capacity),
            downloads: Downloads::new(stream.device(), pieces.capacity),
            carries: Carries::new(stream, carry_bytes)?,
        })
    }

    /// Scans the next piece into the room of the downloads.
    fn advance(&mut self, range: Range<usize>) -> Result<()> {
        self.uploads.send(&self.input[range.clone()])?;
        let joints = self.carries.around(&range, self.input.len());
        let options = ScanOptions {
            kind: self.options.kind,
            initial: self.options.initial.take(),
            total: self.options.total.take_if(|_| joints.after.is_none()),
        };
        let arrays = (self.uploads.receive()?, self.downloads.room(range.len())?);
        // SAFETY: the piece before this one has left its accumulator.
        unsafe { part::scan(self.streaming.stream, arrays, self.operator, options, joints) }?;
        self.streaming.report(range.end as u64, self.input.len() as u64);
        Ok(())
    }
}
