//! Triangular solves and incomplete factorisations, in one launch each.
//!
//! Rows are taken in an *order* in which each depends only on earlier ones. A warp draws a ticket
//! for its next rows, and waits on a *board* for the results that they need. Every earlier ticket is
//! held by a warp that is running, so nothing hangs, whichever blocks start first.

mod factorise;
mod float;
mod message;
mod sweep;

pub use factorise::{Factorise, Method};
pub use float::FloatField;
pub use sweep::{BATCH, Levels, Side, Substitution, Sweep};
use warpfold_device::simt::opaque;
use warpfold_device::{Global, Warp};

/// The next number, from a counter that is zero at first.
#[inline(always)]
fn draw_ticket(warp: Warp, tickets: Global<u64>) -> u64 {
    let ticket = if warp.lane() == 0 { tickets.fetch_add(0, 1) } else { 0 };
    warp.shuffle(opaque(ticket), 0)
}
