//! Compiles a crate of warpfold kernels to PTX, from its `build.rs`:
//!
//! ```no_run
//! warpfold_build::Kernels::new().build();
//! ```
//!
//! That needs `rustup component add rust-src llvm-tools llvm-bitcode-linker`. A crate that
//! publishes its PTX, with [`Kernels::prebuilt`], builds for its own users on plain stable Rust.
//!
//! | variable | meaning |
//! |---|---|
//! | `WARPFOLD_PTX=skip` | Compile nothing. The kernels run on the emulator alone. |
//! | `WARPFOLD_PTX=save` | Compile, and write the PTX to the [`prebuilt`](Kernels::prebuilt) folder. |
//! | `WARPFOLD_PTX_TOOLCHAIN` | The Rust installation that compiles kernels, if not the current one. |
//! | `WARPFOLD_CODEGEN_NVVM` | The path of rust-cuda's `librustc_codegen_nvvm`, to compile with that. |
//! | `WARPFOLD_NVVM_SYSROOT` | A sysroot with a `core` that rust-cuda compiled, to save compiling it. |

mod compile;
mod prebuilt;
mod registers;
mod script;
mod sources;
mod split;
mod tier;
mod toolchain;

use std::fmt;
use std::path::Path;

pub use script::{Kernels, use_prebuilt};
// For warpfold's own development tasks.
#[doc(hidden)]
pub use {
    compile::{Job, Made, compile},
    prebuilt::{Family, Prebuilt},
    sources::Sources,
    tier::Tier,
    toolchain::Toolchain,
    warpfold_archive as archive,
};

/// Why kernels could not be compiled, and what to do about it.
#[doc(hidden)]
#[derive(Debug)]
pub struct Error(String);

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

impl Error {
    fn at(path: &Path) -> impl Fn(std::io::Error) -> Self {
        move |error| Self(format!("{}: {error}", path.display()))
    }
}
