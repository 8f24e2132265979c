//! Conversions, products and gathers, beside CUB's and PyTorch's.

use anyhow::Result;
use warpfold::{DType, DeviceTransform};

use crate::bench::Bench;
use crate::case::Case;
use crate::data::{Data, Item, Pattern, typed};
use crate::dice::Dice;
use crate::job::{ANY_CASE, Job};
use crate::row::{Outcome, Row};

const PEERS: &str = "cub_transform";

/// Whole numbers that every type holds.
const SMALL: Pattern = Pattern::Whole(0, 100);

#[derive(Clone, Copy)]
enum Call {
    ToF32,
    FromF32,
    Multiply,
    /// Through `u32` indices that hold this.
    Gather(Data),
}

#[derive(Clone, Copy)]
struct Transform {
    call: Call,
    len: usize,
}

pub fn rows() -> Vec<Row> {
    let cliffs =
        [(Call::FromF32, DType::Bf16), (Call::ToF32, DType::U8), (Call::Multiply, DType::Bf16)];
    cliffs.map(|(call, dtype)| Transform { call, len: 1 << 28 }.case("cliffs/", dtype)).into()
}

pub fn draw(dice: &mut Dice) -> Row {
    let (dtype, len, data) = (dice.dtype(), dice.len(), dice.data());
    let calls = [Call::Multiply, Call::Gather(data), Call::ToF32, Call::FromF32];
    let call = dice.pick(&calls[..if dtype == DType::F32 { 2 } else { 4 }]);
    Transform { call, len }.case("", dtype)
}

impl Transform {
    fn case(self, group: &str, dtype: DType) -> Row {
        let call = match self.call {
            Call::ToF32 => "to-f32".to_owned(),
            Call::FromF32 => "from-f32".to_owned(),
            Call::Multiply => "multiply".to_owned(),
            Call::Gather(data) => format!("gather/{data}"),
        };
        self.row(format!("{group}transform/{call}/{dtype}/{}", self.len), ANY_CASE, dtype)
    }
}

impl Job for Transform {
    fn run<T: Item>(self, bench: &Bench) -> Result<Option<Outcome>> {
        let (len, file) = (bench.scaled(self.len), typed::<T>(PEERS));
        match self.call {
            Call::ToF32 => convert::<T, f32>(bench, len, (&file, "to_f32")),
            Call::FromF32 => convert::<f32, T>(bench, len, (&file, "from_f32")),
            Call::Multiply => multiply::<T>(bench, len),
            Call::Gather(data) => gather::<T>(bench, len, data),
        }
    }
}

fn convert<T: Item, O: Item>(
    bench: &Bench,
    len: usize,
    (file, peer): (&str, &str),
) -> Result<Option<Outcome>> {
    let (input, mut output) = (bench.generate::<T>(len, SMALL)?, bench.stream.allocate::<O>(len)?);
    let mut case = Case::new(bench, len * (size_of::<T>() + size_of::<O>()));
    let arguments = [case.output("output", &output)?, len as u64, bench.address(&input)?];
    // SAFETY: those are the peer's arguments.
    unsafe { case.peer(file, peer, &arguments) }?;
    case.torch(&format!("to-{}", O::NAME), &[len]);
    case.run(|stream| DeviceTransform::convert(stream, &input, &mut output))
}

fn multiply<T: Item>(bench: &Bench, len: usize) -> Result<Option<Outcome>> {
    let (x, y) = (bench.generate::<T>(len, SMALL)?, bench.generate::<T>(len, SMALL)?);
    let mut output = bench.stream.allocate::<T>(len)?;
    let mut case = Case::new(bench, 3 * len * size_of::<T>());
    let arguments =
        [case.output("output", &output)?, len as u64, bench.address(&x)?, bench.address(&y)?];
    // SAFETY: those are the peer's arguments.
    unsafe { case.peer(&typed::<T>(PEERS), "multiply", &arguments) }?;
    case.torch("multiply", &[len]);
    case.run(|stream| DeviceTransform::multiply(stream, &x, &y, &mut output))
}

fn gather<T: Item>(bench: &Bench, len: usize, data: Data) -> Result<Option<Outcome>> {
    let (pattern, read) = match data {
        Data::Random => (Pattern::Whole(0, len as i64 - 1), len),
        Data::Sorted => (data.pattern::<u32>(len), len),
        Data::FewValues | Data::Equal => (data.pattern::<u32>(len), 0),
    };
    let (input, indices) = (bench.random::<T>(len)?, bench.generate::<u32>(len, pattern)?);
    let mut output = bench.stream.allocate::<T>(len)?;
    let mut case = Case::new(bench, 4 * len + (len + read) * size_of::<T>());
    let arguments = [
        case.output("output", &output)?,
        len as u64,
        bench.address(&input)?,
        bench.address(&indices)?,
    ];
    // SAFETY: those are the peer's arguments, and the indices are within the input.
    unsafe { case.peer(&typed::<T>(PEERS), "gather", &arguments) }?;
    case.run(|stream| DeviceTransform::gather(stream, &input, &indices, &mut output))
}
