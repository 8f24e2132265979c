//! The sum of two sparse matrices.

use warpfold::launch::{Tuning, Tunings};
use warpfold::{Buffer, Index, Operand, Result, Stream};
use warpfold_device::grid::Length;
use warpfold_device::simt::LANES;
use warpfold_sparse_kernels::Sparse;
use warpfold_sparse_kernels::algebra::{FillSum, MarkSum, TallySum, Union};

use super::results::{Pattern, Tally};
use crate::checks::{Limit, expect_shape};
use crate::launch::warp_grid;
use crate::{Axis, Borrowed, Compressed, IndexBase, Owned, Storage, Value};

const THREADS: u32 = 128;
const TALLY: Tuning = Tuning::new(256, 1 << 10);
/// A thread notes its steps one after another, so it takes few while that needs no more threads than this.
const NOTING_THREADS: u64 = 1 << 13;
/// A warp takes the words of its span one after another, so up to this many warps share few spans.
const SHARING_WARPS: u64 = 4096;

/// Two canonical matrices of one shape, with the notes on their merge.
struct Merge<'a, A: Axis, T: Value, O: Index, I: Index> {
    a: Compressed<A, Borrowed<'a>, T, O, I>,
    b: Compressed<A, Borrowed<'a>, T, O, I>,
    stride: u32,
    notes: Buffer<u64>,
    /// The entries of the sum before each span, and then their [`Tally`].
    totals: Buffer<u64>,
}

impl<A: Axis, T: Value, O: Index, I: Index> Merge<'_, A, T, O, I> {
    /// Calls `work` with the merge of `a` and `b`.
    fn with<R>(
        stream: &Stream,
        a: Compressed<A, Borrowed<'_>, T, O, I>,
        b: Compressed<A, Borrowed<'_>, T, O, I>,
        work: impl FnOnce(Merge<A, T, O, I>) -> Result<R>,
    ) -> Result<R> {
        expect_shape("b", b.shape(), "the matrix that it is added to", a.shape())?;
        a.in_canonical_form(stream, |a| {
            b.in_canonical_form(stream, |b| {
                let (a, b) = (a.view(), b.view());
                let steps = (a.facts.lines + a.nnz() + b.nnz()) as u64;
                let stride = (steps / NOTING_THREADS).clamp(4, 32) as u32;
                let spans = steps / u64::from(stride * LANES) + 1;
                let mut notes = stream.scratch((spans * Union::WORDS) as usize)?;
                let mut totals = stream.scratch(spans as usize + Tally::WORDS)?;
                // SAFETY: the matrices are valid and of one shape, and each span has its own notes.
                unsafe {
                    stream.enqueue(|call| {
                        let counts = call.write("scratch", &mut totals)?;
                        let union = Union {
                            spans,
                            stride,
                            notes: call.write("scratch", &mut notes)?,
                            counts,
                        };
                        let (a, b) =
                            (a.bind(call)?.matrix.structure, b.bind(call)?.matrix.structure);
                        call.launch(Sparse, &MarkSum { a, b, union }, warp_grid(spans, THREADS))?;
                        let tuning = call.tuning(&Tunings::new(TALLY, TALLY));
                        let tuning = tuning.limit_items_per_thread(TallySum::HELD);
                        let tally = |tiles, look_back| TallySum { tiles, look_back, counts };
                        call.launch_tiles(Sparse, Length::exact(spans), tuning, tally)
                    })
                }?;
                work(Merge { a, b, stride, notes, totals })
            })
        })
    }

    fn fill(
        &self,
        stream: &Stream,
        [alpha, beta]: [Operand<T>; 2],
        sum: &mut Compressed<A, Owned, T, O, I>,
        pattern: Pattern,
    ) -> Result<()> {
        let spans = (self.totals.len() - Tally::WORDS) as u64;
        let shift = (SHARING_WARPS / spans).clamp(1, 16).ilog2();
        // SAFETY: the notes are those of these matrices, the sum has their shape, each step writes a
        // place of its own, and the kernel keeps within the sum's entries.
        unsafe {
            stream.enqueue(|call| {
                let union = Union {
                    spans,
                    stride: self.stride,
                    notes: call.read("scratch", &self.notes)?,
                    counts: call.read("scratch", &self.totals)?,
                };
                let kernel = FillSum {
                    alpha: call.operand("alpha", Some(alpha))?,
                    a: self.a.bind(call)?.matrix,
                    beta: call.operand("beta", Some(beta))?,
                    b: self.b.bind(call)?.matrix,
                    union,
                    shift,
                    target: sum.target(call, pattern)?,
                };
                call.launch(T::Table::default(), &kernel, warp_grid(spans << shift, THREADS))
            })
        }
    }
}

impl<A: Axis, S: Storage, T: Value, O: Index, I: Index> Compressed<A, S, T, O, I> {
    /// `A + B`, which is canonical, has this matrix's index base, and keeps sums that are zero.
    /// Waits to learn its number of entries.
    ///
    /// ```
    /// # use warpfold_sparse::Csr;
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let a = Csr::<f64>::from_host(&stream, (1, 3), &[0, 2], &[0, 2], &[1.0, 2.0])?;
    /// let b = Csr::<f64>::from_host(&stream, (1, 3), &[0, 2], &[1, 2], &[10.0, 20.0])?;
    /// assert_eq!(stream.download(a.add(&stream, &b)?.values().unwrap())?, [1.0, 10.0, 22.0]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn add(
        &self,
        stream: &Stream,
        b: &Compressed<A, impl Storage, T, O, I>,
    ) -> Result<Compressed<A, Owned, T, O, I>> {
        self.add_scaled(stream, T::ONE, T::ONE, b)
    }

    /// `alpha A + beta B`, as [`add`](Self::add). The pattern does not depend on the factors.
    ///
    /// ```
    /// # use warpfold_sparse::Csr;
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let a = Csr::<i32>::from_host(&stream, (1, 3), &[0, 2], &[0, 2], &[1, 2])?;
    /// assert_eq!(stream.download(a.add_scaled(&stream, 5, -1, &a)?.values().unwrap())?, [4, 8]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn add_scaled<'a>(
        &self,
        stream: &Stream,
        alpha: impl Into<Operand<'a, T>>,
        beta: impl Into<Operand<'a, T>>,
        b: &Compressed<A, impl Storage, T, O, I>,
    ) -> Result<Compressed<A, Owned, T, O, I>> {
        let factors = [alpha.into(), beta.into()];
        if (self.base(), b.base()) == (IndexBase::One, IndexBase::Zero) {
            // The indices of `b` grow by one.
            Limit::of::<I>().check("indices", self.facts.width as u64)?;
        }
        Merge::with(stream, self.view(), b.view(), |merge| {
            let tally = Tally::at_end_of(stream, &merge.totals)?;
            let mut sum = Compressed::blank(stream, self.shape(), self.base(), tally.nnz)?;
            merge.fill(stream, factors, &mut sum, Pattern::New)?;
            sum.finished(stream, tally)
        })
    }
}

impl<A: Axis, T: Value, O: Index, I: Index> Compressed<A, Owned, T, O, I> {
    /// Gives this matrix the values of `alpha A + beta B`. Unless it has that sum's pattern, the
    /// first line that differs is a [`Fault`](warpfold::Fault).
    ///
    /// With canonical matrices it does not wait, and can be captured.
    ///
    /// ```
    /// # use warpfold_sparse::Csr;
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let a = Csr::<f64>::from_host(&stream, (1, 2), &[0, 1], &[0], &[1.0])?;
    /// let b = Csr::<f64>::from_host(&stream, (1, 2), &[0, 1], &[1], &[2.0])?;
    /// let mut c = a.add(&stream, &b)?;
    /// c.update_sum(&stream, 1.0, &a, 0.25, &b)?;
    /// assert_eq!(stream.download(c.values().unwrap())?, [1.0, 0.5]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn update_sum<'a>(
        &mut self,
        stream: &Stream,
        alpha: impl Into<Operand<'a, T>>,
        a: &Compressed<A, impl Storage, T, O, I>,
        beta: impl Into<Operand<'a, T>>,
        b: &Compressed<A, impl Storage, T, O, I>,
    ) -> Result<()> {
        let factors = [alpha.into(), beta.into()];
        expect_shape("a", a.shape(), "the matrix that is to take the sum", self.shape())?;
        Merge::with(stream, a.view(), b.view(), |merge| {
            self.pattern_and_values(stream)?;
            merge.fill(stream, factors, self, Pattern::Given)
        })
    }
}
