//! Cutting an array into the boxes that blocks take.

use warpfold_device::internal::{AxisTiles, Lines, Trees};
use warpfold_device::simt::LANES;
use warpfold_device::warp::Stage;

use crate::launch::{Grid, Tuning};
use crate::{Error, Result};

/// Lines are cut rather than read in strips narrower than a cache line.
const NARROWEST_STRIP_BYTES: u64 = 128;
/// The strips of lines that are cut. Wider ones would publish more totals for their items.
const CUT_STRIP_BYTES: u64 = 256;
/// The members of a team whose line is cut. Each reads one total at each level of the look-back.
const FEWEST_CUT_MEMBERS: u64 = 4;
const UNALIGNED_SHARED_BYTES: u32 = 44 << 10;

/// What a plan must keep to. Sizes are in items.
struct Limits {
    lines: Lines,
    threads: u64,
    /// The items a thread that shared memory holds.
    most: u64,
    /// The items a thread that leave a short input enough boxes.
    preferred: u64,
    /// The boxes that a short input is to have.
    boxes: u64,
    item_bytes: u64,
    /// The fewest items that are a whole number of both quads and wide copies.
    unit: u64,
}

/// A box, with the fields of [`AxisTiles`].
struct Shape {
    slabs: u64,
    steps: u64,
    columns: u64,
    slab_pitch: u64,
    members: u64,
    share: u64,
}

/// The boxes of `lines`, for a kernel that takes `shared_bytes(tiles, threads)`, and whose narrowest
/// array has items of `item_bytes`.
pub fn plan(
    lines: Lines,
    mut tuning: Tuning,
    item_bytes: usize,
    shared_bytes: &dyn Fn(AxisTiles, u32) -> u32,
) -> Result<(AxisTiles, Grid)> {
    tuning.check()?;
    // Strips that are not whole words are copied through registers, and then only more blocks hide the loads.
    let are_strips = lines.inner * FEWEST_CUT_MEMBERS > tuning.threads.into();
    if are_strips && !lines.step_stride.wrapping_mul(item_bytes as u64).is_multiple_of(4) {
        tuning.shared_bytes = tuning.shared_bytes.min(UNALIGNED_SHARED_BYTES);
    }
    let trees = Trees { count: 0, leaves: 1, width: 0, shift: 1 };
    #[rustfmt::skip]
    let unshaped = AxisTiles {
        lines, slabs: 0, steps: 0, columns: 0, strips: 0, slab_pitch: 0, members: 0, share: 0,
        quads: 0, ahead: 0, trees,
    };
    // One quad more leaves room for the skew.
    let bytes = |threads, quads| {
        shared_bytes(AxisTiles { quads: threads / LANES * quads + 1, ..unshaped }, threads)
    };
    let (threads, most) = tuning.shape(u64::MAX, &bytes);
    let (_, preferred) = tuning.shape(lines.outer * lines.inner * lines.len.max(1), &bytes);
    let item_bytes = item_bytes.max(1) as u64;
    let limits = Limits {
        lines,
        threads: threads.into(),
        most: 4 * u64::from(most),
        preferred: 4 * u64::from(preferred),
        boxes: tuning.min_tiles.max(1).into(),
        item_bytes,
        unit: 16 >> (item_bytes | 4).trailing_zeros(),
    };
    let shape = limits.whole_lines().unwrap_or_else(|| limits.cut_lines());

    let (layers, strips) = (lines.outer.div_ceil(shape.slabs), lines.inner.div_ceil(shape.columns));
    let cuts = lines.len.div_ceil(shape.steps.max(1)).max(1);
    let blocks = i32::try_from(layers * strips * cuts).map_err(|_| {
        Error::invalid("axis", "has more items than one launch takes with this tuning")
    })?;
    let staged = shape.slabs * shape.slab_pitch + u64::from(AxisTiles::SKEW);
    let mut tiles = AxisTiles {
        slabs: shape.slabs as u32,
        steps: shape.steps as u32,
        columns: shape.columns as u32,
        strips: strips as u32,
        slab_pitch: shape.slab_pitch as u32,
        members: shape.members as u32,
        share: shape.share as u32,
        quads: (staged as u32).div_ceil(Stage::capacity_for(1)),
        trees: Trees {
            count: (layers * strips) as u32,
            leaves: cuts as u32,
            width: shape.columns as u32,
            shift: tuning.group_tiles.min(shape.members as u32).ilog2().max(1),
        },
        ..unshaped
    };
    // Only a look-back gains from loads that take an even time.
    if cuts > 1 {
        tiles.ahead = tuning.prefetch_bytes / shared_bytes(tiles, threads);
    }
    Ok((tiles, Grid::new(blocks as u32, threads)))
}

impl Limits {
    /// A box of whole lines, if enough of them fit side by side.
    fn whole_lines(&self) -> Option<Shape> {
        let Lines { outer, len, inner, step_stride, .. } = self.lines;
        let narrowest = inner.min(self.strip(NARROWEST_STRIP_BYTES));
        let share = len.div_ceil(self.threads / narrowest).max(self.preferred);
        if share > self.most {
            return None;
        }
        let share = self.spread_over_banks(len.div_ceil(len.div_ceil(share).max(1)));
        let members = len.div_ceil(share).max(1);
        let fitting = match members {
            // A thread takes its lines one after another, so a short input gives it few.
            1 => (self.threads * self.preferred.max(len) / len.max(1))
                .min(self.threads * (outer * inner / (self.threads * self.boxes) + 1)),
            _ => self.threads / members,
        };
        let columns = self.columns(fitting);
        let alone =
            Shape { slabs: 1, steps: len, columns, slab_pitch: len * columns, members, share };
        if columns != step_stride {
            return Some(alone);
        }
        let slab_pitch = self.slab_pitch(members);
        let slabs = (fitting / inner).min(self.threads * self.most / slab_pitch.max(1));
        Some(match slabs.min(outer) {
            0 | 1 => alone,
            slabs => Shape { slabs, slab_pitch, ..alone },
        })
    }

    /// A box of a part of each of a few lines.
    fn cut_lines(&self) -> Shape {
        let Lines { len, inner, .. } = self.lines;
        let columns = match inner * FEWEST_CUT_MEMBERS <= self.threads {
            true => inner,
            false => self.columns(self.strip(CUT_STRIP_BYTES)),
        };
        let members = self.threads / columns;
        // Rounding for the banks must not pass what fits.
        let longest = self.preferred - u64::from(!self.reads_quads());
        let cuts = len.div_ceil(members * longest);
        let share = self.spread_over_banks(len.div_ceil(members * cuts));
        let steps = members * share;
        Shape { slabs: 1, steps, columns, slab_pitch: steps * columns, members, share }
    }

    /// The columns that fill `bytes`, or as many as still leave a line a team.
    fn strip(&self, bytes: u64) -> u64 {
        (bytes / self.item_bytes).clamp(1, self.threads / FEWEST_CUT_MEMBERS)
    }

    /// The width of even strips of at most `most` columns, aligned for wide copies if they can be.
    fn columns(&self, most: u64) -> u64 {
        let inner = self.lines.inner;
        if inner <= most {
            return inner;
        }
        // Whole sectors are best, since a write of part of one makes the cache read it.
        let unit = [8 * self.unit, 2 * self.unit, self.unit].into_iter().find(|&unit| unit <= most);
        let unit = unit.unwrap_or(1);
        inner.div_ceil(inner.div_ceil(most / unit * unit)).next_multiple_of(unit)
    }

    fn reads_quads(&self) -> bool {
        self.lines.inner == 1 && !self.lines.is_reversed
    }

    /// A share of at least `items` whose threads read different banks: an odd number of their reads.
    fn spread_over_banks(&self, items: u64) -> u64 {
        if self.reads_quads() { 4 * (items.div_ceil(4) | 1) } else { items | 1 }
    }

    /// A whole slab's room. It is padded where the few threads of each slab would meet in a bank.
    fn slab_pitch(&self, members: u64) -> u64 {
        let Lines { len, inner, slab_stride, .. } = self.lines;
        let slab = len * inner;
        let pitch = if slab_stride == slab { slab } else { slab.next_multiple_of(self.unit) };
        let would_meet = members * inner < 16 && pitch > 0 && pitch.is_multiple_of(4 * self.unit);
        pitch + if would_meet { self.unit } else { 0 }
    }
}
