//! The shapes of tiles, as data.

use crate::{DeviceInfo, Error, Result, Tier};

/// The shared memory of a multiprocessor of the H100, which the tuned tier's tiles are made for, and
/// the most of it that each of two blocks can have.
const ROOMY: u32 = 228 << 10;
const HALF_OF_ROOMY: u32 = 113 << 10;
/// The tunings were found on 132 multiprocessors. Cards with this many or fewer take fewer tiles.
const FEW_MULTIPROCESSORS: u32 = 96;

/// How a single-pass algorithm cuts its work. Float results depend on it; nothing else does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tuning {
    /// Threads in a block: a multiple of 32, up to 1024. Halved while the items are too large.
    pub threads: u32,
    /// The shared memory that a block may take, in bytes.
    pub shared_bytes: u32,
    /// The most items that a thread takes: at least 4.
    pub max_items_per_thread: u32,
    /// Tiles shrink, down to 12 items a thread, until a short input has this many.
    pub min_tiles: u32,
    /// How far ahead tiles prefetch, in bytes of their shared memory; zero for not at all.
    pub prefetch_bytes: u32,
    /// Tiles in a group of the look-back: a power of two, up to 32.
    pub group_tiles: u32,
    /// The most tiles in one launch, which bounds the scratch: a multiple of `group_tiles`.
    pub wave_tiles: u32,
}

/// An algorithm's tuning for each tier.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Tunings {
    /// For [`Tier::Portable`], and the tiles of cards with less shared memory than an H100.
    pub portable: Tuning,
    /// For [`Tier::Tuned`].
    pub tuned: Tuning,
}

impl Tunings {
    /// One tuning for each tier.
    pub const fn new(portable: Tuning, tuned: Tuning) -> Self {
        Self { portable, tuned }
    }

    /// The tuning for a card. Limits count in coarse steps, so that many cards share float bits.
    pub(crate) fn for_card(&self, info: &DeviceInfo) -> Tuning {
        let of_tier = if info.tier == Tier::Tuned { self.tuned } else { self.portable };
        let own = if info.multiprocessor_shared_bytes >= ROOMY { of_tier } else { self.portable };
        // A block that has a multiprocessor to itself leaves the memory idle while it computes.
        let pair = self.tuned.shared_bytes.max(own.shared_bytes) <= HALF_OF_ROOMY;
        let most = if pair { info.shared_bytes_for_two() } else { info.max_shared_bytes };
        let halvings = (2 * FEW_MULTIPROCESSORS / info.multiprocessors.max(1)).max(1).ilog2();
        Tuning {
            shared_bytes: own.shared_bytes.min(most),
            min_tiles: own.min_tiles >> halvings,
            prefetch_bytes: u64::from(of_tier.prefetch_bytes).min(info.l2_bytes / 8) as u32,
            ..own
        }
    }
}

impl Tuning {
    /// Blocks of `threads` threads that hold up to `shared_bytes` of items.
    pub const fn new(threads: u32, shared_bytes: u32) -> Self {
        Self {
            threads,
            shared_bytes,
            max_items_per_thread: 256,
            min_tiles: 256,
            prefetch_bytes: 0,
            group_tiles: 32,
            wave_tiles: 1 << 17,
        }
    }

    /// The same, prefetching `bytes` ahead.
    #[must_use]
    pub const fn prefetching(self, bytes: u32) -> Self {
        Self { prefetch_bytes: bytes, ..self }
    }

    /// The same, with at most `items` items a thread.
    #[must_use]
    pub fn limit_items_per_thread(self, items: u32) -> Self {
        Self { max_items_per_thread: self.max_items_per_thread.min(items), ..self }
    }

    pub(crate) fn check(&self) -> Result<()> {
        let valid = (32..=1024).contains(&self.threads)
            && self.threads.is_multiple_of(32)
            && (4..=4096).contains(&self.max_items_per_thread)
            && self.group_tiles.is_power_of_two()
            && self.group_tiles <= 32
            && (1..=1 << 20).contains(&self.wave_tiles)
            && self.wave_tiles.is_multiple_of(self.group_tiles);
        if valid {
            Ok(())
        } else {
            Err(Error::invalid("tuning", format!("breaks the limits of its fields: {self:?}")))
        }
    }

    /// Threads a block and quads a thread, for a kernel that takes `shared_bytes(threads, quads)`.
    pub(crate) fn shape(&self, len: u64, shared_bytes: &dyn Fn(u32, u32) -> u32) -> (u32, u32) {
        let mut threads = self.threads;
        while threads > 32 && shared_bytes(threads, 1) > self.shared_bytes {
            threads = (threads / 2).next_multiple_of(32);
        }
        let (one, two) = (shared_bytes(threads, 1), shared_bytes(threads, 2));
        let fitting = self
            .shared_bytes
            .saturating_sub(one)
            .checked_div(two - one)
            .map_or(u32::MAX, |more| more + 1);
        let spread =
            len.div_ceil(u64::from(threads * 4) * u64::from(self.min_tiles.max(1))).max(3) | 1;
        let quads = spread.min(fitting.min(self.max_items_per_thread / 4).into()) as u32;
        // An odd count keeps the lanes of a warp in different banks of shared memory.
        (threads, (quads - 1) | 1)
    }
}
