//! A file or a pipe, opened once, whose first bytes can be seen before it is read.

use std::fs::File;
use std::io::{self, Chain, Cursor, Read};
use std::path::Path;

/// Enough for every signature that is known.
const START_BYTES: u64 = 512;

#[derive(Debug)]
pub(crate) struct Input {
    bytes: Chain<Cursor<Vec<u8>>, File>,
    /// `None` for a pipe or a device.
    pub size: Option<u64>,
}

impl Input {
    /// Opens `path` without reading from it.
    pub fn open(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        let size = Some(file.metadata()?).filter(|it| it.is_file()).map(|it| it.len());
        Ok(Self { bytes: Cursor::default().chain(file), size })
    }

    /// The first bytes, which a read will still give. Call it before any read.
    pub fn start(&mut self) -> io::Result<&[u8]> {
        let (start, file) = self.bytes.get_mut();
        let start = start.get_mut();
        file.take(START_BYTES - start.len() as u64).read_to_end(start)?;
        Ok(start)
    }

    pub fn file(&self) -> &File {
        self.bytes.get_ref().1
    }

    pub fn into_file(self) -> File {
        self.bytes.into_inner().1
    }
}

impl Read for Input {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.bytes.read(out)
    }
}
