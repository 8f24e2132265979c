//! The command line.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, Parser, ValueEnum};
use warpfold::{Device, DeviceOptions, Runtime, Tier};

/// Times warpfold beside its peers.
#[derive(Parser)]
#[command(args_override_self = true)]
pub struct Options {
    pub mode: Mode,
    /// Only the rows with one of these at the start of their name, or after a slash in it
    pub rows: Vec<String>,
    /// Take the cases that this seed draws, in place of the fixed rows
    #[arg(long, required_if_eq("mode", "sweep"))]
    pub seed: Option<u64>,
    /// How many cases to draw, of those that match
    #[arg(long, default_value_t = 200, requires = "seed")]
    pub cases: usize,
    /// The tier, for rows that do not name one [default: WARPFOLD_TIER, else tuned]
    #[arg(long, value_parser = ["tuned", "portable"])]
    pub tier: Option<String>,
    /// Run only warpfold's side, tiny and on the emulator, to see that the rows work
    #[arg(long)]
    pub smoke: bool,
    /// The folder of the libraries built from benches/peers
    #[arg(long, default_value = "target/peers")]
    pub peers: PathBuf,
    /// The folder that table.tsv, sweep.tsv or tune.tsv is written to
    #[arg(long, default_value = "target/bench")]
    pub out: PathBuf,
    /// Give a row up after this many seconds without progress
    #[arg(long, default_value_t = 20)]
    pub timeout: u64,
    /// Be the supervisor's child, and start at this row
    #[arg(long, hide = true)]
    pub worker: Option<usize>,
    #[command(flatten)]
    pub grid: Grid,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Mode {
    /// Time each row beside its peer and a copy
    Table,
    /// Time cases drawn from a seed, and print the worst first
    Sweep,
    /// Time each row under a grid of tunings
    Tune,
    /// Make each row's own call twice, for a profiler
    Once,
    /// Print the rows' names
    List,
    #[value(hide = true)]
    FirstCall,
}

impl Mode {
    pub fn times_peers(self) -> bool {
        matches!(self, Self::Table | Self::Sweep)
    }
}

/// The values to try for the fields of `Tuning`.
#[derive(Args)]
#[command(next_help_heading = "The grid of tune (lists with commas)")]
pub struct Grid {
    /// Threads in a block
    #[arg(long, value_delimiter = ',', default_value = "128,256,512")]
    pub threads: Vec<u32>,
    /// Shared memory of a block, in KiB
    #[arg(long, value_delimiter = ',', default_value = "16,24,32,44,56,74,112")]
    pub shared_kib: Vec<u32>,
    /// Tiles that a short input is spread over
    #[arg(long, value_delimiter = ',')]
    pub min_tiles: Vec<u32>,
    /// The most items that a thread takes
    #[arg(long, value_delimiter = ',', alias = "max-items-per-thread")]
    pub max_items: Vec<u32>,
    /// How far ahead tiles prefetch, in bytes
    #[arg(long, value_delimiter = ',')]
    pub prefetch_bytes: Vec<u32>,
    /// Tiles in a group of the look-back
    #[arg(long, value_delimiter = ',')]
    pub group_tiles: Vec<u32>,
}

impl Options {
    /// Opens the device to measure: never the emulator, except for a smoke test.
    pub fn device(&self, tier: Option<Tier>) -> Result<Device> {
        let mut device = DeviceOptions::from_env()?;
        device.runtime = Some(if self.smoke { Runtime::Emulator } else { Runtime::Cudarc });
        let named = |name: &str| if name == "portable" { Tier::Portable } else { Tier::Tuned };
        device.tier = tier.or(self.tier.as_deref().map(named)).unwrap_or(device.tier);
        Ok(Device::open(&device)?)
    }
}
