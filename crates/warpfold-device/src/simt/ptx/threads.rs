//! Special registers, shuffles, votes and barriers.

use core::mem::MaybeUninit;

use super::ptx;
use crate::simt::{Words, word_count};

macro_rules! special_register {
    ($function:ident, $register:literal) => {
        #[inline(always)]
        pub fn $function() -> u32 {
            let value: u32;
            ptx!(concat!("mov.u32 {}, ", $register, ";"), out(reg32) value, options(pure, nomem, nostack));
            value
        }
    };
}

core::arch::global_asm!(".extern .shared .align 128 .b8 warpfold_shared[];");

special_register!(shared_base, "warpfold_shared");
special_register!(thread_index, "%tid.x");
special_register!(thread_count, "%ntid.x");
special_register!(block_index, "%ctaid.x");
special_register!(block_count, "%nctaid.x");

/// Passes each word of `value` through `instruction`, which must treat all words alike.
#[inline(always)]
fn map_words<T: Copy>(value: T, instruction: impl Fn(MaybeUninit<u32>) -> MaybeUninit<u32>) -> T {
    let mut words = Words::of(value);
    for word in 0..word_count::<T>() {
        words.set(word * 4, 4, instruction(words.get(word * 4, 4)));
    }
    // SAFETY: all the words come from one lane's `T`.
    unsafe { words.value() }
}

#[inline(always)]
pub fn opaque<T: Copy>(value: T) -> T {
    map_words(value, |mut word| {
        ptx!("/* {} */", inout(reg32) word, options(nomem, nostack));
        word
    })
}

macro_rules! shuffle {
    ($function:ident, $instruction:literal) => {
        #[inline(always)]
        pub fn $function<T: Copy>(value: T, lane: u32) -> T {
            map_words(value, |word| {
                let moved: MaybeUninit<u32>;
                ptx!($instruction, out(reg32) moved, in(reg32) word, in(reg32) lane, options(nostack));
                moved
            })
        }
    };
}

shuffle!(shuffle, "shfl.sync.idx.b32 {}, {}, {}, 31, -1;");
shuffle!(shuffle_up, "shfl.sync.up.b32 {}, {}, {}, 0, -1;");
shuffle!(shuffle_down, "shfl.sync.down.b32 {}, {}, {}, 31, -1;");

#[inline(always)]
pub fn ballot(vote: bool) -> u32 {
    let votes: u32;
    ptx!(
        "{{ .reg .pred p; setp.ne.u32 p, {1}, 0; vote.sync.ballot.b32 {0}, p, -1; }}",
        out(reg32) votes, in(reg32) u32::from(vote), options(nostack)
    );
    votes
}

// A vote a bit: `match.any` takes a turn for each distinct value.
#[inline(always)]
pub fn peers(byte: u8) -> u32 {
    (0..8).fold(!0, |peers, bit| {
        let agreeing: u32;
        #[cfg(not(target_feature = "compute_50"))]
        ptx!(
            "{{ .reg .pred p; setp.ne.u32 p, {1}, 0; vote.sync.ballot.b32 {0}, p, -1; @!p not.b32 {0}, {0}; }}",
            out(reg32) agreeing, in(reg32) u32::from(byte) & 1 << bit, options(nostack)
        );
        // `ptxas` makes one instruction of seven tests for zero, and in rust-cuda's code can then run out of predicates.
        #[cfg(target_feature = "compute_50")]
        ptx!(
            "{{ .reg .pred p; setp.gt.s32 p, {1}, 0; vote.sync.ballot.b32 {0}, p, -1; @!p not.b32 {0}, {0}; }}",
            out(reg32) agreeing, in(reg32) u32::from(byte) & 1 << bit, options(nostack)
        );
        peers & agreeing
    })
}

#[inline(always)]
pub fn sync_warp() {
    ptx!("bar.warp.sync -1;", options(nostack));
}

#[inline(always)]
pub fn sync_block() {
    // Unlike `bar.sync`, this is right even if the compiler copies it into both arms of a branch.
    ptx!("barrier.sync 0;", options(nostack));
}

#[inline(always)]
pub fn pause() {
    ptx!("nanosleep.u32 32;", options(nostack));
}

/// A wrapping sum that the optimiser cannot split into halves and spread over what follows.
#[inline(always)]
pub fn opaque_sum(left: u64, right: u64) -> u64 {
    let sum: u64;
    ptx!("add.u64 {}, {}, {};", out(reg64) sum, in(reg64) left, in(reg64) right, options(pure, nomem, nostack));
    sum
}
