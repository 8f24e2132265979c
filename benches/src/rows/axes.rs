//! Reductions, scans and softmaxes along an axis, beside PyTorch's. Plain loops vouch for the results.

use anyhow::Result;
use warpfold::closures::{LogSumExp, Variance};
use warpfold::{
    ArgMax, ArrayAxis, Buffer, DType, DeviceReduce, DeviceScan, DeviceSoftmax, FloatElement, Max,
    ScanOptions, Stream, Sum, bf16, f16,
};

use crate::bench::Bench;
use crate::case::Case;
use crate::data::{Data, Item, Pattern, typed};
use crate::dice::Dice;
use crate::job::{ANY_CASE, Job, Operator};
use crate::row::{Outcome, Row, Target, of_copy, ratio};

/// The middle extent is the axis.
type Shape = [usize; 3];

const SHAPES: [Shape; 5] =
    [[16_384, 16_384, 1], [1, 16_384, 16_384], [1, 1 << 25, 8], [1, 8, 1 << 25], [64, 4096, 1024]];

/// PyTorch gives a column's scan one thread, and a row's softmax one block. Longer ones take seconds.
const LONGEST_SCAN: usize = 1 << 16;
const LONGEST_SOFTMAX: usize = 1 << 20;

const LOGITS: Pattern = Pattern::Whole(-100, 100);

#[derive(Clone, Copy)]
enum Along {
    Reduce(Operator, Shape),
    Scan(Shape),
}

type Ours<T, O> = fn(&Stream, &Buffer<T>, ArrayAxis, &mut Buffer<O>) -> warpfold::Result<()>;

/// What is done along the axis, to which items, and how far a result may be from that of the loops.
struct Recipe {
    job: &'static str,
    shape: Shape,
    pattern: Pattern,
    tolerance: f64,
}

pub fn rows() -> Vec<Row> {
    let (level, mut rows) = ((ratio(0.95), ratio(1.15)), Vec::new());
    for shape in SHAPES {
        let recipe = move |job| Recipe { job, shape, pattern: LOGITS, tolerance: 1e-4 };
        let name = |job| name(job, DType::F32, shape);
        rows.extend([
            Along::Reduce(Operator::Sum, shape).case(level, DType::F32),
            Along::Reduce(Operator::ArgMax(Data::Random), shape).case(level, DType::F32),
            Row::new(name("variance"), level, move |bench| {
                recipe("variance").time::<f32, f32>(bench, |stream, x, axis, y| {
                    x.items().along(axis).aggregate(Variance::new(0)).write(stream, y)
                })
            }),
            Row::new(name("log-sum-exp"), (ratio(4.0), ratio(6.5)), move |bench| {
                recipe("log-sum-exp").time::<f32, f32>(bench, |stream, x, axis, y| {
                    x.items().along(axis).aggregate(LogSumExp).write(stream, y)
                })
            }),
            Along::Scan(shape).case((of_copy(75.0), of_copy(92.0)), DType::F32),
        ]);
    }
    let softmax = |dtype| softmax_row([256, 131_072, 1], (ratio(1.1), ratio(1.8)), dtype);
    rows.extend([DType::F32, DType::F16, DType::Bf16].map(softmax));
    rows
}

/// Rows are segments too, and are drawn as those, so only a softmax is of rows here.
pub fn draw(dice: &mut Dice) -> Row {
    let (items, data) = (dice.len(), dice.data());
    let mut columns = |longest: usize| {
        let len = dice.size(2..=longest.min(items / 2));
        let inner = dice.size(2..=items / len);
        [items / len / inner, len, inner]
    };
    let (reduced, scanned) = (columns(items), columns(LONGEST_SCAN));
    let operator = dice.pick(&[Operator::Sum, Operator::Max(data), Operator::ArgMax(data)]);
    let reduce = Some(Along::Reduce(operator, reduced));
    if let Some(job) = dice.pick(&[reduce, reduce, Some(Along::Scan(scanned)), None]) {
        return job.case(ANY_CASE, dice.dtype());
    }
    let len = dice.size(2..=LONGEST_SOFTMAX.min(items));
    softmax_row([items / len, len, 1], ANY_CASE, dice.pick(&[DType::F32, DType::F16, DType::Bf16]))
}

fn name(job: &str, dtype: DType, [outer, len, inner]: Shape) -> String {
    format!("axis/{job}/{dtype}/{outer}x{len}x{inner}")
}

fn softmax_row(shape: Shape, targets: (Target, Target), dtype: DType) -> Row {
    let time = match dtype {
        DType::F16 => softmax::<f16>,
        DType::Bf16 => softmax::<bf16>,
        _ => softmax::<f32>,
    };
    Row::new(name("softmax", dtype, shape), targets, move |bench| time(bench, shape))
}

fn softmax<T: Item + FloatElement>(bench: &Bench, shape: Shape) -> Result<Option<Outcome>> {
    // No weight of these logits is likely to be greater.
    let greatest = (400.0 / shape[1] as f64).min(1.0);
    let tolerance = greatest * if size_of::<T>() == 2 { 0.02 } else { 1e-4 };
    Recipe { job: "softmax", shape, pattern: LOGITS, tolerance }
        .time::<T, T>(bench, |stream, x, axis, y| DeviceSoftmax::softmax(stream, x, axis, y))
}

impl Along {
    fn case(self, targets: (Target, Target), dtype: DType) -> Row {
        let name = match self {
            Self::Reduce(operator, shape) => name(&operator.to_string(), dtype, shape),
            Self::Scan(shape) => name("running-sum", dtype, shape),
        };
        self.row(name, targets, dtype)
    }
}

impl Job for Along {
    fn run<T: Item>(self, bench: &Bench) -> Result<Option<Outcome>> {
        let (job, operator, shape) = match self {
            Self::Reduce(operator, shape) => (operator.peer(), operator, shape),
            Self::Scan(shape) => ("running-sum", Operator::Sum, shape),
        };
        let pattern = operator.pattern::<T>(shape.iter().product());
        let recipe = Recipe { job, shape, pattern, tolerance: 0.0 };
        match self {
            Self::Reduce(Operator::Max(_), _) => recipe
                .time::<T, T>(bench, |stream, x, axis, y| {
                    DeviceReduce::along(stream, x, axis, y, Max, None)
                }),
            Self::Reduce(Operator::ArgMax(_), _) => recipe
                .time::<T, u64>(bench, |stream, x, axis, y| {
                    DeviceReduce::along(stream, x, axis, y, ArgMax, None)
                }),
            Self::Reduce(..) => recipe.time::<T, T>(bench, |stream, x, axis, y| {
                DeviceReduce::along(stream, x, axis, y, Sum, None)
            }),
            Self::Scan(_) => recipe.time::<T, T>(bench, |stream, x, axis, y| {
                DeviceScan::along(stream, x, axis, y, Sum, ScanOptions::inclusive())
            }),
        }
    }
}

impl Recipe {
    fn time<T: Item, O: Item>(self, bench: &Bench, ours: Ours<T, O>) -> Result<Option<Outcome>> {
        let shape = if bench.options.smoke { self.shape.map(|it| it.min(16)) } else { self.shape };
        let (axis, items) = (ArrayAxis::new(&shape, 1)?, shape.iter().product());
        let input = bench.generate::<T>(items, self.pattern)?;
        let is_scan = self.job == "running-sum";
        let outputs = if is_scan || self.job == "softmax" { items } else { axis.lines() };
        let mut output = bench.stream.allocate::<O>(outputs)?;
        let mut case = Case::new(bench, items * size_of::<T>() + outputs * size_of::<O>());
        (case.tolerance, case.reference_only) = (self.tolerance, true);
        if !is_scan || shape[1] <= LONGEST_SCAN {
            // PyTorch has its quicker kernels for rows only if they are the last axis.
            case.torch(self.job, if shape[2] == 1 { &shape[..2] } else { &shape });
        }
        let arrays = [bench.address(&input)?, case.output("output", &output)?];
        let arguments = [&arrays[..], &shape.map(|extent| extent as u64)].concat();
        let loops = format!("{}_of_lines", self.job.replace('-', "_"));
        // SAFETY: those are the function's arguments, and the arrays have that shape.
        unsafe { case.peer(&typed::<T>("plain_lines"), &loops, &arguments) }?;
        case.run(|stream| ours(stream, &input, axis, &mut output))
    }
}
