//! Holes, as lines that the loader replaces. Words pass through the registers `%hole0` and up,
//! which it declares, so a hole means the same however the compiler arranges the code around it.

use core::mem::MaybeUninit;

use super::ptx;
use crate::simt::{Words, word_count};

/// Repeats a statement for each register, whose number must be a literal.
macro_rules! each_register {
    ($statement:ident) => {
        each_register!($statement: 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25
            26 27 28 29 30 31 32 33 34 35 36 37 38 39)
    };
    ($statement:ident: $($register:literal)*) => {{ $($statement!($register);)* }};
}

#[inline(always)]
pub fn set_hole_registers<T: Copy>(value: T) {
    let words = Words::of(value);
    macro_rules! set {
        ($register:literal) => {
            if const { $register < word_count::<T>() } {
                ptx!(concat!("mov.b32 %hole", $register, ", {};"), in(reg32) words.get($register * 4, 4),
                     options(nomem, nostack));
            }
        };
    }
    each_register!(set);
}

#[inline(always)]
pub fn hole_registers<T: Copy>() -> T {
    let mut words = Words::<T>::unwritten();
    macro_rules! get {
        ($register:literal) => {
            if const { $register < word_count::<T>() } {
                let word: MaybeUninit<u32>;
                ptx!(concat!("mov.b32 {}, %hole", $register, ";"), out(reg32) word, options(nomem, nostack));
                words.set($register * 4, 4, word);
            }
        };
    }
    each_register!(get);
    // SAFETY: only plain words are asked for, of which any bits are valid.
    unsafe { words.value() }
}

#[inline(always)]
pub fn hole<const HOLE: u32, I: Copy, O: Copy>(input: I) -> O {
    set_hole_registers(input);
    ptx!("hole {};", const HOLE, options(nostack));
    hole_registers()
}
