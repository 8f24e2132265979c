//! `doctor`, the choice of device, and usage.

use crate::support::{Expect, warpfold};

#[test]
fn the_doctor_passes_a_working_device() {
    let report = warpfold("doctor").json();
    assert_eq!(report["ok"], true);
    for dtype in ["u32", "f64"] {
        assert_eq!(report["self_test"][dtype]["passed"], true);
    }
}

#[test]
fn without_a_gpu_the_doctor_advises_and_the_emulator_is_named() {
    let hidden = |words| {
        let mut command = warpfold(words);
        command.env_remove("WARPFOLD_DEVICE").env("CUDA_VISIBLE_DEVICES", "");
        command
    };
    let report = hidden("doctor").json();
    assert_eq!(report["device"], "emulator");
    assert!(report["gpus"][0]["advice"].as_str().unwrap().contains("nvidia-smi"));

    let (status, _, stderr) = hidden("scan --items 1 --type u8").finish();
    assert_eq!(
        (status, &*stderr),
        (0, "device: emulator (no GPU was found: see `warpfold doctor`)\n")
    );
    for words in ["doctor --device gpu", "demo --device gpu:0"] {
        let error = hidden(words).error();
        assert!(
            error.contains("no NVIDIA driver") || error.contains("there is no GPU 0"),
            "{error}"
        );
    }
}

#[test]
fn the_option_outranks_the_environment() {
    let error = warpfold("demo").env("WARPFOLD_DEVICE", "tpu").error();
    assert!(error.starts_with("WARPFOLD_DEVICE is \"tpu\""), "{error}");
    let report =
        warpfold("--device emulator scan --items 1 --type u8").env("WARPFOLD_DEVICE", "tpu").json();
    assert_eq!(report["device"], "emulator");
    let mut command = warpfold("--device emulator scan --items 1 --type u8");
    let error = command.env("WARPFOLD_DEVICE", "tpu").env("WARPFOLD_TIER", "fast").error();
    assert!(error.starts_with("WARPFOLD_TIER is \"fast\""), "{error}");
}

#[test]
fn bad_usage_exits_with_two() {
    for words in [
        "",
        "fold",
        "scan",
        "scan --items 5",
        "scan --items -5 --type u8",
        "scan --items 1e30 --type u8",
        "scan --items 5 --type u128",
        "scan --items 5 --type u8 --fill twos",
        "scan --items 5 --type u8 --op max",
        "scan in.npy",
        "scan in.npy --out out.npy --op argmin",
        "scan in.npy --out out.npy --type u8",
        "reduce in.npy --out out.npy --memory-budget lots",
        "doctor --device tpu",
    ] {
        let (status, stdout, stderr) = warpfold(words).finish();
        assert!(
            status == 2 && stdout.is_empty() && !stderr.is_empty(),
            "{words}: {status}: {stderr}"
        );
    }
}

#[test]
fn a_closed_pipe_is_not_a_panic() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = warpfold("scan --items 5 --type u8");
    assert!(command.stdout(writer.try_clone().unwrap()).stderr(writer).status().unwrap().success());
}
