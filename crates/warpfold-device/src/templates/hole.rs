//! What templates and their fillings agree on.

use crate::warp::Stage;

/// The holes, with the words that each takes and gives. A *site* is [`SITE_WORDS`] words: a stage's
/// address and capacity, a position in it, and the index of the item there. A *state* is a running
/// value, and an address or an index takes two words, the low one first.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hole {
    /// Gives how many arrays are copied into a stage, and how many rows [`ComputeWhole`](Self::ComputeWhole)
    /// takes: none if nothing is computed.
    Inputs,
    /// From an array's number to its address, its items' size, and where it starts in a stage of one item.
    Input,
    /// From a site and the stage's length: stages what is not copied, there and at the next three rows.
    Compute,
    /// The same from a site alone, where all the rows have an item.
    ComputeWhole,
    /// From a site to the state of its item, or to whether a selection keeps it.
    Item,
    /// As [`Item`](Self::Item), for four items in a row.
    Quad,
    /// From two states to one.
    Combine,
    /// Gives the state of no items.
    Identity,
    /// From an output's index, its segment's start and a state: writes the result.
    Put,
    /// From a site and a state: leaves the result in the stage.
    Hold,
    /// As [`Hold`](Self::Hold), with four states.
    HoldQuad,
    /// From a stage's first index to the number of its outputs, and whether each is one plain copy.
    Outputs,
    /// As [`Input`](Self::Input), for an output.
    Output,
    /// From a site: writes the result that is held there.
    Write,
    /// From a site, an output's index and whether the item is rejected: writes it.
    Emit,
    /// From the index of a thread's first item: maps all of its items in a whole tile.
    Tile,
    /// From an index: maps that item.
    One,
    /// From an index, and whether it is one of a merge's second input, to that item's words.
    Row,
    /// From the words of two items to whether the first goes strictly before the second.
    Less,
    /// From an output's index and an item's words: writes it.
    PutRow,
}

/// The words of a site.
pub const SITE_WORDS: usize = 5;

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Site {
    memory: u32,
    capacity: u32,
    position: u32,
    index: [u32; 2],
}

impl Site {
    #[inline(always)]
    pub(super) fn new(stage: &Stage, position: u32) -> Self {
        let (memory, capacity) = (stage.memory.address(), stage.capacity());
        Self { memory, capacity, position, index: halves(stage.index(position)) }
    }
}

/// Two runs of words, end to end.
#[repr(C)]
#[derive(Clone, Copy)]
pub(super) struct Both<A, B>(pub A, pub B);

/// An array, and its place in a stage.
#[repr(C)]
#[derive(Clone, Copy)]
pub(super) struct Column {
    address: [u32; 2],
    item_bytes: u32,
    /// The bytes an item of the columns before it.
    before: u32,
}

impl Column {
    /// The array, its place in the stage, and its items' size.
    #[inline(always)]
    pub fn whole(self, stage: &Stage) -> (crate::Global<u8>, crate::Shared<u8>, u32) {
        let staged = stage.memory.skip(self.before * stage.capacity());
        (crate::Global::at(whole(self.address)), staged, self.item_bytes)
    }

    /// Where the stage's items are in the array and in the stage, and their bytes.
    #[inline(always)]
    pub fn of(self, stage: &Stage) -> (crate::Global<u8>, crate::Shared<u8>, u32) {
        let (array, staged, item_bytes) = self.whole(stage);
        (array.skip(stage.first * u64::from(item_bytes)), staged, stage.len * item_bytes)
    }
}

#[inline(always)]
pub(super) fn halves(value: u64) -> [u32; 2] {
    [value as u32, (value >> 32) as u32]
}

#[inline(always)]
pub(super) fn whole([low, high]: [u32; 2]) -> u64 {
    u64::from(low) | u64::from(high) << 32
}

/// The hole `$hole`, given `$input`. That and the result are made of `u32` alone.
macro_rules! hole {
    ($hole:ident, $input:expr) => {
        $crate::simt::hole::<{ $crate::templates::hole::Hole::$hole as u32 }, _, _>($input)
    };
}
pub(super) use hole;
