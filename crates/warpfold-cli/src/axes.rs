//! Takes an array through the device along one of its axes, within a budget.

use anyhow::{Context, Result};
use warpfold::{ArrayAxis, Streaming};

use crate::folds::{Fold, Kind, Sink};

/// An array in C order, as `[outer, len, inner]` around one axis. A slab is `len` x `inner` items.
#[derive(Clone, Copy)]
pub struct Around {
    outer: usize,
    pub len: usize,
    inner: usize,
}

/// The number of an axis of `shape`, which counts from the end if it is negative.
pub fn position_of(shape: &[u64], axis: i64) -> Result<usize> {
    let rank = shape.len() as i64;
    let position = (-rank..rank).contains(&axis).then(|| axis.rem_euclid(rank) as usize);
    position.with_context(|| format!("--axis is {axis}, but the shape {shape:?} has {rank} axes"))
}

impl Around {
    /// Around axis `axis` of `shape`. Also gives the shape without that axis.
    pub fn new(shape: &[u64], axis: i64) -> Result<(Self, Vec<u64>)> {
        let position = position_of(shape, axis)?;
        let extents = Vec::from_iter(shape.iter().map(|&extent| extent as usize));
        // That refuses extents whose products would overflow.
        _ = ArrayAxis::new(&extents, position)?;
        let (outer, inner) =
            (extents[..position].iter().product(), extents[position + 1..].iter().product());
        Ok((
            Self { outer, len: extents[position], inner },
            [&shape[..position], &shape[position + 1..]].concat(),
        ))
    }
}

/// A fold of every line. Sizes are in bytes.
pub struct Job<'a> {
    pub fold: &'a dyn Fold,
    pub kind: Kind,
    pub array: Around,
    pub input_size: usize,
    pub output_size: usize,
    pub streaming: &'a Streaming<'a>,
}

impl Job<'_> {
    /// Takes as many whole slabs at a time as fit, or else strips of one.
    pub fn run(&self, input: &[u8], sink: Sink) -> Result<()> {
        let Around { outer, len, inner } = self.array;
        if outer * inner * self.outputs_a_line() == 0 {
            return Ok(());
        }
        let line_bytes = len * self.input_size + self.outputs_a_line() * self.output_size;
        let lines = self.streaming.piece_bytes(0, 512)? / line_bytes;
        let (slabs, slab_bytes) = ((lines / inner).max(1), len * inner * self.input_size);
        for first in (0..outer).step_by(slabs) {
            let count = slabs.min(outer - first);
            let items = &input[first * slab_bytes..][..count * slab_bytes];
            if lines >= inner {
                self.fold.along(
                    self.streaming.stream(),
                    self.kind,
                    (items, ArrayAxis::new(&[count, len, inner], 1)?),
                    sink,
                )?;
            } else if inner == 1 {
                self.fold.run(self.streaming, self.kind, (items, None), sink)?;
            } else {
                sink(self.in_strips(items, lines)?.bytes())?;
            }
            self.streaming.report((first + count) as u64, outer as u64);
        }
        Ok(())
    }

    fn outputs_a_line(&self) -> usize {
        if self.kind == Kind::Reduction { 1 } else { self.array.len }
    }

    /// The results of a slab of which only `fitting` lines fit on the device. If none does, each is streamed.
    fn in_strips(&self, slab: &[u8], fitting: usize) -> Result<Aligned> {
        let Around { len, inner, .. } = self.array;
        let (width, stream) = (fitting.max(1), self.streaming.stream());
        let mut results = Aligned::zeroed(self.outputs_a_line() * inner * self.output_size)?;
        for first in (0..inner).step_by(width) {
            let width = width.min(inner - first);
            let mut strip = Aligned::zeroed(len * width * self.input_size)?;
            let pieces = strip.bytes_mut().chunks_exact_mut(width * self.input_size);
            for (piece, row) in pieces.zip(slab.chunks_exact(inner * self.input_size)) {
                piece.copy_from_slice(&row[first * self.input_size..][..piece.len()]);
            }

            let mut rows = results.bytes_mut().chunks_exact_mut(inner * self.output_size);
            let place: Sink = &mut |bytes| {
                for (piece, row) in bytes.chunks_exact(width * self.output_size).zip(&mut rows) {
                    row[first * self.output_size..][..piece.len()].copy_from_slice(piece);
                }
                Ok(())
            };
            match fitting {
                0 => self.fold.run(self.streaming, self.kind, (strip.bytes(), None), place),
                _ => self.fold.along(
                    stream,
                    self.kind,
                    (strip.bytes(), ArrayAxis::new(&[len, width], 0)?),
                    place,
                ),
            }?;
        }
        Ok(results)
    }
}

/// Bytes that are aligned for any item.
struct Aligned {
    words: Vec<u64>,
    len: usize,
}

impl Aligned {
    fn zeroed(len: usize) -> Result<Self> {
        let mut words = Vec::new();
        let cause = || {
            format!(
                "the host has no memory for {len} bytes of lines that the device takes in strips"
            )
        };
        words.try_reserve_exact(len.div_ceil(8)).ok().with_context(cause)?;
        words.resize(len.div_ceil(8), 0);
        Ok(Self { words, len })
    }

    fn bytes(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.words)[..self.len]
    }

    fn bytes_mut(&mut self) -> &mut [u8] {
        &mut bytemuck::cast_slice_mut(&mut self.words)[..self.len]
    }
}
