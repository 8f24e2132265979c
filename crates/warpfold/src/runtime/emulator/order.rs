//! Whether the uses of each byte are ordered, as a GPU would need them to be.
//!
//! The emulator runs a command when it is submitted, so a missing wait would not show. Vector
//! clocks (Fidge, 1988; Mattern, 1989) find it on every run: a command counts as running until a
//! stream or the host has waited for it.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::runtime::Handle;
use crate::{Error, Result};

/// Memory that a command uses, on the device or on the host.
#[derive(Clone)]
pub struct Touch {
    /// What errors call the command.
    pub by: &'static str,
    pub addresses: Range<u64>,
    pub writes: bool,
}

/// For each stream, how many of its commands are known to have run.
pub type Clock = BTreeMap<Handle, u64>;

/// The start and end of some memory, and whether it is written.
type Key = (u64, u64, bool);

const NO_MEMORY: Key = (0, 0, false);

#[derive(Default)]
struct Timeline {
    /// What has run before this stream's next command starts.
    clock: Clock,
    /// The last command on each memory, with its number, if the host has not waited for it.
    running: BTreeMap<Key, (&'static str, u64)>,
    /// What every wait reports from now on.
    broken: Option<Error>,
}

#[derive(Default)]
pub struct Order {
    streams: BTreeMap<Handle, Timeline>,
}

impl Order {
    /// Notes the next command of `stream` and gives its number, unless it races with another.
    pub fn submit(&mut self, stream: Handle, touches: &[Touch]) -> Result<u64> {
        let clock = self.streams.entry(stream).or_default().clock.clone();
        for (other, timeline) in self.streams.iter().filter(|(other, _)| **other != stream) {
            let followed = clock.get(other).copied().unwrap_or(0);
            touches.iter().try_for_each(|touch| timeline.check(touch, followed))?;
        }
        let own = self.streams.entry(stream).or_default();
        let number = clock.get(&stream).unwrap_or(&0) + 1;
        own.clock.insert(stream, number);
        for Touch { by, addresses, writes } in touches {
            own.running.insert((addresses.start, addresses.end, *writes), (by, number));
        }
        Ok(number)
    }

    /// The commands that `stream` now has, and all that they follow.
    pub fn clock(&self, stream: Handle) -> Clock {
        self.streams.get(&stream).map(|timeline| timeline.clock.clone()).unwrap_or_default()
    }

    /// Makes later commands of `stream` follow `earlier`.
    pub fn follow(&mut self, stream: Handle, earlier: Clock) {
        let clock = &mut self.streams.entry(stream).or_default().clock;
        for (stream, count) in earlier {
            clock.entry(stream).and_modify(|known| *known = count.max(*known)).or_insert(count);
        }
    }

    /// The host has waited for `clock`.
    pub fn wait(&mut self, clock: &Clock) {
        for (stream, count) in clock {
            if let Some(timeline) = self.streams.get_mut(stream) {
                timeline.running.retain(|_, (_, number)| *number > *count);
            }
        }
    }

    pub fn has_run(&self, clock: &Clock) -> bool {
        clock.iter().all(|(stream, count)| {
            let mut timeline = self.streams.get(stream).into_iter();
            timeline.all(|timeline| timeline.running.values().all(|(_, number)| number > count))
        })
    }

    /// Frees `addresses` after `followed`, which breaks each stream that may use them later.
    pub fn free(&mut self, addresses: Range<u64>, followed: &Clock) {
        let touch = Touch { by: "a free", addresses, writes: true };
        for (stream, timeline) in &mut self.streams {
            if let Err(error) = timeline.check(&touch, followed.get(stream).copied().unwrap_or(0)) {
                timeline.broken.get_or_insert(error);
            }
            // The commands still run, but the host's allocator may hand out their addresses.
            let freed = |key: &Key, _: &mut _| overlap(&(key.0..key.1), &touch.addresses);
            let last = timeline.running.extract_if(.., freed).map(|(_, (_, number))| number).max();
            if let Some(number) = last {
                let (_, known) = timeline.running.entry(NO_MEMORY).or_insert(("", number));
                *known = number.max(*known);
            }
        }
    }

    pub fn mark_broken(&mut self, stream: Handle, error: Error) {
        self.streams.entry(stream).or_default().broken.get_or_insert(error);
    }

    pub fn verdict(&self, stream: Handle) -> Result<()> {
        self.streams.get(&stream).and_then(|timeline| timeline.broken.clone()).map_or(Ok(()), Err)
    }

    /// Forgets a stream that is gone, unless it left work behind.
    pub fn destroy(&mut self, stream: Handle) {
        let is_harmless =
            |timeline: &Timeline| timeline.running.keys().all(|&key| key == NO_MEMORY);
        if self.streams.get(&stream).is_none_or(is_harmless) {
            self.streams.remove(&stream);
            self.streams.values_mut().for_each(|other| _ = other.clock.remove(&stream));
        }
    }
}

impl Timeline {
    /// An error if `touch` conflicts with a command after the first `followed`.
    fn check(&self, touch: &Touch, followed: u64) -> Result<()> {
        let conflict = self.running.iter().find(|&(&(start, end, writes), &(_, number))| {
            number > followed
                && (writes || touch.writes)
                && overlap(&(start..end), &touch.addresses)
        });
        conflict
            .map_or(Ok(()), |(_, &(earlier, _))| Err(Error::Unordered { earlier, later: touch.by }))
    }
}

pub fn overlap(left: &Range<u64>, right: &Range<u64>) -> bool {
    left.start.max(right.start) < left.end.min(right.end)
}
