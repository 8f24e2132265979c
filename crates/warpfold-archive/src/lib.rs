//! The file that holds a table's PTX. Not a stable interface: `warpfold-build` writes it, and
//! `warpfold` reads it.
//!
//! It is an lzip file of several members, so that `lzip -cd` prints all of it and a launch
//! decompresses only a part. The first member is an index, in PTX comments: a line for each later
//! member, with the names of its kernels. Similar kernels go together, which compresses them four
//! times better. Archives written one after another are again an archive.

#[cfg(feature = "pack")]
mod pack;

use std::io::Read;

use lzma_rust2::LzipReader;
#[cfg(feature = "pack")]
pub use pack::pack;

/// The line before every module.
const SEPARATOR: &str = "// module\n";

/// One kernel's compressed module.
#[derive(Clone, Debug)]
pub struct Member<'a> {
    /// The kernel's name.
    pub name: String,
    compressed: &'a [u8],
    position: usize,
}

impl Member<'_> {
    /// The module, unless it is damaged.
    pub fn ptx(&self) -> Option<String> {
        decompress(self.compressed)?.split(SEPARATOR).nth(self.position + 1).map(str::to_owned)
    }
}

/// The kernels of an archive: none if it is cut short.
pub fn members(archive: &[u8]) -> Vec<Member<'_>> {
    let mut parts = split(archive).unwrap_or_default().into_iter().rev();
    let mut members = Vec::new();
    while let Some(index) = parts.next().and_then(decompress) {
        for (line, compressed) in index.lines().zip(&mut parts) {
            let names = line.split(' ').skip(1).map(str::to_owned).enumerate();
            members.extend(names.map(|(position, name)| Member { name, compressed, position }));
        }
    }
    members
}

/// The lzip members, last first. Each ends with its own size.
fn split(mut archive: &[u8]) -> Option<Vec<&[u8]>> {
    let mut parts = Vec::new();
    while !archive.is_empty() {
        let size = usize::try_from(u64::from_le_bytes(*archive.last_chunk()?))
            .ok()
            .filter(|&size| size > 0)?;
        parts.push(archive.split_off(archive.len().checked_sub(size)?..)?);
    }
    Some(parts)
}

fn decompress(member: &[u8]) -> Option<String> {
    let mut text = String::new();
    LzipReader::new(member).read_to_string(&mut text).ok().map(|_| text)
}
