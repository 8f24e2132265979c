//! Writing keys, values and indices in the order of their rows.

use super::keys::by_bytes;
use super::{OrderedKeys, Radix};
use crate::grid::Indices;
use crate::simt::{Block, Global, keep_rolled, rolled};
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
        let pieces = u64::from(self.pieces);
        rolled(self.pieces, |piece| {
            by_bytes!(self.piece_bytes, u64, Bits => {
                let input = self.from.cast::<Bits>().skip(piece.into());
                let output = self.to.cast::<Bits>().skip(piece.into());
                let load = |step| if exists(step) { input.load(from(step) * pieces) } else { 0 };
                each(&unrolled::<_, N>(load), |step, value| {
                    if exists(step) {
                        output.store(to(step) * pieces, value);
                    }
                });
            })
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
}

impl OrderResults {
    /// Writes `placed(rank)` at `first + rank`, for the ranks `own + step * stride` that are below `len`.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(super) fn write<W: Radix, const N: usize>(
        &self,
        keys: &OrderedKeys<W>,
        (first, len): (u64, u32),
        (own, stride): (u32, u32),
        placed: impl Fn(u32) -> Placed<W>,
    ) {
        let exists = |step: u32| own + step * stride < len;
        let to = |step: u32| first + u64::from(own + step * stride);
        let placed: [_; N] = unrolled(|step| placed((own + step * stride).min(len - 1)));
        self.values.copy::<N>(exists, |step| placed[step as usize].source, to);
        if !self.keys.is_null() {
            by_bytes!(keys.bytes, W, Bits => each(&placed, |step, Placed { radix, source, .. }| {
                let key = match keys.is_shared(radix) {
                    true => keys.array.cast().load(source),
                    false => keys.bits_of(radix) as Bits,
                };
                if exists(step) {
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

    /// The same for all ranks below `len`, by a block.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(super) fn write_all<W: Radix>(
        &self,
        block: &Block,
        keys: &OrderedKeys<W>,
        (first, len): (u64, u32),
        placed: impl Fn(u32) -> Placed<W>,
    ) {
        let mut own = block.thread();
        while own < len {
            keep_rolled();
            self.write::<W, 4>(keys, (first, len), (own, block.threads()), &placed);
            own += 4 * block.threads();
        }
    }
}
