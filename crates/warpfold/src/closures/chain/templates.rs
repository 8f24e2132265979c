//! Launches of the templates, by the families' own functions.

use warpfold_closure_kernels::Templates;
use warpfold_device::algorithms::{Compacted, ScanKind, SegmentedReduce};
use warpfold_device::folds::Segmented;
use warpfold_device::grid::{Length, Operand};
use warpfold_device::internal::templates::{
    Candidates, Columns, Combining, Emitted, Finishing, GatheredReduceTemplate, MAP_THREADS,
    MapTemplate, Outcome, Outputs, length_parts,
};
use warpfold_device::internal::{Lines, Segments};
use warpfold_device::sources::{Heads, Zip};
use warpfold_device::{Compiled as _, Global};

use crate::Result;
use crate::closures::compile::Compiled;
use crate::families::reduce::Seeds;
use crate::families::scan_options::Resolved;
use crate::families::{axis, compaction, reduce, reduce_by_key, scan, segmented_reduce, tunings};
use crate::launch::{Call, Grid, Tunings};
use crate::stream::null;

/// Enough blocks to fill any card, and few enough that a short length in a large capacity is quick.
const BLOCKS_FOR_A_COUNT: u64 = 1 << 13;

/// Runs `$body` with the source, the sink and the constant `$words` for the state of `$compiled`.
macro_rules! by_words {
    ($compiled:expr, |$words:ident, $source:pat, $sink:pat_param| $body:expr) => {
        by_words!(@ $compiled, $words, $source, $sink, $body, 1 2 4 8)
    };
    (@ $compiled:expr, $words:ident, $source:pat, $sink:pat, $body:expr, $($count:literal)*) => {
        match ($compiled.state_words, $compiled.item_bytes) {
            $(($count, item_bytes) => {
                const $words: usize = $count;
                let ($source, $sink) = (Columns::<$words> { item_bytes }, Outputs::<$words> { item_bytes });
                $body
            })*
            (words, _) => unreachable!("no state has {words} words"),
        }
    };
}

pub fn map(call: &Call, length: Length, compiled: &Compiled) -> Result<()> {
    let group = compiled.tile.group as u32;
    let tile_items = MAP_THREADS * group * compiled.tile.rows as u32;
    let most = if length_parts(length).1 == 0 { i32::MAX as u64 } else { BLOCKS_FOR_A_COUNT };
    // Even with no items, a count on the device is checked.
    let blocks = length.capacity().div_ceil(tile_items.into()).clamp(1, most) as u32;
    call.launch(
        Templates,
        &MapTemplate { length, group, tile_items },
        Grid::new(blocks, MAP_THREADS),
    )
}

pub fn select(
    call: &Call,
    length: Length,
    compiled: &Compiled,
    selected: Compacted<Emitted>,
    rejected: Option<Compacted<Emitted>>,
) -> Result<()> {
    let source = Candidates(Columns { item_bytes: compiled.item_bytes });
    compaction::launch::<_, _, u64>(call, Templates, length, source, selected, rejected)
}

pub fn reduce(call: &Call, length: Length, compiled: &Compiled) -> Result<()> {
    // Only what is finished gets written, so the identity comes first, and not in place of no items.
    let seeds = Seeds { initial: Operand::value(()), empty: Operand::NONE };
    by_words!(compiled, |W, source, _| {
        reduce::launch::<_, _, u64>(call, Templates, length, source, null(), Finishing::<W>, seeds)
    })
}

/// A generated input may be far longer than its segments, and a gathered reduction would then start idle
/// blocks for all of it.
const LONGEST_GATHERED_PATH: u64 = 1 << 35;

pub fn reduce_segments(
    call: &Call,
    length: Length,
    compiled: &Compiled,
    segments: Segments,
) -> Result<()> {
    // Ranges that overlap have more items than the host knows of, which the general launch allows for.
    let has_offsets = !segments.offsets.is_none() && segments.begins.is_none();
    let path = length.capacity().saturating_add(segments.entries.capacity());
    if compiled.is_scattered() && has_offsets && path <= LONGEST_GATHERED_PATH {
        match compiled.state_words {
            1 => return reduce_gathered::<1>(call, path, compiled.item_bytes, segments),
            2 => return reduce_gathered::<2>(call, path, compiled.item_bytes, segments),
            _ => {}
        }
    }
    by_words!(compiled, |W, _, sink| {
        let source = Columns::<W, true> { item_bytes: compiled.item_bytes };
        let seeds = Seeds { initial: Operand::NONE, empty: Operand::value(Outcome::IDENTITY) };
        segmented_reduce::launch::<_, _, _, u64>(
            call,
            Templates,
            length,
            (source, sink),
            segments,
            Combining::<W>,
            seeds,
        )
    })
}

/// `path` counts the items and the segments.
fn reduce_gathered<const W: usize>(
    call: &Call,
    path: u64,
    item_bytes: u32,
    segments: Segments,
) -> Result<()>
where
    Templates: warpfold_device::Compiled<GatheredReduceTemplate<W>>,
{
    let kernel = |tiles, look_back| {
        GatheredReduceTemplate(SegmentedReduce {
            tiles,
            look_back,
            segments,
            source: Columns { item_bytes },
            sink: Outputs { item_bytes },
            fold: Combining,
            initial: Operand::NONE,
            empty: Operand::value(Outcome::IDENTITY),
        })
    };
    let tuning = call.tuning(&tunings::GATHERED_REDUCE[W - 1]);
    tuning.check()?;
    // Equal shares end together, so the blocks fill the card a whole number of times.
    let (threads, resident) = (u64::from(tuning.threads), u64::from(tuning.min_tiles.max(1)));
    let blocks = path.div_ceil(threads * u64::from(tuning.max_items_per_thread));
    let blocks = blocks.next_multiple_of(resident).min(path.div_ceil(4 * threads));
    let steps = Length::exact(blocks * threads * 4);
    call.launch_tiles(Templates, steps, tuning.limit_items_per_thread(4), kernel)
}

pub fn reduce_lines(call: &Call, lines: Lines, compiled: &Compiled) -> Result<()> {
    by_words!(compiled, |W, source, sink| {
        let seeds = Seeds { initial: Operand::NONE, empty: Operand::value(Outcome::IDENTITY) };
        axis::reduce(
            call,
            Templates::entry,
            lines,
            (source, sink, compiled.narrowest),
            Combining::<W>,
            seeds,
        )
    })
}

pub fn reduce_runs(
    call: &Call,
    length: Length,
    compiled: &Compiled,
    keys: (Heads, Global<u8>),
    Compacted { capacity, count, too_short, .. }: Compacted<()>,
) -> Result<()> {
    by_words!(compiled, |W, source, sink| {
        let output = Compacted { sink, capacity, count, too_short };
        reduce_by_key::launch(call, Templates, length, keys, source, output, Combining::<W>)
    })
}

fn scan_options<const W: usize>(kind: ScanKind) -> Resolved<Outcome<W>> {
    let initial =
        if kind == ScanKind::Exclusive { Operand::value(Outcome::IDENTITY) } else { Operand::NONE };
    Resolved { kind, initial, total: null(), empty: Operand::NONE }
}

pub fn scan_lines(call: &Call, lines: Lines, compiled: &Compiled, kind: ScanKind) -> Result<()> {
    by_words!(compiled, |W, source, sink| {
        let arrays = (source, sink, compiled.narrowest);
        axis::scan(call, Templates::entry, lines, arrays, Combining::<W>, scan_options(kind))
    })
}

/// With `heads`, it starts afresh at each.
pub fn scan(
    call: &Call,
    length: Length,
    compiled: &Compiled,
    kind: ScanKind,
    heads: Option<(Heads, &Tunings)>,
) -> Result<()> {
    by_words!(compiled, |W, source, sink| {
        let (fold, options) = (Combining::<W>, scan_options(kind));
        let Some((heads, tunings)) = heads else {
            let tunings =
                if compiled.item_bytes == 1 { &tunings::BYTE_SCAN } else { &tunings::SCAN };
            return scan::launch::<_, _, _, u64>(
                call,
                Templates,
                length,
                (source, sink),
                fold,
                options,
                tunings,
            );
        };
        let (fold, options) = (
            Segmented { fold, initial: options.initial },
            Resolved { initial: Operand::NONE, ..options },
        );
        scan::launch::<_, _, _, u64>(
            call,
            Templates,
            length,
            (Zip(heads, source), sink),
            fold,
            options,
            tunings,
        )
    })
}
