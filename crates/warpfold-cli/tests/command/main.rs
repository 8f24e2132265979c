//! Runs the `warpfold` binary, on the emulator unless `WARPFOLD_DEVICE` names another device.

mod aggregates;
mod algebra;
mod axes;
mod budgets;
mod folds;
mod generated;
mod machine;
mod matrices;
#[cfg(target_os = "linux")]
mod memory;
mod order;
#[cfg(target_os = "linux")]
mod plumbing;
mod support;
mod types;
