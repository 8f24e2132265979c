//! Histograms against a search of their edges.

use warpfold::*;
use warpfold_tests::*;

use super::*;

/// NumPy's rule.
fn bin_of<T: PartialOrd>(edges: &[T], item: &T) -> Option<usize> {
    let bins = edges.len() - 1;
    (*item >= edges[0] && *item <= edges[bins])
        .then(|| edges[1..bins].partition_point(|edge| edge <= item))
}

fn plain_counts<T: PartialOrd>(edges: &[T], items: &[T]) -> Vec<u64> {
    let mut counts = vec![0; edges.len() - 1];
    items.iter().filter_map(|item| bin_of(edges, item)).for_each(|bin| counts[bin] += 1);
    counts
}

fn linspace(low: f64, high: f64, bins: usize) -> Vec<f64> {
    let step = (high - low) / bins as f64;
    (0..bins).map(|edge| edge as f64 * step + low).chain([high]).collect()
}

fn counted<T: Sample>(stream: &Stream, items: &[T], bins: Bins<T>, count: usize) -> Vec<u64> {
    let (input, mut counts) =
        (Guarded::new(stream, items.len() % 17, items), Guarded::output(stream, 1, count));
    DeviceHistogram::count(stream, input.slice(), bins, counts.slice_mut()).unwrap();
    counts.items(stream)
}

fn bin_counts() -> impl Strategy<Value = usize> {
    prop_oneof![1..4_usize, 4..300_usize, 300..6000_usize, 70_000..70_100_usize]
}

/// `round` and `widen` convert from and to `f64`.
fn floats_at_even_edges<T: Sample>(round: fn(f64) -> T, widen: fn(T) -> f64) {
    let ranges = proptest::sample::select(vec![
        (0.0, 1.0),
        (-0.3, 0.7),
        (1e3, 1000.7),
        (-7e4, 1e-3),
        (1e-42, 3e-41),
    ]);
    check(10, (bin_counts(), ranges), |setup, (bins, (low, high))| {
        let edges = Vec::from_iter(linspace(low, high, bins).into_iter().map(round));
        let mut items = keys::<T>(setup.seed, 500);
        for edge in edges.iter().step_by(bins / 1000 + 1).chain(edges.last()) {
            let mut bits = [0; 8];
            bits[..size_of::<T>()].copy_from_slice(bytemuck::bytes_of(edge));
            let neighbour = |step| u64::from_le_bytes(bits).wrapping_add_signed(step).to_le_bytes();
            items.extend(
                (-2..=2).map(|step| {
                    bytemuck::pod_read_unaligned::<T>(&neighbour(step)[..size_of::<T>()])
                }),
            );
        }
        let wide = |items: &[T]| Vec::from_iter(items.iter().copied().map(widen));
        let found = counted(&setup.stream(), &items, Bins::even(low..=high), bins);
        assert_same(&found, &plain_counts(&wide(&edges), &wide(&items)));
    });
}

/// `half` may round twice, where NumPy rounds once, so a neighbour of its result can be nearer.
fn nearest<T: Sample + Into<f64>>(exact: f64, rough: T) -> T {
    let beside = |step| bytemuck::cast(bytemuck::cast::<T, u16>(rough).wrapping_add_signed(step));
    let error = |item: &T| ((*item).into() - exact).abs();
    let nearest = [0, 1, -1].map(beside).into_iter().min_by(|a, b| error(a).total_cmp(&error(b)));
    nearest.filter(|_| error(&rough).is_finite()).unwrap_or(rough)
}

#[test]
fn floats_at_and_beside_every_even_edge_fall_as_in_numpy() {
    floats_at_even_edges(|edge| edge, |item| item);
    floats_at_even_edges(|edge| edge as f32, f64::from);
    floats_at_even_edges(|edge| nearest(edge, f16::from_f64(edge)), f64::from);
    floats_at_even_edges(|edge| nearest(edge, bf16::from_f64(edge)), f64::from);
}

fn integers_fall_into_even_bins_and_given_ones<T: Sample>() {
    check(4, (lengths(9000), bin_counts(), 0..3_usize), |setup, (len, bins, range)| {
        let (stream, items) = (&setup.stream(), varied::<T>(setup.seed, len));
        let real = |item: &T| item.to_i128() as f64;
        let (low, high) =
            [(real(&T::LIMITS[0]), real(&T::LIMITS[1])), (0.0, 256.0), (-2.5, 2.0)][range];
        let (edges, reals) = (linspace(low, high, bins), Vec::from_iter(items.iter().map(real)));
        let expected = plain_counts(&edges, &reals);
        assert_same(&counted(stream, &items, Bins::even(low..=high), bins), &expected);
        assert_same(
            &counted(stream, &items, Bins::real_edges(&stream.upload(&edges).unwrap()), bins),
            &expected,
        );

        let edges = keys::<T>(setup.seed, bins % 500 + 2);
        let edges = gather(&edges, &stable_order(&edges, false));
        let found =
            counted(stream, &items, Bins::edges(&stream.upload(&edges).unwrap()), edges.len() - 1);
        assert_same(&found, &plain_counts(&edges, &items));
    });
}
for_each_type!(integers_fall_into_even_bins_and_given_ones: u8, i8, i32, u64);

#[test]
fn indices_are_counted_and_weighed_up_to_a_length_on_the_device() {
    check(16, (lengths(9000), bin_counts()), |setup, (len, bins)| {
        let (stream, weights) = (&setup.stream(), random::<f32>(setup.seed, len + 9));
        let mut items =
            Vec::from_iter(varied::<u32>(setup.seed, len).iter().map(|item| item % bins as u32));
        let (mut counts, mut sums) = (vec![0; bins], vec![0.0; bins]);
        for (&item, &weight) in items.iter().zip(&weights) {
            counts[item as usize] += 1;
            sums[item as usize] += f64::from(weight);
        }
        items.extend([u32::MAX; 9]);
        let (items, count) = (stream.upload(&items).unwrap(), stream.scalar(len as u64).unwrap());
        let (mut counted, mut weighed) =
            (Guarded::output(stream, 1, bins), Guarded::output(stream, 1, bins));
        DeviceHistogram::count(stream, items.prefix(&count), Bins::indices(), counted.slice_mut())
            .unwrap();
        counted.expect(stream, &counts);
        let weights = stream.upload(&weights).unwrap();
        DeviceHistogram::weigh_atomic(
            stream,
            items.prefix(&count),
            &weights,
            Bins::indices(),
            weighed.slice_mut(),
        )
        .unwrap();
        weighed.expect(stream, &sums);
    });
}

#[test]
fn millions_of_bins_take_no_scratch() {
    let (stream, bins) = (stream(), 3_000_000);
    let counts = counted(&stream, &[0.0, 1.5, 2_999_999.5, 3e6, 4e6], Bins::even(0.0..=3e6), bins);
    assert_eq!((counts[0], counts[1], counts[bins - 1], counts.iter().sum()), (1, 1, 2, 4));
    assert_eq!(stream.scratch_bytes(), 0);
}

#[test]
fn a_range_of_one_value_is_widened_by_a_half_each_way() {
    assert_eq!(counted(&stream(), &[2.4, 2.5, 3.0, 3.5], Bins::even(3.0..=3.0), 2), [1, 2]);
}
