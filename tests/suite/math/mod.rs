//! `warpfold_device::math`: that the device gives the host's bits, and that those are right.

mod accuracy;
mod wide;

use std::fmt::Debug;

use bytemuck::Pod;
use fastrand::Rng;
use warpfold::*;
use warpfold_device::Compiled;
use warpfold_device::algorithms::MapOf;
use warpfold_device::math::Float;
use warpfold_device::sources::Function;
use warpfold_test_kernels::TestKernels;
use warpfold_test_kernels::math::{Approximate, Exact, Philox};
use warpfold_tests::*;

/// Special values, and those at which some function changes its way, in either type.
#[rustfmt::skip]
const EDGES: [f64; 32] = [
    0.0, 5e-324, 1e-310, f64::MIN_POSITIVE, 1.4e-45, 1e-40, f32::MIN_POSITIVE as f64, 5e-17, 3e-8,
    0.5, 1.0, 1.0 + f64::EPSILON, 2.0, 2.5, 3.0, 20.0, 40.0, 88.722_83, 88.722_85, 103.9, 104.1,
    709.78, 709.79, 745.1, 131_072.0, 16_777_215.0, 2_147_483_648.0, 9_007_199_254_740_991.0,
    f32::MAX as f64, f64::MAX, f64::INFINITY, f64::NAN,
];

/// The error in ulps. A special value must be the same, sign and all.
fn error_f32(found: f32, exact: f64) -> f64 {
    let rounded = exact as f32;
    if exact == 0.0 || !rounded.is_finite() || !found.is_finite() {
        let is_same = found.to_bits() == rounded.to_bits() || found.is_nan() && rounded.is_nan();
        return if is_same { 0.0 } else { f64::INFINITY };
    }
    (f64::from(found) - exact).abs() / (exact.abs().log2().floor().max(-126.0) - 23.0).exp2()
}

fn on_the_device<F: Function<Input: Pod, Output: Pod>>(
    function: F,
    items: &[F::Input],
) -> Vec<F::Output>
where
    TestKernels: Compiled<MapOf<F>>,
{
    let (stream, function) = (&stream(), CustomFunction::new(TestKernels, function));
    let (input, mut output) =
        (stream.upload(items).unwrap(), stream.allocate(items.len()).unwrap());
    DeviceTransform::map(stream, &input, &mut output, function).unwrap();
    stream.download(&output).unwrap()
}

fn the_device_gives_the_hosts_bits<T>(narrow: fn(f64) -> T)
where
    T: Float + Pod + Debug + Default,
    TestKernels: Compiled<MapOf<Exact<T>>>,
{
    let mut random = Rng::with_seed(5);
    let mut draw = || match random.u8(..4) {
        0 => bytemuck::pod_read_unaligned(&random.u64(..).to_le_bytes()[..size_of::<T>()]),
        1 => narrow(random.i8(..).into()),
        _ => narrow((random.f64() - 0.4) * f64::from(random.i32(-8..12)).exp2()),
    };
    let edges = || EDGES.into_iter().flat_map(|edge| [edge, -edge]).map(narrow);
    let mut items = Vec::from_iter(edges().flat_map(|x| edges().map(move |y| [x, y, -x])));
    items.extend((0..50_000).map(|_| [draw(), draw(), draw()]));

    let function = Exact::<T>::default();
    let is_nan = |x: T| x.partial_cmp(&x).is_none();
    for (item, found) in items.iter().zip(on_the_device(function, &items)) {
        for (column, (found, host)) in found.into_iter().zip(function.call(*item)).enumerate() {
            assert!(
                bytemuck::bytes_of(&found) == bytemuck::bytes_of(&host)
                    || is_nan(found) && is_nan(host),
                "function {column} of {item:?} is {found:?}, and {host:?} on the host"
            );
        }
    }
}

#[test]
fn the_device_gives_the_hosts_bits_in_f32() {
    the_device_gives_the_hosts_bits(|x| x as f32);
}

#[test]
fn the_device_gives_the_hosts_bits_in_f64() {
    the_device_gives_the_hosts_bits(|x| x);
}

#[test]
fn approximate_functions_keep_their_bounds() {
    let mut random = Rng::with_seed(6);
    let mut draw = |index: usize| {
        let y = [0.5 + 1.5 * random.f32(), f32::from_bits(random.u32(1..0x7f80_0000))];
        [(random.f32() - 0.5) * [4.0, 174.0][index % 2], y[index % 2]]
    };
    let items = Vec::from_iter((0..20_000).map(&mut draw));
    for (&[x, y], [exp, ln]) in items.iter().zip(on_the_device(Approximate, &items)) {
        let (x, y) = (f64::from(x), f64::from(y));
        assert!(error_f32(exp, x.exp()) <= 3.0 + 1.5 * x.abs(), "exp_approx({x}) is {exp}");
        let is_close = if (0.5..=2.0).contains(&y) {
            (f64::from(ln) - y.ln()).abs() <= 0.5_f64.powi(21)
        } else {
            error_f32(ln, y.ln()) <= 4.0
        };
        assert!(is_close, "ln_approx({y}) is {ln}");
    }
    let edges = on_the_device(Approximate, &[[-90.0, 0.0], [90.0, f32::INFINITY]]);
    assert_eq!(edges, [[0.0, f32::NEG_INFINITY], [f32::INFINITY; 2]]);
}

#[test]
fn philox_gives_the_known_answers_of_random123() {
    let answer = |key, counter| on_the_device(Philox(key), &[counter])[0];
    assert_eq!(answer(0, [0; 4]), [0x6627_e8d5, 0xe169_c58d, 0xbc57_ac4c, 0x9b00_dbd8]);
    assert_eq!(answer(!0, [!0; 4]), [0x408f_276d, 0x41c8_3b0e, 0xa20b_c7c6, 0x6d54_51fd]);
    assert_eq!(
        answer(0x299f_31d0_a409_3822, [0x243f_6a88, 0x85a3_08d3, 0x1319_8a2e, 0x0370_7344]),
        [0xd16c_fe09, 0x94fd_cceb, 0x5001_e420, 0x2412_6ea1]
    );
}
