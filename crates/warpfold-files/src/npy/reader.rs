//! Reading a `.npy` file.

use super::payload::{Payload, Supply};
use super::{Header, View};
use crate::error::{Fault, Outcome, fault, in_file};
use crate::input::Input;
use crate::item::ItemSource;
use crate::{Dense, Item, ItemType, Place, Result};
use memmap2::{Mmap, MmapOptions};
use std::path::{Path, PathBuf};

/// A file whose header has been read. The [module's example](super) shows its use.
#[derive(Debug)]
pub struct Reader {
    path: PathBuf,
    input: Input,
    header: Header,
    header_bytes: u64,
    supply: Supply,
}

impl Reader {
    /// Opens a file or a pipe and reads its header. A file too short for its shape is refused.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::new(path, in_file(path, || Ok(Input::open(path)?))?, None)
    }

    /// As [`open`](Self::open), for a file whose items must be of `item_type`.
    ///
    /// Only this reads `bf16`, which NumPy has no name for: `ml_dtypes` saves two opaque bytes.
    pub fn open_as(path: impl AsRef<Path>, item_type: ItemType) -> Result<Self> {
        let path = path.as_ref();
        Self::new(path, in_file(path, || Ok(Input::open(path)?))?, Some(item_type))
    }

    pub(crate) fn new(path: &Path, mut input: Input, stated: Option<ItemType>) -> Result<Self> {
        let read = || {
            let (header, header_bytes) = Header::read(&mut input, stated)?;
            if let Some(size) = input.size {
                header.check_size(size.saturating_sub(header_bytes))?;
            }
            let supply = if input.size.is_some() { Supply::Checked } else { Supply::Unknown };
            Ok(Self { path: path.into(), input, header, header_bytes, supply })
        };
        read().map_err(|fault: Fault| fault.at(Place::Header).in_file(path))
    }

    /// The array's type, shape and order.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// Reads every item, in the file's memory order and this machine's byte order.
    ///
    /// `T` must be the header's type: nothing is converted.
    pub fn read<T: Item>(mut self) -> Result<Vec<T>> {
        let payload =
            Payload { header: &self.header, source: &mut self.input, supply: self.supply };
        in_file(&self.path, || payload.items())
    }

    /// As [`read`](Self::read), in whichever type the file holds.
    pub fn read_dense(mut self) -> Result<Dense> {
        let payload =
            Payload { header: &self.header, source: &mut self.input, supply: self.supply };
        let values = in_file(&self.path, || self.header.item_type.collect(payload))?;
        let is_bool = self.header.is_bool();
        Ok(Dense { shape: self.header.shape, order: self.header.order, values, is_bool })
    }

    /// Maps the file into memory, so that it may be larger than memory.
    ///
    /// # Safety
    ///
    /// No process may write to the file or shorten it while the view lives. Replacing it by a
    /// rename, as this crate's writers do, is fine.
    pub unsafe fn map<T: Item>(self) -> Result<View<T>> {
        let map = in_file(&self.path, || {
            self.header.check_type::<T>()?;
            if self.supply != Supply::Checked {
                return Err(fault!(
                    Unsupported,
                    "a pipe cannot be mapped; save it to a file first"
                ));
            }
            // SAFETY: the caller's promise.
            unsafe { self.map_items() }
        })?;
        Ok(View::new(self.path, self.header, map))
    }

    /// The bytes that [`read`](Self::read) would give, aligned for the items' type. They are mapped
    /// if the file has them in that form, and otherwise read, as from a pipe.
    ///
    /// # Safety
    ///
    /// As for [`map`](Self::map).
    #[doc(hidden)]
    pub unsafe fn map_or_read(self) -> Result<Box<dyn AsRef<[u8]> + Send + Sync>> {
        let is_aligned = self.header_bytes.is_multiple_of(self.header.item_type.size() as u64);
        if self.supply == Supply::Checked && is_aligned && !self.header.is_swapped() {
            // SAFETY: the caller's promise.
            let map = in_file(&self.path, || unsafe { self.map_items() })?;
            if !self.header.is_bool() || map.iter().fold(0, |bits, byte| bits | byte) <= 1 {
                return Ok(Box::new(map));
            }
        }
        Ok(Box::new(self.read_dense()?.values))
    }

    /// # Safety
    /// The file does not change while the map lives.
    unsafe fn map_items(&self) -> Outcome<Mmap> {
        let file = self.input.file();
        self.header.check_size(file.metadata()?.len().saturating_sub(self.header_bytes))?;
        let bytes = self.header.len() as usize * self.header.item_type.size();
        // SAFETY: the caller's promise.
        Ok(unsafe { MmapOptions::new().offset(self.header_bytes).len(bytes).map(file) }?)
    }
}
