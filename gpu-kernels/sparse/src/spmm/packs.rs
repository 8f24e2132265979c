//! The 16 bytes of neighbouring columns that a lane holds.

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

/// Whether each pack of `matrix` is whole, and can be one aligned access.
pub fn has_vectors<T: Copy>(matrix: &Strided<T>) -> bool {
    let is_whole = |items: u64| items.is_multiple_of(pack_items::<T>().into());
    matrix.col_stride == 1
        && is_whole(matrix.cols)
        && is_whole(matrix.row_stride)
        && matrix.items.address().is_multiple_of(16)
}

/// One lane's pack in each row of a dense matrix.
#[derive(Clone, Copy)]
pub struct Packs<T, const VECTORS: bool> {
    first: Global<T>,
    row_stride: u64,
    col_stride: u64,
    /// The last item of a pack that is within the matrix. It stands in for those beyond.
    last: u32,
}

impl<T: Field, const VECTORS: bool> Packs<T, VECTORS> {
    #[inline(always)]
    pub fn new(matrix: &Strided<T>, column: u64) -> Self {
        let Strided { items, cols, row_stride, col_stride, .. } = *matrix;
        let first = if VECTORS { items.skip(column) } else { matrix.at(0, column) };
        Self {
            first: opaque(first),
            row_stride,
            col_stride,
            last: (cols - 1 - column).min(3) as u32,
        }
    }

    #[inline(always)]
    pub fn load(&self, row: u64) -> Pack<T> {
        self.load_at(row * self.row_stride)
    }

    /// The pack of the row that starts `offset` items after the first.
    #[inline(always)]
    pub fn load_at(&self, offset: u64) -> Pack<T> {
        let place = self.first.skip(offset);
        match pack_items::<T>() {
            4 if VECTORS => place.cast().load_vector(0),
            2 if VECTORS => {
                let [first, second]: [T; 2] = place.cast().load_vector(0);
                [first, second, T::ZERO, T::ZERO]
            }
            1 if VECTORS => [place.load_vector(0), T::ZERO, T::ZERO, T::ZERO],
            _ => pack(|item| place.load(u64::from(item.min(self.last)) * self.col_stride)),
        }
    }

    #[inline(always)]
    pub fn store(&self, row: u64, items: Pack<T>) {
        let place = self.first.skip(row * self.row_stride);
        match pack_items::<T>() {
            4 if VECTORS => place.cast().store_once(0, Aligned(items)),
            2 if VECTORS => place.cast().store_once(0, Aligned([items[0], items[1]])),
            1 if VECTORS => place.cast().store_once(0, Aligned(items[0])),
            count => each(&items, |item, value| {
                if item < count && item <= self.last {
                    place.store(u64::from(item) * self.col_stride, value);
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
