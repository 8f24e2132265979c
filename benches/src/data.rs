//! Inputs, made on the device.

use std::fmt;

use anyhow::Result;
use warpfold::{Buffer, Element, SumInto, bf16, f16};

use crate::bench::Bench;

/// What an input holds.
#[derive(Clone, Copy)]
pub enum Pattern {
    /// Random integers from the type's whole range.
    Bits,
    /// Random whole numbers from the first to the second, both included.
    Whole(i64, i64),
    /// Random floats above 0, up to 1.
    Uniform,
    /// Starts at 0, and rises by `step` after every `run` items.
    Ramp { run: i64, step: i64 },
    /// Whole numbers of a Pareto distribution with shape 1.1 and minimum 1, cut off at `most`.
    Pareto { most: i64 },
    /// A random whole number below `values`, drawn anew after every `run` items.
    Runs { run: i64, values: i64 },
    /// 1 with a chance of `percent`, and otherwise 0.
    Chance { percent: i64 },
    /// Item `k` is a random whole number above `k * step`, up to `(k + 1) * step`.
    Jittered { step: i64 },
}

/// An item type that `peers/support.cu` generates and compares.
pub trait Item: Element + SumInto<<Self as Item>::Wide> {
    /// Its name in Rust, and in the names of the peers' functions.
    const NAME: &str;
    /// Random items whose sums are the same in any order, so that results compare exactly. Floats
    /// are whole numbers around 0, small enough that sums of 2^29 of them are not rounded.
    const RANDOM: Pattern;
    /// The greatest whole number that inputs may hold.
    const GREATEST: i64;
    /// What a widening sum gives. The widest types have themselves.
    type Wide: Item;

    fn from_whole(value: i64) -> Self;
}

macro_rules! items {
    ($($type:ident => $wide:ident: $greatest:expr, $random:expr, $from_whole:expr;)*) => {$(
        impl Item for $type {
            const NAME: &str = stringify!($type);
            const RANDOM: Pattern = $random;
            const GREATEST: i64 = $greatest;
            type Wide = $wide;

            fn from_whole(value: i64) -> Self {
                $from_whole(value)
            }
        }
    )*};
}

items! {
    u8 => u32: 255, Pattern::Bits, |value| value as u8;
    i16 => i32: 32_767, Pattern::Bits, |value| value as i16;
    u16 => u32: 65_535, Pattern::Bits, |value| value as u16;
    i32 => i64: 1 << 30, Pattern::Bits, |value| value as i32;
    u32 => u64: 1 << 30, Pattern::Bits, |value| value as u32;
    i64 => i64: 1 << 30, Pattern::Bits, |value| value;
    u64 => u64: 1 << 30, Pattern::Bits, |value| value as u64;
    f16 => f32: 60_000, Pattern::Whole(-2, 2), |value| f16::from_f32(value as f32);
    bf16 => f32: 1 << 30, Pattern::Whole(-2, 2), |value| bf16::from_f32(value as f32);
    f32 => f64: 1 << 30, Pattern::Whole(-100, 100), |value| value as f32;
    f64 => f64: 1 << 30, Pattern::Whole(-1 << 32, 1 << 32), |value| value as f64;
}

/// The library that `peers/typed/<file>.cu` gives for the item type `T`.
pub fn typed<T: Item>(file: &str) -> String {
    format!("{file}_{}", T::NAME)
}

/// How the items of an input relate, for calls that compare them.
#[derive(Clone, Copy, PartialEq)]
pub enum Data {
    Random,
    Sorted,
    FewValues,
    Equal,
}

impl Data {
    pub fn pattern<T: Item>(self, len: usize) -> Pattern {
        match (self, T::RANDOM) {
            (Self::Random, Pattern::Bits) => Pattern::Bits,
            (Self::Random, _) => Pattern::Uniform,
            (Self::Sorted, _) => Pattern::Ramp { run: len as i64 / T::GREATEST + 1, step: 1 },
            (Self::FewValues, _) => Pattern::Whole(0, 3),
            (Self::Equal, _) => Pattern::Whole(1, 1),
        }
    }
}

impl fmt::Display for Data {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Random => "random",
            Self::Sorted => "sorted",
            Self::FewValues => "few-values",
            Self::Equal => "equal",
        })
    }
}

impl Bench<'_> {
    /// `len` items of [`Item::RANDOM`].
    pub fn random<T: Item>(&self, len: usize) -> Result<Buffer<T>> {
        self.generate(len, T::RANDOM)
    }

    /// `len` items of `pattern`, the same in every run and different in each call of a row.
    pub fn generate<T: Item>(&self, len: usize, pattern: Pattern) -> Result<Buffer<T>> {
        if self.options.smoke {
            let item = |index| T::from_whole(pattern.stand_in(index as i64));
            return Ok(self.stream.upload(&(0..len).map(item).collect::<Vec<_>>())?);
        }
        let [kind, first, second] = match pattern {
            Pattern::Bits => [0, 0, 0],
            Pattern::Whole(least, greatest) => [1, least, greatest],
            Pattern::Uniform => [2, 0, 0],
            Pattern::Ramp { run, step } => [3, run, step],
            Pattern::Pareto { most } => [4, most, 0],
            Pattern::Runs { run, values } => [5, run, values],
            Pattern::Chance { percent } => [6, percent, 0],
            Pattern::Jittered { step } => [7, step, 0],
        };
        let seed = self.recipes.borrow().len() as u64 + 1;
        self.recipes.borrow_mut().push(format!("{},{len},{seed},{kind},{first},{second}", T::NAME));
        let [kind, first, second] = [kind, first, second].map(i64::cast_unsigned);
        let items = self.stream.allocate::<T>(len)?;
        let arguments = [self.address(&items)?, len as u64, seed, kind, first, second];
        // SAFETY: the function writes `len` items, and the wait keeps them alive until then.
        unsafe { self.function("support", &format!("generate_{}", T::NAME))?.call(&arguments) }?;
        self.stream.synchronize()?;
        Ok(items)
    }
}

impl Pattern {
    /// An item within the pattern's range, for a smoke test.
    fn stand_in(self, index: i64) -> i64 {
        match self {
            Self::Bits => index * 0x9e37_79b9,
            Self::Whole(least, greatest) => least + index * 7919 % (greatest - least + 1),
            Self::Uniform => 1,
            Self::Ramp { run, step } => index / run * step,
            Self::Pareto { most } => (100 / (1 + index * 37 % 100)).min(most),
            Self::Runs { run, values } => index / run * 7919 % values,
            Self::Chance { percent } => (index * 37 % 100 < percent).into(),
            Self::Jittered { step } => index * step + 1 + index * 7919 % step,
        }
    }
}
