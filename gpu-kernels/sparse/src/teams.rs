//! A warp cut into equal teams of neighbouring lanes.

use warpfold_device::Warp;
use warpfold_device::simt::{LANES, opaque};

/// Teams of 1, 2, 4, 8, 16 or 32 lanes.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Teams {
    shift: u32,
}

impl Teams {
    /// The whole warp as one team.
    pub(crate) const ONE: Self = Self { shift: LANES.ilog2() };

    /// The least teams that take `items` with `per_lane` for each lane, or else the whole warp.
    #[inline(always)]
    pub fn covering(items: u64, per_lane: u32) -> Self {
        let lanes = (items.min((LANES * per_lane).into()) as u32).div_ceil(per_lane.max(1));
        Self { shift: u32::BITS - lanes.saturating_sub(1).leading_zeros() }
    }

    /// The lanes in a team.
    #[inline(always)]
    pub fn lanes(self) -> u32 {
        1 << self.shift
    }

    /// The teams in a warp.
    #[inline(always)]
    pub fn count(self) -> u32 {
        LANES >> self.shift
    }

    /// Which team this lane is in.
    #[inline(always)]
    pub(crate) fn team(self, warp: Warp) -> u32 {
        warp.lane() >> self.shift
    }

    /// Which of its team's lanes this is.
    #[inline(always)]
    pub(crate) fn member(self, warp: Warp) -> u32 {
        warp.lane() & (self.lanes() - 1)
    }

    /// Whether any lane of this team has its bit in `votes`.
    #[inline(always)]
    pub(crate) fn any(self, warp: Warp, votes: u32) -> bool {
        votes >> (self.team(warp) << self.shift) << (LANES - self.lanes()) != 0
    }

    /// In every lane, the fold of its team's values by a commutative `op`, neighbours first.
    #[inline(always)]
    pub(crate) fn reduce<T: Copy>(self, warp: Warp, value: T, op: impl Fn(T, T) -> T) -> T {
        butterfly(warp, 1, self.lanes(), value, op)
    }

    /// In every lane, the fold of the values of the same member of all teams.
    #[inline(always)]
    pub(crate) fn reduce_across<T: Copy>(self, warp: Warp, value: T, op: impl Fn(T, T) -> T) -> T {
        butterfly(warp, self.lanes(), LANES, value, op)
    }

    /// The fold of the values of the same member of earlier teams, back to the last that `restarts`.
    #[inline(always)]
    pub(crate) fn carry<T: Copy>(
        self,
        warp: Warp,
        (mut value, restarts): (T, bool),
        nothing: T,
        op: impl Fn(T, T) -> T,
    ) -> T {
        let since = ((warp.ballot(restarts) | 1) << (LANES - 1 - warp.lane())).leading_zeros();
        let reach = ((since + self.lanes() - 1) >> self.shift << self.shift).min(warp.lane());
        let mut distance = opaque(self.lanes());
        while distance < LANES {
            let earlier = warp.shuffle_up(value, distance);
            value = if distance <= reach { op(earlier, value) } else { value };
            distance *= 2;
        }
        let before = warp.shuffle_up(value, self.lanes() % LANES);
        if self.team(warp) == 0 { nothing } else { before }
    }
}

#[inline(always)]
fn butterfly<T: Copy>(warp: Warp, first: u32, end: u32, mut value: T, op: impl Fn(T, T) -> T) -> T {
    let mut distance = opaque(first);
    while distance < end {
        value = op(value, warp.shuffle(value, warp.lane() ^ distance));
        distance *= 2;
    }
    value
}
