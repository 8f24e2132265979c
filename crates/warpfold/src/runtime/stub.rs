//! The CUDA toolkit's stub of the driver, which is for linking, when it is loaded by mistake.

use std::path::{Path, PathBuf};
use std::{env, fs};

use super::driver::{Cudarc, Driver, STUB_LIBRARY};
use crate::Error;

/// The stub, if that is what stands for the driver.
pub fn driver_stub() -> Option<PathBuf> {
    // SAFETY: the function has no preconditions.
    let outcome = Cudarc::is_present().then(|| unsafe { Cudarc::cuInit(0) })?;
    matches!(outcome, Err(Error::Driver { code: STUB_LIBRARY, .. })).then(loaded_path)
}

/// Why there is no GPU, when the driver has turned out to be the stub.
pub fn explain() -> Error {
    let path = loaded_path();
    // The stub has taken the driver's name, so the loader can no longer be asked for that.
    let folders = env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    let mut others = env::split_paths(&folders)
        .filter_map(|folder| folder.join("libcuda.so.1").canonicalize().ok());
    let hides_a_driver = ["/dev/nvidiactl", "/dev/dxg"].iter().any(|node| Path::new(node).exists())
        || others.any(|other| other.parent() != path.parent());
    if hides_a_driver { Error::StubDriver { path } } else { Error::NoDriver }
}

fn loaded_path() -> PathBuf {
    let mappings = fs::read_to_string("/proc/self/maps").unwrap_or_default();
    let mut files = mappings.lines().filter_map(|line| Some(&line[line.find('/')?..]));
    files.find(|file| file.contains("/libcuda.so")).unwrap_or("libcuda.so").into()
}
