//! Holes, as calls to an interpreter.

use core::cell::Cell;

use super::memory::{load_global, load_shared, store_global, store_shared};

/// The words that pass into and out of a hole.
pub type Registers = [u32; 40];

type Filling<'a> = dyn Fn(u32, &mut Registers) + 'a;

std::thread_local! {
    static FILLING: Cell<Option<*const Filling<'static>>> = const { Cell::new(None) };
}

/// Runs `launch`, whose kernel calls `filling` with the number and the registers of each hole.
pub fn with_filling<R>(filling: &Filling, launch: impl FnOnce() -> R) -> R {
    struct Restore(Option<*const Filling<'static>>);

    impl Drop for Restore {
        fn drop(&mut self) {
            FILLING.set(self.0);
        }
    }

    // SAFETY: only the lifetime changes, and the pointer is taken back before that ends.
    let filling =
        unsafe { core::mem::transmute::<*const Filling, *const Filling<'static>>(filling) };
    let _restore = Restore(FILLING.replace(Some(filling)));
    launch()
}

pub(crate) fn hole<const HOLE: u32, I: Copy, O: Copy>(input: I) -> O {
    const { assert!(size_of::<I>() <= size_of::<Registers>()) };
    const { assert!(size_of::<O>() <= size_of::<Registers>()) };
    let filling = FILLING.get().expect("a template is launched with a filling");
    let mut registers: Registers = [0; _];
    // SAFETY: both types are plain words that fit the registers, and `with_filling` is running.
    unsafe {
        registers.as_mut_ptr().cast::<I>().write_unaligned(input);
        (*filling)(HOLE, &mut registers);
        registers.as_ptr().cast::<O>().read_unaligned()
    }
}

pub(crate) fn set_hole_registers<T: Copy>(_: T) {
    unreachable!("the interpreter calls routines, and does not launch them");
}

pub(crate) fn hole_registers<T: Copy>() -> T {
    unreachable!("the interpreter calls routines, and does not launch them");
}

/// An address that a filling reads or writes.
#[derive(Clone, Copy, Debug)]
pub enum Address {
    Global(u64),
    Shared(u32),
}

/// Runs `$body` with `$bits` as the unsigned type of `$bytes` bytes.
macro_rules! by_size {
    ($bytes:expr, $bits:ident => $body:expr) => {
        by_size!(@ $bytes, $bits, $body, 1 u8, 2 u16, 4 u32, 8 u64, _ u128)
    };
    (@ $bytes:expr, $bits:ident, $body:expr, $($size:tt $type:ty),*) => {
        match $bytes {
            $($size => {
                type $bits = $type;
                $body
            })*
        }
    };
}

impl Address {
    /// Reads 1, 2, 4, 8 or 16 bytes in one access.
    ///
    /// # Safety
    /// As for [`Global::from_address`](crate::Global::from_address).
    #[allow(clippy::useless_conversion, reason = "it is useless for only one of the sizes")]
    pub unsafe fn load(self, bytes: usize) -> u128 {
        by_size!(bytes, Bits => u128::from(match self {
            Self::Global(address) => load_global::<Bits, true>(address),
            Self::Shared(address) => load_shared::<Bits>(address),
        }))
    }

    /// Writes the low bytes of `bits` as [`load`](Self::load) reads them.
    ///
    /// # Safety
    /// As for [`load`](Self::load).
    pub unsafe fn store(self, bytes: usize, bits: u128) {
        by_size!(bytes, Bits => match self {
            Self::Global(address) => store_global::<Bits, true>(address, bits as Bits),
            Self::Shared(address) => store_shared(address, bits as Bits),
        })
    }
}
