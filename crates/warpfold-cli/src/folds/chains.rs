//! The folds that run as chains: products, statistics, and those of complex items.

use anyhow::{Context, Result, bail};
use bytemuck::cast_slice;
use warpfold::closures::{Aggregate, LogSumExp, Mean, Number, Product, Value, Variance};
use warpfold::streaming::HostSegments;
use warpfold::{ArrayAxis, DType, Element, Stream, Streaming, Sum, SumInto, SumVisitor};
use warpfold_files::Complex;

use super::{Fold, Input, Kind, Operator, Sink, options};
use crate::vectors::Type;

/// The fold of `input` items by `operator`, and the type of its output.
pub fn on(
    operator: Operator,
    ddof: u64,
    input: Type,
    asked: Option<DType>,
) -> Result<(Box<dyn Fold>, Type)> {
    let choice = Choice { operator, ddof };
    if let Type::Complex(part) = input {
        let fold =
            if part == DType::F32 { choice.complex::<f32>() } else { choice.complex::<f64>() };
        let fold =
            fold.with_context(|| format!("--op is {operator}, but complex items have no order"))?;
        let output = if operator == Operator::Var { Type::Number(part) } else { input };
        if let Some(asked) = asked.filter(|&asked| Type::Number(asked) != output) {
            bail!("--output-type is {asked}, but --op {operator} of {input} gives {output}");
        }
        return Ok((fold, output));
    }
    let is_float = matches!(input.dtype(), DType::F16 | DType::Bf16 | DType::F32 | DType::F64);
    let stays = is_float || operator == Operator::Product;
    let usual = match input {
        _ if !stays => DType::F64,
        Type::Bool => DType::I64,
        _ => input.dtype(),
    };
    // Items are widened as for a sum, and `bool` is either kind of byte.
    let fold_into = |output| match input {
        _ if !stays => {
            input.dtype().dispatch_sum(input.dtype(), choice).filter(|_| output == usual)
        }
        Type::Bool => {
            [DType::U8, DType::I8].iter().find_map(|byte| byte.dispatch_sum(output, choice))
        }
        _ => input.dtype().dispatch_sum(output, choice),
    };
    let output = asked.unwrap_or(usual);
    let fold = fold_into(output).with_context(|| {
        let allowed = DType::ALL.iter().filter(|&&other| fold_into(other).is_some());
        let allowed = Vec::from_iter(allowed.map(DType::to_string)).join(" or ");
        format!("--output-type is {output}, but --op {operator} of {input} gives {allowed}")
    })?;
    Ok((fold, Type::Number(output)))
}

#[derive(Clone, Copy)]
struct Choice {
    operator: Operator,
    ddof: u64,
}

impl Choice {
    /// The operators that every number has, on items `I` converted to `W`.
    fn arithmetic<I: Number, W: Number>(self) -> Option<Box<dyn Fold>> {
        Some(match self.operator {
            Operator::Product => chain::<I, W, _, _>(Product),
            Operator::Mean => chain::<I, W, _, _>(Mean),
            Operator::Var => chain::<I, W, _, _>(Variance::new(self.ddof)),
            _ => return None,
        })
    }

    fn complex<F: warpfold::closures::Float>(self) -> Option<Box<dyn Fold>> {
        match self.operator {
            Operator::Sum => Some(chain::<Complex<F>, Complex<F>, _, _>(Sum)),
            _ => self.arithmetic::<Complex<F>, Complex<F>>(),
        }
    }
}

impl SumVisitor for Choice {
    type Output = Box<dyn Fold>;

    fn visit<I: Element + SumInto<W>, W: Element>(self) -> Box<dyn Fold> {
        self.arithmetic::<I, W>().unwrap_or_else(|| chain::<I, W, _, _>(LogSumExp))
    }
}

fn chain<I: Number, W: Number, O: Number, A: Aggregate<Value<W>, Output = Value<O>>>(
    operator: A,
) -> Box<dyn Fold> {
    Box::new(Chain { widen: Value::<I>::cast::<W>, operator })
}

struct Chain<I, W, A> {
    widen: fn(Value<I>) -> Value<W>,
    operator: A,
}

impl<I: Number, W: Number, O: Number, A: Aggregate<Value<W>, Output = Value<O>>> Fold
    for Chain<I, W, A>
{
    fn run(
        &self,
        streaming: &Streaming,
        kind: Kind,
        (input, segments): Input,
        sink: Sink,
    ) -> Result<()> {
        let (input, sink) = (cast_slice::<_, I>(input), |piece: &[O]| sink(cast_slice(piece)));
        let whole = HostSegments::offsets([0, input.len() as u64], input.len())?;
        let (segments, &Self { widen, operator }) = (segments.unwrap_or(&whole), self);
        match kind {
            Kind::Reduction => {
                streaming.aggregate_segments_to(input, segments, widen, operator, sink)
            }
            _ => streaming.accumulate_segments_to(
                input,
                segments,
                widen,
                operator,
                options(kind),
                sink,
            ),
        }
    }

    fn along(
        &self,
        stream: &Stream,
        kind: Kind,
        (input, axis): (&[u8], ArrayAxis),
        sink: Sink,
    ) -> Result<()> {
        let input = stream.upload::<I>(cast_slice(input))?;
        let lines = input.items().map(self.widen).along(axis);
        let output = match kind {
            Kind::Reduction => lines.aggregate(self.operator).collect(stream),
            Kind::InclusiveScan => lines.accumulate(self.operator).collect(stream),
            Kind::ExclusiveScan => lines.exclusive_accumulate(self.operator).collect(stream),
        };
        sink(cast_slice(&stream.download(&output?)?))
    }
}
