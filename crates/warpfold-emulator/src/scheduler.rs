//! Which block runs next.

use std::cell::{Cell, RefCell};
use std::cmp::Reverse;

use corosensei::stack::DefaultStack;
use warpfold_device::internal::host::switch_to;

use crate::block::Slot;
use crate::launch::{Failure, Launch, Probes};
use crate::machine::GridState;
use crate::shadow::Shadow;
use crate::stacks::{LAUNCH_LIMIT, Lease};
use crate::{Diagnostic, panics};

/// Rounds in which every block runs and nothing changes, before that is called a deadlock.
const IDLE_ROUNDS: u32 = 200;

/// Runs a launch to its end, or to its first mistake.
///
/// # Safety
/// The entry may be called with the parameters, and the regions are live host memory. With the
/// checks off, the kernel stays within them.
pub unsafe fn run(launch: Launch) -> Result<Probes, Failure> {
    panics::watch();
    let schedule = launch.schedule;
    let resident =
        schedule.resident_blocks.clamp(1, LAUNCH_LIMIT / launch.threads).min(launch.blocks);
    let grid = GridState {
        launch,
        random: RefCell::new(fastrand::Rng::with_seed(schedule.seed)),
        progress: Cell::new(false),
        mistake: Cell::new(None),
        probes: RefCell::default(),
    };
    // A block's shared memory and its history, and an allowance for each thread's state.
    let block_bytes = Shadow::bytes(launch.shared_bytes) + launch.threads as usize * 1024;
    let mut stacks =
        Lease::new((resident * launch.threads) as usize, resident as usize * block_bytes)
            .map_err(|needed| Failure::OutOfMemory { needed })?;
    let mut slots: Vec<_> = (0..resident).map(|_| Slot::new(&grid)).collect();
    let result = run_blocks(&grid, &mut slots, &mut stacks.idle);
    // SAFETY: null is always allowed.
    unsafe { switch_to(std::ptr::null()) };
    slots.iter_mut().for_each(|slot| slot.clear(&mut stacks.idle));
    result.map(|()| grid.probes.take()).map_err(Failure::Mistake)
}

fn run_blocks(
    grid: &GridState,
    slots: &mut Vec<Slot>,
    stacks: &mut Vec<DefaultStack>,
) -> Result<(), Diagnostic> {
    let newest_first = grid.launch.schedule.newest_first;
    // Blocks start in order, as they do on a GPU.
    let mut waiting = 0..grid.launch.blocks;
    for (slot, index) in slots.iter_mut().zip(&mut waiting) {
        slot.start(index, stacks);
    }
    let mut idle_rounds = 0;
    while let Some(oldest) = slots.iter().min_by_key(|slot| slot.index) {
        if idle_rounds == IDLE_ROUNDS {
            return Err(oldest.deadlock());
        }
        if newest_first {
            slots.sort_by_key(|slot| Reverse(slot.index));
        } else {
            grid.random.borrow_mut().shuffle(slots);
        }
        let mut next = 0;
        while let Some(slot) = slots.get_mut(next) {
            next += 1;
            if !newest_first && slot.stall == 0 && grid.random.borrow_mut().u8(..8) == 0 {
                slot.stall = grid.random.borrow_mut().u32(1..6);
            }
            if slot.stall > 0 {
                slot.stall -= 1;
            } else if slot.turn()? {
                grid.progress.set(true);
                slot.clear(stacks);
                if let Some(index) = waiting.next() {
                    slot.start(index, stacks);
                } else {
                    next -= 1;
                    slots.remove(next);
                }
            }
        }
        idle_rounds = if grid.progress.take() { 0 } else { idle_rounds + 1 };
    }
    Ok(())
}
