//! What a kernel crate's build script does.

use std::path::{Path, PathBuf};
use std::{env, fs, process};

use crate::prebuilt::write_if_changed;
use crate::{Error, Family, Job, Prebuilt, Sources, Tier, Toolchain, compile, toolchain};

/// The settings of a kernel crate's build script.
///
/// ```no_run
/// warpfold_build::Kernels::new().prebuilt("ptx").build();
/// ```
#[derive(Clone, Debug, Default)]
#[must_use = "nothing happens until `build` is called"]
pub struct Kernels {
    prebuilt: Option<PathBuf>,
    dependencies: Vec<PathBuf>,
}

/// What `WARPFOLD_PTX` asks for.
#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Build,
    Save,
    Skip,
}

impl Kernels {
    /// The kernels of the crate whose build script is running.
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes the PTX in `folder`, within the crate, as long as it was made from the crate's present
    /// code and features. A build with `WARPFOLD_PTX=save` writes it.
    pub fn prebuilt(self, folder: impl Into<PathBuf>) -> Self {
        Self { prebuilt: Some(folder.into()), ..self }
    }

    /// Counts the crate at `root` among the sources that prebuilt PTX must match. The calling crate
    /// and `warpfold-device` always count.
    pub fn depends_on(mut self, root: impl Into<PathBuf>) -> Self {
        self.dependencies.push(root.into());
        self
    }

    /// Compiles the kernels for both tiers, and has cargo do so again when their sources change.
    /// If that fails, it ends the build with the compiler's errors.
    pub fn build(self) {
        in_script(|| self.try_build());
    }

    fn try_build(&self) -> Result<(), Error> {
        for variable in ["WARPFOLD_PTX"].iter().chain(&toolchain::VARIABLES) {
            println!("cargo::rerun-if-env-changed={variable}");
        }
        let (mode, root) = (Mode::from_env()?, path_from_cargo("CARGO_MANIFEST_DIR")?);
        let features = env::var("CARGO_CFG_FEATURE").unwrap_or_default();
        let mut sources = watch_sources(&self.dependencies)?.hash();
        if !features.is_empty() {
            sources = format!("{sources}+{features}");
        }
        let whole = Family { name: String::new(), sources };
        let prebuilt = self.prebuilt.as_ref().map(|folder| Prebuilt(root.join(folder)));
        if let Some(prebuilt) = prebuilt.as_ref().filter(|_| mode != Mode::Save) {
            if prebuilt.0.exists() {
                watch(&prebuilt.0);
            }
            if prebuilt.check(&whole).is_ok() && !toolchain::wants_rust_cuda() {
                return link(|tier| read(&prebuilt.archive("", tier)));
            }
        }
        if mode == Mode::Skip {
            return link(|_| Ok(Vec::new()));
        }

        let toolchain = Toolchain::find().map_err(|error| {
            Error(format!("{error}\nTo run on the emulator alone, set WARPFOLD_PTX=skip."))
        })?;
        if let Some(caution) = toolchain.caution() {
            println!("cargo::warning={caution}");
        }
        let build = shared_build_folder(&path_from_cargo("OUT_DIR")?);
        let job =
            Job { root: &root, features: Some(&features), build: &build, family: "", only: "" };
        let mut archives = Vec::new();
        for tier in Tier::ALL {
            let made = compile(&toolchain, tier, &job)?;
            made.sources.iter().for_each(|source| watch(source));
            archives.push(made.archive());
        }
        if let Some(prebuilt) = prebuilt.filter(|_| mode == Mode::Save) {
            prebuilt.save(&whole, &archives, &toolchain.version()?)?;
        }
        watch(&root.join("Cargo.toml"));
        link(|tier| Ok(archives[tier as usize].clone()))
    }
}

impl Mode {
    fn from_env() -> Result<Self, Error> {
        match env::var("WARPFOLD_PTX").unwrap_or_default().as_str() {
            "" => Ok(Self::Build),
            "save" => Ok(Self::Save),
            "skip" => Ok(Self::Skip),
            other => Err(Error(format!("WARPFOLD_PTX is {other:?}, not save or skip"))),
        }
    }
}

/// Builds the calling crate's kernel table on the PTX in `folder`, and never compiles any.
///
/// If a family's PTX is missing or stale, the crate still builds and runs on the emulator, and a
/// launch of one of that family's kernels on a GPU returns an error.
#[doc(hidden)]
pub fn use_prebuilt(folder: impl AsRef<Path>) {
    in_script(|| {
        let prebuilt = Prebuilt(path_from_cargo("CARGO_MANIFEST_DIR")?.join(folder));
        watch(&prebuilt.0);
        let mut families = watch_sources(&[])?.families();
        families.retain(|family| prebuilt.check(family).is_ok());
        link(|tier| {
            let archives = families.iter().map(|it| read(&prebuilt.archive(&it.name, tier)));
            Ok(archives.collect::<Result<Vec<_>, _>>()?.concat())
        })
    });
}

/// Runs `work`, unless the crate is being compiled for the GPU, as `work` itself has it be.
fn in_script(work: impl FnOnce() -> Result<(), Error>) {
    watch(Path::new("build.rs"));
    if env::var("CARGO_CFG_TARGET_ARCH").is_ok_and(|arch| arch == "nvptx64") {
        return;
    }
    if let Err(error) = work() {
        // Cargo shows what a script wrote only if it fails.
        eprintln!("error: {error}");
        process::exit(1);
    }
}

fn watch(path: &Path) {
    println!("cargo::rerun-if-changed={}", path.display());
}

/// The code of the calling crate, the device crate and `dependencies`, which are watched.
fn watch_sources(dependencies: &[PathBuf]) -> Result<Sources, Error> {
    let root = path_from_cargo("CARGO_MANIFEST_DIR")?;
    let mut others = vec![path_from_cargo("DEP_WARPFOLD_DEVICE_ROOT")?];
    others.extend(dependencies.iter().map(|dependency| root.join(dependency)));
    others.iter().chain([&root]).for_each(|root| watch(&root.join("src")));
    Sources::read(&root, &Vec::from_iter(others.iter().map(PathBuf::as_path)))
}

fn read(path: &Path) -> Result<Vec<u8>, Error> {
    fs::read(path).map_err(Error::at(path))
}

/// Gives the `kernels!` macro each tier's archive. No other PTX can get into the program.
fn link(archive: impl Fn(Tier) -> Result<Vec<u8>, Error>) -> Result<(), Error> {
    for (tier, variable) in
        [(Tier::Portable, "WARPFOLD_PTX_PORTABLE"), (Tier::Tuned, "WARPFOLD_PTX_TUNED")]
    {
        let path = path_from_cargo("OUT_DIR")?.join(tier.file_name());
        write_if_changed(&path, &archive(tier)?)?;
        println!("cargo::rustc-env={variable}={}", path.display());
    }
    Ok(())
}

/// `ptx` in cargo's target folder, so that all kernel crates and profiles share one build of `core`.
fn shared_build_folder(output: &Path) -> PathBuf {
    // `output` is `<profile>/build/<package>/out`, perhaps under a folder named after the target.
    let target = output.ancestors().skip(4).take(2).find(|path| path.join("CACHEDIR.TAG").exists());
    target.unwrap_or(output).join("ptx")
}

fn path_from_cargo(variable: &str) -> Result<PathBuf, Error> {
    env::var_os(variable).map(PathBuf::from).ok_or_else(|| {
        Error(format!("{variable} is not set: call this from the build.rs of a crate that depends on warpfold-device"))
    })
}
