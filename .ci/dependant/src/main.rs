//! Uses warpfold from outside its workspace, linked to the driver's stub.

use std::time::Instant;

use cudarc::driver::sys;
use warpfold::{Device, DeviceOptions, DeviceScan, Error, Result, Runtime};

fn main() -> Result<()> {
    assert_eq!(sys::CUDA_VERSION, 11080, "the dependant's choice of CUDA holds");
    the_stub_is_no_driver();
    a_scan_passes_32_bits()
}

fn the_stub_is_no_driver() {
    // SAFETY: the call has no preconditions.
    assert_eq!(unsafe { sys::cuInit(0) }, sys::CUresult::CUDA_ERROR_STUB_LIBRARY);
    for runtime in [Runtime::Cudarc, Runtime::Cust] {
        assert_eq!(Device::open(&DeviceOptions::new(runtime)).err(), Some(Error::NoDriver));
    }
}

fn a_scan_passes_32_bits() -> Result<()> {
    const LEN: usize = (1 << 32) + 100_003;
    // A prime, so that no wrong index that is a power of two away gives the right item.
    const PERIOD: usize = 65_521;
    let mut options = DeviceOptions::default();
    options.emulator_checks = false;
    let stream = Device::open(&options)?.stream()?;
    let pieces = || (0..LEN).step_by(PERIOD).map(|start| start..LEN.min(start + PERIOD));

    let pattern: Vec<_> = (0..PERIOD).map(|index| (index * index / 7) as u8).collect();
    let (mut input, mut output) = (stream.allocate::<u8>(LEN)?, stream.allocate::<u8>(LEN)?);
    for piece in pieces() {
        stream.copy_from_host(&pattern[..piece.len()], input.slice_mut(piece)?)?;
    }
    let start = Instant::now();
    DeviceScan::inclusive_sum(&stream, &input, &mut output)?;
    stream.synchronize()?;
    let seconds = start.elapsed().as_secs();

    let mut sums = pattern;
    for index in 1..PERIOD {
        sums[index] = sums[index].wrapping_add(sums[index - 1]);
    }
    let mut before = 0_u8;
    for piece in pieces() {
        let expected: Vec<_> = sums[..piece.len()].iter().map(|s| s.wrapping_add(before)).collect();
        assert!(stream.download(output.slice(piece.clone())?)? == expected, "items {piece:?}");
        before = expected[piece.len() - 1];
    }
    println!(
        "scanned {LEN} u8 items on the {} in {seconds} s, and every item is right",
        stream.device()
    );
    Ok(())
}
