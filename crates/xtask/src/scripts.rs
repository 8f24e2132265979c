//! The Python environment, and the lints of the workspace's Python and shell files.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::shell::{command, root, run, target};
use crate::tools;

const REQUIREMENTS: &str = ".ci/requirements.txt";

/// The folder of programs of a Python environment that holds [`REQUIREMENTS`].
pub fn python_tools() -> Result<PathBuf> {
    let (environment, wanted) =
        (tools::cache()?.join("python"), fs::read_to_string(root().join(REQUIREMENTS))?);
    let _lock = tools::lock("python")?;
    let (programs, stamp) = (environment.join("bin"), environment.join("requirements.txt"));
    if programs.join("python").exists()
        && fs::read_to_string(&stamp).is_ok_and(|installed| installed == wanted)
    {
        return Ok(programs);
    }
    let packages = Vec::from_iter(wanted.lines().filter(|line| !line.starts_with('#'))).join(" ");
    eprintln!("Installing {packages} with pip into {}", environment.display());
    let create = |python: &Path| {
        run(command(python).args(["-c", "import sys; sys.exit(sys.version_info < (3, 11))"]))?;
        run(command(python).args(["-m", "venv", "--clear"]).arg(&environment))
    };
    create(Path::new("python3"))
        .or_else(|_| create(&tools::conda("python-3.11", "python=3.11")?.join("bin/python")))
        .context("Python 3.11 or later, with its venv module, is needed")?;
    let install = [
        "-m",
        "pip",
        "install",
        "--quiet",
        "--disable-pip-version-check",
        "--requirement",
        REQUIREMENTS,
    ];
    run(command(programs.join("python")).args(install))?;
    fs::write(stamp, wanted)?;
    Ok(programs)
}

/// A folder that holds the files of PyPI's `packages`, and of none that they depend on.
pub fn wheels(packages: &str) -> Result<PathBuf> {
    let first = packages.split(' ').next().unwrap_or_default().replace("==", "-");
    let (_lock, folder) = (tools::lock("wheels")?, tools::cache()?.join(first));
    if !folder.exists() {
        eprintln!("Installing {packages} with pip into {}", folder.display());
        let partial = tools::cache()?.join("wheels-partial");
        _ = fs::remove_dir_all(&partial);
        let mut pip = command(python_tools()?.join("python"));
        pip.args(
            "-m pip install --quiet --disable-pip-version-check --no-deps --target".split(' '),
        );
        run(pip.arg(&partial).args(packages.split(' ')))?;
        fs::rename(partial, &folder)?;
    }
    Ok(folder)
}

/// Runs ruff and mypy on every Python file, and shellcheck on every shell script.
pub fn lint() -> Result<()> {
    let (programs, mut files) = (python_tools()?, Vec::new());
    collect_sources(root(), &mut files)?;
    let python: Vec<_> = files.iter().filter(|file| is_written_in(file, "py", "python3")).collect();
    let shell: Vec<_> = files.iter().filter(|file| is_written_in(file, "sh", "sh")).collect();
    ensure!(!python.is_empty() && !shell.is_empty(), "the Python or shell files were not found");
    let tool = |name: &str, words: &str| {
        let mut tool = command(programs.join(name));
        tool.args(words.split_whitespace()).env("MYPY_CACHE_DIR", target().join("mypy"));
        tool
    };
    run(tool("ruff", "format --no-cache --check").args(&python))?;
    run(tool("ruff", "check --no-cache --extend-select ANN,B,I,SIM,UP --ignore ANN401")
        .args(&python))?;
    run(tool("mypy", "--strict").args(&python))?;
    run(tool("shellcheck", "").args(&shell))
}

/// Every file under `folder` that is not built or hidden.
fn collect_sources(folder: &Path, files: &mut Vec<PathBuf>) -> Result<()> {
    for entry in fs::read_dir(folder)? {
        let (entry, built) = (entry?, ["target", "gpu-bundle"]);
        let (name, kind) = (entry.file_name().to_string_lossy().into_owned(), entry.file_type()?);
        if kind.is_file() {
            files.push(entry.path());
        } else if kind.is_dir()
            && (name == ".ci" || !(name.starts_with('.') || built.contains(&&*name)))
        {
            collect_sources(&entry.path(), files)?;
        }
    }
    Ok(())
}

/// Whether `file` has the `extension`, or a `#!` line that ends with `interpreter`.
fn is_written_in(file: &Path, extension: &str, interpreter: &str) -> bool {
    let mut start = [0; 64];
    let read = fs::File::open(file).and_then(|mut file| file.read(&mut start)).unwrap_or(0);
    let line = start[..read].split(|&byte| byte == b'\n').next().unwrap_or_default();
    file.extension().is_some_and(|own| own == extension)
        || (line.starts_with(b"#!/") && line.ends_with(interpreter.as_bytes()))
}
