//! The results of reductions and scans, before they are written.

use std::fmt;
use std::marker::PhantomData;

use warpfold_device::algorithms::ScanKind;

use super::arrays::{Array, Collect, Outputs, arrays_of, collect};
use super::folds::Folding;
use super::markers::{ByKey, BySegment, Whole};
use crate::closures::ir::Type;
use crate::closures::value::{IntoSymbolic, Symbolic, apply, types_of};
use crate::{Element, Result, SliceMut, Stream};

/// A reduction that has not run yet. It has a result `S` for each group `G`.
#[must_use = "a chain does nothing until it is given a stream"]
pub struct Reduced<'a, S, G = Whole> {
    folding: Folding<'a>,
    types: PhantomData<(S, G)>,
}

impl<'a, S: Symbolic, G> Reduced<'a, S, G> {
    pub(super) fn of(folding: Folding<'a>) -> Self {
        Self { folding, types: PhantomData }
    }

    /// What `map` makes of each result, in the same pass.
    ///
    /// ```
    /// # use warpfold::closures::Variance;
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let x = stream.upload(&[1.0_f32, 5.0])?;
    /// assert_eq!(x.items().aggregate(Variance::new(0)).map(|v| v.sqrt()).get(&stream)?, 2.0);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn map<U: Symbolic, R: IntoSymbolic<U>>(
        self,
        map: impl Fn(S) -> R + 'a,
    ) -> Reduced<'a, U, G> {
        Reduced::of(self.folding.then(move |terms| apply(&map, terms)))
    }
}

impl<S: Symbolic> Reduced<'_, S> {
    /// Waits for the result, and returns it in plain numbers.
    pub fn get(self, stream: &Stream) -> Result<S::Plain> {
        let mut words = stream.scratch::<u64>(types_of::<S>().len())?;
        let widened =
            self.folding.then(|terms| terms.iter().map(|it| it.raw().cast(Type::U64)).collect());
        widened.reduce(stream, &[Array::one_item(&mut words)])?;
        let mut words = stream.download(&words)?.into_iter();
        Ok(S::plain(&mut || words.next().expect("there is a word for each part")))
    }

    /// Leaves the result in [`Scalar`](crate::Scalar)s or slices of one item, and does not wait.
    ///
    /// ```
    /// # use warpfold::Max;
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let (x, mut peak) = (stream.upload(&[1.0, -4.0])?, stream.scalar(0.0)?);
    /// x.items().map(|x| x.abs()).aggregate(Max).write(&stream, &mut peak)?;
    /// assert_eq!(stream.download(&x.items().map(|x| x / &peak).collect(&stream)?)?, [0.25, -1.0]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn write<'o>(self, stream: &Stream, outputs: impl Outputs<'o, S>) -> Result<()> {
        self.folding.reduce(stream, &arrays_of(outputs))
    }
}

impl<S: Symbolic> Reduced<'_, S, BySegment> {
    /// Writes the result of segment or line `k` at index `k` of `outputs`.
    pub fn write<'o>(self, stream: &Stream, outputs: impl Outputs<'o, S>) -> Result<()> {
        self.folding.reduce(stream, &arrays_of(outputs))
    }

    /// [`write`](Self::write) to new buffers.
    pub fn collect(self, stream: &Stream) -> Result<S::Buffers>
    where
        S: Collect,
    {
        collect::<S>(stream, self.folding.results()?, |arrays| self.folding.reduce(stream, arrays))
    }
}

impl<S: Symbolic, Key: Element> Reduced<'_, S, ByKey<Key>> {
    /// For each run, writes its first key to `unique_keys` and its result to `outputs`, which have the
    /// same length. Writes the number of runs to `count`. More than there is room for are a
    /// [`Fault`](crate::Fault).
    ///
    /// ```
    /// # use warpfold::closures::Mean;
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let (keys, x) = (stream.upload(&[7_u8, 7, 2])?, stream.upload(&[1.0, 2.0, 5.0])?);
    /// let (mut unique, mut means, mut count) = (stream.allocate(3)?, stream.allocate(3)?, stream.scalar(0)?);
    /// x.items().by_key(&keys).aggregate(Mean).write_counted(&stream, &mut unique, &mut means, &mut count)?;
    /// assert_eq!(stream.download(means.prefix(&count))?, [1.5, 5.0]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn write_counted<'o>(
        self,
        stream: &Stream,
        unique_keys: impl Into<SliceMut<'o, Key>>,
        outputs: impl Outputs<'o, S>,
        count: impl Into<SliceMut<'o, u64>>,
    ) -> Result<()> {
        self.folding.reduce_runs(stream, unique_keys.into(), &arrays_of(outputs), count.into())
    }
}

/// A scan that has not run yet. It has a result `S` for each item.
#[must_use = "a chain does nothing until it is given a stream"]
pub struct Scanned<'a, S> {
    folding: Folding<'a>,
    kind: ScanKind,
    item: PhantomData<S>,
}

impl<'a, S: Symbolic> Scanned<'a, S> {
    pub(super) fn of(folding: Folding<'a>, kind: ScanKind) -> Self {
        Self { folding, kind, item: PhantomData }
    }

    /// What `map` makes of each result, in the same pass.
    pub fn map<U: Symbolic, R: IntoSymbolic<U>>(self, map: impl Fn(S) -> R + 'a) -> Scanned<'a, U> {
        Scanned::of(self.folding.then(move |terms| apply(&map, terms)), self.kind)
    }

    /// Writes each result at its item's index of `outputs`, which have the chain's length. Outputs in
    /// no segment are left as they are.
    pub fn write<'o>(self, stream: &Stream, outputs: impl Outputs<'o, S>) -> Result<()> {
        self.folding.scan(stream, self.kind, &arrays_of(outputs))
    }

    /// [`write`](Self::write) to new buffers, in which what is not written is arbitrary.
    pub fn collect(self, stream: &Stream) -> Result<S::Buffers>
    where
        S: Collect,
    {
        let len = self.folding.sequence.capacity();
        collect::<S>(stream, len, |arrays| self.folding.scan(stream, self.kind, arrays))
    }
}

impl<S, G> Clone for Reduced<'_, S, G> {
    fn clone(&self) -> Self {
        Self { folding: self.folding.clone(), types: PhantomData }
    }
}

impl<S> Clone for Scanned<'_, S> {
    fn clone(&self) -> Self {
        Self { folding: self.folding.clone(), kind: self.kind, item: PhantomData }
    }
}

impl<S, G> fmt::Debug for Reduced<'_, S, G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Reduced(from {:?})", self.folding.sequence.extents)
    }
}

impl<S> fmt::Debug for Scanned<'_, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Scanned(from {:?})", self.folding.sequence.extents)
    }
}
