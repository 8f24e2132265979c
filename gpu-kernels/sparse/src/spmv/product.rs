//! The kernel that multiplies.

use warpfold_device::grid::Operand;
use warpfold_device::simt::{LANES, opaque};
use warpfold_device::thread::unrolled;
use warpfold_device::warp::WarpCopy;
use warpfold_device::{Block, Global, Kernel, Warp};

use super::spans::Span;
use super::sums::Products;
use super::{CHUNK, Chunk, Columns, STEPS, Spans};
use crate::field::scale;
use crate::{Field, Offsets};

const MOST_PREFETCHED_ROWS: u32 = 2048;

/// `y = alpha A x + beta y`, but for the carries. A warp a span.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Spmv<T: Copy, C> {
    /// The rows, and who takes which.
    pub spans: Spans,
    /// Each entry's column.
    pub columns: C,
    /// Each entry's value, or null for ones.
    pub values: Global<T>,
    /// Moved back by the index base.
    pub x: Global<T>,
    /// Read only if `beta` is not zero.
    pub y: Global<T>,
    /// The factor of the product.
    pub alpha: Operand<T>,
    /// The factor of `y`.
    pub beta: Operand<T>,
    /// For each span, its part of the row that it leaves unfinished. Null if none does.
    pub carries: Global<T>,
}

impl<T: Field, C: Columns> Kernel for Spmv<T, C> {
    fn shared_bytes(&self, threads: u32) -> u32 {
        Products::<T>::shared_bytes(threads)
    }

    #[inline]
    fn run(&self, block: &Block) {
        let (warp, products) = (block.warp(), Products::new(block));
        let Some(span) = self.spans.of_warp(block) else { return };
        let origin = span.start.entry - span.start.entry % C::ALIGNMENT;
        let (entries, rows) =
            (Entries::new(self, warp, span, origin), Rows::new(self, warp, span, origin));

        let (mut chunk, mut loaded) = (0, entries.load_first());
        rows.prefetch();
        let mut ahead = rows.load(0);
        let mut window = rows.open(0, entries.first, ahead);
        ahead = rows.load(LANES);
        loop {
            let chunk_end = chunk + CHUNK;
            if let Some((columns, values)) = &mut loaded {
                let places = C::decode(warp, *columns);
                let x: [T; STEPS] = unrolled(|step| {
                    let place = places[step as usize];
                    if self.columns.counts(place) { self.x.load(place) } else { T::ZERO }
                });
                // Both factors are cleared, since an infinity times zero is not zero.
                let kept = unrolled(|step| {
                    let counts = self.columns.counts(places[step as usize]);
                    if counts { values[step as usize] } else { T::ZERO }
                });
                products.store(&kept, &x);
                if chunk_end < entries.end {
                    entries.load(chunk_end, columns, values);
                }
            }
            loop {
                let in_chunk = |position: u32| position.min(chunk_end).max(chunk) - chunk;
                window.sum = products.add(window.sum, in_chunk(window.start)..in_chunk(window.end));
                if window.last_end > chunk_end {
                    break;
                }
                rows.write(&window);
                let next = window.first_row + LANES;
                if next >= rows.count + u32::from(!self.carries.is_null()) {
                    return;
                }
                window = rows.open(next, window.last_end, ahead);
                ahead = rows.load(next + LANES);
            }
            chunk = chunk_end;
        }
    }
}

/// A span's entries. Positions count from the start of its first chunk.
struct Entries<T, C> {
    warp: Warp,
    columns: C,
    values: Option<Global<T>>,
    first: u32,
    end: u32,
}

impl<T: Field, C: Columns> Entries<T, C> {
    #[inline(always)]
    fn new(spmv: &Spmv<T, C>, warp: Warp, span: Span, origin: u64) -> Self {
        Self {
            warp,
            columns: opaque(spmv.columns.skip(origin)),
            values: (!spmv.values.is_null()).then_some(opaque(spmv.values.skip(origin))),
            first: (span.start.entry - origin) as u32,
            end: (span.end.entry - origin) as u32,
        }
    }

    #[inline(always)]
    fn chunk(&self, start: u32) -> Chunk {
        // The few entries before the span that share a sector with its first cost nothing.
        let least = if C::ALIGNMENT > LANES.into() { self.first } else { 0 };
        Chunk { start, lane: self.warp.lane(), least, most: self.end - 1 }
    }

    /// Starts loading the first chunk, if there is one.
    #[inline(always)]
    fn load_first(&self) -> Option<(C::Loaded, [T; STEPS])> {
        (self.end > 0).then(|| {
            let chunk = self.chunk(0);
            let columns = self.columns.load(&chunk);
            (columns, self.values.map_or([T::ONE; STEPS], |values| chunk.load(values)))
        })
    }

    #[inline(always)]
    fn load(&self, start: u32, columns: &mut C::Loaded, values: &mut [T; STEPS]) {
        let chunk = self.chunk(start);
        *columns = self.columns.load(&chunk);
        if let Some(array) = self.values {
            *values = chunk.load(array);
        }
    }
}

/// A span's rows, counted from its first. Those that do not end in the span end with it.
struct Rows<'a, T: Copy, C> {
    spmv: &'a Spmv<T, C>,
    warp: Warp,
    span_index: u64,
    /// How many end in the span.
    count: u32,
    ends: Offsets,
    /// The low halves of the offsets of position zero, and of the span's end.
    zero: u32,
    last_end: u32,
    y: Global<T>,
    alpha: T,
    beta: T,
}

/// One lane's row of a window.
struct Window<T> {
    /// The row of lane 0.
    first_row: u32,
    start: u32,
    end: u32,
    /// Where the row of the last lane ends.
    last_end: u32,
    sum: T,
    scaled_y: T,
}

impl<'a, T: Field, C> Rows<'a, T, C> {
    #[inline(always)]
    fn new(spmv: &'a Spmv<T, C>, warp: Warp, span: Span, origin: u64) -> Self {
        let offsets = spmv.spans.offsets;
        Self {
            spmv,
            warp,
            span_index: span.index,
            count: (span.end.row - span.start.row) as u32,
            ends: offsets.skip(span.start.row + 1),
            zero: offsets.low_half_of(origin),
            last_end: offsets.low_half_of(span.end.entry),
            y: opaque(spmv.y.skip(span.start.row)),
            alpha: spmv.alpha.get().unwrap_or(T::ONE),
            beta: spmv.beta.get().unwrap_or(T::ZERO),
        }
    }

    /// Brings what later windows will load into the L2 cache. Short rows open several windows for
    /// each chunk, and would wait for memory each time.
    #[inline(always)]
    fn prefetch(&self) {
        let rows = self.count.min(MOST_PREFETCHED_ROWS);
        self.ends.prefetch(self.warp, rows);
        if self.beta != T::ZERO {
            WarpCopy::prefetch(self.warp, self.y.cast(), rows * size_of::<T>() as u32);
        }
    }

    /// Starts loading the end and the old `y` of this lane's row in the window from `first_row`.
    #[inline(always)]
    fn load(&self, first_row: u32) -> (u32, T) {
        let row = first_row + self.warp.lane();
        let end = if opaque(row) < self.count { self.ends.low_half(row) } else { self.last_end };
        let read = if self.beta == T::ZERO { 0 } else { self.count };
        (end, if opaque(row) < read { self.y.load_once(row.into()) } else { T::ZERO })
    }

    /// The window from `first_row`, whose entries begin at `start`.
    #[inline(always)]
    fn open(&self, first_row: u32, start: u32, (end, y): (u32, T)) -> Window<T> {
        let (warp, end) = (self.warp, end.wrapping_sub(self.zero));
        let (before, last_end) = (warp.shuffle_up(end, 1), warp.shuffle(end, LANES - 1));
        let start = if warp.lane() == 0 { start } else { before };
        Window {
            first_row,
            start,
            end,
            last_end,
            sum: T::ZERO,
            scaled_y: opaque(scale(self.beta, y)),
        }
    }

    #[inline(always)]
    fn write(&self, window: &Window<T>) {
        let row = window.first_row + self.warp.lane();
        if opaque(row) < self.count {
            self.y.store_once(row.into(), scale(self.alpha, window.sum).plus(window.scaled_y));
        }
        if opaque(row) == self.count && !self.spmv.carries.is_null() {
            self.spmv.carries.store(self.span_index, window.sum);
        }
    }
}
