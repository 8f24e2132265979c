//! Runs GPU kernels on the CPU, thread by thread, and checks them.
//!
//! Each GPU thread is a coroutine that yields at shuffles, votes, barriers and spin waits. Several
//! blocks are resident at once, and a seed decides who runs next and when an asynchronous copy
//! lands. Weak memory order is not modelled.
//!
//! Use it through `warpfold::Device::emulator`.

mod block;
mod diagnostic;
#[doc(hidden)]
pub mod example;
mod host_memory;
mod launch;
mod machine;
mod panics;
mod polls;
mod scheduler;
mod shadow;
mod stacks;

pub use diagnostic::{Diagnostic, DiagnosticKind};
pub use launch::Schedule;

/// What only `warpfold` uses. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::diagnostic::gpu_panic;
    pub use crate::host_memory::host_free_bytes;
    pub use crate::launch::{Failure, Launch, Probes, Region};
    pub use crate::scheduler::run;
}
