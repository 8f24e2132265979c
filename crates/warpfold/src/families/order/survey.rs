//! The launch that checks the offsets of segments, and finds which are long.

use warpfold_device::grid::Length;
use warpfold_device::internal::order::{Border, Cuts, PIECES_AN_ITEM, SURVEY_WORDS, SurveyCuts};
use warpfold_device::{Global, internal};
use warpfold_kernels::Primitives;

use super::job::{blocks, threads};
use crate::launch::{Call, Grid};
use crate::stream::null;
use crate::{Buffer, Result};

/// The segments that a thread checks, if that leaves all to one block.
const LONE_SEGMENTS: u64 = 8;

/// [`Cuts`], and the room for their survey.
pub struct Survey {
    pub kernel: SurveyCuts,
    /// None for segments of one length, which need no survey.
    scratch: Option<Buffer<u64>>,
}

impl Survey {
    /// A survey that has been made.
    #[inline]
    pub fn new(
        call: &Call,
        segments: (internal::Segments, Global<u64>),
        items: (Length, u64),
    ) -> Result<Self> {
        let mut survey = Self::planned(call, segments, items, None)?;
        survey.make(call).map(|()| survey)
    }

    /// With a `batch_weight`, it will also share the pieces out in batches of about that many items.
    pub fn planned(
        call: &Call,
        (segments, any_wrong): (internal::Segments, Global<u64>),
        (items, part_items): (Length, u64),
        batch_weight: Option<u64>,
    ) -> Result<Self> {
        let cuts = Cuts { segments, items, part_items, survey: null() };
        let mut kernel =
            SurveyCuts { cuts, any_wrong, firsts: null(), batches: 0, batch_weight: 0 };
        if segments.offsets.is_none() {
            return Ok(Self { kernel, scratch: None });
        }
        if let Some(each) = batch_weight {
            let weight = items.capacity() + (2 * segments.entries.capacity() + 2) / PIECES_AN_ITEM;
            (kernel.batches, kernel.batch_weight) = (weight / each + 2, each);
        }
        let table = SURVEY_WORDS + cuts.windows() + 1;
        let borders = kernel.batches as usize * (size_of::<Border>() / size_of::<u64>());
        let mut scratch = call.stream().scratch::<u64>(table as usize + borders)?;
        kernel.cuts.survey = call.write("scratch", &mut scratch)?;
        kernel.firsts = kernel.cuts.survey.skip(table).cast();
        Ok(Self { kernel, scratch: Some(scratch) })
    }

    pub fn cuts(&self) -> Cuts {
        self.kernel.cuts
    }

    /// Whether it is little work for one block.
    fn is_small(&self, threads: u32) -> bool {
        let (count, threads) = (self.cuts().segments.entries.capacity(), u64::from(threads));
        self.searches().max(count / LONE_SEGMENTS) <= threads
    }

    fn searches(&self) -> u64 {
        self.cuts().windows() + 1 + self.kernel.batches
    }

    #[inline]
    pub fn make(&mut self, call: &Call) -> Result<()> {
        let threads = threads(call, 512)?;
        let (is_small, searches) = (self.is_small(threads), self.searches());
        let Some(scratch) = &mut self.scratch else { return Ok(()) };
        let mut tasks = 1;
        if !is_small {
            call.stream().zero(scratch.slice_mut(..SURVEY_WORDS as usize)?)?;
            let count = self.kernel.cuts.segments.entries.capacity();
            tasks = count.max(searches).div_ceil(threads.into());
        }
        call.launch(Primitives, &self.kernel, Grid::new(blocks(call, tasks, true), threads))
    }
}
