//! How a scan or a reduction of some items joins those of the items around them.

use crate::simt::Global;
use crate::warp::Stage;

/// The place of a kernel's items in a longer sequence, which is folded with accumulators of type
/// `A`. What passes between parts is an accumulator, so it is never rounded to the output's type.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[doc(hidden)]
pub struct Part<A> {
    /// The index that the fold is given for the first item. Zero unless the source is an array.
    pub first: u64,
    /// The fold of all earlier items, which takes the place of the initial value; or null.
    pub before: Global<A>,
    /// Where the fold so far goes in place of the total; or null.
    pub after: Global<A>,
}

impl<A: Copy> Part<A> {
    /// The part that is the whole sequence.
    pub const WHOLE: Self = Self { first: 0, before: Global::at(0), after: Global::at(0) };

    /// What the fold of this part starts from.
    #[inline(always)]
    pub(super) fn start(&self, initial: Option<A>) -> Option<A> {
        if self.before.is_null() { initial } else { Some(self.before.load(0)) }
    }

    /// The staged items, with the indices that they have in the whole sequence.
    #[inline(always)]
    pub(super) fn place(&self, stage: &Stage) -> Stage {
        Stage { first: self.first + stage.first, ..*stage }
    }

    /// Leaves `total` for the next part, if there is one, and else hands it to `finish`.
    #[inline(always)]
    pub(super) fn end(&self, total: Option<A>, finish: impl FnOnce(Option<A>)) {
        if self.after.is_null() {
            finish(total);
        } else if let Some(total) = total {
            self.after.store(0, total);
        }
    }
}
