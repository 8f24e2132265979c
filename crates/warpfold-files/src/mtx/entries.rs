//! The lines after the header, parsed into columns.

use super::scanner::{LineEnd, Scanner, VALUE};
use super::{Field, Header, Storage, Symmetry};
use crate::error::{Fault, Outcome, fault, quote};
use crate::{Index, Item, memory};
use num_complex::Complex;

/// The type that a field is read as.
pub(super) trait Value: Item {
    const ONE: Self;
    fn parse(words: &mut Scanner, seen: &mut Signs) -> Outcome<Self>;
    /// The value across the diagonal, unless it overflows.
    fn mirrored(self, symmetry: Symmetry) -> Option<Self>;
}

impl Value for f64 {
    const ONE: Self = 1.0;

    #[inline(always)]
    fn parse(words: &mut Scanner, _: &mut Signs) -> Outcome<Self> {
        words.real(VALUE)
    }

    fn mirrored(self, symmetry: Symmetry) -> Option<Self> {
        Some(if symmetry == Symmetry::SkewSymmetric { -self } else { self })
    }
}

impl Value for Complex<f64> {
    const ONE: Self = Self::new(1.0, 0.0);

    #[inline(always)]
    fn parse(words: &mut Scanner, _: &mut Signs) -> Outcome<Self> {
        Ok(Self::new(words.real("real part")?, words.real("imaginary part")?))
    }

    fn mirrored(self, symmetry: Symmetry) -> Option<Self> {
        Some(match symmetry {
            Symmetry::SkewSymmetric => -self,
            Symmetry::Hermitian => self.conj(),
            _ => self,
        })
    }
}

/// The bits of an `i64` or a `u64`: the [`Signs`] of the whole file say which.
impl Value for i64 {
    const ONE: Self = 1;

    #[inline(always)]
    fn parse(words: &mut Scanner, seen: &mut Signs) -> Outcome<Self> {
        let value = words.integer(VALUE)?;
        seen.negative |= value < 0;
        seen.past_i64 |= value > i64::MAX.into();
        if seen.clash() || !(i64::MIN.into()..=u64::MAX.into()).contains(&value) {
            return Err(too_wide(value));
        }
        Ok(value as Self)
    }

    fn mirrored(self, symmetry: Symmetry) -> Option<Self> {
        if symmetry == Symmetry::SkewSymmetric { self.checked_neg() } else { Some(self) }
    }
}

impl Value for u64 {
    const ONE: Self = 1;

    #[inline(always)]
    fn parse(words: &mut Scanner, _: &mut Signs) -> Outcome<Self> {
        let value = words.integer(VALUE)?;
        Self::try_from(value)
            .map_err(|_| fault!(Malformed, "the value {value} does not fit in u64"))
    }

    fn mirrored(self, symmetry: Symmetry) -> Option<Self> {
        if symmetry == Symmetry::SkewSymmetric { self.checked_neg() } else { Some(self) }
    }
}

#[cold]
fn too_wide(value: i128) -> Fault {
    fault!(
        Malformed,
        "the value {value} does not fit in i64 or u64 with the others: the banner should say `real`"
    )
}

/// What the values of an `integer` file have needed so far.
#[derive(Clone, Copy, Default)]
pub(super) struct Signs {
    pub negative: bool,
    pub past_i64: bool,
}

impl Signs {
    pub fn and(self, other: Self) -> Self {
        Self { negative: self.negative | other.negative, past_i64: self.past_i64 | other.past_i64 }
    }

    /// Whether neither `i64` nor `u64` holds them all.
    #[inline(always)]
    pub fn clash(self) -> bool {
        self.negative & self.past_i64
    }
}

/// Entries in the file's order. An array's have no rows or columns.
pub(super) struct Entries<I, V> {
    pub rows: Vec<I>,
    pub cols: Vec<I>,
    pub values: Vec<V>,
    pub signs: Signs,
}

impl<I: Index, V: Value> Entries<I, V> {
    pub fn new() -> Self {
        Self { rows: Vec::new(), cols: Vec::new(), values: Vec::new(), signs: Signs::default() }
    }

    pub fn len(&self) -> u64 {
        self.values.len() as u64
    }

    /// Moves `other`'s entries to the end, where `expected` are to come in all.
    pub fn append(&mut self, other: &mut Self, expected: u64) -> Outcome<()> {
        memory::extend(&mut self.rows, &other.rows, expected)?;
        memory::extend(&mut self.cols, &other.cols, expected)?;
        memory::extend(&mut self.values, &other.values, expected)?;
        self.signs = self.signs.and(std::mem::take(&mut other.signs));
        other.rows.clear();
        other.cols.clear();
        other.values.clear();
        Ok(())
    }

    /// Adds the entries of `words`. Gives the number of lines before the first fault, or of all.
    pub fn parse(&mut self, mut words: Scanner, header: &Header) -> (u64, Outcome<()>) {
        let mut lines = 0;
        // Mirror images count too.
        self.signs.negative |= header.symmetry == Symmetry::SkewSymmetric;
        while !words.is_done() {
            if !words.at_line_end()
                && let Err(fault) = self.parse_entry(&mut words, header)
            {
                return (lines, Err(fault));
            }
            words.next_line();
            lines += 1;
        }
        (lines, Ok(()))
    }

    #[inline(always)]
    fn parse_entry(&mut self, words: &mut Scanner, header: &Header) -> Outcome<()> {
        if header.storage == Storage::Coordinate {
            memory::push(&mut self.rows, index(words, "row", header.shape[0])?)?;
            memory::push(&mut self.cols, index(words, "column", header.shape[1])?)?;
        }
        let value = if header.field == Field::Pattern {
            pattern(words).map(|()| V::ONE)?
        } else {
            V::parse(words, &mut self.signs)?
        };
        if value.mirrored(header.symmetry).is_none() {
            return Err(fault!(Malformed, "the value's negative does not fit in {}", V::TYPE));
        }
        if !words.at_entry_end() {
            let (word, numbers) = (quote(words.word()), header.numbers_per_entry());
            return Err(fault!(
                Malformed,
                "unexpected {word}: by the banner, a line has {numbers} number(s)"
            ));
        }
        memory::push(&mut self.values, value)
    }
}

/// Some `pattern` files spell out the one that each entry is.
#[inline(always)]
fn pattern(words: &mut Scanner) -> Outcome<()> {
    if words.at_entry_end() {
        return Ok(());
    }
    words.one().map_err(|word| {
        fault!(
            Malformed,
            "unexpected {}: a pattern has no values but 1, so the banner should say `real` or `integer`",
            quote(word)
        )
    })
}

#[inline(always)]
fn index<I: Index>(words: &mut Scanner, axis: &str, len: u64) -> Outcome<I> {
    let index = words.integer(axis)?;
    let in_range = u64::try_from(index).ok().filter(|index| (1..=len).contains(index));
    in_range
        .and_then(|index| I::try_from(index - 1).ok())
        .ok_or_else(|| bad_index(index, axis, len))
}

#[cold]
fn bad_index(index: i128, axis: &str, len: u64) -> Fault {
    match index {
        0 => fault!(
            Malformed,
            "the {axis} is 0: the file looks zero-based, but Matrix Market counts from 1"
        ),
        ..0 => fault!(Malformed, "the {axis} is negative: {index}"),
        _ => fault!(Malformed, "the {axis} is {index}, but the matrix has {len} {axis}s"),
    }
}

/// How many lines of `text` come before its entry number `entry`, counted from 0.
pub(super) fn lines_before_entry(text: &[u8], line_end: LineEnd, entry: u64) -> u64 {
    let (mut words, mut lines, mut entries) = (Scanner::new(text, line_end), 0, 0);
    while !words.is_done() && (words.at_line_end() || entries < entry) {
        entries += u64::from(!words.at_line_end());
        while !words.at_entry_end() {
            words.word();
        }
        words.next_line();
        lines += 1;
    }
    lines
}
