//! Coalesced copies between global and shared memory.

use core::mem::MaybeUninit;

use crate::simt::{Global, LANES, Shared, Warp, has_async_copy};

/// Bytes that are moved without being looked at.
type Piece<const BYTES: usize> = MaybeUninit<[u8; BYTES]>;

/// Copies of any length and alignment by a whole warp. The shared side is aligned to 16 bytes.
///
/// ```
/// # use warpfold_device::{Shared, warp::WarpCopy};
/// # use warpfold_emulator::example::{self, Example};
/// # example::run(32, Shared::<u32>::bytes(32), |Example { block, input, output, len }| {
/// let (warp, items) = (block.warp(), block.shared::<u32>(32));
/// WarpCopy::fetch(warp, items.cast(), input.cast(), 4 * len);
/// WarpCopy::wait(warp);
/// if warp.lane() < len {
///     items.store(warp.lane(), 2 * items.load(warp.lane()));
/// }
/// WarpCopy::flush(warp, output.cast(), items.cast(), 4 * len);
/// # }).maps(&[3, 1, 4], &[6, 2, 8]);
/// ```
#[derive(Debug)]
pub enum WarpCopy {}

impl WarpCopy {
    /// Starts copying `bytes` bytes into shared memory. They are there after [`wait`](Self::wait).
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn fetch(warp: Warp, to: Shared<u8>, from: Global<u8>, bytes: u32) {
        Self::fetch_items(warp, to, from, bytes);
    }

    /// As [`fetch`](Self::fetch), in no narrower pieces than the items' alignment.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(crate) fn fetch_items<T: Copy>(warp: Warp, to: Shared<T>, from: Global<T>, len: u32) {
        let (to, from, bytes) = (to.cast(), from.cast(), len * size_of::<T>() as u32);
        let done = if from.address().is_multiple_of(16) {
            fetch_pieces::<16, 8>(warp, to, from, bytes)
        } else if align_of::<T>() < 4 && from.address().is_multiple_of(4) {
            fetch_pieces::<4, 8>(warp, to, from, bytes)
        } else {
            0
        };
        if done < bytes {
            fetch_narrow::<T>(warp, to.skip(done), from.skip(done.into()), bytes - done);
        }
    }

    /// As [`fetch`](Self::fetch), to any place in shared memory.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(crate) fn fetch_unaligned<T: Copy>(warp: Warp, to: Shared<T>, from: Global<T>, len: u32) {
        fetch_narrow::<T>(warp, to.cast(), from.cast(), len * size_of::<T>() as u32);
    }

    /// Whether one item can be copied without waiting for it.
    #[inline(always)]
    pub(crate) fn is_async<T>() -> bool {
        matches!(size_of::<T>(), 4 | 8 | 16)
            && align_of::<T>() == size_of::<T>()
            && has_async_copy()
    }

    /// Starts copying one item, for the calling lane alone.
    #[inline(always)]
    pub(crate) fn fetch_item<T: Copy>(to: Shared<T>, from: Global<T>) {
        if Self::is_async::<T>() {
            to.start_copy(from);
        } else {
            to.store(0, from.load(0));
        }
    }

    /// Hints that `bytes` bytes will soon be fetched. Does nothing in the portable tier.
    #[inline(always)]
    pub fn prefetch(warp: Warp, from: Global<u8>, bytes: u32) {
        let skipped = from.address().wrapping_neg() as u32 % 16;
        if has_async_copy() && warp.lane() == 0 && bytes >= skipped + 16 {
            from.skip(skipped.into()).prefetch((bytes - skipped) & !15);
        }
    }

    /// Waits until the warp can read all that its lanes have fetched or stored.
    #[inline(always)]
    pub fn wait(warp: Warp) {
        Shared::finish_copies();
        warp.sync();
    }

    /// Copies out `bytes` bytes that any of the warp's lanes have written.
    ///
    /// The copy may still be in flight on return, and no fence waits for it: only later launches
    /// may read its target. The shared memory can be reused after a [`Warp::sync`].
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn flush(warp: Warp, to: Global<u8>, from: Shared<u8>, bytes: u32) {
        Self::flush_items(warp, to, from, bytes);
    }

    /// As [`flush`](Self::flush), in no narrower pieces than the items' alignment.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(crate) fn flush_items<T: Copy>(warp: Warp, to: Global<T>, from: Shared<T>, len: u32) {
        let (to, from, bytes) = (to.cast(), from.cast(), len * size_of::<T>() as u32);
        Shared::release_to_copy_engine();
        warp.sync();
        let done = if !to.address().is_multiple_of(16) {
            let has_words = align_of::<T>() < 4 && to.address().is_multiple_of(4);
            if has_words { flush_pieces::<4>(warp, to, from, bytes) } else { 0 }
        } else if has_async_copy() {
            let whole = bytes & !15;
            if warp.lane() == 0 && whole > 0 {
                from.bulk_store(to, whole);
            }
            whole
        } else {
            flush_pieces::<16>(warp, to, from, bytes)
        };
        if done < bytes {
            let (to, from, bytes) = (to.skip(done.into()), from.skip(done), bytes - done);
            match align_of::<T>() {
                4.. => flush_pieces::<4>(warp, to, from, bytes),
                2 => flush_pieces::<2>(warp, to, from, bytes),
                _ => flush_pieces::<1>(warp, to, from, bytes),
            };
        }
    }
}

/// Fetches `bytes` bytes of items `T`, in pieces that suit any address that those can have.
#[cfg_attr(target_arch = "nvptx64", inline(always))]
fn fetch_narrow<T>(warp: Warp, to: Shared<u8>, from: Global<u8>, bytes: u32) {
    match align_of::<T>() {
        4.. => fetch_pieces::<4, 8>(warp, to, from, bytes),
        2 => fetch_pieces::<2, 8>(warp, to, from, bytes),
        _ => fetch_pieces::<1, 8>(warp, to, from, bytes),
    };
}

/// Fetches the whole pieces among `bytes` bytes, and returns how many bytes that was. Without
/// asynchronous copies, a lane has `BATCH` loads in flight.
#[cfg_attr(target_arch = "nvptx64", inline(always))]
fn fetch_pieces<const BYTES: usize, const BATCH: usize>(
    warp: Warp,
    to: Shared<u8>,
    from: Global<u8>,
    bytes: u32,
) -> u32 {
    let count = bytes / BYTES as u32;
    let mut next = warp.lane();
    let mut to = to.cast::<Piece<BYTES>>().skip(next);
    let mut from = from.cast::<Piece<BYTES>>().skip(next.into());
    if BYTES >= 4 && has_async_copy() {
        while next < count {
            to.start_copy(from);
            (next, to, from) = (next + LANES, to.skip(LANES), from.skip(LANES.into()));
        }
    } else {
        let stride = LANES * BATCH as u32;
        while next < count {
            let mut pieces = [Piece::<BYTES>::zeroed(); BATCH];
            for row in 0..BATCH as u32 {
                if BYTES < 4 {
                    // With a condition, each load would be waited for, to take its bytes apart.
                    pieces[row as usize] =
                        from.load_vector((row * LANES).min(count - 1 - next).into());
                } else if next + row * LANES < count {
                    pieces[row as usize] = from.load_vector((row * LANES).into());
                }
            }
            for row in 0..BATCH as u32 {
                if next + row * LANES < count {
                    to.store(row * LANES, pieces[row as usize]);
                }
            }
            (next, to, from) = (next + stride, to.skip(stride), from.skip(stride.into()));
        }
    }
    count * BYTES as u32
}

/// Writes the whole pieces among `bytes` bytes, and returns how many bytes that was.
#[cfg_attr(target_arch = "nvptx64", inline(always))]
fn flush_pieces<const BYTES: usize>(
    warp: Warp,
    to: Global<u8>,
    from: Shared<u8>,
    bytes: u32,
) -> u32 {
    let count = bytes / BYTES as u32;
    let (to, from) = (to.cast::<Piece<BYTES>>(), from.cast::<Piece<BYTES>>());
    let mut next = warp.lane();
    while next < count {
        to.store_vector(next.into(), from.load(next));
        next += LANES;
    }
    count * BYTES as u32
}
