//! The launch in which teams of warps reduce or scan whole segments.

mod choice;

use warpfold_device::Kernel;
use warpfold_device::grid::{Length, LookBack};
use warpfold_device::internal::Entry;
use warpfold_device::internal::few_segments::{Crew, SegmentBounds, SegmentForm, SurveyFew};
use warpfold_device::simt::LANES;
use warpfold_device::warp::Stage;
use warpfold_kernels::Primitives;

use self::choice::Load;
pub use self::choice::Work;
use super::segments::Overlap;
use super::tunings;
use crate::launch::{Call, Grid, Tuning};
use crate::stream::null;
use crate::{Result, Segments};

/// The shared memory that a thread needs for the least items of any shipped fold. With that, a block
/// keeps all its threads, and on every card if they are no more than these.
const THREAD_BYTES: u32 = 80;
const MOST_THREADS: u32 = 512;
/// A team has a warp for so many items of a mean segment, while all teams have at most `TEAM_WARPS`.
const WARP_SHARE: u32 = 256;
const TEAM_WARPS: u32 = 4096;
const MOST_HELPERS: u32 = 128;
/// The most blocks of a scan with a thread for every four items. Each waits for all before it.
const SHORT_BLOCKS: u32 = 256;

/// The threads in a block of that scan, which needs next to no shared memory.
fn short_threads(tuning: &Tuning) -> u32 {
    (2 * tuning.threads).min(MOST_THREADS)
}

/// Segments that suit it.
pub struct Few {
    bounds: SegmentBounds,
    load: Load,
    /// Whether it is a scan with a thread for every four items.
    is_short: bool,
}

impl Few {
    pub fn new(
        call: &Call,
        items: Length,
        segments: Segments,
        (work, item_bytes): (Work, usize),
    ) -> Result<Option<Self>> {
        let tuning = call.tuning(&tunings::FEW_SEGMENTS);
        tuning.check()?;
        let threads = tuning.threads.min(MOST_THREADS);
        let tuning = Tuning {
            threads,
            shared_bytes: tuning.shared_bytes.max(threads * THREAD_BYTES),
            ..tuning
        };
        let (count, len) = (segments.count(items.capacity() as usize)? as u64, items.capacity());
        if count == 0 || len > 1 << 30 || !items.is_exact() || !segments.are_counted_by_the_host() {
            return Ok(None);
        }
        let load = Load { work, count, len, item_bytes: item_bytes as u64, tuning };
        // Rows of one length go along an axis, unless one block can scan them.
        let (are_rows, short_threads) = (segments.rows(items)?.is_some(), short_threads(&tuning));
        let blocks =
            if are_rows { 1 } else { short_threads.min(SHORT_BLOCKS).min(tuning.wave_tiles) };
        let is_short = work == Work::Scan
            && (are_rows || load.suits_short_scan())
            && (1..=u64::from(4 * short_threads * blocks)).contains(&len);
        let suits_teams =
            if segments.are_ranges() { load.suits_ranges() } else { load.suits_offsets() };
        if !is_short && (are_rows || !suits_teams) {
            return Ok(None);
        }
        let overlap = if work == Work::Scan { Overlap::Refused } else { Overlap::Allowed };
        let bounds = segments.bounds(call, (count as u32, len as u32), overlap)?;
        Ok(Some(Self { bounds, load, is_short }))
    }

    pub fn launch<K: Kernel, A: Copy>(
        self,
        call: &Call,
        entry: fn() -> Entry<K>,
        kernel: impl Fn(Crew<A>) -> K,
    ) -> Result<()> {
        let Self { bounds, load, is_short } = self;
        let (SegmentBounds { count, items, .. }, tuning) = (bounds, load.tuning);
        let sized = |quads| Crew {
            is_short,
            team_shift: 0,
            warp_items: Stage::capacity_for(quads),
            longest: 0,
            helpers: 0,
            bounds,
            verdicts: null(),
            look_back: LookBack::unused(),
        };
        let launch = |crew: Crew<A>, grid| {
            let launch =
                |look_back| call.launch_entry(entry(), &kernel(Crew { look_back, ..crew }), grid);
            match crew.helpers {
                0 => launch(crew.look_back),
                helpers => call.with_look_back(helpers.into(), launch),
            }
        };
        if is_short {
            let threads =
                items.max(count).div_ceil(4).next_multiple_of(LANES).min(short_threads(&tuning));
            let blocks = items.div_ceil(4 * threads);
            let helpers = if blocks > 1 { blocks } else { 0 };
            return launch(Crew { helpers, ..sized(0) }, Grid::new(blocks, threads));
        }
        let (threads, quads) =
            tuning.shape(u64::MAX, &|threads, quads| kernel(sized(quads)).shared_bytes(threads));
        let (crew, warps) = (sized(quads), threads / LANES);

        let wanted = (items / count).div_ceil(WARP_SHARE).next_power_of_two();
        let team_shift = wanted.min(TEAM_WARPS / count).max(1).ilog2().min(warps.trailing_zeros());
        let usual_share = ((items / count) >> team_shift).min(items / 4096);
        let longest = (load.patience() * usual_share.max(crew.warp_items)) << team_shift;
        // Ranges that overlap have more items than the array.
        let overlapped = if bounds.form == SegmentForm::Ranges { count / 16 } else { 0 };
        let helpers = if items <= longest {
            0
        } else {
            (items / (8 * threads))
                .saturating_mul(overlapped.max(1))
                .clamp(1, MOST_HELPERS.min(threads))
        };
        let grid = Grid::new(helpers + (count << team_shift).div_ceil(warps), threads);
        let mut verdicts = crew.verdicts;
        if load.needs_survey() && (helpers > 0 || bounds.form != SegmentForm::Ranges) {
            let mut scratch = call.stream().scratch::<[u8; 2]>(LANES as usize)?;
            verdicts = call.write("scratch", &mut scratch)?.cast();
            call.launch(
                Primitives,
                &SurveyFew { bounds, longest, verdicts },
                Grid::new(LANES, threads),
            )?;
        }
        launch(Crew { team_shift, longest, helpers, verdicts, ..crew }, grid)
    }
}
