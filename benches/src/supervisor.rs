//! Runs the rows in a child process, and starts another after a crash or a hang.
//!
//! A kernel that faults takes the process's CUDA context with it, and one that hangs cannot be
//! stopped from within.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{env, io, thread};

use anyhow::{Result, ensure};

use crate::message::Message;
use crate::options::{Mode, Options};
use crate::row::Row;
use crate::summary::Summary;
use crate::{table, tune};

pub fn run(options: &Options, rows: &[Row]) -> Result<()> {
    let (name, heading) = match options.mode {
        Mode::Tune => ("tune.tsv", tune::TSV_HEADING),
        Mode::Sweep => ("sweep.tsv", table::TSV_HEADING),
        _ => ("table.tsv", table::TSV_HEADING),
    };
    // Runs add to the file, so that several can share one folder.
    fs::create_dir_all(&options.out)?;
    let path = options.out.join(name);
    let mut records = File::options().create(true).append(true).open(&path)?;
    if records.metadata()?.len() == 0 {
        writeln!(records, "{heading}")?;
    }

    let mut summary = Summary::default();
    let (start, mut begun, mut failures) = (Instant::now(), 0, 0);
    while begun < rows.len() {
        let (first, mut in_row, mut last_words) = (begun, false, Vec::new());
        let (mut child, lines) = spawn(first)?;
        let ending = loop {
            let line = match lines.recv_timeout(Duration::from_secs(options.timeout)) {
                Ok(line) => line,
                Err(RecvTimeoutError::Disconnected) => break child.wait()?.to_string(),
                Err(RecvTimeoutError::Timeout) => {
                    child.kill()?;
                    child.wait()?;
                    break format!("no progress for {} s", options.timeout);
                }
            };
            match Message::parse(&line) {
                Some((Message::Begin, _)) => {
                    (begun, in_row, last_words) = (begun + 1, true, vec![])
                }
                Some((Message::End, _)) => in_row = false,
                Some((Message::Failed, text)) => {
                    println!("{} FAILED: {text}", rows[begun - 1].name);
                    (in_row, failures) = (false, failures + 1);
                }
                Some((Message::Line, text)) => println!("{text}"),
                Some((Message::Record, text)) => {
                    writeln!(records, "{text}")?;
                    summary.add(text);
                }
                None if line.trim().is_empty() => {}
                None => last_words.push(line),
            }
        };
        let last_words = last_words[last_words.len().saturating_sub(5)..].join("\n");
        ensure!(begun > first, "the rows cannot start ({ending})\n{last_words}");
        if in_row {
            println!("{} FAILED: {ending}\n{last_words}", rows[begun - 1].name);
            failures += 1;
        }
    }
    if options.mode == Mode::Sweep {
        print!("{}", summary.report(rows.len()));
    }
    println!("{} rows in {:.1?}, added to {}", rows.len(), start.elapsed(), path.display());
    ensure!(failures == 0, "{failures} rows failed");
    Ok(())
}

/// Starts a worker at row `first`. Its two outputs come as one stream of lines.
fn spawn(first: usize) -> Result<(Child, Receiver<String>)> {
    let (reader, writer) = io::pipe()?;
    let program = env::current_exe()?;
    let mut command = Command::new(&program);
    command.arg(format!("--worker={first}")).args(env::args_os().skip(1));
    // Criterion's own estimates and baselines. Without this it would run cargo to find a folder.
    if env::var_os("CRITERION_HOME").is_none() {
        command.env("CRITERION_HOME", program.with_file_name("criterion"));
    }
    // A backtrace would push the cause of a crash out of the few lines that are shown.
    command.env("RUST_BACKTRACE", "0");
    let child = command.stdout(writer.try_clone()?).stderr(writer).spawn()?;
    let (sender, lines) = mpsc::channel();
    thread::spawn(move || {
        let lines = BufReader::new(reader).split(b'\n').map_while(Result::ok);
        lines
            .map(|line| String::from_utf8_lossy(&line).into_owned())
            .try_for_each(|line| sender.send(line))
    });
    Ok((child, lines))
}
