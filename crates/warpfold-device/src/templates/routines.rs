//! The functions that a filling may call. Each is compiled as a kernel, whose body the loader pastes
//! into the filling; the interpreter calls it. So each is written once, in plain Rust.

use super::hole::{halves, whole};
use crate::grid::Indices;
use crate::simt::{hole_registers, set_hole_registers};
use crate::thread::partition_point;
use crate::{Block, Global, Kernel, math};

/// A routine's arguments, 64-bit ones as two words.
pub type RoutineWords = [u32; 12];

macro_rules! routines {
    ($($(#[$doc:meta])* $name:ident($($argument:ident: $type:ty),*) => $result:expr;)*) => {
        /// A function from some words to at most four.
        #[repr(u32)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Routine {
            $($(#[$doc])* $name,)*
        }

        impl Routine {
            pub const ALL: &[Self] = &[$(Self::$name),*];

            /// # Safety
            /// Arguments that are addresses are as the routine's description says.
            #[cfg_attr(target_arch = "nvptx64", inline(always))]
            pub unsafe fn call(self, words: &RoutineWords) -> [u32; 4] {
                let mut next = 0;
                match self {
                    $(Self::$name => {
                        $(let $argument = <$type>::take(words, &mut next);)*
                        $result.give()
                    })*
                }
            }
        }
    };
}

routines! {
    Exp32(x: f32) => math::exp(x);
    Exp64(x: f64) => math::exp(x);
    ExpM32(x: f32) => math::exp_m1(x);
    ExpM64(x: f64) => math::exp_m1(x);
    Ln32(x: f32) => math::ln(x);
    Ln64(x: f64) => math::ln(x);
    LnP32(x: f32) => math::ln_1p(x);
    LnP64(x: f64) => math::ln_1p(x);
    Pow32(x: f32, y: f32) => math::pow(x, y);
    Pow64(x: f64, y: f64) => math::pow(x, y);
    Tanh32(x: f32) => math::tanh(x);
    Tanh64(x: f64) => math::tanh(x);
    Sin32(x: f32) => math::sin(x);
    Sin64(x: f64) => math::sin(x);
    Cos32(x: f32) => math::cos(x);
    Cos64(x: f64) => math::cos(x);
    ExpApprox(x: f32) => math::exp_approx(x);
    LnApprox(x: f32) => math::ln_approx(x);
    /// 128 random bits of a seed and an index, and more for each `draw`.
    Philox(seed: u64, low: u32, high: u32, draw: u32) => math::philox(seed, [low, high, draw, 0]);
    /// How many of the `len` ascending indices at `address` are at most `target`. They are 64 bits
    /// wide if `bytes` is 8, and else 32.
    Search(address: u64, len: u64, target: u64, guess: u64, bytes: u32) =>
        search(address, bytes, len, target, guess);
    /// [`Faults::report`](crate::grid::Faults::report), with the three fields of the handle first.
    Report(record: u64, call: u64, check: u64, position: u64, found: u64, expected: u64) =>
        report([record, call, check], position, found, expected);
}

/// The kernel that holds routine number `N`. It is never launched, and has a byte only because libNVVM
/// refuses a parameter of no size.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct RoutineBody<const N: u32>(u8);

impl<const N: u32> Kernel for RoutineBody<N> {
    #[inline(always)]
    fn run(&self, _: &Block) {
        // SAFETY: the filling that this is pasted into vouches for the arguments.
        set_hole_registers(unsafe { const { Routine::ALL[N as usize] }.call(&hole_registers()) });
    }
}

/// Gallops from `guess`, so that a good one costs two loads. Wrong indices cannot lead it out of bounds.
#[inline(always)]
fn search(address: u64, bytes: u32, len: u64, target: u64, guess: u64) -> u64 {
    let array = Global::<u64>::at(address);
    let indices = if bytes == 8 { Indices::u64(array) } else { Indices::u32(array.cast()) };
    let before = |at| indices.load(at) <= target;
    let (mut start, mut end, mut step) = (guess.min(len), guess.min(len), 1);
    while end < len && before(end) {
        (start, end, step) = (end + 1, len.min(end + step), 2 * step);
    }
    while start > 0 && !before(start - 1) {
        (start, end, step) = (start.saturating_sub(step), start - 1, 2 * step);
    }
    partition_point(start..end, before)
}

#[inline(always)]
fn report([record, call, check]: [u64; 3], position: u64, found: u64, expected: u64) -> [u32; 4] {
    crate::grid::faults::faults(Global::at(record), call, check).report(position, found, expected);
    [0; 4]
}

/// A value that passes in words.
trait Passed {
    fn take(words: &RoutineWords, next: &mut usize) -> Self;
}

trait Returned {
    fn give(self) -> [u32; 4];
}

impl Passed for u32 {
    #[inline(always)]
    fn take(words: &RoutineWords, next: &mut usize) -> Self {
        *next += 1;
        words[*next - 1]
    }
}

impl Passed for u64 {
    #[inline(always)]
    fn take(words: &RoutineWords, next: &mut usize) -> Self {
        whole([u32::take(words, next), u32::take(words, next)])
    }
}

impl Returned for u64 {
    #[inline(always)]
    fn give(self) -> [u32; 4] {
        let [low, high] = halves(self);
        [low, high, 0, 0]
    }
}

impl Returned for [u32; 4] {
    #[inline(always)]
    fn give(self) -> Self {
        self
    }
}

macro_rules! floats {
    ($($float:ty: $bits:ty),*) => {$(
        impl Passed for $float {
            #[inline(always)]
            fn take(words: &RoutineWords, next: &mut usize) -> Self {
                Self::from_bits(<$bits>::take(words, next))
            }
        }

        impl Returned for $float {
            #[inline(always)]
            fn give(self) -> [u32; 4] {
                u64::from(self.to_bits()).give()
            }
        }
    )*};
}

floats!(f32: u32, f64: u64);
