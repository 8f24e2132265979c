//! Atomics and fences. `core`'s own lose their ordering on the way to PTX.

use core::mem::MaybeUninit;

use super::ptx;
use crate::simt::update::Update;

pub trait AtomicAdd {
    fn add_global(address: u64, amount: Self) -> Self;
    fn add_shared(address: u32, amount: Self) -> Self;
}

pub trait Atomic {
    fn load_relaxed(address: u64) -> Self;
    fn store_relaxed(address: u64, value: Self);
    fn compare_exchange_global(address: u64, expected: Self, new: Self) -> Self;
    fn compare_exchange_shared(address: u32, expected: Self, new: Self) -> Self;
    fn update_global(update: Update, address: u64, value: Self) -> Self;
    fn update_shared(update: Update, address: u32, value: Self) -> Self;
}

/// Runs an instruction whose first operand is its result.
macro_rules! fetch {
    ([$($instruction:expr),*], $class:ident, $($operands:tt)*) => {{
        let old;
        ptx!(concat!($($instruction),*), out($class) old, $($operands)*, options(nostack));
        old
    }};
}

macro_rules! addends {
    ($($type:ty: $suffix:literal, $class:ident;)*) => {$(
        impl AtomicAdd for $type {
            #[inline(always)]
            fn add_global(address: u64, amount: Self) -> Self {
                fetch!(["atom.relaxed.gpu.global.add.", $suffix, " {}, [{}], {};"], $class,
                       in(reg64) address, in($class) amount)
            }

            #[inline(always)]
            fn add_shared(address: u32, amount: Self) -> Self {
                fetch!(["atom.relaxed.cta.shared.add.", $suffix, " {}, [{}], {};"], $class,
                       in(reg32) address, in($class) amount)
            }
        }
    )*};
}

addends! {
    u32: "u32", reg32;
    i32: "u32", reg32;
    f32: "f32", reg32;
    u64: "u64", reg64;
    i64: "u64", reg64;
    f64: "f64", reg64;
}

/// The instructions that global and shared memory both have.
macro_rules! in_space {
    ($exchange:ident, $update:ident, $atom:literal, $address:ty, $at:ident, $sign:literal, $bits:literal, $class:ident) => {
        #[inline(always)]
        fn $exchange(address: $address, expected: Self, new: Self) -> Self {
            fetch!([$atom, "cas.b", $bits, " {}, [{}], {}, {};"], $class,
                   in($at) address, in($class) expected, in($class) new)
        }

        #[inline(always)]
        fn $update(update: Update, address: $address, value: Self) -> Self {
            macro_rules! atom {
                ($operation:expr) => {
                    fetch!([$atom, $operation, $bits, " {}, [{}], {};"], $class,
                           in($at) address, in($class) value)
                };
            }
            match update {
                Update::Swap => atom!("exch.b"),
                Update::And => atom!("and.b"),
                Update::Or => atom!("or.b"),
                Update::Xor => atom!("xor.b"),
                Update::Min => atom!(concat!("min.", $sign)),
                Update::Max => atom!(concat!("max.", $sign)),
            }
        }
    };
}

macro_rules! words {
    ($($type:ty: $sign:literal, $bits:literal, $class:ident;)*) => {$(
        impl Atomic for $type {
            #[inline(always)]
            fn load_relaxed(address: u64) -> Self {
                fetch!(["ld.relaxed.gpu.global.b", $bits, " {}, [{}];"], $class, in(reg64) address)
            }

            #[inline(always)]
            fn store_relaxed(address: u64, value: Self) {
                ptx!(concat!("st.relaxed.gpu.global.b", $bits, " [{}], {};"),
                     in(reg64) address, in($class) value, options(nostack));
            }

            in_space!(compare_exchange_global, update_global, "atom.relaxed.gpu.global.", u64, reg64,
                      $sign, $bits, $class);
            in_space!(compare_exchange_shared, update_shared, "atom.relaxed.cta.shared.", u32, reg32,
                      $sign, $bits, $class);
        }
    )*};
}

words! {
    u32: "u", "32", reg32;
    i32: "s", "32", reg32;
    u64: "u", "64", reg64;
    i64: "s", "64", reg64;
}

// One 64-bit access each: the halves of a vector access need not be seen together.
#[inline(always)]
pub fn store_tagged(address: u64, payload: MaybeUninit<u32>, tag: u32) {
    ptx!(
        "{{ .reg .b64 w; mov.b64 w, {{{1}, {2}}}; st.relaxed.gpu.global.b64 [{0}], w; }}",
        in(reg64) address, in(reg32) payload, in(reg32) tag, options(nostack)
    );
}

#[inline(always)]
pub fn load_tagged(address: u64) -> (MaybeUninit<u32>, u32) {
    let (payload, tag): (MaybeUninit<u32>, u32);
    ptx!(
        "{{ .reg .b64 w; ld.relaxed.gpu.global.b64 w, [{2}]; mov.b64 {{{0}, {1}}}, w; }}",
        out(reg32) payload, out(reg32) tag, in(reg64) address, options(nostack)
    );
    (payload, tag)
}

#[inline(always)]
pub fn fence() {
    ptx!("fence.acq_rel.gpu;", options(nostack));
}
