//! What goes wrong on one rank is an error on all, and they can carry on.

use warpfold::{ArgMin, Device, DeviceOptions, Max, Runtime, Sum};
use warpfold_mpi::{Distribution, MatrixBuilder, Result};

use crate::on_ranks;
use crate::products::check_random_matrix;

#[track_caller]
fn assert_fails<T>(result: Result<T>, expected: &str) {
    let message = result.map(drop).unwrap_err().to_string();
    assert!(message.starts_with(expected), "{message}");
}

#[test]
fn bad_input_on_one_rank_fails_on_every_rank() {
    on_ranks(&[2, 3, 4], |ranks, stream| {
        let (culprit, even) = (ranks.rank() == 1, Distribution::even(ranks, 12));
        let (len, wrong) = (even.local_len(), even.local_len() + usize::from(culprit));
        let (x, mut y) = (stream.filled(len, 1.0).unwrap(), stream.zeroed::<f64>(len).unwrap());
        let mut misfit = stream.zeroed::<f64>(wrong).unwrap();

        let error = ranks.inclusive_scan(stream, &x, &mut misfit, Sum, None).unwrap_err();
        assert_eq!((error.rank, error.local.is_some()), (1, culprit));
        assert_eq!(
            error.message,
            format!("output has {} items, but needs {len} to match input", len + 1)
        );
        let mixed =
            if culprit { ranks.reduce(stream, &x, Max) } else { ranks.reduce(stream, &x, Sum) };
        assert_fails::<f64>(mixed, "rank 0: the ranks differ");
        assert_fails(
            ranks.reduce(stream, &x, ArgMin),
            "rank 0: operator cannot go on from an earlier result",
        );
        let own_initial = Some(f64::from(u8::from(culprit)));
        assert_fails(
            ranks.inclusive_scan(stream, &x, &mut y, Sum, own_initial),
            "rank 0: the ranks differ",
        );
        assert_fails(Distribution::from_local_len(ranks, usize::MAX), "rank 0: local_len adds up");

        let builder = |cols: &Distribution, col| {
            let mut builder = MatrixBuilder::new(ranks, &even, cols);
            (0..12).for_each(|row| builder.add(row, if row == 3 { col } else { 11 - row }, 1.0));
            builder.assemble(stream)
        };
        assert_fails(
            builder(&even, if culprit { 12 } else { 0 }),
            "rank 1: entry 3 is at (3, 12), but the matrix is 12 x 12",
        );
        assert_fails(
            builder(&Distribution::even(ranks, 12 + u64::from(culprit)), 0),
            "rank 0: the ranks differ",
        );
        let mut a = builder(&even, 0).unwrap();
        assert_fails(a.spmv(stream, &misfit, &mut y), "rank 1: x has");
        assert_fails(a.spmv(stream, &x, &mut misfit), "rank 1: y has");

        a.spmv(stream, &x, &mut y).unwrap();
        assert_eq!(stream.download(&y).unwrap(), vec![ranks.size() as f64; len]);
    });
}

#[test]
fn a_failed_allocation_at_any_step_of_assembly_fails_on_every_rank() {
    on_ranks(&[3], |ranks, stream| {
        let even = Distribution::even(ranks, 300);
        let assemble_with = |memory| {
            let mut options = DeviceOptions::new(Runtime::Emulator);
            options.emulator_memory = if ranks.rank() == 2 { memory } else { 1 << 30 };
            let mut builder = MatrixBuilder::new(ranks, &even, &even);
            even.local().for_each(|row| {
                [row, (row + 100) % 300].into_iter().for_each(|col| builder.add(row, col, 1.0))
            });
            builder.assemble(&Device::open(&options).unwrap().stream().unwrap()).map(drop)
        };
        let failures = Vec::from_iter((1..100).map_while(|step| assemble_with(400 * step).err()));
        assert!((10..99).contains(&failures.len()), "{}", failures.len());
        failures
            .into_iter()
            .for_each(|error| assert_fails::<()>(Err(error), "rank 2: out of device memory"));

        let tall = Distribution::from_local_len(ranks, if ranks.rank() == 1 { 1 << 60 } else { 1 })
            .unwrap();
        assert_fails(
            MatrixBuilder::<f64>::new(ranks, &tall, &even).assemble(stream),
            "rank 1: offsets take",
        );
        check_random_matrix(ranks, stream, &even, &even);
    });
}
