//! Writing keys, values and indices in the order of their rows.

use core::mem::MaybeUninit;

use super::keys::by_bytes;
use super::{OrderedKeys, Radix};
use crate::grid::Indices;
use crate::simt::{Block, Global, Warp, keep_rolled, opaque};
use crate::thread::{each, unrolled};
use crate::warp::WarpCopy;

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

    /// The same, without the first `from` values and the first `to` places.
    #[inline(always)]
    fn skip(&self, from: u64, to: u64) -> Self {
        let bytes = u64::from(self.pieces * self.piece_bytes);
        let (from, to) = opaque((self.from.skip(from * bytes), self.to.skip(to * bytes)));
        Self { from, to, ..*self }
    }

    /// Hints that `len` values from `first` will soon be read, unless they are large.
    #[inline(always)]
    pub(super) fn prefetch(&self, warp: Warp, first: u64, len: u32) {
        let bytes = self.pieces * self.piece_bytes;
        let len = if bytes <= 32 { len } else { 0 };
        WarpCopy::prefetch(warp, self.from.skip(first * u64::from(bytes)), len * bytes);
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
        let mut left = self.pieces;
        while left > 0 {
            keep_rolled();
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
            left = opaque(left - 1);
            if left == 0 {
                break;
            }
            let next = |place: Global<u8>| place.skip(self.piece_bytes.into());
            places =
                unrolled(|step| (next(places[step as usize].0), next(places[step as usize].1)));
        }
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

/// The `len` places of the outputs from `first` on, for keys that lie from `source` on.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub source: u64,
    pub first: u64,
    pub len: u32,
}

/// A key that has found its place.
#[derive(Clone, Copy)]
pub(super) struct Placed<W> {
    pub radix: W,
    /// Its index from its span's source, and in its segment.
    pub source: u64,
    pub index: u64,
    /// Its place in the span.
    pub rank: u32,
}

impl OrderResults {
    /// Writes each of `placed` whose step `exists`. The others must be real keys too.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(super) fn write<W: Radix, const N: usize>(
        &self,
        keys: &OrderedKeys<W>,
        span: Span,
        placed: &[Placed<W>; N],
        exists: impl Fn(u32) -> bool,
    ) {
        let source = |step: u32| placed[step as usize].source;
        let rank = |step: u32| u64::from(placed[step as usize].rank);
        self.values.skip(span.source, span.first).copy::<N>(&exists, source, rank);
        if !self.keys.is_null() {
            let radixes: [W; N] = unrolled(|step| placed[step as usize].radix);
            let bits = keys.restore(&radixes, span.source, source);
            by_bytes!(keys.bytes, W, Bits => {
                let to = opaque(self.keys.cast::<Bits>().skip(span.first));
                each(&bits, |step, bits| {
                    if exists(step) {
                        to.store(rank(step), (Into::<u64>::into(bits) >> W::BITS.saturating_sub(Bits::BITS)) as Bits);
                    }
                });
            });
        }
        if !self.indices.is_none() {
            each(placed, |step, placed| {
                if exists(step) {
                    self.indices.store(span.first + rank(step), placed.index);
                }
            });
        }
    }

    /// Writes what `placed` gives for each number below the span's length, by a block. It is also told
    /// whether the number is a new one, and not the last again.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(super) fn write_all<W: Radix>(
        &self,
        block: &Block,
        keys: &OrderedKeys<W>,
        span: Span,
        placed: impl Fn(u32, bool) -> Placed<W>,
    ) {
        self.write_every((opaque(block.thread()), block.threads()), keys, span, placed);
    }

    /// The same by `threads` threads, of which this is number `own`.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(super) fn write_every<W: Radix>(
        &self,
        (mut own, threads): (u32, u32),
        keys: &OrderedKeys<W>,
        span: Span,
        placed: impl Fn(u32, bool) -> Placed<W>,
    ) {
        while own < span.len {
            keep_rolled();
            let nth = |step: u32| own + step * threads;
            let exists = |step: u32| step == 0 || nth(step) < span.len;
            let placed: [_; 4] = unrolled(|step| placed(nth(step).min(span.len - 1), exists(step)));
            opaque(*self).write(&opaque(*keys), span, &placed, exists);
            own += 4 * threads;
        }
    }
}
