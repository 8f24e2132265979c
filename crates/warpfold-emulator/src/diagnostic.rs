//! What the emulator reports.

use std::fmt;

/// The kinds of mistake that the emulator finds in a kernel. A GPU reports only a panic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DiagnosticKind {
    /// An access outside the call's arguments or the block's shared memory, or a write to an input.
    OutOfBounds,
    /// An access whose address is not a multiple of its width.
    Misaligned,
    /// A read of shared memory that nothing has written.
    UnwrittenRead,
    /// Two threads touch the same shared memory, one of them writing, with no barrier between.
    Race,
    /// Threads that must meet at one barrier, shuffle or vote do not.
    DivergentBarrier,
    /// Every resident thread waits, and none can go on.
    Deadlock,
    /// The kernel panicked.
    Panic,
}

/// A mistake in a kernel, and how to meet it again.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    /// What sort of mistake it is.
    pub kind: DiagnosticKind,
    /// The kernel's name.
    pub kernel: &'static str,
    /// The index of the block.
    pub block: u32,
    /// The index of the thread in the block.
    pub thread: u32,
    /// The seed of the emulator's schedule, or `None` for a panic on a GPU.
    pub seed: Option<u64>,
    /// What happened.
    pub message: String,
}

/// A panic that a GPU reported. `text` is its place and its message.
pub fn gpu_panic(kernel: &'static str, block: u32, thread: u32, text: &str) -> Diagnostic {
    let message = format!("the kernel panicked at {text}");
    Diagnostic { kind: DiagnosticKind::Panic, kernel, block, thread, seed: None, message }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { kernel, block, thread, seed, message, .. } = self;
        write!(f, "{message} (kernel {kernel}, block {block}, thread {thread}")?;
        match seed {
            Some(seed) => write!(f, ", seed {seed})"),
            None => {
                write!(
                    f,
                    "); the driver has given up this process's context, so restart the program"
                )
            }
        }
    }
}

impl std::error::Error for Diagnostic {}

/// A mistake, before it is known whose it is.
pub(crate) type Mistake = (DiagnosticKind, String);
