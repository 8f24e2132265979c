//! Other crates' buffers and streams.

use warpfold::*;
use warpfold_tests::*;

#[test]
#[ignore = "needs a GPU"]
fn cudarc_memory_is_scanned_where_it_lies() {
    require_gpu();
    // Not `new_stream`: it waits for the whole context, which ends other tests' captures.
    let theirs = cudarc::driver::CudaContext::new(0).unwrap().default_stream();
    for ours in [Stream::from_cudarc(&theirs).unwrap(), stream()] {
        let (input, mut output) = (
            theirs.clone_htod(&vec![1_u32; 1 << 22]).unwrap(),
            theirs.alloc_zeros::<u32>(1 << 22).unwrap(),
        );
        DeviceScan::inclusive_sum(&ours, &input.slice(1..), &mut output.slice_mut(1..)).unwrap();
        assert_same(&theirs.clone_dtoh(&output).unwrap(), &Vec::from_iter(0..1 << 22));
    }
}

#[test]
#[ignore = "needs a GPU"]
fn the_halves_of_a_cudarc_slice_are_the_input_and_output_of_one_call() -> Result<()> {
    require_gpu();
    let (theirs, half) = (cudarc::driver::CudaContext::new(0).unwrap().default_stream(), 1 << 22);
    for ours in [Stream::from_cudarc(&theirs)?, stream()] {
        let mut items = theirs.clone_htod(&vec![1_u32; 2 * half]).unwrap();
        let (mut front, mut back) = SliceMut::from(&mut items).split_at(half)?;
        DeviceScan::inclusive_sum(&ours, &front, &mut back)?;
        DeviceTransform::axpby(&ours, 2, &back, 1, &mut front)?;
        let counts = || 1..=half as u32;
        let expected = Vec::from_iter(counts().map(|count| 2 * count + 1).chain(counts()));
        assert_same(&theirs.clone_dtoh(&items).unwrap(), &expected);
    }
    Ok(())
}

#[cfg(feature = "cust")]
#[test]
#[ignore = "needs a GPU"]
fn cust_memory_is_scanned_where_it_lies() {
    use cust::prelude::{DeviceBuffer, StreamFlags};

    require_gpu();
    let _context = cust::quick_init().unwrap();
    let theirs = cust::stream::Stream::new(StreamFlags::DEFAULT, None).unwrap();
    let mut items = DeviceBuffer::from_slice(&[1_u32; 5000]).unwrap();
    // SAFETY: their stream and buffer outlive ours, which waits when it is dropped.
    unsafe {
        let ours = Stream::from_raw(device(), theirs.as_inner().cast()).unwrap();
        DeviceScan::scan_in_place(
            &ours,
            SliceMut::from_cust(device(), &mut items),
            Sum,
            ScanOptions::exclusive(),
        )
        .unwrap();
    }
    assert_same(&items.as_host_vec().unwrap(), &Vec::from_iter(0..5000));
}
