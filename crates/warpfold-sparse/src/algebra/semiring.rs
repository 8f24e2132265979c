//! Products with a vector, in other operations than plus and times.

use std::fmt;

use warpfold::closures::{self, Items};
use warpfold::{Element, Index, Result, Slice, SliceMut, Stream};

use crate::checks::expect_len;
use crate::{Compressed, Rows, Storage, Value};

type Operation<'a, T> =
    Box<dyn Fn(closures::Value<T>, closures::Value<T>) -> closures::Value<T> + 'a>;

/// The addition and the multiplication of a product, as [closures](warpfold::closures).
///
/// ```
/// # use warpfold_sparse::{Csr, Semiring};
/// # let stream = warpfold::Device::emulator()?.stream()?;
/// // The widest path: the greatest, over a row, of the lesser of an edge and its end.
/// let max_min = Semiring::new(0, |a, b| a.max(b), |edge, x| edge.min(x));
/// let a = Csr::<i32>::from_host(&stream, (2, 2), &[0, 2, 2], &[0, 1], &[5, 9])?;
/// let (x, mut y) = (stream.upload(&[8, 4])?, stream.allocate(2)?);
/// a.spmv_over(&stream, &max_min, &x, &mut y)?;
/// assert_eq!(stream.download(&y)?, [5, 0]);
/// # Ok::<(), warpfold::Error>(())
/// ```
pub struct Semiring<'a, T> {
    zero: T,
    add: Operation<'a, T>,
    multiply: Operation<'a, T>,
}

impl<'a, T: Value> Semiring<'a, T> {
    /// `add` is associative, and adding `zero` changes nothing. `multiply` takes an entry of the
    /// matrix, and then an item of the vector.
    pub fn new(
        zero: T,
        add: impl Fn(closures::Value<T>, closures::Value<T>) -> closures::Value<T> + 'a,
        multiply: impl Fn(closures::Value<T>, closures::Value<T>) -> closures::Value<T> + 'a,
    ) -> Self {
        Self { zero, add: Box::new(add), multiply: Box::new(multiply) }
    }

    /// Ordinary arithmetic.
    pub fn plus_times() -> Self {
        Self::new(T::ZERO, |left, right| left + right, |entry, item| entry * item)
    }

    /// One if an entry and its item are both other than zero, and else zero: a step of a search.
    pub fn or_and() -> Self {
        Self::new(
            T::ZERO,
            |left, right| left.ne(T::ZERO).select(left, right),
            |entry, item| (entry.ne(T::ZERO) & item.ne(T::ZERO)).select(T::ONE, T::ZERO),
        )
    }

    /// What an empty row gives.
    pub fn zero(&self) -> T {
        self.zero
    }
}

impl<T: Value + Element> Semiring<'_, T> {
    /// The least sum: a step towards shortest paths. The zero is infinity. For integers that is the
    /// greatest one, which any sum with it gives, and sums stop at the ends of the range.
    pub fn min_plus() -> Self {
        let (least, infinity) = extremes::<T>();
        let plus = move |entry: closures::Value<T>, item: closures::Value<T>| {
            let sum = entry + item;
            if has_infinities::<T>() {
                return sum;
            }
            let is_above = entry.max(item).eq(infinity) | item.gt(T::ZERO) & sum.lt(entry);
            let sum: closures::Value<T> = (item.lt(T::ZERO) & sum.gt(entry)).select(least, sum);
            is_above.select(infinity, sum)
        };
        Self::new(infinity, |left, right| left.min(right), plus)
    }

    /// The greatest product: a step towards likeliest paths. The zero is minus infinity. For
    /// integers that is the least one, which any product with it gives.
    pub fn max_times() -> Self {
        let (least, _) = extremes::<T>();
        let times = move |entry: closures::Value<T>, item: closures::Value<T>| match has_infinities::<
            T,
        >() {
            true => entry * item,
            false => entry.min(item).eq(least).select(least, entry * item),
        };
        Self::new(least, |left, right| left.max(right), times)
    }
}

/// The least and the greatest value.
fn extremes<T: Value>() -> (T, T) {
    (T::nearest(f64::NEG_INFINITY.into()), T::nearest(f64::INFINITY.into()))
}

fn has_infinities<T: Value>() -> bool {
    let (_, greatest) = extremes::<T>();
    greatest.plus(T::ONE) == greatest
}

impl<T: fmt::Debug> fmt::Debug for Semiring<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Semiring").field("zero", &self.zero).finish_non_exhaustive()
    }
}

impl<S: Storage, T: Value, O: Index, I: Index> Compressed<Rows, S, T, O, I> {
    /// `y = A x` over a semiring. Every stored entry counts, even a zero, and so does each of a
    /// place's duplicates. The same input gives the same bits on every run.
    ///
    /// ```
    /// # use warpfold_sparse::{Csr, Semiring};
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let a = Csr::<f64>::from_host(&stream, (2, 2), &[0, 2, 2], &[0, 1], &[5.0, 1.0])?;
    /// let (x, mut y) = (stream.upload(&[0.0, 2.0])?, stream.allocate(2)?);
    /// a.spmv_over(&stream, &Semiring::min_plus(), &x, &mut y)?;
    /// assert_eq!(stream.download(&y)?, [3.0, f64::INFINITY]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn spmv_over<'a>(
        &self,
        stream: &Stream,
        semiring: &Semiring<T>,
        x: impl Into<Slice<'a, T>>,
        y: impl Into<SliceMut<'a, T>>,
    ) -> Result<()> {
        let (Semiring { zero, add, multiply }, x, y) = (semiring, x.into(), y.into());
        expect_len("x", x, "the matrix's columns", self.cols())?;
        expect_len("y", y.as_slice(), "the matrix's rows", self.rows())?;
        let rows = self.lines(stream)?;
        let pairs = self.value_items().zip(self.places().gather(x));
        let terms = pairs.map(|(entry, item)| multiply(entry, item));
        terms.segments(rows.segments()).reduce(*zero, add).write(stream, y)
    }

    /// As [`spmv_over`](Self::spmv_over), but where `mask` is zero, `y` is left as it is. Those rows
    /// still take their time.
    ///
    /// ```
    /// # use warpfold_sparse::{Csr, Semiring};
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let a = Csr::<i32>::from_host(&stream, (2, 1), &[0, 1, 2], &[0, 0], &[2, 3])?;
    /// let (x, mask, mut y) = (stream.upload(&[10])?, stream.upload(&[0_u8, 1])?, stream.upload(&[7, 7])?);
    /// a.spmv_masked(&stream, &Semiring::plus_times(), &x, &mask, &mut y)?;
    /// assert_eq!(stream.download(&y)?, [7, 30]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn spmv_masked<'a>(
        &self,
        stream: &Stream,
        semiring: &Semiring<T>,
        x: impl Into<Slice<'a, T>>,
        mask: impl Into<Slice<'a, u8>>,
        y: impl Into<SliceMut<'a, T>>,
    ) -> Result<()> {
        let (mask, y) = (mask.into(), y.into());
        expect_len("mask", mask, "the matrix's rows", self.rows())?;
        expect_len("y", y.as_slice(), "the matrix's rows", self.rows())?;
        let (mut product, y) = (stream.scratch::<T>(self.rows())?, y.in_place());
        self.spmv_over(stream, semiring, x.into(), &mut product)?;
        Items::new((mask, &product, y))
            .map(|(mask, new, old)| -> closures::Value<T> { mask.ne(0).select(new, old) })
            .write(stream, y)
    }
}
