//! Matrices of integers.

use warpfold::*;
use warpfold_files::Values;
use warpfold_sparse::*;
use warpfold_tests::*;

use super::support::*;

#[test]
fn a_product_past_2_to_the_53_is_exact() -> Result<()> {
    let stream = &stream();
    let dense = stream.upload(&[1_i64 << 53, 1, 3, 4])?;
    let a = Csr::from_dense(stream, dense.row_major(2, 2)?)?;
    let (ones, mut y) = (stream.filled(2, 1)?, [stream.allocate(2)?, stream.allocate(2)?]);
    a.spmv(stream, &ones, &mut y[0])?;
    a.spmv_over(stream, &Semiring::plus_times(), &ones, &mut y[1])?;
    for y in y {
        assert_eq!(stream.download(&y)?, [(1 << 53) + 1, 7]);
    }
    Ok(())
}

#[test]
fn sums_and_products_wrap() -> Result<()> {
    let (stream, large, len) = (&stream(), i64::MAX - 6, 5000);
    // One place many times, so that the row is split, and every kernel adds.
    let a: Csr<i64> = from_rows(1, [vec![(0, large); len]]).upload(stream, IndexBase::Zero);
    let (sum, x, mut y) =
        (large.wrapping_mul(len as i64), stream.upload(&[large])?, stream.allocate(1)?);
    let product = sum.wrapping_mul(large);
    a.spmv(stream, &x, &mut y)?;
    assert_eq!(stream.download(&y)?, [product]);
    a.spmm_scaled(stream, large, x.row_major(1, 1)?, large, DenseMut::row_major(&mut y, 1, 1)?)?;
    assert_eq!(stream.download(&y)?, [product.wrapping_mul(large).wrapping_mul(2)]);
    a.as_transpose().spmv_atomic(stream, 1, &x, 0, &mut y)?;
    assert_eq!(stream.download(&y)?, [product]);
    a.diagonal(stream, &mut y)?;
    assert_eq!(stream.download(&y)?, [sum]);
    let twice = a.add_scaled(stream, large, large, &a)?;
    expect_matrix(stream, &twice, &from_rows(1, [[(0, product.wrapping_mul(2))]]));
    expect_matrix(stream, &a.matmul(stream, &a)?, &from_rows(1, [[(0, sum.wrapping_mul(sum))]]));
    Ok(())
}

#[test]
fn a_files_values_become_integers_exactly_or_not_at_all() {
    let large = (1 << 62) + 1;
    assert_eq!(file_values::<i64>(Values::U64(vec![large])).unwrap(), [large as i64]);
    assert_eq!(file_values::<i32>(Values::F64(vec![1.0, -2147483648.0])).unwrap(), [1, i32::MIN]);
    let refusal = |values| file_values::<i32>(values).unwrap_err().to_string();
    assert_eq!(
        refusal(Values::F32(vec![2.0, 0.5])),
        "the values include 0.5, which i32 cannot hold"
    );
    assert_eq!(
        refusal(Values::I64(vec![1 << 31])),
        "the values include 2147483648, which i32 cannot hold"
    );
    assert_eq!(
        refusal(Values::F64(vec![f64::NAN])),
        "the values include NaN, which i32 cannot hold"
    );
    assert!(file_values::<i64>(Values::U64(vec![1 << 63])).is_err());
}
