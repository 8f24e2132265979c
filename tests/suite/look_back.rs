//! The look-back's long walks, its scratch, and its epochs.

use warpfold::*;
use warpfold_device::Operator;
use warpfold_test_kernels::{Affine, TestKernels};
use warpfold_tests::*;

use crate::scan::plain_scan;

fn scan_affine_maps(stream: &Stream, len: usize) {
    let maps = random_affine_maps(len as u64, len);
    let mut items = stream.upload(&maps).unwrap();
    DeviceScan::scan_in_place(
        stream,
        &mut items,
        Custom::new(TestKernels, Affine),
        ScanOptions::inclusive(),
    )
    .unwrap();
    assert_same(
        &stream.download(&items).unwrap(),
        &plain_scan(&maps, None, false, |a, b| Affine.apply(a, b)).0,
    );
}

#[test]
fn a_look_back_walks_three_windows() {
    for (tiles, group_tiles, windows) in [(20, 1, 3), (80, 4, 3), (70, 1, 9)] {
        let stream = emulator(|options| {
            (options.schedule.newest_first, options.schedule.resident_blocks) = (true, tiles)
        });
        stream.set_tuning(Some(tiny_tuning(group_tiles)));
        scan_affine_maps(&stream, 128 * tiles as usize);
        assert_eq!(stream.device().probe("look-back windows"), Some(windows));
    }
}

#[test]
fn launches_of_other_sizes_and_types_leave_nothing_that_misleads() {
    let stream = stream();
    stream.set_tuning(Some(tiny_tuning(2)));
    let ones = stream.filled(9000, 1_u8).unwrap();
    for len in [9000, 300, 8999, 129, 0, 4097, 9000] {
        scan_affine_maps(&stream, len);
        assert_eq!(
            DeviceReduce::reduce(&stream, ones.slice(len..).unwrap(), Sum),
            Ok(9000 - len as u32)
        );
    }
}

/// Up to 128 tiles, a reduction joins its tiles without a look-back: `u32` sums in one way, and
/// others in another.
#[test]
fn small_reductions_agree_on_both_sides_of_128_tiles() -> Result<()> {
    let stream = stream();
    stream.set_tuning(Some(tiny_tuning(32)));
    let (words, maps) = (random::<u32>(1, 129 * 128), random_affine_maps(2, 129 * 128));
    let (input, affine) = (stream.upload(&words)?, stream.upload(&maps)?);
    let (mut sum, mut composed) = (stream.scalar(0_u32)?, stream.scalar([0, 0])?);
    for (tiles, len) in [(2, 129), (128, 128 * 128), (129, 129 * 128), (128, 700), (5, 0), (6, 641)]
    {
        let (count, room) = (stream.scalar(len as u64)?, ..tiles * 128);
        let (input, affine) =
            (input.slice(room)?.prefix(&count), affine.slice(room)?.prefix(&count));
        DeviceReduce::reduce_into(&stream, input, &mut sum, Sum, Some(7.into()))?;
        let operator = Custom::new(TestKernels, Affine);
        DeviceReduce::reduce_into(&stream, affine, &mut composed, operator, Some([3, 5].into()))?;
        assert_eq!(stream.get(&sum)?, words[..len].iter().fold(7, |a: u32, &b| a.wrapping_add(b)));
        assert_eq!(
            stream.get(&composed)?,
            maps[..len].iter().fold([3, 5], |a, &b| Affine.apply(a, b))
        );
    }
    Ok(())
}

#[test]
fn scratch_stops_growing_at_one_wave() {
    let (stream, mut tuning) = (stream(), tiny_tuning(4));
    tuning.wave_tiles = 16;
    stream.set_tuning(Some(tuning));
    scan_affine_maps(&stream, 16 * 128);
    let one_wave = stream.scratch_bytes();
    scan_affine_maps(&stream, 200 * 128);
    assert!(one_wave > 0 && stream.scratch_bytes() == one_wave);
    stream.release_scratch();
    assert_eq!(stream.scratch_bytes(), 0);
    scan_affine_maps(&stream, 1000);
}

/// The epoch is the scratch's first word. Setting it stands in for 2^30 launches.
#[test]
fn states_from_before_the_epoch_wrapped_are_gone() {
    use warpfold_device::algorithms::{ScanKind, ScanOf};
    use warpfold_device::grid::{Length, LookBack, Operand, Tiles};
    use warpfold_device::sources::{Load, Store};

    let stream = emulator(|options| {
        (options.schedule.newest_first, options.schedule.resident_blocks) = (true, 8)
    });
    let words = LookBack::<[u32; 2]>::scratch_words(8, 1);
    let mut scratch = stream.zeroed::<u64>(words as usize).unwrap();
    let scan = |scratch: &mut Buffer<u64>, seed, tiles: u32| {
        let maps = random_affine_maps(seed, 128 * tiles as usize);
        let mut items = stream.upload(&maps).unwrap();
        // SAFETY: the grid covers the items, and the scratch has the size that its look-back needs.
        let enqueued = unsafe {
            stream.enqueue(|call| {
                let (array, none) = (call.write("items", &mut items)?, Operand::NONE);
                let kernel = ScanOf::<Affine> {
                    tiles: Tiles::new(Length::exact(maps.len() as u64), 1, 0, 0),
                    look_back: LookBack::new(call.write("scratch", scratch)?, words, 1),
                    source: Load(array),
                    sink: Store(array),
                    fold: Affine,
                    initial: none,
                    total: warpfold_device::Global::from_address(0),
                    empty: none,
                    kind: ScanKind::Inclusive,
                    part: warpfold_device::algorithms::Part::WHOLE,
                };
                call.launch(TestKernels, &kernel, launch::Grid::new(tiles, 32))
            })
        };
        enqueued.unwrap();
        assert_same(
            &stream.download(&items).unwrap(),
            &plain_scan(&maps, None, false, |a, b| Affine.apply(a, b)).0,
        );
    };
    scan(&mut scratch, 0, 8);
    stream.copy_from_host(&[(1 << 30) - 64], scratch.slice_mut(..1).unwrap()).unwrap();
    (1..=64).for_each(|seed| scan(&mut scratch, seed, 2));
    assert_eq!(stream.read(&scratch, 0), Ok(1 << 30));
    scan(&mut scratch, 65, 8);
}
