//! Copies to and from the host, which are not over until the host has waited for them.
//!
//! The emulator cannot see the host's own accesses. So a download's bytes land only at the wait, and
//! an upload's are compared then with what was sent.

use std::ops::Range;
use std::ptr::copy_nonoverlapping;

use super::order::overlap;
use super::step::{Route, pointer};
use crate::runtime::Handle;
use crate::{Error, Result};

pub struct InFlight {
    pub stream: Handle,
    /// The number of its command on that stream.
    pub number: u64,
    route: Route,
    host: u64,
    bytes: Vec<u8>,
}

impl InFlight {
    /// Reads the source of an upload or a download. `None` if there is no room to hold it.
    ///
    /// # Safety
    /// `from` holds `bytes` bytes.
    pub unsafe fn start(
        (stream, number): (Handle, u64),
        route: Route,
        (from, to): (u64, u64),
        bytes: usize,
    ) -> Option<Self> {
        let mut held = Vec::new();
        held.try_reserve_exact(bytes).ok()?;
        // SAFETY: the caller's promise.
        held.extend_from_slice(unsafe { std::slice::from_raw_parts(pointer(from), bytes) });
        let host = if route == Route::Upload { from } else { to };
        Some(Self { stream, number, route, host, bytes: held })
    }

    pub fn uses(&self, addresses: &Range<u64>) -> bool {
        overlap(&(self.host..self.host + self.bytes.len() as u64), addresses)
    }

    /// # Safety
    /// The host's memory is still valid.
    pub unsafe fn finish(self) -> Result<()> {
        let (host, len) = (pointer(self.host), self.bytes.len());
        // SAFETY: the caller's promise.
        unsafe {
            if self.route == Route::Download {
                copy_nonoverlapping(self.bytes.as_ptr(), host, len);
            } else if std::slice::from_raw_parts(host, len) != self.bytes {
                return Err(Error::Unordered {
                    earlier: "an upload",
                    later: "a write by the host",
                });
            }
        }
        Ok(())
    }
}
