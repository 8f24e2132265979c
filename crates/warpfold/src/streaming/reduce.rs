//! Reductions of host data.

use bytemuck::Pod;
use warpfold_device::Compiled;
use warpfold_device::algorithms::ReduceOf;

use super::carries::Carries;
use super::{Streaming, Uploads};
use crate::families::part::{self, Accumulator};
use crate::{ArgMax, ArgMin, Element, Operation, Result};

impl Streaming<'_> {
    /// As [`DeviceReduce::reduce`](crate::DeviceReduce::reduce), from host memory. Indices are
    /// found by [`argmin`](Self::argmin) and [`argmax`](Self::argmax).
    ///
    /// ```
    /// # use warpfold::*;
    /// # let stream = Device::emulator()?.stream()?;
    /// let streaming = Streaming::new(&stream).memory_budget(5_000);
    /// let sum: u64 = streaming.reduce(&vec![200_u8; 50_000], Sum)?;
    /// assert_eq!(sum, 10_000_000);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn reduce<I: Pod, O: Pod, P: Operation<I, O, Table: Compiled<ReduceOf<P::Fold>>>>(
        &self,
        input: &[I],
        operator: P,
    ) -> Result<O> {
        operator.check_resumes()?;
        self.reduce_pieces(input, operator)
    }

    /// As [`DeviceReduce::argmin`](crate::DeviceReduce::argmin), from host memory.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let stream = Device::emulator()?.stream()?;
    /// assert_eq!(Streaming::new(&stream).argmin(&[3, 1, 1])?, Some(1));
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn argmin<T: Element>(&self, input: &[T]) -> Result<Option<u64>> {
        (!input.is_empty()).then(|| self.reduce_pieces(input, ArgMin)).transpose()
    }

    /// As [`DeviceReduce::argmax`](crate::DeviceReduce::argmax), from host memory.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let stream = Device::emulator()?.stream()?;
    /// assert_eq!(Streaming::new(&stream).argmax(&[3.0, f32::NAN, 9.0])?, Some(1));
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn argmax<T: Element>(&self, input: &[T]) -> Result<Option<u64>> {
        (!input.is_empty()).then(|| self.reduce_pieces(input, ArgMax)).transpose()
    }

    pub(super) fn reduce_pieces<I: Pod, O: Pod, P>(&self, input: &[I], operator: P) -> Result<O>
    where
        P: Operation<I, O, Table: Compiled<ReduceOf<P::Fold>>>,
    {
        let (stream, carry_bytes) = (self.stream, size_of::<Accumulator<I, O, P>>());
        let pieces = self.pieces(input.len(), size_of::<I>(), 2 * carry_bytes + size_of::<O>())?;
        let mut uploads = Uploads::new(stream.device(), pieces.capacity);
        let mut carries = Carries::new(stream, carry_bytes)?;
        let mut result = stream.allocate::<O>(1)?;
        for range in pieces.ranges() {
            uploads.send(&input[range.clone()])?;
            let joints = carries.around(&range, input.len());
            let output = joints.after.is_none().then(|| result.as_mut_slice());
            // SAFETY: the piece before this one has left its accumulator.
            unsafe { part::reduce(stream, uploads.receive()?, output, operator, joints) }?;
            self.report(range.end as u64, input.len() as u64);
        }
        stream.read(&result, 0)
    }
}
