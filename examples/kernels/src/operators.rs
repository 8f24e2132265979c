//! Items, operators and a predicate for the shipped algorithms. Only `Add` is commutative.

use warpfold_device::Operator;
use warpfold_device::sources::Function;

/// The map from `x` to `gain * x + offset`: one step of a linear recurrence. 16 bytes.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(not(target_arch = "nvptx64"), derive(bytemuck::Pod, bytemuck::Zeroable))]
pub struct Affine {
    pub gain: f64,
    pub offset: f64,
}

/// One map, then another.
#[derive(Clone, Copy)]
pub struct Compose;

impl Operator for Compose {
    type Item = Affine;

    fn apply(&self, first: Affine, then: Affine) -> Affine {
        Affine { gain: then.gain * first.gain, offset: then.gain * first.offset + then.offset }
    }
}

/// Whether a map's gain is below a limit.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct GainBelow(pub f64);

impl Function for GainBelow {
    type Input = Affine;
    type Output = bool;

    fn call(&self, map: Affine) -> bool {
        map.gain < self.0
    }
}

/// `[a, b, c]` is the matrix with rows `1 a c`, `0 1 b` and `0 0 1`, modulo 256. 3 bytes.
pub type Shear = [u8; 3];

/// The matrix product.
#[derive(Clone, Copy)]
pub struct Multiply;

impl Operator for Multiply {
    type Item = Shear;

    fn apply(&self, [a, b, c]: Shear, [x, y, z]: Shear) -> Shear {
        [a.wrapping_add(x), b.wrapping_add(y), c.wrapping_add(z).wrapping_add(a.wrapping_mul(y))]
    }
}

/// A stretch of numbers: its length and sum, and the greatest sum of a part that starts it, that
/// ends it, and that lies anywhere in it. 40 bytes.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(not(target_arch = "nvptx64"), derive(bytemuck::Pod, bytemuck::Zeroable))]
pub struct Stretch {
    pub len: u64,
    pub sum: i64,
    pub best_start: i64,
    pub best_end: i64,
    pub best: i64,
}

impl Stretch {
    pub fn of(number: i64) -> Self {
        Self { len: 1, sum: number, best_start: number, best_end: number, best: number }
    }
}

/// Makes a stretch of each number.
#[derive(Clone, Copy)]
pub struct ToStretch;

impl Function for ToStretch {
    type Input = i64;
    type Output = Stretch;

    fn call(&self, number: i64) -> Stretch {
        Stretch::of(number)
    }
}

/// Two stretches, end to end.
#[derive(Clone, Copy)]
pub struct Join;

impl Operator for Join {
    type Item = Stretch;

    fn apply(&self, left: Stretch, right: Stretch) -> Stretch {
        Stretch {
            len: left.len + right.len,
            sum: left.sum + right.sum,
            best_start: left.best_start.max(left.sum + right.best_start),
            best_end: right.best_end.max(left.best_end + right.sum),
            best: left.best.max(right.best).max(left.best_end + right.best_start),
        }
    }
}

/// The sum of `u32`, written again to be timed beside the shipped one.
#[derive(Clone, Copy)]
pub struct Add;

impl Operator for Add {
    type Item = u32;

    fn apply(&self, left: u32, right: u32) -> u32 {
        left.wrapping_add(right)
    }
}
