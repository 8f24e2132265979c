//! Functions that call all of `math`.

use core::marker::PhantomData;

use warpfold_device::math::{self, Float};
use warpfold_device::sources::Function;

/// Every function whose bits are the same everywhere.
#[derive(Clone, Copy, Debug, Default)]
pub struct Exact<T>(PhantomData<T>);

impl<T: Float> Function for Exact<T> {
    type Input = [T; 3];
    type Output = [T; 12];

    fn call(&self, [x, y, z]: [T; 3]) -> [T; 12] {
        [
            math::mul_add(x, y, z),
            math::sqrt(x),
            math::floor(x),
            math::ceil(x),
            math::exp(x),
            math::exp_m1(x),
            math::ln(x),
            math::ln_1p(x),
            math::pow(x, y),
            math::tanh(x),
            math::sin(x),
            math::cos(x),
        ]
    }
}

/// `exp_approx` of the first number, and `ln_approx` of the second.
#[derive(Clone, Copy, Debug)]
pub struct Approximate;

impl Function for Approximate {
    type Input = [f32; 2];
    type Output = [f32; 2];

    fn call(&self, [x, y]: [f32; 2]) -> [f32; 2] {
        [math::exp_approx(x), math::ln_approx(y)]
    }
}

/// The random bits of a counter under this key.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Philox(pub u64);

impl Function for Philox {
    type Input = [u32; 4];
    type Output = [u32; 4];

    fn call(&self, counter: [u32; 4]) -> [u32; 4] {
        math::philox(self.0, counter)
    }
}
