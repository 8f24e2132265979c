//! Chains that start from arrays, and zips.

use super::arrays::{Array, InPlace};
use super::cursor::Row;
use super::items::{Items, Sequence};
use crate::closures::value::{Number, Symbolic, Value};
use crate::{Buffer, Slice, SliceMut};

/// What can be zipped or gathered from: an array, unfiltered [`Items`], or a tuple of up to eight of
/// those, of one length.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a sequence of items on the device",
    note = "use a `&Buffer`, a `Slice`, unfiltered `Items` or a tuple of those: zip before you filter"
)]
pub trait IntoItems<'a> {
    /// The symbolic type of the items.
    type Item: Symbolic;

    /// The chain that starts from it.
    fn into_items(self) -> Items<'a, Self::Item>;
}

impl<'a, S: Symbolic> Items<'a, S> {
    /// The items of `source`, which for a tuple are those of its parts side by side.
    ///
    /// ```
    /// # use warpfold::closures::Items;
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let (x, scale, offset) = (stream.upload(&[1_u8, 2])?, stream.upload(&[0.5_f32, 4.0])?, stream.upload(&[1.0_f32, 0.0])?);
    /// let y = Items::new((&x, &scale, &offset)).map(|(x, a, b)| a * x.cast::<f32>() + b).collect(&stream)?;
    /// assert_eq!(stream.download(&y)?, [1.5, 8.0]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn new(source: impl IntoItems<'a, Item = S>) -> Self {
        source.into_items()
    }

    /// Pairs of these items and those of `other`. Unlike an iterator's, lengths that differ are an error.
    ///
    /// ```
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let (x, y) = (stream.upload(&[1, 5])?, stream.upload(&[4, 3])?);
    /// assert_eq!(x.items().zip(&y).map(|(x, y)| (x - y).abs()).max(&stream)?, Some(3));
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn zip<O: IntoItems<'a>>(self, other: O) -> Items<'a, (S, O::Item)> {
        Items::of(self.sequence.zip(other.into_items().sequence))
    }
}

fn items<T: Number>(array: Array) -> Items<Value<T>> {
    let sequence = Sequence::new(array.extent, move |cursor| cursor.read(&array).map(Row::new));
    Items::of(Sequence { array: Some(array), ..sequence })
}

impl<'a, T: Number> Slice<'a, T> {
    /// Starts a [chain](crate::closures) from these items.
    pub fn items(self) -> Items<'a, Value<T>> {
        items(Array::new::<T>(self))
    }
}

impl<T: Number> Buffer<T> {
    /// Starts a [chain](crate::closures) from these items.
    pub fn items(&self) -> Items<'_, Value<T>> {
        self.as_slice().items()
    }
}

impl<T: Number> SliceMut<'_, T> {
    /// Starts a [chain](crate::closures) from these items. To overwrite them too, use
    /// [`in_place`](Self::in_place).
    pub fn items(&self) -> Items<'_, Value<T>> {
        self.as_slice().items()
    }
}

impl<'a, T: Number> InPlace<'a, T> {
    /// Starts a [chain](crate::closures) from these items.
    pub fn items(self) -> Items<'a, Value<T>> {
        items(self.array)
    }
}

macro_rules! arrays {
    ($($array:ty),*) => {$(
        impl<'a, T: Number> IntoItems<'a> for $array {
            type Item = Value<T>;

            fn into_items(self) -> Items<'a, Value<T>> {
                self.items()
            }
        }
    )*};
}

arrays!(Slice<'a, T>, &'a Buffer<T>, &'a SliceMut<'_, T>, InPlace<'a, T>);

impl<'a, S: Symbolic> IntoItems<'a> for Items<'a, S> {
    type Item = S;

    fn into_items(self) -> Self {
        self
    }
}

macro_rules! tuple {
    ($($name:ident $_other:ident $field:tt)*) => {
        impl<'a, $($name: IntoItems<'a>),*> IntoItems<'a> for ($($name,)*) {
            type Item = ($($name::Item,)*);

            fn into_items(self) -> Items<'a, Self::Item> {
                let parts = [$(self.$field.into_items().sequence),*];
                Items::of(parts.into_iter().reduce(Sequence::zip).expect("no tuple here is empty"))
            }
        }
    };
}

crate::closures::value::each_tuple!(tuple);
