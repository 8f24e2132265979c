//! Writes an archive.

use std::io::Write;

use lzma_rust2::{LzipOptions, LzipWriter};

use crate::SEPARATOR;

/// The text at which a member is closed. It decompresses in a few milliseconds.
const MEMBER_BYTES: usize = 1_000_000;

/// An archive of named modules, which hold no comments.
pub fn pack<'a>(modules: impl IntoIterator<Item = (&'a str, &'a str)>) -> Vec<u8> {
    let (mut index, mut texts) = (Vec::<String>::new(), Vec::<String>::new());
    for (name, module) in modules {
        if texts.last().is_none_or(|text| text.len() >= MEMBER_BYTES) {
            index.push("//".to_owned());
            texts.push(String::new());
        }
        let last = texts.len() - 1;
        index[last].extend([" ", name]);
        texts[last].extend([SEPARATOR, module]);
    }
    if texts.is_empty() {
        return Vec::new();
    }
    [index.join("\n") + "\n"].iter().chain(&texts).flat_map(|text| compress(text)).collect()
}

fn compress(text: &str) -> Vec<u8> {
    let mut options = LzipOptions::with_preset(6);
    // A reader clears this much memory, for every index.
    options.lzma_options.dict_size = text.len().next_power_of_two().clamp(1 << 12, 1 << 21) as u32;
    let mut writer = LzipWriter::new(Vec::new(), options);
    writer
        .write_all(text.as_bytes())
        .and_then(|()| writer.finish())
        .expect("a vector takes any bytes")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{members, split};

    #[test]
    fn modules_come_back_from_any_member_of_joined_archives_and_damage_gives_none() {
        let modules = ["a", "b", "c", "d"].map(|name| (name, name.repeat(MEMBER_BYTES * 2 / 3)));
        let modules = Vec::from_iter(modules.iter().map(|(name, ptx)| (*name, ptx.as_str())));
        let parts = [&modules[..3], &[], &modules[3..]];
        let archive = parts.map(|modules| pack(modules.iter().copied())).concat();
        assert_eq!(split(&archive).unwrap().len(), 5);
        let found = members(&archive);
        assert_eq!(found.len(), modules.len());
        for (member, (name, ptx)) in found.iter().zip(modules) {
            assert!(member.name == name && member.ptx().unwrap() == ptx, "{name}");
        }
        assert!(members(&archive[..archive.len() - 3]).is_empty());
    }
}
