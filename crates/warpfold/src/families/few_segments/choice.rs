//! When teams of warps, or the shortest scan, are sooner done than equal shares. Fitted to an H100.

use crate::launch::Tuning;

/// An input is small while it fills no more than this many times the tuning's least number of tiles.
const SMALL_FACTOR: u64 = 4;
/// Beyond this mean, the card waits for the teams of the longer segments.
const LONGEST_MEAN: u64 = 1 << 15;
/// The helpers reach half of the memory's rate. This bounds what is lost where they get all the work.
const MOST_BYTES: u64 = 1 << 29;

#[derive(Clone, Copy, PartialEq)]
pub enum Work {
    /// Equal shares of narrow items, or to wide totals, are bound by their instructions and not by the memory.
    Reduce {
        is_busy: bool,
    },
    Scan,
}

/// What the host knows of a call.
pub(super) struct Load {
    pub work: Work,
    /// The segments, and the items of the array.
    pub count: u64,
    pub len: u64,
    pub item_bytes: u64,
    pub tuning: Tuning,
}

impl Load {
    /// Whether a scan does best with a thread for every four items, if its blocks are few enough. Each of
    /// them looks at all segments and waits for all blocks before it, which a team's block need not do.
    pub fn suits_short_scan(&self) -> bool {
        let teams_are_sooner =
            self.len * self.item_bytes > 256 << 10 && (64..=2048).contains(&self.mean());
        self.are_few() && self.is_small() && !teams_are_sooner
    }

    /// Laying ranges end to end costs more than a warp for each, unless they are very many and short. Those
    /// that nearly outnumber the items most likely overlap, which would leave all the work to the helpers.
    pub fn suits_ranges(&self) -> bool {
        let most = 32 * self.round() + self.len / self.long_mean();
        let may_overlap = self.work != Work::Scan && self.mean() < 4;
        let are_bearable = self.are_few() || self.count <= most && !may_overlap;
        are_bearable && (self.is_small() || self.fills_card())
    }

    /// Equal shares need a search, or two more launches.
    pub fn suits_offsets(&self) -> bool {
        let are_for_helpers =
            self.mean() * self.item_bytes > 4 * u64::from(self.tuning.shared_bytes);
        let are_long = (self.long_mean()..=LONGEST_MEAN).contains(&self.mean());
        let is_sooner = match self.work {
            Work::Scan => {
                self.is_small()
                    && (self.are_few() || self.count <= 16 * self.round() && self.mean() >= 48)
            }
            Work::Reduce { .. } if self.is_small() && self.are_few() => true,
            Work::Reduce { is_busy } => {
                is_busy && are_long && self.fills_card() && self.len * self.item_bytes <= MOST_BYTES
            }
        };
        is_sooner && !are_for_helpers
    }

    /// Whether a launch of its own surveys the segments. Else each helper does, and each block of a scan.
    pub fn needs_survey(&self) -> bool {
        match self.work {
            Work::Scan => self.count > 2 * self.round(),
            Work::Reduce { .. } => self.count > 8 * self.round() + self.len / (2 * self.round()),
        }
    }

    /// How many usual shares a warp takes in the time that calling in the helpers would cost.
    pub fn patience(&self) -> u32 {
        if self.work == Work::Scan { 4 } else { 8 }
    }

    /// The segments that a block looks at in one round of loads.
    fn round(&self) -> u64 {
        4 * u64::from(self.tuning.threads)
    }

    /// From this mean on, a helper's look at all segments takes about as long as the work on them, or less.
    fn long_mean(&self) -> u64 {
        self.round() / 2
    }

    fn mean(&self) -> u64 {
        self.len / self.count.max(1)
    }

    fn are_few(&self) -> bool {
        self.count <= 8 * self.round()
    }

    fn is_small(&self) -> bool {
        let Tuning { threads, max_items_per_thread, min_tiles, .. } = self.tuning;
        self.len
            <= u64::from(threads * max_items_per_thread)
                * u64::from(min_tiles.max(1))
                * SMALL_FACTOR
    }

    fn fills_card(&self) -> bool {
        self.count >= self.round() / 2
    }
}
