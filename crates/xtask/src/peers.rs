//! Builds the benchmarks' CUDA C++ peers, against the newest CUB and cuSPARSE.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::shell::{command, in_parallel, root, run, target};
use crate::{scripts, tools};

/// The toolkit's own are older. This `cuda-cccl` has CUB 3.6.
const CUB: &str = "cuda-cccl==1.2.1";
const CUSPARSE: &str = "nvidia-cusparse==12.9.8.2 nvidia-nvjitlink==13.5.79";

/// What each file of `peers/typed` is compiled for: `TYPES` in the benchmarks' `job.rs`.
const TYPES: [&str; 9] = ["u8", "i16", "i32", "u32", "i64", "f16", "bf16", "f32", "f64"];

const NVCC_OPTIONS: &str = "-std=c++17 -O3 -gencode arch=compute_90,code=[sm_90,compute_90] \
    --compress-mode size -Werror all-warnings \
    -Xcompiler -fPIC,-fvisibility=hidden,-Wall,-Wextra,-Werror";

struct Compiler {
    cuda: PathBuf,
    cub: PathBuf,
    cusparse: PathBuf,
}

impl Compiler {
    fn new() -> Result<Self> {
        Ok(Self {
            cuda: tools::cuda()?,
            cub: scripts::wheels(CUB)?.join("cuda/cccl/headers/include"),
            cusparse: scripts::wheels(CUSPARSE)?.join("nvidia/cu13"),
        })
    }

    fn nvcc(&self, source: &Path, item: Option<&str>) -> Command {
        let mut nvcc = command(self.cuda.join("bin/nvcc"));
        nvcc.arg("-I").arg(&self.cub).arg("-I").arg(self.cusparse.join("include"));
        nvcc.args(NVCC_OPTIONS.split_whitespace()).args(item.map(|item| format!("-DITEM={item}")));
        nvcc.arg(source);
        nvcc
    }

    fn link(&self, source: &Path, item: Option<&str>, library: &Path) -> Result<()> {
        // Under another name at first, so that an interrupted build never looks fresh.
        let (mut nvcc, partial) = (self.nvcc(source, item), library.with_extension("partial"));
        let mut search = Vec::new();
        if fs::read_to_string(source)?.contains("<cusparse.h>") {
            nvcc.args(["-Xlinker", "-l:libcusparse.so.12"]);
            search.push(self.cusparse.join("lib"));
        }
        search.push(self.cuda.join("lib"));
        for folder in search {
            nvcc.arg("-L").arg(&folder).arg("-Xlinker").arg(format!("-rpath={}", folder.display()));
        }
        nvcc.args("-shared -cudart shared -Xlinker -s,--no-undefined -o".split(' '));
        run(nvcc.arg(&partial))?;
        Ok(fs::rename(partial, library)?)
    }
}

/// Compiles each peer that has changed, and returns all their libraries.
pub fn build() -> Result<Vec<PathBuf>> {
    let (compiler, folder, headers) = (Compiler::new()?, target().join("peers"), files("cuh")?);
    fs::create_dir_all(&folder)?;
    let modified = |path: &Path| fs::metadata(path).and_then(|file| file.modified()).ok();
    let shared = [&headers[..], &[compiler.cub.clone(), compiler.cusparse.clone()]].concat();
    in_parallel(&units(&TYPES)?, |(source, item)| {
        let name = source.file_stem().context("a source has a name")?.display();
        let name = item.map_or(name.to_string(), |item| format!("{name}_{item}"));
        let library = folder.join(format!("lib{name}.so"));
        if shared.iter().chain([source]).any(|input| modified(input) >= modified(&library)) {
            eprintln!("Compiling {name}");
            compiler.link(source, *item, &library)?;
        }
        Ok(library)
    })
}

/// Checks the peers' format, and that they compile with no warning, for the most awkward item type.
pub fn lint() -> Result<()> {
    let prefix = tools::conda("clang-format-22", "clang-format=22.1.6")?;
    let mut format = command(prefix.join("bin/clang-format"));
    run(format.args(["--dry-run", "--Werror"]).args(files("cu")?).args(files("cuh")?))?;
    let compiler = Compiler::new()?;
    let check = "-fdevice-syntax-only -Xcompiler -fsyntax-only -c -o /dev/null";
    let check =
        |(source, item): &(PathBuf, _)| run(compiler.nvcc(source, *item).args(check.split(' ')));
    in_parallel(&units(&["bf16"])?, check).map(drop)
}

/// Each source, and each typed one with each of `types`.
fn units(types: &[&'static str]) -> Result<Vec<(PathBuf, Option<&'static str>)>> {
    let mut units = Vec::new();
    for source in files("cu")? {
        if source.parent().is_some_and(|folder| folder.ends_with("typed")) {
            units.extend(types.iter().map(|&item| (source.clone(), Some(item))));
        } else {
            units.push((source, None));
        }
    }
    Ok(units)
}

fn files(extension: &str) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for folder in ["benches/peers/typed", "benches/peers"] {
        for entry in fs::read_dir(root().join(folder))? {
            paths.push(entry?.path());
        }
    }
    paths.retain(|path| path.extension().is_some_and(|found| found == extension));
    paths.sort();
    Ok(paths)
}
