//! Cards other than the H100, on the emulator.

use warpfold::*;
use warpfold_sparse::{Csr, PlanFormat, SpmvPlan};
use warpfold_tests::*;

use crate::workload::{self, Case, Checker};

/// The KiB of shared memory and the threads that a multiprocessor holds, and the KiB that the driver
/// takes for each block, as the CUDA programming guide gives them.
const CARDS: [(&str, [u64; 3]); 6] = [
    ("h100", [228, 2048, 1]),
    ("t4", [64, 1024, 0]),
    ("a100", [164, 2048, 1]),
    ("rtx4090", [100, 1536, 1]),
    ("rtx5090", [100, 1536, 1]),
    ("b200", [228, 2048, 1]),
];

fn on(card: &str, checks: bool) -> Stream {
    let mut options: DeviceOptions = format!("emulator:{card}").parse().unwrap();
    options.emulator_checks = checks;
    Device::open(&options).unwrap().stream().unwrap()
}

#[test]
fn every_family_is_right_on_every_card() -> Result<()> {
    for (seed, (card, _)) in (0..).zip(&CARDS[1..]) {
        let stream = on(card, true);
        let mut checker = Checker::new(&stream, 5000)?;
        for family in workload::all() {
            let case = Case::new(&stream, family, seed, 5000)?;
            checker.call(&stream, &case)?;
            checker.verify(&stream, &case, 0)?;
            checker.expect_all_right(&stream, |_| format!("{case} on {card}"));
        }
    }
    Ok(())
}

/// The sums, the running sums or the softmax, as `which` is 0, 1 or 2.
fn along_an_axis(
    stream: &Stream,
    ones: &Buffer<f32>,
    axis: ArrayAxis,
    which: usize,
) -> Result<Buffer<f32>> {
    let mut output = stream.allocate(if which == 0 { axis.lines() } else { ones.len() })?;
    match which {
        0 => DeviceReduce::along(stream, ones, axis, &mut output, Sum, None),
        1 => DeviceScan::along(stream, ones, axis, &mut output, Sum, ScanOptions::inclusive()),
        _ => DeviceSoftmax::softmax(stream, ones, axis, &mut output),
    }
    .map(|()| output)
}

#[test]
fn calls_along_an_axis_are_right_on_every_card() -> Result<()> {
    for ((card, _), index) in CARDS[1..].iter().flat_map(|card| [(card, 0), (card, 1)]) {
        let (stream, shape) = (on(card, true), [8, 2048]);
        let (ones, axis) = (stream.filled(8 * 2048, 1.0)?, ArrayAxis::new(&shape, index)?);
        let result = |which| stream.download(&along_an_axis(&stream, &ones, axis, which)?);
        let (len, steps) =
            (shape[index] as f32, (0..8 * 2048).map(|at| [at / 2048, at % 2048][index]));
        assert_same(&result(0)?, &vec![len; shape[1 - index]]);
        assert_same(&result(1)?, &Vec::from_iter(steps.map(|step| step as f32 + 1.0)));
        assert_same(&result(2)?, &vec![1.0 / len; 8 * 2048]);
    }
    Ok(())
}

/// Long enough for the largest tiles.
const LONG: usize = 1 << 25;

/// Checks the blocks that `call` launches on each card, and gives their threads and shared memory.
/// It is to capture its work, which checks each launch's limits and runs none.
fn blocks_on_each_card(name: &str, call: impl Fn(&Stream) -> Result<Graph>) -> [[u64; 2]; 6] {
    let mut resident = Vec::new();
    CARDS.map(|(card, [kib, most_threads, reserved])| {
        let stream = on(card, false);
        call(&stream).unwrap();
        let [threads, bytes] =
            ["threads", "shared bytes"].map(|name| stream.device().probe(name).unwrap());
        let by_memory = (kib << 10) / (bytes + (reserved << 10)).max(1);
        let blocks = *resident.push_mut(by_memory.min(most_threads / threads));
        assert!(blocks >= resident[0].clamp(1, 2), "{name} on {card}: {resident:?}");
        [threads, bytes]
    })
}

#[test]
fn two_blocks_are_resident_wherever_they_are_on_an_h100() -> Result<()> {
    let expect_shared_tiles =
        |name: &str, [h100, _, a100, rtx4090, rtx5090, b200]: [[u64; 2]; 6]| {
            // A sort's result does not depend on its tiles.
            assert!(
                name.starts_with("sort") || [b200, rtx4090, rtx5090] == [h100, a100, a100],
                "{name}"
            );
        };
    for family in workload::all() {
        let blocks = blocks_on_each_card(family.name, |stream| {
            let (case, mut checker) =
                (Case::blank(stream, family, LONG)?, Checker::blank(stream, LONG)?);
            // SAFETY: nothing is replayed.
            unsafe { stream.capture(|stream| checker.call(stream, &case)) }
        });
        expect_shared_tiles(family.name, blocks);
    }
    for (which, index) in (0..3).flat_map(|which| [(which, 0), (which, 1)]) {
        let (name, axis) = (
            format!("call {which} along axis {index}"),
            ArrayAxis::new(&[LONG / 4096, 4096], index)?,
        );
        let blocks = blocks_on_each_card(&name, |stream| {
            let items = stream.allocate(LONG)?;
            // SAFETY: nothing is replayed.
            unsafe { stream.capture(|stream| along_an_axis(stream, &items, axis, which).map(drop)) }
        });
        expect_shared_tiles(&name, blocks);
    }
    Ok(())
}

/// For each card, the first whose result has the same bits.
fn kinds(
    len: usize,
    call: impl Fn(&Stream, &Buffer<f32>, &mut Buffer<f32>) -> Result<()>,
) -> [&'static str; 6] {
    let items = Vec::from_iter(random::<i32>(1, len).into_iter().map(|item| item as f32));
    let results = CARDS.map(|(card, _)| {
        let stream = on(card, false);
        let mut output = stream.zeroed(len).unwrap();
        call(&stream, &stream.upload(&items).unwrap(), &mut output).unwrap();
        stream.download(&output.cast::<u32>()).unwrap()
    });
    results.each_ref().map(|bits| CARDS[results.iter().position(|other| other == bits).unwrap()].0)
}

#[test]
fn cards_share_float_bits_as_the_manual_says() {
    let rows = |stream: &Stream, input: &Buffer<f32>, output: &mut Buffer<f32>| {
        DeviceScan::by_key(
            stream,
            &stream.zeroed::<u32>(input.len())?,
            input,
            output,
            Sum,
            ScanOptions::inclusive(),
        )
    };
    assert_eq!(kinds(150_000, rows), ["h100", "t4", "a100", "a100", "a100", "h100"]);
}

#[test]
fn panels_fit_a_small_cache() -> Result<()> {
    // An `x` of 8 MiB, read all over: within the cache of every card but the T4.
    let (rows, cols) = (2048_u32, 1 << 20);
    let offsets = Vec::from_iter((0..=rows).map(|row| row * 128));
    let columns = Vec::from_iter(random::<u32>(1, 128 * rows as usize).iter().map(|c| c % cols));
    let is_cut = |card| -> Result<bool> {
        let (stream, values) = (on(card, false), vec![1.0_f64; columns.len()]);
        let matrix =
            Csr::from_host(&stream, (rows as usize, cols as usize), &offsets, &columns, &values)?;
        Ok(matches!(
            SpmvPlan::new(&stream, matrix)?.format(),
            PlanFormat::Panels(_) | PlanFormat::Passes(_)
        ))
    };
    assert_eq!((is_cut("t4")?, is_cut("h100")?), (true, false));
    Ok(())
}

#[test]
fn an_unknown_card_is_refused() {
    assert_eq!(
        "emulator:v100".parse::<DeviceOptions>().unwrap_err().to_string(),
        "device is \"emulator:v100\", whose card is not t4, a100, rtx4090, h100, b200 or rtx5090"
    );
}

#[test]
fn a_sort_whose_tuning_does_not_fit_the_card_keeps_a_thread_for_each_digit() -> Result<()> {
    let (stream, len) = (on("t4", true), 3000);
    for threads in [320, 448, 640, 896] {
        stream.set_tuning(Some(launch::Tuning::new(threads, 64 << 10)));
        let mut keys = stream.upload(&Vec::from_iter((0..len).rev()))?;
        let mut values = stream.upload(&Vec::from_iter((0..len).rev().map(|key: u64| [key; 4])))?;
        let options = SortOptions::ascending().bits(0..12);
        DeviceRadixSort::pairs_in_place(&stream, &mut keys, &mut values, options)?;
        assert_eq!(stream.download(&values)?, Vec::from_iter((0..len).map(|key| [key; 4])));
    }
    Ok(())
}
