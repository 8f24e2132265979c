//! SciPy's DIA format.

use super::archive::Archive;
use super::members::{check_len, gather_triplets, not_integers, place_in};
use crate::error::Outcome;
use crate::{Triplets, Values, memory};

/// The entries within the shape. Zeros are the format's padding, and are left out as by `tocsr`.
pub(super) fn read(archive: &mut Archive, shape: [u64; 2]) -> Outcome<Triplets> {
    let offsets = match archive.array("offsets", 1)?.values {
        Values::I32(offsets) => memory::collect(offsets.into_iter().map(i64::from))?,
        Values::I64(offsets) => offsets,
        other => return Err(not_integers("offsets", &other)),
    };
    let data = &archive.array("data", 2)?;
    check_len("data", data.shape[0] as usize, "offsets", offsets.len())?;
    // Item `col` of a diagonal lies in that column, and `offset` rows above the main diagonal.
    let entries = (0..).zip(offsets).flat_map(|(diagonal, offset)| {
        let end = shape[0].saturating_add_signed(offset).min(shape[1]).min(data.shape[1]);
        (offset.max(0) as u64..end)
            .map(move |col| (col.wrapping_sub(offset as u64), col, place_in(data, [diagonal, col])))
    });
    gather_triplets(shape, data, entries.filter(|&(_, _, place)| !data.values.is_zero(place)))
}
