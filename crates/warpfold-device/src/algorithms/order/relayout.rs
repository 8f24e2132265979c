//! Copies between the lines of an axis and rows that lie end to end.

use super::MovedValues;
use crate::algorithms::axis::Lines;
use crate::grid::{Length, tasks};
use crate::simt::LANES;
use crate::thread::div_rem;
use crate::{Block, Kernel};

/// The steps of a line that a thread copies at a time.
const RELAYOUT_STEPS: u64 = 4;

/// Any grid will do.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Relayout {
    pub lines: Lines,
    /// How many items of each line are copied: the lesser of these.
    pub steps: Length,
    pub most_steps: u64,
    /// Whether they go from the lines to the rows.
    pub is_packing: bool,
    pub items: MovedValues,
}

impl Relayout {
    /// Neighbouring threads take neighbouring lines, or where there are none, neighbouring steps.
    #[inline(always)]
    fn spacing(&self) -> u64 {
        if self.lines.inner == 1 {
            self.lines.len.div_ceil(RELAYOUT_STEPS).min(LANES.into())
        } else {
            1
        }
    }

    #[inline(always)]
    fn tasks_a_line(&self) -> u64 {
        let together = RELAYOUT_STEPS * self.spacing();
        div_rem(self.lines.len + together.max(1) - 1, together).0 * self.spacing()
    }

    #[inline(always)]
    pub fn tasks(&self) -> u64 {
        self.lines.outer * self.tasks_a_line() * self.lines.inner
    }
}

impl Kernel for Relayout {
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn run(&self, block: &Block) {
        let Lines { len, inner, slab_stride, step_stride, is_reversed, .. } = self.lines;
        let (steps, spacing) = (self.steps.get().min(self.most_steps), self.spacing());
        for task in tasks::of_thread(block, self.tasks()) {
            let (rest, column) = div_rem(task, inner);
            let (slab, share) = div_rem(rest, self.tasks_a_line());
            let (group, member) = div_rem(share, spacing);
            let first = group * RELAYOUT_STEPS * spacing + member;
            // Each side is a first index, and what a turn adds to it.
            let in_row = ((slab * inner + column) * len + first, spacing);
            let (step, stride) = match is_reversed {
                true => ((len - 1).wrapping_sub(first), (spacing * step_stride).wrapping_neg()),
                false => (first, spacing * step_stride),
            };
            let in_line =
                (step.wrapping_mul(step_stride).wrapping_add(slab * slab_stride + column), stride);
            let (from, to) = if self.is_packing { (in_line, in_row) } else { (in_row, in_line) };
            let at = |(first, stride): (u64, u64), turn: u32| {
                first.wrapping_add(stride.wrapping_mul(turn.into()))
            };
            let left = steps.saturating_sub(first).min(RELAYOUT_STEPS * spacing) as u32;
            let exists = |turn: u32| turn * (spacing as u32) < left;
            self.items.copy::<{ RELAYOUT_STEPS as usize }>(
                exists,
                |turn| at(from, turn),
                |turn| at(to, turn),
            );
        }
    }
}
