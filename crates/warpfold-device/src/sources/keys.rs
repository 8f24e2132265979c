//! The items at which segments start.

use core::ops::{BitAnd, BitOr};

use super::{Source, for_rest, map_quad};
use crate::simt::{Global, Shared, has_async_copy, opaque};
use crate::warp::{Stage, WarpCopy};

/// A whole sector, so that what is staged after it stays aligned to one: copies are slower otherwise.
const KEY_BEFORE_BYTES: u32 = 32;

/// Runs `$body` with `$key` as the unsigned type of `$width` bytes.
macro_rules! by_width {
    ($width:expr, $key:ident => $body:expr) => {
        match $width {
            4 => by_width!(@ $key = u32, $body),
            8 => by_width!(@ $key = u64, $body),
            2 => by_width!(@ $key = u16, $body),
            _ => by_width!(@ $key = u8, $body),
        }
    };
    (@ $key:ident = $type:ty, $body:expr) => {{
        type $key = $type;
        $body
    }};
}
pub(super) use by_width;

#[inline(always)]
pub(super) fn widen(bits: impl Into<u64>) -> u64 {
    bits.into()
}

/// `a != b`, for the bits of floats or integers. The other two are as in [`Heads`].
#[inline(always)]
fn differ<T>(a: T, b: T, magnitude: T, infinity: T) -> bool
where
    T: Copy + Default + PartialOrd + BitAnd<Output = T> + BitOr<Output = T>,
{
    (a != b) & ((a | b) & magnitude != T::default()) | (a & magnitude > infinity)
}

/// Whether each item starts a segment: because its key differs from the one before, or because its
/// bit is set in an array of marks. The form is chosen at run time, so one kernel serves them all.
///
/// The stage holds the keys or marks, a byte of flags for each quad, and the key before the first.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[doc(hidden)]
pub struct Heads {
    data: Global<u8>,
    /// Bytes a key, or zero for marks.
    width: u32,
    /// Of a float key, the bits other than the sign, and those of infinity. All ones for integers.
    magnitude: u64,
    infinity: u64,
}

impl Heads {
    /// Keys of `width` bytes, compared with `!=`. For floats, `infinity` has that value's bits.
    pub fn of_keys(keys: Global<u8>, width: u32, infinity: Option<u64>) -> Self {
        let magnitude = if infinity.is_some() { (1 << (8 * width - 1)) - 1 } else { u64::MAX };
        Self { data: keys, width, magnitude, infinity: infinity.unwrap_or(u64::MAX) }
    }

    /// One bit for each item.
    pub fn of_marks(marks: Global<u32>) -> Self {
        Self { data: marks.cast(), width: 0, magnitude: 0, infinity: 0 }
    }

    #[inline(always)]
    fn differ(&self, a: u64, b: u64) -> bool {
        differ(a, b, self.magnitude, self.infinity)
    }

    #[inline(always)]
    fn key(&self, index: u64) -> u64 {
        by_width!(self.width, Key => widen(self.data.cast::<Key>().load(index)))
    }

    #[inline(always)]
    fn staged_key(&self, stage: &Stage, position: u32) -> u64 {
        by_width!(self.width, Key => widen(stage.memory.cast::<Key>().load(position)))
    }

    /// Writes the staged key at `position` to `keys[index]`.
    #[inline(always)]
    pub(crate) fn copy_key(&self, stage: &Stage, position: u32, keys: Global<u8>, index: u64) {
        by_width!(self.width, Key => keys.cast().store(index, stage.memory.cast::<Key>().load(position)));
    }

    #[inline(always)]
    fn data_bytes(&self, items: u32) -> u32 {
        if self.width == 0 { items.div_ceil(8) } else { items * self.width }
    }

    #[inline(always)]
    fn data_of(&self, stage: &Stage) -> Global<u8> {
        self.data.skip(if self.width == 0 {
            stage.first / 8
        } else {
            stage.first * u64::from(self.width)
        })
    }

    #[inline(always)]
    fn key_before(&self, stage: &Stage) -> Stage {
        stage.skip_bytes(self.staged_bytes(stage.capacity()) - KEY_BEFORE_BYTES)
    }

    /// Fetching this with the other keys saves every warp a second wait on memory.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn fetch_key_before(&self, stage: &Stage) {
        let (to, lane) = (self.key_before(stage).memory, stage.warp.lane());
        let from = self.data.skip((stage.first - 1) * u64::from(self.width));
        if has_async_copy() && self.width >= 4 {
            if lane < self.width / 4 {
                to.cast::<u32>().skip(lane).start_copy(from.cast::<u32>().skip(lane.into()));
            }
        } else if lane < self.width {
            to.store(lane, from.load(lane.into()));
        }
    }

    #[inline(always)]
    fn flags(&self, stage: &Stage) -> Shared<u8> {
        stage.memory.skip(self.data_bytes(stage.capacity()))
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn compare_keys(&self, stage: &Stage) {
        let own = stage.own();
        // The first item of all is a head whatever its key.
        let mut forced = u8::from(stage.index(own.start) == 0);
        let mut previous = match own.start {
            _ if own.is_empty() || forced == 1 => 0,
            0 => self.staged_key(&self.key_before(stage), 0),
            start => self.staged_key(stage, start - 1),
        };
        let (mut next, flags) = (own.start, self.flags(stage));
        let mut put = |position: u32, bits: u8| {
            flags.store(position / 4, bits | core::mem::take(&mut forced))
        };
        // The commonest keys need none of the tests for zeros and NaN.
        if self.width == 4 && self.infinity == u64::MAX {
            while next + 4 <= own.end {
                let [a, b, c, d]: [u32; 4] = stage.memory.cast().load(next / 4);
                let bit = u8::from;
                put(
                    next,
                    bit(previous as u32 != a)
                        | bit(a != b) << 1
                        | bit(b != c) << 2
                        | bit(c != d) << 3,
                );
                (previous, next) = (d.into(), next + 4);
            }
        }
        if self.width < 8 {
            let (magnitude, infinity) = (self.magnitude as u32, self.infinity as u32);
            let flag = |a: u32, b: u32| u8::from(differ(a, b, magnitude, infinity));
            while next + 4 <= own.end {
                let [a, b, c, d]: [u32; 4] = match self.width {
                    4 => stage.memory.cast().load(next / 4),
                    2 => map_quad::<u16, _>(stage.memory.cast().load(next / 4), u32::from),
                    _ => map_quad::<u8, _>(stage.memory.cast().load(next / 4), u32::from),
                };
                put(
                    next,
                    flag(previous as u32, a) | flag(a, b) << 1 | flag(b, c) << 2 | flag(c, d) << 3,
                );
                (previous, next) = (d.into(), next + 4);
            }
        }
        let mut flag = |key| u8::from(self.differ(core::mem::replace(&mut previous, key), key));
        while self.width == 8 && next + 4 <= own.end {
            let [a, b, c, d]: [u64; 4] = stage.memory.cast().load(next / 4);
            put(next, flag(a) | flag(b) << 1 | flag(c) << 2 | flag(d) << 3);
            next += 4;
        }
        if next < own.end {
            let mut bits = 0;
            for_rest(next..own.end, |position| {
                bits |= flag(self.staged_key(stage, position)) << (position % 4)
            });
            put(next, bits);
        }
    }
}

// SAFETY: reads the keys at and just before the indices asked for, or their marks.
unsafe impl Source for Heads {
    type Item = bool;
    const REUSABLE_BYTES: usize = 0;

    #[inline(always)]
    fn get(&self, index: u64) -> bool {
        if self.width == 0 {
            return self.data.load(index / 8) >> (index % 8) & 1 != 0;
        }
        index == 0 || self.differ(self.key(index - 1), self.key(index))
    }

    #[inline(always)]
    fn staged_bytes(&self, capacity: u32) -> u32 {
        ((self.data_bytes(capacity) + capacity / 4 + 31) & !31) + KEY_BEFORE_BYTES
    }

    // Marks are staged only by scans, whose stages start at multiples of 128 items.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn stage(&self, stage: &Stage) {
        WarpCopy::fetch(stage.warp, stage.memory, self.data_of(stage), self.data_bytes(stage.len));
        if self.width > 0 && stage.first > 0 && stage.len > 0 {
            self.fetch_key_before(stage);
        }
    }

    #[inline(always)]
    fn prefetch(&self, stage: &Stage) {
        WarpCopy::prefetch(stage.warp, self.data_of(stage), self.data_bytes(stage.len));
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn settle(&self, stage: &Stage) {
        if self.width > 0 {
            return self.compare_keys(stage);
        }
        // A byte of marks is the flags of two quads.
        Stage { len: self.data_bytes(stage.len), ..*stage }.striped(|byte| {
            let marks = u16::from(stage.memory.load(byte));
            self.flags(stage).cast().store(byte, marks | marks << 4);
        });
        stage.warp.sync();
    }

    #[inline(always)]
    fn item(&self, stage: &Stage, position: u32) -> bool {
        self.flags(stage).load(position / 4) >> (position % 4) & 1 != 0
    }

    #[inline(always)]
    fn quad(&self, stage: &Stage, position: u32) -> [bool; 4] {
        // Hidden, or each test would become a shift and a test.
        let flags = u32::from(self.flags(stage).load(position / 4));
        map_quad([1, 2, 4, 8], |bit| opaque(flags & bit) != 0)
    }
}

/// Keys of the size of `T`, each paired with whether it differs from the one before.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Unique<T>(Heads, core::marker::PhantomData<T>);

impl<T> Unique<T> {
    /// The keys that `keys` compares.
    pub fn new(keys: Heads) -> Self {
        Self(keys, core::marker::PhantomData)
    }

    /// With the width a constant, so that the other forms are not compiled.
    #[inline(always)]
    fn keys(&self) -> Heads {
        Heads { width: size_of::<T>() as u32, ..self.0 }
    }
}

// SAFETY: touches only what `Heads` does.
unsafe impl<T: Copy + 'static> Source for Unique<T> {
    type Item = (bool, T);
    const REUSABLE_BYTES: usize = 0;

    #[inline(always)]
    fn get(&self, index: u64) -> (bool, T) {
        (self.keys().get(index), self.0.data.cast().load(index))
    }

    #[inline(always)]
    fn staged_bytes(&self, capacity: u32) -> u32 {
        self.keys().staged_bytes(capacity)
    }

    #[inline(always)]
    fn stage(&self, stage: &Stage) {
        self.keys().stage(stage);
    }

    #[inline(always)]
    fn prefetch(&self, stage: &Stage) {
        self.keys().prefetch(stage);
    }

    #[inline(always)]
    fn settle(&self, stage: &Stage) {
        self.keys().settle(stage);
    }

    #[inline(always)]
    fn item(&self, stage: &Stage, position: u32) -> (bool, T) {
        (self.keys().item(stage, position), stage.memory.cast().load(position))
    }

    #[inline(always)]
    fn quad(&self, stage: &Stage, position: u32) -> [(bool, T); 4] {
        let (flags, keys) =
            (self.keys().quad(stage, position), stage.memory.cast::<[T; 4]>().load(position / 4));
        map_quad([0, 1, 2, 3], |step| (flags[step], keys[step]))
    }
}
