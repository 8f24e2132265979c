//! The rules of a CSR or CSC matrix, and the words for each breach. Not a stable interface.
//!
//! Kernels, host code and file readers all apply them, and share no other crate. A negative offset
//! or index is given sign-extended.
#![no_std]

use core::fmt;

/// The rule that an offset or an index breaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    /// The first offset is the index base.
    First,
    /// The last offset is where the entries end.
    Last,
    /// No offset is below the one before it.
    Rising,
    /// No offset is past the entries.
    Bounded,
    /// An index names a row, counted from zero.
    Row,
    /// An index names a column, counted from zero.
    Column,
    /// An index names a row, counted from one.
    RowFromOne,
    /// An index names a column, counted from one.
    ColumnFromOne,
}

impl Rule {
    /// How a breach reads. The names in braces are those of [`Breach`], and the array's.
    pub const fn sentence(self) -> &'static str {
        macro_rules! item {
            ($rest:literal) => {
                concat!("{argument}[{position}]", $rest)
            };
        }
        match self {
            Self::First => item!(" is {found}, but the index base is {expected}"),
            Self::Last => item!(", the last, is {found}, but the entries end at {expected}"),
            Self::Rising => item!(" is {found}, below the {expected} before it"),
            Self::Bounded => item!(" is {found}, but the entries end at {expected}"),
            Self::Row => item!(" is {found}, but the matrix has {expected} rows"),
            Self::Column => item!(" is {found}, but the matrix has {expected} columns"),
            Self::RowFromOne => item!(" is {found}, but the rows are 1 to {expected}"),
            Self::ColumnFromOne => item!(" is {found}, but the columns are 1 to {expected}"),
        }
    }
}

/// What a matrix's offsets must span.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    /// The rows of a CSR, or the columns of a CSC.
    pub lines: u64,
    /// The number of the first entry.
    pub base: u64,
    /// The number of entries.
    pub nnz: u64,
}

impl Span {
    /// The rule that `offset` breaks at `position`, and what it is held against. `before` is the
    /// offset before it, or for the first itself.
    #[inline(always)]
    pub fn judge(self, position: u64, before: u64, offset: u64) -> Option<(Rule, u64)> {
        let end = self.base + self.nnz;
        if position == 0 && offset != self.base {
            Some((Rule::First, self.base))
        } else if position == self.lines && offset != end {
            Some((Rule::Last, end))
        } else if (offset as i64) < (before as i64) {
            Some((Rule::Rising, before))
        } else {
            (offset > end).then_some((Rule::Bounded, end))
        }
    }

    /// Finds the first of the `lines + 1` offsets that breaks a rule.
    pub fn check(self, offsets: impl Iterator<Item = u64>) -> Result<(), Breach> {
        let mut before = None;
        (0..).zip(offsets).try_for_each(|(position, found)| {
            match self.judge(position, before.replace(found).unwrap_or(found), found) {
                Some((rule, expected)) => Err(Breach { rule, position, found, expected }),
                None => Ok(()),
            }
        })
    }
}

/// Whether `index` names one of `count` rows or columns, which are numbered from `base`.
#[inline(always)]
pub fn is_within(index: u64, base: u64, count: u64) -> bool {
    index.wrapping_sub(base) < count
}

/// Finds the first index that is not one of `count`, numbered from zero, and so breaks `rule`.
pub fn check_indices(
    indices: impl Iterator<Item = u64>,
    rule: Rule,
    count: u64,
) -> Result<(), Breach> {
    match (0..).zip(indices).find(|&(_, index)| !is_within(index, 0, count)) {
        Some((position, found)) => Err(Breach { rule, position, found, expected: count }),
        None => Ok(()),
    }
}

/// An item that breaks a rule. It prints as what follows the array's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Breach {
    /// The rule.
    pub rule: Rule,
    /// The item's place in its array.
    pub position: u64,
    /// The item.
    pub found: u64,
    /// What it was held against.
    pub expected: u64,
}

impl fmt::Display for Breach {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.rule.sentence().split(['{', '}']).try_for_each(|part| match part {
            "argument" => Ok(()),
            "position" => self.position.fmt(f),
            "found" => (self.found as i64).fmt(f),
            "expected" => self.expected.fmt(f),
            words => f.write_str(words),
        })
    }
}
