//! Duplicates in a matrix of `bool`, whose sum is true and not their number.

use super::members::entry_lines;
use crate::error::Outcome;
use crate::{Compressed, Matrix, Triplets, Values, memory};

/// Leaves one true entry at each place that has any, so that duplicates may be added as numbers.
pub(super) fn clear_repeats(matrix: &mut Matrix) -> Outcome<()> {
    match matrix {
        Matrix::Triplets(Triplets {
            is_bool: true,
            row_indices,
            col_indices,
            values: Values::U8(truths),
            ..
        }) => clear(row_indices.iter().zip(col_indices.iter()), truths),
        Matrix::Compressed(Compressed {
            is_bool: true,
            offsets,
            indices,
            values: Values::U8(truths),
            ..
        }) => clear(entry_lines(offsets).zip(indices.iter()), truths),
        _ => Ok(()),
    }
}

fn clear(places: impl Iterator<Item = (u64, u64)>, truths: &mut [u8]) -> Outcome<()> {
    let mut entries = Vec::new();
    memory::reserve(&mut entries, truths.len() as u64)?;
    entries.extend(places.zip(0..).filter(|&(_, at): &(_, usize)| truths[at] != 0));
    entries.sort_unstable();
    for pair in entries.windows(2).filter(|pair| pair[0].0 == pair[1].0) {
        truths[pair[1].1] = 0;
    }
    Ok(())
}
