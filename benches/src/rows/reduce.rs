//! Reductions, beside CUB's. Both sides leave the result on the device.

use anyhow::Result;
use warpfold::{ArgMax, Buffer, DType, DeviceReduce, Max, Stream, Sum, SumInto};

use crate::bench::Bench;
use crate::case::Case;
use crate::data::{Item, typed};
use crate::dice::Dice;
use crate::job::{ANY_CASE, Job, Operator};
use crate::row::{Outcome, Row, ratio};

#[derive(Clone, Copy)]
struct Reduce {
    operator: Operator,
    len: usize,
}

pub fn rows() -> Vec<Row> {
    let (large, small) = ((ratio(0.98), ratio(1.02)), (ratio(1.3), ratio(1.7)));
    let sum = |dtype, power: u32, targets| {
        let job = Reduce { operator: Operator::Sum, len: 1 << power };
        job.row(format!("reduce/{dtype}/2^{power}"), targets, dtype)
    };
    vec![
        sum(DType::I32, 30, large),
        sum(DType::F64, 28, large),
        sum(DType::U8, 30, (ratio(0.98), ratio(1.2))),
        sum(DType::I32, 16, small),
        sum(DType::I32, 20, small),
    ]
}

pub fn draw(dice: &mut Dice) -> Row {
    let (dtype, len, data) = (dice.dtype(), dice.len(), dice.data());
    let operator =
        dice.pick(&[Operator::Sum, Operator::WideSum, Operator::Max(data), Operator::ArgMax(data)]);
    Reduce { operator, len }.row(format!("reduce/{operator}/{dtype}/{len}"), ANY_CASE, dtype)
}

impl Job for Reduce {
    fn run<T: Item>(self, bench: &Bench) -> Result<Option<Outcome>> {
        match self.operator {
            Operator::Sum => self.sum::<T, T>(bench),
            Operator::WideSum => self.sum::<T, T::Wide>(bench),
            Operator::Max(_) => self.time::<T, T>(bench, |stream, input, result| {
                DeviceReduce::reduce_into(stream, input, result, Max, None)
            }),
            Operator::ArgMax(_) => self.time::<T, u64>(bench, |stream, input, result| {
                DeviceReduce::reduce_into(stream, input, result, ArgMax, None)
            }),
        }
    }
}

impl Reduce {
    fn sum<T: Item + SumInto<O>, O: Item>(self, bench: &Bench) -> Result<Option<Outcome>> {
        self.time::<T, O>(bench, |stream, input, result| {
            DeviceReduce::reduce_into(stream, input, result, Sum, None)
        })
    }

    fn time<T: Item, O: Item>(
        self,
        bench: &Bench,
        ours: fn(&Stream, &Buffer<T>, &mut Buffer<O>) -> warpfold::Result<()>,
    ) -> Result<Option<Outcome>> {
        let len = bench.scaled(self.len);
        let input = bench.generate::<T>(len, self.operator.pattern::<T>(len))?;
        let mut result = bench.stream.allocate::<O>(1)?;
        let mut case = Case::new(bench, len * size_of::<T>());
        let arguments = [bench.address(&input)?, case.output("result", &result)?, len as u64];
        let (file, peer) = (typed::<T>("cub_reduce"), self.operator.peer());
        // SAFETY: the peer takes an input, a result and a length.
        unsafe {
            match self.operator {
                Operator::ArgMax(_) => case.peer(&file, peer, &arguments),
                _ => case.peer_by_each_offset(&file, peer, len, &arguments),
            }
        }?;
        case.run(|stream| ours(stream, &input, &mut result))
    }
}
