//! Values as runs of 32-bit words, in which they pass through holes and wide accesses.

use std::cmp::Reverse;

use crate::closures::ir::{Space, Term, Type};

/// The most bytes in the running value of a reduction or a scan.
pub const MAX_STATE_BYTES: usize = 32;

/// The bits of `terms`, end to end. Each falls on a multiple of its size.
pub fn to_words(terms: &[Term]) -> Vec<Term> {
    let (mut words, mut offset) = (Vec::<Term>::new(), 0);
    for term in terms {
        match (term.ty.size(), offset % 4) {
            (8.., _) => words.extend(words_of(term.raw())),
            (_, 0) => words.push(term.raw().cast(Type::U32)),
            (_, byte) => {
                words[offset / 4] = words[offset / 4] | term.raw().cast(Type::U32) << (8 * byte);
            }
        }
        offset += term.ty.size();
    }
    words
}

/// The `ty` at byte `offset` of `words`.
pub fn from_words(words: &[Term], offset: usize, ty: Type) -> Term {
    let word = words[offset / 4];
    match ty.size() {
        8 => word.pack(words[offset / 4 + 1]).bits(ty),
        size => (word >> (8 * (offset % 4))).cast(Type::raw(size)).bits(ty),
    }
}

/// The words of an unsigned number or a vector.
pub fn words_of(raw: Term) -> Vec<Term> {
    match raw.ty.size() {
        ..=4 => vec![raw.cast(Type::U32)],
        _ => [0, 1].into_iter().flat_map(|half| words_of(raw.half(half))).collect(),
    }
}

fn join(words: &[Term], bytes: usize) -> Term {
    match bytes {
        ..=4 => words[0].cast(Type::raw(bytes)),
        _ => join(words, bytes / 2).pack(join(&words[bytes / 8..], bytes / 2)),
    }
}

/// Reads `bytes` bytes, a power of two, from a multiple of that or of 16.
pub fn load_words(address: Term, space: Space, bytes: usize) -> Vec<Term> {
    let (piece, always) = (Type::raw(bytes.min(16)), Term::truth(true));
    let pieces = (0..bytes).step_by(16).map(|at| address.offset(at).load(space, piece, always));
    pieces.flat_map(words_of).collect()
}

/// Writes `terms` as [`load_words`] reads them.
pub fn store_words(address: Term, space: Space, terms: &[Term]) {
    let bytes: usize = terms.iter().map(|term| term.ty.size()).sum();
    let (words, always) = (to_words(terms), Term::truth(true));
    for at in (0..bytes).step_by(16) {
        address.offset(at).store(space, join(&words[at / 4..], bytes.min(16)), always);
    }
}

/// How the parts of a state lie in its words: the largest first, so that none is misaligned.
pub struct State {
    /// The number and the type of each part, in that order.
    parts: Vec<(usize, Type)>,
    /// A power of two, since each size of state has its own templates.
    pub words: usize,
}

impl State {
    pub fn new(types: impl Iterator<Item = Type>) -> Self {
        let mut parts = Vec::from_iter(types.enumerate());
        parts.sort_by_key(|(_, ty)| Reverse(ty.size()));
        let bytes: usize = parts.iter().map(|(_, ty)| ty.size()).sum();
        Self { parts, words: bytes.div_ceil(4).next_power_of_two() }
    }

    pub fn pack(&self, state: &[Term]) -> Vec<Term> {
        let mut words = to_words(&Vec::from_iter(self.parts.iter().map(|&(part, _)| state[part])));
        words.resize(self.words, Term::constant(Type::U32, 0));
        words
    }

    pub fn part(&self, words: &[Term], part: usize) -> Term {
        let before = self.parts.iter().take_while(|&&(other, _)| other != part);
        let (count, offset) =
            before.fold((0, 0), |(count, bytes), (_, ty)| (count + 1, bytes + ty.size()));
        from_words(words, offset, self.parts[count].1)
    }
}
