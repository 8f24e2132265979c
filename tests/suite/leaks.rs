//! Memory that stays level, on the device and the host, however many calls are made.

use std::env;
use std::process::Command;

use fastrand::Rng;
use warpfold::*;
use warpfold_sparse::{AsDense, Csr, SpmvPlan};
use warpfold_tests::*;

use crate::workload::{self, Case, Checker, mixed_length};

/// The bytes that can be counted exactly.
#[derive(Debug, PartialEq)]
struct Held {
    device: u64,
    scratch: u64,
    heap: isize,
}

/// The same calls, again and again.
struct Rounds {
    stream: Stream,
    cases: Vec<Case>,
    checker: Checker,
    ones: Buffer<f32>,
    calls: usize,
}

impl Rounds {
    /// With `each` cases of every family, of lengths below `2^bits`.
    fn new(each: usize, bits: u32) -> Result<Self> {
        let (stream, mut random) = (stream(), Rng::with_seed(1));
        let case =
            |family| Case::new(&stream, family, 1, mixed_length(&mut random, bits, bits - 2));
        let cases = (0..each).flat_map(|_| workload::all()).map(case).collect::<Result<_>>()?;
        let (checker, ones) = (Checker::new(&stream, 1 << bits)?, stream.filled(400, 1.0)?);
        Ok(Self { stream, cases, checker, ones, calls: 0 })
    }

    fn run_until(&mut self, calls: usize) -> Result<Held> {
        let Self { stream, cases, checker, ones, .. } = self;
        while self.calls < calls {
            for (label, case) in (0..).zip(&*cases) {
                checker.call(stream, case)?;
                checker.verify(stream, case, label)?;
            }
            checker.expect_all_right(stream, |label| cases[label as usize].to_string());
            make_and_drop_everything(stream, ones)?;
            self.calls += cases.len();
        }
        self.held()
    }

    fn held(&self) -> Result<Held> {
        let device = self.stream.device().memory()?.allocated;
        Ok(Held { device, scratch: self.stream.scratch_bytes(), heap: heap_bytes() })
    }
}

/// Buffers, matrices, a plan, a graph, streams, events, pinned memory and a fault.
fn make_and_drop_everything(stream: &Stream, ones: &Buffer<f32>) -> Result<()> {
    let matrix = Csr::from_dense(stream, ones.row_major(20, 20)?)?.transpose(stream)?;
    let (x, mut y) = (ones.slice(..20)?, stream.allocate(20)?);
    matrix.spmv(stream, x, &mut y)?;
    let plan = SpmvPlan::new(stream, matrix)?;
    // SAFETY: only this thread uses the buffers, and the matrix stays as it is.
    let graph = unsafe { stream.capture(|stream| plan.spmv_scaled(stream, 1.0, x, 1.0, &mut y)) }?;
    stream.replay(&graph)?;
    assert_eq!(DeviceReduce::sum(&stream.device().stream()?, &y)?, 800.0);
    assert_eq!(Streaming::new(stream).reduce(&[2_u32; 50], Sum), Ok(100_u32));
    DeviceTransform::gather(stream, x, &stream.upload(&[20_u32; 20])?, &mut y)?;
    assert!(matches!(stream.synchronize(), Err(Error::Fault(_))));
    Ok(())
}

/// Whether this process runs only the test `name`. If not, runs that test in one that does.
pub fn is_alone(name: &str) -> bool {
    const ALONE: &str = "WARPFOLD_TEST_IS_ALONE";
    if env::var_os(ALONE).is_some() {
        return true;
    }
    let mut test = Command::new(env::current_exe().unwrap());
    let output = test.args(["--exact", name]).env(ALONE, "1").output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && report.contains(" 1 passed"), "{report}");
    false
}

#[test]
fn memory_is_level_after_a_warm_up() -> Result<()> {
    // Other tests share the device, and the emulator's pool of stacks.
    if !is_alone("leaks::memory_is_level_after_a_warm_up") {
        return Ok(());
    }
    let mut rounds = Rounds::new(1, 10)?;
    let warm = rounds.run_until(60)?;
    assert_eq!(rounds.run_until(120)?, warm);

    let _leak = rounds.stream.allocate::<u8>(1)?;
    let leaking = rounds.held()?;
    assert!(leaking.device == warm.device + 1 && leaking.heap > warm.heap);
    Ok(())
}

mod stress {
    use super::*;

    const WARM_UP: usize = 16_000;
    const CALLS: usize = 100_000;
    /// The driver takes device memory in pages of this size, and may keep one in hand.
    const PAGE_BYTES: u64 = 2 << 20;
    /// For the driver's own heap, which only the resident set shows: 42 bytes a call.
    const HOST_SLACK_BYTES: u64 = 4 << 20;

    /// Needs the card to itself, since the free memory is that of all processes.
    #[test]
    #[ignore = "needs a GPU"]
    fn memory_is_level_over_a_hundred_thousand_calls() -> Result<()> {
        let _alone = large_stream();
        let mut rounds = Rounds::new(5, 19)?;
        let mut after = |calls| -> Result<_> {
            Ok((rounds.run_until(calls)?, device().memory()?.free, resident_bytes()))
        };
        let (before, after) = (after(WARM_UP)?, after(WARM_UP + CALLS)?);
        println!(
            "COUNTED bytes (held, free on the device, resident) before and after {CALLS} calls \
             on {}: {before:?}, {after:?}",
            device()
        );
        assert_eq!(after.0, before.0);
        assert!(after.1 + PAGE_BYTES >= before.1, "the device has less memory free");
        match before.2.zip(after.2) {
            Some((before, after)) => assert!(after <= before + HOST_SLACK_BYTES, "the host grew"),
            None => skip("its check of the resident set, which this system does not report"),
        }
        Ok(())
    }
}
