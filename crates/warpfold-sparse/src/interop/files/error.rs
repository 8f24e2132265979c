//! The error of a call that names a file.

use std::fmt;
use std::path::{Path, PathBuf};

use warpfold::Error;

/// Why a matrix could not be read or written. Prints as one line that starts with the path.
#[derive(Debug)]
#[non_exhaustive]
pub enum FileError {
    /// The file itself could not be read or written.
    File(warpfold_files::Error),
    /// The matrix of the file at the path does not fit its types or the device.
    Matrix(PathBuf, Error),
}

impl fmt::Display for FileError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(error) => error.fmt(f),
            Self::Matrix(path, error) => write!(f, "{}: {error}", path.display()),
        }
    }
}

impl std::error::Error for FileError {}

impl From<warpfold_files::Error> for FileError {
    fn from(error: warpfold_files::Error) -> Self {
        Self::File(error)
    }
}

pub(super) fn about(path: &Path) -> impl Fn(Error) -> FileError {
    |error| FileError::Matrix(path.to_owned(), error)
}
