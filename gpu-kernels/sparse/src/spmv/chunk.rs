//! The entries that a warp loads at once, and the ways in which their columns are stored.

use warpfold_device::simt::LANES;
use warpfold_device::thread::unrolled;
use warpfold_device::{Global, Warp};

/// The entries of a chunk that one lane takes.
pub const STEPS: usize = 8;
/// The entries in a chunk.
pub const CHUNK: u32 = STEPS as u32 * LANES;
/// The pages of a chunk.
pub const PAGES: u32 = 16;
/// A page is 2^12 consecutive columns.
pub const PAGE_BITS: u32 = 12;

/// One lane's part of a chunk. Positions count from the start of the span's first chunk.
#[derive(Clone, Copy, Debug)]
pub struct Chunk {
    /// The position of the chunk's first entry.
    pub start: u32,
    /// This lane.
    pub lane: u32,
    /// The least position worth reading.
    pub least: u32,
    /// The greatest position that may be read.
    pub most: u32,
}

impl Chunk {
    /// This lane's items of an array with one for each entry: at step `k`, that of entry
    /// `32 k + lane`. An entry outside the span is replaced by one inside, which takes no branch.
    #[inline(always)]
    pub fn load<T: Copy>(&self, array: Global<T>) -> [T; STEPS] {
        unrolled(|step| {
            let position = (self.start + self.lane + step * LANES).max(self.least).min(self.most);
            array.load_once(position.into())
        })
    }
}

/// A way of storing each entry's column.
pub trait Columns: Copy + 'static {
    /// Chunks start at multiples of this many entries.
    const ALIGNMENT: u64;
    /// What a lane holds while the loads are in flight.
    type Loaded: Copy;

    /// The columns from `entry` on, which is where a chunk starts.
    #[must_use]
    fn skip(&self, entry: u64) -> Self;

    /// Starts loading a chunk's columns.
    fn load(&self, chunk: &Chunk) -> Self::Loaded;

    /// This lane's columns, with the index base still in them. All lanes call this.
    fn decode(warp: Warp, loaded: Self::Loaded) -> [u64; STEPS];

    /// Whether the entries in a decoded `column` count in this launch.
    #[inline(always)]
    fn counts(&self, column: u64) -> bool {
        let _ = column;
        true
    }
}

/// An array of columns.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Plain<I>(pub Global<I>);

impl<I: Copy + Into<u64> + 'static> Columns for Plain<I> {
    const ALIGNMENT: u64 = LANES as u64;
    type Loaded = [I; STEPS];

    #[inline(always)]
    fn skip(&self, entry: u64) -> Self {
        Self(self.0.skip(entry))
    }

    #[inline(always)]
    fn load(&self, chunk: &Chunk) -> Self::Loaded {
        chunk.load(self.0)
    }

    #[inline(always)]
    fn decode(_: Warp, loaded: Self::Loaded) -> [u64; STEPS] {
        unrolled(|step| loaded[step as usize].into())
    }
}

/// An array of columns, of which only those in one panel count.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct InPanel {
    /// Each entry's column.
    pub columns: Plain<u32>,
    /// The panel's first column, with the index base in it.
    pub first: u32,
    /// The columns in the panel.
    pub width: u32,
}

impl Columns for InPanel {
    const ALIGNMENT: u64 = Plain::<u32>::ALIGNMENT;
    type Loaded = [u32; STEPS];

    #[inline(always)]
    fn skip(&self, entry: u64) -> Self {
        Self { columns: self.columns.skip(entry), ..*self }
    }

    #[inline(always)]
    fn load(&self, chunk: &Chunk) -> Self::Loaded {
        self.columns.load(chunk)
    }

    #[inline(always)]
    fn decode(warp: Warp, loaded: Self::Loaded) -> [u64; STEPS] {
        Plain::<u32>::decode(warp, loaded)
    }

    #[inline(always)]
    fn counts(&self, column: u64) -> bool {
        (column as u32).wrapping_sub(self.first) < self.width
    }
}

/// A lane's eight 16-bit codes, two to a word.
#[repr(C, align(16))]
#[derive(Clone, Copy, Debug)]
pub struct Codes(pub [u32; STEPS / 2]);

/// Columns in 16 bits: which of the chunk's pages holds it, and where in that page.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Pages {
    /// For each chunk, each lane's codes. Aligned to 16 bytes.
    pub codes: Global<u16>,
    /// For each chunk, the first column of each page.
    pub pages: Global<u32>,
}

impl Columns for Pages {
    const ALIGNMENT: u64 = CHUNK as u64;
    type Loaded = (Codes, u32);

    #[inline(always)]
    fn skip(&self, entry: u64) -> Self {
        let pages = self.pages.skip(entry / u64::from(CHUNK / PAGES));
        Self { codes: self.codes.skip(entry), pages }
    }

    #[inline(always)]
    fn load(&self, &Chunk { start, lane, .. }: &Chunk) -> Self::Loaded {
        let codes = self.codes.cast().load_once((start / STEPS as u32 + lane).into());
        (codes, self.pages.load_once((start / (CHUNK / PAGES) + lane % PAGES).into()))
    }

    #[inline(always)]
    fn decode(warp: Warp, (Codes(codes), page): Self::Loaded) -> [u64; STEPS] {
        unrolled(|step| {
            // Both halves of the warp hold the pages, so the other code's lowest bit does no harm.
            let code = codes[step as usize / 2] >> (step % 2 * 16);
            (warp.shuffle(page, code >> PAGE_BITS) + code % (1 << PAGE_BITS)).into()
        })
    }
}
