//! The lazy sequence, and the steps that need nothing but the item at hand.

use std::fmt;
use std::marker::PhantomData;
use std::rc::Rc;

use super::arrays::Array;
use super::cursor::{Cursor, Row};
use crate::Result;
use crate::closures::ir;
use crate::closures::value::{IntoSymbolic, Item, Symbolic, Value, apply};
use crate::launch::Extent;

/// Marks [`Items`] that have not been filtered, so that each is still at its index.
#[derive(Clone, Copy, Debug)]
pub enum All {}

/// Marks [`Items`] that have been filtered.
#[derive(Clone, Copy, Debug)]
pub enum Kept {}

/// A sequence without its Rust type.
#[derive(Clone)]
pub(super) struct Sequence<'a> {
    /// Records the item at a cursor.
    pub source: Rc<dyn Fn(Cursor) -> Result<Row> + 'a>,
    /// Of everything that must have the sequence's length.
    pub extents: Vec<Extent<'a>>,
    /// The array, if the sequence is that and no more.
    pub array: Option<Array<'a>>,
}

impl<'a> Sequence<'a> {
    pub fn new(extent: Extent<'a>, source: impl Fn(Cursor) -> Result<Row> + 'a) -> Self {
        Self { source: Rc::new(source), extents: vec![extent], array: None }
    }

    pub fn capacity(&self) -> usize {
        self.extents[0].len
    }

    /// The sequence of what `step` makes of each row.
    pub fn then(self, step: impl Fn(Cursor, Row) -> Result<Row> + 'a) -> Self {
        let Self { source, extents, .. } = self;
        // A step may read a copy of its own source. That doubles the work of recording, which
        // therefore has to stop at the limit.
        let source = move |cursor: Cursor| step(cursor, ir::check().and_then(|()| source(cursor))?);
        Self { source: Rc::new(source), extents, array: None }
    }

    pub fn zip(mut self, other: Self) -> Self {
        let before = self.extents.len();
        self.extents.extend(other.extents);
        self.then(move |cursor, mut row| {
            row.terms.extend((other.source)(cursor.after(before))?.terms);
            Ok(row)
        })
    }
}

/// A lazy sequence of symbolic items `S` on the device, as an [`Iterator`] is on the host.
///
/// It starts from [`items`](crate::Buffer::items) of an array or from one of the functions below,
/// and borrows its arrays. Nothing runs until an end that takes a stream, such as
/// [`write`](Self::write) or [`sum`](Self::sum). That runs each closure on symbolic values, and
/// launches the whole chain as one pass.
#[must_use = "a chain does nothing until it is given a stream"]
pub struct Items<'a, S, K = All> {
    pub(super) sequence: Sequence<'a>,
    types: PhantomData<(S, K)>,
}

impl<'a, S: Symbolic, K> Items<'a, S, K> {
    pub(super) fn of(sequence: Sequence<'a>) -> Self {
        Self { sequence, types: PhantomData }
    }

    /// What `map` makes of each item.
    ///
    /// ```
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let x = stream.upload(&[1_u32, 2, 3])?;
    /// let (squares, odd) = x.items().map(|x| (x * x, (x & 1).eq(1))).collect(&stream)?;
    /// assert_eq!((stream.download(&squares)?, stream.download(&odd)?), (vec![1, 4, 9], vec![1, 0, 1]));
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn map<U: Symbolic, R: IntoSymbolic<U>>(
        self,
        map: impl Fn(S) -> R + 'a,
    ) -> Items<'a, U, K> {
        Items::of(
            self.sequence.then(move |_, row| Ok(Row { terms: apply(&map, &row.terms), ..row })),
        )
    }

    /// The items for which `predicate` holds, in their order.
    ///
    /// ```
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let x = stream.upload(&[4, -1, 7])?;
    /// assert_eq!(x.items().filter(|x| x.gt(0)).sum(&stream)?, 11);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn filter<R: IntoSymbolic<Value<bool>>>(
        self,
        predicate: impl Fn(S) -> R + 'a,
    ) -> Items<'a, S, Kept> {
        Items::of(self.sequence.then(move |_, row| {
            Ok(Row { is_kept: row.is_kept & apply(&predicate, &row.terms)[0], ..row })
        }))
    }
}

impl<'a, T: Item, K> Items<'a, Value<T>, K> {
    /// Each item [converted](Value::cast) to `U`.
    ///
    /// ```
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// assert_eq!(stream.upload(&[200_u8, 100])?.items().cast::<u64>().sum(&stream)?, 300);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn cast<U: Item>(self) -> Items<'a, Value<U>, K> {
        self.map(Value::cast::<U>)
    }
}

impl<'a, S: Symbolic> Items<'a, S> {
    /// Each item after its index.
    ///
    /// ```
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let x = stream.upload(&[0, 5, 0, 7])?;
    /// let places = x.items().enumerate().filter(|(_, x)| x.ne(0)).map(|(i, _)| i).collect(&stream)?;
    /// assert_eq!(stream.download(&places)?, [1, 3]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn enumerate(self) -> Items<'a, (Value<u64>, S)> {
        Items::of(self.sequence.then(|cursor, mut row| {
            row.terms.insert(0, cursor.index);
            Ok(row)
        }))
    }
}

impl<S, K> Clone for Items<'_, S, K> {
    fn clone(&self) -> Self {
        Self { sequence: self.sequence.clone(), types: PhantomData }
    }
}

impl<S, K> fmt::Debug for Items<'_, S, K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Items(from {:?})", self.sequence.extents)
    }
}
