//! Bad data that only a kernel can see.

use std::fmt;

use warpfold_device::internal::FaultRecord;

/// The bit of a check's handle that says that its argument is signed. A `Check`'s address has it clear.
const SIGNED: u64 = 1;

/// What was wrong with the data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FaultKind {
    /// An index or offset is `found`, and `expected` is its limit.
    OutOfRange,
    /// An offset is `found`, below the `expected` one before it.
    Decreasing,
    /// `found` items are to go where there is room for `expected`.
    TooShort,
    /// A value is `found`, where the other data calls for `expected`.
    Mismatch,
    /// The pivot of row `position` of a matrix is missing, or cannot be divided by.
    Pivot,
}

/// Bad data that a kernel met: of the first call that met any, the lowest position.
///
/// The kernel skipped the access. The call's outputs are unspecified, but in bounds.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fault {
    /// What was wrong.
    pub kind: FaultKind,
    /// The argument that holds the bad data.
    pub argument: &'static str,
    /// The index in that argument.
    pub position: u64,
    /// The bad value. A negative one is in two's complement.
    pub found: u64,
    /// The value that it was compared with.
    pub expected: u64,
    sentence: &'static str,
    /// Whether the argument has a signed type.
    signed: bool,
}

impl Fault {
    /// # Safety
    /// The record was filled through a handle from `Call::faults`.
    pub(crate) unsafe fn from_record(record: &FaultRecord) -> Self {
        let address = (record.check & !SIGNED) as usize;
        // SAFETY: `Check::handle` made this field from a `&'static Check`.
        let check = unsafe { &*std::ptr::with_exposed_provenance::<Check>(address) };
        let FaultRecord { position, found, expected, .. } = *record;
        Self {
            kind: check.kind,
            argument: check.argument,
            position,
            found,
            expected,
            sentence: check.sentence,
            signed: record.check & SIGNED != 0,
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = |value: u64| {
            if self.signed { value.cast_signed().to_string() } else { value.to_string() }
        };
        let sentence = (self.sentence.replace("{argument}", self.argument))
            .replace("{position}", &self.position.to_string())
            .replace("{found}", &text(self.found))
            .replace("{expected}", &text(self.expected));
        f.write_str(&sentence)
    }
}

/// A check that a kernel makes on its data, and how its failure reads.
#[derive(Debug)]
pub struct Check {
    kind: FaultKind,
    pub(crate) argument: &'static str,
    sentence: &'static str,
}

impl Check {
    /// In `sentence`, `{argument}`, `{position}`, `{found}` and `{expected}` stand for the fields
    /// of the [`Fault`].
    pub const fn new(kind: FaultKind, argument: &'static str, sentence: &'static str) -> Self {
        Self { kind, argument, sentence }
    }

    /// What a kernel writes to the fault record for this check.
    pub(crate) fn handle(&'static self, signed: bool) -> u64 {
        std::ptr::from_ref(self).expose_provenance() as u64 | if signed { SIGNED } else { 0 }
    }
}
