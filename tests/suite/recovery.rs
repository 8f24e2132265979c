//! What an error or a panic cuts short does not spoil later results.

use warpfold::*;
use warpfold_device::sources::{Load, Store};
use warpfold_test_kernels::{Neighbours, TestKernels};
use warpfold_tests::*;

#[test]
fn a_graph_whose_kernel_was_stopped_is_not_replayed() -> Result<()> {
    let stream = emulator(|_| ());
    stream.set_tuning(Some(tiny_tuning(2)));
    let intervals = |start: u32| Vec::from_iter((start..start + 2000).map(|at| [at, at + 1]));
    let mut broken = intervals(0);
    broken[1900] = [7, 7];
    let (mut input, mut output) = (stream.upload(&broken)?, stream.allocate(2000)?);
    let (join, inclusive) = (Custom::new(TestKernels, Neighbours), ScanOptions::inclusive());
    // SAFETY: only this thread uses the buffers.
    let graph = unsafe {
        stream.capture(|stream| DeviceScan::scan(stream, &input, &mut output, join, inclusive))
    }?;
    assert!(matches!(stream.replay(&graph), Err(Error::Kernel(_))));
    stream.copy_from_host(&intervals(50), &mut input)?;
    assert_eq!(
        stream.replay(&graph).map_err(|error| error.to_string()),
        Err("graph failed halfway through an earlier replay: capture it again".to_owned())
    );
    Ok(())
}

#[test]
fn a_wait_within_a_call_does_not_lose_its_fault() -> Result<()> {
    let stream = &stream();
    let (mut items, nine) = (stream.zeroed::<u32>(4)?, stream.scalar(9)?);
    // SAFETY: the length is cut to the capacity of the items.
    unsafe {
        stream.enqueue(|call| {
            let length = call.length(&[("items", items.prefix(&nine).extent())])?;
            stream.synchronize()?;
            let array = call.write("items", &mut items)?;
            let (last, inclusive) = (warpfold_test_kernels::LastNonZero, ScanOptions::inclusive());
            DeviceScan::enqueue(
                call,
                TestKernels,
                length,
                (Load(array), Store(array)),
                last,
                inclusive,
            )
        })
    }?;
    assert!(matches!(stream.synchronize(), Err(Error::Fault(fault)) if fault.found == 9));
    Ok(())
}
