//! PTX that was made before, kept among the tools, so that no branch or checkout compiles it again.

use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};

use anyhow::Result;
use warpfold_build::{Family, Prebuilt, Tier};

use crate::tools;

/// The place for one family's archives, as one compiler makes them from one state of the sources.
pub struct Kept<'a> {
    folder: Prebuilt,
    family: &'a Family,
    compiler: &'a str,
    _lock: File,
}

impl<'a> Kept<'a> {
    /// Waits for any other task that is making the same archives.
    pub fn lock(kernel_crate: &str, family: &'a Family, compiler: &'a str) -> Result<Self> {
        let mut hasher = DefaultHasher::new();
        (kernel_crate, &family.name, &family.sources, compiler).hash(&mut hasher);
        let name = format!("ptx/{:016x}", hasher.finish());
        let folder = Prebuilt(tools::cache()?.join(&name));
        std::fs::create_dir_all(&folder.0)?;
        Ok(Self { folder, family, compiler, _lock: tools::lock(&name)? })
    }

    /// An archive for each tier, if they were made with today's flags.
    pub fn archives(&self) -> Option<Vec<Vec<u8>>> {
        self.folder.check(self.family).ok()?;
        let read = |tier| std::fs::read(self.folder.archive(&self.family.name, tier)).ok();
        Tier::ALL.into_iter().map(read).collect()
    }

    pub fn store(&self, archives: &[Vec<u8>]) -> Result<()> {
        Ok(self.folder.save(self.family, archives, self.compiler)?)
    }
}
