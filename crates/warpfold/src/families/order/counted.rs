//! The one launch that orders few rows by counting.

use std::ops::Range;

use warpfold_device::grid::Length;
use warpfold_device::internal::order::{
    CountPlaces, KeyRow, OrderResults, RowLists, Stretches, WideRow,
};
use warpfold_device::simt::LANES;
use warpfold_device::{Compiled, Global};
use warpfold_kernels::Primitives;

use super::job::{Job, threads};
use super::sorting::Order;
use super::survey::Survey;
use crate::launch::{Call, Grid};
use crate::stream::null;
use crate::{DType, Result};

/// The bytes of rows that a block may hold for each of its threads, and the borders of pieces.
const THREAD_BYTES: u64 = 192;
const THREAD_BORDERS: u64 = 8;
/// The bytes of rows that each thread of a card compares in the time that counting saves.
const COMPARED_BYTES: u64 = 4096;
/// Holding, placing and writing a row take as long as this many comparisons.
const ROW_COST: u64 = 200;

/// Stretches of rows that are few enough.
pub(super) struct Counted {
    stretches: Stretches,
    k: Option<Length>,
    room: u32,
    borders: u32,
    sharers: u32,
    team_shift: u32,
    grid: Grid,
}

/// Sorts one array, and returns true, if it is short enough. No output is an input.
#[inline]
pub fn sort_if_few(
    call: &Call,
    (length, keys): (Length, (Global<u8>, DType)),
    (bits, is_descending): (Range<u32>, bool),
    results: OrderResults,
) -> Result<bool> {
    let job = Job::whole(call, length, keys)?;
    let order = &Order { bits: Some(bits), is_descending, wanted: u64::MAX };
    let survey = match job.is_narrow() {
        true => job.count_keys::<u64>(None, order, results),
        false => job.count_keys::<WideRow>(None, order, results),
    };
    Ok(survey?.is_some())
}

impl Job<'_> {
    /// For segments of at most `longest` rows.
    pub(super) fn counted<R>(
        &self,
        stretches: Stretches,
        longest: u64,
        k: Option<Length>,
    ) -> Result<Option<Counted>> {
        let (threads, row_bytes) = (threads(self.call, 512)?, size_of::<R>() as u64);
        let (width, is_ragged) = (u64::from(threads), stretches == Stretches::Ragged);
        let (segments, borders) = match is_ragged {
            true => (1, self.most_pieces() + 1),
            false => (self.groups, 0),
        };
        let shared = self.call.stream().device().info().max_shared_bytes.saturating_sub(256);
        let bytes = longest.saturating_mul(row_bytes);
        let fits = bytes <= width * THREAD_BYTES
            && borders <= width * THREAD_BORDERS
            && bytes + 2 * borders <= shared.into();
        // A list is seldom more than half full, and a ragged segment seldom most of the input.
        let usual = if stretches == Stretches::Lists { longest / 2 } else { longest };
        let compared = if is_ragged { self.mean_len().max(longest / 8) } else { usual };
        let (rows, crowd) = (segments.saturating_mul(usual), width * self.multiprocessors());
        if !fits || rows == 0 || rows > crowd * COMPARED_BYTES / row_bytes / (compared + ROW_COST) {
            return Ok(None);
        }

        let lanes = (crowd / rows).min(usual / 16).clamp(1, LANES.into());
        let team_shift = lanes.ilog2();
        let teams = width >> team_shift;
        let together = if stretches == Stretches::Even { (teams / longest).max(1) } else { 1 };
        let (room, count) = (together * longest, segments.div_ceil(together));
        let sharers = room.div_ceil(teams).min((self.multiprocessors() / count).max(1));
        let grid = Grid::new((count * sharers) as u32, threads);
        let [room, borders, sharers] = [room, borders, sharers].map(|it| it as u32);
        Ok(Some(Counted { stretches, k, room, borders, sharers, team_shift, grid }))
    }

    /// Orders all keys or the first `k` of each group, if they are few enough, and then returns a survey that
    /// tells only whether the offsets are wrong.
    pub(super) fn count_keys<R: KeyRow>(
        &self,
        k: Option<Length>,
        order: &Order,
        results: OrderResults,
    ) -> Result<Option<Survey>>
    where
        Primitives: Compiled<CountPlaces<R>>,
    {
        let stretches = if self.is_even() { Stretches::Even } else { Stretches::Ragged };
        let Some(counted) = self.counted::<R>(stretches, self.longest(), k)? else {
            return Ok(None);
        };
        let whole = (self.items, self.items.capacity());
        let survey = Survey::planned(self.call, self.segments(), whole, None)?;
        let (rows, counts, bounds) = (null(), null(), null());
        let none = RowLists::<R> { rows, room: 0, counts, bounds, stride: 0, rank: 0 };
        self.count(counted, (&survey, none), order, results).map(|()| Some(survey))
    }

    pub(super) fn count<R: KeyRow>(
        &self,
        Counted { stretches, k, room, borders, sharers, team_shift, grid }: Counted,
        (survey, lists): (&Survey, RowLists<R>),
        order: &Order,
        results: OrderResults,
    ) -> Result<()>
    where
        Primitives: Compiled<CountPlaces<R>>,
    {
        let kernel = CountPlaces {
            stretches,
            survey: survey.kernel,
            keys: self.keys(order.bits.clone(), order.is_descending),
            results,
            lists,
            is_top: k.is_some(),
            k: k.unwrap_or(Length::exact(0)),
            room,
            borders,
            sharers,
            team_shift,
        };
        self.call.launch(Primitives, &kernel, grid)
    }
}
