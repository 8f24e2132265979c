//! Reductions and scans by closures: whole, by segments and by key.

use proptest::prelude::*;
use warpfold::closures::{Count, Items, Value};
use warpfold::*;
use warpfold_tests::*;

use crate::scan::plain_scan;
use crate::segmented::layout::{Layout, shapes};

/// An affine map in two types, so that its columns differ in size.
type Affine = (u16, u32);
type Symbolic = (Value<u16>, Value<u32>);

fn compose((g1, o1): Affine, (g2, o2): Affine) -> Affine {
    (g2.wrapping_mul(g1), u32::from(g2.wrapping_mul(o1 as u16).wrapping_add(o2 as u16)))
}

fn symbolic_compose((g1, o1): Symbolic, (g2, o2): Symbolic) -> Symbolic {
    (g2 * g1, (g2 * o1.cast::<u16>() + o2.cast::<u16>()).cast())
}

struct Maps {
    plain: Vec<Affine>,
    gains: Guarded<u16>,
    offsets: Guarded<u32>,
}

impl Maps {
    fn new(stream: &Stream, seed: u64, len: usize) -> Self {
        let plain =
            Vec::from_iter(random_affine_maps(seed, len).iter().map(|&[g, o]| (g as u16, o >> 16)));
        let ((gains, offsets), start): ((Vec<_>, Vec<_>), _) =
            (plain.iter().copied().unzip(), seed as usize % 3);
        Self {
            gains: Guarded::new(stream, start, &gains),
            offsets: Guarded::new(stream, start, &offsets),
            plain,
        }
    }

    fn items(&self) -> Items<'_, Symbolic> {
        self.gains.slice().items().zip(self.offsets.slice())
    }

    fn expect(&self, stream: &Stream, expected: &[Affine]) {
        let (gains, offsets): (Vec<_>, Vec<_>) = expected.iter().copied().unzip();
        self.gains.expect(stream, &gains);
        self.offsets.expect(stream, &offsets);
    }
}

/// The composition of the maps whose offset is odd.
fn fold_of_odd(maps: &[Affine]) -> Affine {
    maps.iter().copied().filter(|(_, offset)| offset % 2 == 1).fold((1, 0), compose)
}

fn is_odd((_, offset): Symbolic) -> Value<bool> {
    (offset % 2).eq(1)
}

fn scan_of(maps: &[Affine], exclusive: bool) -> Vec<Affine> {
    plain_scan(maps, exclusive.then_some((3, 5)), exclusive, compose).0
}

#[test]
fn whole_folds_keep_their_order() {
    check(30, (lengths(9000), any::<bool>()), |setup, (len, exclusive)| {
        let stream = &setup.stream();
        let mut maps = Maps::new(stream, setup.seed, len);
        let total = maps.items().filter(is_odd).reduce((1, 0), symbolic_compose).get(stream);
        assert_eq!(total, Ok(fold_of_odd(&maps.plain)));

        let arrays = (maps.gains.slice_mut().in_place(), maps.offsets.slice_mut().in_place());
        let scanned = match exclusive {
            true => Items::new(arrays).exclusive_scan((3, 5), symbolic_compose),
            false => Items::new(arrays).scan(symbolic_compose),
        };
        scanned.write(stream, arrays).unwrap();
        maps.expect(stream, &scan_of(&maps.plain, exclusive));
    });
}

#[test]
fn reductions_of_gathered_segments_keep_their_order() {
    check(60, shapes(), |setup, shape| {
        let stream = &setup.stream();
        let layout = Layout::new(stream, setup.seed, shape, true);
        let (maps, mut totals) =
            (Maps::new(stream, setup.seed, 97), Maps::new(stream, 1, layout.ranges.len()));
        let places = Vec::from_iter((0..layout.len as u32).map(|index| index * index % 97));
        let plain = Vec::from_iter(places.iter().map(|&place| maps.plain[place as usize]));
        let places = Guarded::new(stream, 1, &places);
        let gathered = || places.slice().items().gather(maps.items());

        let kept = gathered().filter(is_odd).segments(layout.segments());
        let outputs = (totals.gains.slice_mut(), totals.offsets.slice_mut());
        kept.reduce((1, 0), symbolic_compose).write(stream, outputs).unwrap();
        totals.expect(stream, &layout.each(&plain, fold_of_odd));

        let offsets = gathered().map(|(_, offset)| offset).segments(layout.segments());
        let sums = stream.download(&offsets.aggregate(Sum).collect(stream).unwrap()).unwrap();
        assert_same(&sums, &layout.each(&plain, |maps| maps.iter().map(|map| map.1).sum::<u32>()));
    });
}

#[test]
fn reductions_of_segments_keep_their_order() {
    check(60, shapes(), |setup, shape| {
        let stream = &setup.stream();
        let layout = Layout::new(stream, setup.seed, shape, true);
        let (maps, mut totals) =
            (Maps::new(stream, setup.seed, layout.len), Maps::new(stream, 1, layout.ranges.len()));
        let reduced = maps
            .items()
            .filter(is_odd)
            .segments(layout.segments())
            .reduce((1, 0), symbolic_compose);
        reduced.write(stream, (totals.gains.slice_mut(), totals.offsets.slice_mut())).unwrap();
        totals.expect(stream, &layout.each(&maps.plain, fold_of_odd));

        let greatest = maps
            .items()
            .map(|(_, offset)| offset % 8)
            .segments(layout.segments())
            .aggregate(ArgMax);
        let first_greatest = |maps: &[Affine]| {
            let places = (0..maps.len()).rev().max_by_key(|&i| maps[i].1 % 8);
            places.map_or(u64::MAX, |place| place as u64)
        };
        let places = stream.download(&greatest.collect(stream).unwrap()).unwrap();
        assert_same(&places, &layout.each(&maps.plain, first_greatest));
    });
}

#[test]
fn scans_of_segments_keep_their_order_and_leave_the_rest() {
    check(60, (shapes(), any::<bool>()), |setup, (shape, exclusive)| {
        let stream = &setup.stream();
        let layout = Layout::new(stream, setup.seed, shape, false);
        let mut maps = Maps::new(stream, setup.seed, layout.len);
        let arrays = (maps.gains.slice_mut().in_place(), maps.offsets.slice_mut().in_place());
        let segments = Items::new(arrays).segments(layout.segments());
        let scanned = match exclusive {
            true => segments.exclusive_scan((3, 5), symbolic_compose),
            false => segments.scan(symbolic_compose),
        };
        scanned.write(stream, arrays).unwrap();
        maps.expect(
            stream,
            &layout.scanned(&maps.plain, maps.plain.clone(), |maps| scan_of(maps, exclusive)),
        );
    });
}

#[test]
fn folds_by_key_keep_their_order() {
    let runs = proptest::sample::select(vec![1, 3, 40, 2000]);
    check(30, (lengths(9000), runs, any::<bool>()), |setup, (len, run, exclusive)| {
        let (stream, keys) = (&setup.stream(), crate::by_key::keys::<i16>(setup.seed, len, run));
        let (device_keys, maps) =
            (stream.upload(&keys).unwrap(), Maps::new(stream, setup.seed, len));
        let runs = Vec::from_iter(crate::by_key::runs(&keys, &maps.plain));
        let (mut results, mut count) =
            (Maps::new(stream, 2, runs.len()), stream.scalar(9).unwrap());
        let mut unique = Guarded::output(stream, 1, runs.len());
        let reduced =
            maps.items().filter(is_odd).by_key(&device_keys).reduce((1, 0), symbolic_compose);
        let outputs = (results.gains.slice_mut(), results.offsets.slice_mut());
        reduced.write_counted(stream, unique.slice_mut(), outputs, &mut count).unwrap();
        results.expect(stream, &Vec::from_iter(runs.iter().map(|run| fold_of_odd(run))));
        unique.expect(stream, &Vec::from_iter(keys.chunk_by(i16::eq).map(|run| run[0])));
        assert_eq!(stream.get(&count), Ok(runs.len() as u64));

        let (grouped, mut results) = (maps.items().by_key(&device_keys), Maps::new(stream, 4, len));
        let scanned = match exclusive {
            true => grouped.exclusive_scan((3, 5), symbolic_compose),
            false => grouped.scan(symbolic_compose),
        };
        scanned.write(stream, (results.gains.slice_mut(), results.offsets.slice_mut())).unwrap();
        results
            .expect(stream, &Vec::from_iter(runs.iter().flat_map(|run| scan_of(run, exclusive))));
    });
}

/// Products of 2 x 2 matrices, in `$type`: the largest state, and a small one.
macro_rules! matrices {
    ($name:ident: $type:ty) => {
        #[test]
        fn $name() {
            type Matrix<T> = (T, T, T, T);
            let plain = |(a, b, c, d): Matrix<$type>, (e, f, g, h): Matrix<$type>| {
                let dot =
                    |a: $type, b, c: $type, d| a.wrapping_mul(b).wrapping_add(c.wrapping_mul(d));
                (dot(a, e, b, g), dot(a, f, b, h), dot(c, e, d, g), dot(c, f, d, h))
            };
            let times = |(a, b, c, d): Matrix<Value<$type>>, (e, f, g, h): Matrix<Value<$type>>| {
                (a * e + b * g, a * f + b * h, c * e + d * g, c * f + d * h)
            };
            check(8, shapes(), |setup, shape| {
                let stream = &setup.stream();
                let layout = Layout::new(stream, setup.seed, shape, false);
                let terms = random::<$type>(setup.seed, layout.len);
                let (input, matrices) = (
                    stream.upload(&terms).unwrap(),
                    Vec::from_iter(terms.iter().map(|&x| (x, 1, 1, 0))),
                );
                let items = input.items().map(|x| (x, 1 as $type, 1 as $type, 0 as $type));
                let product =
                    |matrices: &[Matrix<$type>]| matrices.iter().copied().fold((1, 0, 0, 1), plain);
                assert_eq!(
                    items.clone().reduce((1, 0, 0, 1), times).get(stream),
                    Ok(product(&matrices))
                );

                let corners =
                    items.clone().scan(times).map(|(_, b, _, _)| b).collect(stream).unwrap();
                let expected =
                    plain_scan(&matrices, None, false, plain).0.into_iter().map(|matrix| matrix.1);
                assert_same(&stream.download(&corners).unwrap(), &Vec::from_iter(expected));

                let corners = items
                    .segments(layout.segments())
                    .reduce((1, 0, 0, 1), times)
                    .map(|(a, _, _, _)| a);
                let corners = stream.download(&corners.collect(stream).unwrap()).unwrap();
                assert_same(&corners, &layout.each(&matrices, |matrices| product(matrices).0));
            });
        }
    };
}

matrices!(a_state_of_32_bytes_is_folded: u64);
matrices!(a_state_of_four_bytes_in_one_word_is_folded: i8);

#[test]
fn tests_of_all_items_agree_with_iterators() {
    check(20, (lengths(9000), any::<i16>()), |setup, (len, limit)| {
        let (stream, items) = (&setup.stream(), random::<i16>(setup.seed, len));
        let (input, limit) = (stream.upload(&items).unwrap(), limit | 0x7f00);
        let above = || items.iter().copied().filter(|&x| x > limit);
        assert_eq!(input.items().any(stream, |x| x.gt(limit)), Ok(above().count() > 0));
        assert_eq!(input.items().all(stream, |x| x.le(limit)), Ok(above().count() == 0));
        let first = items.iter().position(|&x| x > limit).map(|i| i as u64);
        assert_eq!(input.items().position(stream, |x| x.gt(limit)), Ok(first));
        assert_eq!(input.items().filter(|x| x.gt(limit)).count(stream), Ok(above().count() as u64));
        assert_eq!(input.items().filter(|x| x.gt(limit)).min(stream), Ok(above().min()));
    });
}

/// Each template once, on a few tiles, for the sanitizers.
#[test]
fn small_folds_run_in_every_template() -> Result<()> {
    let (stream, len) = (&stream(), 3003);
    let (maps, keys) =
        (Maps::new(stream, 1, len), Items::indices(len).map(|i| i / 7).collect(stream)?);
    let (rows, mut results) = (Segments::fixed(7), Maps::new(stream, 2, len));
    let each_row = Vec::from_iter(maps.plain.chunks(7).flat_map(|row| scan_of(row, false)));
    for (scanned, expected) in [
        (maps.items().scan(symbolic_compose), &scan_of(&maps.plain, false)),
        (maps.items().segments(rows).scan(symbolic_compose), &each_row),
        (maps.items().by_key(&keys).scan(symbolic_compose), &each_row),
    ] {
        scanned.write(stream, (results.gains.slice_mut(), results.offsets.slice_mut()))?;
        results.expect(stream, expected);
    }
    let (begins, ends) = (stream.upload(&[0_u32, 1000])?, stream.upload(&[2000_u32, 3003])?);
    let totals = maps
        .items()
        .filter(is_odd)
        .segments(Segments::ranges(&begins, &ends))
        .reduce((1, 0), symbolic_compose);
    assert_eq!(
        stream.download(&totals.collect(stream)?.1)?,
        [0..2000, 1000..len].map(|range| fold_of_odd(&maps.plain[range]).1)
    );
    let (mut unique, mut counts, mut count) =
        (stream.allocate(429)?, stream.allocate(429)?, stream.scalar(0)?);
    maps.items().by_key(&keys).aggregate(Count).write_counted(
        stream,
        &mut unique,
        &mut counts,
        &mut count,
    )?;
    assert_eq!(stream.download(&counts)?, [7; 429]);
    Ok(())
}
