//! The Rust toolchain that compiles kernels.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::Error;

const TOOLCHAIN: &str = "WARPFOLD_PTX_TOOLCHAIN";
const BACKEND: &str = "WARPFOLD_CODEGEN_NVVM";
const BACKEND_SYSROOT: &str = "WARPFOLD_NVVM_SYSROOT";

/// The environment variables that choose a toolchain.
pub const VARIABLES: [&str; 3] = [TOOLCHAIN, BACKEND, BACKEND_SYSROOT];

/// A Rust installation with the library sources and the bitcode linker, or with rust-cuda's back end.
#[derive(Clone, Debug)]
pub struct Toolchain {
    sysroot: PathBuf,
    rust_cuda: Option<RustCuda>,
}

#[derive(Clone, Debug)]
pub struct RustCuda {
    pub backend: PathBuf,
    /// Holds a `core` that the back end compiled earlier.
    pub sysroot: Option<PathBuf>,
}

pub fn wants_rust_cuda() -> bool {
    env::var_os(BACKEND).is_some_and(|path| !path.is_empty())
}

/// The path in `variable`, which must exist if it is given.
fn path_in(variable: &str) -> Result<Option<PathBuf>, Error> {
    match env::var_os(variable).filter(|path| !path.is_empty()).map(PathBuf::from) {
        // A relative path would mean another place in each crate's build.
        Some(path) if !path.is_absolute() || !path.exists() => Err(Error(format!(
            "{variable} is {}, not the absolute path of anything",
            path.display()
        ))),
        path => Ok(path),
    }
}

fn current_sysroot() -> Result<PathBuf, Error> {
    let rustc = env::var_os("RUSTC").unwrap_or("rustc".into());
    let output = Command::new(&rustc).args(["--print", "sysroot"]).output();
    let output = output.map_err(Error::at(Path::new(&rustc)))?;
    Ok(String::from_utf8_lossy(&output.stdout).trim().into())
}

impl Toolchain {
    /// The installation that the environment names, else the one that is running this build.
    pub fn find() -> Result<Self, Error> {
        let sysroot = path_in(TOOLCHAIN)?.map_or_else(current_sysroot, Ok)?;
        let Some(backend) = path_in(BACKEND)? else { return Self::at(&sysroot) };
        Ok(Self {
            sysroot,
            rust_cuda: Some(RustCuda { backend, sysroot: path_in(BACKEND_SYSROOT)? }),
        })
    }

    /// Whether the environment names a toolchain or a back end, which nothing may then replace.
    pub fn is_chosen() -> bool {
        VARIABLES.iter().any(|name| env::var_os(name).is_some_and(|path| !path.is_empty()))
    }

    /// The installation at `sysroot`, if it has all the parts.
    pub fn at(sysroot: &Path) -> Result<Self, Error> {
        let rustlib = sysroot.join("lib/rustlib");
        let hosts: Vec<_> = rustlib.read_dir().map_err(Error::at(&rustlib))?.flatten().collect();
        let has_tool = |tool: &str| {
            let tool = format!("bin/{tool}{}", env::consts::EXE_SUFFIX);
            hosts.iter().any(|host| host.path().join(&tool).exists())
        };
        let parts = [
            ("rust-src", rustlib.join("src/rust/library/core").exists()),
            ("llvm-tools", has_tool("llvm-link")),
            ("llvm-bitcode-linker", has_tool("self-contained/llvm-bitcode-linker")),
        ];
        let missing: Vec<_> =
            parts.iter().filter(|(_, present)| !present).map(|(name, _)| *name).collect();
        if missing.is_empty() {
            return Ok(Self { sysroot: sysroot.to_owned(), rust_cuda: None });
        }
        Err(Error(format!(
            "the Rust toolchain at {} cannot compile kernels: run `rustup component add {}`",
            sysroot.display(),
            missing.join(" ")
        )))
    }

    /// The folder that holds `bin` and `lib`.
    pub fn sysroot(&self) -> &Path {
        &self.sysroot
    }

    /// The compiler's version, and the back end if it is not rustc's own.
    pub fn version(&self) -> Result<String, Error> {
        let rustc = self.sysroot.join("bin/rustc");
        let output = Command::new(&rustc).arg("-vV").env_remove("LD_LIBRARY_PATH").output();
        let text = String::from_utf8_lossy(&output.map_err(Error::at(&rustc))?.stdout).into_owned();
        let field = |name| {
            let value = text.lines().find_map(|line| line.strip_prefix(name));
            value.ok_or_else(|| Error(format!("{} does not tell its version", rustc.display())))
        };
        let backend = match self.rust_cuda {
            Some(_) => "rust-cuda".to_owned(),
            None => format!("LLVM {}", field("LLVM version: ")?),
        };
        Ok(format!("rustc {}, {backend}", field("release: ")?))
    }

    /// What whoever compiles with this toolchain should know.
    pub fn caution(&self) -> Option<&'static str> {
        self.rust_cuda.as_ref().map(|_| {
            "rust-cuda's back end has been seen to miscompile the bit counts of a u64: use those \
             of `warpfold_device::thread`, and see warpfold's docs/rust-cuda.md"
        })
    }

    pub(crate) fn rust_cuda(&self) -> Option<&RustCuda> {
        self.rust_cuda.as_ref()
    }

    /// This toolchain's cargo, cut off from the settings of any build that called it.
    pub fn cargo(&self) -> Command {
        let bin = self.sysroot.join("bin");
        let mut cargo = Command::new(bin.join("cargo"));
        for inherited in
            ["CARGO_ENCODED_RUSTFLAGS", "RUSTFLAGS", "RUSTC_WORKSPACE_WRAPPER", "CARGO_TARGET_DIR"]
        {
            cargo.env_remove(inherited);
        }
        // Through this, `rustc` would load the calling toolchain's libraries and take its sysroot.
        cargo.env_remove("LD_LIBRARY_PATH");
        let path = env::var_os("PATH").unwrap_or_default();
        let path = env::join_paths([bin.clone()].into_iter().chain(env::split_paths(&path)))
            .unwrap_or(path);
        // The NVPTX target and its inline assembly are not yet stable.
        cargo.env("PATH", path).env("RUSTC", bin.join("rustc")).env("RUSTC_BOOTSTRAP", "1");
        cargo
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_toolchain_that_lacks_parts_is_refused_with_the_command_that_installs_them() {
        let sysroot = env::temp_dir().join(format!("warpfold-sysroot-{}", std::process::id()));
        std::fs::create_dir_all(sysroot.join("lib/rustlib/src/rust/library/core")).unwrap();
        let error = Toolchain::at(&sysroot).unwrap_err().to_string();
        std::fs::remove_dir_all(sysroot).unwrap();
        assert!(
            error.ends_with("`rustup component add llvm-tools llvm-bitcode-linker`"),
            "{error}"
        );
    }
}
