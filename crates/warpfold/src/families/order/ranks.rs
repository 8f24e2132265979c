//! The launches that find the keys of given ranks in every group.

use warpfold_device::grid::Length;
use warpfold_device::internal::order::{MAX_RANKS, Radix, SelectRanks, SelectStage, WantedRanks};
use warpfold_device::{Compiled, Global};
use warpfold_kernels::Primitives;

use super::job::Job;
use super::sorting::Order;
use crate::launch::Check;
use crate::stream::null;
use crate::{FaultKind, Result};

static NO_KTH: Check = Check::new(
    FaultKind::OutOfRange,
    "k",
    "k is {found}, outside 1 to the {expected} keys of group {position}",
);

impl Job<'_> {
    /// The `k`-th key, with no output yet.
    pub fn kth(&self, k: Length) -> WantedRanks {
        let (no_kth, fractions) = (self.call.faults_of(&NO_KTH, false), [0.0; _]);
        WantedRanks { is_kth: true, k, no_kth, fractions, count: 1, output: null(), stride: 1 }
    }

    pub fn quantiles(&self, all: &[f64], output: Global<f64>) -> Vec<WantedRanks> {
        let mut ranks =
            WantedRanks { is_kth: false, stride: all.len() as u64, ..self.kth(Length::exact(0)) };
        Vec::from_iter(all.chunks(MAX_RANKS).enumerate().map(|(nth, some)| {
            ranks.fractions[..some.len()].copy_from_slice(some);
            let output = output.skip((nth * MAX_RANKS) as u64).cast();
            WantedRanks { count: some.len() as u32, output, ..ranks }
        }))
    }

    /// Each rank reads its group anew, so many ranks, like short groups, are quicker by a sort.
    #[inline]
    pub fn select(&self, ranks: &[WantedRanks], is_descending: bool) -> Result<()> {
        match *ranks {
            [] => Ok(()),
            [ranks] if self.mean_len() >= u64::from(4 * self.threads * ranks.count) => {
                match self.key_bytes() {
                    ..=4 => self.select_by_radix::<u32>(ranks, is_descending),
                    _ => self.select_by_radix::<u64>(ranks, is_descending),
                }
            }
            _ => {
                let order = Order { bits: None, is_descending, wanted: u64::MAX };
                self.sort_and_pick(&order, ranks, Self::no_results())
            }
        }
    }

    fn select_by_radix<W: Radix>(&self, ranks: WantedRanks, is_descending: bool) -> Result<()>
    where
        Primitives: Compiled<SelectRanks<W>>,
    {
        let (tile, count) = (u64::from(16 * self.threads), u64::from(ranks.count));
        let wanted = (self.items.capacity() / (12 * self.multiprocessors())).max(4 * tile);
        // With groups enough to fill the card, a block for each finds its keys in the cache.
        let is_spread = self.is_even() && self.groups * count >= 4 * self.multiprocessors();
        let survey =
            self.survey(self.part_items(if is_spread { u64::MAX } else { wanted }, tile))?;
        let (stage, cuts, keys) =
            (SelectStage::Finish, survey.cuts(), self.keys(None, is_descending));
        let mut kernel = SelectRanks::<W> { stage, pass: 0, cuts, keys, ranks, tallies: null() };
        if self.longest() > cuts.part_items {
            let slots = if self.is_even() { self.groups } else { cuts.windows() };
            kernel.tallies = self.zeros(slots * count * kernel.tally_words())?;
            for pass in 0..kernel.passes() {
                let counting = SelectRanks { stage: SelectStage::Count, pass, ..kernel };
                self.call.launch(Primitives, &counting, self.grid(cuts.windows() * count))?;
            }
        }
        self.call.launch(Primitives, &kernel, self.grid(self.groups * count))
    }
}
