//! A row of the table: what it runs, and how fast that should be.

use anyhow::Result;
use warpfold::Tier;

use crate::bench::Bench;

type Body = dyn Fn(&Bench) -> Result<Option<Outcome>>;

pub struct Row {
    pub name: String,
    pub floor: Target,
    pub goal: Target,
    /// The tier to run in, whatever the command line says.
    pub tier: Option<Tier>,
    /// Gives an outcome only in the table's mode.
    pub body: Box<Body>,
}

impl Row {
    pub fn new(
        name: impl Into<String>,
        (floor, goal): (Target, Target),
        body: impl Fn(&Bench) -> Result<Option<Outcome>> + 'static,
    ) -> Self {
        Self { name: name.into(), floor, goal, tier: None, body: Box::new(body) }
    }

    pub fn matches(&self, filter: &str) -> bool {
        format!("/{}", self.name).contains(&format!("/{filter}"))
    }
}

/// What a row measured. Times are medians, in seconds.
pub struct Outcome {
    /// The compulsory traffic of one call.
    pub bytes: usize,
    pub ours: f64,
    /// The fastest peer, and its time.
    pub peer: Option<(String, f64)>,
}

impl Outcome {
    pub fn ratio(&self) -> Option<f64> {
        self.peer.as_ref().map(|(_, peer)| peer / self.ours)
    }

    /// Bytes a second.
    pub fn rate(&self) -> Option<f64> {
        (self.bytes > 0).then(|| self.bytes as f64 / self.ours)
    }
}

/// A floor or a goal: all the parts that it has must hold.
#[derive(Clone, Copy, Default)]
pub struct Target {
    /// The least ratio of the peer's time to ours.
    pub ratio: Option<f64>,
    /// The least share of a copy's rate, in percent.
    pub of_copy: Option<f64>,
    /// The most seconds.
    pub seconds: Option<f64>,
}

pub const fn ratio(least: f64) -> Target {
    Target { ratio: Some(least), of_copy: None, seconds: None }
}

pub fn of_copy(percent: f64) -> Target {
    Target { of_copy: Some(percent), ..Target::default() }
}

impl Target {
    /// `copy` is a copy's bytes a second. A part that was not measured is not met.
    pub fn is_met(&self, outcome: &Outcome, copy: f64) -> bool {
        outcome.ratio() >= self.ratio
            && outcome.rate().map(|rate| 100.0 * rate / copy) >= self.of_copy
            && self.seconds.is_none_or(|most| outcome.ours <= most)
    }
}

impl std::fmt::Display for Target {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let parts = [(self.ratio, "x"), (self.of_copy, "%"), (self.seconds, "s")];
        let parts = parts.iter().filter_map(|(value, unit)| Some(format!("{}{unit}", (*value)?)));
        f.pad(&parts.collect::<Vec<_>>().join(","))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_target_needs_every_part_that_it_has() {
        let outcome = Outcome { bytes: 600, ours: 2.0, peer: Some((String::new(), 3.0)) };
        let met = |target: Target| target.is_met(&outcome, 400.0);
        assert!(met(ratio(1.5)) && !met(ratio(1.51)));
        assert!(met(of_copy(75.0)) && !met(of_copy(75.1)));
        assert!(!met(Target { ratio: Some(2.0), ..of_copy(50.0) }));
        assert!(!met(Target { seconds: Some(1.9), ..ratio(1.0) }));
        assert!(!ratio(0.1).is_met(&Outcome { peer: None, ..outcome }, 400.0));
    }
}
