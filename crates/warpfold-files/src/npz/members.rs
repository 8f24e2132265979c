//! The arrays of positions that every sparse format has, read and checked.

use super::archive::Archive;
use super::structure::{Axis, check_offsets};
use crate::error::{Fault, Outcome, fault};
use crate::matrix::{check_indices, fits_u32};
use crate::{Dense, Indices, Order, Place, Triplets, Values, memory};

pub(super) fn malformed(member: &'static str, cause: String) -> Fault {
    fault!(Malformed, "{cause}").at(Place::Member(member))
}

pub(super) fn check_len(
    name: &'static str,
    len: usize,
    other: &str,
    other_len: usize,
) -> Outcome<()> {
    if len != other_len {
        return Err(malformed(
            name,
            format!("{name} has {len} items, but {other} has {other_len}"),
        ));
    }
    Ok(())
}

/// A one-dimensional member of 32- or 64-bit integers, none negative.
pub(super) fn positions(archive: &mut Archive, name: &'static str) -> Outcome<Indices> {
    unsigned(name, archive.array(name, 1)?.values)
}

pub(super) fn unsigned(name: &'static str, values: Values) -> Outcome<Indices> {
    fn check_signs<T: Copy + Into<i64>>(name: &'static str, items: Vec<T>) -> Outcome<Vec<T>> {
        match items.iter().map(|&item| item.into()).enumerate().find(|&(_, item)| item < 0) {
            Some((at, item)) => Err(malformed(name, format!("{name}[{at}] is negative: {item}"))),
            None => Ok(items),
        }
    }
    match values {
        Values::I32(items) => Ok(Indices::U32(bytemuck::cast_vec(check_signs(name, items)?))),
        Values::I64(items) => Ok(Indices::U64(bytemuck::cast_vec(check_signs(name, items)?))),
        Values::U32(items) => Ok(Indices::U32(items)),
        Values::U64(items) => Ok(Indices::U64(items)),
        other => Err(not_integers(name, &other)),
    }
}

pub(super) fn not_integers(name: &'static str, values: &Values) -> Fault {
    malformed(name, format!("the items are {}, not 32- or 64-bit integers", values.item_type()))
}

/// The offsets and indices of a compressed matrix of `shape`, and how many indices the file holds.
pub(super) fn lines(
    archive: &mut Archive,
    [major, minor]: [Axis; 2],
    shape: [u64; 2],
) -> Outcome<(Indices, Indices, usize)> {
    let (offsets, mut indices) = (positions(archive, "indptr")?, positions(archive, "indices")?);
    let stored = indices.len();
    // SciPy allows spare room after the last entry.
    let nnz = offsets.iter().last().unwrap_or(0).min(stored as u64);
    check_offsets("indptr", offsets.iter(), major, nnz)
        .map_err(|cause| malformed("indptr", cause))?;
    indices.truncate(nnz as usize);
    Ok((
        with_width(offsets, fits_u32([nnz, 0]))?,
        within("indices", indices, minor, shape)?,
        stored,
    ))
}

/// The line of each entry.
pub(super) fn entry_lines(offsets: &Indices) -> impl Iterator<Item = u64> {
    let runs = offsets.iter().zip(offsets.iter().skip(1));
    (0..).zip(runs).flat_map(|(line, (start, end))| (start..end).map(move |_| line))
}

/// Checks indices along `axis`, and gives them the width that `shape` calls for.
pub(super) fn within(
    name: &'static str,
    indices: Indices,
    axis: Axis,
    shape: [u64; 2],
) -> Outcome<Indices> {
    check_indices(name, indices.iter(), axis).map_err(|cause| malformed(name, cause))?;
    with_width(indices, fits_u32(shape))
}

fn with_width(indices: Indices, narrow: bool) -> Outcome<Indices> {
    match indices {
        Indices::U64(wide) if narrow => {
            memory::collect(wide.iter().map(|&index| index as u32)).map(Indices::U32)
        }
        Indices::U32(_) if !narrow => memory::collect(indices.iter()).map(Indices::U64),
        _ => Ok(indices),
    }
}

/// Where the item at `coordinates` is among the values of `array`.
pub(super) fn place_in<const N: usize>(array: &Dense, coordinates: [u64; N]) -> usize {
    let axes = array.shape.iter().zip(coordinates);
    let step = |place, (len, coordinate): (&u64, u64)| place * len + coordinate;
    match array.order {
        Order::RowMajor => axes.fold(0, step) as usize,
        Order::ColumnMajor => axes.rev().fold(0, step) as usize,
    }
}

/// The matrix of `entries`: each a row and a column within `shape`, and its value's place in `data`.
pub(super) fn gather_triplets(
    shape: [u64; 2],
    data: &Dense,
    entries: impl Iterator<Item = (u64, u64, usize)>,
) -> Outcome<Triplets> {
    let (mut rows, mut cols, mut places) = (Vec::new(), Vec::new(), Vec::new());
    for (row, col, place) in entries {
        memory::push(&mut rows, row)?;
        memory::push(&mut cols, col)?;
        memory::push(&mut places, place)?;
    }
    Ok(Triplets {
        shape,
        row_indices: with_width(Indices::U64(rows), fits_u32(shape))?,
        col_indices: with_width(Indices::U64(cols), fits_u32(shape))?,
        values: data.values.gather(&places)?,
        is_bool: data.is_bool,
    })
}
