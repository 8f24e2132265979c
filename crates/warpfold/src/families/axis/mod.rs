//! Scans and reductions along one axis of an array.

mod launch;
mod plan;
mod reduce;
mod scan;
mod softmax;

pub(crate) use reduce::launch as reduce;
pub(crate) use scan::launch as scan;
pub use softmax::{DeviceSoftmax, FloatElement};
use warpfold_device::internal::Lines;

use crate::error::expect_len;
use crate::{Error, Result};

/// One axis of an array in row-major (C) order. A *line* is the items that differ only in that
/// coordinate: a row of a matrix for axis 1, and a column for axis 0.
///
/// For an array in column-major (Fortran) order, reverse the shape, and count the axis from its end.
/// The shape fixes the array's length, so that cannot be on the device.
///
/// ```
/// # use warpfold::*;
/// # let stream = Device::emulator()?.stream()?;
/// let matrix = stream.upload(&[1, 2, 3, 40, 50, 60])?;
/// let columns = ArrayAxis::new(&[2, 3], 0)?;
/// let mut sums = stream.allocate::<i32>(columns.lines())?;
/// DeviceReduce::along(&stream, &matrix, columns, &mut sums, Sum, None)?;
/// assert_eq!(stream.download(&sums)?, [41, 52, 63]);
/// # Ok::<(), warpfold::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct ArrayAxis {
    lines: Lines,
    /// How many axes come after this one.
    later_axes: usize,
}

impl ArrayAxis {
    /// Axis number `axis` of an array of `shape`. Any extent may be zero.
    pub fn new(shape: &[usize], axis: usize) -> Result<Self> {
        let Some((before, [len, after @ ..])) = shape.split_at_checked(axis) else {
            let reason = format!("is {axis}, but the shape {shape:?} has {} axes", shape.len());
            return Err(Error::invalid("axis", reason));
        };
        let mut extents = shape.iter().map(|&extent| extent.max(1));
        if extents.try_fold(1_usize, usize::checked_mul).is_none() {
            return Err(Error::invalid(
                "shape",
                format!("is {shape:?}, which has more items than 64 bits count"),
            ));
        }
        let product = |extents: &[usize]| extents.iter().product::<usize>() as u64;
        let lines = contiguous(product(before), *len as u64, product(after));
        Ok(Self { lines, later_axes: after.len() })
    }

    /// The same axis, where each row (a run of the last axis) starts `items` after the one before.
    ///
    /// What lies between rows is neither read nor written, and the array may end with its last row.
    /// A scan's output has the same layout. The axis must be one of the last two.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let stream = Device::emulator()?.stream()?;
    /// let (padded, mut sums) = (stream.upload(&[1, 2, 99, 3, 4])?, stream.allocate::<i32>(2)?);
    /// let rows = ArrayAxis::new(&[2, 2], 1)?.leading_dimension(3)?;
    /// DeviceReduce::along(&stream, &padded, rows, &mut sums, Sum, None)?;
    /// assert_eq!(stream.download(&sums)?, [3, 7]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn leading_dimension(self, items: usize) -> Result<Self> {
        let (lines, pitch) = (self.lines, items as u64);
        let refuse = |reason| Err(Error::invalid("the leading dimension", reason));
        let (rows, row_len) = match self.later_axes {
            0 => (lines.outer.max(1), lines.len),
            1 => (lines.outer.max(1) * lines.len, lines.inner),
            later => {
                return refuse(format!(
                    "needs one of the last two axes, and {later} follow this one"
                ));
            }
        };
        if pitch < row_len {
            return refuse(format!("is {items}, but a row has {row_len} items"));
        }
        if rows.checked_mul(pitch).is_none() {
            return refuse(format!(
                "is {items}, so {rows} rows have more items than 64 bits count"
            ));
        }
        let lines = match self.later_axes {
            0 => Lines { slab_stride: pitch, ..lines },
            _ => Lines { slab_stride: lines.len * pitch, step_stride: pitch, ..lines },
        };
        Ok(Self { lines, ..self })
    }

    /// The same axis, taken from its end: as if each line were flipped before the call, and a scan's
    /// output flipped back. So an operator's left operand has the higher indices, and [`ArgMin`] counts
    /// from the end.
    ///
    /// [`ArgMin`]: crate::ArgMin
    ///
    /// ```
    /// # use warpfold::*;
    /// # let stream = Device::emulator()?.stream()?;
    /// let (mut items, backwards) = (stream.upload(&[1, 2, 3])?, ArrayAxis::new(&[3], 0)?.reversed());
    /// DeviceScan::along_in_place(&stream, &mut items, backwards, Sum, ScanOptions::inclusive())?;
    /// assert_eq!(stream.download(&items)?, [6, 5, 3]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn reversed(self) -> Self {
        Self { lines: Lines { is_reversed: !self.lines.is_reversed, ..self.lines }, ..self }
    }

    /// How many lines there are: the length of a reduction's output, whose shape is the array's
    /// without this axis.
    pub fn lines(&self) -> usize {
        (self.lines.outer * self.lines.inner) as usize
    }

    /// The lines, if they fit an array of `len` items called `name`.
    pub(crate) fn resolve(self, name: &'static str, len: usize) -> Result<Lines> {
        let Lines { outer, len: steps, inner, slab_stride, step_stride, .. } = self.lines;
        let most = outer * slab_stride;
        let least = match outer * steps * inner {
            0 => 0,
            _ => (outer - 1) * slab_stride + (steps - 1) * step_stride + inner,
        };
        expect_len(name, len, "the axis's shape", len.clamp(least as usize, most as usize))?;
        Ok(self.lines)
    }
}

/// The lines of a contiguous array `[outer, len, inner]`.
pub(super) fn contiguous(outer: u64, len: u64, inner: u64) -> Lines {
    Lines { outer, len, inner, slab_stride: len * inner, step_stride: inner, is_reversed: false }
}
