//! The banner and the size line.

use super::scanner::Scanner;
use super::text::Text;
use crate::Place;
use crate::error::{Outcome, fault, quote};
use std::fmt;

/// Which entries a file lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    /// Some, each with its row and column.
    Coordinate,
    /// All, column by column.
    Array,
}

/// What a file's values are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Field {
    /// Read as `f64`.
    Real,
    /// Read as `i64`, or as `u64` if a value needs that.
    Integer,
    /// SciPy's addition to the format, read as `u64`.
    UnsignedInteger,
    /// Read as `Complex<f64>`.
    Complex,
    /// No values, or all ones: every entry is read as `1.0f64`.
    Pattern,
}

/// How the triangle that a file leaves out follows from the one that it lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Symmetry {
    /// Nothing is left out.
    General,
    /// `a[j][i] = a[i][j]`.
    Symmetric,
    /// `a[j][i] = -a[i][j]`.
    SkewSymmetric,
    /// `a[j][i] = conj(a[i][j])`.
    Hermitian,
}

/// What a file says about itself. Displays as the banner and the size line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Header {
    /// Coordinate or array.
    pub storage: Storage,
    /// The kind of value.
    pub field: Field,
    /// The symmetry.
    pub symmetry: Symmetry,
    /// Rows and columns.
    pub shape: [u64; 2],
    /// How many entries the file claims to list, before mirroring.
    pub stored_entries: u64,
}

const STORAGES: &[(&str, Storage)] =
    &[("coordinate", Storage::Coordinate), ("array", Storage::Array)];
const FIELDS: &[(&str, Field)] = &[
    ("real", Field::Real),
    ("double", Field::Real),
    ("integer", Field::Integer),
    ("unsigned-integer", Field::UnsignedInteger),
    ("complex", Field::Complex),
    ("pattern", Field::Pattern),
];
const SYMMETRIES: &[(&str, Symmetry)] = &[
    ("general", Symmetry::General),
    ("symmetric", Symmetry::Symmetric),
    ("skew-symmetric", Symmetry::SkewSymmetric),
    ("hermitian", Symmetry::Hermitian),
];

fn name<T: PartialEq>(names: &[(&'static str, T)], value: T) -> &'static str {
    names.iter().find(|(_, named)| *named == value).map_or("", |(name, _)| name)
}

impl fmt::Display for Symmetry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(name(SYMMETRIES, *self))
    }
}

impl fmt::Display for Header {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (storage, field) = (name(STORAGES, self.storage), name(FIELDS, self.field));
        writeln!(f, "%%MatrixMarket matrix {storage} {field} {}", self.symmetry)?;
        write!(f, "{} {}", self.shape[0], self.shape[1])?;
        match self.storage {
            Storage::Coordinate => write!(f, " {}", self.stored_entries),
            Storage::Array => Ok(()),
        }
    }
}

impl Header {
    /// Reads up to the end of the size line, and gives that line's number too.
    pub(super) fn read(text: &mut Text) -> Outcome<(Self, u64)> {
        let (mut banner, mut line, mut number) = (None, Vec::new(), 0);
        loop {
            number += 1;
            let place = Place::Line(number);
            line.clear();
            text.finish_line(&mut line).map_err(|fault| fault.at(place))?;
            // A file that two programs have each marked still has one byte-order mark.
            while banner.is_none() && line.starts_with("\u{feff}".as_bytes()) {
                line.drain(.."\u{feff}".len());
            }
            let mut words = Scanner::new(&line, text.line_end);
            match banner {
                None if line.is_empty() => {
                    return Err(fault!(Truncated, "the file is empty").at(place));
                }
                Some(_) if line.is_empty() => {
                    return Err(fault!(Truncated, "the file ends before its size line").at(place));
                }
                None if Scanner::new(&line, text.line_end).word().is_empty() => {}
                None => banner = Some(Self::from_banner(words).map_err(|fault| fault.at(place))?),
                Some(_) if words.at_line_end() => {}
                Some(banner) => {
                    return Ok((banner.with_size(words).map_err(|fault| fault.at(place))?, number));
                }
            }
        }
    }

    fn from_banner(mut words: Scanner) -> Outcome<Self> {
        let first = words.word();
        let is = |banner: &str| first.eq_ignore_ascii_case(banner.as_bytes());
        if !is("%%MatrixMarket") && !is("%MatrixMarket") {
            return Err(fault!(
                Malformed,
                "expected the banner %%MatrixMarket, found {}",
                quote(first)
            ));
        }
        keyword(&mut words, "object", &[("matrix", ())])?;
        let storage = keyword(&mut words, "format", STORAGES)?;
        let field = keyword(&mut words, "field", FIELDS)?;
        let symmetry = keyword(&mut words, "symmetry", SYMMETRIES)?;
        if !words.at_line_end() {
            return Err(fault!(Malformed, "unexpected {} after the symmetry", quote(words.word())));
        }
        if (storage, field) == (Storage::Array, Field::Pattern) {
            return Err(fault!(Malformed, "an array has values, so its field cannot be pattern"));
        }
        Ok(Self { storage, field, symmetry, shape: [0, 0], stored_entries: 0 })
    }

    fn with_size(mut self, mut words: Scanner) -> Outcome<Self> {
        let rows = count(&mut words, "number of rows")?;
        let cols = count(&mut words, "number of columns")?;
        if self.symmetry != Symmetry::General && rows != cols {
            let symmetry = self.symmetry;
            return Err(fault!(
                Malformed,
                "a {symmetry} matrix must be square, not {rows} x {cols}"
            ));
        }
        self.shape = [rows, cols];
        self.stored_entries = match self.storage {
            Storage::Coordinate => count(&mut words, "number of entries")?,
            Storage::Array => self.symmetry.stored_in_array(self.shape).ok_or_else(|| {
                fault!(Unsupported, "a {rows} x {cols} array has more than 2^64 - 1 items")
            })?,
        };
        if !words.at_line_end() {
            return Err(fault!(Malformed, "unexpected {} after the sizes", quote(words.word())));
        }
        Ok(self)
    }

    /// How many numbers each entry has.
    pub(super) fn numbers_per_entry(&self) -> u64 {
        let indices = if self.storage == Storage::Coordinate { 2 } else { 0 };
        match self.field {
            Field::Pattern => indices,
            Field::Complex => indices + 2,
            _ => indices + 1,
        }
    }
}

fn keyword<T: Copy>(words: &mut Scanner, what: &str, names: &[(&str, T)]) -> Outcome<T> {
    let word = words.word();
    let found = names.iter().find(|(name, _)| word.eq_ignore_ascii_case(name.as_bytes()));
    found.map(|&(_, value)| value).ok_or_else(|| {
        let known = names.iter().map(|&(name, _)| name).collect::<Vec<_>>().join(", ");
        match word {
            [] => fault!(Malformed, "the banner lacks its {what} (known: {known})"),
            _ => fault!(Malformed, "unknown {what} {} (known: {known})", quote(word)),
        }
    })
}

fn count(words: &mut Scanner, what: &str) -> Outcome<u64> {
    let count = words.integer(what)?;
    u64::try_from(count).map_err(|_| match count {
        ..0 => fault!(Malformed, "the {what} is negative: {count}"),
        _ => fault!(Unsupported, "the {what} is {count}, above the limit of 2^64 - 1"),
    })
}
