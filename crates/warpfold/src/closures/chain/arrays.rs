//! The arrays that a chain reads and writes.

use std::fmt;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use bytemuck::Pod;

use crate::closures::ir::Type;
use crate::closures::value::{Item, Number, Symbolic, Value};
use crate::launch::{Call, Extent};
use crate::memory::Place;
use crate::{Buffer, Result, Slice, SliceMut, Stream};

/// A slice without its Rust type. Public in name only.
#[derive(Clone, Copy)]
pub struct Array<'a> {
    place: Place<'a>,
    pub(super) extent: Extent<'a>,
    /// The type and the number of an item's parts.
    pub(super) part: Type,
    pub(super) parts: usize,
    /// Tells the copies of one [`InPlace`] from other arrays.
    pub(super) in_place: Option<u64>,
}

impl<'a> Array<'a> {
    pub(super) fn new<T: Item>(slice: Slice<'a, T::Stored>) -> Self {
        Self {
            place: slice.place,
            extent: slice.extent(),
            part: T::PART,
            parts: T::PARTS,
            in_place: None,
        }
    }

    fn output<T: Item>(slice: SliceMut<'a, T::Stored>) -> Self {
        Self::new::<T>(slice.into())
    }

    /// All of `words` as one item.
    pub(super) fn one_item(words: &'a mut Buffer<u64>) -> Self {
        let (parts, whole) = (words.len(), Self::output::<u64>(words.into()));
        Self { extent: Extent::exact(1), parts, ..whole }
    }

    pub(super) fn item_bytes(&self) -> usize {
        self.parts * self.part.size()
    }

    fn bytes(&self) -> Slice<'a, u8> {
        Slice::new(self.place, self.extent.len * self.item_bytes())
    }

    pub(super) fn read(&self, call: &Call, name: &'static str) -> Result<u64> {
        Ok(call.read(name, self.bytes())?.address())
    }

    /// Only for an array that was made from a [`SliceMut`].
    pub(super) fn write(&self, call: &Call, name: &'static str) -> Result<u64> {
        Ok(call.write(name, SliceMut::new(self.bytes()))?.address())
    }
}

/// An array that one chain both reads and overwrites: give a copy of this to each end.
///
/// A map or a scan may write it, and the chain reads it only at the index that it writes.
///
/// ```
/// # let stream = warpfold::Device::emulator()?.stream()?;
/// let (x, mut y) = (stream.upload(&[1.0_f32, 2.0])?, stream.upload(&[10.0_f32, 20.0])?);
/// let sums = y.in_place();
/// x.items().zip(sums).map(|(x, y)| 2.0 * x + y).write(&stream, sums)?;
/// assert_eq!(stream.download(&y)?, [12.0, 24.0]);
/// # Ok::<(), warpfold::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct InPlace<'a, T> {
    pub(super) array: Array<'a>,
    /// Copies on two threads could write at once.
    item: PhantomData<*mut T>,
}

impl<'a, T: Number> SliceMut<'a, T> {
    /// These items, for a chain to read and overwrite.
    pub fn in_place(self) -> InPlace<'a, T> {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let in_place = Some(NEXT.fetch_add(1, Relaxed));
        InPlace { array: Array { in_place, ..Array::output::<T>(self) }, item: PhantomData }
    }
}

impl<T: Number> Buffer<T> {
    /// All the items, for a chain to read and overwrite.
    pub fn in_place(&mut self) -> InPlace<'_, T> {
        self.as_mut_slice().in_place()
    }
}

impl<T> fmt::Debug for InPlace<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "InPlace<{}>({:?})", std::any::type_name::<T>(), self.array.extent)
    }
}

/// Where items `S` can be written: anything that converts to a [`SliceMut`], an [`InPlace`], or a
/// tuple of those in the shape of `S`. A `bool` goes to an array of `u8`.
///
/// This trait is sealed.
#[diagnostic::on_unimplemented(
    message = "items `{S}` cannot be written to `{Self}`",
    note = "each value needs a `&mut` array of its own type: convert it with `.cast::<T>()`"
)]
pub trait Outputs<'a, S> {
    #[doc(hidden)]
    fn push(self, arrays: &mut Vec<Array<'a>>);
}

pub(super) fn arrays_of<'a, S>(outputs: impl Outputs<'a, S>) -> Vec<Array<'a>> {
    let mut arrays = Vec::new();
    outputs.push(&mut arrays);
    arrays
}

#[diagnostic::do_not_recommend]
impl<'a, T: Item, O: Into<SliceMut<'a, T::Stored>>> Outputs<'a, Value<T>> for O {
    fn push(self, arrays: &mut Vec<Array<'a>>) {
        arrays.push(Array::output::<T>(self.into()));
    }
}

impl<'a, T: Number> Outputs<'a, Value<T>> for InPlace<'a, T> {
    fn push(self, arrays: &mut Vec<Array<'a>>) {
        arrays.push(self.array);
    }
}

/// Items that new buffers can take: all that are [`Symbolic`]. This trait is sealed.
pub trait Collect: Symbolic {
    /// A [`Buffer`], or a tuple of them in the shape of the items.
    type Buffers;

    #[doc(hidden)]
    fn allocate(stream: &Stream, len: usize) -> Result<Self::Buffers>;
    #[doc(hidden)]
    fn push<'a>(buffers: &'a mut Self::Buffers, arrays: &mut Vec<Array<'a>>);
}

/// New buffers of `len` items, which `write` fills.
pub(super) fn collect<S: Collect>(
    stream: &Stream,
    len: usize,
    write: impl FnOnce(&[Array]) -> Result<()>,
) -> Result<S::Buffers> {
    let (mut buffers, mut arrays) = (S::allocate(stream, len)?, Vec::new());
    S::push(&mut buffers, &mut arrays);
    write(&arrays).map(|()| buffers)
}

impl<T: Item<Stored: Pod>> Collect for Value<T> {
    type Buffers = Buffer<T::Stored>;

    fn allocate(stream: &Stream, len: usize) -> Result<Self::Buffers> {
        stream.allocate(len)
    }

    fn push<'a>(buffer: &'a mut Self::Buffers, arrays: &mut Vec<Array<'a>>) {
        arrays.push(Array::output::<T>(buffer.into()));
    }
}

macro_rules! tuple {
    ($($name:ident $output:ident $field:tt)*) => {
        impl<'a, $($name, $output: Outputs<'a, $name>),*> Outputs<'a, ($($name,)*)> for ($($output,)*) {
            fn push(self, arrays: &mut Vec<Array<'a>>) {
                $(self.$field.push(arrays);)*
            }
        }

        impl<$($name: Collect),*> Collect for ($($name,)*) {
            type Buffers = ($($name::Buffers,)*);

            fn allocate(stream: &Stream, len: usize) -> Result<Self::Buffers> {
                Ok(($($name::allocate(stream, len)?,)*))
            }

            fn push<'a>(buffers: &'a mut Self::Buffers, arrays: &mut Vec<Array<'a>>) {
                $($name::push(&mut buffers.$field, arrays);)*
            }
        }
    };
}

crate::closures::value::each_tuple!(tuple);
