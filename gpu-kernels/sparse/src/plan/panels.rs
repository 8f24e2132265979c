//! Cutting a matrix into panels of columns, each of whose part of `x` fits the L2 cache.
//!
//! The panels are stacked, as one CSR with `panels * rows` rows. Its entries are a stable partition
//! of the matrix's, so an entry's new position is a count of bits in its panel's bitmap.

use warpfold_device::grid::tasks;
use warpfold_device::simt::{LANES, opaque};
use warpfold_device::thread::unrolled;
use warpfold_device::warp::WarpReduce;
use warpfold_device::{Block, Global, Kernel};

use crate::spmv::STEPS;
use crate::{Field, Matrix, Structure};

/// Which entries are in which panel, for a matrix with fewer than 2^32 entries and columns.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Panels {
    /// How many there are: at most 32.
    pub count: u32,
    /// The columns in each.
    pub width: u32,
    /// The words of one panel's bitmap: whole chunks, with a bit to spare after the last entry.
    pub words: u64,
    /// For each panel, a bit for each entry of the matrix.
    pub bitmaps: Global<u32>,
    /// The bits in each word of the bitmaps; after a scan, those before it.
    pub ranks: Global<u32>,
}

impl Panels {
    #[inline(always)]
    fn of(&self, column: u64) -> u32 {
        column as u32 / self.width.max(1)
    }

    /// The new position of the first entry of `panel` that is not before `entry`.
    #[inline(always)]
    fn rank(&self, panel: u32, entry: u64) -> u32 {
        let word = u64::from(panel) * self.words + entry / 32;
        self.ranks.load(word) + (self.bitmaps.load(word) & ((1 << (entry % 32)) - 1)).count_ones()
    }
}

/// Writes the bitmaps and their counts. A warp a chunk, a lane a panel.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct MarkPanels {
    /// The matrix.
    pub structure: Structure,
    /// What is written.
    pub panels: Panels,
    /// Zero at first. Counts the entries outside the panel that most of their chunk is in.
    pub strays: Global<u64>,
}

#[repr(C, align(16))]
#[derive(Clone, Copy)]
struct Words([u32; STEPS]);

impl Kernel for MarkPanels {
    #[inline]
    fn run(&self, block: &Block) {
        let (warp, Self { structure, panels, .. }) = (block.warp(), self);
        let mut strays = 0;
        for chunk in tasks::of_warp(block, panels.words / STEPS as u64) {
            let word = chunk * STEPS as u64;
            let own_panels: [u32; STEPS] = unrolled(|step| {
                let entry = word * 32 + u64::from(step * LANES + warp.lane());
                if entry < structure.nnz { panels.of(structure.column(entry)) } else { u32::MAX }
            });
            let mut bitmap = [0; STEPS];
            for panel in 0..panels.count {
                let votes =
                    unrolled(|step| warp.ballot(opaque(own_panels[step as usize]) == panel));
                if warp.lane() == panel {
                    bitmap = votes;
                }
            }
            let counts = unrolled(|step| bitmap[step as usize].count_ones());
            if warp.lane() < panels.count {
                let word = u64::from(warp.lane()) * panels.words + word;
                panels.bitmaps.skip(word).cast().store(0, Words(bitmap));
                panels.ranks.skip(word).cast().store(0, Words(counts));
            }
            let count: u32 = counts.iter().sum();
            let (all, most) =
                WarpReduce::reduce(warp, (count, count), |a, b| (a.0 + b.0, a.1.max(b.1)));
            strays += u64::from(all - most);
        }
        if warp.lane() == 0 {
            self.strays.fetch_add(0, strays);
        }
    }
}

/// Writes the offsets of the stacked panels. A thread a row.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct PanelOffsets {
    /// The matrix.
    pub structure: Structure,
    /// Its panels, scanned.
    pub panels: Panels,
    /// Takes `panels * rows + 1` offsets.
    pub output: Global<u32>,
}

impl Kernel for PanelOffsets {
    #[inline]
    fn run(&self, block: &Block) {
        let Structure { offsets, rows, nnz, .. } = self.structure;
        for row in tasks::of_thread(block, rows) {
            let start = offsets.start(row);
            for panel in 0..self.panels.count {
                self.output.store(u64::from(panel) * rows + row, self.panels.rank(panel, start));
            }
            if row == 0 {
                self.output.store(u64::from(self.panels.count) * rows, nnz as u32);
            }
        }
    }
}

/// Copies the entries to their places in the stacked panels. A thread an entry.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct MoveToPanels<T> {
    /// The matrix.
    pub matrix: Matrix<T>,
    /// Its panels, scanned.
    pub panels: Panels,
    /// Takes the columns, counted from zero, unless null.
    pub columns: Global<u32>,
    /// Takes the values, unless null.
    pub values: Global<T>,
}

impl<T: Field> Kernel for MoveToPanels<T> {
    #[inline]
    fn run(&self, block: &Block) {
        for entry in tasks::of_thread(block, self.matrix.structure.nnz) {
            let (value, column) = (self.matrix.value(entry), self.matrix.structure.column(entry));
            let position = self.panels.rank(self.panels.of(column), entry).into();
            if !self.columns.is_null() {
                self.columns.store(position, column as u32);
            }
            if !self.values.is_null() {
                self.values.store(position, value);
            }
        }
    }
}
