//! Random arrays of ranks 1 to 4, and their lines by plain loops.

use proptest::prelude::*;
use warpfold::ArrayAxis;

/// An array's layout, and one of its axes.
#[derive(Clone, Debug)]
pub struct Array {
    shape: Vec<usize>,
    axis: usize,
    /// The items between rows.
    gap: usize,
    is_reversed: bool,
}

/// Extents of 0 and 1, short ones, those that are padded or cut into strips, and long ones.
fn extents() -> impl Strategy<Value = usize> {
    prop_oneof![
        1 => Just(0_usize),
        4 => Just(1_usize),
        8 => 2..10_usize,
        4 => proptest::sample::select(vec![16_usize, 32, 64, 128]),
        4 => 10..200_usize,
        4 => 200..9000_usize,
    ]
}

/// Arrays of up to `most` items.
pub fn arrays(most: usize) -> impl Strategy<Value = Array> {
    let gap = prop_oneof![3 => Just(0_usize), 1 => 1..20_usize];
    let shape = proptest::collection::vec(extents(), 1..=4);
    (shape, 0..12_usize, gap, proptest::bool::weighted(0.3)).prop_map(
        move |(mut shape, axis, gap, is_reversed)| {
            let (rank, axis) = (shape.len(), axis % shape.len());
            // The other axes shrink first, so that many lines stay long.
            for other in (1..=rank).map(|step| (axis + step) % rank) {
                let excess =
                    shape.iter().map(|&extent| extent.max(1)).product::<usize>().div_ceil(most);
                shape[other] = shape[other].div_ceil(excess);
            }
            Array { shape, axis, gap: if axis + 2 >= rank { gap } else { 0 }, is_reversed }
        },
    )
}

impl Array {
    pub fn contiguous(shape: &[usize], axis: usize) -> Self {
        Self { shape: shape.to_vec(), axis, gap: 0, is_reversed: false }
    }

    pub fn axis(&self) -> ArrayAxis {
        let mut axis = ArrayAxis::new(&self.shape, self.axis).unwrap();
        if self.gap > 0 {
            axis = axis.leading_dimension(self.shape.last().unwrap() + self.gap).unwrap();
        }
        if self.is_reversed { axis.reversed() } else { axis }
    }

    /// The indices of each line's items, in the order of folding.
    pub fn lines(&self) -> Vec<Vec<usize>> {
        let (mut starts, mut steps, mut stride) = (vec![0], vec![], 1);
        for (axis, &extent) in self.shape.iter().enumerate().rev() {
            let offsets = (0..extent).map(|coordinate| coordinate * stride);
            if axis == self.axis {
                steps = offsets.collect();
            } else {
                starts = offsets
                    .flat_map(|offset| starts.iter().map(move |start| offset + start))
                    .collect();
            }
            stride *= extent + if axis + 1 == self.shape.len() { self.gap } else { 0 };
        }
        if self.is_reversed {
            steps.reverse();
        }
        starts.iter().map(|start| steps.iter().map(|step| start + step).collect()).collect()
    }

    /// The items up to the end of the last row.
    pub fn len(&self) -> usize {
        self.lines().iter().flatten().max().map_or(0, |last| last + 1)
    }

    pub fn each<T: Copy, R>(&self, items: &[T], fold: impl Fn(&[T]) -> R) -> Vec<R> {
        let line =
            |indices: Vec<usize>| fold(&Vec::from_iter(indices.iter().map(|&index| items[index])));
        self.lines().into_iter().map(line).collect()
    }

    /// `untouched`, with each line replaced by what `map` makes of that of `items`.
    pub fn mapped<T: Copy, R>(
        &self,
        items: &[T],
        mut untouched: Vec<R>,
        map: impl Fn(&[T]) -> Vec<R>,
    ) -> Vec<R> {
        for (indices, results) in self.lines().into_iter().zip(self.each(items, map)) {
            indices.into_iter().zip(results).for_each(|(index, result)| untouched[index] = result);
        }
        untouched
    }
}
