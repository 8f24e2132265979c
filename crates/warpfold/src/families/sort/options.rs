//! What a sort can be asked for.

use std::ops::Range;

use crate::{Error, Result};

/// The direction of a sort, and the bits of the keys that count.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct SortOptions {
    pub(crate) descending: bool,
    bits: Option<Range<u32>>,
}

impl SortOptions {
    /// The least key first.
    pub fn ascending() -> Self {
        Self::default()
    }

    /// The greatest key first. Equal keys still keep their order.
    pub fn descending() -> Self {
        Self { descending: true, ..Self::default() }
    }

    /// Compares only these bits of each key, bit 0 being the lowest. Each 8 bits cost one pass.
    ///
    /// They are the bits of an unsigned integer in the keys' order: a signed key has its sign bit
    /// flipped, and so has a float unless it is negative, when all its bits are.
    pub fn bits(self, bits: Range<u32>) -> Self {
        Self { bits: Some(bits), ..self }
    }

    /// The bits that count of a key that has `key_bits`.
    pub(crate) fn bits_of(&self, key_bits: u32) -> Result<Range<u32>> {
        let bits = self.bits.clone().unwrap_or(0..key_bits);
        if bits.start > bits.end || bits.end > key_bits {
            let reason = format!("is {bits:?}, which is no range within a key's {key_bits} bits");
            return Err(Error::invalid("bits", reason));
        }
        Ok(bits)
    }
}
