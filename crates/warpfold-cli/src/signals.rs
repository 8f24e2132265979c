//! A command that a signal ends leaves no unfinished output.

use std::{io, mem, ptr, thread};

use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

/// Removes unfinished outputs at a signal, and then lets it end the process as it would have.
pub fn clean_up_on_ending() -> io::Result<()> {
    // Under `nohup`, or in the background of a script, some are meant to be ignored.
    let ending = [SIGHUP, SIGINT, SIGQUIT, SIGTERM].into_iter().filter(|&it| !is_ignored(it));
    let mut signals = Signals::new(ending)?;
    let watch = move || {
        for signal in &mut signals {
            warpfold_files::abandon_outputs();
            _ = emulate_default_handler(signal);
        }
    };
    thread::Builder::new().stack_size(1 << 16).spawn(watch).map(drop)
}

fn is_ignored(signal: i32) -> bool {
    // SAFETY: zeros are a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}
