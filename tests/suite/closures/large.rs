//! Chains past 2^32 items.

use warpfold::closures::{Count, Items};
use warpfold::*;
use warpfold_tests::*;

const ROW: usize = 4099;
const LEN: usize = ROW * 1_050_000;

#[test]
#[ignore = "needs a GPU"]
fn every_kind_of_end_passes_two_to_the_32_items() -> Result<()> {
    let (_alone, stream) = large_stream();
    let (stream, len, rows) = (&stream, LEN as u64, Segments::fixed(ROW));
    let mut bytes = Items::indices(LEN).map(|i| (i % 251).cast::<u8>()).collect(stream)?;
    expect_every_item(&bytes, |i| (i % 251) as u8);
    let sum_to = |end: u64| end / 251 * (250 * 251 / 2) + (0..end % 251).sum::<u64>();
    assert_eq!(
        bytes.items().cast::<u64>().aggregate((Sum, Count)).get(stream)?,
        (sum_to(len), len)
    );
    let late = bytes.items().enumerate().position(stream, |(i, x)| i.gt(1 << 32) & x.eq(0))?;
    assert_eq!(late, Some((1_u64 << 32).next_multiple_of(251)));

    let zeros =
        bytes.items().enumerate().filter(|(_, x)| x.eq(0)).map(|(i, _)| i).collect(stream)?;
    assert_eq!(zeros.len(), LEN.div_ceil(251));
    expect_every_item(&zeros, |k| 251 * k);
    assert_eq!(zeros.items().gather(&bytes).max(stream)?, Some(0));

    let sums = bytes.items().cast::<u64>().segments(rows).aggregate(Sum).collect(stream)?;
    let row_sum = |row: u64| sum_to((row + 1) * ROW as u64) - sum_to(row * ROW as u64);
    expect_every_item(&sums, row_sum);
    let numbered = Items::indices(LEN).zip_segments(rows, Items::indices(sums.len()));
    assert!(numbered.all(stream, |(i, row)| (i / ROW as u64).eq(row))?);

    let keys = Items::indices(LEN).map(|i| (i / ROW as u64).cast::<u8>()).collect(stream)?;
    let (mut unique, mut by_key, mut count) =
        (stream.allocate(sums.len())?, stream.allocate(sums.len())?, stream.scalar(0)?);
    bytes.items().cast::<u64>().by_key(&keys).aggregate(Sum).write_counted(
        stream,
        &mut unique,
        &mut by_key,
        &mut count,
    )?;
    expect_every_item(&by_key, row_sum);

    let places =
        Items::constant(LEN, 1_u8).segments(rows).exclusive_accumulate(Sum).collect(stream)?;
    expect_every_item(&places, |i| (i % ROW as u64) as u8);
    let items = bytes.in_place();
    items.items().scan(|a, b| a + b).write(stream, items)?;
    expect_every_item(&bytes, |i| sum_to(i + 1) as u8);
    Ok(())
}
