//! Which keys are ordered together.

use crate::{ArrayAxis, Result, Segments};

/// The keys that are ordered together: all, those of each of some [`Segments`], or those of each
/// line of an [`ArrayAxis`]. Both of those convert to this.
///
/// Separate ranges must ascend and be disjoint.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Groups<'a>(pub(super) Form<'a>);

#[derive(Clone, Copy, Debug)]
pub(super) enum Form<'a> {
    Whole,
    Segments(Segments<'a>),
    Lines(ArrayAxis),
}

impl Groups<'_> {
    /// One group of all keys, even if there are none.
    pub const WHOLE: Self = Self(Form::Whole);

    /// How many groups an input of `items` items has.
    pub fn count(&self, items: usize) -> Result<usize> {
        match self.0 {
            Form::Whole => Ok(1),
            Form::Segments(segments) => segments.count(items),
            Form::Lines(axis) => Ok(axis.lines()),
        }
    }
}

impl<'a> From<Segments<'a>> for Groups<'a> {
    fn from(segments: Segments<'a>) -> Self {
        Self(Form::Segments(segments))
    }
}

impl From<ArrayAxis> for Groups<'_> {
    fn from(axis: ArrayAxis) -> Self {
        Self(Form::Lines(axis))
    }
}
