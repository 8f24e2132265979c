//! The entries of a sum, and those of its longest row, from what each span of its walk gives.

use warpfold_device::block::BlockScan;
use warpfold_device::grid::{LookBack, Tiles};
use warpfold_device::simt::opaque;
use warpfold_device::thread::{each, unrolled};
use warpfold_device::{Block, Global, Kernel};

/// The entries that some consecutive steps give. The default is that of no steps.
#[derive(Clone, Copy, Debug, Default)]
pub struct Yield {
    entries: u64,
    /// Those before the first step that ends a row, and after the last. Without one, both are all.
    head: u64,
    tail: u64,
    /// The most that lie in one row.
    longest: u64,
    ends_row: bool,
}

impl Yield {
    /// Of up to 32 steps, with a bit for each that `emits` an entry, and for each that `ends` a row.
    #[inline(always)]
    pub(super) fn of(emits: u32, ends: u32) -> Self {
        let before_first = |ends: u32| !ends & ends.wrapping_sub(1);
        let (mut left, mut later, mut longest) = (emits, ends, 0);
        while later != 0 {
            longest = longest.max((left & before_first(later)).count_ones());
            (left, later) = (left & !before_first(later), later & (later - 1));
        }
        Self {
            entries: emits.count_ones().into(),
            head: (emits & before_first(ends)).count_ones().into(),
            tail: left.count_ones().into(),
            longest: longest.max(left.count_ones()).into(),
            ends_row: ends != 0,
        }
    }

    #[inline(always)]
    pub(super) fn then(self, next: Self) -> Self {
        let joined = self.tail + next.head;
        Self {
            entries: self.entries + next.entries,
            head: if self.ends_row { self.head } else { joined },
            tail: if next.ends_row { next.tail } else { joined },
            longest: self.longest.max(next.longest).max(joined),
            ends_row: self.ends_row | next.ends_row,
        }
    }

    /// In one word, for fewer than 2^15 entries.
    #[inline(always)]
    pub(super) fn packed(self) -> u64 {
        let Self { entries, head, tail, longest, ends_row } = self;
        entries | head << 16 | tail << 32 | longest << 48 | u64::from(ends_row) << 63
    }

    #[inline(always)]
    pub(super) fn unpacked(word: u64) -> Self {
        let field = |nth: u32| word >> (16 * nth) & 0x7fff;
        let (entries, head, tail, longest) = (field(0), field(1), field(2), field(3));
        Self { entries, head, tail, longest, ends_row: word >> 63 != 0 }
    }
}

/// Replaces what each span gives with the entries before it. A thread takes [`HELD`](Self::HELD) spans.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "the other fields are those of any tiled kernel")]
pub struct TallySum {
    pub tiles: Tiles,
    pub look_back: LookBack<Yield>,
    /// A word for each span, and two more that take the entries of the sum and of its longest row.
    pub counts: Global<u64>,
}

impl TallySum {
    /// The most items that its tiles may give a thread.
    pub const HELD: u32 = 4;
}

impl Kernel for TallySum {
    fn shared_bytes(&self, threads: u32) -> u32 {
        BlockScan::<Yield>::shared_bytes(threads)
    }

    #[inline]
    fn run(&self, block: &Block) {
        let Some(tile) = self.tiles.claim(block) else { return };
        let (chain, counts) = (self.look_back.join(block, &tile), self.counts.skip(tile.first));
        let place = |nth| Some(Self::HELD * block.thread() + nth).filter(|&at| at < tile.len);
        let words: [u64; Self::HELD as usize] =
            unrolled(|nth| place(nth).map_or(0, |at| counts.load(at.into())));
        let mut own = Yield::default();
        each(&words, |_, word| own = own.then(Yield::unpacked(word)));
        let before =
            BlockScan::new(block).exclusive(block, Some(opaque(own)), Yield::then, |total| {
                let total = total.unwrap_or_default();
                let before = chain.exclusive_prefix(total, None, Yield::then);
                if tile.is_last && block.thread() == 0 {
                    let all = before.unwrap_or_default().then(total);
                    counts.store(tile.len.into(), all.entries);
                    counts.store(u64::from(tile.len) + 1, all.longest);
                }
                before
            });
        let mut position = before.unwrap_or_default().entries;
        each(&words, |nth, word| {
            if let Some(at) = place(nth) {
                counts.store(at.into(), position);
            }
            position += Yield::unpacked(word).entries;
        });
    }
}
