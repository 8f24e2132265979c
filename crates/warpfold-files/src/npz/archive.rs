//! The `.npy` members of a zip archive.

use crate::error::{Fault, Outcome, fault};
use crate::input::Input;
use crate::npy::Header;
use crate::npy::payload::{Payload, Supply};
use crate::{Dense, Place, format};
use flate2::read::DeflateDecoder;
use rawzip::{
    CompressionMethod, FileReader, ReaderAt, ZipArchive, ZipArchiveEntryWayfinder, ZipLocator,
};
use std::io::{self, Read};

pub(super) struct Archive {
    zip: ZipArchive<Bytes>,
    file_bytes: u64,
    /// Scratch for walking the zip's directory.
    buffer: Vec<u8>,
}

/// A zip's directory is at its end, so what comes through a pipe is kept in memory.
enum Bytes {
    File(FileReader),
    Piped(Vec<u8>),
}

impl ReaderAt for Bytes {
    fn read_at(&self, out: &mut [u8], offset: u64) -> io::Result<usize> {
        match self {
            Self::File(file) => file.read_at(out, offset),
            Self::Piped(bytes) => bytes.as_slice().read_at(out, offset),
        }
    }
}

impl From<rawzip::Error> for Fault {
    fn from(error: rawzip::Error) -> Self {
        match error.into_kind() {
            rawzip::ErrorKind::IO(error) => error.into(),
            other => fault!(Malformed, "the zip archive is damaged: {other}"),
        }
    }
}

impl Archive {
    pub fn open(mut input: Input) -> Outcome<Self> {
        let start = input.start()?.to_vec();
        let (file_bytes, bytes) = match input.size {
            Some(size) => (size, Bytes::File(input.into_file().into())),
            None => {
                let mut bytes = Vec::new();
                // Anything else might never end.
                if start.starts_with(b"PK") {
                    input.read_to_end(&mut bytes)?;
                }
                (bytes.len() as u64, Bytes::Piped(bytes))
            }
        };
        let mut buffer = vec![0; rawzip::RECOMMENDED_BUFFER_SIZE];
        let zip = ZipLocator::new().locate_in_reader(bytes, &mut buffer, file_bytes);
        let zip = zip.map_err(|(_, error)| match (error.kind(), format::recognise(&start)) {
            (rawzip::ErrorKind::IO(_), _) => error.into(),
            _ if start.is_empty() => fault!(Truncated, "the file is empty"),
            _ if start.starts_with(b"PK") => {
                fault!(Truncated, "the zip archive is cut short or damaged")
            }
            (_, Some(what)) => fault!(Unsupported, "not a .npz file: it is {what}"),
            (_, None) => fault!(Malformed, "not a .npz file: it is no zip archive"),
        })?;
        Ok(Self { zip, file_bytes, buffer })
    }

    pub fn has(&mut self, name: &str) -> Outcome<bool> {
        Ok(self.find(name)?.is_some())
    }

    /// Of two members with one name the last counts, as in Python.
    fn find(
        &mut self,
        name: &str,
    ) -> Outcome<Option<(ZipArchiveEntryWayfinder, CompressionMethod)>> {
        let (mut entries, mut found) = (self.zip.entries(&mut self.buffer), None);
        while let Some(entry) = entries.next_entry()? {
            if entry.file_path().as_ref().strip_suffix(b".npy") == Some(name.as_bytes()) {
                found = Some((entry.wayfinder(), entry.compression_method()));
            }
        }
        Ok(found)
    }

    /// Runs `read` on a member's bytes, with their number if the file vouches for it, and then
    /// verifies the member's checksum.
    pub fn member<T>(
        &mut self,
        name: &'static str,
        read: impl FnOnce(&mut dyn Read, Option<u64>) -> Outcome<T>,
    ) -> Outcome<T> {
        let attempt = || {
            let (location, method) = self
                .find(name)?
                .ok_or_else(|| fault!(Malformed, "the archive has no such member"))?;
            let stored_bytes = location.compressed_size_hint();
            if stored_bytes > self.file_bytes {
                return Err(fault!(
                    Truncated,
                    "claims {stored_bytes} bytes, more than the file has"
                ));
            }
            let entry = self.zip.get_entry(location)?;
            let (bytes, size): (Box<dyn Read>, _) = match method {
                CompressionMethod::STORE => (Box::new(entry.reader()), Some(stored_bytes)),
                CompressionMethod::DEFLATE => (Box::new(DeflateDecoder::new(entry.reader())), None),
                _ => {
                    return Err(fault!(
                        Unsupported,
                        "compressed with {method}, not stored or deflated"
                    ));
                }
            };
            let mut bytes = entry.verifying_reader(bytes);
            let result = read(&mut bytes, size)?;
            io::copy(&mut bytes, &mut io::sink())?;
            Ok(result)
        };
        attempt().map_err(|fault| fault.at(Place::Member(name)))
    }

    /// An array of numbers that has `rank` dimensions.
    pub fn array(&mut self, name: &'static str, rank: usize) -> Outcome<Dense> {
        self.member(name, |source, size| {
            let (header, header_bytes) = Header::read(source, None)?;
            if header.shape.len() != rank {
                return Err(fault!(
                    Malformed,
                    "the shape is {:?}, but must have {rank} dimension(s)",
                    header.shape
                ));
            }
            if let Some(size) = size {
                header.check_size(size.saturating_sub(header_bytes))?;
            }
            let supply = if size.is_some() { Supply::Checked } else { Supply::Unknown };
            let values = header.item_type.collect(Payload { header: &header, source, supply })?;
            Ok(Dense {
                is_bool: header.is_bool(),
                shape: header.shape,
                order: header.order,
                values,
            })
        })
    }
}
