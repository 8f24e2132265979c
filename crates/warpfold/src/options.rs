//! Which device to open, and how.

use std::env;
use std::str::FromStr;

use crate::cards::emulated_card;
use crate::{Error, Result, Schedule};

/// What runs the kernels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Runtime {
    /// A GPU, through `cudarc`, which loads the driver at run time.
    Cudarc,
    /// A GPU, through `cust`. Needs the feature `cust`.
    Cust,
    /// The CPU, thread by thread. For tests and debugging: it is thousands of times slower.
    Emulator,
}

/// The instructions and tuning that kernels use. Float results depend on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Tier {
    /// For compute capability 7.5 and later.
    Portable,
    /// For compute capability 9.0 and later.
    Tuned,
}

/// The settings of [`Device::open`](crate::Device::open).
///
/// Parses from `gpu`, `gpu:N`, `cudarc`, `cudarc:N`, `cust`, `cust:N`, `emulator` and
/// `emulator:CARD`, where the card is `t4`, `a100`, `rtx4090`, `h100`, `b200` or `rtx5090`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DeviceOptions {
    /// What runs the kernels. `None` is a GPU if there is one, else the emulator.
    pub runtime: Option<Runtime>,
    /// Which GPU.
    pub ordinal: u32,
    /// The highest tier to use, if the card has it.
    pub tier: Tier,
    /// Whether memory comes from a pool, in stream order, if the card has pools. Without one,
    /// dropping a buffer waits for the card. CUDA's peer access and `cuIpcGetMemHandle` need it off.
    pub memory_pool: bool,
    /// The emulator's order of threads and blocks.
    pub schedule: Schedule,
    /// Whether the emulator checks each access to memory, and the order between streams. Turn this
    /// off for large inputs.
    pub emulator_checks: bool,
    /// The bytes of memory that the emulator has.
    pub emulator_memory: u64,
    /// The compute capability of the card that the emulator stands for, which decides its limits:
    /// those of a T4 (7.5), A100 (8.0), RTX 4090 (8.9), H100 (9.0), B200 (10.0) or RTX 5090 (12.0).
    pub emulator_compute_capability: (u32, u32),
}

impl Default for DeviceOptions {
    fn default() -> Self {
        Self {
            runtime: None,
            ordinal: 0,
            tier: Tier::Tuned,
            memory_pool: true,
            schedule: Schedule::default(),
            emulator_checks: true,
            emulator_memory: 16 << 30,
            emulator_compute_capability: (9, 0),
        }
    }
}

impl DeviceOptions {
    /// The defaults for one runtime.
    pub fn new(runtime: Runtime) -> Self {
        Self { runtime: Some(runtime), ..Self::default() }
    }

    /// The defaults, changed by `WARPFOLD_DEVICE` (a name that this type parses from),
    /// `WARPFOLD_TIER` (`portable` or `tuned`) and `WARPFOLD_SEED` (the emulator's seed).
    pub fn from_env() -> Result<Self> {
        match variable("WARPFOLD_DEVICE") {
            Some(name) => Self::parse("WARPFOLD_DEVICE", &name)?,
            None => Self::default(),
        }
        .with_env_settings()
    }

    /// The same device, with what `WARPFOLD_TIER` and `WARPFOLD_SEED` say, if they are set.
    ///
    /// ```
    /// let options = "emulator".parse::<warpfold::DeviceOptions>()?.with_env_settings()?;
    /// assert_eq!(options.runtime, Some(warpfold::Runtime::Emulator));
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn with_env_settings(self) -> Result<Self> {
        let mut options = self;
        options.tier = match variable("WARPFOLD_TIER").as_deref() {
            None => options.tier,
            Some("tuned") => Tier::Tuned,
            Some("portable") => Tier::Portable,
            Some(other) => {
                return Err(Error::invalid(
                    "WARPFOLD_TIER",
                    format!("is {other:?}, not portable or tuned"),
                ));
            }
        };
        if let Some(seed) = variable("WARPFOLD_SEED") {
            let not_a_number =
                |_| Error::invalid("WARPFOLD_SEED", format!("is {seed:?}, not a whole number"));
            options.schedule.seed = seed.parse().map_err(not_a_number)?;
        }
        Ok(options)
    }

    fn parse(argument: &'static str, name: &str) -> Result<Self> {
        let unknown = || {
            Error::invalid(
                argument,
                format!("is {name:?}, not gpu, gpu:N, cust, cust:N or emulator"),
            )
        };
        if let Some(card) = name.strip_prefix("emulator:") {
            let cards = "t4, a100, rtx4090, h100, b200 or rtx5090";
            let unknown =
                || Error::invalid(argument, format!("is {name:?}, whose card is not {cards}"));
            let emulator_compute_capability = emulated_card(card).ok_or_else(unknown)?;
            return Ok(Self { emulator_compute_capability, ..Self::new(Runtime::Emulator) });
        }
        let (runtime, ordinal) = match name.split_once(':').unwrap_or((name, "0")) {
            ("gpu" | "cudarc", ordinal) => (Runtime::Cudarc, ordinal),
            ("cust", ordinal) => (Runtime::Cust, ordinal),
            _ if name == "emulator" => (Runtime::Emulator, "0"),
            _ => return Err(unknown()),
        };
        Ok(Self { ordinal: ordinal.parse().map_err(|_| unknown())?, ..Self::new(runtime) })
    }
}

/// An environment variable, unless it is unset or empty.
fn variable(name: &str) -> Option<String> {
    env::var_os(name).filter(|value| !value.is_empty()).map(|value| value.display().to_string())
}

impl FromStr for DeviceOptions {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::parse("device", name)
    }
}
