//! The scan of each segment.

use super::crew::Crew;
use super::window::Window;
use crate::algorithms::ScanKind;
use crate::folds::Run;
use crate::grid::Operand;
use crate::simt::{Block, Global, LANES, Shared, keep_rolled};
use crate::sources::{for_rest, map_quad};
use crate::warp::{WarpCopy, WarpScan, merge};
use crate::{Fold, Kernel};

/// Fewer results are written sooner one by one than by the copy engine.
const WIDE_FLUSH: u32 = 8 * LANES;

/// Scans each segment of an array into the same place of another, or of itself.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ScanFew<F: Fold> {
    pub input: Global<F::Input>,
    pub output: Global<F::Output>,
    pub fold: F,
    /// What comes before each segment, if anything. The fold must be able to resume from it.
    pub initial: Operand<F::Output>,
    pub kind: ScanKind,
    pub crew: Crew<F::Accumulator>,
}

impl<F: Fold> Kernel for ScanFew<F> {
    fn shared_bytes(&self, threads: u32) -> u32 {
        if self.crew.is_short {
            return Self::short_bytes(threads);
        }
        let warp_bytes = Window::<F::Input>::bytes(self.crew.warp_items)
            + Shared::<F::Output>::bytes(self.results_apart());
        threads / LANES * warp_bytes + Crew::<F::Accumulator>::shared_bytes(threads)
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn run(&self, block: &Block) {
        if self.crew.is_short {
            return self.scan_short(block);
        }
        let mut window = Window::new(block, self.input, self.crew.warp_items);
        let apart = block.shared(block.warps() * self.results_apart());
        let apart = apart.skip(block.warp().index() * self.results_apart());
        let Some(mut duty) = self.crew.duty(block, true) else { return };
        let fold = self.fold.prepare();
        let seed = self.initial.get().and_then(|initial| fold.resume(initial));
        let op = |left, right| fold.combine(left, right);

        let mut carry = Run { has_head: false, value: None };
        if let Some(last) = duty.last_portion(block) {
            carry =
                Run { has_head: last.is_first, value: window.total(&fold, last.first..last.end) };
        }
        let inherited = duty.join(block, carry, op);
        while let Some(portion) = duty.next_portion(block) {
            keep_rolled();
            let mut before = merge(seed, inherited.filter(|_| !portion.is_first), op);
            let mut next = portion.first;
            while next < portion.end {
                keep_rolled();
                window.hold(next..portion.end);
                let lanes = WarpScan::exclusive(window.warp, window.lane_total(&fold), op);
                let results = if Self::OVERWRITES { window.items.cast() } else { apart };
                self.scan_lane(&fold, &window, merge(before, lanes.before, op), results);
                self.flush(&window, results);
                (before, next) = (merge(before, lanes.total, op), window.held.end);
            }
        }
    }
}

impl<F: Fold> ScanFew<F> {
    /// Whether a result takes its item's place in the window.
    const OVERWRITES: bool = size_of::<F::Input>() == size_of::<F::Output>();

    /// The results for which a warp needs room of their own.
    #[inline(always)]
    fn results_apart(&self) -> u32 {
        if Self::OVERWRITES { 0 } else { self.crew.warp_items }
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn scan_lane(
        &self,
        fold: &F,
        window: &Window<F::Input>,
        mut before: Option<F::Accumulator>,
        results: Shared<F::Output>,
    ) {
        let mut step = |position, item| {
            let inclusive = before.map_or(item, |before| fold.combine(before, item));
            let exclusive = fold.exclusive(before.unwrap_or(item), item);
            before = Some(inclusive);
            let running = if self.kind == ScanKind::Inclusive { inclusive } else { exclusive };
            results.store(position, fold.finish(running));
        };
        let mut own = window.own();
        while own.start + 4 <= own.end {
            keep_rolled();
            let items = map_quad([0, 1, 2, 3], |nth| window.lifted(fold, own.start + nth));
            map_quad([0, 1, 2, 3], |nth| step(own.start + nth, items[nth as usize]));
            own.start += 4;
        }
        for_rest(own, |position| step(position, window.lifted(fold, position)));
    }

    /// Writes the window's results, neighbours from neighbouring lanes.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn flush(&self, window: &Window<F::Input>, results: Shared<F::Output>) {
        let (output, mut len) =
            (self.output.skip(window.held.start.into()), window.held.end - window.held.start);
        let (warp, item_bytes) = (window.warp, size_of::<F::Output>() as u32);
        let mut next = warp.lane();
        if len >= WIDE_FLUSH && (output.address() as u32 ^ results.address()).is_multiple_of(16) {
            let head = results.address().wrapping_neg() % 16 / item_bytes;
            WarpCopy::flush_items(warp, output.skip(head.into()), results.skip(head), len - head);
            len = head;
        }
        warp.sync();
        while next < len {
            keep_rolled();
            let rows = map_quad([0, 1, 2, 3], |row| next + row * LANES);
            let items = map_quad(rows, |position| results.load(position.min(len - 1)));
            map_quad([0, 1, 2, 3], |row| {
                if rows[row] < len {
                    output.store(rows[row].into(), items[row]);
                }
            });
            next += 4 * LANES;
        }
    }
}
