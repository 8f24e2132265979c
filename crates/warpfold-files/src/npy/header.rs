//! What a `.npy` file says about its items.

use super::dictionary::Dictionary;
use crate::error::{Outcome, fault, quote};
use crate::{Item, ItemType, Order};
use std::io::Read;

const NATIVE: char = if cfg!(target_endian = "big") { '>' } else { '<' };
const FOREIGN: char = if cfg!(target_endian = "big") { '<' } else { '>' };

/// The type, shape and order of an array.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Header {
    /// The items' type. NumPy's `bool` is [`ItemType::U8`]: see [`is_bool`](Self::is_bool).
    pub item_type: ItemType,
    /// The length of each dimension; empty for a scalar.
    pub shape: Vec<u64>,
    /// The order of the items, which reading keeps.
    pub order: Order,
    len: u64,
    swapped: bool,
    is_bool: bool,
}

impl Header {
    /// The number of items: the product of the shape.
    pub fn len(&self) -> u64 {
        self.len
    }

    /// Whether a dimension is zero.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Whether the items are NumPy's `bool`. Reading gives them as 0 and 1; a map has the file's
    /// own bytes, of which all but 0 are true.
    pub fn is_bool(&self) -> bool {
        self.is_bool
    }

    pub(crate) fn new(item_type: ItemType, shape: &[u64], order: Order) -> Outcome<Self> {
        // As in NumPy, a dimension of zero does not excuse the others.
        let mut lens = shape.iter().map(|&len| len.max(1));
        let bytes = lens.try_fold(item_type.size() as u64, u64::checked_mul);
        if bytes.is_none_or(|bytes| i64::try_from(bytes).is_err()) {
            return Err(fault!(Unsupported, "the shape {shape:?} takes more than 2^63 - 1 bytes"));
        }
        Ok(Self {
            item_type,
            shape: shape.into(),
            order,
            len: shape.iter().product(),
            swapped: false,
            is_bool: false,
        })
    }

    /// Reads all that comes before the items, and gives its length in bytes too.
    ///
    /// The items must be of the type `stated`, if there is one. Opaque ones need it.
    pub(crate) fn read(source: &mut dyn Read, stated: Option<ItemType>) -> Outcome<(Self, u64)> {
        let (Dictionary { descr, order, shape }, header_bytes) = Dictionary::read(source)?;
        let code = descr.strip_prefix(['<', '>', '|', '=']).unwrap_or(&descr);
        let item_type = ItemType::from_numpy_code(code).ok_or_else(|| {
            let what = match code.as_bytes() {
                [b'O', ..] => "pickled Python objects",
                [b'S' | b'U', ..] => "strings",
                [b'M' | b'm', ..] => "dates or times",
                b"f12" | b"f16" | b"c24" | b"c32" => "long doubles",
                _ => "of an unknown type",
            };
            fault!(
                Unsupported,
                "the items are {what} ({}), which cannot be read",
                quote(descr.as_bytes())
            )
        })?;
        if let Some(stated) = stated.filter(|&stated| stated != item_type) {
            let found = quote(descr.as_bytes());
            return Err(fault!(TypeMismatch, "the items are {item_type} ({found}), not {stated}"));
        }
        if item_type == ItemType::Bf16 && stated.is_none() {
            let found = quote(descr.as_bytes());
            return Err(fault!(
                TypeMismatch,
                "the items are two opaque bytes each ({found}), which are read as bf16 if that type is stated"
            ));
        }
        let swapped = descr.starts_with(FOREIGN) && item_type.size() > 1;
        let is_bool = item_type == ItemType::Bool;
        let item_type = if is_bool { ItemType::U8 } else { item_type };
        Ok((Self { swapped, is_bool, ..Self::new(item_type, &shape, order)? }, header_bytes))
    }

    pub(crate) fn to_bytes(&self) -> Outcome<Vec<u8>> {
        let byte_order = if self.item_type.size() == 1 { '|' } else { NATIVE };
        let descr = format!("{byte_order}{}", self.item_type.numpy_code());
        Dictionary { descr, order: self.order, shape: self.shape.clone() }.to_bytes()
    }

    /// Whether the file's byte order is not this machine's.
    pub(crate) fn is_swapped(&self) -> bool {
        self.swapped
    }

    pub(crate) fn check_type<T: Item>(&self) -> Outcome<()> {
        if self.item_type != T::TYPE && !(self.is_bool && T::TYPE == ItemType::Bool) {
            return Err(fault!(TypeMismatch, "the items are {}, not {}", self.item_type, T::TYPE));
        }
        Ok(())
    }

    /// Checks that the `held` bytes after the header are enough for the items.
    pub(crate) fn check_size(&self, held: u64) -> Outcome<()> {
        let Self { item_type, shape, len, .. } = self;
        let needed = len * item_type.size() as u64;
        if held < needed {
            return Err(fault!(
                Truncated,
                "the shape {shape:?} of {item_type} needs {needed} bytes, but {held} follow"
            ));
        }
        Ok(())
    }
}
