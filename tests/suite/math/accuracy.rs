//! Each function's stated bound, on the host.

use fastrand::Rng;
use warpfold_device::math::{self, Float};

use super::wide::{Wide, wide};
use super::{EDGES, error_f32};

const DRAWS: usize = 20_000;

struct Case<T> {
    name: &'static str,
    bound: f64,
    ours: fn(T) -> T,
    standard: fn(f64) -> f64,
    oracle: fn(Wide) -> Wide,
    /// The arguments for which the oracle has all its bits.
    domain: [f64; 2],
}

fn cases<T: Float>() -> [Case<T>; 7] {
    let case = |name, bound, ours, standard, oracle, domain| Case {
        name,
        bound,
        ours,
        standard,
        oracle,
        domain,
    };
    [
        case("exp", 1.1, math::exp, f64::exp, Wide::exp, [-620.0, 690.0]),
        case("exp_m1", 2.0, math::exp_m1, f64::exp_m1, Wide::exp_m1, [-620.0, 690.0]),
        case("ln", 1.5, math::ln, f64::ln, Wide::ln, [5e-324, f64::MAX]),
        case("ln_1p", 1.5, math::ln_1p, f64::ln_1p, Wide::ln_1p, [-1.0 + 1e-16, f64::MAX]),
        case("tanh", 3.0, math::tanh, f64::tanh, Wide::tanh, [-300.0, 300.0]),
        case("sin", 2.5, math::sin, f64::sin, |x| x.sine(0), [-1e12, 1e12]),
        case("cos", 2.5, math::cos, f64::cos, |x| x.sine(1), [-1e12, 1e12]),
    ]
}

/// A number of moderate size, one near 1 or -1, or one near a multiple of a quarter turn.
fn interesting(random: &mut Rng) -> f64 {
    let size = match random.u8(..4) {
        0 => 1.0 + (random.f64() - 0.5) * f64::from(random.i32(-50..0)).exp2(),
        1 => (random.f64() * 36.0).exp2().round() * std::f64::consts::FRAC_PI_2,
        _ => (random.f64() * 18.0 - 8.0).exp2(),
    };
    if random.bool() { size } else { -size }
}

/// The error in ulps. A special value must be the same, sign and all.
fn error_f64(found: f64, Wide(high, low): Wide) -> f64 {
    if high == 0.0 || !high.is_finite() || !found.is_finite() {
        let is_same = found.to_bits() == high.to_bits() || found.is_nan() && high.is_nan();
        return if is_same { 0.0 } else { f64::INFINITY };
    }
    ((found - high) - low).abs() / (high.abs().next_up() - high.abs())
}

#[test]
fn f32_functions_keep_their_bounds_against_f64() {
    for Case { name, bound, ours, standard, .. } in cases::<f32>() {
        let mut random = Rng::with_seed(1);
        let drawn = (0..10 * DRAWS)
            .flat_map(|_| [f32::from_bits(random.u32(..)), interesting(&mut random) as f32]);
        for x in drawn.chain(EDGES.iter().flat_map(|&edge| [edge as f32, -edge as f32])) {
            let error = error_f32(ours(x), standard(x.into()));
            assert!(error <= bound, "{name}({x:e}) is {error} ulps off");
        }
    }
}

#[test]
fn f64_functions_keep_their_bounds_against_twice_the_precision() {
    for Case { name, bound, ours, oracle, domain: [least, most], .. } in cases::<f64>() {
        let mut random = Rng::with_seed(2);
        let drawn =
            (0..DRAWS).flat_map(|_| [f64::from_bits(random.u64(..)), interesting(&mut random)]);
        for x in drawn.filter(|x| (least..=most).contains(x)) {
            let error = error_f64(ours(x), oracle(wide(x)));
            assert!(error <= bound, "{name}({x:e}) is {error} ulps off");
        }
    }
}

/// This reaches what the oracle cannot. The standard library's own error is allowed for.
#[test]
fn f64_functions_are_near_the_standard_ones_at_the_edges_and_over_all_exponents() {
    for Case { name, bound, ours, standard, .. } in cases::<f64>() {
        let mut random = Rng::with_seed(3);
        let drawn =
            (0..DRAWS).flat_map(|_| [f64::from_bits(random.u64(..)), 680.0 + 70.0 * random.f64()]);
        for x in drawn.chain(EDGES).flat_map(|x| [x, -x]) {
            let error = error_f64(ours(x), wide(standard(x)));
            assert!(error <= bound.ceil(), "{name}({x:e}) is {error} ulps off");
        }
    }
}

#[test]
fn huge_angles_have_the_sines_and_cosines_of_mpmath() {
    // The second is the nearest that any `f64` comes to a multiple of a quarter turn.
    for (x, sine, cosine) in [
        (1e22, Wide(-0.8522008497671888, -6.781e-18), Wide(0.523214785395139, -4.714e-17)),
        (5.319372648326541e255, Wide(1.0, -1.098e-37), Wide(-4.687165924254628e-19, 4.372e-36)),
        (f64::MAX, Wide(0.004961954789184062, -2.505e-19), Wide(-0.9999876894265599, -2.603e-17)),
        (
            2147483648.0,
            Wide(-0.9713101757929392, -3.067e-17),
            Wide(0.23781619457280337, -1.167e-17),
        ),
        (1e100, Wide(-0.3806377310050287, 1.278e-17), Wide(0.9247242387519338, 1.669e-17)),
        (5920787228742393.0, Wide(1.0, -1.351e-32), Wide(-1.6439779437270614e-16, 7.531e-33)),
        (3e200, Wide(-0.8637018946301561, 7.735e-18), Wide(-0.5040030130984127, 2.076e-17)),
    ] {
        assert!(error_f64(math::sin(x), sine) <= 2.5, "sin({x:e})");
        assert!(error_f64(math::cos(x), cosine) <= 2.5, "cos({x:e})");
    }
}

#[test]
fn powers_keep_their_bound_up_to_overflow() {
    let mut random = Rng::with_seed(4);
    for draw in 0..DRAWS {
        let any = (f64::from_bits(random.u64(..) >> 1), f32::from_bits(random.u32(..) >> 1));
        let near = interesting(&mut random).abs();
        let (x, short_x) = if draw % 4 == 0 { any } else { (near, near as f32) };
        let share = 2.0 * random.f64() - 1.0;

        let y = (110.0 * share) as f32 / short_x.ln();
        let error = error_f32(math::pow(short_x, y), f64::from(short_x).powf(y.into()));
        assert!(error <= 2.0, "pow({short_x:e}, {y:e}) is {error} ulps off");

        let y = (650.0 * share + 40.0) / x.ln();
        if x.is_finite() && y.is_finite() {
            let error = error_f64(math::pow(x, y), (wide(x).ln() * wide(y)).exp());
            assert!(error <= 2.0, "pow({x:e}, {y:e}) is {error} ulps off");
        }
    }
}

#[test]
fn powers_of_edge_values_are_those_of_c() {
    let edges = || EDGES.into_iter().flat_map(|edge| [edge, -edge]);
    for (x, y) in edges().flat_map(|x| edges().map(move |y| (x, y))) {
        assert!(error_f64(math::pow(x, y), wide(x.powf(y))) <= 2.0, "pow({x:e}, {y:e})");
        let (x, y) = (x as f32, y as f32);
        let error = error_f32(math::pow(x, y), f64::from(x).powf(y.into()));
        assert!(error <= 2.0, "pow({x:e}, {y:e}) in f32");
    }
}
