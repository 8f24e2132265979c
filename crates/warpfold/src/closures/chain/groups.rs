//! Reductions and scans, of a whole chain or of each of its groups.

use std::fmt;
use std::marker::PhantomData;
use std::rc::Rc;

use warpfold_device::algorithms::ScanKind;

use super::folds::{Folding, Groups, Keys};
use super::items::{All, Items, Sequence};
use super::markers::{ByKey, BySegment, Whole};
use super::results::{Reduced, Scanned};
use crate::closures::aggregates::{Aggregate, Fold};
use crate::closures::ir::{Term, in_closure};
use crate::closures::value::{IntoSymbolic, Symbolic, apply, from_terms, terms_of};
use crate::{ArrayAxis, Element, Segments, Slice};

/// [`Items`] in groups `G`, each of which is reduced or scanned by itself.
///
/// ```
/// # use warpfold::Segments;
/// # let stream = warpfold::Device::emulator()?.stream()?;
/// let (x, rows) = (stream.upload(&[1, 2, 3, 4])?, Segments::fixed(2));
/// let products = x.items().segments(rows).reduce(1, |a, b| a * b).collect(&stream)?;
/// assert_eq!(stream.download(&products)?, [2, 12]);
/// let running = x.items().segments(rows).exclusive_scan(10, |a, b| a + b).collect(&stream)?;
/// assert_eq!(stream.download(&running)?, [10, 11, 10, 13]);
/// # Ok::<(), warpfold::Error>(())
/// ```
#[must_use = "a chain does nothing until it is given a stream"]
pub struct Grouped<'a, S, G, K = All> {
    sequence: Sequence<'a>,
    groups: Groups<'a>,
    types: PhantomData<(S, G, K)>,
}

impl<'a, S: Symbolic, K> Items<'a, S, K> {
    fn grouped<G>(self, groups: Groups<'a>) -> Grouped<'a, S, G, K> {
        Grouped { sequence: self.sequence, groups, types: PhantomData }
    }

    /// The items in `segments`, which count those that a filter drops too.
    ///
    /// ```
    /// # use warpfold::{ArgMax, Segments};
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let x = stream.upload(&[1, -7, 3, 9, 0, 2])?;
    /// let largest = x.items().map(|x| x.abs()).segments(Segments::fixed(3)).aggregate(ArgMax).collect(&stream)?;
    /// assert_eq!(stream.download(&largest)?, [1, 0]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn segments(self, segments: Segments<'a>) -> Grouped<'a, S, BySegment, K> {
        self.grouped(Groups::Segments(segments))
    }

    /// The items in the lines of `axis`, whose shape counts those that a filter drops too. Positions
    /// count along the axis, in a scan too.
    ///
    /// ```
    /// # use warpfold::{ArrayAxis, closures::Variance};
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let (matrix, columns) = (stream.upload(&[1.0, 5.0, 3.0, 5.0])?, ArrayAxis::new(&[2, 2], 0)?);
    /// let variances = matrix.items().along(columns).aggregate(Variance::new(0)).collect(&stream)?;
    /// assert_eq!(stream.download(&variances)?, [1.0, 0.0]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn along(self, axis: ArrayAxis) -> Grouped<'a, S, BySegment, K> {
        self.grouped(Groups::Lines(axis))
    }

    /// The items in runs of `==` keys. There is a key for each item, whether a filter drops it or not.
    ///
    /// ```
    /// # use warpfold::Sum;
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let (keys, x) = (stream.upload(&[7_u8, 7, 2])?, stream.upload(&[1, 2, 5])?);
    /// let running = x.items().by_key(&keys).accumulate(Sum).collect(&stream)?;
    /// assert_eq!(stream.download(&running)?, [1, 3, 5]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn by_key<Key: Element>(
        self,
        keys: impl Into<Slice<'a, Key>>,
    ) -> Grouped<'a, S, ByKey<Key>, K> {
        self.grouped(Groups::Keys(Keys::new(keys.into())))
    }

    /// Combines all items by `combine`, which must be associative but need not be commutative. As in
    /// rayon, `identity` may be put in anywhere, so combining with it must change nothing. An item
    /// takes at most [`MAX_STATE_BYTES`](crate::closures::MAX_STATE_BYTES).
    ///
    /// ```
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let flags = stream.upload(&[1_u32, 8, 3])?;
    /// assert_eq!(flags.items().reduce(0, |a, b| a | b).get(&stream)?, 11);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn reduce<R: IntoSymbolic<S>>(
        self,
        identity: impl IntoSymbolic<S> + Copy + 'a,
        combine: impl Fn(S, S) -> R + 'a,
    ) -> Reduced<'a, S> {
        self.grouped(Groups::Whole).reduce(identity, combine)
    }

    /// Combines all items by a shipped operator, or by a tuple of them.
    ///
    /// ```
    /// # use warpfold::{Max, closures::Mean};
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// assert_eq!(stream.upload(&[1, 2, 6])?.items().aggregate((Mean, Max)).get(&stream)?, (3.0, 6));
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn aggregate<A: Aggregate<S>>(self, operator: A) -> Reduced<'a, A::Output> {
        self.grouped(Groups::Whole).aggregate(operator)
    }
}

impl<'a, S: Symbolic> Items<'a, S> {
    /// Each item combined with all before it by `combine`, which must be associative but need not be
    /// commutative. An item takes at most [`MAX_STATE_BYTES`](crate::closures::MAX_STATE_BYTES).
    ///
    /// ```
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// // y[i] = gain[i] * y[i - 1] + offset[i]
    /// let (gain, offset) = (stream.upload(&[0.5, 0.5, 2.0])?, stream.upload(&[4.0, 1.0, 1.0])?);
    /// let steps = gain.items().zip(&offset).scan(|(g1, o1), (g2, o2)| (g2 * g1, g2 * o1 + o2));
    /// assert_eq!(stream.download(&steps.map(|(_, y)| y).collect(&stream)?)?, [4.0, 3.0, 7.0]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn scan<R: IntoSymbolic<S>>(self, combine: impl Fn(S, S) -> R + 'a) -> Scanned<'a, S> {
        self.grouped::<Whole>(Groups::Whole).scan(combine)
    }

    /// As [`scan`](Self::scan), with `initial` before the first item, and each result without its own item.
    ///
    /// ```
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let strides = stream.upload(&[2_u64, 3, 4])?.items().exclusive_scan(1, |a, b| a * b).collect(&stream)?;
    /// assert_eq!(stream.download(&strides)?, [1, 2, 6]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn exclusive_scan<R: IntoSymbolic<S>>(
        self,
        initial: impl IntoSymbolic<S> + Copy + 'a,
        combine: impl Fn(S, S) -> R + 'a,
    ) -> Scanned<'a, S> {
        self.grouped::<Whole>(Groups::Whole).exclusive_scan(initial, combine)
    }

    /// The [`aggregate`](Self::aggregate) of each item and all before it. Positions count from the
    /// start of the chain.
    ///
    /// ```
    /// # use warpfold::closures::Mean;
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let means = stream.upload(&[2, 4, 9])?.items().accumulate(Mean).collect(&stream)?;
    /// assert_eq!(stream.download(&means)?, [2.0, 3.0, 5.0]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn accumulate<A: Aggregate<S>>(self, operator: A) -> Scanned<'a, A::Output> {
        self.grouped::<Whole>(Groups::Whole).accumulate(operator)
    }

    /// As [`accumulate`](Self::accumulate), with each result without its own item.
    ///
    /// ```
    /// # use warpfold::Sum;
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let x = stream.upload(&[5, 0, 7, 1])?;
    /// let ranks = x.items().map(|x| x.gt(0).cast::<u32>()).exclusive_accumulate(Sum).collect(&stream)?;
    /// assert_eq!(stream.download(&ranks)?, [0, 1, 1, 2]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn exclusive_accumulate<A: Aggregate<S>>(self, operator: A) -> Scanned<'a, A::Output> {
        self.grouped::<Whole>(Groups::Whole).exclusive_accumulate(operator)
    }
}

impl<'a, S: Symbolic, G, K> Grouped<'a, S, G, K> {
    fn folding(self, record: impl Fn(&[Term], &mut Fold) -> Vec<Term> + 'a) -> Folding<'a> {
        Folding { sequence: self.sequence, groups: self.groups, record: Rc::new(record) }
    }

    fn by_closure<R: IntoSymbolic<S>>(
        self,
        identity: Option<impl IntoSymbolic<S> + Copy + 'a>,
        combine: impl Fn(S, S) -> R + 'a,
    ) -> Folding<'a> {
        self.folding(move |item, fold| {
            let identity =
                identity.map_or_else(Vec::new, |identity| in_closure(|| terms_of(identity)));
            fold.add_parts(item, &identity, |left, right| {
                apply(|(left, right)| combine(left, right), &[left, right].concat())
            })
        })
    }

    fn by_operator<A: Aggregate<S>>(self, operator: A) -> Folding<'a> {
        self.folding(move |item, fold| {
            terms_of(from_terms::<A::Output>(&operator.record(item, fold)))
        })
    }

    /// [`Items::reduce`] for each group. An empty one gives `identity`.
    pub fn reduce<R: IntoSymbolic<S>>(
        self,
        identity: impl IntoSymbolic<S> + Copy + 'a,
        combine: impl Fn(S, S) -> R + 'a,
    ) -> Reduced<'a, S, G> {
        Reduced::of(self.by_closure(Some(identity), combine))
    }

    /// [`Items::aggregate`] for each group. Positions count from the start of a segment or line, and with keys
    /// from that of the chain.
    pub fn aggregate<A: Aggregate<S>>(self, operator: A) -> Reduced<'a, A::Output, G> {
        Reduced::of(self.by_operator(operator))
    }
}

impl<'a, S: Symbolic, G> Grouped<'a, S, G> {
    /// [`Items::scan`], afresh in each group.
    pub fn scan<R: IntoSymbolic<S>>(self, combine: impl Fn(S, S) -> R + 'a) -> Scanned<'a, S> {
        Scanned::of(self.by_closure(None::<S>, combine), ScanKind::Inclusive)
    }

    /// [`Items::exclusive_scan`], from `initial` in each group.
    pub fn exclusive_scan<R: IntoSymbolic<S>>(
        self,
        initial: impl IntoSymbolic<S> + Copy + 'a,
        combine: impl Fn(S, S) -> R + 'a,
    ) -> Scanned<'a, S> {
        Scanned::of(self.by_closure(Some(initial), combine), ScanKind::Exclusive)
    }

    /// [`Items::accumulate`], afresh in each group.
    pub fn accumulate<A: Aggregate<S>>(self, operator: A) -> Scanned<'a, A::Output> {
        Scanned::of(self.by_operator(operator), ScanKind::Inclusive)
    }

    /// [`Items::exclusive_accumulate`], afresh in each group.
    pub fn exclusive_accumulate<A: Aggregate<S>>(self, operator: A) -> Scanned<'a, A::Output> {
        Scanned::of(self.by_operator(operator), ScanKind::Exclusive)
    }
}

impl<S, G, K> Clone for Grouped<'_, S, G, K> {
    fn clone(&self) -> Self {
        Self { sequence: self.sequence.clone(), groups: self.groups.clone(), types: PhantomData }
    }
}

impl<S, G, K> fmt::Debug for Grouped<'_, S, G, K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Grouped(from {:?})", self.sequence.extents)
    }
}
