//! A folder of PTX: an archive for each family and tier, and a list of what each was made from.
//!
//! The archives hold nothing but code, so they keep their bytes as long as that stays the same.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use crate::sources::{hash, hash_code};
use crate::{Error, Tier};

const STAMPS: &str = "stamps.txt";
const HEADING: &str = "# A family, the hashes of its sources, of the flags and the splitting, and of \
                       its archives, and its compiler.\n";

/// What stands in the list for the one family of a crate that is not divided.
const WHOLE: &str = "*";

/// Kernels that are compiled and stored together.
#[derive(Clone, Debug, PartialEq)]
pub struct Family {
    /// Empty if the family is the whole crate.
    pub name: String,
    /// The hash of the code that its kernels may use.
    pub sources: String,
}

/// The folder of a kernel crate's PTX.
#[derive(Clone, Debug)]
pub struct Prebuilt(pub PathBuf);

impl Prebuilt {
    /// The file that holds a family's modules for `tier`.
    pub fn archive(&self, family: &str, tier: Tier) -> PathBuf {
        let dot = if family.is_empty() { "" } else { "." };
        self.0.join(format!("{family}{dot}{}", tier.file_name()))
    }

    /// The compiler that made the family's PTX from today's sources and flags, or else why it is stale.
    pub fn check(&self, family: &Family) -> Result<String, &'static str> {
        let stamp = self.stamps().remove(key(&family.name)).ok_or("it has not been compiled")?;
        let mut fields = stamp.splitn(4, ' ');
        for (expected, why) in [
            (family.sources.clone(), "its sources have changed"),
            (recipe(), "the compiler's flags or the splitting have changed"),
            (self.hash_archives(family), "its archives are not those that were made"),
        ] {
            if fields.next() != Some(&expected) {
                return Err(why);
            }
        }
        Ok(fields.next().unwrap_or_default().to_owned())
    }

    /// Stores an archive for each of [`Tier::ALL`].
    pub fn save(&self, family: &Family, archives: &[Vec<u8>], compiler: &str) -> Result<(), Error> {
        fs::create_dir_all(&self.0).map_err(Error::at(&self.0))?;
        for (tier, archive) in Tier::ALL.into_iter().zip(archives) {
            write_if_changed(&self.archive(&family.name, tier), archive)?;
        }
        let stamp = [&family.sources, &recipe(), &self.hash_archives(family), compiler].join(" ");
        let mut stamps = self.stamps();
        stamps.insert(key(&family.name).to_owned(), stamp);
        self.write_stamps(&stamps)
    }

    /// Removes the stamps and the archives of every family but these.
    pub fn keep_only(&self, families: &[Family]) -> Result<(), Error> {
        let mut stamps = self.stamps();
        stamps.retain(|name, _| families.iter().any(|family| key(&family.name) == name));
        self.write_stamps(&stamps)?;
        self.strays(families).iter().try_for_each(|it| fs::remove_file(it).map_err(Error::at(it)))
    }

    /// The archives that belong to none of `families`.
    pub fn strays(&self, families: &[Family]) -> Vec<PathBuf> {
        let own = families.iter().flat_map(|it| Tier::ALL.map(|tier| self.archive(&it.name, tier)));
        let own = Vec::from_iter(own);
        let files = fs::read_dir(&self.0).into_iter().flatten().flatten().map(|entry| entry.path());
        files
            .filter(|it| it.extension().is_some_and(|end| end == "lz") && !own.contains(it))
            .collect()
    }

    fn hash_archives(&self, family: &Family) -> String {
        let read = |tier| fs::read(self.archive(&family.name, tier)).unwrap_or_default();
        hash(Tier::ALL.map(read).concat())
    }

    fn stamps(&self) -> BTreeMap<String, String> {
        let text = fs::read_to_string(self.0.join(STAMPS)).unwrap_or_default();
        let lines = text.lines().filter(|line| !line.starts_with('#'));
        lines.filter_map(|line| line.split_once(' ')).map(|(k, v)| (k.into(), v.into())).collect()
    }

    fn write_stamps(&self, stamps: &BTreeMap<String, String>) -> Result<(), Error> {
        let lines =
            String::from_iter(stamps.iter().map(|(name, stamp)| format!("{name} {stamp}\n")));
        fs::create_dir_all(&self.0).map_err(Error::at(&self.0))?;
        write_if_changed(&self.0.join(STAMPS), format!("{HEADING}{lines}").as_bytes())
    }
}

fn key(family: &str) -> &str {
    if family.is_empty() { WHOLE } else { family }
}

/// The hash of how PTX is made from sources, but for the compiler itself: a user's may be newer.
fn recipe() -> String {
    let settings = Tier::ALL.map(Tier::settings).concat().join("\n");
    hash(settings + &hash_code(include_str!("split.rs")) + &hash_code(include_str!("registers.rs")))
}

/// Rewriting an unchanged file would make cargo rebuild all that depends on it.
pub(crate) fn write_if_changed(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    if fs::read(path).is_ok_and(|old| old == bytes) {
        return Ok(());
    }
    fs::write(path, bytes).map_err(Error::at(path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_family_is_fresh_until_its_sources_flags_or_archives_change() {
        let folder = std::env::temp_dir().join(format!("warpfold-stamps-{}", std::process::id()));
        let family =
            |name: &str, sources: &str| Family { name: name.into(), sources: sources.into() };
        let (prebuilt, scan, sort) = (Prebuilt(folder), family("scan", "1"), family("sort", "2"));
        assert_eq!(prebuilt.check(&scan), Err("it has not been compiled"));
        for family in [&scan, &sort] {
            prebuilt.save(family, &[vec![1], vec![2]], "rustc 1.0").unwrap();
        }
        assert_eq!(prebuilt.check(&scan).as_deref(), Ok("rustc 1.0"));
        assert_eq!(prebuilt.check(&family("scan", "3")), Err("its sources have changed"));

        fs::write(prebuilt.archive("scan", Tier::Tuned), [3]).unwrap();
        assert_eq!(prebuilt.check(&scan), Err("its archives are not those that were made"));
        prebuilt.keep_only(std::slice::from_ref(&sort)).unwrap();
        assert!(prebuilt.check(&sort).is_ok() && !prebuilt.archive("scan", Tier::Tuned).exists());

        let stamps = prebuilt.0.join(STAMPS);
        fs::write(&stamps, fs::read_to_string(&stamps).unwrap().replace(&recipe(), "0")).unwrap();
        assert!(prebuilt.check(&sort).is_err_and(|why| why.contains("flags")));
        fs::remove_dir_all(prebuilt.0).unwrap();
    }
}
