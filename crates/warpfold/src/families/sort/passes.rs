//! The launches of a radix sort.

use warpfold_device::block::{BlockRadixRank, DIGITS};
use warpfold_device::grid::{Indices, Length};
use warpfold_device::internal::order::{MovedValues, OrderResults};
use warpfold_device::internal::radix_sort::{
    Column, DigitHistogram, Digits, Fallback, RadixKey, SortPass, SortTile, TicketedPass,
};
use warpfold_device::simt::LANES;
use warpfold_device::{Global, Kernel};
use warpfold_sort_kernels::Sorts;

use super::options::SortOptions;
use super::routes::{Moved, Route, or_null};
use crate::families::order::sort_if_few;
use crate::launch::{Call, Grid, Tuning, Tunings};
use crate::{Buffer, Element, Error, Result};

const KIB: u32 = 1024;

/// With more, the smallest tile would not fit in the shared memory of every card.
const MAX_VALUE_BYTES: u32 = 32;

/// Keeps the look-back's states, 2 KiB a tile, within 64 MiB, and a wave below 2^32 keys.
const WAVE_TILES: u32 = 28 << 10;
/// The same within 144 MiB, for a [`VAST`] capacity, where a wave is a launch that may well be idle.
const VAST_WAVE_TILES: u32 = 1 << 16;

/// Up to this many keys, one launch may do the whole sort sooner than one for each pass would.
const SHORT: u64 = 12 << 10;

/// From this capacity, a length on the device may leave so many tiles empty that starting a block
/// for each would show. Then a few blocks take tickets for them.
const VAST: u64 = 1 << 23;

/// A pass is as fast as the runs that a tile writes are long, so tiles are as large as can be.
fn tunings(item_bytes: u32, wave_tiles: u32) -> Tunings {
    let tuning = |threads, shared_bytes| Tuning {
        group_tiles: 8,
        wave_tiles,
        ..Tuning::new(threads, shared_bytes)
    };
    let tuned = match item_bytes {
        0..=4 => tuning(256, 113 * KIB),
        5..=8 => tuning(384, 227 * KIB),
        9..=12 => tuning(512, 227 * KIB),
        _ => tuning(576, 227 * KIB),
    };
    Tunings::new(tuning(256, 66 * KIB), tuned)
}

/// The launches before the passes.
struct Opening<K> {
    if_short: Option<(SortTile<K>, Grid)>,
    histogram: (DigitHistogram<K>, Grid),
}

impl<K: RadixKey> Opening<K> {
    fn launch(self, call: &Call, table: impl Sorts<K>) -> Result<()> {
        self.if_short.map_or(Ok(()), |(tile, grid)| call.launch(table, &tile, grid))?;
        call.launch(table, &self.histogram.0, self.histogram.1)
    }
}

/// A sort whose arguments have been checked.
pub(super) struct Job<'a> {
    pub call: &'a Call<'a>,
    pub length: Length,
    pub keys: Moved,
    pub values: [Option<Moved>; 2],
}

impl Job<'_> {
    pub fn run<K: Element>(&self, options: &SortOptions) -> Result<()> {
        let mut sign = [0; 8];
        sign[..size_of::<K>()].copy_from_slice(bytemuck::bytes_of(&K::ORDERS[0]));
        let (sign, table) = (u64::from_le_bytes(sign), K::SortTable::default());
        let digits = self.digits(sign, options, 1)?;
        if let Some((keys, results)) = self.for_counting(digits)? {
            let order = (digits.first_bit..digits.end_bit, options.descending);
            if sort_if_few(self.call, (self.length, (keys, K::DTYPE)), order, results)? {
                return Ok(());
            }
        }
        if let Some((kernel, grid)) =
            self.one_tile::<K::Computed>(digits, self.length.capacity())?
        {
            return self.call.launch(table, &kernel, grid);
        }
        let if_short = self.tile_if_short::<K::Computed>(digits)?;
        // No pass can write the array that it reads.
        let digits = if self.keys.is_in_place() { self.digits(sign, options, 2)? } else { digits };
        self.launch(table, digits, if_short)
    }

    /// The keys and the outputs, if comparing every two keys may be sooner done than the passes.
    fn for_counting(&self, digits: Digits) -> Result<Option<(Global<u8>, OrderResults)>> {
        if digits.passes < 3 || self.length.capacity() > SHORT || self.keys.is_in_place() {
            return Ok(None);
        }
        self.tuning()?;
        let (values, indices) = (MovedValues::NONE, Indices::u64(or_null(None)));
        let mut results = OrderResults { keys: or_null(self.keys.output), values, indices };
        match self.values {
            [None, None] => {}
            [Some(Moved { input: Some(from), output: Some(to), item_bytes }), None] => {
                results.values = MovedValues::new(from, to, item_bytes);
            }
            [Some(Moved { input: None, output, item_bytes: 4 }), None] => {
                results.indices = Indices::u32(or_null(output));
            }
            [Some(Moved { input: None, output, .. }), None] => {
                results.indices = Indices::u64(or_null(output))
            }
            _ => return Ok(None),
        }
        Ok(Some((or_null(self.keys.input), results)))
    }

    /// The launch that does the whole sort if a length on the device turns out to be short.
    fn tile_if_short<K: RadixKey>(&self, digits: Digits) -> Result<Option<(SortTile<K>, Grid)>> {
        if self.length.is_exact() {
            return Ok(None);
        }
        let mut sizes = [8192, 4096, 2048, 1024].into_iter();
        sizes.find_map(|most| self.one_tile(digits, most).transpose()).transpose()
    }

    /// The one launch that sorts up to `most` keys, if they are few and fit in a block.
    fn one_tile<K: RadixKey>(
        &self,
        digits: Digits,
        most: u64,
    ) -> Result<Option<(SortTile<K>, Grid)>> {
        let (length, tuning) = (self.length, self.tuning()?);
        if !(1..=SHORT).contains(&most) {
            return Ok(None);
        }
        let threads = if most <= 2048 { DIGITS } else { 2 * DIGITS };
        let thread_items = (most as u32).div_ceil(threads);
        let column = |array: Moved| Some(Column::new(array.input, array.output?, array.item_bytes));
        let kernel = SortTile {
            length,
            keys: or_null(self.keys.input),
            keys_out: or_null(self.keys.output),
            columns: self.values.map(|array| array.and_then(column).unwrap_or(Column::NONE)),
            digits,
            warp_items: thread_items * LANES,
            fallback: Fallback::NONE,
        };
        let fits = thread_items <= tuning.max_items_per_thread
            && kernel.shared_bytes(threads) <= self.call.stream().device().info().max_shared_bytes;
        Ok(fits.then(|| (kernel, Grid::new(1, threads))))
    }

    /// The number of passes is a multiple of `multiple`.
    fn digits(&self, sign: u64, options: &SortOptions, multiple: u32) -> Result<Digits> {
        let bits = options.bits_of(8 * self.keys.item_bytes)?;
        let count = bits.end - bits.start;
        let passes = count.div_ceil(DIGITS.ilog2()).max(1).next_multiple_of(multiple);
        Ok(Digits {
            flip: if options.descending { !sign } else { sign },
            first_bit: bits.start,
            end_bit: bits.end,
            width: count.div_ceil(passes),
            passes,
        })
    }

    fn launch<K: RadixKey>(
        &self,
        table: impl Sorts<K>,
        digits: Digits,
        if_short: Option<(SortTile<K>, Grid)>,
    ) -> Result<()> {
        let (call, length, tuning) = (self.call, self.length, self.tuning()?);
        if length.capacity() == 0 {
            return Ok(());
        }
        // All scratch comes first, so that running out of memory leaves the arrays as they were.
        let route = |array| Route::new(call, array, length.capacity(), digits.passes);
        let keys = route(self.keys)?;
        let [first, second] = self.values.map(|array| array.map(route).transpose());
        let values = [first?, second?];
        // After the starts, each launch that takes tickets has a counter.
        let least_wave = u64::from(4 * DIGITS * tuning.wave_tiles);
        let waves =
            if self.is_vast() { length.capacity().div_ceil(least_wave) as usize } else { 0 };
        let start_words = 2 * DIGITS * digits.passes;
        let mut starts =
            call.stream().scratch::<u64>(start_words as usize + waves * digits.passes as usize)?;
        // Put off until the first pass has its look-back, which is scratch too.
        let opening = self.opening(digits, (keys.stop(0), &mut starts), if_short)?;
        let DigitHistogram { length, starts, .. } = opening.histogram.0;
        let mut opening = Some(opening);
        // With values, memory has no time to spare for this.
        let cached = call.stream().device().info().l2_bytes / 4 / u64::from(tuning.shared_bytes);
        let ahead = if values[0].is_none() { cached.min(64) as u32 } else { 0 };
        let mut counters = (u64::from(start_words)..).map(|word| starts.skip(word).cast());
        (0..digits.passes as usize).try_for_each(|pass| {
            let column = |route: &Option<Route>| route.as_ref().map(|route| route.column(pass));
            let kernel = |tiles, look_back| SortPass::<K> {
                tiles,
                look_back,
                keys: keys.stop(pass),
                len: length.capacity(),
                keys_out: keys.stop(pass + 1),
                columns: values.each_ref().map(|route| column(route).unwrap_or(Column::NONE)),
                starts: starts.skip(2 * u64::from(DIGITS) * pass as u64),
                digit: digits.of_pass(pass as u32),
                ahead,
            };
            call.launch_waves(length, tuning, kernel, |pass, grid| {
                opening.take().map_or(Ok(()), |opening| opening.launch(call, table))?;
                if !self.is_vast() {
                    return call.launch(table, &pass, grid);
                }
                let (tickets, taken) =
                    (grid.blocks, counters.next().expect("the range has no end"));
                let few = Grid::new(tickets.min(self.resident_blocks()), grid.threads);
                call.launch(table, &TicketedPass { pass, tickets, taken }, few)
            })
        })
    }

    /// Sees that the `counters` start as zeros.
    fn opening<K: RadixKey>(
        &self,
        digits: Digits,
        (keys, counters): (Global<K>, &mut Buffer<u64>),
        mut if_short: Option<(SortTile<K>, Grid)>,
    ) -> Result<Opening<K>> {
        let (call, mut length) = (self.call, self.length);
        if if_short.is_none() {
            call.stream().zero(&mut *counters)?;
        }
        let (words, starts) = (counters.len() as u32, call.write("scratch", counters)?);
        if let Some((tile, _)) = &mut if_short {
            let len = call.write("scratch", &mut call.stream().scratch_scalar()?)?;
            tile.fallback = Fallback { len, counters: starts, words };
            length = call.counted(length.capacity(), len);
        }
        let (grid, copies) = self.histogram_shape(digits.passes);
        Ok(Opening {
            if_short,
            histogram: (DigitHistogram { length, keys, digits, starts, copies }, grid),
        })
    }

    fn is_vast(&self) -> bool {
        !self.length.is_exact() && self.length.capacity() >= VAST
    }

    /// As many as the card holds at once, since a block takes nearly half of a multiprocessor.
    fn resident_blocks(&self) -> u32 {
        2 * self.call.stream().device().info().multiprocessors.max(1)
    }

    /// The stream's tuning, within the limits of [`BlockRadixRank`].
    fn tuning(&self) -> Result<Tuning> {
        let sizes = self.values.iter().flatten().map(|array| array.item_bytes);
        let value_bytes = sizes.fold(0, u32::saturating_add);
        if value_bytes > MAX_VALUE_BYTES {
            let reason = format!(
                "take {value_bytes} bytes a key, and a sort moves at most {MAX_VALUE_BYTES}: sort indices and gather"
            );
            return Err(Error::invalid("values", reason));
        }
        let item_bytes = self.keys.item_bytes + value_bytes;
        let wave_tiles = if self.is_vast() { VAST_WAVE_TILES } else { WAVE_TILES };
        let tuning = self.call.tuning(&tunings(item_bytes, wave_tiles));
        tuning.check()?;
        let gaps = |threads| threads / LANES * SortPass::<u8>::MOST_GAP;
        let smallest_tile = |threads| {
            (4 * threads + gaps(threads)) * item_bytes
                + BlockRadixRank::shared_bytes(threads, 4 * 32)
                + DIGITS * u64::BITS / 8
        };
        let ticket_bytes = if self.is_vast() { TicketedPass::<u8>::MORE_BYTES } else { 0 };
        let most = self.call.stream().device().info().max_shared_bytes - ticket_bytes;
        // Halving, as a launch does with a tile that is too large, could leave digits with no thread.
        let mut threads = tuning.threads.max(DIGITS);
        while threads > DIGITS && smallest_tile(threads) > most {
            threads -= 32;
        }
        Ok(Tuning {
            threads,
            shared_bytes: tuning.shared_bytes.max(smallest_tile(threads)).min(most),
            wave_tiles: tuning.wave_tiles.min(wave_tiles),
            ..tuning.limit_items_per_thread((BlockRadixRank::MAX_ITEMS - gaps(threads)) / threads)
        })
    }

    /// The grid, and the copies of each counter. A block must have keys enough to pay for those.
    fn histogram_shape(&self, passes: u32) -> (Grid, u32) {
        let len = self.length.capacity();
        let blocks = (len >> 18).max((len >> 13).min(256)).clamp(1, 1 << 20) as u32;
        // A block counts fewer than 2^32 keys.
        let blocks = if self.is_vast() {
            blocks.min(self.resident_blocks().max((len >> 30) as u32))
        } else {
            blocks
        };
        let room = self.call.stream().device().info().shared_bytes_for_two().min(64 * KIB);
        let copies = (len >> 15).clamp(1, (room / (4 * DIGITS * passes)).min(32).into());
        (Grid::new(blocks, if len < 1 << 20 { 256 } else { 512 }), 1 << copies.ilog2())
    }
}
