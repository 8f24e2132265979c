//! Where segments lie, as expressions.

use warpfold_closure_kernels::Templates;
use warpfold_device::grid::Indices;
use warpfold_device::internal::Segments;
use warpfold_device::internal::templates::{CheckSegments, Routine, indices_parts};

use super::cursor::length_term;
use crate::Result;
use crate::closures::ir::{Binary, Op, Space, Term, Type};
use crate::launch::{Call, Grid};

/// An array of indices. Those that were checked are not negative, so it is read as unsigned.
#[derive(Clone, Copy)]
struct Table {
    address: Term,
    ty: Type,
}

impl Table {
    fn new(indices: Indices) -> Self {
        let (address, bytes) = indices_parts(indices);
        Self { address: Term::given(address), ty: Type::raw(bytes) }
    }

    fn get(self, at: Term, exists: Term) -> Term {
        self.address.item(at, self.ty.size()).load(Space::ReadOnly, self.ty, exists).cast(Type::U64)
    }

    /// The place of the last of the first `len` entries that is at most `target`, or `u64::MAX`.
    /// The search starts where that would be if they were evenly spaced.
    fn last_up_to(self, target: Term, len: Term) -> Term {
        let last = self.get(len - len.integer(1), len.is_not_zero());
        let guess =
            (target.cast(Type::F32) * (len.cast(Type::F32) / last.cast(Type::F32))).cast(Type::U64);
        let bytes = Term::constant(Type::U32, self.ty.size() as u64);
        let arguments = [self.address.pack(len), target.pack(guess), bytes];
        Term::new(Op::Call(Routine::Search), Type::U64, &arguments) - len.integer(1)
    }
}

/// Segments, for a chain that is being recorded.
pub(super) struct Located(Segments);

impl Located {
    pub fn new(segments: Segments) -> Self {
        Self(segments)
    }

    pub fn is_fixed(&self) -> bool {
        self.0.fixed_len > 0
    }

    pub fn are_ranges(&self) -> bool {
        !self.0.begins.is_none()
    }

    pub fn count(&self) -> Term {
        let entries = length_term(self.0.entries);
        let extra = entries.integer(self.0.extra_entries);
        entries.max(extra) - extra
    }

    /// Launches the check of offsets that no other kernel will go through. Ranges have had theirs.
    pub fn check(&self, call: &Call) -> Result<()> {
        if self.is_fixed() || self.are_ranges() {
            return Ok(());
        }
        let blocks = self.0.entries.capacity().div_ceil(4 * 256).min(1 << 14) as u32;
        call.launch(Templates, &CheckSegments(self.0), Grid::new(blocks, 256))
    }

    /// The segment that holds item `index`, and whether there is one.
    pub fn segment_of(&self, index: Term) -> (Term, Term) {
        if self.is_fixed() {
            return (divide(index, self.0.fixed_len), Term::truth(true));
        }
        let (count, offsets) = (self.count(), Table::new(self.0.offsets));
        if !self.are_ranges() {
            let segment = offsets.last_up_to(index, length_term(self.0.entries));
            return (segment, segment.lt(count));
        }
        let begins = Table::new(self.0.begins);
        let segment = begins.last_up_to(index, count);
        let exists = segment.lt(count);
        let len = offsets.get(segment.offset(1), exists) - offsets.get(segment, exists);
        (segment, (index - begins.get(segment, exists)).lt(len))
    }

    /// Where item `index` of separate ranges laid end to end really is.
    pub fn unpack(&self, index: Term) -> Term {
        let (offsets, always) = (Table::new(self.0.offsets), Term::truth(true));
        let range = offsets.last_up_to(index, self.count().offset(1));
        Table::new(self.0.begins).get(range, always) + (index - offsets.get(range, always))
    }

    /// Whether item `index` is not before the first segment, as some that a kernel stages are.
    pub fn has_begun(&self, index: Term) -> Term {
        if self.is_fixed() || self.are_ranges() {
            return Term::truth(true);
        }
        Table::new(self.0.offsets).get(index.zero(), self.count().is_not_zero()).le(index)
    }
}

/// `index / len` for an index below 2^63, by a multiplication (Granlund and Montgomery, 1994).
fn divide(index: Term, len: u64) -> Term {
    // No index reaches a longer row.
    let len = len.min(1 << 63);
    let shift = len.next_power_of_two().ilog2();
    let factor = Term::given((1_u128 << (63 + shift)).div_ceil(len.into()) as u64);
    (index << 1)
        .binary(Binary::MulHigh, factor)
        .binary(Binary::Shr, Term::parameter(Type::U32, shift.into()))
}
