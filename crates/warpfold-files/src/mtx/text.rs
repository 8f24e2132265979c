//! Turns a file, however it was saved, into lines of UTF-8.

use super::scanner::LineEnd;
use crate::error::{Outcome, fault};
use crate::{format, memory};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;
use std::io::{self, BufRead, BufReader, Cursor, Read};

type Bytes = Box<dyn Read + Send>;

const MAX_LINE_BYTES: usize = 1 << 20;

pub(super) struct Text {
    pub bytes: BufReader<Bytes>,
    pub line_end: LineEnd,
    /// If so, the file's size does not bound the text's.
    pub is_compressed: bool,
}

impl Text {
    /// Undoes gzip, a byte-order mark and UTF-16.
    pub fn decode(file: impl Read + Send + 'static) -> Outcome<Self> {
        let (mut start, mut bytes) = peek(file)?;
        let is_compressed = start.starts_with(b"\x1f\x8b");
        if is_compressed {
            (start, bytes) = peek(MultiGzDecoder::new(bytes))?;
        }
        if let Some(what) = format::recognise(&start).filter(|_| !start.starts_with(b"%")) {
            return Err(fault!(Unsupported, "not Matrix Market text: the file is {what}"));
        }
        let (start, bytes) =
            peek(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes))?;
        Ok(Self { bytes: BufReader::new(bytes), line_end: LineEnd::of(&start), is_compressed })
    }

    /// Appends the rest of the current line to `buffer`, with its end if it has one.
    pub fn finish_line(&mut self, buffer: &mut Vec<u8>) -> Outcome<()> {
        let limit = buffer.len() + MAX_LINE_BYTES;
        loop {
            let ahead = self.bytes.fill_buf()?;
            let end = ahead.iter().position(|&byte| self.line_end.ends_line(byte));
            let len = end.map_or(ahead.len(), |end| end + 1);
            memory::extend(buffer, &ahead[..len], u64::MAX)?;
            self.bytes.consume(len);
            if buffer.len() > limit {
                return Err(fault!(Unsupported, "the line is longer than {MAX_LINE_BYTES} bytes"));
            }
            let is_half = || buffer.ends_with(b"\r");
            if len == 0
                || end.is_some() && !(is_half() && self.bytes.fill_buf()?.starts_with(b"\n"))
            {
                return Ok(());
            }
        }
    }
}

/// The first bytes, and all of them.
fn peek(mut bytes: impl Read + Send + 'static) -> io::Result<(Vec<u8>, Bytes)> {
    let mut start = Vec::new();
    bytes.by_ref().take(1024).read_to_end(&mut start)?;
    Ok((start.clone(), Box::new(Cursor::new(start).chain(bytes))))
}
