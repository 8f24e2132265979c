//! PyTorch as a peer. It runs in a process of its own: `peers/pytorch.py` is the other side.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;

use anyhow::{Context, Result};
use libloading::library_filename;

use crate::message::Message;
use crate::options::Options;

/// It ends when its input does, with this process. None if it was not wanted, or has failed.
static SERVER: Mutex<Option<std::io::Result<Child>>> = Mutex::new(None);

/// Starts it early, since it takes seconds to load.
pub fn start(options: &Options) {
    if options.smoke || !options.mode.times_peers() {
        return;
    }
    let mut python = Command::new(std::env::var_os("WARPFOLD_TORCH").unwrap_or("python3".into()));
    python.args(["-c", include_str!("../peers/pytorch.py")]);
    python.arg(options.peers.join(library_filename("support")));
    let child = python.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
    *SERVER.lock().expect("no row has panicked") = Some(child);
}

/// The seconds that PyTorch takes for `request`. If there is no PyTorch, that is said once.
pub fn time(request: &str) -> Result<Option<f64>> {
    let mut server = SERVER.lock().expect("no row has panicked");
    let Some(child) = server.as_mut() else { return Ok(None) };
    let Some(answer) = child.as_mut().ok().and_then(|child| ask(child, request)) else {
        Message::Line.send("(PyTorch is left out: name a Python that has it in WARPFOLD_TORCH)");
        *server = None;
        return Ok(None);
    };
    answer.trim().parse().map(Some).with_context(|| format!("PyTorch: {answer}"))
}

fn ask(child: &mut Child, request: &str) -> Option<String> {
    writeln!(child.stdin.as_mut()?, "{request}").ok()?;
    BufReader::new(child.stdout.as_mut()?).lines().next()?.ok()
}
