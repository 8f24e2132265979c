//! Random matrices on the host, and the plain loops that results are compared with.

use std::fmt::Debug;

use fastrand::Rng;
use proptest::prelude::*;
use warpfold::{Index, Stream};
use warpfold_sparse::{Complex32, Complex64, Csr, IndexBase, Value};

/// Values that are small whole numbers, so that sums are exact in any order.
pub trait Whole: Value {
    /// A real type leaves `im` out.
    fn whole(re: i8, im: i8) -> Self;

    fn conj(self) -> Self {
        self
    }

    fn random(random: &mut Rng) -> Self {
        Self::whole(random.i8(-9..=9), random.i8(-9..=9))
    }
}

macro_rules! wholes {
    ($($real:ty, $complex:ty;)*) => {$(
        impl Whole for $real {
            fn whole(re: i8, _: i8) -> Self {
                re.into()
            }
        }

        impl Whole for $complex {
            fn whole(re: i8, im: i8) -> Self {
                Self::new(re.into(), im.into())
            }

            fn conj(self) -> Self {
                Self::new(self.re, -self.im)
            }
        }
    )*};
}

wholes! {
    f32, Complex32;
    f64, Complex64;
}

impl Whole for i64 {
    fn whole(re: i8, _: i8) -> Self {
        re.into()
    }
}

pub fn vector<T: Whole>(random: &mut Rng, len: usize) -> Vec<T> {
    (0..len).map(|_| T::random(random)).collect()
}

/// `positions`, counted from `base`, in an index type.
pub fn typed<I: Index>(positions: &[usize], base: IndexBase) -> Vec<I> {
    positions.iter().map(|&at| I::try_from(at as u64 + base as u64).ok().unwrap()).collect()
}

pub fn bases() -> impl Strategy<Value = IndexBase> {
    prop_oneof![Just(IndexBase::Zero), Just(IndexBase::One)]
}

/// The lengths of a matrix's rows: even, ragged, mostly empty, or around a warp and a chunk.
pub fn row_lengths() -> impl Strategy<Value = Vec<usize>> {
    use proptest::collection::vec;
    let edges = proptest::sample::select(vec![0, 1, 31, 32, 33, 255, 256, 257, 1024, 2049]);
    prop_oneof![
        (0..100_usize, 0..70_usize).prop_map(|(len, rows)| vec![len; rows]),
        vec(0..9_usize, 0..400),
        vec(prop_oneof![40 => 0..4_usize, 4 => 30..90_usize, 1 => 200..3000_usize], 0..150),
        vec(prop_oneof![100 => Just(0), 1 => 1..600_usize], 0..900),
        vec(edges, 0..8),
    ]
}

/// A CSR matrix that counts from zero.
#[derive(Clone, Debug)]
pub struct Host<T> {
    pub cols: usize,
    pub offsets: Vec<usize>,
    pub indices: Vec<usize>,
    pub values: Vec<T>,
}

impl<T: Whole> Host<T> {
    /// Rows of these `lengths`, with columns in any order and some of them twice.
    pub fn random(random: &mut Rng, lengths: &[usize], cols: usize) -> Self {
        let mut offsets = vec![0];
        lengths.iter().for_each(|len| offsets.push(offsets[offsets.len() - 1] + len));
        let nnz = offsets[lengths.len()];
        let indices = (0..nnz).map(|_| random.usize(..cols)).collect();
        Self { cols, offsets, indices, values: vector(random, nnz) }
    }

    /// The non-zeros of the matrix whose item at a row and a column is `item`.
    pub fn from_dense((rows, cols): (usize, usize), item: impl Fn(usize, usize) -> T) -> Self {
        let mut matrix = Self { cols, offsets: vec![0], indices: vec![], values: vec![] };
        for row in 0..rows {
            for col in (0..cols).filter(|&col| item(row, col) != T::ZERO) {
                matrix.indices.push(col);
                matrix.values.push(item(row, col));
            }
            matrix.offsets.push(matrix.indices.len());
        }
        matrix
    }

    pub fn shape(&self) -> (usize, usize) {
        (self.offsets.len() - 1, self.cols)
    }

    pub fn counts(&self) -> Vec<usize> {
        self.offsets.windows(2).map(|ends| ends[1] - ends[0]).collect()
    }

    pub fn entries(&self, row: usize) -> impl Iterator<Item = (usize, T)> {
        (self.offsets[row]..self.offsets[row + 1]).map(|at| (self.indices[at], self.values[at]))
    }

    pub fn item(&self, row: usize, col: usize) -> T {
        self.entries(row).filter(|entry| entry.0 == col).fold(T::ZERO, |sum, entry| sum + entry.1)
    }

    pub fn times(&self, x: &[T]) -> Vec<T> {
        let dot = |row| self.entries(row).fold(T::ZERO, |sum, (col, value)| sum + value * x[col]);
        (0..self.shape().0).map(dot).collect()
    }

    pub fn upload<O: Index, I: Index>(&self, stream: &Stream, base: IndexBase) -> Csr<T, O, I> {
        let offsets = stream.upload(&typed(&self.offsets, base)).unwrap();
        let indices = stream.upload(&typed(&self.indices, base)).unwrap();
        let values = stream.upload(&self.values).unwrap();
        Csr::from_parts(stream, self.shape(), offsets, indices, values, base).unwrap()
    }
}

/// `alpha product + beta y`.
pub fn scaled<T: Value>(alpha: T, product: &[T], beta: T, y: &[T]) -> Vec<T> {
    product.iter().zip(y).map(|(&product, &y)| alpha * product + beta * y).collect()
}

/// Asserts that two arrays are equal as numbers, and names the first item that differs.
#[track_caller]
pub fn assert_equal<T: PartialEq + Debug>(actual: &[T], expected: &[T]) {
    assert_eq!(actual.len(), expected.len(), "the lengths differ");
    if let Some(index) = actual.iter().zip(expected).position(|(a, b)| a != b) {
        panic!(
            "item {index} of {} is {:?}, not {:?}",
            actual.len(),
            actual[index],
            expected[index]
        );
    }
}

/// Declares a module of tests that call `$test` with each type of value and of index.
macro_rules! for_each_matrix_type {
    ($test:ident) => {
        mod $test {
            use warpfold_sparse::{Complex32, Complex64};

            #[test]
            fn f32_u32_u64() {
                super::$test::<f32, u32, u64>();
            }

            #[test]
            fn f64_u64_u32() {
                super::$test::<f64, u64, u32>();
            }

            #[test]
            fn complex32_i32_i32() {
                super::$test::<Complex32, i32, i32>();
            }

            #[test]
            fn complex64_i64_i64() {
                super::$test::<Complex64, i64, i64>();
            }
        }
    };
}
pub(crate) use for_each_matrix_type;
