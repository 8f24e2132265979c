//! SciPy's BSR format.

use super::archive::Archive;
use super::members::{check_len, entry_lines, gather_triplets, lines, malformed, place_in};
use super::structure::axes;
use crate::error::Outcome;
use crate::{SparseFormat, Triplets};

/// Every item of every block, zeros too, as by `tocsr`.
pub(super) fn read(archive: &mut Archive, shape: [u64; 2]) -> Outcome<Triplets> {
    let data = &archive.array("data", 3)?;
    let ([rows, cols], height, width) = (shape, data.shape[1], data.shape[2]);
    if rows.checked_rem(height) != Some(0) || cols.checked_rem(width) != Some(0) {
        let cause = format!("blocks of {height} x {width} do not tile {rows} x {cols}");
        return Err(malformed("data", cause));
    }
    let grid = [rows / height, cols / width];
    let (offsets, indices, stored) = lines(archive, axes(SparseFormat::Csr, grid), grid)?;
    check_len("data", data.shape[0] as usize, "indices", stored)?;
    let blocks = (0..).zip(entry_lines(&offsets).zip(indices.iter()));
    let entries = blocks.flat_map(|(block, (block_row, block_col))| {
        (0..height * width).map(move |item| {
            let (down, across) = (item / width, item % width);
            let place = place_in(data, [block, down, across]);
            (block_row * height + down, block_col * width + across, place)
        })
    });
    gather_triplets(shape, data, entries)
}
