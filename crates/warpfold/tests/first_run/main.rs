//! What goes wrong on a first run names its cause. Each case runs in a process of its own, since
//! a process has one driver and one limit on its memory.
#![cfg(target_os = "linux")]

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

use warpfold::*;

/// A folder that holds the mock, under both of the driver's names.
fn mock_folder(name: &str) -> PathBuf {
    let root = Path::new(env!("CARGO_TARGET_TMPDIR"));
    static MOCK: LazyLock<PathBuf> = LazyLock::new(|| {
        let mock = Path::new(env!("CARGO_TARGET_TMPDIR")).join("mock_driver.so");
        let mut rustc = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()));
        rustc.args(["--edition=2024", "--crate-type=cdylib", "-Dwarnings", "-o"]).arg(&mock);
        assert!(rustc.arg("tests/first_run/mock_driver.rs").status().unwrap().success());
        mock
    });
    let folder = root.join(name);
    fs::create_dir_all(&folder).unwrap();
    for file in ["libcuda.so", "libcuda.so.1"] {
        fs::copy(&*MOCK, folder.join(file)).unwrap();
    }
    folder.canonicalize().unwrap()
}

/// What `work` gives in a new process of the calling test, which the shell line `setup` prepares.
/// That process is here too, and does the work.
fn in_child(setup: impl FnOnce() -> String, work: impl FnOnce() -> Result<String>) -> String {
    if env::var_os("FIRST_RUN_CHILD").is_some() {
        eprint!("{}", work().unwrap_or_else(|error| error.to_string()));
        std::process::exit(0);
    }
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("{} && exec \"$@\"", setup()), "sh"]).env("FIRST_RUN_CHILD", "1");
    shell.arg(env::current_exe().unwrap()).args(["--exact", "--nocapture"]);
    let output = shell.arg(std::thread::current().name().unwrap()).output().unwrap();
    String::from_utf8(output.stderr).unwrap()
}

/// The error of opening the mock's card and capturing a graph, when `failure` is its setting.
fn on_mock(folder: &str, failure: &str) -> String {
    let setup = || format!("export MOCK_FAILS={failure} LD_LIBRARY_PATH={:?}", mock_folder(folder));
    in_child(setup, || {
        // SAFETY: the graph has no calls.
        let graph = unsafe { Device::gpu(0)?.stream()?.capture(|_| Ok(())) }?;
        Ok(format!("{graph:?}"))
    })
}

#[test]
fn a_full_card_is_out_of_memory_whichever_function_finds_it() {
    for function in [
        "cuStreamCreate",
        "cuMemAlloc_v2",
        "cuStreamBeginCapture_v2",
        "cuGraphInstantiateWithFlags",
    ] {
        assert_eq!(
            on_mock("full", &format!("{function}=2")),
            "out of device memory: at least 501 bytes are needed, and 500 of 80000 are free"
        );
    }
    let no_context = on_mock("full", "cuDevicePrimaryCtxRetain=2");
    assert_eq!(
        no_context,
        "out of device memory: a device of 80000 bytes has none free for this process"
    );
}

#[test]
fn a_result_code_that_no_bindings_know_is_reported_as_it_is() {
    for code in [226, 721, 810, 4_000_000_000_u32] {
        let error = on_mock("codes", &format!("cuStreamCreate={code}"));
        assert!(
            error.starts_with(&format!("cuStreamCreate failed with code {code}: mocked")),
            "{error}"
        );
    }
}

#[test]
fn a_driver_that_needs_a_reboot_says_so() {
    let error = on_mock("mismatch", "cuInit=803");
    assert!(error.contains("reboot"), "{error}");
}

#[test]
fn a_stub_that_hides_a_driver_is_named_and_the_emulator_does_not_stand_in() {
    let setup = || {
        let (stubs, driver) = (mock_folder("stubs"), mock_folder("driver"));
        format!("export MOCK_FAILS=cuInit=34 LD_LIBRARY_PATH={stubs:?}:{driver:?}")
    };
    let error = in_child(setup, || Ok(Device::gpu_or_emulator()?.to_string()));
    assert!(error.contains("/stubs/libcuda.so is") && error.contains("LD_LIBRARY_PATH"), "{error}");
}

/// The figures of the error that `work` gives on the emulator in 200,000 KiB of address space.
fn figures_under_a_limit(work: impl FnOnce(&Stream) -> Result<()>) -> [u64; 3] {
    let output = in_child(
        || "ulimit -v 200000".to_owned(),
        || match work(&Device::emulator()?.stream()?) {
            Err(Error::OutOfMemory { needed, free, total }) => {
                Ok(format!("{needed} {free} {total}"))
            }
            other => Ok(format!("{other:?}")),
        },
    );
    let figures = output.split(' ').map(|word| word.parse().expect(&output));
    let [needed, free, total] = Vec::from_iter(figures).try_into().unwrap();
    assert!(0 < free && free < needed && free <= total && total <= 200_000 << 10, "{output}");
    [needed, free, total]
}

#[test]
fn a_host_with_no_room_for_the_emulators_threads_is_out_of_memory() {
    figures_under_a_limit(|stream| stream.filled(1 << 20, 7_u32).map(drop));
}

#[test]
fn a_host_with_no_room_for_a_buffer_gives_its_own_figures() {
    let [needed, ..] = figures_under_a_limit(|stream| stream.allocate::<u8>(1 << 30).map(drop));
    assert_eq!(needed, 1 << 30);
}

#[test]
fn a_setting_that_is_not_text_is_refused() {
    let setup = || r"export WARPFOLD_DEVICE=$(printf 'gpu\377')".to_owned();
    let error = in_child(setup, || Ok(format!("{:?}", DeviceOptions::from_env()?)));
    assert!(error.starts_with("WARPFOLD_DEVICE is \"gpu"), "{error}");
}
