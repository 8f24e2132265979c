//! Scans and reductions of a vector whose parts follow each other in the order of the ranks.

use std::any::type_name;

use bytemuck::{Pod, bytes_of};
use warpfold::streaming::Subtotal;
use warpfold::{DeviceReduce, Operand, Operation, ScanOptions, Slice, SliceMut, Stream};
use warpfold_device::Compiled;
use warpfold_device::algorithms::{ReduceOf, ScanOf};

use crate::{Ranks, Result};

/// Each call waits for its result. Parts may have any lengths, zero too. Operands keep their order,
/// and floats have the same bits on every run with the same parts.
impl Ranks {
    /// The fold of every rank's `input`, on every rank. The operator is not a search for an index.
    pub fn reduce<'a, I: Pod, O: Pod, P: Operation<I, O, Table: Compiled<ReduceOf<P::Fold>>>>(
        &self,
        stream: &Stream,
        input: impl Into<Slice<'a, I>>,
        operator: P,
    ) -> Result<O> {
        let input = input.into();
        let own = self.agree_on(
            ("reduce", type_name::<(I, O, P)>()),
            Subtotal::of(stream, input, operator),
        )?;
        match self.join(&own, self.size(), operator).finish() {
            Some(result) => Ok(result),
            // No rank has items, and the operator has no identity: each gets a device's error for that.
            None => self.agree(DeviceReduce::reduce(stream, input, operator)),
        }
    }

    /// Sets each item of `output` to the fold of `initial`, the lower ranks' items, and this rank's
    /// up to and including its own. Every rank gives the same `initial`.
    ///
    /// ```no_run
    /// # use warpfold::{Device, Sum};
    /// # let (universe, _) = warpfold_mpi::mpi::initialize_with_threading(warpfold_mpi::mpi::Threading::Funneled).unwrap();
    /// # let ranks = warpfold_mpi::Ranks::new(&universe.world());
    /// # let stream = ranks.agree(Device::emulator().and_then(|device| device.stream()))?;
    /// let ones = ranks.agree(stream.filled(10, 1_u32))?;
    /// let mut sums = ranks.agree(stream.allocate::<u64>(10))?;
    /// ranks.inclusive_scan(&stream, &ones, &mut sums, Sum, None)?;
    /// assert_eq!(ranks.agree(stream.read(&sums, 9))?, 10 * (ranks.rank() as u64 + 1));
    /// # Ok::<(), warpfold_mpi::Error>(())
    /// ```
    pub fn inclusive_scan<'a, I: Pod, O: Pod, P>(
        &self,
        stream: &Stream,
        input: impl Into<Slice<'a, I>>,
        output: impl Into<SliceMut<'a, O>>,
        operator: P,
        initial: Option<O>,
    ) -> Result<()>
    where
        P: Operation<I, O, Table: Compiled<ReduceOf<P::Fold>> + Compiled<ScanOf<P::Fold>>>,
    {
        let kind = ("inclusive", ScanOptions::inclusive());
        self.scan(stream, (input.into(), output.into()), operator, initial, kind)
    }

    /// As [`inclusive_scan`](Self::inclusive_scan), leaving each item out of its own result.
    pub fn exclusive_scan<'a, I: Pod, O: Pod, P>(
        &self,
        stream: &Stream,
        input: impl Into<Slice<'a, I>>,
        output: impl Into<SliceMut<'a, O>>,
        operator: P,
        initial: Option<O>,
    ) -> Result<()>
    where
        P: Operation<I, O, Table: Compiled<ReduceOf<P::Fold>> + Compiled<ScanOf<P::Fold>>>,
    {
        let kind = ("exclusive", ScanOptions::exclusive());
        self.scan(stream, (input.into(), output.into()), operator, initial, kind)
    }

    fn scan<'a, I: Pod, O: Pod, P>(
        &self,
        stream: &Stream,
        (input, output): (Slice<'a, I>, SliceMut<'a, O>),
        operator: P,
        initial: Option<O>,
        (kind, options): (&str, ScanOptions<O>),
    ) -> Result<()>
    where
        P: Operation<I, O, Table: Compiled<ReduceOf<P::Fold>> + Compiled<ScanOf<P::Fold>>>,
    {
        // No rank needs the last one's total.
        let own = if self.rank() + 1 < self.size() {
            Subtotal::of(stream, input, operator)
        } else {
            input.slice(..0).and_then(|none| Subtotal::of(stream, none, operator))
        };
        let call = (kind, type_name::<(I, O, P)>(), initial.as_ref().map(bytes_of));
        let before = self.join(&self.agree_on(call, own)?, self.rank(), operator);
        let options = match initial {
            Some(initial) => options.initial(Operand::Host(initial)),
            None => options,
        };
        self.agree(before.scan(stream, input, output, options).and_then(|()| stream.synchronize()))
    }

    /// The fold of the first `count` ranks' items. The ranks have agreed on the types.
    fn join<I: Pod, O: Pod, P: Operation<I, O>>(
        &self,
        own: &Subtotal<I, O, P>,
        count: usize,
        operator: P,
    ) -> Subtotal<I, O, P> {
        let mut record = [&[u8::from(!own.as_bytes().is_empty())], own.as_bytes()].concat();
        record.resize(1 + Subtotal::<I, O, P>::BYTES, 0);
        let records = self.gather(&record);
        let present =
            records.chunks_exact(record.len()).take(count).filter(|record| record[0] == 1);
        present.fold(Subtotal::empty(operator), |before, record| {
            // SAFETY: another rank of this program made the bytes from the same type.
            let next = unsafe { Subtotal::from_bytes(&record[1..], operator) };
            before.then(&next.expect("a record holds one accumulator"))
        })
    }
}
