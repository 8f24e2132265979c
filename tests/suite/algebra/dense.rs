//! Products with a dense matrix.

use fastrand::Rng;
use proptest::sample::select;
use warpfold::*;
use warpfold_sparse::*;
use warpfold_tests::*;

use super::support::*;
use crate::sparse::host::*;

/// A dense matrix in any layout, with gaps between its runs or none.
struct Placed<T> {
    shape: (usize, usize),
    layout: Layout,
    leading: usize,
    items: Vec<T>,
}

impl<T: Whole> Placed<T> {
    fn new(random: &mut Rng, shape: (usize, usize)) -> Self {
        let (layout, (runs, run)) = match random.u8(..3) {
            0 => (Layout::ColumnMajor, (shape.1, shape.0)),
            _ => (Layout::RowMajor, shape),
        };
        let leading = run + [0, 0, 1, 4][random.usize(..4)];
        Self { shape, layout, leading, items: vector(random, runs * leading) }
    }

    fn at(&self, row: usize, col: usize) -> usize {
        if self.layout == Layout::RowMajor {
            row * self.leading + col
        } else {
            col * self.leading + row
        }
    }
}

pub fn multiply_and_compare<T: Whole, O: Index, I: Index>(
    stream: &Stream,
    random: &mut Rng,
    host: &Host<T>,
    base: IndexBase,
    cols: usize,
) {
    let (b, mut c) =
        (Placed::<T>::new(random, (host.cols, cols)), Placed::new(random, (host.shape().0, cols)));
    let (alpha, beta) =
        (T::random(random), if random.bool() { T::ZERO } else { T::random(random) });
    let mut start = || [0, 0, 1][random.usize(..3)];
    let (input, mut output) =
        (Guarded::new(stream, start(), &b.items), Guarded::new(stream, start(), &c.items));
    let dense = Dense::new(input.slice(), b.shape, b.layout, b.leading).unwrap();
    let result = DenseMut::new(output.slice_mut(), c.shape, c.layout, c.leading).unwrap();
    host.upload::<O, I>(stream, base).spmm_scaled(stream, alpha, dense, beta, result).unwrap();
    for col in 0..cols {
        let column = Vec::from_iter((0..host.cols).map(|row| b.items[b.at(row, col)]));
        for (row, sum) in host.times(&column).into_iter().enumerate() {
            let at = c.at(row, col);
            c.items[at] = alpha * sum + beta * c.items[at];
        }
    }
    assert_equal(&output.items(stream), &c.items);
}

fn products_are_those_of_a_loop<T: Whole, O: Index, I: Index>() {
    let widths = select(vec![0, 1, 2, 3, 4, 8, 13, 32, 33, 132]);
    check(24, (few_rows(2600), bases(), widths), |setup, (lengths, base, cols)| {
        let random = &mut Rng::with_seed(setup.seed);
        let host = Host::<T>::random(random, &lengths, 40);
        multiply_and_compare::<T, O, I>(&setup.stream(), random, &host, base, cols);
    });
}
for_each_size!(products_are_those_of_a_loop);

#[test]
fn every_small_width_is_right_in_vectors_pairs_or_single_items() -> Result<()> {
    let (stream, random) = (&stream(), &mut Rng::with_seed(3));
    let host = Host::<f32>::random(random, &[5, 0, 40, 2500, 31], 20);
    let a: Csr<f32> = host.upload(stream, IndexBase::Zero);
    for (cols, start) in (1..=18).chain([126, 130, 134]).flat_map(|cols| [(cols, 0), (cols, 2)]) {
        let items = Vec::from_iter((0..20 * cols).map(|_| f32::from(random.i8(-9..9))));
        let (b, mut c) =
            (Guarded::new(stream, start, &items), Guarded::new(stream, 0, &vec![7.0; 5 * cols]));
        let result = DenseMut::row_major(c.slice_mut(), 5, cols)?;
        a.spmm_scaled(stream, 1.0, b.slice().row_major(20, cols)?, 2.0, result)?;
        let column = |col| host.times(&Vec::from_iter(items[col..].iter().copied().step_by(cols)));
        let sums = Vec::from_iter((0..cols).map(column));
        c.expect(
            stream,
            &Vec::from_iter((0..5 * cols).map(|at| sums[at % cols][at / cols] + 14.0)),
        );
    }
    Ok(())
}

#[test]
fn a_million_columns_are_all_written_and_nan_is_overwritten() -> Result<()> {
    let (stream, cols) = (&stream(), 1_100_000);
    let a = Csr::<f32>::from_host(stream, (2, 2), &[0, 2, 3], &[0, 1, 1], &[1.0, 2.0, 3.0])?;
    let (b, mut c) =
        (stream.upload(&vec![1.0; 2 * cols])?, stream.upload(&vec![f32::NAN; 2 * cols])?);
    a.spmm(stream, b.row_major(2, cols)?, DenseMut::row_major(&mut c, 2, cols)?)?;
    assert_equal(&stream.download(&c)?, &vec![3.0; 2 * cols]);
    Ok(())
}

#[test]
fn the_bits_do_not_depend_on_alignment_or_the_device() -> Result<()> {
    let random = &mut Rng::with_seed(2);
    let mut host = Host::<f32>::random(random, &[5, 40, 0, 1500, 31], 64);
    host.values.fill_with(|| random.f32());
    let b = Vec::from_iter((0..64 * 16).map(|_| random.f32()));
    let product = |stream: &Stream, start| {
        let (b, mut c) = (Guarded::new(stream, start, &b), Guarded::output(stream, start, 5 * 16));
        let a: Csr<f32> = host.upload(stream, IndexBase::Zero);
        a.spmm(stream, b.slice().row_major(64, 16)?, DenseMut::row_major(c.slice_mut(), 5, 16)?)?;
        Ok::<_, Error>(c.items(stream))
    };
    assert_same(&product(&stream(), 0)?, &product(&emulator(|_| ()), 3)?);
    Ok(())
}

#[test]
fn a_product_with_no_rows_may_have_any_number_of_columns() -> Result<()> {
    let stream = &stream();
    let a = Csr::<f64>::from_host(stream, (0, 0), &[0], &[], &[])?;
    let (b, mut c) = (stream.allocate(0)?, stream.allocate(0)?);
    a.spmm(stream, b.col_major(0, 1 << 62)?, DenseMut::col_major(&mut c, 0, 1 << 62)?)?;
    stream.synchronize()
}
