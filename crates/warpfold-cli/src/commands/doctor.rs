//! `warpfold doctor`.

use anyhow::{Result, bail};
use serde_json::{Value, json};
use warpfold::{DType, Device, DeviceOptions, Error, Runtime, Stream};

use crate::closed_form::{ClosedForm, Fill};
use crate::generated::scan_and_check;
use crate::session::{Session, Settings};

/// Enough for many tiles, so that the test needs the look-back too.
const SELF_TEST_ITEMS: u64 = 200_003;

pub fn run(settings: &Settings) -> Result<()> {
    let mut lines = vec![format!("warpfold {}", env!("CARGO_PKG_VERSION"))];
    let mut report = json!({ "version": env!("CARGO_PKG_VERSION") });
    report["gpus"] = list_gpus(settings.device_options()?, &mut lines).into();

    let outcome = Session::open(settings).and_then(|session| {
        report["device"] = session.device().to_string().into();
        let mut failures = 0;
        for dtype in [DType::U32, DType::F64] {
            let label = format!("self-test in {dtype} on {}", session.device());
            report["self_test"][dtype.to_string()] = match self_test(&session.stream, dtype) {
                Ok(()) => {
                    lines.push(format!("{label}: passed"));
                    json!({ "passed": true })
                }
                Err(error) => {
                    failures += 1;
                    let mut failure = explain(&label, &error, &mut lines);
                    failure["passed"] = false.into();
                    failure
                }
            };
        }
        if failures > 0 {
            bail!("the self-test failed on {}", session.device());
        }
        Ok(())
    });
    report["ok"] = outcome.is_ok().into();
    settings.print(lines.join("\n"), &report)?;
    outcome
}

fn self_test(stream: &Stream, dtype: DType) -> Result<()> {
    let form = ClosedForm { fill: Fill::Index, input: dtype, output: dtype };
    scan_and_check(stream, SELF_TEST_ITEMS, form)?.verdict()
}

/// Every card, or the reason that there is none.
fn list_gpus(mut options: DeviceOptions, lines: &mut Vec<String>) -> Vec<Value> {
    if options.runtime != Some(Runtime::Cust) {
        options.runtime = Some(Runtime::Cudarc);
    }
    options.ordinal = u32::MAX;
    let count = match Device::open(&options) {
        Err(Error::NoSuchGpu { count, .. }) => count.max(1),
        // The first card will give the reason.
        _ => 1,
    };
    let describe = |ordinal| {
        options.ordinal = ordinal;
        let label = format!("gpu:{ordinal}");
        let mut gpu =
            describe_gpu(&options, lines).unwrap_or_else(|error| explain(&label, &error, lines));
        gpu["ordinal"] = ordinal.into();
        gpu
    };
    (0..count).map(describe).collect()
}

fn describe_gpu(options: &DeviceOptions, lines: &mut Vec<String>) -> Result<Value> {
    let device = Device::open(options)?;
    let (info, memory) = (device.info(), device.memory()?);
    let version = |(major, minor)| format!("{major}.{minor}");
    let (capability, driver) = (version(info.compute_capability), info.driver_version.map(version));
    let (tier, gib) =
        (format!("{:?}", info.tier).to_lowercase(), |bytes| bytes as f64 / f64::from(1 << 30));
    lines.push(format!(
        "{device}: compute capability {capability}, driver for CUDA {}, {:.1} of {:.1} GiB free, {tier} tier",
        driver.as_deref().unwrap_or("unknown"),
        gib(memory.free),
        gib(memory.total),
    ));
    Ok(json!({
        "name": info.name,
        "compute_capability": capability,
        "driver_cuda_version": driver,
        "free_bytes": memory.free,
        "total_bytes": memory.total,
        "tier": tier,
    }))
}

fn explain(label: &str, error: &anyhow::Error, lines: &mut Vec<String>) -> Value {
    let mut advice = advice(error.downcast_ref()).to_owned();
    if let (Some(Error::NoDriver), Some(stub)) = (error.downcast_ref(), Device::driver_stub()) {
        let stub = stub.display();
        advice = format!(
            "{stub} is the CUDA toolkit's stub, not a driver: take its folder out of LD_LIBRARY_PATH. {advice}"
        );
    }
    lines.push(format!("{label}: {error:#}\n  {advice}"));
    json!({ "error": format!("{error:#}"), "advice": advice })
}

fn advice(error: Option<&Error>) -> &'static str {
    match error {
        Some(Error::NoDriver) => {
            "See that `nvidia-smi` works, and start a container with `--gpus all`. No CUDA toolkit is needed."
        }
        Some(Error::StubDriver { .. }) => {
            "A driver is installed. Run with `env -u LD_LIBRARY_PATH` to see; if the stub is still found, look in /etc/ld.so.conf.d."
        }
        Some(Error::NoSuchGpu { .. }) => "See that `nvidia-smi -L` lists the card.",
        Some(Error::DriverTooOld { .. }) => {
            "Install driver 470 or later; the tuned tier needs 525."
        }
        Some(Error::CardTooOld { .. }) => {
            "Choose another card with `--device gpu:N`, or `--device emulator`."
        }
        Some(Error::OutOfMemory { .. }) => {
            "`nvidia-smi` lists the programs that hold a card's memory. The emulator uses the host's: see `ulimit -v`."
        }
        Some(Error::StalePtx { .. }) => "Run `cargo xtask ptx`, and build again.",
        Some(Error::Driver { .. }) => {
            "If `nvidia-smi` fails too, reinstall the driver and reboot. Otherwise try WARPFOLD_TIER=portable."
        }
        _ => "Try WARPFOLD_TIER=portable and another card, and report this output as a bug.",
    }
}
