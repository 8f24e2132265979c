//! Gather and scatter for items whose size is known only at run time.

use crate::grid::{Faults, Indices, Length};
use crate::simt::{LANES, keep_rolled};
use crate::{Block, Global, Kernel};

/// What a [`Permute`] does with item `i`.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Movement {
    /// `to[i] = from[indices[i]]`, or zeros if the index is out of range.
    Gather,
    /// `to[indices[i]] = from[i]`, unless there are claims and `claims[indices[i]]` is not `i`.
    Scatter,
    /// `claims[indices[i]] = i`. One claim to each place stays, so that a scatter of several pieces
    /// an item never mixes two items.
    Claim,
}

/// How items are cut up to be moved.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Pieces {
    /// The pieces of one item.
    pub count: u64,
    /// The size of a piece: a power of two up to 16.
    pub bytes: u32,
}

impl Pieces {
    /// The widest pieces that the items' size and both arrays' addresses allow.
    pub fn new<T: Copy>(from: Global<T>, to: Global<T>) -> Self {
        let size = size_of::<T>() as u64;
        let bytes = 1 << (from.address() | to.address() | size | 16).trailing_zeros();
        Self { count: size / u64::from(bytes), bytes }
    }
}

/// Moves items through an array of indices. Any grid will do.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Permute {
    /// What is done.
    pub movement: Movement,
    /// How many indices there are.
    pub length: Length,
    /// Where each item comes from or goes to.
    pub indices: Indices,
    /// The length of the array that the indices point into.
    pub len: Length,
    /// Takes the position, the index and that length.
    pub out_of_range: Faults,
    /// What is read.
    pub from: Global<u8>,
    /// What is written.
    pub to: Global<u8>,
    /// How an item is cut up.
    pub pieces: Pieces,
    /// A word for each item of `to`, or null.
    pub claims: Global<u64>,
}

impl Permute {
    /// How many neighbouring threads share an item, so that its pieces are moved side by side.
    #[inline(always)]
    pub fn threads_per_item(&self) -> u32 {
        match self.movement {
            Movement::Claim => 1,
            _ => (self.pieces.count.min(LANES.into()) as u32).next_power_of_two(),
        }
    }

    /// Copies this thread's pieces of one item, or zeroes them if there is none to read.
    #[inline(always)]
    fn copy(&self, from: Option<u64>, to: u64, first_piece: u32) {
        let mut piece = u64::from(first_piece);
        while piece < self.pieces.count {
            keep_rolled();
            let at = |item: u64| item * self.pieces.count + piece;
            let (from, to) = (from.map(at), at(to));
            match self.pieces.bytes {
                1 => self.copy_piece(from, to, 0_u8),
                2 => self.copy_piece(from, to, 0_u16),
                4 => self.copy_piece(from, to, 0_u32),
                8 => self.copy_piece(from, to, 0_u64),
                _ => self.copy_piece(from, to, [0_u32; 4]),
            }
            piece += u64::from(LANES);
        }
    }

    #[inline(always)]
    fn copy_piece<P: Copy>(&self, from: Option<u64>, to: u64, zero: P) {
        let piece = from.map_or(zero, |from| self.from.cast().load_vector(from));
        self.to.cast().store_vector(to, piece);
    }
}

impl Kernel for Permute {
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn run(&self, block: &Block) {
        let (length, len) = (self.length.get(), self.len.get());
        let shift = self.threads_per_item().trailing_zeros();
        let first_piece = block.thread() & ((1 << shift) - 1);
        let block_items = u64::from(block.threads() >> shift);
        let mut position =
            u64::from(block.index()) * block_items + u64::from(block.thread() >> shift);
        while position < length {
            keep_rolled();
            let index = self.indices.load(position);
            let is_in_range = index < len;
            if !is_in_range && first_piece == 0 {
                self.out_of_range.report(position, index, len);
            }
            let has_the_place = || self.claims.is_null() || self.claims.load(index) == position;
            match self.movement {
                Movement::Gather => self.copy(is_in_range.then_some(index), position, first_piece),
                Movement::Claim if is_in_range => self.claims.store(index, position),
                Movement::Scatter if is_in_range && has_the_place() => {
                    self.copy(Some(position), index, first_piece);
                }
                _ => {}
            }
            position += u64::from(block.count()) * block_items;
        }
    }
}
