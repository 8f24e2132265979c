//! The lines after the header, parsed into columns.

use super::scanner::Scanner;
use super::{Field, Header, Storage, Symmetry};
use crate::error::{Fault, Outcome, fault, quote};
use crate::{Index, Item, memory};
use num_complex::Complex;

/// The type that a field is read as.
pub(super) trait Value: Item {
    const ONE: Self;
    fn parse(words: &mut Scanner) -> Outcome<Self>;
    /// The value across the diagonal, unless it overflows.
    fn mirrored(self, symmetry: Symmetry) -> Option<Self>;
}

impl Value for f64 {
    const ONE: Self = 1.0;

    #[inline(always)]
    fn parse(words: &mut Scanner) -> Outcome<Self> {
        words.real("value")
    }

    fn mirrored(self, symmetry: Symmetry) -> Option<Self> {
        Some(if symmetry == Symmetry::SkewSymmetric { -self } else { self })
    }
}

impl Value for Complex<f64> {
    const ONE: Self = Self::new(1.0, 0.0);

    #[inline(always)]
    fn parse(words: &mut Scanner) -> Outcome<Self> {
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

macro_rules! integers {
    ($($type:ty),*) => {$(
        impl Value for $type {
            const ONE: Self = 1;

            #[inline(always)]
            fn parse(words: &mut Scanner) -> Outcome<Self> {
                integer(words)
            }

            fn mirrored(self, symmetry: Symmetry) -> Option<Self> {
                if symmetry == Symmetry::SkewSymmetric { self.checked_neg() } else { Some(self) }
            }
        }
    )*};
}

integers!(i64, u64);

#[inline(always)]
fn integer<T: Item + TryFrom<i128>>(words: &mut Scanner) -> Outcome<T> {
    let value = words.integer("value")?;
    T::try_from(value)
        .map_err(|_| fault!(Malformed, "the value {value} does not fit in {}", T::TYPE))
}

/// Entries in the file's order. An array's have no rows or columns.
pub(super) struct Entries<I, V> {
    pub rows: Vec<I>,
    pub cols: Vec<I>,
    pub values: Vec<V>,
}

impl<I: Index, V: Value> Entries<I, V> {
    pub fn new() -> Self {
        Self { rows: Vec::new(), cols: Vec::new(), values: Vec::new() }
    }

    pub fn len(&self) -> u64 {
        self.values.len() as u64
    }

    /// Moves `other`'s entries to the end, where `expected` are to come in all.
    pub fn append(&mut self, other: &mut Self, expected: u64) -> Outcome<()> {
        memory::extend(&mut self.rows, &other.rows, expected)?;
        memory::extend(&mut self.cols, &other.cols, expected)?;
        memory::extend(&mut self.values, &other.values, expected)?;
        other.rows.clear();
        other.cols.clear();
        other.values.clear();
        Ok(())
    }

    /// Adds the entries of `text`. Gives the number of lines before the first fault, or of all.
    pub fn parse(&mut self, text: &[u8], header: &Header) -> (u64, Outcome<()>) {
        let (mut words, mut lines) = (Scanner::new(text), 0);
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
        let value = if header.field == Field::Pattern { V::ONE } else { V::parse(words)? };
        if value.mirrored(header.symmetry).is_none() {
            return Err(fault!(Malformed, "the value's negative does not fit in {}", V::TYPE));
        }
        if !words.at_line_end() {
            let (word, numbers) = (quote(words.word()), header.numbers_per_entry());
            return Err(fault!(
                Malformed,
                "unexpected {word}: by the banner, a line has {numbers} number(s)"
            ));
        }
        memory::push(&mut self.values, value)
    }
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
pub(super) fn lines_before_entry(text: &[u8], entry: u64) -> u64 {
    let lines = text.split(|&byte| byte == b'\n').zip(0..);
    let mut entries = lines.filter(|(line, _)| !Scanner::new(line).at_line_end());
    entries.nth(entry as usize).map_or(0, |(_, number)| number)
}
