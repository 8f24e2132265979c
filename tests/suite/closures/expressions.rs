//! Random expressions on awkward values, against the same steps in plain Rust.

use std::any::Any;
use std::cell::RefCell;
use std::env;
use std::process::{Child, Command, Stdio};

use fastrand::Rng;
use warpfold::closures::{Item, Items, Value};
use warpfold::*;
use warpfold_device::math;
use warpfold_tests::*;

const LEN: usize = 96;
const STEPS: usize = 24;

/// A value of any type, without loss.
#[derive(Clone, Copy)]
enum Exact {
    Integer(i128),
    Float(f64),
}

trait Drawn: Item + PartialEq {
    fn awkward(random: &mut Rng) -> Self;
    fn exact(self) -> Exact;
    fn from_exact(value: Exact) -> Self;
    /// The bits, with all NaNs as one.
    fn digest(self) -> u64;
    fn symbolic_digest(value: Value<Self>) -> Value<u64>;
    fn steps() -> Vec<Step>;
}

type Step = fn(&mut Drawing);

/// A symbolic value, and what it should be for each item.
#[derive(Clone)]
struct Both<T>(Value<T>, Vec<T>);

struct Drawing {
    random: Rng,
    values: Vec<Box<dyn Any>>,
    /// A hash of every value so far, so that none goes unchecked.
    hash: Both<u64>,
}

impl Drawing {
    fn push<T: Drawn>(&mut self, value: Value<T>, plain: Vec<T>) {
        self.hash.0 = self.hash.0 * 0x1_0000_01b3 + T::symbolic_digest(value);
        for (hash, item) in self.hash.1.iter_mut().zip(&plain) {
            *hash = hash.wrapping_mul(0x1_0000_01b3).wrapping_add(item.digest());
        }
        self.values.push(Box::new(Both(value, plain)));
    }

    fn pick<T: Drawn>(&mut self) -> Both<T> {
        let known =
            Vec::from_iter(self.values.iter().filter_map(|it| it.downcast_ref::<Both<T>>()));
        if known.is_empty() || self.random.u8(..8) == 0 {
            let captured = T::awkward(&mut self.random);
            return Both(Value::new(captured), vec![captured; LEN]);
        }
        known[self.random.usize(..known.len())].clone()
    }

    fn apply<A: Drawn, B: Drawn, C: Drawn, R: Drawn>(
        &mut self,
        symbolic: fn(Value<A>, Value<B>, Value<C>) -> Value<R>,
        plain: fn(A, B, C) -> R,
    ) {
        let (a, b, c) = (self.pick(), self.pick(), self.pick());
        self.push(
            symbolic(a.0, b.0, c.0),
            (0..LEN).map(|i| plain(a.1[i], b.1[i], c.1[i])).collect(),
        );
    }
}

/// Steps on `$a`, `$b` and `$c` of the types given, each as the library spells it and as Rust does.
macro_rules! steps {
    ($a:ident: $A:ty, $b:ident: $B:ty, $c:ident: $C:ty; $($symbolic:expr => $plain:expr;)*) => {{
        #[allow(unused_variables)]
        let steps: Vec<Step> = vec![$(|it| it.apply::<$A, $B, $C, _>(|$a, $b, $c| $symbolic, |$a, $b, $c| $plain)),*];
        steps
    }};
}

fn casts<T: Drawn>() -> Vec<Step> {
    fn cast<T: Drawn, U: Drawn>(drawing: &mut Drawing) {
        let Both(value, plain) = drawing.pick::<T>();
        drawing.push(
            value.cast::<U>(),
            plain.iter().map(|item| U::from_exact(item.exact())).collect(),
        );
    }
    macro_rules! to {
        ($($type:ty),*) => { vec![$(cast::<T, $type>),*] };
    }
    to!(u8, u16, u32, u64, i8, i16, i32, i64, f16, bf16, f32, f64, bool)
}

fn comparisons<T: Drawn + Element>() -> Vec<Step> {
    let choices = steps! { a: T, b: T, c: bool;
        a.lt(b) => a < b;
        a.le(b) => a <= b;
        a.gt(b) => a > b;
        a.ge(b) => a >= b;
        a.eq(b) => a == b;
        a.ne(b) => a != b;
        c.select(a, b) => if c { a } else { b };
    };
    [choices, casts::<T>()].concat()
}

macro_rules! integers {
    ($($type:ty),*) => {$(
        impl Drawn for $type {
            fn awkward(random: &mut Rng) -> Self {
                let edges = [0, 1, 2, !0, Self::MIN, Self::MAX, Self::MIN + 1, 8, 31, 32, 64, 65];
                match random.u8(..3) {
                    0 => (random.u64(..) >> random.u32(..64)) as Self,
                    _ => edges[random.usize(..edges.len())],
                }
            }

            fn exact(self) -> Exact {
                Exact::Integer(self.into())
            }

            fn from_exact(value: Exact) -> Self {
                match value {
                    Exact::Integer(value) => value as Self,
                    Exact::Float(value) => value as Self,
                }
            }

            fn digest(self) -> u64 {
                self as u64
            }

            fn symbolic_digest(value: Value<Self>) -> Value<u64> {
                value.cast()
            }

            fn steps() -> Vec<Step> {
                let own = steps! { a: Self, b: Self, c: u32;
                    a + b => a.wrapping_add(b);
                    a - b => a.wrapping_sub(b);
                    a * b => a.wrapping_mul(b);
                    a / b => if b == 0 { 0 } else { a.wrapping_div(b) };
                    a % b => if b == 0 { 0 } else { a.wrapping_rem(b) };
                    a.mul_add(b, a) => a.wrapping_mul(b).wrapping_add(a);
                    a.min(b) => a.min(b);
                    a.max(b) => a.max(b);
                    a & b => a & b;
                    a | b => a | b;
                    a ^ b => a ^ b;
                    a << c => a.wrapping_shl(c);
                    a >> c => a.wrapping_shr(c);
                    -a => a.wrapping_neg();
                    !a => !a;
                    a.abs() => i128::from(a).unsigned_abs() as Self;
                };
                [own, comparisons::<Self>()].concat()
            }
        }
    )*};
}

integers!(u8, u16, u32, u64, i8, i16, i32, i64);

/// The odd one of the two `f32` around an inexact value, so that a later rounding is the only one.
fn to_odd(value: Exact) -> f32 {
    let (near, order) = match value {
        Exact::Integer(value) => (value as f32, value.partial_cmp(&(value as f32 as i128))),
        Exact::Float(value) => (value as f32, value.partial_cmp(&(value as f32).into())),
    };
    match order.filter(|_| near.to_bits() % 2 == 0) {
        Some(std::cmp::Ordering::Less) => near.next_down(),
        Some(std::cmp::Ordering::Greater) => near.next_up(),
        _ => near,
    }
}

macro_rules! floats {
    ($($type:ty, $bits:ty, $wide:ty, $narrow:expr, $from_exact:expr;)*) => {$(
        impl Drawn for $type {
            fn awkward(random: &mut Rng) -> Self {
                let edges = [0.0, 0.5, 1.0, 255.5, 2147483648.0, 1.8446744073709552e19, f64::INFINITY, f64::NAN];
                let size = match random.u8(..8) {
                    0 => Self::from_bits(random.u8(1..) as $bits),
                    1 => [Self::MAX, Self::MIN_POSITIVE][random.usize(..2)],
                    2 | 3 => Self::from_bits(random.u64(..) as $bits),
                    4 | 5 => Self::from_exact(Exact::Float(random.f64() * 9.0)),
                    _ => Self::from_exact(Exact::Float(edges[random.usize(..edges.len())])),
                };
                if random.bool() { size } else { -size }
            }

            fn exact(self) -> Exact {
                Exact::Float(self.into())
            }

            fn from_exact(value: Exact) -> Self {
                $from_exact(value)
            }

            fn digest(self) -> u64 {
                if self.is_nan() { 1 } else { self.to_bits().into() }
            }

            fn symbolic_digest(value: Value<Self>) -> Value<u64> {
                value.is_nan().select(1, value.cast_bits::<$bits>().cast::<u64>())
            }

            fn steps() -> Vec<Step> {
                const WIDE: fn($type) -> $wide = <$wide>::from;
                const NARROW: fn($wide) -> $type = $narrow;
                let own = steps! { a: Self, b: Self, c: Self;
                    a + b => NARROW(WIDE(a) + WIDE(b));
                    a - b => NARROW(WIDE(a) - WIDE(b));
                    a * b => NARROW(WIDE(a) * WIDE(b));
                    a / b => NARROW(WIDE(a) / WIDE(b));
                    a * b + c => NARROW(WIDE(NARROW(WIDE(a) * WIDE(b))) + WIDE(c));
                    a.mul_add(b, c) => NARROW(WIDE(a).mul_add(WIDE(b), WIDE(c)));
                    a.min(b) => if b < a || b.is_nan() { b } else { a };
                    a.max(b) => if b > a || b.is_nan() { b } else { a };
                    -a => -a;
                    a.abs() => NARROW(WIDE(a).abs());
                    a.sqrt() => NARROW(WIDE(a).sqrt());
                    a.floor() => NARROW(WIDE(a).floor());
                    a.ceil() => NARROW(WIDE(a).ceil());
                    a.exp() => NARROW(math::exp(WIDE(a)));
                    a.exp_m1() => NARROW(math::exp_m1(WIDE(a)));
                    a.ln() => NARROW(math::ln(WIDE(a)));
                    a.ln_1p() => NARROW(math::ln_1p(WIDE(a)));
                    a.pow(b) => NARROW(math::pow(WIDE(a), WIDE(b)));
                    a.tanh() => NARROW(math::tanh(WIDE(a)));
                    a.sin() => NARROW(math::sin(WIDE(a)));
                    a.cos() => NARROW(math::cos(WIDE(a)));
                    a.is_nan() => a.is_nan();
                };
                [own, comparisons::<Self>()].concat()
            }
        }
    )*};
}

floats! {
    f16, u16, f32, f16::from_f32, |value| f16::from_f32(to_odd(value));
    bf16, u16, f32, bf16::from_f32, |value| bf16::from_f32(to_odd(value));
    f32, u32, f32, f32::from, |value| match value { Exact::Integer(it) => it as f32, Exact::Float(it) => it as f32 };
    f64, u64, f64, f64::from, |value| match value { Exact::Integer(it) => it as f64, Exact::Float(it) => it };
}

impl Drawn for bool {
    fn awkward(random: &mut Rng) -> Self {
        random.bool()
    }

    fn exact(self) -> Exact {
        Exact::Integer(self.into())
    }

    fn from_exact(value: Exact) -> Self {
        f64::from_exact(value) != 0.0
    }

    fn digest(self) -> u64 {
        self.into()
    }

    fn symbolic_digest(value: Value<Self>) -> Value<u64> {
        value.cast()
    }

    fn steps() -> Vec<Step> {
        let own = steps! { a: bool, b: bool, c: bool;
            a & b => a & b;
            a | b => a | b;
            a ^ b => a ^ b;
            !a => !a;
            a.eq(b) => a == b;
            c.select(a, b) => if c { a } else { b };
        };
        [own, casts::<bool>()].concat()
    }
}

/// One array of awkward items, as the input of a chain.
struct Column<T>(Vec<T>, Buffer<T>);

impl<T: Drawn + Element> Column<T> {
    fn new(stream: &Stream, random: &mut Rng) -> Self {
        let items = Vec::from_iter((0..LEN).map(|_| T::awkward(random)));
        let buffer = stream.upload(&items).unwrap();
        Self(items, buffer)
    }
}

/// Draws an expression on two arrays of `A` and two of `B`, asserts that `stream` computes it as Rust
/// does, and returns the results.
fn check_expression<A: Drawn + Element, B: Drawn + Element>(
    stream: &Stream,
    seed: u64,
) -> Vec<u64> {
    let mut random = Rng::with_seed(seed);
    let [a, b] = [(); 2].map(|()| Column::<A>::new(stream, &mut random));
    let [c, d] = [(); 2].map(|()| Column::<B>::new(stream, &mut random));
    let (steps, expected) =
        ([A::steps(), B::steps(), A::steps(), B::steps(), bool::steps()], RefCell::default());
    let hashes = Items::new((&a.1, &b.1, &c.1, &d.1)).map(|values| {
        let hash = Both(Value::new(0), vec![0; LEN]);
        let mut drawing = Drawing { random: random.clone(), values: Vec::new(), hash };
        drawing.push(values.0, a.0.clone());
        drawing.push(values.1, b.0.clone());
        drawing.push(values.2, c.0.clone());
        drawing.push(values.3, d.0.clone());
        for _ in 0..STEPS {
            let steps = &steps[drawing.random.usize(..steps.len())];
            steps[drawing.random.usize(..steps.len())](&mut drawing);
        }
        expected.replace(drawing.hash.1);
        drawing.hash.0
    });
    let hashes = stream.download(&hashes.collect(stream).unwrap()).unwrap();
    let wrong = hashes.iter().zip(expected.take()).position(|(&hash, expected)| hash != expected);
    if let Some(i) = wrong {
        let inputs = (a.0[i], b.0[i], c.0[i], d.0[i]);
        panic!("seed {seed} is wrong for {inputs:?} in {:?}", stream.last_expression());
    }
    hashes
}

fn check_any_expression(stream: &Stream, seed: u64) -> Vec<u64> {
    let pairs = [
        check_expression::<f32, u32>,
        check_expression::<f64, i64>,
        check_expression::<f16, i8>,
        check_expression::<bf16, u16>,
        check_expression::<i32, u8>,
        check_expression::<u64, i16>,
    ];
    pairs[seed as usize % pairs.len()](stream, seed)
}

#[test]
fn the_emulator_computes_random_expressions_as_rust_does() {
    let (stream, first) =
        (emulator(|_| {}), DeviceOptions::from_env().unwrap().schedule.seed << 16);
    (first..first + 600).for_each(|seed| _ = check_any_expression(&stream, seed));
}

#[test]
fn small_random_expressions_run_on_the_device() {
    let stream = stream();
    (0..6).for_each(|seed| _ = check_any_expression(&stream, seed));
}

/// A driver compiles one module at a time for each process, so this runs in several.
#[test]
#[ignore = "needs a GPU"]
fn a_gpu_has_the_emulators_bits_for_random_expressions() {
    const NAME: &str = "closures::expressions::a_gpu_has_the_emulators_bits_for_random_expressions";
    const SHARE: &str = "WARPFOLD_TEST_SHARE";
    const PROCESSES: u64 = 12;
    const EACH: u64 = 90;
    require_gpu();
    if let Ok(share) = env::var(SHARE) {
        let (gpu, emulated, first) =
            (stream(), emulator(|_| {}), EACH * share.parse::<u64>().unwrap());
        for seed in first..first + EACH {
            assert_eq!(check_any_expression(&gpu, seed), check_any_expression(&emulated, seed));
        }
        return;
    }
    let start = |share: u64| {
        let mut test = Command::new(env::current_exe().unwrap());
        test.args(["--ignored", "--exact", NAME]).env(SHARE, share.to_string());
        test.stdout(Stdio::piped()).spawn().unwrap()
    };
    for output in Vec::from_iter((0..PROCESSES).map(start)).into_iter().map(Child::wait_with_output)
    {
        let report = String::from_utf8(output.unwrap().stdout).unwrap();
        assert!(report.contains("ok. 1 passed"), "{report}");
    }
    println!("COUNTED {} expressions of {STEPS} steps on {}", PROCESSES * EACH, device());
}
