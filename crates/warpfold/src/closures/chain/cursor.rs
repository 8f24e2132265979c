//! What the steps of a chain are given while it is recorded.

use std::cell::{Cell, RefCell};

use warpfold_device::grid::Length;
use warpfold_device::internal::templates::{Routine, fault_words, length_parts};

use super::arrays::Array;
use crate::closures::compile::Input;
use crate::closures::ir::{Op, Space, Term, Type, scope};
use crate::launch::{Call, Check, Extent};
use crate::stream::COUNT_TOO_LARGE;
use crate::{Error, Result};

macro_rules! ordinals {
    ($thing:literal: $($ordinal:literal)*) => {
        [$(concat!("the ", $ordinal, " ", $thing),)* concat!("a later ", $thing)]
    };
    ($thing:literal) => {
        ordinals!($thing: "first" "second" "third" "fourth" "fifth" "sixth" "seventh" "eighth")
    };
}

/// What errors call arrays, by their order in the chain.
pub(super) struct Names([&'static str; 9]);

pub(super) const INPUTS: Names = Names(ordinals!("input"));
pub(super) const OUTPUTS: Names = Names(ordinals!("output"));
pub(super) const REJECTED: Names = Names(ordinals!("output of rejected items"));

impl Names {
    pub fn nth(&self, nth: usize) -> &'static str {
        self.0[nth.min(self.0.len() - 1)]
    }

    pub fn of<'a>(
        &self,
        extents: impl IntoIterator<Item = Extent<'a>>,
    ) -> impl Iterator<Item = (&'static str, Extent<'a>)> {
        extents.into_iter().enumerate().map(|(nth, extent)| (self.nth(nth), extent))
    }
}

/// What the steps of one chain share.
pub(super) struct Recording<'c> {
    pub call: &'c Call<'c>,
    pub inputs: RefCell<Vec<Input>>,
    pub is_scattered: Cell<bool>,
    /// The address of each array that is read in place.
    in_place: RefCell<Vec<(u64, u64)>>,
    /// The bits that are set in the address of any array that is taken a tile at a time.
    address_bits: Cell<u64>,
    is_nested: bool,
}

impl<'c> Recording<'c> {
    pub fn new(call: &'c Call<'c>) -> Self {
        let (inputs, is_scattered, in_place, address_bits) = Default::default();
        Self { call, inputs, is_scattered, in_place, address_bits, is_nested: scope() != 0 }
    }

    /// Whether all inputs and outputs so far start at multiples of 16 bytes.
    pub fn is_aligned(&self) -> bool {
        self.address_bits.get().is_multiple_of(16)
    }

    /// The address of an array that is written.
    pub fn write(&self, array: &Array, name: &'static str) -> Result<u64> {
        // The outer chain may hold the same array, and has been ordered with other streams already.
        if self.is_nested && array.in_place.is_some() {
            return Err(Error::invalid(
                name,
                "is in place, in a chain that runs within another's closure",
            ));
        }
        array.write(self.call, name)
    }

    /// The address of an array that is written, and may be read at the same index.
    pub fn overwrite(&self, array: &Array, name: &'static str) -> Result<u64> {
        let mut known = self.in_place.borrow_mut();
        if let Some(&(_, address)) = known.iter().find(|&&(id, _)| Some(id) == array.in_place) {
            return Ok(address);
        }
        let address = self.write(array, name)?;
        known.extend(array.in_place.map(|id| (id, address)));
        Ok(address)
    }

    /// As [`overwrite`](Self::overwrite), for the one output that an array may be.
    pub fn last_overwrite(&self, array: &Array, name: &'static str) -> Result<u64> {
        let address = self.overwrite(array, name)?;
        self.in_place.borrow_mut().retain(|&(id, _)| Some(id) != array.in_place);
        self.address_bits.update(|bits| bits | address);
        Ok(address)
    }
}

/// How an index relates to that of the item which the kernel has at hand.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reach {
    /// It is that index, so arrays can be copied a tile at a time.
    Same,
    /// It is where that item really lies, among separate ranges.
    Moved,
    /// It is another item's.
    Other,
}

/// Which item of a sequence is wanted.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'c> {
    pub recording: &'c Recording<'c>,
    pub index: Term,
    pub reach: Reach,
    /// Whether the index is within the sequence. If not, nothing may be read.
    pub exists: Term,
    /// Whether the item counts, which it does only if it exists. If not, it is not checked.
    pub counts: Term,
    pub length: Length,
    /// The number of the sequence's first array in the chain, or what errors call all its arrays.
    pub name: Result<usize, &'static str>,
}

/// An item, and whether the filters so far keep it.
pub(super) struct Row {
    pub terms: Vec<Term>,
    pub is_kept: Term,
}

impl Row {
    pub fn new(terms: Vec<Term>) -> Self {
        Self { terms, is_kept: Term::truth(true) }
    }
}

impl Cursor<'_> {
    /// The cursor for what is zipped after `arrays` others.
    pub fn after(self, arrays: usize) -> Self {
        Self { name: self.name.map(|first| first + arrays), ..self }
    }

    /// Another item of the same sequence, which exists and counts if `wanted` and this one does.
    pub fn other(self, index: Term, wanted: Term) -> Self {
        let (exists, counts) = (self.exists & wanted, self.counts & wanted);
        Self { index, reach: Reach::Other, exists, counts, ..self }
    }

    /// The item of `array`.
    pub fn read(self, array: &Array) -> Result<Vec<Term>> {
        let name = self.name.map_or_else(|role| role, |nth| INPUTS.nth(nth));
        let (address, space) = match array.in_place {
            None => (array.read(self.recording.call, name)?, Space::ReadOnly),
            Some(_) if self.reach != Reach::Other => {
                (self.recording.overwrite(array, name)?, Space::Global)
            }
            Some(_) => {
                let reason = "is in place, so only the item that is being replaced can be read";
                return Err(Error::invalid(name, reason));
            }
        };
        let (bits, address, item_bytes) = (address, Term::given(address), array.item_bytes());
        let offsets = (0..item_bytes).step_by(array.part.size());
        if self.reach != Reach::Same {
            let item = address.item(self.index, item_bytes);
            return Ok(offsets
                .map(|at| item.offset(at).load(space, array.part, self.exists))
                .collect());
        }
        self.recording.address_bits.update(|others| others | bits);
        let mut inputs = self.recording.inputs.borrow_mut();
        let column = inputs.len() as u16;
        inputs.push(Input { address: address.id, item_bytes, space });
        let field = |at| Term::new(Op::Field { column, offset: at as u16 }, array.part, &[]);
        Ok(offsets.map(field).collect())
    }

    /// The value of another sequence's `length`, which no kernel is launched with, and so none checks.
    pub fn checked_length(self, length: Length) -> Term {
        let (capacity, count) = length_terms(length);
        let Some(count) = count else { return capacity };
        self.report(&COUNT_TOO_LARGE, capacity.lt(count), [count, capacity]);
        count.min(capacity)
    }

    /// Reports that `check` failed for this item, if it `fails` and counts.
    pub fn report(self, check: &'static Check, fails: Term, [found, expected]: [Term; 2]) {
        let call = self.recording.call;
        let [record, id, check] =
            fault_words(call.faults_of(check, found.ty.is_signed())).map(Term::given);
        let [found, expected] = [found, expected].map(|value| value.cast(Type::U64));
        let words = [record.pack(id), check.pack(self.index), found.pack(expected)];
        Term::new(
            Op::Call(Routine::Report),
            Type::Bool,
            &[self.counts & fails, words[0], words[1], words[2]],
        );
        self.recording.is_scattered.set(true);
    }
}

/// The value of `length`. Whoever launches with it reports one that is too long.
pub(super) fn length_term(length: Length) -> Term {
    let (capacity, count) = length_terms(length);
    count.map_or(capacity, |count| count.min(capacity))
}

/// The capacity, and any count on the device.
fn length_terms(length: Length) -> (Term, Option<Term>) {
    let (capacity, address) = length_parts(length);
    let count = || Term::given(address).load(Space::ReadOnly, Type::U64, Term::truth(true));
    (Term::given(capacity), (address != 0).then(count))
}
