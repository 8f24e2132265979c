//! The fingerprints that tie PTX to the sources that it was made from.
//!
//! They are taken over tokens, so comments, layout, the order of items and code for the host alone
//! do not count.

mod items;
mod reach;
#[cfg(test)]
mod tests;
mod tokens;

use std::collections::BTreeSet;
use std::path::Path;
use std::{fs, slice};

use self::items::{Item, Kind};
use self::tokens::Token;
use crate::{Error, Family};

/// The module of a kernel crate in which each child is a family.
pub const FAMILIES: &str = "families";

/// What an item's path starts with in the kernel crate. The other crates are numbered.
const KERNELS: &str = "kernels";

/// The device code of a kernel crate and of the crates that it uses.
#[derive(Debug, Default)]
pub struct Sources(Vec<Item>);

impl Sources {
    /// Reads the Rust files under `src` in the crate at `kernels`, and in each of `others`.
    pub fn read(kernels: &Path, others: &[&Path]) -> Result<Self, Error> {
        let mut sources = Self::default();
        sources.add_folder(&[KERNELS.to_owned()], &kernels.join("src"))?;
        for (number, root) in others.iter().enumerate() {
            sources.add_folder(&[number.to_string()], &root.join("src"))?;
        }
        Ok(sources)
    }

    fn add_folder(&mut self, module: &[String], folder: &Path) -> Result<(), Error> {
        for entry in fs::read_dir(folder).map_err(Error::at(folder))? {
            let path = entry.map_err(Error::at(folder))?.path();
            let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
            let is_own_file = name == "mod" || name == "lib" && module.len() == 1;
            let child = [module, &[name]].concat();
            if path.is_dir() {
                self.add_folder(&child, &path)?;
            } else if path.extension().is_some_and(|extension| extension == "rs") {
                let text = fs::read(&path).map_err(Error::at(&path))?;
                self.add(
                    if is_own_file { module } else { &child },
                    &String::from_utf8_lossy(&text),
                );
            }
        }
        Ok(())
    }

    fn add(&mut self, module: &[String], text: &str) {
        // What is wrong with a file is for the compiler to say.
        let tokens = tokens::read(text).unwrap_or_else(|| vec![Token::Other(text.to_owned())]);
        items::collect(module, &tokens, &mut self.0);
    }

    /// The items that a build for a GPU sees.
    fn for_gpu(&self) -> Vec<Item> {
        let declares =
            |item: &Item, other: &Item| item.module == other.module && item.name == other.name;
        let has_twin = |host| self.0.iter().any(|it| it.kind == Kind::Module && declares(it, host));
        let hosts = self.0.iter().filter(|item| item.kind == Kind::HostModule && !has_twin(item));
        let hosts =
            Vec::from_iter(hosts.map(|it| [&it.module[..], slice::from_ref(&it.name)].concat()));
        let is_seen = |item: &&Item| {
            item.kind != Kind::HostModule && !hosts.iter().any(|host| item.module.starts_with(host))
        };
        self.0.iter().filter(is_seen).cloned().collect()
    }

    /// The hash of everything.
    pub fn hash(&self) -> String {
        hash_items(&self.for_gpu())
    }

    /// Each family of the kernel crate, and the hash of what its kernels may use. A crate with no
    /// module `families` is one family, whose name is empty.
    pub fn families(&self) -> Vec<Family> {
        let items = self.for_gpu();
        let mut names = BTreeSet::from_iter(items.iter().filter_map(family_of));
        if names.is_empty() {
            names.insert("");
        }
        let hash = |name| {
            let is_root =
                |it: &Item| it.module[0] == KERNELS && family_of(it).unwrap_or("") == name;
            hash_items(reach::reached(&items, is_root, |item| family_of(item).is_some()))
        };
        names
            .into_iter()
            .map(|name| Family { name: name.to_owned(), sources: hash(name) })
            .collect()
    }
}

fn family_of(item: &Item) -> Option<&str> {
    match &item.module[..] {
        [root, parent, family, ..] if root == KERNELS && parent == FAMILIES => Some(family),
        _ => None,
    }
}

fn hash_items<'a>(items: impl IntoIterator<Item = &'a Item>) -> String {
    let line =
        |item: &Item| format!("{}: {}\n", item.module.join("::"), tokens::text(&item.tokens));
    let mut lines = Vec::from_iter(items.into_iter().map(line));
    lines.sort();
    hash(lines.concat())
}

/// The hash of one file's code.
pub fn hash_code(text: &str) -> String {
    let mut sources = Sources::default();
    sources.add(&[String::new()], text);
    sources.hash()
}

/// The hash of any bytes.
pub fn hash(bytes: impl AsRef<[u8]>) -> String {
    format!("{:08x}", crc32fast::hash(bytes.as_ref()))
}
