//! One pass over a dense matrix, which finds the non-zeros of each row. For those of each column,
//! survey the transpose.

use std::marker::PhantomData;

use warpfold::launch::{Call, Grid, Tuning, Tunings};
use warpfold::{Buffer, DeviceScan, Result, ScanOptions, Stream, Sum};
use warpfold_device::grid::Indices;
use warpfold_device::{Compiled, Global, Kernel};
use warpfold_sparse_kernels::Sparse;
use warpfold_sparse_kernels::dense::{
    Across, Along, Direction, Fill, Flat, LongestRow, Mark, Starts, WORD, WriteOffsets,
};

use crate::launch::{null, thread_grid, warp_grid};
use crate::{Dense, IndexBase, Layout, Value};

/// The threads of a block that marks, and the shared memory of one that fills across rows. Those
/// of the tuned tier are also the most that the registers of complex `f64` allow.
const TUNINGS: Tunings = Tunings::new(Tuning::new(512, 32 << 10), Tuning::new(512, 100 << 10));
const FILL_ALONG_THREADS: u32 = 128;

/// How the lanes of a warp lie on a matrix.
#[derive(Clone, Copy, PartialEq)]
enum Lanes {
    Along,
    Across,
    Flat,
}

impl Lanes {
    /// Lanes follow the layout, unless that would leave most of them idle.
    fn on<T: Value>(dense: &Dense<T>) -> Self {
        let (rows, cols) = dense.shape();
        match dense.layout() {
            _ if cols == 0 => Self::Along,
            Layout::ColumnMajor if cols > 16 && rows >= 8 => Self::Across,
            _ if cols as u64 <= Flat::MAX_COLS => Self::Flat,
            _ => Self::Along,
        }
    }
}

/// Where a matrix's non-zeros are. Takes under 3.6% of its bytes, and 12 bytes a row.
pub(crate) struct Survey<'a, T> {
    dense: Dense<'a, T>,
    lanes: Lanes,
    /// The strips in a row, or in all if the rows are flat.
    strips: usize,
    marks: Option<Buffer<u32>>,
    /// The non-zeros before each strip, their total, and room for the most in a row.
    starts: Buffer<u64>,
}

#[derive(Clone, Copy)]
pub(crate) struct Totals {
    pub nnz: u64,
    pub longest: u64,
}

impl<'a, T: Value> Survey<'a, T> {
    /// Counts the non-zeros.
    pub fn counting(stream: &Stream, dense: Dense<'a, T>) -> Result<Self> {
        Self::new(stream, dense, |_| None)
    }

    /// Counts the non-zeros and marks them, for [`fill`](Self::fill).
    pub fn marking(stream: &Stream, dense: Dense<'a, T>) -> Result<Self> {
        Self::new(stream, dense, Some)
    }

    /// `kept` gives the words of marks to keep, of those that there are.
    fn new(stream: &Stream, dense: Dense<'a, T>, kept: fn(usize) -> Option<usize>) -> Result<Self> {
        let ((rows, cols), lanes) = (dense.shape(), Lanes::on(&dense));
        let words = cols.div_ceil(WORD as usize);
        let strips = match lanes {
            Lanes::Along => words.div_ceil(Along::STRIP_WORDS as usize),
            Lanes::Across => words.div_ceil(Across::STRIP_WORDS as usize),
            Lanes::Flat => (rows * cols).div_ceil(Flat::STRIP as usize),
        };
        let (all_strips, marks) = match lanes {
            Lanes::Flat => (strips, Some(2 * strips * (Flat::STRIP / u64::from(WORD)) as usize)),
            _ => (rows * strips, kept(rows * words)),
        };
        let marks = marks.map(|words| stream.scratch(words)).transpose()?;
        let mut survey =
            Self { dense, lanes, strips, marks, starts: stream.scratch(all_strips + 2)? };
        match lanes {
            Lanes::Along => survey.mark::<Along>(stream),
            Lanes::Across => survey.mark::<Across>(stream),
            Lanes::Flat => survey.mark::<Flat>(stream),
        }?;
        let (counts, total) = survey.starts.slice_mut(..=all_strips)?.split_at(all_strips)?;
        DeviceScan::scan_in_place(stream, counts, Sum, ScanOptions::exclusive().total(total))?;
        Ok(survey)
    }

    fn mark<D>(&mut self, stream: &Stream) -> Result<()>
    where
        T::Table: Compiled<Mark<T, D>>,
        Mark<T, D>: Kernel,
    {
        let (tasks, Self { dense, marks, starts, .. }) = (self.tasks(), self);
        // SAFETY: the view is checked, and each lane writes the words and counts of its own strips.
        unsafe {
            stream.enqueue(|call| {
                let kernel = Mark {
                    dense: dense.geometry.at(call.read("dense", dense.items)?),
                    threshold: T::threshold(dense.tolerance),
                    marks: marks.as_mut().map_or(Ok(null()), |marks| call.write("marks", marks))?,
                    counts: call.write("counts", starts)?,
                    direction: PhantomData,
                };
                let threads = call.tuning(&TUNINGS).threads.clamp(32, TUNINGS.tuned.threads);
                call.launch(T::Table::default(), &kernel, warp_grid(tasks, threads))
            })
        }
    }

    /// The strips of rows that a warp takes together.
    fn tasks(&self) -> u64 {
        let bands = match self.lanes {
            Lanes::Along => (self.rows() as u64).div_ceil(Along::ROWS),
            Lanes::Across => (self.rows() as u64).div_ceil(Across::ROWS),
            Lanes::Flat => 1,
        };
        bands * self.strips as u64
    }

    /// A block for each task, with as many warps as fit and have words.
    fn grid_across(&self, call: &Call, kernel: &Fill<T, Across>) -> Grid {
        let bytes = call.tuning(&TUNINGS).shared_bytes.min(TUNINGS.tuned.shared_bytes);
        let mut warps = kernel.dense.words().next_power_of_two().min(Across::STRIP_WORDS) as u32;
        while warps > 1 && kernel.shared_bytes(32 * warps) > bytes {
            warps /= 2;
        }
        Grid::new(self.tasks().min(i32::MAX as u64) as u32, 32 * warps)
    }

    pub fn rows(&self) -> usize {
        self.dense.shape().0
    }

    pub fn width(&self) -> usize {
        self.dense.shape().1
    }

    pub fn starts(&self, call: &Call) -> Result<Starts> {
        let positions = call.read("starts", self.starts.slice(..self.starts.len() - 1)?)?;
        let (stride, flat_marks) = match (self.lanes, &self.marks) {
            (Lanes::Flat, Some(marks)) => (self.width(), call.read("marks", marks)?),
            _ => (self.strips, null()),
        };
        Ok(Starts { positions, rows: self.rows() as u64, stride: stride as u64, flat_marks })
    }

    /// Waits for the number of non-zeros.
    pub fn nnz(&self, stream: &Stream) -> Result<u64> {
        stream.read(&self.starts, self.starts.len() - 2)
    }

    /// Waits for the number of non-zeros, and the most in a row.
    pub fn totals(&mut self, stream: &Stream) -> Result<Totals> {
        // With no columns, no memory bounds the rows that the kernel would walk.
        if self.strips == 0 {
            return self.nnz(stream).map(|nnz| Totals { nnz, longest: 0 });
        }
        let last = self.starts.len() - 1;
        stream.zero(self.starts.slice_mut(last..)?)?;
        // SAFETY: the kernel reads the starts of the rows, and raises its output atomically.
        unsafe {
            stream.enqueue(|call| {
                let starts = self.starts(call)?;
                let output = call.write("longest", self.starts.slice_mut(last..)?)?;
                call.launch(Sparse, &LongestRow { starts, output }, thread_grid(starts.rows))
            })?;
        }
        let words = stream.download(self.starts.slice(last - 1..)?)?;
        Ok(Totals { nnz: words[0], longest: words[1] })
    }

    /// Writes the three arrays of a CSR, which have room for the non-zeros of a marking survey.
    pub fn fill(
        &self,
        call: &Call,
        (offsets, indices, values): (Indices, Indices, Global<T>),
        base: IndexBase,
    ) -> Result<()> {
        let (starts, base) = (self.starts(call)?, base as u64);
        let kernel = WriteOffsets { starts, base, output: offsets };
        call.launch(Sparse, &kernel, thread_grid(starts.rows + 1))?;

        let marks = call.read("marks", self.marks.as_ref().expect("the survey has marks"))?;
        let dense = self.dense.geometry.at(call.read("dense", self.dense.items)?);
        let (table, starts) = (T::Table::default(), starts.positions);
        let strips = warp_grid(self.tasks(), FILL_ALONG_THREADS);
        macro_rules! fill {
            ($direction:ty) => {
                Fill {
                    dense,
                    marks,
                    starts,
                    base,
                    indices,
                    values,
                    direction: PhantomData::<$direction>,
                }
            };
        }
        match self.lanes {
            Lanes::Along => call.launch(table, &fill!(Along), strips),
            Lanes::Across => {
                call.launch(table, &fill!(Across), self.grid_across(call, &fill!(Across)))
            }
            Lanes::Flat => call.launch(table, &fill!(Flat), strips),
        }
    }
}
