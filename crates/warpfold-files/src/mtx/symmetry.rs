//! Restoring the triangle that a file leaves out, and checking that it may be left out.

use super::Symmetry;
use super::entries::{Entries, Value};
use crate::error::{Fault, Outcome, fault};
use crate::item::sealed::Number;
use crate::{Index, memory};

impl Symmetry {
    /// The first row of column `col` that a file lists.
    pub(super) fn first_stored_row(self, col: u64) -> u64 {
        match self {
            Self::General => 0,
            Self::SkewSymmetric => col + 1,
            Self::Symmetric | Self::Hermitian => col,
        }
    }

    /// How many items an array file lists; `None` if the whole array's count overflows.
    pub(super) fn stored_in_array(self, [rows, cols]: [u64; 2]) -> Option<u64> {
        let all = rows.checked_mul(cols)?;
        Some(match self {
            Self::General => all,
            Self::SkewSymmetric => (all - rows) / 2,
            Self::Symmetric | Self::Hermitian => (all - rows) / 2 + rows,
        })
    }
}

/// Appends the mirror image of every entry off the diagonal.
pub(super) fn mirror_entries<I: Index, V: Value>(
    Entries { rows, cols, values, .. }: &mut Entries<I, V>,
    symmetry: Symmetry,
) -> Outcome<()> {
    if symmetry == Symmetry::General {
        return Ok(());
    }
    let mirrors = rows.iter().zip(&*cols).filter(|&(&row, &col)| row.into() != col.into()).count();
    let total = (values.len() + mirrors) as u64;
    memory::reserve(rows, total)?;
    memory::reserve(cols, total)?;
    memory::reserve(values, total)?;
    for at in 0..values.len() {
        let (row, col) = (rows[at], cols[at]);
        if row.into() != col.into() {
            rows.push(col);
            cols.push(row);
            values.push(mirror(values[at], symmetry));
        }
    }
    Ok(())
}

/// Expands a lower triangle, packed by columns, to the whole column-major array.
pub(super) fn unpack_array<V: Value>(
    packed: Vec<V>,
    n: u64,
    symmetry: Symmetry,
) -> Outcome<Vec<V>> {
    if symmetry == Symmetry::General {
        return Ok(packed);
    }
    let mut whole = memory::zeroed(n * n)?;
    let stored =
        (0..n).flat_map(|col| (symmetry.first_stored_row(col)..n).map(move |row| (row, col)));
    for ((row, col), value) in stored.zip(packed) {
        whole[(row * n + col) as usize] = mirror(value, symmetry);
        // Last, so that the diagonal is as the file has it.
        whole[(col * n + row) as usize] = value;
    }
    Ok(whole)
}

fn mirror<V: Value>(value: V, symmetry: Symmetry) -> V {
    // The parser has refused every value without a mirror image.
    value.mirrored(symmetry).unwrap_or(value)
}

/// A value as something to sort and compare. All zeros are alike, and so are all NaNs.
type Key = [u64; 2];

fn key(value: Number) -> Key {
    let bits = |x: f64| if x.is_nan() { u64::MAX } else { (x + 0.0).to_bits() };
    match value {
        Number::Integer(value) => [value as u64, (value >> 64) as u64],
        Number::Real(value) => [bits(value), 0],
        Number::Complex(re, im) => [bits(re), bits(im)],
    }
}

fn mirrored_key(value: Number, symmetry: Symmetry) -> Key {
    key(match (symmetry, value) {
        (Symmetry::SkewSymmetric, Number::Integer(value)) => Number::Integer(-value),
        (Symmetry::SkewSymmetric, Number::Real(value)) => Number::Real(-value),
        (Symmetry::SkewSymmetric, Number::Complex(re, im)) => Number::Complex(-re, -im),
        (Symmetry::Hermitian, Number::Complex(re, im)) => Number::Complex(re, -im),
        _ => value,
    })
}

fn unmatched(symmetry: Symmetry, row: u64, col: u64) -> Fault {
    fault!(
        InvalidInput,
        "the matrix is not {symmetry}: a[{row}][{col}] does not mirror a[{col}][{row}]"
    )
}

/// Checks that writing only the lower triangle of `entries` loses nothing.
pub(super) fn check_entries(
    entries: impl Iterator<Item = (u64, u64, Number)>,
    symmetry: Symmetry,
) -> Outcome<()> {
    if symmetry == Symmetry::General {
        return Ok(());
    }
    let (mut lower, mut upper) = (Vec::new(), Vec::new());
    for (row, col, value) in entries {
        if row > col {
            memory::push(&mut lower, (row, col, key(value)))?;
        } else if row < col {
            memory::push(&mut upper, (col, row, mirrored_key(value, symmetry)))?;
        } else if symmetry == Symmetry::SkewSymmetric && key(value) != [0, 0] {
            return Err(unmatched(symmetry, row, col));
        }
    }
    lower.sort_unstable();
    upper.sort_unstable();
    let matched = lower.iter().zip(&upper).take_while(|(lower, upper)| lower == upper).count();
    match lower.get(matched).into_iter().chain(upper.get(matched)).min() {
        Some(&(row, col, _)) => Err(unmatched(symmetry, row, col)),
        None => Ok(()),
    }
}

/// Checks that writing only the lower triangle of an `n` by `n` array loses nothing.
pub(super) fn check_array(
    n: u64,
    at: impl Fn(u64, u64) -> Number,
    symmetry: Symmetry,
) -> Outcome<()> {
    if symmetry == Symmetry::General {
        return Ok(());
    }
    for col in 0..n {
        if symmetry == Symmetry::SkewSymmetric && key(at(col, col)) != [0, 0] {
            return Err(unmatched(symmetry, col, col));
        }
        let differs = |&row: &u64| key(at(row, col)) != mirrored_key(at(col, row), symmetry);
        if let Some(row) = (col + 1..n).find(differs) {
            return Err(unmatched(symmetry, row, col));
        }
    }
    Ok(())
}
