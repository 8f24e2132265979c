//! The two sets of instructions, and the compiler's settings for each.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::Toolchain;
use crate::toolchain::RustCuda;

const TARGET: &str = "nvptx64-nvidia-cuda";

/// What is set in cargo's release profile.
const PROFILE: [&str; 4] = ["panic='abort'", "codegen-units=1", "strip=false", "debug=false"];

/// Cargo's options for rustc's own back end.
const RUSTC_OPTIONS: [&str; 4] = [
    "-Zbuild-std=core",
    "-Zprofile-rustflags",
    // Inlined as freely as kernels are, float formatting takes a driver 30 s to compile.
    "--config=profile.release.package.core.rustflags=['-Zinline-llvm=no']",
    "--config=profile.release.lto='fat'",
];

/// The two sets of instructions that kernels are compiled for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tier {
    /// sm_75 and later.
    Portable,
    /// sm_90 and later.
    Tuned,
}

impl Tier {
    /// Both tiers.
    pub const ALL: [Self; 2] = [Self::Portable, Self::Tuned];

    /// The oldest architecture that runs this tier.
    pub fn architecture(self) -> &'static str {
        match self {
            Self::Portable => "sm_75",
            Self::Tuned => "sm_90",
        }
    }

    /// The name of this tier's archive.
    pub fn file_name(self) -> String {
        format!("{}.ptx.lz", self.architecture())
    }

    /// A cargo command that builds the crate at `root` for this tier, under `build`.
    pub fn cargo(
        self,
        toolchain: &Toolchain,
        subcommand: &str,
        root: &Path,
        build: &Path,
    ) -> Command {
        let rust_cuda = toolchain.rust_cuda();
        let mut flags = rust_cuda.map_or_else(|| self.rustc_flags(), |it| self.rust_cuda_flags(it));
        flags.push(format!("--remap-path-prefix={}=rust", toolchain.sysroot().display()));
        let (mut cargo, folder) = (toolchain.cargo(), self.folder(toolchain, build));
        cargo.current_dir(root).env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
        cargo.args([subcommand, "--lib", "--release", "--target", TARGET]);
        match rust_cuda {
            None => cargo.args(RUSTC_OPTIONS),
            // rust-cuda links whole programs by itself.
            Some(RustCuda { sysroot, .. }) => cargo
                .arg("--config=profile.release.lto=false")
                .args(sysroot.is_none().then_some("-Zbuild-std=core,alloc")),
        };
        cargo.args(PROFILE.map(|setting| format!("--config=profile.release.{setting}")));
        // The calling build holds the lock on its own folders.
        cargo.env("CARGO_BUILD_BUILD_DIR", &folder).arg("--target-dir").arg(&folder);
        cargo
    }

    /// All that [`cargo`](Self::cargo) sets that shapes the code of rustc's own back end.
    pub(crate) fn settings(self) -> Vec<String> {
        let fixed = [TARGET].into_iter().chain(PROFILE).chain(RUSTC_OPTIONS).map(str::to_owned);
        fixed.chain(self.rustc_flags()).collect()
    }

    fn rustc_flags(self) -> Vec<String> {
        vec![
            format!("-Ctarget-cpu={}", self.architecture()),
            // The features that rust-cuda's back end has in place of `sm_*`.
            r#"--check-cfg=cfg(target_feature, values("compute_50", "compute_90"))"#.to_owned(),
            // Neither of these passes knows that shuffles and barriers must not be copied.
            "-Zmir-enable-passes=-JumpThreading".to_owned(),
            "-Cllvm-args=-jump-threading-threshold=0".to_owned(),
            // A call would put the kernel's parameters on the stack.
            "-Cllvm-args=-inline-threshold=20000".to_owned(),
            // `ptxas` unrolls such loops itself, and doing it here only makes the PTX larger.
            "-Cllvm-args=-unroll-runtime=false".to_owned(),
        ]
    }

    fn rust_cuda_flags(self, RustCuda { backend, sysroot }: &RustCuda) -> Vec<String> {
        let mut flags = vec![
            format!("-Zcodegen-backend={}", backend.display()),
            // Without `-fma=0` it fuses `a * b + c`, and floats would differ from the emulator's.
            format!("-Cllvm-args=-arch={} -fma=0 --override-libm", self.virtual_architecture()),
        ];
        let required = [
            "-Zunstable-options",
            "-Zcrate-attr=feature(register_tool)",
            "-Zcrate-attr=register_tool(nvvm_internal)",
            "-Zcrate-attr=no_std",
            "-Zsaturating_float_casts=false",
            "-Cpanic=immediate-abort",
            "-Zmir-enable-passes=-JumpThreading",
            "-Aunexpected_cfgs",
            "-Aunused_attributes",
        ];
        flags.extend(required.map(str::to_owned));
        flags.extend(sysroot.iter().map(|sysroot| format!("--sysroot={}", sysroot.display())));
        flags
    }

    fn virtual_architecture(self) -> String {
        self.architecture().replace("sm", "compute")
    }

    /// Each tier and back end has a folder of its own, since their flags differ.
    pub(crate) fn folder(self, toolchain: &Toolchain, build: &Path) -> PathBuf {
        match toolchain.rust_cuda() {
            None => build.join(self.architecture()),
            Some(_) => build.join(self.virtual_architecture()),
        }
    }
}
