//! The reduction of each segment.

use super::crew::Crew;
use super::helpers::Portion;
use super::window::Window;
use crate::folds::Run;
use crate::grid::Operand;
use crate::simt::{Block, Global, LANES, keep_rolled};
use crate::warp::merge;
use crate::{Fold, Kernel};

/// Writes the fold of each segment of an array.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ReduceFew<F: Fold> {
    pub input: Global<F::Input>,
    pub output: Global<F::Output>,
    pub fold: F,
    /// What comes before each segment, if anything. The fold must be able to resume from it.
    pub initial: Operand<F::Output>,
    /// The result for an empty segment when there is no initial value.
    pub empty: Operand<F::Output>,
    pub crew: Crew<F::Accumulator>,
}

impl<F: Fold> Kernel for ReduceFew<F> {
    fn shared_bytes(&self, threads: u32) -> u32 {
        threads / LANES * Window::<F::Input>::bytes(self.crew.warp_items)
            + Crew::<F::Accumulator>::shared_bytes(threads)
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn run(&self, block: &Block) {
        let mut window = Window::new(block, self.input, self.crew.warp_items);
        let Some(mut duty) = self.crew.duty(block, false) else { return };
        let (fold, initial) = (self.fold.prepare(), self.initial.get());
        let op = |left, right| fold.combine(left, right);
        let write = |portion: Portion, total: Option<_>| {
            let seed = initial.and_then(|initial| fold.resume(initial));
            let total = total.map(|total| seed.map_or(total, |seed| op(seed, total)));
            let output = total.map(|total| fold.finish_segment(total, portion.origin.into()));
            if let Some(output) = output.or(initial).or_else(|| self.empty.get())
                && block.warp().lane() == 0
            {
                self.output.store(portion.segment.into(), output);
            }
        };

        let (mut carry, mut inherited) = (Run { has_head: false, value: None }, None);
        while let Some(portion) = duty.next_portion(block) {
            keep_rolled();
            let total = window.total(&fold, portion.first..portion.end);
            carry = Run { has_head: portion.is_first, value: total };
            match (portion.is_first, portion.is_last) {
                (true, true) => write(portion, total),
                (false, true) => inherited = Some((portion, total)),
                (_, false) => {}
            }
        }
        let before = duty.join(block, carry, op);
        if let Some((portion, total)) = inherited {
            write(portion, merge(before, total, op));
        }
    }
}
