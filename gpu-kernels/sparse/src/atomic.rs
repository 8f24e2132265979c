//! The product with a transpose that adds its terms atomically.

use warpfold_device::grid::{Operand, tasks};
use warpfold_device::thread::div_rem;
use warpfold_device::{Block, Global, Kernel};

use crate::walks::for_each_entry;
use crate::{Field, Matrix};

/// `y = beta y`. If `beta` is zero, `y` is not read.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "the fields are those of the formula")]
pub struct Scale<T: Copy> {
    pub beta: Operand<T>,
    pub y: Global<T>,
    pub len: u64,
}

impl<T: Field> Kernel for Scale<T> {
    #[inline]
    fn run(&self, block: &Block) {
        let Some(beta) = self.beta.get().filter(|&beta| beta != T::ONE) else { return };
        for index in tasks::of_thread(block, self.len) {
            self.y.store(
                index,
                if beta == T::ZERO { T::ZERO } else { beta.times(self.y.load(index)) },
            );
        }
    }
}

/// Adds `alpha` times the matrix's transpose times `x` to `y`, an entry at a time.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "the fields are those of the sentence")]
pub struct ScatterProduct<T: Copy> {
    pub matrix: Matrix<T>,
    /// Whether the matrix's values are conjugated.
    pub conjugate: bool,
    pub alpha: Operand<T>,
    pub x: Global<T>,
    pub y: Global<T>,
    /// Row `r` adds to the copy of `y` that starts `(r & copy_mask) * len` items on.
    pub copy_mask: u32,
    pub len: u32,
}

impl<T: Field> Kernel for ScatterProduct<T> {
    #[inline]
    fn run(&self, block: &Block) {
        let (structure, alpha) = (&self.matrix.structure, self.alpha.get());
        let alpha = alpha.filter(|&alpha| alpha != T::ONE);
        for_each_entry(block, structure, |entry, row| {
            let value = self.matrix.value(entry);
            let term =
                if self.conjugate { value.conjugate() } else { value }.times(self.x.load(row));
            let target = self
                .y
                .skip(((row as u32 & self.copy_mask) * self.len).into())
                .skip(structure.column(entry));
            alpha.map_or(term, |alpha| alpha.times(term)).add_atomically(target);
        });
    }
}

/// Adds to `y`, of `len` items, its `count` copies that lie one after another.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "the fields are those of the sentence")]
pub struct AddCopies<T> {
    pub copies: Global<T>,
    pub count: u64,
    pub y: Global<T>,
    pub len: u64,
}

impl<T: Field> Kernel for AddCopies<T> {
    #[inline]
    fn run(&self, block: &Block) {
        for item in tasks::of_thread(block, self.count * self.len) {
            self.copies.load(item).add_atomically(self.y.skip(div_rem(item, self.len).1));
        }
    }
}
