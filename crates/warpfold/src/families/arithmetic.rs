//! Item-by-item arithmetic on two arrays.

use warpfold_device::algorithms::Transform;
use warpfold_device::internal::{Elementwise, Formula};
use warpfold_device::sources::{Load, Map, Store, Zip};

use super::transform::launch_packed;
use crate::element::retype;
use crate::{DeviceTransform, Element, Operand, Result, Slice, SliceMut, Stream};

/// Integers wrap, and no float operation is fused. A [`Scalar`](crate::Scalar) counts as an array
/// of one item, so these also do arithmetic on results that stay on the device.
impl DeviceTransform {
    /// `output = x y`, item by item.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let stream = Device::emulator()?.stream()?;
    /// let (x, y, mut output) = (stream.upload(&[2, 3])?, stream.upload(&[4, -5])?, stream.allocate(2)?);
    /// DeviceTransform::multiply(&stream, &x, &y, &mut output)?;
    /// assert_eq!(stream.download(&output)?, [8, -15]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn multiply<'a, T: Element>(
        stream: &Stream,
        x: impl Into<Slice<'a, T>>,
        y: impl Into<Slice<'a, T>>,
        output: impl Into<SliceMut<'a, T>>,
    ) -> Result<()> {
        apply(stream, Formula::Product, [None; 2], x.into(), Some(y.into()), output.into())
    }

    /// `output = x / y`, item by item. Integers round towards zero, and give 0 where `y` is 0.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let stream = Device::emulator()?.stream()?;
    /// let (x, y, mut output) = (stream.upload(&[-7, 1])?, stream.upload(&[2, 0])?, stream.allocate(2)?);
    /// DeviceTransform::divide(&stream, &x, &y, &mut output)?;
    /// assert_eq!(stream.download(&output)?, [-3, 0]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn divide<'a, T: Element>(
        stream: &Stream,
        x: impl Into<Slice<'a, T>>,
        y: impl Into<Slice<'a, T>>,
        output: impl Into<SliceMut<'a, T>>,
    ) -> Result<()> {
        apply(stream, Formula::Quotient, [None; 2], x.into(), Some(y.into()), output.into())
    }
}

pub(crate) fn axpby<T: Element>(
    stream: &Stream,
    a: Operand<T>,
    x: Slice<T>,
    b: Operand<T>,
    y: SliceMut<T>,
) -> Result<()> {
    apply(stream, Formula::Axpby, [Some(a), Some(b)], x, None, y)
}

/// Without `y`, the output is `y`.
fn apply<T: Element>(
    stream: &Stream,
    formula: Formula,
    [a, b]: [Option<Operand<T>>; 2],
    x: Slice<T>,
    y: Option<Slice<T>>,
    output: SliceMut<T>,
) -> Result<()> {
    let name = if y.is_some() { "output" } else { "y" };
    // SAFETY: the native type has the layout of `T`, and one thread reads and then writes each item.
    unsafe {
        stream.enqueue(|call| {
            let y_extent = y.map_or(output.extent(), |y| y.extent());
            let length =
                call.length(&[("x", x.extent()), ("y", y_extent), (name, output.extent())])?;
            let (a, b) = (retype(call.operand("a", a)?), retype(call.operand("b", b)?));
            let (x, output) = (call.read("x", x)?, call.write(name, output)?);
            let y = y.map_or(Ok(output), |y| call.read("y", y))?;
            let source = Map(
                Zip(Load(x.cast()), Load(y.cast())),
                Elementwise::<T::Native> { formula, a, b },
            );
            let sink = Store(output.cast());
            launch_packed(
                call,
                T::Table::default(),
                Transform { length, source, sink },
                size_of::<T>(),
            )
        })
    }
}
