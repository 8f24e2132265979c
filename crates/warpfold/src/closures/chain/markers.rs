//! The kinds of groups, as types.

use std::marker::PhantomData;

/// Marks the one result of a whole chain.
#[derive(Clone, Copy, Debug)]
pub enum Whole {}

/// Marks groups that are [`Segments`](crate::Segments), or the lines of an [`ArrayAxis`](crate::ArrayAxis).
#[derive(Clone, Copy, Debug)]
pub enum BySegment {}

/// Marks groups that are runs of equal keys of type `Key`.
#[derive(Clone, Copy, Debug)]
pub struct ByKey<Key>(PhantomData<Key>);
