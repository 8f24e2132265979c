//! Scans and reductions of a vector whose parts follow each other in the order of the ranks.

use std::any::type_name;

use bytemuck::{Pod, bytes_of, pod_read_unaligned};
use warpfold::{
    DeviceReduce, DeviceScan, Operand, Operation, ScanOptions, Slice, SliceMut, Stream,
};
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
        let own =
            operator.check_resumes().and_then(|()| DeviceReduce::reduce(stream, input, operator));
        let own = self.agree_on(("reduce", type_name::<(I, O, P)>()), own)?;
        Ok(self.join(Some(own), self.size(), None, operator).unwrap_or(own))
    }

    /// Sets each item of `output` to the fold of `initial`, the lower ranks' items, and this rank's
    /// up to and including its own. Every rank gives the same `initial`.
    ///
    /// ```no_run
    /// # use warpfold::{Device, Sum};
    /// # let universe = warpfold_mpi::mpi::initialize().unwrap();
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
        let own =
            if self.rank() + 1 < self.size() { total(stream, input, operator) } else { Ok(None) };
        let own =
            self.agree_on((kind, type_name::<(I, O, P)>()), operator.check_resumes().and(own))?;
        let options = match self.join(own, self.rank(), initial, operator) {
            Some(before) => options.initial(Operand::Host(before)),
            None => options,
        };
        self.agree(
            DeviceScan::scan(stream, input, output, operator, options)
                .and_then(|()| stream.synchronize()),
        )
    }

    /// The fold of `initial` and the totals of the first `count` ranks.
    fn join<I, O: Pod>(
        &self,
        own: Option<O>,
        count: usize,
        initial: Option<O>,
        operator: impl Operation<I, O>,
    ) -> Option<O> {
        let record = [&[own.is_some().into()], bytes_of(&own.unwrap_or(O::zeroed()))].concat();
        let records = self.gather(&record);
        let present =
            records.chunks_exact(record.len()).take(count).filter(|record| record[0] == 1);
        let totals =
            initial.into_iter().chain(present.map(|record| pod_read_unaligned(&record[1..])));
        totals.reduce(|left, right| {
            operator.join(left, right).expect("the operator was seen to resume")
        })
    }
}

/// The fold of `input`, if it has items. Needs no identity.
fn total<I: Pod, O: Pod, P>(
    stream: &Stream,
    input: Slice<I>,
    operator: P,
) -> warpfold::Result<Option<O>>
where
    P: Operation<I, O, Table: Compiled<ReduceOf<P::Fold>> + Compiled<ScanOf<P::Fold>>>,
{
    if input.exact_len("input")? == 0 {
        return Ok(None);
    }
    if operator.identity().is_some() {
        return DeviceReduce::reduce(stream, input, operator).map(Some);
    }
    let (mut first, mut all) = (stream.scratch_scalar::<O>()?, stream.scratch_scalar::<O>()?);
    DeviceScan::scan(stream, input.slice(..1)?, &mut first, operator, ScanOptions::inclusive())?;
    DeviceReduce::reduce_into(
        stream,
        input.slice(1..)?,
        &mut all,
        operator,
        Some((&first).into()),
    )?;
    stream.get(&all).map(Some)
}
