//! The sum of two sparse matrices.

use warpfold::launch::Grid;
use warpfold::{Buffer, Index, Operand, Result, Stream};
use warpfold_sparse_kernels::Sparse;
use warpfold_sparse_kernels::algebra::{FillSum, MarkSum, Union};

use super::results::{Pattern, running_totals};
use crate::checks::{Limit, expect_shape};
use crate::launch::warp_grid;
use crate::{Axis, Borrowed, Compressed, IndexBase, Owned, Storage, Value};

/// Two canonical matrices of one shape, with the notes on their merge.
struct Merge<'a, A: Axis, T: Value, O: Index, I: Index> {
    a: Compressed<A, Borrowed<'a>, T, O, I>,
    b: Compressed<A, Borrowed<'a>, T, O, I>,
    notes: Buffer<u64>,
    /// The entries of the sum before each span, and in all.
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
                let spans = (a.facts.lines + a.nnz() + b.nnz()) as u64 / Union::SPAN + 1;
                let mut notes = stream.scratch((spans * Union::WORDS) as usize)?;
                // SAFETY: the matrices are valid and of one shape, and each span has its own notes.
                let totals = running_totals(stream, spans as usize, |counts| unsafe {
                    stream.enqueue(|call| {
                        let union = Union {
                            spans,
                            notes: call.write("scratch", &mut notes)?,
                            counts: call.write("scratch", counts)?,
                        };
                        let (a, b) =
                            (a.bind(call)?.matrix.structure, b.bind(call)?.matrix.structure);
                        call.launch(Sparse, &MarkSum { a, b, union }, grid(union))
                    })
                })?;
                work(Merge { a, b, notes, totals })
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
        let spans = self.totals.len() as u64 - 1;
        // SAFETY: the notes are those of these matrices, the sum has their shape, each step writes a
        // place of its own, and the kernel keeps within the sum's entries.
        unsafe {
            stream.enqueue(|call| {
                let union = Union {
                    spans,
                    notes: call.read("scratch", &self.notes)?,
                    counts: call.read("scratch", &self.totals)?,
                };
                let kernel = FillSum {
                    alpha: call.operand("alpha", Some(alpha))?,
                    a: self.a.bind(call)?.matrix,
                    beta: call.operand("beta", Some(beta))?,
                    b: self.b.bind(call)?.matrix,
                    union,
                    target: sum.target(call, pattern)?,
                };
                call.launch(T::Table::default(), &kernel, grid(union))
            })
        }
    }
}

fn grid(union: Union) -> Grid {
    warp_grid(union.spans, 128)
}

impl<A: Axis, S: Storage, T: Value, O: Index, I: Index> Compressed<A, S, T, O, I> {
    /// `A + B`, which is canonical, has this matrix's index base, and keeps sums that are zero.
    /// Waits for the result.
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
            let mut sum = Compressed::blank(stream, self.shape(), self.base(), &merge.totals)?;
            merge.fill(stream, factors, &mut sum, Pattern::New)?;
            sum.finished(stream)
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
