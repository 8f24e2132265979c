//! `alpha A + beta B` for canonical matrices.
//!
//! Merging the two, row by row, is a walk in *steps*: each takes an entry of one of them, or ends a
//! row. Every thread finds its own few steps on that merge path and notes them as bits. After a tally
//! of the spans, a lane takes one step, and learns from the bits before it where to read and write.

use warpfold_device::grid::{Operand, tasks};
use warpfold_device::simt::{LANES, opaque};
use warpfold_device::thread::{merge_path, partition_point};
use warpfold_device::warp::WarpReduce;
use warpfold_device::{Block, Global, Kernel};

use super::Target;
use super::tally::Yield;
use crate::field::scale;
use crate::{Field, Matrix, Structure};

/// A bit for each of up to 32 steps. One that takes no entry ends a row.
#[repr(C)]
#[derive(Clone, Copy, Default)]
struct Steps {
    takes_a: u32,
    takes_b: u32,
    /// Set for both entries of a place that both matrices have. That of `A` comes first.
    is_shared: u32,
}

impl Steps {
    /// The steps that give an entry of the sum.
    #[inline(always)]
    fn emits(self) -> u32 {
        self.takes_a | self.takes_b & !self.is_shared
    }

    /// Those `among` them that end a row, or lie past the last row.
    #[inline(always)]
    fn ends(self, among: u32) -> u32 {
        !(self.takes_a | self.takes_b) & among
    }
}

/// The rows and the entries that lie behind a step.
#[repr(C)]
#[derive(Clone, Copy)]
struct Cursor {
    row: u64,
    a: u64,
    b: u64,
}

/// The notes on a walk, which is cut into spans. A warp takes a span.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Union {
    /// The number of spans.
    pub spans: u64,
    /// The steps that each lane notes: 1 to 32.
    pub stride: u32,
    /// Where each span starts, and then its steps.
    pub notes: Global<u64>,
    /// What each span gives, and after a [`TallySum`](super::TallySum) the entries before it.
    pub counts: Global<u64>,
}

impl Union {
    /// The words of notes on a span.
    pub const WORDS: u64 = (size_of::<Cursor>() + LANES as usize * size_of::<Steps>()) as u64 / 8;

    /// A bit for each of a lane's steps.
    #[inline(always)]
    fn all(&self) -> u32 {
        !0 >> (32 - self.stride)
    }

    #[inline(always)]
    fn notes_on(&self, span: u64) -> (Global<Cursor>, Global<Steps>) {
        let start = self.notes.skip(span * Self::WORDS).cast::<Cursor>();
        (start, start.skip(1).cast())
    }
}

/// Notes the steps, and what each span gives.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "the fields are the operands, and the notes")]
pub struct MarkSum {
    pub a: Structure,
    pub b: Structure,
    pub union: Union,
}

/// Stands for the column of an entry that a row lacks.
const NONE: u64 = u64::MAX;

impl Kernel for MarkSum {
    #[inline]
    fn run(&self, block: &Block) {
        let warp = block.warp();
        for span in tasks::of_warp(block, self.union.spans) {
            let word = span * u64::from(LANES) + u64::from(warp.lane());
            let (cursor, steps) = opaque(self.walk(word * u64::from(self.union.stride)));
            let (start, notes) = self.union.notes_on(span);
            notes.store(warp.lane().into(), steps);
            let own = opaque(Yield::of(steps.emits(), steps.ends(self.union.all())).packed());
            let given = WarpReduce::reduce(warp, own, |left, right| {
                Yield::unpacked(left).then(Yield::unpacked(right)).packed()
            });
            if warp.lane() == 0 {
                start.store(0, cursor);
                self.union.counts.store(span, given);
            }
        }
    }
}

impl MarkSum {
    /// What lies behind step `first`, and a lane's steps from it on.
    #[inline(always)]
    fn walk(&self, first: u64) -> (Cursor, Steps) {
        let Self { a, b, .. } = self;
        let steps_before = |row| row + a.offsets.start(row) + b.offsets.start(row);
        let row = partition_point(0..a.rows, |row| steps_before(row + 1) <= first);
        let mut steps = Steps::default();
        if row == a.rows {
            return (Cursor { row, a: a.nnz, b: b.nnz }, steps);
        }
        let (in_a, in_b) = (a.offsets.entries(row), b.offsets.entries(row));
        let lens = (in_a.end - in_a.start, in_b.end - in_b.start);
        let a_first = |i, j| a.column(in_a.start + i) <= b.column(in_b.start + j);
        let (taken_a, taken_b) = merge_path(first - (row + in_a.start + in_b.start), lens, a_first);
        let start = Cursor { row, a: in_a.start + taken_a, b: in_b.start + taken_b };

        let (mut at, mut a_end, mut b_end, mut bit) = (start, in_a.end, in_b.end, 1_u32);
        let mut last_of_a = if taken_a > 0 { a.column(at.a - 1) } else { NONE };
        while bit & self.union.all() != 0 {
            let next_of_a = if at.a < a_end { a.column(at.a) } else { NONE };
            let next_of_b = if at.b < b_end { b.column(at.b) } else { NONE };
            if next_of_a.min(next_of_b) == NONE {
                (at.row, last_of_a) = (at.row + 1, NONE);
                if at.row == a.rows {
                    break;
                }
                (a_end, b_end) = (a.offsets.start(at.row + 1), b.offsets.start(at.row + 1));
            } else {
                if next_of_a <= next_of_b {
                    (at.a, last_of_a, steps.takes_a) = (at.a + 1, next_of_a, steps.takes_a | bit);
                } else {
                    (at.b, steps.takes_b) = (at.b + 1, steps.takes_b | bit);
                }
                steps.is_shared |= if last_of_a == next_of_b { bit } else { 0 };
            }
            bit <<= 1;
        }
        (start, steps)
    }
}

/// Writes the sum whose steps have been noted, and whose spans have been tallied.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "the fields are those of the formula, and the notes")]
pub struct FillSum<T: Copy> {
    pub alpha: Operand<T>,
    pub a: Matrix<T>,
    pub beta: Operand<T>,
    pub b: Matrix<T>,
    pub union: Union,
    /// The base-2 logarithm of the warps that share a span: at most 5.
    pub shift: u32,
    pub target: Target<T>,
}

impl<T: Field> Kernel for FillSum<T> {
    #[inline]
    fn run(&self, block: &Block) {
        let warp = block.warp();
        let factors = (self.alpha.get().unwrap_or(T::ONE), self.beta.get().unwrap_or(T::ONE));
        for task in tasks::of_warp(block, self.union.spans << self.shift) {
            let (span, words) = (task >> self.shift, LANES >> self.shift);
            let (first, (start, notes)) =
                (task as u32 % LANES * words % LANES, self.union.notes_on(span));
            let (own, mut behind) =
                (notes.load(warp.lane().into()), (start.load(0), self.union.counts.load(span)));
            if task == 0 && warp.lane() == 0 {
                self.target.start_row(0, 0);
            }
            let mut word = 0;
            while word < first + words && behind.0.row < self.a.structure.rows {
                let steps = warp.shuffle(own, word);
                let (at, position) = advanced(behind, steps, warp.lanes_before());
                if word >= first
                    && warp.lane() < self.union.stride
                    && at.row < self.a.structure.rows
                {
                    let fits = self.take(at, position, steps, 1 << warp.lane(), factors);
                    self.target.judge(at.row, fits);
                }
                (behind, word) = (opaque(advanced(behind, steps, self.union.all())), word + 1);
            }
        }
    }
}

/// The cursor and the position in the sum after the `taken` ones of `steps`.
#[inline(always)]
fn advanced((at, position): (Cursor, u64), steps: Steps, taken: u32) -> (Cursor, u64) {
    let count = |bits: u32| u64::from((bits & taken).count_ones());
    let row = at.row + count(steps.ends(taken));
    let at = Cursor { row, a: at.a + count(steps.takes_a), b: at.b + count(steps.takes_b) };
    (at, position + count(steps.emits()))
}

impl<T: Field> FillSum<T> {
    /// Takes the step that has `bit`. Returns whether it fits the target.
    #[inline(always)]
    fn take(
        &self,
        at: Cursor,
        position: u64,
        steps: Steps,
        bit: u32,
        (alpha, beta): (T, T),
    ) -> bool {
        let (Self { a, b, target, .. }, has) = (self, |bits: u32| bits & bit != 0);
        if !has(steps.emits()) {
            return has(steps.takes_b) || target.start_row(at.row + 1, position);
        }
        let (is_in_a, is_in_b) = (has(steps.takes_a), has(steps.takes_b | steps.is_shared));
        let of_a = if is_in_a { a.value(at.a) } else { T::ZERO };
        let of_b = if is_in_b { b.value(at.b) } else { T::ZERO };
        let column = if is_in_a { a.structure.column(at.a) } else { b.structure.column(at.b) };
        let value = match (is_in_a, is_in_b) {
            (true, true) => scale(alpha, of_a).plus(scale(beta, of_b)),
            (true, false) => scale(alpha, of_a),
            (false, _) => scale(beta, of_b),
        };
        target.put(position, target.nnz, column, value)
    }
}
