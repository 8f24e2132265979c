//! Tensors in and out through DLPack.

use std::sync::Arc;

use warpfold::dlpack::StreamId;
use warpfold::dlpack::dlpark::DlpackFlags;
use warpfold::dlpack::dlpark::ffi::{DLDataType, DLDevice, DLManagedTensor, DLTensor};
use warpfold::dlpack::dlpark::metadata::Dynamic;
use warpfold::dlpack::dlpark::versioned::Dlpack;
use warpfold::*;
use warpfold_tests::*;

/// A CPU tensor of 2 x 3 of the `items`, which it shares.
fn tensor(items: &Arc<Vec<i32>>, strides: [i64; 2], change: impl FnOnce(&mut DLTensor)) -> Dlpack {
    let mut tensor = Dynamic::new([2_i64, 3], strides).initialize(items.clone()).unwrap();
    tensor.set_data(items.as_ptr().cast_mut().cast()).set_dtype(DLDataType::I32);
    tensor.set_device(DLDevice::CPU).set_flags(DlpackFlags::READ_ONLY).unwrap();
    change(tensor.tensor_mut());
    // SAFETY: a tensor that a test makes wrong is refused before its items are used.
    unsafe { tensor.finish() }
}

#[test]
fn an_import_is_read_where_it_lies_and_returned_after_its_work() -> Result<()> {
    let (stream, items) = (emulator(|_| ()), Arc::new(vec![100, 1, 2, 3, 4, 5, 6]));
    let (theirs, mut sums) =
        (tensor(&items, [3, 1], |it| it.byte_offset = 4), stream.allocate::<i32>(6)?);
    // SAFETY: nothing writes the items.
    let mut ours = unsafe { stream.import_dlpack::<i32, _>(theirs, StreamId::NONE) }?;
    assert_eq!(ours.shape(), [2, 3]);
    assert_eq!(ours.as_mut_slice().unwrap_err().to_string(), "tensor is marked as read-only");
    DeviceScan::inclusive_sum(&stream, &ours, &mut sums)?;
    drop(ours);
    assert_eq!(Arc::strong_count(&items), 2, "it was returned with a scan still queued");
    assert_eq!(stream.download(&sums)?, [1, 3, 6, 10, 15, 21]);
    assert_eq!(Arc::strong_count(&items), 1);
    Ok(())
}

#[test]
fn a_cast_of_an_import_goes_by_its_address() -> Result<()> {
    let (stream, items) = (emulator(|_| ()), Arc::new(vec![0; 8]));
    let skipped = usize::from(items.as_ptr().addr().is_multiple_of(8));
    let theirs = tensor(&items, [3, 1], |it| it.byte_offset = 4 * skipped as u64);
    // SAFETY: nothing writes the items.
    let ours = unsafe { stream.import_dlpack::<i32, _>(theirs, StreamId::NONE) }?;
    assert_eq!(
        ours.as_slice().try_cast::<u64>().unwrap_err().to_string(),
        "the slice starts at byte 4 of a group of 8, so it is not aligned for u64"
    );
    assert_eq!(stream.download(ours.as_slice().slice(1..5)?.try_cast::<u64>()?)?, [0, 0]);
    Ok(())
}

#[test]
fn an_unversioned_tensor_is_taken_too() -> Result<()> {
    let (stream, mut items) = (emulator(|_| ()), Box::new([1.5_f32, 2.0]));
    let data = items.as_mut_ptr().cast();
    let mut theirs = Dynamic::compact([2_i64]).initialize_as::<DLManagedTensor>(items).unwrap();
    theirs.set_data(data).set_dtype(DLDataType::F32).set_device(DLDevice::CPU);
    // SAFETY: the tensor owns its items.
    let mut ours = unsafe { stream.import_dlpack::<f32, _>(theirs.finish(), StreamId::NONE) }?;
    DeviceScan::scan_in_place(&stream, ours.as_mut_slice()?, Sum, ScanOptions::inclusive())?;
    assert_eq!(stream.download(&ours)?, [1.5, 3.5]);
    Ok(())
}

#[test]
fn a_tensor_that_does_not_fit_is_refused_and_returned() {
    let (stream, items) = (emulator(|_| ()), Arc::new(vec![0; 12]));
    let refusal = |strides, change: fn(&mut DLTensor), producer| {
        // SAFETY: nothing writes the items.
        let outcome =
            unsafe { stream.import_dlpack::<i32, _>(tensor(&items, strides, change), producer) };
        outcome.unwrap_err().to_string()
    };
    let of = |change| refusal([3, 1], change, StreamId::NONE);
    assert_eq!(
        of(|it| it.device = DLDevice::cuda(3)),
        "tensor lives on another device (gpu:3) than the stream (emulator)"
    );
    assert_eq!(of(|it| it.dtype = DLDataType::F32), "tensor holds f32, where i32 was asked for");
    assert_eq!(of(|it| it.dtype = DLDataType::BOOL), "tensor holds bool, where i32 was asked for");
    assert_eq!(
        of(|it| it.dtype.lanes = 2),
        "tensor holds vectors of 2 i32, where i32 was asked for"
    );
    assert!(of(|it| it.byte_offset = 2).ends_with(" + 2, where no i32 can be"));
    assert!(of(|it| it.ndim = -1).starts_with("tensor is malformed: "));
    for strides in [[1, 2], [6, 2], [0, 1], [3, -1]] {
        let start = format!("tensor has the strides {strides:?} for the shape [2, 3], so");
        assert!(refusal(strides, |_| (), StreamId::NONE).starts_with(&start));
    }
    assert_eq!(refusal([3, 1], |_| (), StreamId(-7)), "producer is -7, which names no stream");
    assert_eq!(Arc::strong_count(&items), 1);
}

#[test]
fn small_exports_reach_another_stream_and_are_freed_when_deleted() -> Result<()> {
    let device = Device::open(&DeviceOptions::from_env()?)?;
    let (producer, consumer) = (device.stream()?, device.stream()?);
    let (idle, is_gpu) = (device.memory()?.allocated, device.info().ordinal.is_some());
    let len = if is_gpu { 1 << 22 } else { 1000 };
    for shape in [[4, len / 4], [0, 5]] {
        let len = shape[0] * shape[1];
        let items = producer.filled(len, 3_u32)?;
        // SAFETY: the streams outlive the tensor, and are ordered by its rule or else by a wait.
        let tensor = unsafe {
            let exported = producer.export_dlpack(items, &shape, consumer.dlpack_id())?;
            if !is_gpu {
                producer.synchronize()?;
            }
            consumer.import_dlpack::<u32, _>(exported, StreamId::NONE)?
        };
        assert_eq!(
            (tensor.shape(), DeviceReduce::sum(&consumer, &tensor)?),
            (&shape[..], 3 * len as u32)
        );
    }
    consumer.release_scratch();
    consumer.synchronize()?;
    assert_eq!(device.memory()?.allocated, idle);
    // SAFETY: there is no consumer.
    let misfit =
        unsafe { producer.export_dlpack(producer.allocate::<u8>(6)?, &[2, 4], StreamId::NONE) };
    assert_eq!(misfit.err().unwrap().to_string(), "shape is [2, 4], but the buffer has 6 items");
    Ok(())
}
