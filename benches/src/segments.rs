//! The ways in which an input is cut into segments.

use std::fmt;

use anyhow::Result;
use warpfold::{Buffer, Segments};

use crate::bench::Bench;
use crate::data::Pattern;
use crate::dice::Dice;

/// The number is the distance from one segment to the next, on average.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    /// `Segments::fixed`.
    Rows(usize),
    /// Offsets, all as far apart.
    Equal(usize),
    /// Offsets, from 1 to twice as far apart.
    Ragged(usize),
    /// Offsets, of which seven in eight start an empty segment.
    MostlyEmpty(usize),
    /// Offsets, with lengths of a Pareto distribution.
    PowerLaw,
    /// Ranges of one length that touch.
    Ranges(usize),
    /// Ranges of random lengths, which leave half of the items out.
    Gapped(usize),
}

/// A form's arrays, with which it cuts `len` items into `count` segments.
pub struct Cuts {
    form: Form,
    pub len: usize,
    pub count: usize,
    /// The offsets, or where the ranges begin.
    begins: Buffer<u32>,
    ends: Option<Buffer<u32>>,
}

impl Form {
    pub fn draw(dice: &mut Dice, len: usize) -> Self {
        let step = dice.size(2..=len);
        let (rows, ragged) = (Self::Rows(step), Self::Ragged(step));
        let ranges = dice.pick(&[Self::Ranges(step), Self::Gapped(step)]);
        let uneven = dice.pick(&[Self::PowerLaw, Self::MostlyEmpty(step)]);
        dice.pick(&[rows, rows, Self::Equal(step), ragged, uneven, ranges])
    }

    /// The distance between segments of `len` items, and the most items that it divides.
    pub fn fit(self, len: usize) -> (usize, usize) {
        let step = match self {
            Self::PowerLaw => 1,
            Self::Rows(step)
            | Self::Equal(step)
            | Self::Ragged(step)
            | Self::MostlyEmpty(step)
            | Self::Ranges(step)
            | Self::Gapped(step) => step.min(len),
        };
        (step, len / step * step)
    }

    /// Rows get offsets too, for the peers that need them.
    pub fn cut(self, bench: &Bench, len: usize) -> Result<Cuts> {
        let (stream, (step, len)) = (&bench.stream, self.fit(len));
        let (count, step) = (len / step, step as i64);
        let ramp = |len, run| bench.generate::<u32>(len, Pattern::Ramp { run, step });
        let jittered = |len| bench.generate::<u32>(len, Pattern::Jittered { step });
        let (begins, ends) = match self {
            Self::Rows(_) | Self::Equal(_) => (ramp(count + 1, 1)?, None),
            Self::MostlyEmpty(_) => {
                let run = (len / count).min(8);
                (ramp(run * count + 1, run as i64)?, None)
            }
            Self::PowerLaw => (power_law(bench, len)?, None),
            Self::Ragged(_) => {
                let last = (count - 1).max(1);
                let mut offsets = jittered(last + 1)?;
                stream.copy_from_host(&[0], offsets.slice_mut(..1)?)?;
                stream.copy_from_host(&[len as u32], offsets.slice_mut(last..)?)?;
                (offsets, None)
            }
            Self::Ranges(_) => {
                let mut ends = stream.allocate(count)?;
                stream.copy(ramp(count + 1, 1)?.slice(1..)?, &mut ends)?;
                (ramp(count, 1)?, Some(ends))
            }
            Self::Gapped(_) => (ramp(count, 1)?, Some(jittered(count)?)),
        };
        let count = begins.len() - usize::from(ends.is_none());
        Ok(Cuts { form: self, len, count, begins, ends })
    }
}

impl Cuts {
    pub fn segments(&self) -> Segments<'_> {
        match (self.form, &self.ends) {
            (Form::Rows(_), _) => Segments::fixed(self.len / self.count),
            (_, None) => Segments::offsets(&self.begins),
            (_, Some(ends)) => Segments::ranges(&self.begins, ends),
        }
    }

    /// For a peer: the number of segments, and the addresses of where they begin and end.
    pub fn arguments(&self, bench: &Bench) -> Result<[u64; 3]> {
        let ends = self.ends.as_ref().map_or(self.begins.slice(1..), |ends| ends.slice(..))?;
        Ok([self.count as u64, bench.address(&self.begins)?, bench.address(ends)?])
    }

    /// The items that lie in a segment, on average.
    pub fn covered(&self) -> usize {
        if matches!(self.form, Form::Gapped(_)) { (self.len + self.count) / 2 } else { self.len }
    }

    /// What must be read to know the segments.
    pub fn bytes(&self) -> usize {
        let numbers = self.begins.len() + self.ends.as_ref().map_or(0, Buffer::len);
        if matches!(self.form, Form::Rows(_)) { 0 } else { numbers * size_of::<u32>() }
    }
}

impl fmt::Display for Form {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Rows(step) => write!(f, "rows-{step}"),
            Self::Equal(step) => write!(f, "offsets-{step}"),
            Self::Ragged(step) => write!(f, "ragged-{step}"),
            Self::MostlyEmpty(step) => write!(f, "mostly-empty-{step}"),
            Self::PowerLaw => f.write_str("power-law"),
            Self::Ranges(step) => write!(f, "ranges-{step}"),
            Self::Gapped(step) => write!(f, "gapped-{step}"),
        }
    }
}

/// Offsets from 0 to `len`.
fn power_law(bench: &Bench, len: usize) -> Result<Buffer<u32>> {
    // The mean is about 8, so these are more than enough. The last one used is cut short.
    let lengths = bench.generate::<u32>(len / 6, Pattern::Pareto { most: len as i64 })?;
    let (mut offsets, mut start) = (bench.stream.download(&lengths)?, 0);
    let mut segments = 0;
    while segments < offsets.len() && (start as usize) < len {
        start += std::mem::replace(&mut offsets[segments], start);
        segments += 1;
    }
    offsets.truncate(segments);
    offsets.push(len as u32);
    Ok(bench.stream.upload(&offsets)?)
}
