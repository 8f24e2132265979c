//! The sparse matrices, made on the host's cores. Each row's columns are sorted and distinct.

use std::sync::{Arc, Mutex};

use anyhow::Result;
use fastrand::Rng;
use warpfold::{Buffer, DeviceTransform, Index};
use warpfold_sparse::{Csr, IndexBase, Value};

use crate::bench::Bench;
use crate::data::{Item, Pattern};
use crate::dice::Dice;

/// Rows are made in blocks of this many, each with a seed of its own.
const BLOCK_ROWS: usize = 256;

/// A matrix's offsets and columns.
type Arrays = Arc<[Buffer<u32>; 2]>;

/// Where a matrix has entries.
#[derive(Clone, Copy, PartialEq)]
pub enum Structure {
    /// A 7-point stencil on a cube with this side.
    Stencil(usize),
    /// A 27-point stencil on a cube with this side.
    FullStencil(usize),
    /// 2^21 rows of 81 neighbouring columns.
    Band,
    /// 2^23 rows of 16 random columns among 2^24.
    Random,
    /// 2^24 rows of Pareto lengths, with random columns among 2^24.
    PowerLaw,
    /// As `Random`, with this many rows and columns.
    SquareRandom(usize),
    /// As `PowerLaw`, with this many rows and columns, and rows of at most 10^5.
    SquarePowerLaw(usize),
    /// A 27-point stencil on 80^3 nodes with 3 unknowns each.
    Elasticity,
    /// 2^22 vertices of Pareto degrees, in groups of 4096 that hold 85% of their edges.
    Communities,
    /// 2^23 nodes with a few near links, some far ones, and 16 rails that touch an eighth of all.
    Circuit,
    /// 2^14 constraints on 2^23 variables: a run of neighbours each, and as many random ones.
    LinearProgram,
}

impl Structure {
    /// A square matrix of up to about `most` entries, and its name.
    pub fn draw(dice: &mut Dice, most: usize) -> (String, Self) {
        let entries = dice.size(1 << 8..=most);
        let side = |each: usize| ((entries / each) as f64).cbrt() as usize;
        let (kind, structure) = dice.pick(&[
            ("7-point", Self::Stencil(side(7))),
            ("27-point", Self::FullStencil(side(27))),
            ("random", Self::SquareRandom(entries / 16)),
            ("power-law", Self::SquarePowerLaw(entries / 8)),
        ]);
        (format!("{kind}/{}", structure.shape(false).0), structure)
    }

    /// The numbers of rows and columns.
    fn shape(self, smoke: bool) -> (usize, usize) {
        let (rows, cols) = match self {
            Self::Stencil(side) | Self::FullStencil(side) => (side.pow(3), side.pow(3)),
            Self::SquareRandom(side) | Self::SquarePowerLaw(side) => (side, side),
            Self::Band => (1 << 21, 1 << 21),
            Self::Random => (1 << 23, 1 << 24),
            Self::PowerLaw => (1 << 24, 1 << 24),
            Self::Elasticity => (3 * 80 * 80 * 80, 3 * 80 * 80 * 80),
            Self::Communities => (1 << 22, 1 << 22),
            Self::Circuit => (1 << 23, 1 << 23),
            Self::LinearProgram => (1 << 14, 1 << 23),
        };
        if smoke { (40, if rows == cols { 40 } else { 100 }) } else { (rows, cols) }
    }

    /// Adds the columns of `row`, in any order and perhaps twice or beyond `cols`.
    fn add_row(self, row: usize, cols: usize, random: &mut Rng, to: &mut Vec<usize>) {
        let near =
            |at: usize, reach: usize, end| at.saturating_sub(reach)..(at + reach + 1).min(end);
        let pareto = |unit: f64| (1.0 - unit).powf(-1.0 / 1.1);
        match self {
            Self::Stencil(side) => {
                for stride in [1, side, side * side] {
                    let at = row / stride % side;
                    to.extend(near(at, 1, side).map(|other| row + other * stride - at * stride));
                }
            }
            Self::Band => to.extend(near(row, 40, cols)),
            Self::Random | Self::SquareRandom(_) => {
                to.extend((0..16).map(|_| random.usize(..cols)))
            }
            Self::PowerLaw | Self::SquarePowerLaw(_) => {
                let most = if self == Self::PowerLaw { 1e6 } else { 1e5 };
                let len = pareto(random.f64()).min(most) as usize;
                to.extend((0..len).map(|_| random.usize(..cols)));
            }
            Self::Elasticity | Self::FullStencil(_) => {
                let (unknowns, side) =
                    if let Self::FullStencil(side) = self { (1, side) } else { (3, 80) };
                let node = row / unknowns;
                for z in near(node / side / side, 1, side) {
                    for y in near(node / side % side, 1, side) {
                        let (line, x) = ((z * side + y) * side, near(node % side, 1, side));
                        to.extend(unknowns * (line + x.start)..unknowns * (line + x.end));
                    }
                }
            }
            Self::Communities => {
                let (degree, group) = ((5.0 * pareto(random.f64())).min(3000.0), row / 4096 * 4096);
                to.extend((0..degree as usize).map(|_| match random.u8(..100) {
                    ..85 => group + random.usize(..4096),
                    _ => random.usize(..cols),
                }));
            }
            Self::Circuit if row.is_multiple_of(1 << 19) => {
                to.extend((0..cols).filter(|_| random.u8(..8) == 0));
            }
            Self::Circuit => {
                to.push(row);
                to.extend((0..random.u8(1..7)).map(|_| match random.u8(..100) {
                    ..65 => random.usize(near(row, 200, cols)),
                    65..95 => random.usize(..16) << 19,
                    _ => random.usize(..cols),
                }));
            }
            Self::LinearProgram => {
                let len = ((300.0 * pareto(random.f64())).min(1e5) as usize).min(cols / 2);
                let start = random.usize(..cols - len);
                to.extend((start..start + len).chain((0..len).map(|_| random.usize(..cols))));
            }
        }
    }

    /// The lengths and the columns of the rows of some `blocks`.
    fn rows(self, blocks: std::ops::Range<usize>, (rows, cols): (usize, usize)) -> [Vec<u32>; 2] {
        let (mut lengths, mut columns, mut one) = (Vec::new(), Vec::new(), Vec::new());
        for block in blocks {
            let mut random = Rng::with_seed(block as u64);
            for row in block * BLOCK_ROWS..rows.min((block + 1) * BLOCK_ROWS) {
                self.add_row(row, cols, &mut random, &mut one);
                one.retain(|&column| column < cols);
                one.sort_unstable();
                one.dedup();
                lengths.push(one.len() as u32);
                columns.extend(one.drain(..).map(|column| column as u32));
            }
        }
        [lengths, columns]
    }

    /// The last arrays made are kept, since rows in a series share them.
    fn arrays(self, bench: &Bench) -> Result<Arrays> {
        static LAST: Mutex<Option<(Structure, Arrays)>> = Mutex::new(None);
        let mut last = LAST.lock().expect("no row has panicked");
        if let Some((_, arrays)) = last.as_ref().filter(|(structure, _)| *structure == self) {
            return Ok(arrays.clone());
        }
        let (shape, cores) =
            (self.shape(bench.options.smoke), std::thread::available_parallelism()?);
        let share = shape.0.div_ceil(BLOCK_ROWS).div_ceil(cores.get());
        let parts: Vec<_> = std::thread::scope(|scope| {
            let start =
                |core| scope.spawn(move || self.rows(core * share..(core + 1) * share, shape));
            let threads: Vec<_> = (0..cores.get()).map(start).collect();
            threads
                .into_iter()
                .map(|thread| thread.join().expect("making rows cannot fail"))
                .collect()
        });
        let mut offsets = vec![0];
        for length in parts.iter().flat_map(|[lengths, _]| lengths) {
            offsets.push(offsets[offsets.len() - 1] + length);
        }
        let (mut columns, mut start) = (bench.stream.allocate(offsets[shape.0] as usize)?, 0);
        for [_, part] in &parts {
            bench.stream.copy_from_host(part, columns.slice_mut(start..start + part.len())?)?;
            start += part.len();
        }
        Ok(last.insert((self, Arc::new([bench.stream.upload(&offsets)?, columns]))).1.clone())
    }

    /// The matrix, with values so small and whole that its products are exact in any order.
    pub fn matrix<T: Item + Value, I: Index>(self, bench: &Bench) -> Result<Csr<T, I, I>> {
        let (stream, [offsets, columns]) = (&bench.stream, &*self.arrays(bench)?);
        let typed = |array: &Buffer<u32>| {
            let mut typed = stream.allocate::<I>(array.len())?;
            DeviceTransform::convert(stream, array, &mut typed).map(|()| typed)
        };
        let values = bench.generate(columns.len(), Pattern::Whole(-30, 30))?;
        let shape = self.shape(bench.options.smoke);
        Ok(Csr::from_parts(
            stream,
            shape,
            typed(offsets)?,
            typed(columns)?,
            values,
            IndexBase::Zero,
        )?)
    }
}
