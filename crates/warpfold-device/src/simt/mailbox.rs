//! Host memory, mapped for the GPU, in which kernels leave text: it outlives a kernel that traps.
#![allow(missing_docs, reason = "internal")]

/// Prints a line from a kernel, formatted as by `std::println!`.
///
/// The emulator prints it at once. From a GPU it reaches standard output at the next wait on a
/// stream, even if the kernel then panics. There a line is cut after 480 bytes, and lines beyond
/// 2,048 between two waits are counted and dropped.
#[macro_export]
macro_rules! println {
    ($($arguments:tt)+) => {
        $crate::internal::print_line(::core::format_args!($($arguments)+))
    };
}

/// How a module that has formatting code declares the address of the [`Mailbox`], the host's number
/// for its kernel, and a lock. The host fills in the first two before it loads the module.
pub const BLANK_ADDRESS: &str = "warpfold_mailbox[3] = {0, 0, 0}";

pub const LINES: u32 = 2048;
pub const TEXT_BYTES: u32 = 480;

/// Each word has one writer, the GPU or the host: their atomics need not exclude each other.
#[repr(C)]
pub struct Mailbox {
    /// The lines that kernels have begun. A line's ticket is its number, from 1.
    pub tickets: u32,
    pub dropped: u32,
    pub panic: Letter,
    pub lines: [Letter; LINES as usize],
}

/// One text. The place is free when `claimed` equals `freed`.
#[repr(C)]
pub struct Letter {
    /// The ticket of the thread that writes or last wrote here.
    pub claimed: u32,
    /// The ticket of the last text that was completed.
    pub ready: u32,
    /// The ticket of the last text that the host has read. The only word that the host writes.
    pub freed: u32,
    pub kernel: u32,
    pub block: u32,
    pub thread: u32,
    pub len: u32,
    pub text: [u8; TEXT_BYTES as usize],
}
