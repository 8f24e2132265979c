//! The radix sort against the standard library's stable sort.

use std::fmt::Debug;

use bytemuck::Pod;
use warpfold::*;
use warpfold_tests::*;

use crate::keys::{any_bits, gather, keys, options, stable_order};

/// Keys in the smallest tile, which is what [`tiny_tuning`] gives a sort.
const TILE: usize = 1024;

fn keys_of_any_bits_sort_stably<T: Sample>() {
    check(6, (lengths(5000), 0..9_usize, 0..2_u8), |setup, (len, start, direction)| {
        let (stream, keys, descending) =
            (&setup.stream(), keys::<T>(setup.seed, len), direction > 0);
        let input = Guarded::new(stream, start, &keys);
        let mut sorted = Guarded::output(stream, start / 2, len);
        let mut indices = Guarded::<u32>::output(stream, 1, len);
        let (keys_out, order) = (sorted.slice_mut(), options(descending));
        DeviceRadixSort::keys_and_indices(
            stream,
            input.slice(),
            keys_out,
            indices.slice_mut(),
            order,
        )
        .unwrap();
        let order = stable_order(&keys, descending);
        indices.expect(stream, &order);
        sorted.expect(stream, &gather(&keys, &order));
        input.expect(stream, &keys);
    });
}
for_each_type!(keys_of_any_bits_sort_stably);

#[test]
fn every_form_sorts_by_any_range_of_bits() {
    check(12, (lengths(4000), 0..=32_u32, 0..=32_u32), |setup, (len, a, b)| {
        let (stream, keys) = (&setup.stream(), any_bits::<i32>(setup.seed, len));
        let (bits, descending) = (a.min(b)..a.max(b), setup.seed.is_multiple_of(2));
        let field = |&key| ((i64::from(key) - i64::from(i32::MIN)) % (1 << bits.end)) >> bits.start;
        let order = stable_order(&Vec::from_iter(keys.iter().map(field)), descending);
        let options = || options(descending).bits(bits.clone());
        let (sorted, values) = (gather(&keys, &order), any_bits::<u64>(!setup.seed, len));

        let (mut input, mut output) =
            (Guarded::new(stream, 3, &keys), Guarded::output(stream, 1, len));
        DeviceRadixSort::keys(stream, input.slice(), output.slice_mut(), options()).unwrap();
        output.expect(stream, &sorted);
        let mut indices = Guarded::<i64>::output(stream, 1, len);
        DeviceRadixSort::indices(stream, input.slice(), indices.slice_mut(), options()).unwrap();
        indices.expect(stream, &Vec::from_iter(order.iter().map(|&index| index.into())));
        input.expect(stream, &keys);

        let mut moved = Guarded::new(stream, 7, &values);
        DeviceRadixSort::pairs_in_place(stream, input.slice_mut(), moved.slice_mut(), options())
            .unwrap();
        input.expect(stream, &sorted);
        moved.expect(stream, &gather(&values, &order));
    });
}

fn triples_match<A: Pod + Debug, B: Pod + Debug>(stream: &Stream, len: usize) {
    let (keys, a, b) = (any_bits::<u16>(1, len), any_bits::<A>(2, len), any_bits::<B>(3, len));
    let inputs =
        (stream.upload(&keys).unwrap(), Guarded::new(stream, 1, &a), Guarded::new(stream, 4, &b));
    let mut sorted = stream.allocate(len).unwrap();
    let (mut a_out, mut b_out) = (Guarded::output(stream, 4, len), Guarded::output(stream, 1, len));
    let (values, outputs) =
        ((inputs.1.slice(), inputs.2.slice()), (a_out.slice_mut(), b_out.slice_mut()));
    DeviceRadixSort::triples(stream, &inputs.0, values, &mut sorted, outputs, options(false))
        .unwrap();
    let order = stable_order(&keys, false);
    a_out.expect(stream, &gather(&a, &order));
    b_out.expect(stream, &gather(&b, &order));
}

#[test]
fn small_values_of_any_size_and_alignment_move_with_their_keys() {
    let stream = stream();
    triples_match::<u8, u16>(&stream, 4337);
    triples_match::<[u8; 3], [u8; 8]>(&stream, 4337);
    triples_match::<[u32; 3], [f32; 2]>(&stream, 4337);
    triples_match::<[u64; 2], [u64; 2]>(&stream, 4337);
}

#[test]
fn lengths_around_a_tile_a_group_and_a_wave_sort() {
    let stream = stream();
    let mut tuning = tiny_tuning(16);
    tuning.wave_tiles = 32;
    stream.set_tuning(Some(tuning));
    for len in [31, 33, TILE - 1, TILE, TILE + 1, 32 * TILE, 32 * TILE + 1, 65 * TILE + 5] {
        let keys = any_bits::<u8>(len as u64, len);
        let (input, mut indices) = (stream.upload(&keys).unwrap(), stream.allocate(len).unwrap());
        DeviceRadixSort::indices(&stream, &input, &mut indices, options(false)).unwrap();
        assert_same(&stream.download(&indices).unwrap(), &stable_order(&keys, false));
        let mut sorted = stream.allocate(len).unwrap();
        DeviceRadixSort::keys(&stream, &input, &mut sorted, options(false)).unwrap();
        assert_same(
            &stream.download(&sorted).unwrap(),
            &gather(&keys, &stable_order(&keys, false)),
        );
    }
}

#[test]
fn lengths_around_what_one_block_takes_sort_in_place() -> Result<()> {
    let stream = stream();
    for len in [255, 257, 2048, 2049, 5000, 12_288, 12_289] {
        let (keys, places) = (keys::<u16>(len as u64, len), Vec::from_iter(0..len as u32));
        let (mut sorted, mut order) = (stream.upload(&keys)?, stream.upload(&places)?);
        DeviceRadixSort::pairs_in_place(&stream, &mut sorted, &mut order, options(true))?;
        let expected = stable_order(&keys, true);
        assert_same(&stream.download(&order)?, &expected);
        assert_same(&stream.download(&sorted)?, &gather(&keys, &expected));
    }
    Ok(())
}

#[test]
fn the_look_back_walks_past_many_unfinished_groups() {
    let stream = emulator(|options| {
        (options.schedule.resident_blocks, options.schedule.newest_first) = (24, true);
    });
    stream.set_tuning(Some(tiny_tuning(1)));
    let mut keys = any_bits::<u8>(1, 30 * TILE);
    let (input, mut sorted) = (stream.upload(&keys).unwrap(), stream.allocate(keys.len()).unwrap());
    DeviceRadixSort::keys(&stream, &input, &mut sorted, options(false)).unwrap();
    keys.sort();
    assert_same(&stream.download(&sorted).unwrap(), &keys);
    assert!(stream.device().probe("digit look-back groups") > Some(8));
}

#[test]
fn the_largest_tiles_sort_equal_and_random_keys() {
    let stream = stream();
    let mut tuning = launch::Tuning::new(256, u32::MAX);
    tuning.min_tiles = 1;
    stream.set_tuning(Some(tuning));
    let mut keys = [vec![7; 70_000], any_bits::<u8>(1, 70_000)].concat();
    let (input, mut sorted) = (stream.upload(&keys).unwrap(), stream.allocate(keys.len()).unwrap());
    DeviceRadixSort::keys(&stream, &input, &mut sorted, options(false)).unwrap();
    keys.sort();
    assert_same(&stream.download(&sorted).unwrap(), &keys);
}

#[test]
fn small_graph_replays_on_a_length_that_lives_on_the_device() {
    let (stream, capacity) = (stream(), 5000);
    stream.set_tuning(Some(tiny_tuning(2)));
    let mut items = Guarded::<u16>::output(&stream, 1, capacity);
    let mut count = stream.scalar(0).unwrap();
    let sort = |stream: &Stream| {
        DeviceRadixSort::keys_in_place(stream, items.slice_mut().prefix(&count), options(false))
    };
    // SAFETY: the buffers outlive the graph.
    let graph = unsafe { stream.capture(sort) }.unwrap();
    for len in [4999, 0, 1, 2 * TILE, capacity] {
        let mut keys = any_bits::<u16>(len as u64, capacity);
        stream.copy_from_host(&keys, items.slice_mut()).unwrap();
        stream.copy_from_host(&[len as u64], &mut count).unwrap();
        stream.replay(&graph).unwrap();
        keys[..len].sort();
        items.expect(&stream, &keys);
    }
    stream.copy_from_host(&[5001], &mut count).unwrap();
    stream.replay(&graph).unwrap();
    let error = stream.synchronize().unwrap_err().to_string();
    assert_eq!(error, "a slice's count is 5001, but it has room for 5000 items");
}

#[test]
fn a_length_on_the_device_in_a_vast_capacity_sorts() -> Result<()> {
    let stream = stream();
    let mut items = stream.zeroed::<u16>(1 << 23)?;
    let mut waves = warpfold::launch::Tuning::new(256, 48 << 10);
    (waves.group_tiles, waves.wave_tiles) = (2, 4);
    let usual = [0, 1, 4097, 8192, 8193, 70_000].map(|len| (len, None));
    for (len, tuning) in usual.into_iter().chain([(90_000, Some(waves))]) {
        let (mut keys, count) = (any_bits::<u16>(1, len + 1), stream.scalar(len as u64)?);
        stream.copy_from_host(&keys, items.slice_mut(..=len)?)?;
        stream.set_tuning(tuning);
        DeviceRadixSort::keys_in_place(&stream, items.prefix_mut(&count), options(false))?;
        keys[..len].sort();
        assert_same(&stream.download(items.slice(..=len)?)?, &keys);
    }
    Ok(())
}

#[test]
fn a_small_count_in_a_vast_capacity_may_change_between_replays() -> Result<()> {
    let (stream, host) = (stream(), any_bits::<u16>(2, 5000));
    let (mut keys, mut count) = (stream.zeroed::<u16>(1 << 23)?, stream.scalar(0_u64)?);
    let mut order = stream.zeroed::<u32>(keys.len())?;
    stream.copy_from_host(&host, keys.slice_mut(..host.len())?)?;
    let sort = |stream: &Stream| {
        let (keys, order) = (keys.prefix(&count), order.prefix_mut(&count));
        DeviceRadixSort::indices(stream, keys, order, options(false))
    };
    // SAFETY: the buffers outlive the graph.
    let graph = unsafe { stream.capture(sort) }?;
    for len in [1000, 5000, 7] {
        let mut expected = stream.download(order.slice(..host.len())?)?;
        expected.splice(..len, 0..len as u32);
        expected[..len].sort_by_key(|&index| host[index as usize]);
        stream.copy_from_host(&[len as u64], &mut count)?;
        stream.replay(&graph)?;
        assert_same(&stream.download(order.slice(..host.len())?)?, &expected);
    }
    Ok(())
}

#[test]
fn bad_arguments_are_named() {
    let stream = emulator(|options| options.emulator_checks = false);
    let (keys, mut out) = (stream.zeroed::<u16>(3).unwrap(), stream.zeroed(3).unwrap());
    let message = |result: Result<()>| result.unwrap_err().to_string();
    assert_eq!(
        message(DeviceRadixSort::keys(&stream, &keys, out.slice_mut(1..).unwrap(), options(false))),
        "keys_out has 2 items, but needs 3 to match keys"
    );
    assert_eq!(
        message(DeviceRadixSort::keys(&stream, &keys, &mut out, options(false).bits(4..17))),
        "bits is 4..17, which is no range within a key's 16 bits"
    );
    let mut wide = stream.zeroed::<[u64; 5]>(3).unwrap();
    assert_eq!(
        message(DeviceRadixSort::pairs_in_place(&stream, &mut out, &mut wide, options(false))),
        "values take 40 bytes a key, and a sort moves at most 32: sort indices and gather"
    );
    let len = (1 << 31) + 1;
    let (keys, mut indices) =
        (stream.allocate::<u8>(len).unwrap(), stream.allocate::<i32>(len).unwrap());
    let result = DeviceRadixSort::indices(&stream, &keys, &mut indices, options(false));
    assert!(matches!(result, Err(Error::TooNarrow { needed: 0x8000_0000, .. })));
}

#[test]
fn a_sort_in_place_that_runs_out_of_memory_leaves_its_arrays_alone() {
    let (keys, values) = (any_bits::<u32>(1, 20_000), any_bits::<u64>(2, 20_000));
    let mut sorted = 0;
    for kibibytes in (300..700).step_by(24) {
        let stream = emulator(|options| options.emulator_memory = kibibytes << 10);
        let (mut items, mut moved) =
            (stream.upload(&keys).unwrap(), stream.upload(&values).unwrap());
        let by_low_byte = options(false).bits(0..8);
        match DeviceRadixSort::pairs_in_place(&stream, &mut items, &mut moved, by_low_byte) {
            Ok(()) => sorted += 1,
            Err(error) => {
                assert!(matches!(error, Error::OutOfMemory { .. }), "{error}");
                assert_same(&stream.download(&items).unwrap(), &keys);
                assert_same(&stream.download(&moved).unwrap(), &values);
            }
        }
    }
    assert!((1..16).contains(&sorted), "{sorted} of 17 sorts had room");
}

mod large {
    use super::*;

    #[test]
    #[ignore = "needs a GPU"]
    fn ten_million_pairs_sort() {
        let ((_turn, stream), len) = (large_stream(), 10_000_000);
        let (keys, values) = (keys::<f32>(1, len), Vec::from_iter(0..len as u32));
        let (input, values) = (stream.upload(&keys).unwrap(), stream.upload(&values).unwrap());
        let (mut sorted, mut moved) =
            (stream.allocate(len).unwrap(), stream.allocate(len).unwrap());
        DeviceRadixSort::pairs(&stream, &input, &values, &mut sorted, &mut moved, options(true))
            .unwrap();
        assert_same(&stream.download(&moved).unwrap(), &stable_order(&keys, true));
        triples_match::<u32, f64>(&stream, len);
    }

    /// An odd multiple permutes all `u32`. The keys are these, less the last few.
    #[test]
    #[ignore = "needs a GPU"]
    fn just_under_two_to_the_32_keys_sort() {
        const STEP: u32 = 0x9e37_79b1;
        let (_turn, stream) = large_stream();
        for left_out in [1, 43] {
            let mut keys = stream.allocate::<u32>((1 << 32) - left_out as usize).unwrap();
            DeviceTransform::sequence(&stream, &mut keys, 0, STEP).unwrap();
            DeviceRadixSort::keys_in_place(&stream, &mut keys, options(false)).unwrap();
            let mut gaps =
                Vec::from_iter((1..=left_out).map(|back| STEP.wrapping_mul(back).wrapping_neg()));
            gaps.sort();
            let gaps = Vec::from_iter(gaps.iter().zip(0..).map(|(gap, earlier)| gap - earlier));
            expect_every_item(&keys, |i| {
                i as u32 + gaps.partition_point(|&gap| gap <= i as u32) as u32
            });
        }
    }

    #[test]
    #[ignore = "needs a GPU"]
    fn indices_past_two_to_the_32_are_stable() {
        let ((_turn, stream), each) = (large_stream(), (1_u64 << 24) + 1000);
        let mut keys = stream.allocate::<u8>(256 * each as usize).unwrap();
        let mut indices = stream.allocate::<u64>(keys.len()).unwrap();
        DeviceTransform::sequence(&stream, &mut keys, 0, 1).unwrap();
        DeviceRadixSort::indices(&stream, &keys, &mut indices, options(true)).unwrap();
        expect_every_item(&indices, |i| i % each * 256 + (255 - i / each));
    }
}
