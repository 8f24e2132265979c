//! A call that is timed for any item type, as a fixed row or as a case of the sweep.

use std::fmt;

use anyhow::Result;
use warpfold::{DType, bf16, f16};

use crate::bench::Bench;
use crate::data::{Data, Item, Pattern};
use crate::row::{Outcome, Row, Target, ratio};

/// The types that `peers/typed` is compiled for. The others share their kernels.
pub const TYPES: [DType; 9] = {
    use DType::*;
    [U8, I16, I32, U32, I64, F16, Bf16, F32, F64]
};

/// The floor and the goal of any one case of the sweep.
pub const ANY_CASE: (Target, Target) = (ratio(0.8), ratio(1.0));

pub trait Job: Copy + 'static {
    fn run<T: Item>(self, bench: &Bench) -> Result<Option<Outcome>>;

    /// The row that runs this on items of one of [`TYPES`].
    fn row(self, name: impl Into<String>, targets: (Target, Target), dtype: DType) -> Row {
        let run = match dtype {
            DType::U8 => Self::run::<u8>,
            DType::I16 => Self::run::<i16>,
            DType::I32 => Self::run::<i32>,
            DType::U32 => Self::run::<u32>,
            DType::I64 => Self::run::<i64>,
            DType::F16 => Self::run::<f16>,
            DType::Bf16 => Self::run::<bf16>,
            DType::F32 => Self::run::<f32>,
            DType::F64 => Self::run::<f64>,
            other => panic!("no peer is compiled for {other}"),
        };
        Row::new(name, targets, move |bench| run(self, bench))
    }
}

/// The operator of a scan or a reduction. The time of a sum does not depend on its data.
#[derive(Clone, Copy, PartialEq)]
pub enum Operator {
    Sum,
    /// Into [`Item::Wide`].
    WideSum,
    Max(Data),
    ArgMax(Data),
}

impl Operator {
    /// How the names of its peers start.
    pub fn peer(self) -> &'static str {
        match self {
            Self::Sum => "sum",
            Self::WideSum => "wide_sum",
            Self::Max(_) => "max",
            Self::ArgMax(_) => "argmax",
        }
    }

    pub fn pattern<T: Item>(self, len: usize) -> Pattern {
        match self {
            Self::Sum | Self::WideSum => T::RANDOM,
            Self::Max(data) | Self::ArgMax(data) => data.pattern::<T>(len),
        }
    }
}

impl fmt::Display for Operator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sum => f.write_str("sum"),
            Self::WideSum => f.write_str("wide-sum"),
            Self::Max(data) | Self::ArgMax(data) => write!(f, "{}/{data}", self.peer()),
        }
    }
}
