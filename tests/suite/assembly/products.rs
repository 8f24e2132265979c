//! Products with a transpose and with a conjugate transpose.

use fastrand::Rng;
use warpfold::Index;
use warpfold_sparse::*;
use warpfold_tests::*;

use super::entries::{random_entries, unsorted_csr};
use crate::sparse::host::{Whole, bases, for_each_matrix_type, vector};

fn transposed_products_match_a_loop<T: Whole, O: Index, I: Index>() {
    let inputs = (lengths(3000), 1..700_usize, 1..200_usize, bases());
    check(6, inputs, |setup, (len, rows, cols, base)| {
        let (stream, random) = (&setup.stream(), &mut Rng::with_seed(setup.seed));
        let mut entries = random_entries::<T>(setup.seed, (rows, cols), len);
        let a = unsorted_csr::<T, O, I>(stream, (rows, cols), &mut entries, base);
        let [x, y] = [rows, cols].map(|len| vector::<T>(random, len));
        let (alpha, beta, input) =
            (T::random(random), T::random(random), stream.upload(&x).unwrap());
        let expect =
            |change: fn(T) -> T, run: &dyn Fn(warpfold::SliceMut<T>) -> warpfold::Result<()>| {
                let mut expected = Vec::from_iter(y.iter().map(|&y| beta * y));
                for &(row, col, value) in &entries {
                    expected[col] = expected[col] + alpha * change(value) * x[row];
                }
                let mut output = Guarded::new(stream, 1, &y);
                run(output.slice_mut()).unwrap();
                assert_eq!(output.items(stream), expected);
            };
        expect(|value| value, &|y| a.as_transpose().spmv_atomic(stream, alpha, &input, beta, y));
        expect(T::conj, &|y| a.spmv_adjoint_atomic(stream, alpha, &input, beta, y));
        let plan = TransposePlan::of_csc(stream, a.as_transpose()).unwrap();
        assert!(plan.bytes() >= (len * (size_of::<T>() + size_of::<I>())) as u64);
        expect(|value| value, &|y| plan.spmv_scaled(stream, alpha, &input, beta, y));
        let plan = TransposePlan::adjoint(stream, a.view()).unwrap();
        expect(T::conj, &|y| plan.spmv_scaled(stream, alpha, &input, beta, y));
    });
}
for_each_matrix_type!(transposed_products_match_a_loop);
