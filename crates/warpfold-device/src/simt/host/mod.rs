//! The instructions of a GPU, as calls into an emulator.
#![allow(missing_docs, reason = "internal")]

mod atomic;
pub(crate) mod float;
pub(crate) mod holes;
mod memory;
mod threads;

use core::cell::Cell;
use core::panic::Location;

pub(crate) use atomic::*;
pub(crate) use holes::{hole, hole_registers, set_hole_registers};
pub(crate) use memory::*;
pub(crate) use threads::*;

/// What an access does to memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
    Atomic,
}

/// An instruction that all lanes of a warp execute together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Collective {
    Shuffle,
    Ballot,
    Sync,
}

/// What an emulator does for the thread that is running.
pub trait Machine {
    /// Checks an access to global memory, and does not return if it is wrong.
    fn check_global(&self, address: u64, bytes: usize, align: usize, access: Access);
    /// Checks an access to shared memory, and does not return if it is wrong.
    fn check_shared(&self, address: u32, bytes: usize, align: usize, access: Access);
    /// Hands in `bytes` bytes and waits for the warp. Returns those of all lanes, end to end,
    /// valid until this lane's next collective.
    ///
    /// # Safety
    /// `value` points to `bytes` bytes.
    unsafe fn gather(&self, collective: Collective, value: *const u8, bytes: usize) -> *const u8;
    fn sync_block(&self, at: &'static Location<'static>);
    fn copy_async(&self, to: u32, from: u64, bytes: usize);
    fn wait_for_copies(&self);
    /// The thread waits for another.
    fn pause(&self);
    /// The thread changed memory that others may be waiting on.
    fn published(&self);
    /// The thread looks at an atomic word and leaves it as it is: perhaps it is waiting.
    fn polled(&self, address: u64);
    fn probe(&self, name: &'static str, value: u64);
}

/// The thread that is running.
pub struct Thread {
    pub thread_index: u32,
    pub thread_count: u32,
    pub block_index: u32,
    pub block_count: u32,
    pub shared: *mut u8,
    pub checks: bool,
    pub async_copy: bool,
    pub machine: *const dyn Machine,
}

std::thread_local! {
    static RUNNING: Cell<*const Thread> = const { Cell::new(core::ptr::null()) };
}

/// Makes `thread` the one that device code on this OS thread runs as; null for none.
///
/// # Safety
/// It and its pointers stay valid until the next call.
#[inline]
pub unsafe fn switch_to(thread: *const Thread) {
    RUNNING.set(thread);
}

/// Whether this OS thread is running device code.
pub fn is_running() -> bool {
    !RUNNING.get().is_null()
}

#[inline]
fn running() -> &'static Thread {
    // SAFETY: the promise of `switch_to`; no caller keeps the reference beyond its own thread.
    unsafe { RUNNING.get().as_ref() }.expect("device code runs only inside a launch")
}

#[inline]
fn machine() -> &'static dyn Machine {
    // SAFETY: the promise of `switch_to`.
    unsafe { &*running().machine }
}

#[inline]
pub(crate) fn f16_to_f32(bits: u16) -> f32 {
    half::f16::from_bits(bits).to_f32()
}

#[inline]
pub(crate) fn f32_to_f16(value: f32) -> u16 {
    half::f16::from_f32(value).to_bits()
}

/// Prints a line at once.
pub fn print_line(line: core::fmt::Arguments) {
    std::println!("{line}");
}

pub(crate) fn probe(name: &'static str, value: u64) {
    machine().probe(name, value);
}

#[inline]
pub(crate) fn keep_rolled() {}

#[inline]
pub(crate) fn limit_registers<const MOST: u32>() {}
