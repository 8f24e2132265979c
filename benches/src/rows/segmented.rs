//! Reductions and scans of segments, beside CUB's, and of rows beside PyTorch's too.

use anyhow::Result;
use warpfold::{
    ArgMax, Buffer, DType, DeviceSegmentedReduce, DeviceSegmentedScan, Max, ScanOptions, Segments,
    Stream, Sum,
};

use crate::bench::Bench;
use crate::case::Case;
use crate::data::{Data, Item, typed};
use crate::dice::Dice;
use crate::job::{ANY_CASE, Job, Operator};
use crate::row::{Outcome, Row, Target, of_copy};
use crate::segments::Form;

const LEN: usize = 1 << 28;

/// These come as offsets, so neither side is told their shape.
const DISTRIBUTIONS: [(&str, Form); 6] = [
    ("length-4", Form::Equal(4)),
    ("length-32", Form::Equal(32)),
    ("length-1024", Form::Equal(1024)),
    ("length-2^20", Form::Equal(1 << 20)),
    ("one-segment", Form::Equal(LEN)),
    ("power-law", Form::PowerLaw),
];

/// PyTorch scans a row with one block, which takes seconds for a longer one.
const LONGEST_FOR_TORCH: usize = 1 << 20;

#[derive(Clone, Copy, PartialEq)]
enum Family {
    Reduce,
    Scan,
}

#[derive(Clone, Copy)]
struct Segmented {
    family: Family,
    operator: Operator,
    form: Form,
    len: usize,
}

type Ours<T, O> = fn(&Stream, &Buffer<T>, Segments, &mut Buffer<O>) -> warpfold::Result<()>;

pub fn rows() -> Vec<Row> {
    let (floor, goal) = (of_copy(55.0), of_copy(85.0));
    let beside_cub = (Target { ratio: Some(0.9), ..floor }, Target { ratio: Some(1.0), ..goal });
    let mut rows = Vec::new();
    for (family, targets) in [(Family::Reduce, beside_cub), (Family::Scan, (floor, goal))] {
        rows.extend(DISTRIBUTIONS.map(|(name, form)| {
            let job = Segmented { family, operator: Operator::Sum, form, len: LEN };
            job.row(format!("{}/{name}", family.name()), targets, DType::F32)
        }));
    }
    let (sum, argmax) = (Operator::Sum, Operator::ArgMax(Data::Random));
    let cliffs = [
        (Family::Reduce, argmax, Form::Rows(4), LEN),
        (Family::Reduce, argmax, Form::Rows(256), LEN),
        (Family::Reduce, argmax, Form::Rows(4096), LEN),
        (Family::Reduce, argmax, Form::Rows(131_072), 256 * 131_072),
        (Family::Reduce, argmax, Form::Rows(1024), 4096 * 1024),
        (Family::Reduce, sum, Form::Rows(4), LEN),
        (Family::Reduce, sum, Form::Rows(131_072), 256 * 131_072),
        (Family::Reduce, sum, Form::Rows(1024), 4096 * 1024),
        (Family::Scan, sum, Form::Rows(1024), 4096 * 1024),
        (Family::Reduce, sum, Form::Ranges(1024), LEN),
        (Family::Scan, sum, Form::Ranges(1024), LEN),
    ];
    rows.extend(cliffs.map(|(family, operator, form, len)| {
        Segmented { family, operator, form, len }.case("cliffs/", DType::F32)
    }));
    rows
}

pub fn draw_reduce(dice: &mut Dice) -> Row {
    let (len, data) = (dice.len(), dice.data());
    let form = Form::draw(dice, len);
    let operators = [Operator::Sum, Operator::Max(data), Operator::ArgMax(data)];
    // CUB gives an empty segment a position, and we give it none.
    let operator =
        dice.pick(&operators[..if matches!(form, Form::MostlyEmpty(_)) { 2 } else { 3 }]);
    Segmented { family: Family::Reduce, operator, form, len }.case("", dice.dtype())
}

pub fn draw_scan(dice: &mut Dice) -> Row {
    let (len, data) = (dice.len(), dice.data());
    let (form, operator) =
        (Form::draw(dice, len), dice.pick(&[Operator::Sum, Operator::Max(data)]));
    Segmented { family: Family::Scan, operator, form, len }.case("", dice.dtype())
}

impl Family {
    fn name(self) -> &'static str {
        match self {
            Self::Reduce => "segmented-reduce",
            Self::Scan => "segmented-scan",
        }
    }
}

impl Job for Segmented {
    fn run<T: Item>(self, bench: &Bench) -> Result<Option<Outcome>> {
        match (self.family, self.operator) {
            (Family::Reduce, Operator::Sum) => self.time::<T, T>(bench, |stream, x, cuts, y| {
                DeviceSegmentedReduce::reduce(stream, x, cuts, y, Sum, None)
            }),
            (Family::Reduce, Operator::Max(_)) => self.time::<T, T>(bench, |stream, x, cuts, y| {
                DeviceSegmentedReduce::reduce(stream, x, cuts, y, Max, None)
            }),
            (Family::Reduce, Operator::ArgMax(_)) => {
                self.time::<T, u64>(bench, |stream, x, cuts, y| {
                    DeviceSegmentedReduce::reduce(stream, x, cuts, y, ArgMax, None)
                })
            }
            (Family::Scan, Operator::Sum) => self.time::<T, T>(bench, |stream, x, cuts, y| {
                DeviceSegmentedScan::scan(stream, x, cuts, y, Sum, ScanOptions::inclusive())
            }),
            (Family::Scan, Operator::Max(_)) => self.time::<T, T>(bench, |stream, x, cuts, y| {
                DeviceSegmentedScan::scan(stream, x, cuts, y, Max, ScanOptions::inclusive())
            }),
            (family, operator) => unreachable!("{}/{operator} has no peer", family.name()),
        }
    }
}

impl Segmented {
    fn case(self, group: &str, dtype: DType) -> Row {
        let Self { family, operator, form, len } = self;
        let name =
            format!("{group}{}/{operator}/{dtype}/{form}/{}", family.name(), form.fit(len).1);
        self.row(name, ANY_CASE, dtype)
    }

    fn time<T: Item, O: Item>(self, bench: &Bench, ours: Ours<T, O>) -> Result<Option<Outcome>> {
        let (step, len) = self.form.fit(bench.scaled(self.len));
        let input = bench.generate::<T>(len, self.operator.pattern::<T>(len))?;
        let (mut case, is_rows) = (Case::new(bench, 0), matches!(self.form, Form::Rows(_)));
        match (self.family, self.operator) {
            (Family::Reduce, operator) if is_rows => {
                case.torch(operator.peer(), &[len / step, step])
            }
            (Family::Scan, Operator::Sum) if is_rows && step <= LONGEST_FOR_TORCH => {
                case.torch("running-sum", &[len / step, step]);
            }
            _ => {}
        }

        let cuts = self.form.cut(bench, len)?;
        let (file, outputs, written) = match self.family {
            Family::Reduce => (typed::<T>("cub_reduce"), cuts.count, cuts.count),
            Family::Scan => (typed::<T>("cub_scan"), len, cuts.covered()),
        };
        let mut output = bench.stream.allocate::<O>(outputs)?;
        case.bytes = cuts.covered() * size_of::<T>() + cuts.bytes() + written * size_of::<O>();
        let arrays = [bench.address(&input)?, case.output("output", &output)?];
        let by_row = [arrays, [cuts.count as u64, step as u64]].concat();
        let by_segment = [&arrays[..], &cuts.arguments(bench)?].concat();
        let is_sum = (self.family, self.operator) == (Family::Reduce, Operator::Sum);
        for (applies, form, arguments) in [
            (is_rows, "rows", &by_row),
            (true, "segments", &by_segment),
            (is_sum, "unsigned_segments", &by_segment),
        ] {
            if applies {
                // SAFETY: those are the peer's arguments, and the segments are within the input.
                unsafe {
                    case.peer(&file, &format!("{}_of_{form}", self.operator.peer()), arguments)
                }?;
            }
        }
        case.run(|stream| ours(stream, &input, cuts.segments(), &mut output))
    }
}
