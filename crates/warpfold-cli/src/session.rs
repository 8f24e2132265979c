//! What every subcommand shares: the device, the progress bar and the report.

use std::cell::Cell;
use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde_json::Value;
use warpfold::{Device, DeviceOptions, Stream, Streaming};
use warpfold_files::is_same_output;

use crate::number::parse_bytes;

#[derive(clap::Args)]
#[command(next_help_heading = "Options of every command")]
pub struct Settings {
    /// gpu, gpu:N or emulator [default: WARPFOLD_DEVICE, else a GPU if there is one]
    #[arg(long, global = true)]
    device: Option<DeviceOptions>,
    /// Prints the result as one JSON object
    #[arg(long, global = true)]
    json: bool,
    /// Makes the emulator check every access to memory, which is slower
    #[arg(long, global = true)]
    emulator_checks: bool,
}

impl Settings {
    pub fn device_options(&self) -> Result<DeviceOptions> {
        let named = self.device.clone();
        let mut options =
            named.map_or_else(DeviceOptions::from_env, DeviceOptions::with_env_settings)?;
        options.emulator_checks = self.emulator_checks;
        Ok(options)
    }

    fn shown<'a>(&self, text: &'a dyn Display, json: &'a Value) -> &'a dyn Display {
        if self.json { json } else { text }
    }

    /// Prints a result on standard output, in the form that was asked for.
    pub fn print(&self, text: impl Display, json: &Value) -> Result<()> {
        match writeln!(io::stdout(), "{}", self.shown(&text, json)) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            written => written.context("standard output"),
        }
    }
}

/// The option of every command that can stream.
#[derive(clap::Args)]
pub struct Budget {
    /// The most device memory to use, such as 500000000 or 2GiB; what does not fit is streamed
    #[arg(long, value_name = "BYTES", value_parser = parse_bytes)]
    pub memory_budget: Option<u64>,
}

impl Budget {
    pub fn streaming<'a>(&self, stream: &'a Stream) -> Streaming<'a> {
        let streaming = Streaming::new(stream);
        self.memory_budget.map_or(streaming, |bytes| streaming.memory_budget(bytes))
    }

    /// Does `work` in pieces, with a progress bar.
    pub fn stream<T>(&self, stream: &Stream, work: impl FnOnce(&Streaming) -> T) -> T {
        let bar = progress("streaming", 1);
        let report = |done, total| {
            bar.set_length(total);
            bar.set_position(done);
        };
        work(&self.streaming(stream).on_progress(&report))
    }
}

/// An open device.
pub struct Session<'a> {
    settings: &'a Settings,
    pub stream: Stream,
    /// Whether an output file is standard output, where nothing else may then go.
    stdout_is_taken: Cell<bool>,
}

impl<'a> Session<'a> {
    /// Opens the device, and names it on standard error.
    pub fn open(settings: &'a Settings) -> Result<Self> {
        let options = settings.device_options()?;
        let device = Device::open(&options)?;
        let fell_back = options.runtime.is_none() && device.info().ordinal.is_none();
        let why = match fell_back.then(Device::driver_stub) {
            Some(Some(stub)) => format!(" ({} is a stub: see `warpfold doctor`)", stub.display()),
            Some(None) => " (no GPU was found: see `warpfold doctor`)".to_owned(),
            None if options.emulator_checks && device.info().ordinal.is_some() => {
                " (--emulator-checks does nothing on a GPU: add `--device emulator`)".to_owned()
            }
            None => String::new(),
        };
        note(format_args!("device: {device}{why}"));
        Ok(Self { settings, stream: device.stream()?, stdout_is_taken: false.into() })
    }

    pub fn device(&self) -> &Device {
        self.stream.device()
    }

    /// Every output file's name passes through here before it is written.
    pub fn output<'p>(&self, path: &'p Path) -> &'p Path {
        if is_same_output(path, "/dev/stdout") && !is_same_output(path, "/dev/null") {
            self.stdout_is_taken.set(true);
        }
        path
    }

    /// Prints the result. The object `json` gains `device` and `peak_device_bytes`.
    pub fn report(&self, text: impl Display, mut json: Value) -> Result<()> {
        json["device"] = self.device().to_string().into();
        json["peak_device_bytes"] = self.device().memory()?.peak.into();
        if self.stdout_is_taken.get() {
            note(self.settings.shown(&text, &json));
            return Ok(());
        }
        self.settings.print(text, &json)
    }
}

/// Prints a line on standard error. Unlike `eprintln!`, it does not panic if that is closed.
pub fn note(line: impl Display) {
    _ = writeln!(io::stderr(), "{line}");
}

/// A bar on standard error, if that is a terminal. It vanishes when dropped.
pub fn progress(what: &'static str, total: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {percent:>3}%, {eta} left");
    ProgressBar::new(total)
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
        .with_message(what)
        .with_finish(ProgressFinish::AndClear)
}
