//! The ends that wait for one common result.

use super::items::Items;
use super::results::Reduced;
use super::sources::IntoItems;
use crate::closures::aggregates::{Count, LogSumExp, Mean, Norm, Product, Variance};
use crate::closures::value::{IntoSymbolic, Number, Symbolic, Value};
use crate::{Element, Max, Min, Result, Stream, Sum};

impl<'a, S: Symbolic, K> Items<'a, S, K> {
    /// The number of items.
    ///
    /// ```
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let x = stream.upload(&[3, 8, 5])?;
    /// assert_eq!(x.items().filter(|x| x.lt(6)).count(&stream)?, 2);
    /// assert!(x.items().any(&stream, |x| x.eq(8))? && x.items().all(&stream, |x| x.gt(0))?);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn count(self, stream: &Stream) -> Result<u64> {
        self.aggregate(Count).get(stream)
    }

    /// Whether `predicate` holds for some item. Every item is tested.
    pub fn any<R: IntoSymbolic<Value<bool>>>(
        self,
        stream: &Stream,
        predicate: impl Fn(S) -> R + 'a,
    ) -> Result<bool> {
        self.map(predicate).reduce(false, |left, right| left | right).get(stream)
    }

    /// Whether `predicate` holds for every item.
    pub fn all<R: IntoSymbolic<Value<bool>>>(
        self,
        stream: &Stream,
        predicate: impl Fn(S) -> R + 'a,
    ) -> Result<bool> {
        self.map(predicate).reduce(true, |left, right| left & right).get(stream)
    }
}

impl<'a, S: Symbolic> Items<'a, S> {
    /// The index of the first item for which `predicate` holds. Every item is tested.
    ///
    /// ```
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// assert_eq!(stream.upload(&[1.0, f32::NAN])?.items().position(&stream, |x| x.is_nan())?, Some(1));
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn position<R: IntoSymbolic<Value<bool>>>(
        self,
        stream: &Stream,
        predicate: impl Fn(S) -> R + 'a,
    ) -> Result<Option<u64>> {
        let places =
            self.enumerate().filter(move |(_, item)| predicate(item)).map(|(index, _)| index);
        places.aggregate(Min).get(stream).map(|first| (first != u64::MAX).then_some(first))
    }
}

impl<T: Number, K> Items<'_, Value<T>, K> {
    /// The [`Sum`], in the items' type. To widen it, [`cast`](Self::cast) them first.
    ///
    /// ```
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let x = stream.upload(&[3.0_f32, 4.0])?;
    /// assert_eq!([x.items().sum(&stream)?, x.items().product(&stream)?], [7.0, 12.0]);
    /// assert_eq!([x.items().mean(&stream)?, x.items().variance(&stream, 1)?], [3.5, 0.5]);
    /// assert_eq!(x.items().norm(&stream)?, 5.0);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn sum(self, stream: &Stream) -> Result<T> {
        self.aggregate(Sum).get(stream)
    }

    /// The [`Product`].
    pub fn product(self, stream: &Stream) -> Result<T> {
        self.aggregate(Product).get(stream)
    }

    /// The [`Mean`].
    pub fn mean(self, stream: &Stream) -> Result<T::Mean> {
        self.aggregate(Mean).get(stream)
    }

    /// The [`Variance`], with `ddof` degrees of freedom fewer than items.
    pub fn variance(self, stream: &Stream, ddof: u64) -> Result<T::Real> {
        self.aggregate(Variance::new(ddof)).get(stream)
    }

    /// The Euclidean [`Norm`].
    pub fn norm(self, stream: &Stream) -> Result<T::Real> {
        self.aggregate(Norm).get(stream)
    }
}

impl<'a, T: Number> Items<'a, Value<T>> {
    /// The sum of the products of these items and those of `other`. As in `numpy.dot`, neither is
    /// conjugated: for an inner product, map these with [`conj`](Value::conj) first.
    ///
    /// ```
    /// # use num_complex::Complex;
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let z = stream.upload(&[Complex::new(1.0, 2.0); 3])?;
    /// assert_eq!(z.items().dot(&stream, &z)?, Complex::new(-9.0, 12.0));
    /// assert_eq!(z.items().map(|z| z.conj()).dot(&stream, &z)?, Complex::new(15.0, 0.0));
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn dot(self, stream: &Stream, other: impl IntoItems<'a, Item = Value<T>>) -> Result<T> {
        self.products(other).get(stream)
    }

    /// The sum that [`dot`](Self::dot) waits for.
    pub(in crate::closures) fn products(
        self,
        other: impl IntoItems<'a, Item = Value<T>>,
    ) -> Reduced<'a, Value<T>> {
        let pairs =
            self.zip(other).map(|(left, right)| left.cast::<T::Wide>() * right.cast::<T::Wide>());
        pairs.aggregate(Sum).map(Value::cast::<T>)
    }
}

impl<T: Element, K> Items<'_, Value<T>, K> {
    /// The least item, NaN if there is one, or `None` if there are no items.
    ///
    /// ```
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let x = stream.upload(&[3, -1, 2])?;
    /// assert_eq!(x.items().filter(|x| x.gt(0)).min(&stream)?, Some(2));
    /// assert_eq!(x.items().filter(|x| x.gt(9)).max(&stream)?, None);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn min(self, stream: &Stream) -> Result<Option<T>> {
        self.aggregate((Min, Count)).get(stream).map(|(least, count)| (count > 0).then_some(least))
    }

    /// The greatest item, NaN if there is one, or `None` if there are no items.
    pub fn max(self, stream: &Stream) -> Result<Option<T>> {
        self.aggregate((Max, Count))
            .get(stream)
            .map(|(greatest, count)| (count > 0).then_some(greatest))
    }

    /// The [`LogSumExp`].
    ///
    /// ```
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let total = stream.upload(&[1000.0_f64, 1000.0])?.items().log_sum_exp(&stream)?;
    /// assert_eq!(total, 1000.0 + std::f64::consts::LN_2);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn log_sum_exp(self, stream: &Stream) -> Result<<T as Number>::Real> {
        self.aggregate(LogSumExp).get(stream)
    }
}
