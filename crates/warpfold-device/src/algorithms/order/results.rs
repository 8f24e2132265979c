//! Writing keys, values and indices in the order of their rows.

use core::mem::MaybeUninit;

use super::keys::by_bytes;
use super::{OrderedKeys, Radix};
use crate::grid::Indices;
use crate::simt::{Block, Global, keep_rolled, opaque, rolled};
use crate::thread::{each, unrolled};

/// Values that go where their keys do. They move by size alone.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct MovedValues {
    pub(crate) from: Global<u8>,
    pub(crate) to: Global<u8>,
    /// A value is `pieces` accesses of `piece_bytes`.
    pub(crate) pieces: u32,
    pub(crate) piece_bytes: u32,
}

impl MovedValues {
    pub const NONE: Self =
        Self { from: Global::at(0), to: Global::at(0), pieces: 0, piece_bytes: 1 };

    pub fn new(from: Global<u8>, to: Global<u8>, bytes: u32) -> Self {
        let piece_bytes =
            1 << ((from.address() | to.address()) as u32 | bytes | 8).trailing_zeros();
        Self { from, to, pieces: bytes / piece_bytes, piece_bytes }
    }

    /// Copies value `from(step)` to `to(step)` for each step that `exists`, with all loads in flight together.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(crate) fn copy<const N: usize>(
        &self,
        exists: impl Fn(u32) -> bool,
        from: impl Fn(u32) -> u64,
        to: impl Fn(u32) -> u64,
    ) {
        let bytes = u64::from(self.pieces * self.piece_bytes);
        let place = |array: Global<u8>, index: u64| array.skip(index.wrapping_mul(bytes));
        let mut places: [_; N] =
            unrolled(|step| (place(self.from, from(step)), place(self.to, to(step))));
        rolled(self.pieces, |_| {
            by_bytes!(self.piece_bytes, u64, Bits => {
                let load = |step| match exists(step) {
                    true => places[step as usize].0.cast().load(0),
                    false => MaybeUninit::<Bits>::zeroed(),
                };
                each(&unrolled::<_, N>(load), |step, value| {
                    if exists(step) {
                        places[step as usize].1.cast().store(0, value);
                    }
                });
            });
            let next = |place: Global<u8>| place.skip(self.piece_bytes.into());
            places =
                unrolled(|step| (next(places[step as usize].0), next(places[step as usize].1)));
        });
    }
}

/// The outputs of a call. Those that are not wanted are null.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct OrderResults {
    pub keys: Global<u8>,
    pub values: MovedValues,
    pub indices: Indices,
}

/// A key that has found its place.
#[derive(Clone, Copy)]
pub(super) struct Placed<W> {
    pub radix: W,
    /// Its index in the input, and in its segment.
    pub source: u64,
    pub index: u64,
    /// Its place in the output, from the first that is being written.
    pub rank: u32,
}

impl OrderResults {
    /// Writes `placed(nth)`, for `own` and each `own + step * stride` that is below `len`. Ranks count
    /// from `first`.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(super) fn write<W: Radix, const N: usize>(
        &self,
        keys: &OrderedKeys<W>,
        (first, len): (u64, u32),
        (own, stride): (u32, u32),
        placed: impl Fn(u32) -> Placed<W>,
    ) {
        let exists = |step: u32| step == 0 || own + step * stride < len;
        let nothing = Placed { radix: W::ZERO, source: 0, index: 0, rank: 0 };
        let placed: [_; N] =
            unrolled(|step| if exists(step) { placed(own + step * stride) } else { nothing });
        let to = |step: u32| first + u64::from(placed[step as usize].rank);
        self.values.copy::<N>(exists, |step| placed[step as usize].source, to);
        if !self.keys.is_null() {
            by_bytes!(keys.bytes, W, Bits => each(&placed, |step, Placed { radix, source, .. }| {
                if exists(step) {
                    let key = match keys.is_shared(radix) {
                        true => keys.array.cast().load(source),
                        false => keys.bits_of(radix) as Bits,
                    };
                    self.keys.cast().store(to(step), key);
                }
            }));
        }
        if !self.indices.is_none() {
            each(&placed, |step, placed| {
                if exists(step) {
                    self.indices.store(to(step), placed.index);
                }
            });
        }
    }

    /// The same for all numbers below `len`, by a block.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(super) fn write_all<W: Radix>(
        &self,
        block: &Block,
        keys: &OrderedKeys<W>,
        (first, len): (u64, u32),
        placed: impl Fn(u32) -> Placed<W>,
    ) {
        let mut own = opaque(block.thread());
        while own < len {
            keep_rolled();
            opaque(*self).write::<W, 4>(
                &opaque(*keys),
                (first, len),
                (own, block.threads()),
                &placed,
            );
            own += 4 * block.threads();
        }
    }
}
