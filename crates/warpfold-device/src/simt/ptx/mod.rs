//! The instructions of a GPU, as inline PTX.

mod atomic;
pub mod float;
mod holes;
pub mod mailbox;
mod memory;
mod threads;

pub use atomic::*;
pub use holes::*;
pub use memory::*;
pub use threads::*;

/// One `asm!` statement.
macro_rules! ptx {
    ($($arguments:tt)*) => {
        // SAFETY: the instruction touches only its operands and the memory that they address,
        // which whoever launched the kernel vouches for.
        unsafe { core::arch::asm!($($arguments)*) }
    };
}
use ptx;

#[inline(always)]
pub fn f16_to_f32(bits: u16) -> f32 {
    let value: f32;
    ptx!("cvt.f32.f16 {}, {};", out(reg32) value, in(reg16) bits, options(pure, nomem, nostack));
    value
}

#[inline(always)]
pub fn f32_to_f16(value: f32) -> u16 {
    let bits: u16;
    ptx!("cvt.rn.f16.f32 {}, {};", out(reg16) bits, in(reg32) value, options(pure, nomem, nostack));
    bits
}

#[inline(always)]
pub fn probe(_: &'static str, _: u64) {}

/// At the top of a loop's body, keeps `ptxas` from spending code and registers on unrolling it.
#[inline(always)]
pub fn keep_rolled() {
    ptx!(".pragma \"nounroll\";", options(nomem, nostack));
}

/// Has the loader hold the kernel to `MOST` registers a thread, where `ptxas` would take so many that few
/// warps fit on a multiprocessor. The directive cannot stand in a kernel's body, so this leaves a name
/// that the loader looks for.
#[inline(always)]
pub fn limit_registers<const MOST: u32>() {
    ptx!("{{ .reg .b32 warpfold_registers_{}; }}", const MOST, options(nomem, nostack));
}
