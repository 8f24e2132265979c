//! Products of two sparse matrices.

use fastrand::Rng;
use proptest::sample::select;
use warpfold::*;
use warpfold_sparse::*;
use warpfold_tests::*;

use super::support::*;
use crate::sparse::host::*;

pub fn product<T: Whole>(a: &Host<T>, b: &Host<T>) -> Host<T> {
    let terms = |(middle, factor): (usize, T)| {
        b.entries(middle).map(move |(col, value)| (col, factor * value))
    };
    from_rows(b.cols, (0..a.shape().0).map(|row| merged(a.entries(row).flat_map(terms))))
}

fn products_are_those_of_a_loop<T: Whole, O: Index, I: Index>() {
    check(
        8,
        (few_rows(200), bases(), bases(), select(vec![1, 12, 70])),
        |setup, (lengths, base, other_base, cols)| {
            let (stream, random) = (&setup.stream(), &mut Rng::with_seed(setup.seed));
            let middle = Vec::from_iter((0..150).map(|_| random.usize(..7)));
            let (mut left, right) =
                (any_matrix::<T>(random, &lengths, 150), any_matrix::<T>(random, &middle, cols));
            let (mut a, b) =
                (left.upload::<O, I>(stream, base), right.upload::<O, I>(stream, other_base));
            let mut c = a.matmul(stream, &b).unwrap();
            assert!(c.is_canonical() && c.base() == other_base);
            expect_matrix(stream, &c, &product(&left, &right));
            // With so little room, short rows are merged even beside long ones.
            let terms =
                |row| left.entries(row).map(|(middle, _)| right.entries(middle).count()).sum();
            let most: usize = (0..a.rows()).map(terms).fold(0, usize::max);
            let within =
                a.matmul_within(stream, &b, (3 * (8 + size_of::<T>()) * most.max(1000)) as u64);
            expect_matrix(stream, &within.unwrap(), &product(&left, &right));
            left.values = vector(random, a.nnz());
            stream.copy_from_host(&left.values, a.values_mut().unwrap()).unwrap();
            c.update_product(stream, &a, &b).unwrap();
            expect_matrix(stream, &c, &product(&left, &right));
        },
    );
}
for_each_size!(products_are_those_of_a_loop);

/// Rows of which some have too many terms to be merged, some too long a term, and one no term at all.
pub fn with_long_rows<T: Whole>(cols: usize) -> [Host<T>; 2] {
    let random = &mut Rng::with_seed(4);
    let mut left = Host::random(random, &[2, 130, 0, 3, 140, 1, 129], 20);
    let right = canonical(&Host::random(random, &[&[700, 0][..], &[3; 18]].concat(), cols));
    left.indices.iter_mut().for_each(|column| *column = (*column).max(1));
    let (named, empty) = ([left.offsets[3], left.offsets[4]], left.offsets[6]);
    named.into_iter().for_each(|entry| left.indices[entry] = 0);
    left.indices[empty..].fill(1);
    [left, right]
}

#[test]
fn long_rows_are_taken_in_pieces_whatever_the_width_of_their_keys() -> Result<()> {
    let stream = &stream();
    for cols in [5000, 1 << 31, 1 << 62] {
        let [left, right] = with_long_rows::<Complex64>(cols);
        let [a, b] = [&left, &right].map(|host| host.upload::<i32, i64>(stream, IndexBase::One));
        let expected = product(&left, &right);
        expect_matrix(stream, &a.matmul(stream, &b)?, &expected);
        expect_matrix(stream, &a.matmul_within(stream, &b, 85_000)?, &expected);
    }
    Ok(())
}

#[test]
fn long_rows_that_meet_only_empty_ones_give_no_entries() -> Result<()> {
    let (stream, random) = (&stream(), &mut Rng::with_seed(6));
    let (long, none) =
        (Host::<f32>::random(random, &[50; 3], 60), Host::random(random, &[0; 60], 3));
    let [a, b] = [&long, &none].map(|host| host.upload::<i32, i32>(stream, IndexBase::Zero));
    expect_matrix(stream, &a.matmul(stream, &b)?, &product(&long, &none));
    expect_matrix(stream, &b.matmul(stream, &a)?, &product(&none, &long));
    Ok(())
}

#[test]
fn a_pattern_counts_paths() -> Result<()> {
    let stream = &stream();
    let (offsets, columns) = (stream.upload(&[0, 2, 3, 4])?, stream.upload(&[1, 2, 0, 0])?);
    let a = Csr::<i64>::from_pattern(stream, (3, 3), offsets, columns, IndexBase::Zero)?;
    let expected = from_rows(3, [vec![(0, 2)], vec![(1, 1), (2, 1)], vec![(1, 1), (2, 1)]]);
    expect_matrix(stream, &a.matmul(stream, &a)?, &expected);
    Ok(())
}

#[test]
fn the_bits_do_not_depend_on_the_device_and_an_update_has_them_too() -> Result<()> {
    let (random, mut hosts) = (&mut Rng::with_seed(5), with_long_rows::<f32>(900));
    hosts.iter_mut().for_each(|host| host.values.fill_with(|| random.f32()));
    let values = |stream: &Stream, updates| {
        let [a, b] = hosts.each_ref().map(|host| host.upload::<u64, u32>(stream, IndexBase::Zero));
        let mut c = a.matmul(stream, &b)?;
        (0..updates).try_for_each(|_| c.update_product(stream, &a, &b))?;
        stream.download(c.values().unwrap())
    };
    assert_same(
        &values(&stream(), 0)?,
        &values(&emulator(|options| options.schedule.seed = 9), 1)?,
    );
    Ok(())
}
