//! The float instructions that `core` has no operator for.

use super::ptx;

macro_rules! instruction {
    ($function:ident($($operand:ident),+): $type:ty, $class:ident, $instruction:literal) => {
        #[inline(always)]
        pub fn $function($($operand: $type),+) -> $type {
            let value: $type;
            ptx!($instruction, out($class) value, $(in($class) $operand,)+ options(pure, nomem, nostack));
            value
        }
    };
}

// `mad.rn` is `fma.rn` by another name, so any `fma` in a module is one that the compiler made.
instruction!(mul_add_f32(a, b, c): f32, reg32, "mad.rn.f32 {}, {}, {}, {};");
instruction!(mul_add_f64(a, b, c): f64, reg64, "mad.rn.f64 {}, {}, {}, {};");
instruction!(sqrt_f32(x): f32, reg32, "sqrt.rn.f32 {}, {};");
instruction!(sqrt_f64(x): f64, reg64, "sqrt.rn.f64 {}, {};");
instruction!(floor_f32(x): f32, reg32, "cvt.rmi.f32.f32 {}, {};");
instruction!(floor_f64(x): f64, reg64, "cvt.rmi.f64.f64 {}, {};");
instruction!(ceil_f32(x): f32, reg32, "cvt.rpi.f32.f32 {}, {};");
instruction!(ceil_f64(x): f64, reg64, "cvt.rpi.f64.f64 {}, {};");
instruction!(exp2_approx(x): f32, reg32, "ex2.approx.ftz.f32 {}, {};");
instruction!(log2_approx(x): f32, reg32, "lg2.approx.f32 {}, {};");
