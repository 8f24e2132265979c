//! Sums and products of two sparse matrices.

mod merged_rows;
mod sorted_rows;
mod sum;
mod tally;
mod target;

pub use merged_rows::{Class, ClassifyRows, CountMerged, FillMerged, MergedRows};
pub use sorted_rows::{ExpandProducts, FindRows, Piece, PlaceSums};
pub use sum::{FillSum, MarkSum, Union};
pub use tally::{TallySum, Yield};
pub use target::Target;
