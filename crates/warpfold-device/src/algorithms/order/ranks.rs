//! The ranks that a call asks of each segment, and its results for them.

use super::keys::by_bytes;
use super::{OrderedKeys, Radix};
use crate::grid::{Faults, Length};
use crate::simt::{Global, opaque};
use crate::thread::each;

/// The most ranks in one launch.
pub const MAX_RANKS: usize = 8;

/// Some quantiles, or else the `k`-th key.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct WantedRanks {
    pub is_kth: bool,
    pub k: Length,
    pub no_kth: Faults,
    pub fractions: [f64; MAX_RANKS],
    pub count: u32,
    /// Of `f64`, or of keys, with those of a segment `stride` after those of the one before.
    pub output: Global<u8>,
    pub stride: u64,
}

/// Where a result lies: `beyond` of the way from the key of `rank` to the next.
#[derive(Clone, Copy)]
pub(super) struct Between {
    pub rank: u64,
    pub beyond: f64,
}

/// The keys that a result is made from.
#[derive(Clone, Copy)]
pub(super) struct Neighbours<W> {
    pub low: W,
    pub high: W,
    /// The last of the segment.
    pub last: W,
}

impl WantedRanks {
    /// Nothing if a segment of `len` items has no such rank.
    #[inline(always)]
    pub(super) fn place(&self, len: u64, nth: u32) -> Option<Between> {
        if self.is_kth {
            let rank = self.k.get().wrapping_sub(1);
            return (rank < len).then_some(Between { rank, beyond: 0.0 });
        }
        let mut fraction = 0.0;
        each(&self.fractions, |step, it| {
            fraction = if step == nth { opaque(it) } else { fraction }
        });
        let last = len.checked_sub(1)?;
        let exact = fraction * last as f64;
        let rank = last.min(exact as u64);
        Some(Between { rank, beyond: if rank == last { 0.0 } else { exact - rank as f64 } })
    }

    /// For a segment that has no such rank.
    #[inline(always)]
    pub(super) fn write_missing(&self, (segment, nth): (u64, u32), len: u64) {
        if self.is_kth {
            self.no_kth.report(segment, self.k.get(), len);
        } else {
            self.output.cast().store(segment * self.stride + u64::from(nth), f64::NAN);
        }
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(super) fn write<W: Radix>(
        &self,
        keys: &OrderedKeys<W>,
        (segment, nth): (u64, u32),
        beyond: f64,
        Neighbours { low, high, last }: Neighbours<W>,
    ) {
        let to = segment * self.stride + u64::from(nth);
        if self.is_kth {
            return by_bytes!(keys.bytes, W, Bits => self.output.cast().store(to, keys.bits_of(low) as Bits));
        }
        let value = interpolate(keys.value_of(low), keys.value_of(high), beyond);
        self.output.cast().store(to, if keys.is_nan(last) { f64::NAN } else { value });
    }
}

/// As NumPy does, but for infinities, which it turns into NaN.
#[inline(always)]
fn interpolate(low: f64, high: f64, beyond: f64) -> f64 {
    let gap = high - low;
    if beyond == 0.0 || low == high {
        low
    } else if beyond == 0.5 || !gap.is_finite() {
        low * (1.0 - beyond) + high * beyond
    } else if beyond < 0.5 {
        low + gap * beyond
    } else {
        high - gap * (1.0 - beyond)
    }
}
