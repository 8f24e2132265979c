//! The random choices that the sweep's cases are made of.

use std::ops::RangeInclusive;

use fastrand::Rng;
use warpfold::DType;

use crate::data::Data;
use crate::job::TYPES;

pub struct Dice(Rng);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(Rng::with_seed(seed))
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.0.u32(..choices.len() as u32) as usize]
    }

    /// A number whose logarithm is uniform, and one time in five the nearest power of two.
    pub fn size(&mut self, sizes: RangeInclusive<usize>) -> usize {
        let [least, most] = [sizes.start(), sizes.end()].map(|&size| (size as f64).log2());
        let exponent = least + self.0.f64() * (most - least);
        let exponent = if self.0.u8(..5) == 0 { exponent.round() } else { exponent };
        (exponent.exp2().round() as usize).clamp(*sizes.start(), *sizes.end())
    }

    /// The number of items of a case.
    pub fn len(&mut self) -> usize {
        self.size(1 << 8..=1 << 29)
    }

    pub fn dtype(&mut self) -> DType {
        self.pick(&TYPES)
    }

    pub fn data(&mut self) -> Data {
        self.pick(&[Data::Random, Data::Random, Data::Sorted, Data::FewValues])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lengths_fill_every_octave_alike_and_are_mostly_no_power_of_two() {
        let mut dice = Dice::new(1);
        let lengths = Vec::from_iter((0..21_000).map(|_| dice.len()));
        for octave in 9..29 {
            let count = lengths.iter().filter(|len| len.ilog2() == octave).count();
            assert!((900..1100).contains(&count), "{count} from 2^{octave}");
        }
        assert!(lengths.iter().all(|len| (1 << 8..=1 << 29).contains(len)));
        assert!(lengths.iter().filter(|len| len.is_power_of_two()).count() < 21_000 / 4);
    }
}
