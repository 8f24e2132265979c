//! Matrices from and to files, through `warpfold-files`.

mod device;
mod error;
mod matrix_file;
mod order;
mod rewrite;
mod values;

pub use error::FileError;
pub use matrix_file::MatrixFile;
pub use rewrite::Written;
pub use values::file_values;
