//! Each diagnostic, met by a kernel with the fault planted in it, beside its mended twin.

use std::collections::BTreeSet;

use warpfold_device::simt::{fence, pause};
use warpfold_device::warp::WarpCopy;
use warpfold_device::{Block, Global};
use warpfold_emulator::DiagnosticKind::*;
use warpfold_emulator::internal::{Failure, Launch, Region, run};
use warpfold_emulator::{Diagnostic, DiagnosticKind, Schedule};

const BLOCKS: u32 = 3;
const THREADS: u32 = 64;
/// The length of the input, the output and the shared memory, in words.
const WORDS: u32 = 64;

/// What a kernel is given. The input counts from 0, and the output starts as zeros.
#[derive(Clone, Copy)]
struct Data {
    input: Global<u32>,
    output: Global<u32>,
    planted: bool,
}

type Body = fn(&Block, Data);

#[repr(align(16))]
struct Array([u32; WORDS as usize]);

unsafe fn entry(parameters: *const u8) {
    // SAFETY: `launch` passes this type, and this is the start of a kernel.
    let ((body, data), block) =
        unsafe { (parameters.cast::<(Body, Data)>().read(), Block::current()) };
    body(&block, data);
}

fn launch(body: Body, planted: bool, seed: u64) -> Result<Array, Diagnostic> {
    let mut input = Array(std::array::from_fn(|index| index as u32));
    let mut output = Array([0; _]);
    let regions = [(&raw mut input, false), (&raw mut output, true)].map(|(array, writable)| {
        let start = array.expose_provenance() as u64;
        Region { addresses: start..start + size_of::<Array>() as u64, writable }
    });
    let mut schedule = Schedule::default();
    schedule.seed = seed;
    // SAFETY: the arrays outlive the launch, and the checks stop any access outside them.
    unsafe {
        let [from, to] = regions.each_ref().map(|r| Global::from_address(r.addresses.start));
        let parameters = (body, Data { input: from, output: to, planted });
        run(Launch {
            name: "suspect",
            entry,
            parameters: (&raw const parameters).cast(),
            blocks: BLOCKS,
            threads: THREADS,
            shared_bytes: WORDS * 4,
            regions: &regions,
            schedule,
            checks: true,
            async_copy: true,
        })
        .map_err(|failure| match failure {
            Failure::Mistake(diagnostic) => diagnostic,
            Failure::OutOfMemory { needed } => panic!("the host lacks {needed} bytes"),
        })?;
    }
    Ok(output)
}

/// Under every seed the kernel passes when mended, and fails as `kind`, saying `words`, when not.
#[track_caller]
fn finds(kind: DiagnosticKind, words: &str, body: Body) -> Diagnostic {
    let found = (0..8).map(|seed| {
        assert_eq!(launch(body, false, seed).err(), None, "the mended kernel");
        let found = launch(body, true, seed).err().expect("the fault is found");
        assert_eq!(
            (found.kind, found.kernel, found.seed),
            (kind, "suspect", Some(seed)),
            "{found}"
        );
        assert!(found.message.contains(words), "{found}");
        found
    });
    found.reduce(|_, later| later).unwrap()
}

/// 1 in thread 37 of block 2 if the fault is planted, else 0.
fn slip(block: &Block, data: Data) -> u32 {
    u32::from(data.planted && block.index() == 2 && block.thread() == 37)
}

#[test]
fn a_read_past_an_argument_names_kernel_block_thread_and_seed() {
    let found = finds(OutOfBounds, "4 bytes are read", |block, data| {
        data.input.load((WORDS - 1 + slip(block, data)).into());
    });
    assert_eq!(
        found.to_string(),
        "4 bytes are read at byte 256 of an argument of 256 bytes \
         (kernel suspect, block 2, thread 37, seed 7)"
    );
}

#[test]
fn a_write_that_straddles_the_end_of_an_argument_is_out_of_bounds() {
    finds(OutOfBounds, "8 bytes are written", |block, data| {
        data.output.skip((WORDS - 2 + slip(block, data)).into()).cast().store(0, [1_u32, 2]);
    });
}

#[test]
fn a_write_to_an_input_is_out_of_bounds() {
    finds(OutOfBounds, "may only be read", |block, data| {
        [data.output, data.input][slip(block, data) as usize].fetch_add(0, 1);
    });
}

#[test]
fn more_shared_memory_than_was_asked_for_is_out_of_bounds() {
    finds(
        OutOfBounds,
        "shared bytes 256..260 are accessed, but the block has 256",
        |block, data| {
            block.shared::<u32>(WORDS).store(block.thread() + 27 * slip(block, data), 1);
        },
    );
}

#[test]
fn a_misaligned_vector_access_is_found_in_global_and_in_shared_memory() {
    finds(Misaligned, "16 bytes wide is made at global", |block, data| {
        data.input.skip(slip(block, data).into()).cast::<[u32; 4]>().load_vector(0);
    });
    finds(Misaligned, "8 bytes wide is made at shared address 0x4", |block, data| {
        if block.thread() == 37 {
            block.shared::<u32>(WORDS).skip(slip(block, data)).cast().store(0, 1_u64);
        }
    });
}

#[test]
fn a_read_of_unwritten_shared_memory_is_found_even_if_an_earlier_block_wrote_there() {
    finds(UnwrittenRead, "shared byte 148 is read", |block, data| {
        let shared = block.shared(WORDS);
        if slip(block, data) == 0 {
            shared.store(block.thread(), 1_u32);
        }
        block.sync();
        shared.load(THREADS - 1 - block.thread());
    });
}

#[test]
fn a_read_with_no_barrier_after_another_warps_write_is_a_race() {
    finds(Race, "with no barrier between", |block, data| {
        let shared = block.shared(WORDS);
        shared.store(block.thread(), 0_u32);
        block.sync();
        shared.store(block.thread(), 1);
        if data.planted {
            block.warp().sync()
        } else {
            block.sync()
        }
        shared.load(block.thread() ^ 32);
    });
}

#[test]
fn a_write_with_no_barrier_after_another_threads_read_is_a_race() {
    finds(Race, "read it", |block, data| {
        let (shared, warp) = (block.shared(WORDS), block.warp());
        shared.store(block.thread(), 0_u32);
        warp.sync();
        shared.load(block.thread() ^ 1);
        // The lanes meet at a vote, but that does not order their accesses.
        if data.planted {
            _ = warp.ballot(true)
        } else {
            warp.sync()
        }
        shared.store(block.thread(), 1);
    });
}

#[test]
fn plain_additions_to_one_word_race_and_atomic_ones_do_not() {
    finds(Race, "wrote it", |block, data| {
        let count = block.shared(1);
        if block.thread() == 0 {
            count.store(0, 0_u32);
        }
        block.sync();
        if data.planted { count.store(0, count.load(0) + 1) } else { _ = count.fetch_add(0, 1) }
    });
}

#[test]
fn a_read_of_a_copy_in_flight_is_a_race() {
    finds(Race, "started a copy to it", |block, data| {
        let (shared, warp) = (block.shared::<u32>(WORDS), block.warp());
        if warp.index() == 0 {
            WarpCopy::fetch(warp, shared.cast(), data.input.cast(), WORDS * 4);
            if data.planted {
                warp.sync()
            } else {
                WarpCopy::wait(warp)
            }
            assert_eq!(shared.load(warp.lane()), warp.lane());
        }
    });
}

#[test]
fn a_barrier_that_one_thread_skips_is_divergent_and_its_line_is_named() {
    let found = finds(DivergentBarrier, "but thread 37 has ended", |block, data| {
        if slip(block, data) == 0 {
            block.sync();
        }
    });
    assert!(found.message.contains(&format!("planted.rs:{}:", line!() - 3)), "{found}");
}

#[test]
fn warps_at_different_barriers_are_divergent() {
    finds(DivergentBarrier, "but thread 32 waits at the barrier", |block, data| {
        if data.planted && block.warp().index() == 1 {
            return block.sync();
        }
        block.sync();
    });
}

#[test]
fn a_shuffle_that_one_lane_skips_is_divergent() {
    finds(
        DivergentBarrier,
        "a shuffle of 8 bytes, but thread 37 waits at a vote",
        |block, data| {
            if slip(block, data) == 0 {
                block.warp().shuffle(1_u64, 0);
            }
            block.warp().ballot(true);
        },
    );
}

/// Thread 0 of each block waits for the block before it. The fault: block 0 tells nobody.
fn relay(block: &Block, data: Data, wait: fn()) {
    if block.thread() == 0 {
        while data.output.load_relaxed(0) < block.index() {
            wait();
        }
        fence();
        data.output.fetch_add(0, u32::from(!data.planted));
    }
}

#[test]
fn a_wait_for_what_never_comes_is_a_deadlock_whether_or_not_it_pauses() {
    let bodies: [Body; 2] =
        [|block, data| relay(block, data, pause), |block, data| relay(block, data, || ())];
    for body in bodies {
        let found = finds(Deadlock, "every resident block waits", body);
        assert_eq!((found.block, found.thread), (1, 0));
    }
}

#[test]
fn a_panic_gives_its_message_and_line() {
    let found = finds(Panic, ": item 37 is wrong", |block, data| {
        let item = data.input.load(block.thread().into());
        assert!(slip(block, data) == 0, "item {item} is wrong");
    });
    assert!(found.message.contains(&format!("planted.rs:{}:", line!() - 2)), "{found}");
    assert_eq!((found.block, found.thread), (2, 37));
}

#[test]
fn a_seed_fixes_the_order_of_threads_and_other_seeds_give_others() {
    let arrivals = |seed| {
        let body: Body = |block, data| {
            let place = data.output.fetch_add(0, 1) + 1;
            if place < WORDS {
                data.output.store(place.into(), block.index() * THREADS + block.thread());
            }
        };
        launch(body, false, seed).unwrap().0
    };
    assert_eq!(arrivals(5), arrivals(5));
    assert_eq!((0..8).map(arrivals).collect::<BTreeSet<_>>().len(), 8);
}
