//! What completes a template: the code for its holes.

use std::fmt::Display;
use std::sync::Arc;

use warpfold_device::internal::Ptx;
use warpfold_device::internal::host::Registers;

use super::ptx;
use crate::{Result, Tier};

/// The code for the holes of some templates. A GPU keeps the modules made from it while it lives.
pub trait Filling: Display + Send + Sync {
    /// Whether `kernel` has holes.
    fn fills(&self, kernel: &str) -> bool;

    /// The module of a template with its holes filled. Its parameter is the kernel's own bytes up to
    /// a multiple of 8, and then the captures.
    fn fill(&self, template: &str, tier: Tier) -> Result<String>;

    /// Does for one emulated thread what `hole` does on a GPU.
    ///
    /// # Safety
    /// The emulator is running a launch that was given this filling and these captures.
    unsafe fn interpret(&self, hole: u32, captures: &[u64], registers: &mut Registers);
}

/// A filling with the values of its parameters.
#[derive(Clone)]
pub struct Bound {
    pub filling: Arc<dyn Filling>,
    pub captures: Vec<u64>,
}

/// A filling in one template.
#[derive(Clone)]
pub struct Filled {
    pub filling: Arc<dyn Filling>,
    pub table: &'static Ptx,
    pub name: &'static str,
}

impl Filled {
    pub fn ptx(&self, tier: Tier) -> Result<String> {
        self.filling.fill(&ptx::module(self.table, self.name, tier)?, tier)
    }
}
