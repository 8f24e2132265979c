//! Telling the formats apart.

use std::path::Path;

pub(crate) const NPY_MAGIC: &[u8] = b"\x93NUMPY";
const ZIP_MAGIC: &[u8] = b"PK\x03\x04";

/// A file format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FileFormat {
    /// Matrix Market: `.mtx`, `.mm`, or either with `.gz`.
    MatrixMarket,
    /// A dense NumPy array: `.npy`.
    Npy,
    /// A SciPy sparse matrix: `.npz`.
    Npz,
}

impl FileFormat {
    /// The format that a file's name stands for, in upper or lower case.
    ///
    /// ```
    /// # use warpfold_files::FileFormat;
    /// assert_eq!(FileFormat::from_path("a.mtx.gz"), Some(FileFormat::MatrixMarket));
    /// assert_eq!(FileFormat::from_path("a.csv"), None);
    /// ```
    pub fn from_path(path: impl AsRef<Path>) -> Option<Self> {
        let name = path.as_ref().file_name()?.to_string_lossy().to_ascii_lowercase();
        let is = |ending| name.ends_with(ending);
        if [".mtx", ".mm", ".mtx.gz", ".mm.gz"].into_iter().any(is) {
            Some(Self::MatrixMarket)
        } else if is(".npy") {
            Some(Self::Npy)
        } else {
            is(".npz").then_some(Self::Npz)
        }
    }

    /// The format of a file that starts with `start`. Text has no signature to rely on.
    pub(crate) fn from_start(start: &[u8]) -> Self {
        match start {
            _ if start.starts_with(NPY_MAGIC) => Self::Npy,
            _ if start.starts_with(ZIP_MAGIC) => Self::Npz,
            _ => Self::MatrixMarket,
        }
    }
}

/// What a file that starts with `start` seems to be, for one given to the wrong reader.
pub(crate) fn recognise(start: &[u8]) -> Option<&'static str> {
    const SIGNATURES: [(&[u8], &str); 8] = [
        (NPY_MAGIC, "a .npy file"),
        (ZIP_MAGIC, "a zip archive, such as a .npz file"),
        (b"%%Matrix", "a Matrix Market file"),
        (b"\x1f\x8b", "compressed with gzip"),
        (b"BZh", "compressed with bzip2"),
        (b"\xfd7zXZ", "compressed with xz"),
        (b"\x28\xb5\x2f\xfd", "compressed with zstd"),
        (b"MATLAB", "a MATLAB .mat file"),
    ];
    const TAR_SIGNATURE_AT: usize = 257;
    if start.get(TAR_SIGNATURE_AT..).is_some_and(|rest| rest.starts_with(b"ustar")) {
        return Some("a tar archive; unpack it first");
    }
    SIGNATURES.iter().find(|(signature, _)| start.starts_with(signature)).map(|&(_, name)| name)
}
