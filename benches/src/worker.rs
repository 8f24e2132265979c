//! Runs rows, and tells the supervisor how they went.

use anyhow::{Context, Result};
use warpfold::{Device, Error};

use crate::bench::Bench;
use crate::message::Message;
use crate::options::{Mode, Options};
use crate::row::{Outcome, Row};
use crate::{table, torch};

/// Whatever is timed just after a row of 40 GB takes 15% longer, so a pause follows a row of more than this.
const VAST_BYTES: u64 = 16 << 30;
const PAUSE: std::time::Duration = std::time::Duration::from_secs(1);

/// Runs `rows` until they end or the GPU's context is lost.
pub fn run(options: &Options, rows: &[Row]) -> Result<()> {
    torch::start(options);
    let device = options.device(None)?;
    let copy = Bench::new(options, &device, "copy")?.copy_rate().context("timing a copy")?;
    let (tier, gigabytes) = (device.info().tier, copy / 1e9);
    Message::Line.send(format!("{device}, {tier:?} tier: a copy moves {gigabytes:.0} GB/s"));
    if options.mode == Mode::Table {
        Message::Line.send(table::heading());
    }
    for row in rows {
        Message::Begin.send("");
        match run_row(options, &device, row) {
            Ok(None) => {}
            Ok(Some(outcome)) => {
                let cells = table::cells(row, &outcome, copy);
                let peer = outcome.peer.as_ref().map_or("-", |(name, _)| name);
                if options.mode == Mode::Table {
                    Message::Line.send(table::line(&cells));
                }
                Message::Record
                    .send(format!("{}\t{peer}\t{gigabytes:.0}\t{device}", cells.join("\t")));
                if outcome.bytes as u64 > VAST_BYTES {
                    device.release_memory();
                    std::thread::sleep(PAUSE);
                }
            }
            Err(error) if matches!(error.downcast_ref(), Some(Error::OutOfMemory { .. })) => {
                Message::Line.send(format!("{} skipped: {error:#}", row.name));
            }
            Err(error) => {
                Message::Failed.send(format!("{error:#}"));
                device.stream()?.synchronize()?;
                continue;
            }
        }
        Message::End.send("");
    }
    Ok(())
}

/// Runs `rows` in this process, where a profiler sees them.
pub fn once(options: &Options, rows: &[Row]) -> Result<()> {
    let device = options.device(None)?;
    for row in rows {
        run_row(options, &device, row).with_context(|| row.name.clone())?;
        println!("{} ran on {device}", row.name);
    }
    Ok(())
}

fn run_row(options: &Options, device: &Device, row: &Row) -> Result<Option<Outcome>> {
    let device = if row.tier.is_some() { &options.device(row.tier)? } else { device };
    (row.body)(&Bench::new(options, device, &row.name)?)
}
