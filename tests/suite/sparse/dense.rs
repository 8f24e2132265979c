//! Counting non-zeros, and converting to and from dense matrices.

use fastrand::Rng;
use proptest::prelude::*;
use proptest::sample::select;
use warpfold::*;
use warpfold_sparse::*;
use warpfold_tests::*;

use super::host::*;

/// A dense matrix with gaps between its rows or columns.
pub struct Padded<T> {
    shape: (usize, usize),
    layout: Layout,
    leading: usize,
    items: Vec<T>,
}

impl<T: Whole> Padded<T> {
    pub fn new(
        shape: (usize, usize),
        (layout, gap): (Layout, usize),
        mut item: impl FnMut(usize, usize) -> T,
    ) -> Self {
        let (runs, run) = if layout == Layout::RowMajor { shape } else { (shape.1, shape.0) };
        let items = vec![Guarded::guard(); (runs * (run + gap)).saturating_sub(gap)];
        let mut dense = Self { shape, layout, leading: run + gap, items };
        for (row, col) in (0..shape.0).flat_map(|row| (0..shape.1).map(move |col| (row, col))) {
            let place = dense.place(row, col);
            dense.items[place] = item(row, col);
        }
        dense
    }

    fn place(&self, row: usize, col: usize) -> usize {
        match self.layout {
            Layout::RowMajor => row * self.leading + col,
            Layout::ColumnMajor => col * self.leading + row,
        }
    }

    /// Asserts that `matrix` writes this one, and leaves its gaps alone.
    fn expect_from<A: Axis, O: Index, I: Index>(
        &self,
        stream: &Stream,
        matrix: Compressed<A, Borrowed, T, O, I>,
    ) {
        let mut items = Guarded::output(stream, 3, self.items.len());
        let dense = DenseMut::new(items.slice_mut(), self.shape, self.layout, self.leading);
        matrix.to_dense(stream, dense.unwrap()).unwrap();
        assert_equal(&items.items(stream), &self.items);
    }

    /// Counts and converts in both directions, in one step and in two, and converts back.
    pub fn round_trip<O: Index, I: Index>(&self, stream: &Stream, base: IndexBase) -> Result<()> {
        let (rows, cols) = self.shape;
        let by_rows = Host::from_dense((rows, cols), |row, col| self.items[self.place(row, col)]);
        let by_cols = Host::from_dense((cols, rows), |col, row| self.items[self.place(row, col)]);
        let (items, nnz) = (Guarded::new(stream, 1, &self.items), by_rows.values.len());
        let dense = Dense::new(items.slice(), self.shape, self.layout, self.leading)?;

        let mut counts = Guarded::<I>::output(stream, 1, rows);
        assert_eq!(dense.count_per_row(stream, counts.slice_mut())?, nnz as u64);
        counts.expect(stream, &typed(&by_rows.counts(), IndexBase::Zero));
        let csr = Csr::<T, O, I>::from_dense_as(stream, dense, base)?;
        assert_eq!(stream.download(csr.offsets())?, typed(&by_rows.offsets, base));
        assert_same(&stream.download(csr.indices())?, &typed(&by_rows.indices, base));
        assert_same(&stream.download(csr.values().unwrap())?, &by_rows.values);
        self.expect_from(stream, csr.view());

        let mut counts = stream.allocate::<O>(cols)?;
        assert_eq!(dense.count_per_column(stream, &mut counts)?, nnz as u64);
        assert_eq!(stream.download(&counts)?, typed(&by_cols.counts(), IndexBase::Zero));
        let mut offsets = Guarded::<O>::output(stream, 3, cols + 1);
        let mut indices = Guarded::<I>::output(stream, 1, nnz);
        let mut values = Guarded::output(stream, 7, nnz + 2);
        let outputs = Outputs::new(offsets.slice_mut(), indices.slice_mut(), values.slice_mut());
        let csc = CscView::from_counts(stream, dense, &counts, outputs, base)?;
        assert_eq!((csc.shape(), csc.nnz(), csc.is_canonical()), (self.shape, nnz, true));
        self.expect_from(stream, csc);
        offsets.expect(stream, &typed(&by_cols.offsets, base));
        indices.expect(stream, &typed(&by_cols.indices, base));
        values.expect(stream, &by_cols.values);
        Ok(())
    }
}

fn layouts() -> impl Strategy<Value = (Layout, usize)> {
    (select(vec![Layout::RowMajor, Layout::ColumnMajor]), select(vec![0, 0, 1, 5]))
}

fn conversions_equal_a_plain_loop<T: Whole, O: Index, I: Index>() {
    let long = || select(vec![511, 512, 513, 1023, 1025, 2100]);
    let shapes =
        prop_oneof![(0..70_usize, 0..70_usize), (0..10_usize, long()), (long(), 0..10_usize)];
    let inputs = (shapes, layouts(), select(vec![0.0, 0.02, 0.5, 1.0]), bases());
    check(10, inputs, |setup, (shape, layout, full, base)| {
        let random = &mut Rng::with_seed(setup.seed);
        let item = |_, _| if random.f64() < full { T::random(random) } else { T::ZERO };
        Padded::new(shape, layout, item).round_trip::<O, I>(&setup.stream(), base).unwrap();
    });
}
for_each_matrix_type!(conversions_equal_a_plain_loop);

#[test]
fn no_rows_no_columns_no_entries_and_one_full_row_convert() -> Result<()> {
    for layout in [Layout::RowMajor, Layout::ColumnMajor] {
        for shape in [(0, 0), (0, 40), (40, 0), (3, 40), (9, 2100)] {
            let dense = Padded::new(shape, (layout, 0), |row, _| f64::from(row == 4));
            dense.round_trip::<u64, u32>(&stream(), IndexBase::Zero)?;
        }
    }
    Ok(())
}

#[test]
fn unsorted_and_duplicate_entries_add_up_in_a_dense_matrix() {
    check(8, (row_lengths(), 1..50_usize, layouts()), |setup, (lengths, cols, layout)| {
        let stream = setup.stream();
        let host = Host::<f64>::random(&mut Rng::with_seed(setup.seed), &lengths, cols);
        let a = host.upload::<u64, u32>(&stream, IndexBase::One);
        Padded::new(host.shape(), layout, |row, col| host.item(row, col))
            .expect_from(&stream, a.view());
        Padded::new((cols, lengths.len()), layout, |col, row| host.item(row, col))
            .expect_from(&stream, a.as_transpose());
    });
}

#[test]
fn a_small_five_by_four_matrix_survives_in_both_bases() -> Result<()> {
    let columns = [
        [0.4612, 0.0, -0.0006, 0.3566, 0.0],
        [-0.0006, 1.443, 0.4640, 0.0723, 0.0],
        [1.3, 0.0, 0.0723, 0.7543, 0.0],
        [0.0, 0.0, 0.0, 0.0, 0.1],
    ];
    let stream = stream();
    let (items, mut counts) = (stream.upload(columns.as_flattened())?, stream.allocate::<i32>(5)?);
    assert_eq!(items.col_major(5, 4)?.count_per_row(&stream, &mut counts)?, 11);
    assert_eq!(stream.download(&counts)?, [3, 1, 3, 3, 1]);
    let dense = Padded::<f64>::new((5, 4), (Layout::ColumnMajor, 0), |row, col| columns[col][row]);
    dense.round_trip::<u64, u32>(&stream, IndexBase::Zero)?;
    dense.round_trip::<u64, u32>(&stream, IndexBase::One)
}

/// The columns of one row that a `tolerance` keeps.
fn kept<T: Value>(row: &[T], tolerance: f64) -> Vec<u32> {
    let stream = stream();
    let items = stream.upload(row).unwrap();
    let dense = items.row_major(1, row.len()).unwrap().drop_tolerance(tolerance).unwrap();
    stream.download(Csr::from_dense(&stream, dense).unwrap().indices()).unwrap()
}

#[test]
fn a_tolerance_drops_magnitudes_up_to_it_and_never_nan() {
    let row = [0.0, -0.0, f32::NAN, 1e-45, -0.5, 0.1, 0.500_001, f32::NEG_INFINITY];
    assert_eq!(kept(&row, 0.0), [2, 3, 4, 5, 6, 7]);
    assert_eq!(kept(&row, 0.1), [2, 4, 6, 7]);
    assert_eq!(kept(&row, 0.5), [2, 6, 7]);
    assert_eq!(kept(&row, f64::INFINITY), [2]);
    // Squares of the last two scales vanish and overflow.
    for scale in [1.0, f64::from_bits(16), 2_f64.powi(1020)] {
        let row = [(3.0, -4.0), (4.0, 4.0), (0.0, 6.0), (-0.0, 0.0), (0.0, f64::NAN)];
        let row = row.map(|(re, im)| Complex64::new(re * scale, im * scale));
        assert_eq!(kept(&row, 5.0 * scale), [1, 2, 4]);
        assert_eq!(kept(&row, 0.0), [0, 1, 2, 4]);
    }
}

#[test]
fn estimates_know_the_narrowest_types() -> Result<()> {
    let fits = Estimate::new::<f32>((262_162, 11_064), 2_900_560_368);
    assert_eq!((fits.dense_bytes, fits.csr_bytes), (11_602_241_472, 23_205_531_596));
    let wide_offsets = Estimate::new::<f32>((393_243, 11_064), 4_350_840_552);
    assert_eq!(wide_offsets.csr_bytes, 8 * 393_244 + 8 * 4_350_840_552);
    let wide_row = Estimate::new::<f64>((1, (1 << 32) + 5), 2);
    assert_eq!((wide_row.csr_bytes, wide_row.csc_bytes), (8 + 32, 4 * ((1 << 32) + 6) + 24));

    let stream = stream();
    let items = stream.upload(&[1.0, 0.0, 0.0, 2.0, 0.0, 3.0])?;
    let (dense, none) = (items.col_major(2, 3)?, items.slice(..0)?);
    let (estimate, csc) = (dense.estimate(&stream)?, AnyCsc::from_dense(&stream, dense)?);
    assert!(matches!(csc, AnyCsc::Narrow(_)));
    assert_eq!((estimate.nnz, estimate.dense_bytes, estimate.csc_bytes), (3, 48, csc.bytes()));
    assert!(matches!(AnyCsr::from_dense(&stream, none.row_major(0, 1 << 32)?)?, AnyCsr::Narrow(_)));
    let wide = AnyCsr::from_dense(&stream, none.row_major(0, (1 << 32) + 1)?)?;
    assert!(matches!(wide, AnyCsr::WideIndices(_)));
    Ok(())
}

#[test]
fn conversion_takes_four_percent_and_a_few_words_a_line() -> Result<()> {
    for (rows, cols) in [(600, 1500), (2, 100_000), (20_000, 3)] {
        for (layout, leading) in [(Layout::RowMajor, cols), (Layout::ColumnMajor, rows)] {
            let stream = emulator(|options| options.emulator_checks = false);
            let mut items = stream.zeroed::<f32>(rows * cols)?;
            DeviceTransform::fill(&stream, items.slice_mut(..1000)?, 1.0)?;
            let a = Csr::from_dense(&stream, Dense::new(&items, (rows, cols), layout, leading)?)?;
            let (dense, peak) = (4 * (rows * cols) as u64, stream.device().memory()?.peak);
            let (extra, most) = (peak - dense - a.bytes(), dense / 25 + 12 * rows as u64 + 4096);
            assert!(a.nnz() == 1000 && extra <= most, "{extra} bytes for {a:?}, {layout:?}");
        }
    }
    Ok(())
}
