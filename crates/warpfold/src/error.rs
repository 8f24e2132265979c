//! Everything that can go wrong.

use std::fmt;
use std::ops::Range;
use std::path::PathBuf;

use crate::{DType, Diagnostic, Fault};

/// The result of a call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. The stream stays usable unless the message says otherwise.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are those of each variant's sentence")]
pub enum Error {
    /// No NVIDIA driver could be loaded.
    NoDriver,
    /// The CUDA toolkit's stub, at `path`, was loaded in place of the driver that is installed.
    #[non_exhaustive]
    StubDriver { path: PathBuf },
    /// The driver supports only CUDA `version` (major, minor).
    #[non_exhaustive]
    DriverTooOld { version: (u32, u32) },
    /// The driver sees `count` GPUs, and `ordinal` is not one of them.
    #[non_exhaustive]
    NoSuchGpu { ordinal: u32, count: u32 },
    /// The card `name` has a `compute_capability` below 7.5.
    #[non_exhaustive]
    CardTooOld { name: String, compute_capability: (u32, u32) },
    /// An allocation `needed` more bytes than were `free` of the device's `total`.
    ///
    /// Where the driver does not say what it needed, as for a stream, a graph or a kernel's code,
    /// `needed` is `free + 1`. A GPU too full to be opened has 0 free.
    OutOfMemory { needed: u64, free: u64, total: u64 },
    /// `argument` has `len` items, where `expected` follows from `other`.
    LengthMismatch { argument: &'static str, len: usize, other: &'static str, expected: usize },
    /// `argument` lives on `owner`, and the stream on `device`.
    #[non_exhaustive]
    WrongDevice { argument: &'static str, owner: String, device: String },
    /// `range` does not lie within `len` items.
    #[non_exhaustive]
    OutOfRange { range: Range<usize>, len: usize },
    /// `output` shares memory with `other`.
    #[non_exhaustive]
    Overlap { output: &'static str, other: &'static str },
    /// `argument` has the type `dtype`, which holds at `most` less than the `needed` value.
    TooNarrow { argument: &'static str, dtype: DType, needed: u64, most: u64 },
    /// `argument` cannot be used, for `reason`.
    InvalidArgument { argument: &'static str, reason: String },
    /// A kernel met bad data.
    Fault(Fault),
    /// A kernel panicked, or the emulator found a mistake in it.
    Kernel(Diagnostic),
    /// The emulator found that nothing orders `later` after `earlier`, though one of them writes
    /// memory that the other uses.
    #[non_exhaustive]
    Unordered { earlier: &'static str, later: &'static str },
    /// The PTX of `kernel` in `package` is missing, or was made from other sources.
    #[non_exhaustive]
    StalePtx { package: &'static str, kernel: &'static str },
    /// The driver's `function` returned `code`.
    #[non_exhaustive]
    Driver { function: &'static str, code: u32, message: String },
}

impl Error {
    /// An [`Error::InvalidArgument`].
    pub fn invalid(argument: &'static str, reason: impl Into<String>) -> Self {
        Self::InvalidArgument { argument, reason: reason.into() }
    }
}

/// An [`Error::LengthMismatch`] unless `len` is the `expected` one.
pub(crate) fn expect_len(
    argument: &'static str,
    len: usize,
    other: &'static str,
    expected: usize,
) -> Result<()> {
    if len == expected {
        Ok(())
    } else {
        Err(Error::LengthMismatch { argument, len, other, expected })
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoDriver => {
                write!(f, "no NVIDIA driver was found: install one, or use the emulator")
            }
            Self::StubDriver { path } => write!(
                f,
                "{} is the CUDA toolkit's stub, which is for linking and hides the NVIDIA driver: take its folder out of LD_LIBRARY_PATH",
                path.display()
            ),
            Self::DriverTooOld { version: (major, minor) } => {
                write!(
                    f,
                    "the NVIDIA driver supports CUDA {major}.{minor}, and 11.4 is needed: update it"
                )
            }
            Self::NoSuchGpu { ordinal, count } => {
                write!(
                    f,
                    "there is no GPU {ordinal}: the driver sees {count} (check CUDA_VISIBLE_DEVICES)"
                )
            }
            Self::CardTooOld { name, compute_capability: (major, minor) } => write!(
                f,
                "{name} has compute capability {major}.{minor}, and 7.5 is needed: use a Turing card or later"
            ),
            Self::OutOfMemory { needed: 1, free: 0, total } if *total > 0 => {
                write!(
                    f,
                    "out of device memory: a device of {total} bytes has none free for this process"
                )
            }
            Self::OutOfMemory { needed, free, total } => {
                let at_least = match *needed {
                    u64::MAX => "more than ",
                    needed if needed == free.saturating_add(1) => "at least ",
                    _ => "",
                };
                write!(
                    f,
                    "out of device memory: {at_least}{needed} bytes are needed, and {free} of {total} are free"
                )
            }
            Self::LengthMismatch { argument, len, other, expected } => {
                write!(f, "{argument} has {len} items, but needs {expected} to match {other}")
            }
            Self::WrongDevice { argument, owner, device } => {
                write!(f, "{argument} lives on another device ({owner}) than the stream ({device})")
            }
            Self::OutOfRange { range, len } => {
                write!(f, "the range {range:?} is not within {len} items")
            }
            Self::Overlap { output, other } => write!(f, "{output} overlaps {other}"),
            Self::TooNarrow { argument, dtype, needed, most } => {
                write!(f, "{argument} must hold {needed}, but {dtype} holds at most {most}")
            }
            Self::InvalidArgument { argument, reason } => {
                write!(f, "{argument}{}{reason}", if reason.starts_with('[') { "" } else { " " })
            }
            Self::Fault(fault) => fault.fmt(f),
            Self::Kernel(diagnostic) => diagnostic.fmt(f),
            Self::Unordered { earlier, later } => write!(
                f,
                "{later} is not ordered after {earlier}, which may still be using the same memory"
            ),
            Self::StalePtx { package, kernel } => write!(
                f,
                "the PTX of {kernel} in {package} is missing or was made from other sources: regenerate it"
            ),
            Self::Driver { function, code, message } => {
                write!(f, "{function} failed with code {code}: {message}")
            }
        }
    }
}

impl std::error::Error for Error {}
