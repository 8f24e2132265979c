//! Scans and reductions of host data, under a budget.

use std::cell::RefCell;

use warpfold::streaming::{Downloads, Uploads};
use warpfold::*;
use warpfold_test_kernels::{Affine, TestKernels};
use warpfold_tests::{assert_same, check, emulator, lengths, random, random_affine_maps, stream};

/// A stream on a device of its own, so that its peak is that of one test.
fn fresh_stream() -> Stream {
    Device::open(&DeviceOptions::from_env().unwrap()).unwrap().stream().unwrap()
}

fn running_sums(input: &[u8]) -> Vec<u64> {
    let add = |sum: &mut u64, &item| {
        *sum += u64::from(item);
        Some(*sum)
    };
    input.iter().scan(0, add).collect()
}

fn pinned<T: bytemuck::Pod>(stream: &Stream, items: &[T]) -> PinnedBuffer<T> {
    let mut buffer = PinnedBuffer::zeroed(stream.device(), items.len()).unwrap();
    buffer.copy_from_slice(items);
    buffer
}

#[test]
fn pieces_keep_the_order_of_an_operator_with_no_identity() {
    let compose =
        |[a, b]: [u32; 2], [c, d]: [u32; 2]| [a.wrapping_mul(c), b.wrapping_mul(c).wrapping_add(d)];
    check(12, (lengths(3000), 4000..30_000_u64), |setup, (len, budget)| {
        let (stream, input) = (setup.stream(), random_affine_maps(setup.seed, len));
        let (streaming, affine) =
            (Streaming::new(&stream).memory_budget(budget), Custom::new(TestKernels, Affine));
        let folds_from = |initial| {
            let mut folds = vec![initial];
            input.iter().for_each(|&item| folds.push(compose(folds[folds.len() - 1], item)));
            folds
        };
        let (mut output, mut total) = (vec![[0; 2]; len], stream.scalar([0; 2]).unwrap());

        streaming.scan(&input, &mut output, affine, ScanOptions::inclusive()).unwrap();
        assert_same(&output, &folds_from([1, 0])[1..]);
        let options = ScanOptions::exclusive().initial([3, 5]).total(&mut total);
        streaming.scan(&input, &mut output, affine, options).unwrap();
        output.push(stream.get(&total).unwrap());
        assert_same(&output, &folds_from([3, 5]));
        assert_eq!(
            streaming.reduce(&input, affine.with_identity([1, 0])).unwrap(),
            folds_from([1, 0])[len]
        );
    });
}

#[test]
fn a_tenth_of_the_data_is_enough_memory() {
    let input = random::<u8>(1, 300_007);
    let (expected, mut output) = (running_sums(&input), vec![0; input.len()]);
    let (stream, budget) = (fresh_stream(), input.len() as u64 / 10);
    let streaming = Streaming::new(&stream).memory_budget(budget);
    assert_eq!(streaming.reduce::<_, u64, _>(&input, Sum).unwrap(), expected[300_006]);
    assert_eq!(
        streaming.argmax(&input).unwrap(),
        input.iter().position(|&item| item == 255).map(|at| at as u64)
    );
    streaming.scan(&input, &mut output, Sum, ScanOptions::inclusive()).unwrap();
    assert_same(&output, &expected);
    let peak = stream.device().memory().unwrap().peak;
    assert!((budget * 8 / 10..=budget).contains(&peak), "{peak} of {budget}");
}

#[test]
fn small_pinned_slices_give_what_pageable_ones_do() {
    let (stream, items) = (stream(), random::<u8>(2, 20_003));
    let (input, mut output) = (pinned(&stream, &items), pinned(&stream, &vec![7_u64; 20_004]));
    let streaming = Streaming::new(&stream).memory_budget(40_000);
    streaming.scan(&input[3..], &mut output[1..20_001], Sum, ScanOptions::inclusive()).unwrap();
    assert_same(&output, &[&[7], &*running_sums(&items[3..]), &[7; 3]].concat());
}

#[test]
fn pieces_that_are_staged_on_several_threads_arrive_whole() {
    let stream = stream();
    let input = Vec::from_iter(0..1_400_003_u64);
    let sum: u64 = Streaming::new(&stream).memory_budget(10 << 20).reduce(&input, Sum).unwrap();
    assert_eq!(sum, 1_400_003 * 700_001);
}

#[test]
fn without_a_budget_a_small_device_is_not_overfilled() {
    let (stream, input) =
        (emulator(|options| options.emulator_memory = 50_000), random::<u8>(3, 60_000));
    let mut output = vec![0; input.len()];
    Streaming::new(&stream).scan(&input, &mut output, Sum, ScanOptions::inclusive()).unwrap();
    assert_same(&output, &running_sums(&input));
}

#[test]
fn floats_have_one_result_for_one_budget() {
    let input: Vec<_> =
        random::<u16>(4, 30_000).into_iter().map(|item| f32::from(item).sqrt()).collect();
    let scan = |stream: Stream| {
        let (streaming, mut output) =
            (Streaming::new(&stream).memory_budget(70_000), vec![0.0_f32; input.len()]);
        streaming.scan(&input, &mut output, Sum, ScanOptions::inclusive()).unwrap();
        output.push(streaming.reduce(&input, Sum).unwrap());
        output
    };
    let first = scan(stream());
    assert_same(&scan(emulator(|options| options.schedule.seed += 1)), &first);
    let exact: f64 = input.iter().copied().map(f64::from).sum();
    assert!(first[29_999..].iter().all(|&sum| (f64::from(sum) / exact - 1.0).abs() < 1e-5));
}

#[test]
fn across_pieces_the_first_tie_and_the_first_nan_win() {
    let (stream, mut input) = (stream(), vec![1.0_f32; 3000]);
    let streaming = Streaming::new(&stream).memory_budget(5000);
    let ends = |input: &[f32]| [streaming.argmin(input).unwrap(), streaming.argmax(input).unwrap()];
    assert_eq!((ends(&[]), ends(&input)), ([None; 2], [Some(0); 2]));
    (input[700], input[1500], input[2000], input[2999]) = (0.0, -0.0, 2.0, 2.0);
    assert_eq!(ends(&input), [Some(700), Some(2000)]);
    (input[1200], input[2500]) = (f32::NAN, f32::NAN);
    assert_eq!(ends(&input), [Some(1200); 2]);
    assert!(streaming.reduce(&input, Min).unwrap().is_nan());
}

#[test]
fn progress_rises_to_the_whole_and_a_failing_sink_stops_the_scan() {
    let (stream, seen) = (stream(), RefCell::new(Vec::new()));
    let note = |done, total| seen.borrow_mut().push((done, total));
    let streaming = Streaming::new(&stream).memory_budget(10_000).on_progress(&note);
    assert_eq!(streaming.reduce(&[1_u32; 5000], CountNonZero).unwrap(), 5000);
    let steps = seen.take();
    assert!(steps.len() > 4 && steps.is_sorted() && steps.ends_with(&[(5000, 5000)]), "{steps:?}");

    let full = |_: &[u32]| Err(Error::invalid("disk", "is full"));
    let error = streaming.scan_to(&[1_u32; 5000], Sum, ScanOptions::inclusive(), full).unwrap_err();
    assert_eq!((&*error.to_string(), seen.take().len()), ("disk is full", 2));
}

#[test]
fn a_budget_too_small_names_the_least_that_works() {
    let stream = fresh_stream();
    let sum = |budget| {
        Streaming::new(&stream).memory_budget(budget).reduce::<_, u64, _>(&[1_u64; 5], Sum)
    };
    let message = sum(0).unwrap_err().to_string();
    let least = message.strip_prefix("the memory budget is 0 bytes, and this call needs at least ");
    let least = least.unwrap().parse().unwrap();
    assert!(sum(least - 1).is_err() && sum(least) == Ok(5));
    assert!(stream.device().memory().unwrap().peak <= least);
}

#[test]
fn a_write_to_pinned_memory_waits_for_the_copy_of_a_forgotten_queue() -> Result<()> {
    let (stream, mut arrived) = (stream(), vec![0; 100_000]);
    let (mut items, mut copy) = (pinned(&stream, &vec![1_u32; 100_000]), stream.allocate(100_000)?);
    let mut uploads = Uploads::new(stream.device(), items.len());
    uploads.send(&items)?;
    stream.copy(uploads.receive()?, &mut copy)?;
    std::mem::forget(uploads);
    items.fill(2);
    stream.copy_to_host(&copy, &mut arrived)?;
    assert_same(&arrived, &vec![1; 100_000]);
    Ok(())
}

#[test]
fn misuse_is_an_error() {
    let stream = stream();
    let streaming = Streaming::new(&stream);
    let error = streaming.scan(&[1, 2], &mut [0_i32], Sum, ScanOptions::inclusive()).unwrap_err();
    assert_eq!(error.to_string(), "output has 1 items, but needs 2 to match input");
    assert!(
        streaming.reduce(&[1], ArgMin).unwrap_err().to_string().contains("cannot work in parts")
    );
    assert!(PinnedBuffer::<u64>::zeroed(stream.device(), usize::MAX / 4).is_err());

    let mut uploads = Uploads::new(stream.device(), 2);
    assert!(uploads.receive().is_err() && uploads.send(&[1, 2, 3]).is_err());
    uploads.send(&[1, 2]).and(uploads.send_with(1, |items| items[0] = 3)).unwrap();
    assert!(uploads.send(&[4]).is_err());
    assert_eq!(stream.download(uploads.receive().unwrap()).unwrap(), [1, 2]);
    assert_eq!(stream.download(uploads.receive().unwrap()).unwrap(), [3]);
    let mut downloads = Downloads::<u8>::new(stream.device(), 2);
    assert!(downloads.room(3).is_err() && downloads.fetch(3).is_err());
    assert_eq!(downloads.finish().unwrap(), []);
}

#[test]
#[ignore = "needs a GPU"]
fn large_host_data_passes_32_bits_in_a_tenth_of_its_size() {
    let (_alone, _) = warpfold_tests::large_stream();
    let (stream, input) = (fresh_stream(), vec![1_u8; (1 << 32) + 12_345]);
    let (budget, mut next) = (input.len() as u64 / 10, 1_u32);
    let streaming = Streaming::new(&stream).memory_budget(budget);
    assert_eq!(streaming.reduce::<_, u64, _>(&input, Sum).unwrap(), input.len() as u64);
    let check = |piece: &[u32]| {
        assert!(
            piece.iter().enumerate().all(|(at, &sum)| sum == next.wrapping_add(at as u32)),
            "from {next}"
        );
        next = next.wrapping_add(piece.len() as u32);
        Ok::<(), Error>(())
    };
    streaming.scan_to(&input, Sum, ScanOptions::inclusive(), check).unwrap();
    assert_eq!(next, 12_346);
    assert!(stream.device().memory().unwrap().peak <= budget);
}
