//! The one launch that reduces or scans a few segments of a short input, or many long ones.

use warpfold_device::grid::{Length, LookBack};
use warpfold_device::internal::Entry;
use warpfold_device::internal::few_segments::{Crew, SegmentBounds};
use warpfold_device::simt::LANES;
use warpfold_device::warp::Stage;
use warpfold_device::{Global, Kernel};

use super::segments::Overlap;
use super::tunings;
use crate::launch::{Call, Grid, Tuning};
use crate::{Result, Segments};

/// The shared memory that a thread needs for the least items of any shipped fold. With that, a block
/// keeps all its threads, and on every card if they are no more than these.
const THREAD_BYTES: u32 = 80;
const MOST_THREADS: u32 = 512;
/// An input is short while it fills no more than this many times the tuning's least number of tiles.
const SHORT_FACTOR: u64 = 4;
/// A team has a warp for so many items of a mean segment, while all teams have at most `TEAM_WARPS`.
const WARP_SHARE: u32 = 256;
const TEAM_WARPS: u32 = 4096;
const MOST_HELPERS: u32 = 128;
/// With this many items for each thread of a block in a mean segment, a survey of them all takes no longer
/// than their reduction.
const LONG_MEAN: u32 = 8;
/// Beyond this mean, the card waits for the teams of the longer segments.
const LONGEST_MEAN: u64 = 1 << 15;

/// The most items of type `I` at which teams reduce long segments by offsets sooner than equal shares do.
/// Those are bound by instructions for narrow items and wide totals, and else by the memory. The limit
/// bounds what is lost where the helpers, which reach half of the memory's rate, get all the work.
pub fn most_by_offsets<I, A>() -> u64 {
    let is_plain = size_of::<I>() >= 4 && size_of::<A>() <= size_of::<I>();
    if is_plain { 0 } else { (1 << 29) / size_of::<I>().max(1) as u64 }
}

/// The most blocks of a scan with a thread for every four items. Each waits for all before it.
const SHORT_BLOCKS: u32 = 256;

/// The threads in a block of that scan, which needs next to no shared memory.
fn short_threads(tuning: &Tuning) -> u32 {
    (2 * tuning.threads).min(MOST_THREADS)
}

/// Segments that are few enough.
pub struct Few {
    bounds: SegmentBounds,
    tuning: Tuning,
    /// Whether it is a scan with a thread for every four items.
    is_short: bool,
}

impl Few {
    /// `by_offsets` is [`most_by_offsets`], for a reduction.
    pub fn new(
        call: &Call,
        items: Length,
        segments: Segments,
        (overlap, by_offsets): (Overlap, u64),
    ) -> Result<Option<Self>> {
        let tuning = call.tuning(&tunings::FEW_SEGMENTS);
        tuning.check()?;
        let threads = tuning.threads.min(MOST_THREADS);
        let tuning = Tuning {
            threads,
            shared_bytes: tuning.shared_bytes.max(threads * THREAD_BYTES),
            ..tuning
        };
        let count = segments.count(items.capacity() as usize)?;
        let tile_items = u64::from(threads * tuning.max_items_per_thread);
        let most_items = tile_items * u64::from(tuning.min_tiles.max(1)) * SHORT_FACTOR;
        let (len, most) = (items.capacity(), (LANES * threads) as usize);
        let fits_teams = (1..=most).contains(&count) && len <= most_items;
        // Ranges that fill the card are quicker so than laid end to end. But each block of a
        // scan, and each helper of a reduction, looks at all of them.
        let fills_card = match overlap {
            Overlap::Refused => segments.are_ranges() && (most / 4..=most).contains(&count),
            Overlap::Allowed => {
                let mean = len / count.max(1) as u64;
                count >= most / 16
                    && mean >= u64::from(LONG_MEAN * threads)
                    && (segments.are_ranges() || len <= by_offsets && mean <= LONGEST_MEAN)
            }
        };
        // Rows of one length go along an axis, unless one block can scan them.
        let are_rows = segments.rows(items)?.is_some();
        let short_threads = short_threads(&tuning);
        let blocks =
            if are_rows { 1 } else { short_threads.min(SHORT_BLOCKS).min(tuning.wave_tiles) };
        let is_short = overlap == Overlap::Refused
            && (are_rows || fits_teams)
            && (1..=u64::from(4 * short_threads * blocks)).contains(&len);
        let is_few = is_short || !are_rows && (fits_teams || fills_card) && len <= 1 << 30;
        if !(is_few && items.is_exact() && segments.are_counted_by_the_host()) {
            return Ok(None);
        }
        let bounds = segments.bounds(call, (count as u32, items.capacity() as u32), overlap)?;
        Ok(Some(Self { bounds, tuning, is_short }))
    }

    pub fn launch<K: Kernel, A: Copy>(
        self,
        call: &Call,
        entry: fn() -> Entry<K>,
        kernel: impl Fn(Crew<A>) -> K,
    ) -> Result<()> {
        let Self { bounds: bounds @ SegmentBounds { count, items, .. }, tuning, is_short } = self;
        // SAFETY: a kernel that is only asked for its size, or that has no helpers, does not access it.
        let look_back = LookBack::new(
            unsafe { Global::from_address(0) },
            LookBack::<A>::scratch_words(0, 0),
            0,
        );
        let sized = |quads| Crew {
            is_short,
            team_shift: 0,
            warp_items: Stage::capacity_for(quads),
            longest: 0,
            helpers: 0,
            bounds,
            look_back,
        };
        let launch = |crew: Crew<A>, grid| {
            let launch =
                |look_back| call.launch_entry(entry(), &kernel(Crew { look_back, ..crew }), grid);
            match crew.helpers {
                0 => launch(look_back),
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
        let longest = (4 * usual_share.max(crew.warp_items)) << team_shift;
        let helpers = if items <= longest {
            0
        } else {
            (items / (8 * threads)).clamp(1, MOST_HELPERS.min(threads))
        };
        let grid = Grid::new(helpers + (count << team_shift).div_ceil(warps), threads);
        launch(Crew { team_shift, longest, helpers, ..crew }, grid)
    }
}
