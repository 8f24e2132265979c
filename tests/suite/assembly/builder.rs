//! Matrices that are built entry by entry.

use std::collections::BTreeMap;

use fastrand::Rng;
use warpfold::Error;
use warpfold_sparse::CooBuilder;
use warpfold_tests::*;

use super::entries::{stored, wide_row};
use crate::sparse::host::Whole;

#[test]
fn an_insert_replaces_all_before_it_and_a_failed_batch_nothing() {
    let (stream, random) = (&stream(), &mut Rng::with_seed(1));
    let (mut builder, mut expected) = (CooBuilder::<f64>::new((9, 7)).unwrap(), BTreeMap::new());
    for step in 1..=600 {
        let (row, col, value) = (random.usize(..9), random.usize(..7), f64::random(random));
        if random.u8(..4) == 0 {
            builder.insert_all([(row, col, value)]).unwrap();
            expected.insert((row, col), value);
        } else {
            builder.add(row, col, value).unwrap();
            *expected.entry((row, col)).or_default() += value;
        }
        let error = builder.insert_all([(row, col, 99.0), (2, 7, 1.0)]).unwrap_err();
        assert_eq!(error.to_string(), "an entry at (2, 7) is outside a matrix of 9 x 7");
        if step % 200 == 0 {
            let expected =
                Vec::from_iter(expected.iter().map(|(&(row, col), &sum)| (row, col, sum)));
            assert_eq!(
                stored(stream, &builder.to_coo(stream).unwrap().to_csr(stream).unwrap()),
                expected
            );
        }
    }
}

#[test]
fn memory_does_not_follow_the_number_of_columns() {
    let stream = &emulator(|options| options.emulator_memory = 1 << 20);
    let (narrow, wide) =
        (wide_row::<u32>(stream, 4_294_967_294), wide_row::<i64>(stream, (1 << 62) + 5));
    assert_eq!(stored(stream, &narrow), [(0, 0, 1.0), (0, 4_294_967_293, 1.0)]);
    assert_eq!(stored(stream, &wide), [(0, 0, 1.0), (0, (1 << 62) + 4, 1.0)]);
    assert!(matches!(narrow.transpose(stream), Err(Error::OutOfMemory { .. })));
    assert!(matches!(wide.transpose(stream), Err(Error::OutOfMemory { .. })));
}
