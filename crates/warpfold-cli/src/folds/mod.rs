//! A scan or a reduction with its types and operator chosen, as one interface on bytes.

mod chains;
mod shipped;

use std::fmt;

use anyhow::{Context, Result, bail};
use warpfold::streaming::HostSegments;
use warpfold::{ArrayAxis, DType, ScanOptions, Stream, Streaming};

use crate::commands::dispatch_sum;
use crate::vectors::Type;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Operator {
    Sum,
    Min,
    Max,
    Argmin,
    Argmax,
    Product,
    Mean,
    Var,
    Logsumexp,
}

impl fmt::Display for Operator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    InclusiveScan,
    ExclusiveScan,
    Reduction,
}

/// Takes the output, piece by piece.
pub type Sink<'a> = &'a mut dyn FnMut(&[u8]) -> Result<()>;

/// The items' bytes, and their segments unless they are all one.
pub type Input<'a> = (&'a [u8], Option<&'a HostSegments>);

pub trait Fold {
    fn run(&self, streaming: &Streaming, kind: Kind, input: Input, sink: Sink) -> Result<()>;
    /// Folds each line of an array that fits on the device.
    fn along(
        &self,
        stream: &Stream,
        kind: Kind,
        input: (&[u8], ArrayAxis),
        sink: Sink,
    ) -> Result<()>;
}

impl Operator {
    /// Whether it picks an item, so that there must be one.
    pub fn picks(self) -> bool {
        matches!(self, Self::Min | Self::Max | Self::Argmin | Self::Argmax)
    }

    /// The fold of `input` items, and the type of its output. A variance takes `ddof`.
    pub fn on(self, ddof: u64, input: Type, asked: Option<DType>) -> Result<(Box<dyn Fold>, Type)> {
        let (allowed, named) = match (self, input) {
            (Self::Product | Self::Mean | Self::Var | Self::Logsumexp, _)
            | (_, Type::Complex(_)) => {
                return chains::on(self, ddof, input, asked);
            }
            (Self::Sum, Type::Bool) => return count_truths(asked.unwrap_or(DType::I64)),
            (Self::Sum, Type::Number(input)) => {
                let output = asked.unwrap_or(input);
                return Ok((dispatch_sum(input, output, self)?, Type::Number(output)));
            }
            (Self::Min | Self::Max, _) => {
                ([input; 2], format!("a minimum or maximum of {input} is {input}"))
            }
            (Self::Argmin | Self::Argmax, _) => {
                ([DType::U64, DType::I64].map(Type::Number), "an index is u64 or i64".to_owned())
            }
        };
        let output = asked.map_or(allowed[0], Type::Number);
        if !allowed.contains(&output) {
            bail!("--output-type is {output}, but {named}");
        }
        Ok((input.dtype().dispatch(self), output))
    }
}

/// Zero and one are the same byte with either sign, so a count may have either.
fn count_truths(output: DType) -> Result<(Box<dyn Fold>, Type)> {
    let sums = [DType::U8, DType::I8].map(|byte| byte.dispatch_sum(output, Operator::Sum));
    let fold = sums.into_iter().flatten().next().with_context(|| {
        format!("--output-type is {output}, but a sum of bool is an integer of 8, 32 or 64 bits")
    })?;
    Ok((fold, Type::Number(output)))
}

fn options<'a, T: bytemuck::Pod>(kind: Kind) -> ScanOptions<'a, T> {
    if kind == Kind::ExclusiveScan { ScanOptions::exclusive() } else { ScanOptions::inclusive() }
}
