//! The host's side of printing and panics on a GPU.

use std::ptr::NonNull;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Acquire, Release};

use warpfold_device::internal::mailbox::{self, BLANK_ADDRESS, LINES, Letter, TEXT_BYTES};
use warpfold_emulator::internal::gpu_panic;

use super::driver::{Driver, result_of};
use crate::{Diagnostic, Result};

const PORTABLE_AND_MAPPED: u32 = 1 | 2;

/// Page-locked host memory that kernels write text to.
pub struct Mailbox {
    memory: NonNull<mailbox::Mailbox>,
    device_address: u64,
    /// The kernels that have the address, by their number.
    kernels: Vec<&'static str>,
    /// The lines that have been printed, and those that have been reported as dropped.
    printed: u32,
    dropped: u32,
}

// SAFETY: the memory belongs to this value, and to no thread.
unsafe impl Send for Mailbox {}

/// A word of the mailbox, which a GPU may be writing.
macro_rules! word {
    ($place:expr) => {
        // SAFETY: the mailbox is live, and its words are aligned and only accessed atomically.
        unsafe { AtomicU32::from_ptr(&raw mut $place) }
    };
}

impl Mailbox {
    /// Whether a module can print or report a panic.
    pub fn is_needed_by(ptx: &str) -> bool {
        ptx.contains(BLANK_ADDRESS)
    }

    /// The context is current.
    pub fn new<D: Driver>() -> Result<Self> {
        let bytes = size_of::<mailbox::Mailbox>();
        let mut memory = std::ptr::null_mut();
        // SAFETY: the results are locals, and the allocation has `bytes` bytes.
        let device_address = unsafe {
            D::cuMemHostAlloc(&raw mut memory, bytes, PORTABLE_AND_MAPPED)?;
            memory.write_bytes(0, bytes);
            result_of(|address| D::cuMemHostGetDevicePointer_v2(address, memory, 0))
                .inspect_err(|_| _ = D::cuMemFreeHost(memory))?
        };
        let memory = NonNull::new(memory.cast()).expect("the allocation succeeded");
        Ok(Self { memory, device_address, kernels: Vec::new(), printed: 0, dropped: 0 })
    }

    /// The module of `kernel`, with this mailbox's address filled in.
    pub fn address(&mut self, kernel: &'static str, ptx: &str) -> String {
        let words = format!("{{{}, {}, 0}}", self.device_address, self.kernels.len());
        self.kernels.push(kernel);
        ptx.replacen(BLANK_ADDRESS, &BLANK_ADDRESS.replace("{0, 0, 0}", &words), 1)
    }

    /// Prints the lines that are complete, in the order in which they were begun.
    pub fn print(&mut self) {
        let mailbox = self.memory.as_ptr();
        let dropped = word!((*mailbox).dropped).load(Acquire);
        if word!((*mailbox).tickets).load(Acquire) != self.printed.wrapping_add(dropped) {
            let mut lines = Vec::from_iter((0..LINES as usize).filter_map(|index| {
                // SAFETY: the mailbox is live, and the index is within its lines.
                unsafe { take(&raw mut (*mailbox).lines[index]) }
            }));
            lines.sort();
            lines.iter().for_each(|(_, line)| println!("{line}"));
            self.printed = self.printed.wrapping_add(lines.len() as u32);
        }
        let more = dropped.wrapping_sub(std::mem::replace(&mut self.dropped, dropped));
        if more > 0 {
            eprintln!("warpfold: {more} more lines were dropped: {LINES} fit between two waits");
        }
    }

    /// The first panic, if there was one.
    pub fn panic(&self) -> Option<Diagnostic> {
        // SAFETY: the mailbox is live.
        let letter = unsafe { &raw mut (*self.memory.as_ptr()).panic };
        if word!((*letter).len).load(Acquire) == 0 {
            return None;
        }
        let kernel = self.kernels.get(word!((*letter).kernel).load(Acquire) as usize)?;
        let (block, thread) = (word!((*letter).block), word!((*letter).thread));
        // SAFETY: the mailbox is live.
        let text = unsafe { text(letter) };
        Some(gpu_panic(kernel, block.load(Acquire), thread.load(Acquire), &text))
    }
}

/// The ticket and text of a line that is complete and unread, whose place is then freed.
///
/// # Safety
/// The letter is part of a live mailbox.
unsafe fn take(letter: *mut Letter) -> Option<(u32, String)> {
    let (ticket, freed) = (word!((*letter).ready).load(Acquire), word!((*letter).freed));
    (ticket != freed.load(Acquire)).then(|| {
        // SAFETY: the caller's promise.
        let text = unsafe { text(letter) };
        freed.store(ticket, Release);
        (ticket, text)
    })
}

/// # Safety
/// The letter is part of a live mailbox.
unsafe fn text(letter: *mut Letter) -> String {
    let len = word!((*letter).len).load(Acquire).min(TEXT_BYTES);
    // SAFETY: the caller's promise; any bytes will do.
    let bytes = unsafe { (&raw const (*letter).text).read_volatile() };
    String::from_utf8_lossy(&bytes[..len as usize]).into_owned()
}
