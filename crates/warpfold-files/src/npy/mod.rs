//! Dense NumPy arrays of any rank, whole or in pieces.
//!
//! ```
//! use warpfold_files::{ItemType, Order, npy};
//!
//! let path = std::env::temp_dir().join(format!("npy-{}.npy", std::process::id()));
//!
//! npy::write(&path, &[2, 2], Order::RowMajor, &[1u32, 2, 3, 4])?;
//! let reader = npy::Reader::open(&path)?;
//! assert_eq!(reader.header().item_type, ItemType::U32);
//! assert_eq!(reader.read::<u32>()?, [1, 2, 3, 4]);
//!
//! // Larger than memory: write in pieces, and read through a map.
//! let mut writer = npy::Writer::create(&path, &[3], Order::RowMajor)?;
//! writer.append(&[0.5f64, 1.5])?;
//! writer.append(&[2.5])?;
//! writer.finish()?;
//! // SAFETY: nothing changes the file while the view lives.
//! let view = unsafe { npy::Reader::open(&path)?.map::<f64>()? };
//! assert_eq!(*view.get(1..3)?, [1.5, 2.5]);
//! # drop(view);
//! # std::fs::remove_file(path)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub(crate) mod dictionary;
mod header;
pub(crate) mod payload;
mod reader;
mod view;
mod writer;

pub use header::Header;
pub use reader::Reader;
pub use view::View;
pub(crate) use writer::write_sorted;
pub use writer::{Writer, write};
