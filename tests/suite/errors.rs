//! Bad arguments give a clear error, and the stream works afterwards.

use warpfold::*;
use warpfold_test_kernels::{Affine, TestKernels};
use warpfold_tests::*;

#[track_caller]
fn refused<T: std::fmt::Debug>(stream: &Stream, outcome: Result<T>) -> String {
    let (ones, mut sums) = (stream.filled(3, 1_u32).unwrap(), stream.allocate::<u32>(3).unwrap());
    DeviceScan::inclusive_sum(stream, &ones, &mut sums).unwrap();
    assert_eq!(stream.download(&sums).unwrap(), [1, 2, 3]);
    outcome.unwrap_err().to_string()
}

#[test]
fn lengths_must_match() {
    let stream = &stream();
    let (input, mut output) = (stream.zeroed::<u32>(10).unwrap(), stream.zeroed::<u32>(9).unwrap());
    assert_eq!(
        refused(stream, DeviceScan::inclusive_sum(stream, &input, &mut output)),
        "output has 9 items, but needs 10 to match input"
    );
    assert_eq!(
        refused(stream, stream.copy_from_host(&[1], &mut output)),
        "output has 9 items, but needs 1 to match input"
    );
    assert_eq!(refused(stream, stream.read(&input, 10)), "the range 10..11 is not within 10 items");
    assert_eq!(
        refused(stream, input.slice(5..=usize::MAX)),
        format!("the range 5..{} is not within 10 items", usize::MAX)
    );
    let outcome = DeviceReduce::reduce_into(stream, &input, &mut output, Sum, None);
    assert_eq!(refused(stream, outcome), "output has 9 items, but needs 1 to match a single value");
}

#[test]
fn a_buffer_of_another_device_is_refused() {
    let stream = &stream();
    let (input, mut output) =
        (emulator(|_| ()).zeroed::<u32>(4).unwrap(), stream.zeroed::<u32>(4).unwrap());
    let expected =
        format!("input lives on another device (emulator) than the stream ({})", device());
    assert_eq!(refused(stream, DeviceScan::inclusive_sum(stream, &input, &mut output)), expected);
}

#[test]
fn an_allocation_too_large_gives_needed_and_free_bytes() {
    // Its own, since running out takes the idle scratch of every stream.
    let device = Device::open(&DeviceOptions::from_env().unwrap()).unwrap();
    let (stream, total) = (&device.stream().unwrap(), device.memory().unwrap().total);
    for (len, bytes) in
        [(total as usize, 8 * total), (1 << 58, 1 << 61), (usize::MAX / 2, u64::MAX)]
    {
        let outcome = stream.zeroed::<u64>(len);
        let Err(Error::OutOfMemory { needed, free, total: reported }) = outcome else {
            panic!("{outcome:?}")
        };
        assert!(needed == bytes && 0 < free && free <= total && reported == total);
        assert!(
            refused(stream, outcome)
                .ends_with(&format!("{bytes} bytes are needed, and {free} of {total} are free"))
        );
    }
}

#[test]
fn a_missing_driver_or_card_is_named() {
    let error = Device::gpu(4096).unwrap_err();
    if Device::gpu(0).is_ok() {
        assert!(error.to_string().starts_with("there is no GPU 4096: the driver sees "));
        return skip("its case of no driver, since this machine has one");
    }
    assert!(matches!(error, Error::NoDriver | Error::NoSuchGpu { count: 0, .. }));
    assert_eq!(
        Error::NoDriver.to_string(),
        "no NVIDIA driver was found: install one, or use the emulator"
    );
    assert_eq!(Device::gpu_or_emulator().unwrap().info().runtime, Runtime::Emulator);
}

#[test]
fn a_card_too_old_is_named() {
    let open = |compute_capability| {
        let mut options = DeviceOptions::new(Runtime::Emulator);
        options.emulator_compute_capability = compute_capability;
        Device::open(&options).map(|device| device.info().tier).map_err(|error| error.to_string())
    };
    let message = "the emulated card has compute capability 7.0, and 7.5 is needed: use a Turing card or later";
    assert_eq!(
        [(7, 0), (7, 5), (8, 9), (12, 0)].map(open),
        [Err(message.to_owned()), Ok(Tier::Portable), Ok(Tier::Portable), Ok(Tier::Tuned)]
    );
}

#[test]
fn overlapping_ranges_are_refused() {
    let stream = &stream();
    let mut buffer = stream.zeroed::<u32>(10).unwrap();
    // SAFETY: the buffer outlives both views, and the call that is given them does nothing.
    let (input, output) = unsafe {
        let address = stream.enqueue(|call| call.write("buffer", &mut buffer)).unwrap().address();
        (
            Slice::<u32>::from_raw_parts(device(), address, 6),
            SliceMut::<u32>::from_raw_parts(device(), address + 16, 6),
        )
    };
    assert_eq!(
        refused(stream, DeviceScan::inclusive_sum(stream, input, output)),
        "output overlaps input"
    );
}

#[test]
fn a_count_past_its_capacity_is_a_fault() {
    let stream = &stream();
    let (mut items, count) = (Guarded::new(stream, 0, &[1_u32; 10]), stream.scalar(11).unwrap());
    DeviceScan::scan_in_place(
        stream,
        items.slice_mut().prefix(&count),
        Sum,
        ScanOptions::inclusive(),
    )
    .unwrap();
    assert_eq!(
        refused(stream, stream.synchronize()),
        "a slice's count is 11, but it has room for 10 items"
    );
    items.expect(stream, &Vec::from_iter(1..=10));
}

#[test]
fn an_initial_value_is_needed_or_refused_as_the_operator_says() {
    let stream = &stream();
    let (mut maps, mut index) = (stream.zeroed::<[u32; 2]>(4).unwrap(), stream.scalar(0).unwrap());
    let outcome = DeviceScan::scan_in_place(
        stream,
        &mut maps,
        Custom::new(TestKernels, Affine),
        ScanOptions::exclusive(),
    );
    assert_eq!(
        refused(stream, outcome),
        "operator has no identity, so this call needs an initial value"
    );
    let outcome = DeviceReduce::reduce_into(
        stream,
        &stream.zeroed::<u8>(4).unwrap(),
        &mut index,
        ArgMin,
        Some(1.into()),
    );
    assert_eq!(
        refused(stream, outcome),
        "initial is given, but the operator cannot go on from an earlier result"
    );
}

#[test]
fn a_bad_value_is_printed_as_its_own_type_has_it() -> Result<()> {
    let stream = &stream();
    let (items, mut one) = (stream.zeroed::<u32>(3)?, stream.zeroed::<u32>(1)?);
    let (most, minus_one) = (stream.upload(&[u64::MAX])?, stream.upload(&[-1_i64])?);
    let fault = || stream.synchronize().unwrap_err().to_string();

    DeviceReduce::reduce_into(
        stream,
        items.prefix(&stream.scalar(u64::MAX)?),
        &mut one,
        Sum,
        None,
    )?;
    assert_eq!(fault(), "a slice's count is 18446744073709551615, but it has room for 3 items");
    DeviceTransform::gather(stream, &items, &most, &mut one)?;
    assert_eq!(fault(), "indices[0] is 18446744073709551615, but the input has 3 items");
    DeviceTransform::gather(stream, &items, &minus_one, &mut one)?;
    assert_eq!(fault(), "indices[0] is -1, but the input has 3 items");

    let (offsets, zero) = (stream.upload(&[0, u64::MAX])?, stream.zeroed::<u64>(1)?);
    for (segments, start) in [
        (Segments::offsets(&offsets), "offsets[1] is 18446744073709551615,"),
        (Segments::ranges(&zero, &most), "ends[0] is 18446744073709551615,"),
        (Segments::ranges(&most, &zero), "begins[0] is 18446744073709551615,"),
    ] {
        DeviceSegmentedReduce::reduce(stream, &items, segments, &mut one, Sum, None)?;
        let message = fault();
        assert!(message.starts_with(start), "{message}");
    }
    Ok(())
}
