//! The shipped operators, against loops and closed forms.

use num_complex::Complex64;
use warpfold::closures::{Count, Items, LogSumExp, Mean, Product, Variance};
use warpfold::*;
use warpfold_tests::*;

use crate::reduce::Summary;

fn operators_give_what_the_families_promise<T: Sample>() {
    check(4, lengths(5000), |setup, len| {
        let (stream, items) = (&setup.stream(), random::<T>(setup.seed, len));
        let (input, summary) = (stream.upload(&items).unwrap(), Summary::of(&items));
        let expected = (summary.sum, summary.extremes.into(), summary.non_zeros);
        assert_eq!(input.items().aggregate((Sum, MinMax, CountNonZero)).get(stream), Ok(expected));
        assert_eq!(
            input.items().aggregate((ArgMin, ArgMax)).get(stream),
            Ok(summary.positions.into())
        );
        assert_eq!(input.items().dot(stream, &input), Ok(summary.square));
    });
}
for_each_type!(operators_give_what_the_families_promise: u8, i16, u32, i64, f16, bf16, f32, f64);

fn assert_near(actual: f64, expected: f64, share: f64) {
    assert!((actual - expected).abs() <= share * expected.abs(), "{actual} is not {expected}");
}

#[test]
fn statistics_match_two_passes_in_f64() {
    check(10, 2..6000_usize, |setup, len| {
        let stream = &setup.stream();
        let items = Vec::from_iter(
            random::<i16>(setup.seed, len).iter().map(|&x| 50.0 + f32::from(x) / 4096.0),
        );
        let (input, wide) =
            (stream.upload(&items).unwrap(), || items.iter().map(|&x| f64::from(x)));
        let mean = wide().sum::<f64>() / len as f64;
        let variance = wide().map(|x| (x - mean).powi(2)).sum::<f64>() / (len - 1) as f64;
        let both = input.items().aggregate(Variance::new(1).with_mean()).get(stream).unwrap();
        assert_near(both.0.into(), mean, 1e-6);
        assert_near(both.1.into(), variance, 1e-5);
        assert_near(input.items().mean(stream).unwrap().into(), mean, 1e-6);
        assert_near(
            input.items().norm(stream).unwrap().into(),
            wide().map(|x| x * x).sum::<f64>().sqrt(),
            1e-6,
        );
        assert_near(
            input.items().log_sum_exp(stream).unwrap().into(),
            wide().map(f64::exp).sum::<f64>().ln(),
            1e-6,
        );
    });
}

#[test]
fn a_large_mean_costs_the_variance_nothing() -> Result<()> {
    let stream = &stream();
    assert_eq!(
        stream.upload(&[1.0_f64, 2.0, 3.0, 4.0].map(|x| 1e9 + x))?.items().variance(stream, 1)?,
        5.0 / 3.0
    );
    assert_eq!(
        stream.upload(&[3e38_f32; 500])?.items().filter(|x| x.gt(0.0)).variance(stream, 0)?,
        0.0
    );
    assert_eq!(
        stream
            .upload(&[3e38_f32, 3e38, -1.0])?
            .items()
            .filter(|x| x.gt(0.0))
            .variance(stream, 0)?,
        0.0
    );
    let integers = stream.upload(&[1_u8, 2, 255, 254])?;
    assert_eq!(integers.items().aggregate((Mean, Count)).get(stream)?, (128.0, 4));
    assert_eq!(integers.items().variance(stream, 0)?, 16002.5);
    let circle =
        stream.upload(&[Complex64::i(), -Complex64::i(), Complex64::ONE, -Complex64::ONE])?;
    assert_eq!(
        circle.items().aggregate(Variance::default().with_mean()).get(stream)?,
        (Complex64::ZERO, 1.0)
    );
    assert_eq!(
        (circle.items().norm(stream)?, circle.items().product(stream)?),
        (2.0, -Complex64::ONE)
    );
    Ok(())
}

#[test]
fn edge_values_follow_numpy() -> Result<()> {
    const INF: f32 = f32::INFINITY;
    const NAN: f32 = f32::NAN;
    let stream = &stream();
    // The mean, the variance with one degree less, the norm and the log-sum-exp.
    for (items, expected) in [
        (&[][..], [NAN, NAN, 0.0, -INF]),
        (&[2.0], [2.0, NAN, 2.0, 2.0]),
        (&[-INF, -INF], [-INF, NAN, INF, -INF]),
        (&[-INF, 3.0], [-INF, NAN, INF, 3.0]),
        (&[INF, 1.0, INF], [INF, NAN, INF, INF]),
        (&[INF, NAN, 1.0], [NAN; 4]),
        (&[NAN, 1e-30], [NAN; 4]),
    ] {
        let x = stream.upload(items)?;
        let found = [
            x.items().mean(stream)?,
            x.items().variance(stream, 1)?,
            x.items().norm(stream)?,
            x.items().log_sum_exp(stream)?,
        ];
        assert_eq!(format!("{found:?}"), format!("{expected:?}"), "of {items:?}");
    }
    for place in 0..3 {
        let x = Items::indices(3).map(|i| i.ge(place).select(NAN, 1.0_f32));
        let (greatest, at) = x.aggregate((Max, ArgMin)).get(stream)?;
        assert!(greatest.is_nan() && at == place);
    }
    Ok(())
}

#[test]
fn a_norm_neither_overflows_nor_underflows() -> Result<()> {
    let stream = &stream();
    for exponent in (-149..126).step_by(2) {
        let unit = 2_f64.powi(exponent) as f32;
        assert_eq!(stream.upload(&[3.0 * unit, -4.0 * unit])?.items().norm(stream)?, 5.0 * unit);
    }
    for exponent in [-1020, -600, -486, -485, 0, 478, 479, 700, 1020] {
        let unit = 2_f64.powi(exponent);
        assert_eq!(stream.upload(&[3.0 * unit, -4.0 * unit])?.items().norm(stream)?, 5.0 * unit);
    }
    Ok(())
}

#[test]
fn a_running_product_is_a_tree_whose_parts_can_overflow() -> Result<()> {
    let stream = &stream();
    let items = Items::indices(200).map(|i| i.eq(0).select(0.0_f32, 1e10));
    let products = stream.download(&items.accumulate(Product).collect(stream)?)?;
    assert!(products[..4] == [0.0; 4] && products[199].is_nan());
    let sums = stream.upload(&[0.0_f64; 3])?.items().accumulate(LogSumExp).collect(stream)?;
    for (sum, count) in stream.download(&sums)?.into_iter().zip([1.0_f64, 2.0, 3.0]) {
        assert_near(sum, count.ln(), 1e-15);
    }
    Ok(())
}
