//! What a sweep found: its cases with the worst first, each family's mean, and the verdict.

use std::collections::BTreeMap;
use std::fmt::Write;

use crate::job::ANY_CASE;

/// A greater ratio counts as this in a mean, so that a few easy wins cannot hide the rest.
const CAP: f64 = 3.0;
/// The floor has this share of the cases at this ratio or more.
const MOST: (f64, f64) = (0.95, 0.9);
/// The floor and the goal of the geometric mean.
const MEAN: (f64, f64) = (1.15, 1.4);

#[derive(Default)]
pub struct Summary(Vec<Measured>);

struct Measured {
    name: String,
    ratio: f64,
    details: String,
}

impl Summary {
    /// Takes a line of the table's file, if that has a ratio.
    pub fn add(&mut self, record: &str) {
        if let [name, ours, theirs, _, _, ratio, share, .., peer, _, _] =
            Vec::from_iter(record.split('\t'))[..]
            && let Ok(ratio) = ratio.parse()
        {
            let details = format!("{ours:>9} {theirs:>9} {share:>6}  {name}  ({peer})");
            self.0.push(Measured { name: name.to_owned(), ratio, details });
        }
    }

    /// Of the `drawn` cases, any that has no ratio misses the floor.
    pub fn report(mut self, drawn: usize) -> String {
        self.0.sort_by(|left, right| left.ratio.total_cmp(&right.ratio));
        let mut text = " ratio   ours us   peer us  %copy  case\n".to_owned();
        let mut families = BTreeMap::<_, Vec<_>>::new();
        for Measured { name, ratio, details } in &self.0 {
            _ = writeln!(text, "{ratio:>6.2} {details}");
            families.entry(name.split('/').next().unwrap_or_default()).or_default().push(*ratio);
        }
        for (family, ratios) in families {
            let (cases, worst, mean) = (ratios.len(), ratios[0], mean(&ratios));
            _ = writeln!(text, "{family:<18} {cases:>4} cases, worst {worst:.2}x, mean {mean:.2}x");
        }
        text + &verdict(&Vec::from_iter(self.0.iter().map(|case| case.ratio)), drawn)
    }
}

fn mean(ratios: &[f64]) -> f64 {
    (ratios.iter().map(|ratio| ratio.min(CAP).ln()).sum::<f64>() / ratios.len() as f64).exp()
}

/// The `ratios` ascend.
fn verdict(ratios: &[f64], drawn: usize) -> String {
    let Some(&worst) = ratios.first() else { return "no case has a peer's time\n".to_owned() };
    let (measured, mean, (floor, goal)) = (ratios.len(), mean(ratios), ANY_CASE);
    let share = ratios.iter().filter(|&&ratio| ratio >= MOST.1).count() as f64 / drawn as f64;
    let word = |is_met: bool| if is_met && measured == drawn { "met" } else { "MISSED" };
    format!(
        "{measured} of {drawn} cases: worst {worst:.2}x, {:.1}% at {}x or more, geometric mean \
         {mean:.3}x (each at most {CAP}x). Floor {}, goal {}\n",
        100.0 * share,
        MOST.1,
        word(Some(worst) >= floor.ratio && share >= MOST.0 && mean >= MEAN.0),
        word(Some(worst) >= goal.ratio && mean >= MEAN.1),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_worst_case_comes_first_and_great_ratios_are_capped() {
        let mut summary = Summary::default();
        for (name, ratio) in [("scan/a", "100"), ("sort/b", "0.75"), ("sort/c", "-")] {
            summary.add(&format!("{name}\t1\t2\t3\t4\t{ratio}\t5\t\t\t\t\tcub\t6\tcard"));
        }
        let report = summary.report(3);
        assert!(report.lines().nth(1).unwrap().ends_with("sort/b  (cub)"), "{report}");
        assert!(report.contains("2 of 3 cases: worst 0.75x") && report.contains("mean 1.500x"));
    }

    #[test]
    fn each_part_of_the_floor_can_miss_it() {
        let is_met = |low: &[f64], rest: f64, drawn| {
            verdict(&[low, &vec![rest; 100 - low.len()]].concat(), drawn).contains("Floor met")
        };
        assert!(is_met(&[0.8; 5], 1.2, 100));
        assert!(!is_met(&[0.79], 1.2, 100) && !is_met(&[0.89; 6], 1.2, 100));
        assert!(!is_met(&[], 1.14, 100) && !is_met(&[], 1.2, 101));
    }
}
