//! Host addresses in a value that is copied to the device. They work on the emulator alone.
//!
//! Stable Rust has no bound that rules out references, so the value's words are examined. One that
//! is an address may still be padding, with whatever was there before. It is certain to be a pointer
//! if it is the word that `Option` uses to mark `None`, by a zero.

use std::any::type_name;
use std::collections::BTreeSet;
use std::hint::black_box;
use std::io::Write;
use std::mem::MaybeUninit;
use std::sync::{Mutex, PoisonError};

use super::Call;
use crate::memory::frozen_bytes;
use crate::{Error, Result, Runtime};

/// How far the program's code and statics lie from each other, at most.
const PROGRAM_BYTES: u64 = 1 << 30;

/// The types that have been warned of.
static WARNED: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());

#[derive(Debug, PartialEq)]
enum Finding {
    Certain { offset: usize },
    Likely { offset: usize },
}

impl Call<'_> {
    /// On the emulator, refuses a `value` that holds a host address, or warns of a likely one.
    pub(crate) fn expect_no_host_address<F: Copy>(
        &self,
        name: &'static str,
        value: F,
    ) -> Result<()> {
        let device = self.stream.device();
        if device.info().runtime != Runtime::Emulator {
            return Ok(());
        }
        let describe = |offset| {
            let name = type_name::<F>();
            format!(
                "a host address at byte {offset} of {name}, such as a reference or a function pointer, which a GPU cannot follow: hold the data by value"
            )
        };
        match find(value, |address| device.backend().reaches_host_memory_at(address)) {
            Some(Finding::Certain { offset }) => {
                return Err(Error::invalid(name, format!("holds {}", describe(offset))));
            }
            Some(Finding::Likely { offset })
                if WARNED
                    .lock()
                    .unwrap_or_else(PoisonError::into_inner)
                    .insert(type_name::<F>()) =>
            {
                // Not `eprintln!`, which a test that passes would hide.
                _ = writeln!(
                    std::io::stderr(),
                    "warpfold: warning: unless that is padding, the {name} holds {}",
                    describe(offset)
                );
            }
            _ => {}
        }
        Ok(())
    }
}

fn find<F: Copy>(value: F, is_host_address: impl Fn(u64) -> bool) -> Option<Finding> {
    let words = if align_of::<F>() >= 8 { size_of::<F>() / 8 } else { 0 };
    let mut likely = None;
    for index in 0..words {
        let (address, offset) = (word(&value, index), 8 * index);
        if !is_host_address(address) {
            continue;
        }
        let marks_none = |bits| is_none_with(value, index, bits);
        if marks_none(0) && !marks_none(1 << 40) {
            return Some(Finding::Certain { offset });
        }
        // Any other word that marks `None` holds a `bool` or a tag, and padding after it.
        let in_program = address.abs_diff((&raw const WARNED).addr() as u64) < PROGRAM_BYTES;
        if in_program && !marks_none(word(&None::<F>, index)) {
            likely.get_or_insert(Finding::Likely { offset });
        }
    }
    likely
}

/// The bits that lie in memory at word `index` of `value`, which has so many aligned words.
fn word<T>(value: &T, index: usize) -> u64 {
    bytemuck::pod_read_unaligned(&frozen_bytes(value)[8 * index..][..8])
}

/// Whether `value`, with its word `index` set to `bits`, has the bytes of an `Option`'s `None`.
fn is_none_with<F: Copy>(value: F, index: usize, bits: u64) -> bool {
    if size_of::<Option<F>>() != size_of::<F>() {
        return false;
    }
    let mut option = MaybeUninit::new(Some(value));
    // SAFETY: the word is within the option, of which only the discriminant is then read.
    #[allow(clippy::redundant_pattern_matching, reason = "`is_none` would make a reference to it")]
    unsafe {
        option.as_mut_ptr().cast::<u64>().add(index).write(bits);
        matches!(*black_box(option.as_ptr()), None)
    }
}

#[cfg(test)]
#[cfg(target_os = "linux")]
mod tests {
    use std::num::{NonZeroU8, NonZeroU64};

    use super::Finding::{Certain, Likely};
    use super::*;
    use crate::Device;

    static TABLE: [u32; 3] = [1, 2, 3];

    #[repr(C)]
    #[derive(Clone, Copy)]
    struct Pair<A, B>(A, B);

    fn finding<F: Copy>(value: F) -> Option<Finding> {
        let device = Device::emulator().unwrap();
        find(value, |address| device.backend().reaches_host_memory_at(address))
    }

    #[test]
    fn references_and_function_pointers_are_found() {
        assert_eq!(finding(&TABLE[..]), Some(Certain { offset: 0 }));
        assert_eq!(finding(Pair(7_u32, "text")), Some(Certain { offset: 8 }));
        assert_eq!(finding(u32::isqrt as fn(u32) -> u32), Some(Certain { offset: 0 }));
        assert_eq!(finding(Pair(true, &TABLE)), Some(Likely { offset: 8 }));
        assert_eq!(finding(Some(&TABLE)), Some(Likely { offset: 0 }));
    }

    #[test]
    fn numbers_and_a_flag_with_an_old_address_in_its_padding_are_not() {
        /// A `Pair` whose first word is an address in the program, but for its lowest byte.
        fn padded<A: Copy>(first: u8) -> Pair<A, u64> {
            let words = [(&raw const TABLE).addr() as u64 & !0xff | u64::from(first), 5];
            // SAFETY: `first` is a valid `A`, which is one byte.
            unsafe { std::mem::transmute_copy(&words) }
        }
        assert_eq!(finding(padded::<bool>(1)), None);
        assert_eq!(finding(padded::<NonZeroU8>(1)), None);
        assert_eq!(finding(Pair(NonZeroU64::MAX, [0.5, 1e300])), None);
    }
}
