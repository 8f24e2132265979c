//! An output file that appears whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// The paths of the drafts that exist. `None` once they have been abandoned.
fn drafts() -> MutexGuard<'static, Option<Vec<PathBuf>>> {
    static DRAFTS: Mutex<Option<Vec<PathBuf>>> = Mutex::new(Some(Vec::new()));
    DRAFTS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Removes every unfinished output of this process, for a program that a signal is about to end.
///
/// Those writes fail, and so do later ones. It takes a lock, so call it from a thread and not from
/// a signal's handler.
pub fn abandon_outputs() {
    // The lock is held to the end, so that a second caller cannot end the process too early.
    let mut drafts = drafts();
    for path in drafts.take().into_iter().flatten() {
        let _ = fs::remove_file(path);
    }
}

/// Whether two names stand for one file, which need not exist yet, through any kind of link.
///
/// ```
/// assert!(warpfold_files::is_same_output("new.npy", "src/../new.npy"));
/// ```
#[doc(hidden)]
pub fn is_same_output(first: impl AsRef<Path>, second: impl AsRef<Path>) -> bool {
    let (first, second) = (first.as_ref(), second.as_ref());
    #[cfg(unix)]
    if let (Ok(first), Ok(second)) = (first.metadata(), second.metadata()) {
        use std::os::unix::fs::MetadataExt;
        return (first.dev(), first.ino()) == (second.dev(), second.ino());
    }
    target(first).is_ok_and(|first| target(second).is_ok_and(|second| first == second))
}

/// Writes to a hidden file beside the target, which `commit` renames and dropping removes.
#[derive(Debug)]
pub(crate) struct Output {
    file: BufWriter<File>,
    /// `None` for a pipe, a device or a descriptor, which a rename would replace.
    draft: Option<Draft>,
}

#[derive(Debug)]
struct Draft {
    path: PathBuf,
    target: PathBuf,
}

impl Output {
    pub fn create(path: &Path) -> io::Result<Self> {
        // Opening the old file changes nothing in it, and fails early on a folder or a protected file.
        let permissions = match File::options().write(true).open(path) {
            Ok(old) if old.metadata()?.is_file() => Some(old.metadata()?.permissions()),
            Ok(device) => return Ok(Self::new(device, None)),
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            Err(error) => return Err(error),
        };
        let target = target(path)?;
        if is_descriptor(&target) {
            return Ok(Self::new(File::options().append(true).open(path)?, None));
        }
        let (file, draft) = Draft::create(target)?;
        if let Some(permissions) = permissions {
            // Some file systems have no permissions to set.
            let _ = file.set_permissions(permissions);
        }
        Ok(Self::new(file, Some(draft)))
    }

    fn new(file: File, draft: Option<Draft>) -> Self {
        Self { file: BufWriter::with_capacity(1 << 16, file), draft }
    }

    pub fn commit(mut self) -> io::Result<()> {
        self.file.flush()?;
        let Some(draft) = &self.draft else { return Ok(()) };
        // Without this a crash could leave the new name on data that never reached the disk.
        self.file.get_ref().sync_all()?;
        fs::rename(&draft.path, &draft.target)
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

impl Draft {
    fn create(target: PathBuf) -> io::Result<(File, Self)> {
        static NUMBERS: AtomicU64 = AtomicU64::new(0);
        let mut drafts = drafts();
        let drafts = drafts.as_mut().ok_or_else(|| io::Error::other("the program is ending"))?;
        loop {
            let (process, number) = (std::process::id(), NUMBERS.fetch_add(1, Ordering::Relaxed));
            let path = target.with_file_name(format!(".warpfold-{process}-{number}.partial"));
            match File::create_new(&path) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                Err(error) => return Err(error),
                Ok(file) => {
                    drafts.push(path.clone());
                    return Ok((file, Self { path, target }));
                }
            }
        }
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        // After a commit there is nothing left to remove.
        let _ = fs::remove_file(&self.path);
        drafts().iter_mut().for_each(|drafts| drafts.retain(|path| *path != self.path));
    }
}

/// The one name of the file that `path` stands for, which need not exist, so that a link stays a link.
fn target(path: &Path) -> io::Result<PathBuf> {
    const MAX_LINKS: usize = 40;
    let mut path = std::path::absolute(path)?;
    for _ in 0..MAX_LINKS {
        // A name that ends in a slash is no file's, and must stay so.
        let is_named = !path.as_os_str().as_encoded_bytes().ends_with(b"/");
        if let (Some(folder), Some(name), true) = (path.parent(), path.file_name(), is_named) {
            path = folder.canonicalize()?.join(name);
        }
        match fs::read_link(&path) {
            Ok(link) if !is_descriptor(&path) => path = path.with_file_name(link),
            _ => break,
        }
    }
    Ok(path)
}

/// Whether `target` is a file that is already open, as `/dev/stdout` is. Whoever holds it would
/// not see a new file of its name.
fn is_descriptor(target: &Path) -> bool {
    let is_system = target.starts_with("/proc") || target.starts_with("/dev/fd");
    is_system && target.parent().is_some_and(|folder| folder.ends_with("fd"))
}
