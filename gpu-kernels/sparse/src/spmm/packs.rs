//! The 16 bytes of a row that a lane holds.

use warpfold_device::simt::opaque;
use warpfold_device::thread::{each, unrolled};
use warpfold_device::{Block, Global, Shared};

use crate::Field;
use crate::dense::Strided;

/// The items in a pack.
#[inline(always)]
pub const fn pack_items<T>() -> u32 {
    16 / size_of::<T>() as u32
}

/// Only the first [`pack_items`] are used, and the compiler drops the others.
pub type Pack<T> = [T; 4];

#[repr(C, align(16))]
#[derive(Clone, Copy)]
struct Aligned<T>(T);

/// Whether `matrix` is in runs of `items` columns, each of which can be one aligned access.
pub fn has_runs<T: Copy>(matrix: &Strided<T>, items: u32) -> bool {
    let is_whole = |count: u64| count.is_multiple_of(items.into());
    matrix.col_stride == 1
        && is_whole(matrix.cols)
        && is_whole(matrix.row_stride)
        && matrix.items.address().is_multiple_of(u64::from(items) * size_of::<T>() as u64)
}

/// How a pack that is no vector lies in a row: in pieces, between which lie those of the team's other lanes.
#[derive(Clone, Copy)]
pub struct Pieces {
    /// Whether a piece is two items, and not one.
    pub are_pairs: bool,
    pub lanes: u32,
}

impl Pieces {
    #[inline(always)]
    pub fn items(self) -> u32 {
        1 << u32::from(self.are_pairs)
    }
}

/// One lane's pack in each row of a dense matrix.
#[derive(Clone, Copy)]
pub struct Packs<T, const VECTORS: bool> {
    first: Global<T>,
    row_stride: u64,
    /// From one piece to the next.
    step: u64,
    are_pairs: bool,
    /// The last piece that is within the matrix. It stands in for those beyond.
    last: u32,
}

impl<T: Field, const VECTORS: bool> Packs<T, VECTORS> {
    /// The packs that start at `column`.
    #[inline(always)]
    pub fn new(matrix: &Strided<T>, column: u64, pieces: Pieces) -> Self {
        let Strided { items, cols, row_stride, col_stride, .. } = *matrix;
        let first = if VECTORS { items.skip(column) } else { matrix.at(0, column) };
        let columns = pieces.lanes * pieces.items();
        Self {
            first: opaque(first),
            row_stride,
            step: u64::from(columns) * col_stride,
            are_pairs: pieces.are_pairs,
            last: (cols - 1 - column).min((3 * columns).into()) as u32 >> columns.trailing_zeros(),
        }
    }

    #[inline(always)]
    pub fn load<const N: usize>(&self, rows: [u64; N]) -> [Pack<T>; N] {
        self.load_at(unrolled(|k| rows[k as usize] * self.row_stride))
    }

    /// The packs of the rows that start so many items after the first.
    #[inline(always)]
    pub fn load_at<const N: usize>(&self, offsets: [u64; N]) -> [Pack<T>; N] {
        let piece = |k: u32, nth: u32| {
            self.first.skip(offsets[k as usize]).skip(u64::from(nth.min(self.last)) * self.step)
        };
        let pair = |k, nth| piece(k, nth).cast::<[T; 2]>().load_vector(0);
        match pack_items::<T>() {
            4 if VECTORS => unrolled(|k| piece(k, 0).cast().load_vector(0)),
            2 if VECTORS => unrolled(|k| {
                let [first, second] = pair(k, 0);
                [first, second, T::ZERO, T::ZERO]
            }),
            1 if VECTORS => unrolled(|k| [piece(k, 0).load_vector(0), T::ZERO, T::ZERO, T::ZERO]),
            4 if self.are_pairs => unrolled(|k| {
                let ([a, b], [c, d]) = (pair(k, 0), pair(k, 1));
                [a, b, c, d]
            }),
            _ => unrolled(|k| pack(|item| piece(k, item).load(0))),
        }
    }

    #[inline(always)]
    pub fn store(&self, row: u64, items: Pack<T>) {
        let place = self.first.skip(row * self.row_stride);
        match pack_items::<T>() {
            4 if VECTORS => place.cast().store_once(0, Aligned(items)),
            2 if VECTORS => place.cast().store_once(0, Aligned([items[0], items[1]])),
            1 if VECTORS => place.cast().store_once(0, Aligned(items[0])),
            4 if self.are_pairs => {
                place.cast().store_vector(0, [items[0], items[1]]);
                if self.last > 0 {
                    place.skip(self.step).cast().store_vector(0, [items[2], items[3]]);
                }
            }
            count => each(&items, |item, value| {
                if item < count && item <= self.last {
                    place.store(u64::from(item) * self.step, value);
                }
            }),
        }
    }
}

/// Room for a pack of one lane's in shared memory, where it holds no registers.
#[derive(Clone, Copy)]
pub struct Parked<T>(Shared<T>);

impl<T: Field> Parked<T> {
    pub fn shared_bytes(threads: u32) -> u32 {
        Shared::<T>::bytes(threads * pack_items::<T>())
    }

    #[inline(always)]
    pub fn new(block: &Block) -> Self {
        let all = block.shared(block.threads() * pack_items::<T>());
        Self(all.skip(block.thread() * pack_items::<T>()))
    }

    #[inline(always)]
    pub fn set(&self, items: Pack<T>) {
        match pack_items::<T>() {
            4 => self.0.cast().store(0, items),
            2 => self.0.cast().store(0, [items[0], items[1]]),
            _ => self.0.store(0, items[0]),
        }
    }

    #[inline(always)]
    pub fn get(&self) -> Pack<T> {
        pack(|item| self.0.load(item))
    }
}

#[inline(always)]
pub fn pack<T: Field>(item: impl Fn(u32) -> T) -> Pack<T> {
    unrolled(|k| if k < pack_items::<T>() { item(k) } else { T::ZERO })
}

#[inline(always)]
pub fn add<T: Field>(left: Pack<T>, right: Pack<T>) -> Pack<T> {
    pack(|k| left[k as usize].plus(right[k as usize]))
}
