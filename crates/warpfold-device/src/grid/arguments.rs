//! Kernel arguments that the host need not know: values and lengths that an earlier kernel left
//! on the device, and indices whose type is chosen at run time.

use core::mem::MaybeUninit;

use super::faults::{Faults, faults};
use crate::simt::Global;

/// A value from the host, a value in device memory, or none.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Operand<T: Copy> {
    stored: Global<T>,
    value: MaybeUninit<T>,
    has_value: bool,
}

impl<T: Copy> Operand<T> {
    /// No value.
    pub const NONE: Self =
        Self { stored: Global::at(0), value: MaybeUninit::uninit(), has_value: false };

    /// A value that the host knows.
    #[inline(always)]
    pub fn value(value: T) -> Self {
        Self { value: MaybeUninit::new(value), has_value: true, ..Self::NONE }
    }

    /// A value that is read when the kernel runs.
    #[doc(hidden)]
    pub fn stored(stored: Global<T>) -> Self {
        Self { stored, ..Self::NONE }
    }

    /// The value, if there is one.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn get(&self) -> Option<T> {
        if self.has_value {
            // SAFETY: `has_value` is set only together with `value`.
            Some(unsafe { self.value.assume_init() })
        } else if self.stored.is_null() {
            None
        } else {
            Some(self.stored.load(0))
        }
    }

    /// The same operand with its value read, to be asked for many times.
    #[inline(always)]
    #[must_use]
    pub fn loaded(&self) -> Self {
        self.get().map_or(Self::NONE, Self::value)
    }
}

/// A number of items: a capacity that the host knows, and perhaps a count on the device within it.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Length {
    capacity: u64,
    count: Global<u64>,
    too_long: Faults,
}

impl Length {
    /// A length that the host knows.
    pub fn exact(len: u64) -> Self {
        Self::counted(len, Global::at(0), faults(Global::at(0), 0, 0))
    }

    /// A length that is read when the kernel runs. One above `capacity` is reported and cut.
    #[doc(hidden)]
    pub fn counted(capacity: u64, count: Global<u64>, too_long: Faults) -> Self {
        Self { capacity, count, too_long }
    }

    /// The most that the length can be.
    #[inline(always)]
    pub fn capacity(&self) -> u64 {
        self.capacity
    }

    /// Whether the length is the capacity, with no count on the device.
    pub fn is_exact(&self) -> bool {
        self.count.is_null()
    }

    /// The count on the device, or null.
    pub(crate) fn count(&self) -> Global<u64> {
        self.count
    }

    /// The length.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn get(&self) -> u64 {
        if self.count.is_null() {
            return self.capacity;
        }
        let count = self.count.load(0);
        if count > self.capacity {
            self.too_long.report(0, count, self.capacity);
        }
        count.min(self.capacity)
    }

    /// The same, once [`get`](Self::get) has reported what there is to report.
    #[inline(always)]
    pub(crate) fn reread(&self) -> u64 {
        if self.count.is_null() { self.capacity } else { self.count.load(0).min(self.capacity) }
    }
}

/// An array of 32- or 64-bit indices, so that one kernel serves every index type.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Indices {
    pub(crate) address: Global<u8>,
    /// The sign bit of a signed 32-bit type, else zero.
    sign: u32,
    pub(crate) wide: bool,
}

/// The two halves of one of some [`Indices`], of which a narrow one has only the first.
#[derive(Clone, Copy)]
pub(crate) struct RawIndex(pub [u32; 2]);

impl Indices {
    pub(crate) const NONE: Self = Self { address: Global::at(0), sign: 0, wide: false };

    /// An array of `u32`. A null one stands for an array left out.
    pub fn u32(array: Global<u32>) -> Self {
        Self { address: array.cast(), ..Self::NONE }
    }

    /// An array of `i32`. Negative values are read as `i64` would be: above 2^63.
    pub fn i32(array: Global<i32>) -> Self {
        Self { address: array.cast(), sign: 1 << 31, wide: false }
    }

    /// An array of `u64`, or of `i64`.
    pub fn u64(array: Global<u64>) -> Self {
        Self { address: array.cast(), sign: 0, wide: true }
    }

    /// Whether the array was left out.
    #[inline(always)]
    pub fn is_none(&self) -> bool {
        self.address.is_null()
    }

    /// Reads one index.
    #[inline(always)]
    pub fn load(&self, at: u64) -> u64 {
        if self.wide {
            self.address.cast::<u64>().load(at)
        } else {
            u64::from(self.address.cast::<u32>().load(at) ^ self.sign)
                .wrapping_sub(self.sign.into())
        }
    }

    /// Reads one index of an array that is known to be of 64 bits.
    #[inline(always)]
    pub(crate) fn load_wide(&self, at: u64) -> u64 {
        self.address.cast().load(at)
    }

    /// Starts reading one index. Nothing waits for it before [`widen`](Self::widen).
    #[inline(always)]
    pub(crate) fn load_raw(&self, at: u64) -> RawIndex {
        let words = self.address.cast::<u32>().skip(at << u32::from(self.wide));
        RawIndex([words.load(0), words.load(self.wide.into())])
    }

    #[inline(always)]
    pub(crate) fn widen(&self, RawIndex([low, high]): RawIndex) -> u64 {
        let high = if self.wide { high } else { ((low & self.sign).cast_signed() >> 31) as u32 };
        u64::from(high) << 32 | u64::from(low)
    }

    /// Reads four indices, with all four loads in flight together.
    #[inline(always)]
    pub(crate) fn load_four(&self, [a, b, c, d]: [u64; 4]) -> [u64; 4] {
        if self.wide {
            let array = self.address.cast::<u64>();
            return [array.load(a), array.load(b), array.load(c), array.load(d)];
        }
        let narrow = Self { wide: false, ..*self };
        [narrow.load(a), narrow.load(b), narrow.load(c), narrow.load(d)]
    }

    /// Writes one index, which must fit the array's type.
    #[inline(always)]
    pub fn store(&self, at: u64, index: u64) {
        if self.wide {
            self.address.cast::<u64>().store(at, index);
        } else {
            self.address.cast::<u32>().store(at, index as u32);
        }
    }
}
