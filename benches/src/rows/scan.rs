//! Inclusive scans, beside CUB's.

use anyhow::Result;
use warpfold::{
    Custom, DType, DeviceScan, Max, ScanOptions, Slice, SliceMut, Stream, SumInto, Tier,
};
use warpfold_bench_kernels::{BenchKernels, Compose};
use warpfold_device::folds::Sum;
use warpfold_device::sources::{Load, Store};

use crate::bench::Bench;
use crate::case::Case;
use crate::data::{Item, typed};
use crate::dice::Dice;
use crate::job::{ANY_CASE, Job, Operator};
use crate::row::{Outcome, Row, of_copy, ratio};

#[derive(Clone, Copy)]
struct Scan {
    operator: Operator,
    len: usize,
    /// How far into their buffers the items start.
    skip: usize,
}

type Ours<T, O> = for<'a> fn(&Stream, Slice<'a, T>, SliceMut<'a, O>) -> warpfold::Result<()>;

pub fn rows() -> Vec<Row> {
    let large = (ratio(1.05), of_copy(95.0));
    let other_type = (ratio(1.0), of_copy(95.0));
    let awkward = (ratio(0.9), ratio(1.1));
    let small = (ratio(1.2), ratio(1.7));
    let sum = |len| Scan { operator: Operator::Sum, len, skip: 0 };
    let portable = sum(1 << 28).row("scan/i32-portable/2^28", awkward, DType::I32);
    vec![
        sum(1 << 28).row("scan/i32/2^28", large, DType::I32),
        Row::new("scan/u32-offsets/2^28", large, move |bench| sum(1 << 28).narrow_offsets(bench)),
        sum(1 << 30).row("scan/i32/2^30", large, DType::I32),
        sum(5_000_000_000).row("scan/i32/5e9", large, DType::I32),
        sum(1 << 28).row("scan/f32/2^28", other_type, DType::F32),
        sum(1 << 28).row("scan/i64/2^28", other_type, DType::I64),
        sum(1 << 28).row("scan/f64/2^28", other_type, DType::F64),
        Scan { skip: 1, ..sum(1 << 28) }.row("scan/i32-unaligned/2^28", awkward, DType::I32),
        Row::new("scan/non-commutative/2^28", awkward, move |bench| sum(1 << 28).compose(bench)),
        Row { tier: Some(Tier::Portable), ..portable },
        sum(1 << 30).row("scan/u8/2^30", (ratio(2.0), of_copy(90.0)), DType::U8),
        sum(1 << 10).row("scan/i32/2^10", small, DType::I32),
        sum(1 << 16).row("scan/i32/2^16", small, DType::I32),
        sum(1 << 20).row("scan/i32/2^20", small, DType::I32),
    ]
}

pub fn draw(dice: &mut Dice) -> Row {
    let (dtype, len, data) = (dice.dtype(), dice.len(), dice.data());
    let operator = dice.pick(&[Operator::Sum, Operator::WideSum, Operator::Max(data)]);
    let (skip, start) = dice.pick(&[(0, ""), (0, ""), (0, ""), (1, "/unaligned")]);
    Scan { operator, len, skip }.row(
        format!("scan/{operator}/{dtype}/{len}{start}"),
        ANY_CASE,
        dtype,
    )
}

impl Job for Scan {
    fn run<T: Item>(self, bench: &Bench) -> Result<Option<Outcome>> {
        let peer = (&*typed::<T>("cub_scan"), self.operator.peer());
        match self.operator {
            Operator::Sum => self.time(bench, peer, sum::<T, T>),
            Operator::WideSum => self.time(bench, peer, sum::<T, T::Wide>),
            Operator::Max(_) => self.time::<T, T>(bench, peer, |stream, input, output| {
                DeviceScan::scan(stream, input, output, Max, ScanOptions::inclusive())
            }),
            Operator::ArgMax(_) => unreachable!("no scan finds positions"),
        }
    }
}

fn sum<'a, T: SumInto<O>, O: Item>(
    stream: &Stream,
    input: Slice<'a, T>,
    output: SliceMut<'a, O>,
) -> warpfold::Result<()> {
    DeviceScan::inclusive_sum(stream, input, output)
}

impl Scan {
    /// The shipped kernels count in `u64`. This is the same sum counting in `u32`.
    fn narrow_offsets(self, bench: &Bench) -> Result<Option<Outcome>> {
        // SAFETY: the kernel touches `length` items of each array.
        self.time::<i32, i32>(bench, ("cub_scan_i32", "sum"), |stream, input, output| unsafe {
            stream.enqueue(|call| {
                let length =
                    call.length(&[("input", input.extent()), ("output", output.extent())])?;
                let ends = (
                    Load(call.read("input", input.cast())?),
                    Store(call.write("output", output.cast())?),
                );
                let (sum, options) = (Sum::<u32>::default(), ScanOptions::inclusive());
                DeviceScan::enqueue::<_, _, _, u32>(call, BenchKernels, length, ends, sum, options)
            })
        })
    }

    fn compose(self, bench: &Bench) -> Result<Option<Outcome>> {
        self.time::<u32, u32>(bench, ("cub_compose", "compose"), |stream, input, output| {
            let operator = Custom::new(BenchKernels, Compose);
            DeviceScan::scan(stream, input, output, operator, ScanOptions::inclusive())
        })
    }

    fn time<T: Item, O: Item>(
        self,
        bench: &Bench,
        (file, peer): (&str, &str),
        ours: Ours<T, O>,
    ) -> Result<Option<Outcome>> {
        let (len, skip) = (bench.scaled(self.len), self.skip);
        let input = bench.generate::<T>(skip + len, self.operator.pattern::<T>(skip + len))?;
        let mut output = bench.stream.allocate::<O>(skip + len)?;
        let (input, mut output) = (input.slice(skip..)?, output.slice_mut(skip..)?);
        let mut case = Case::new(bench, len * (size_of::<T>() + size_of::<O>()));
        let arguments = [bench.address(input)?, case.output("output", &output)?, len as u64];
        // SAFETY: the peer takes an input, an output and their length.
        unsafe { case.peer_by_each_offset(file, peer, len, &arguments) }?;
        case.run(|stream| ours(stream, input, output.reborrow()))
    }
}
