//! The families' calls that a linear solver needs, for complex items too: those run as chains.

use super::Items;
use super::value::{Number, Value};
use crate::error::expect_len;
use crate::families::{arithmetic, reduce};
use crate::{DeviceReduce, DeviceTransform, Operand, Result, Slice, SliceMut, Stream, Sum};

/// The items as the element type that they are, unless they are complex.
fn real<T: Number>(items: Slice<T>) -> Option<Slice<T::Part>> {
    // SAFETY: an item of one part is that part.
    (T::PARTS == 1).then(|| unsafe { items.retype() })
}

/// Only for items that are not complex.
fn real_mut<T: Number>(items: SliceMut<T>) -> SliceMut<T::Part> {
    SliceMut::new(real(items.into()).expect("the items are real"))
}

/// Only for a value that is not complex.
fn real_operand<T: Number>(operand: Operand<T>) -> Operand<T::Part> {
    match operand {
        Operand::Host(value) => Operand::Host(bytemuck::cast(value)),
        Operand::Device(slice) => Operand::Device(real(slice).expect("the value is real")),
    }
}

/// `len` times the operand that errors call `name`.
fn repeated<'a, T: Number>(
    name: &'static str,
    operand: Operand<'a, T>,
    len: usize,
) -> Result<Items<'a, Value<T>>> {
    match operand {
        Operand::Host(value) => Ok(Items::constant(len, value)),
        Operand::Device(slice) => {
            expect_len(name, slice.exact_len(name)?, "a single value", 1)?;
            Ok(slice.items().repeat_only_item(len))
        }
    }
}

impl DeviceReduce {
    /// The sum, in the items' type, which may be complex. [`reduce`](Self::reduce) with [`Sum`] can widen.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let stream = Device::emulator()?.stream()?;
    /// assert_eq!(DeviceReduce::sum(&stream, &stream.upload(&[1.5, 2.0])?)?, 3.5);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn sum<'a, T: Number>(stream: &Stream, input: impl Into<Slice<'a, T>>) -> Result<T> {
        let input = input.into();
        match real(input) {
            Some(input) => Self::reduce(stream, input, Sum).map(bytemuck::cast::<T::Part, T>),
            None => input.items().sum(stream),
        }
    }

    /// The sum of the products of `left` and `right`, item by item. No product is fused with a sum, and
    /// no complex item is conjugated.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let stream = Device::emulator()?.stream()?;
    /// let (left, right) = (stream.upload(&[1.0, 2.0])?, stream.upload(&[3.0, 4.0])?);
    /// assert_eq!(DeviceReduce::dot(&stream, &left, &right)?, 11.0);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn dot<'a, T: Number>(
        stream: &Stream,
        left: impl Into<Slice<'a, T>>,
        right: impl Into<Slice<'a, T>>,
    ) -> Result<T> {
        let mut result = stream.scratch_scalar()?;
        Self::dot_into(stream, left.into(), right.into(), &mut result)?;
        stream.get(&result)
    }

    /// Writes [`dot`](Self::dot) to `output`.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let stream = Device::emulator()?.stream()?;
    /// let (items, mut square) = (stream.upload(&[3, 4])?, stream.scalar(0)?);
    /// DeviceReduce::dot_into(&stream, &items, &items, &mut square)?;
    /// assert_eq!(stream.get(&square)?, 25);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn dot_into<'a, T: Number>(
        stream: &Stream,
        left: impl Into<Slice<'a, T>>,
        right: impl Into<Slice<'a, T>>,
        output: impl Into<SliceMut<'a, T>>,
    ) -> Result<()> {
        let (left, right, output) = (left.into(), right.into(), output.into());
        if let Some((left, right)) = real(left).zip(real(right)) {
            return reduce::dot_into(stream, left, right, real_mut(output));
        }
        expect_len("right", right.len(), "left", left.len())?;
        left.items().products(right).write(stream, output)
    }
}

impl DeviceTransform {
    /// `y = a x + b y`, for complex items too. If `b` is zero, `y` is overwritten, NaN or not.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let stream = Device::emulator()?.stream()?;
    /// let (x, mut y, a) = (stream.upload(&[1.0, 2.0])?, stream.upload(&[10.0, 20.0])?, stream.scalar(3.0)?);
    /// DeviceTransform::axpby(&stream, &a, &x, -1.0, &mut y)?;
    /// assert_eq!(stream.download(&y)?, [-7.0, -14.0]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn axpby<'a, T: Number>(
        stream: &Stream,
        a: impl Into<Operand<'a, T>>,
        x: impl Into<Slice<'a, T>>,
        b: impl Into<Operand<'a, T>>,
        y: impl Into<SliceMut<'a, T>>,
    ) -> Result<()> {
        let (a, x, b, y) = (a.into(), x.into(), b.into(), y.into());
        if let Some(x) = real(x) {
            return arithmetic::axpby(stream, real_operand(a), x, real_operand(b), real_mut(y));
        }
        expect_len("y", y.len(), "x", x.len())?;
        let (a, b, y) = (repeated("a", a, x.len())?, repeated("b", b, x.len())?, y.in_place());
        let sum = |(x, y, a, b): (Value<T>, Value<T>, Value<T>, Value<T>)| -> Value<T> {
            b.eq(T::zeroed()).select(a * x, a * x + b * y)
        };
        Items::new((x, y, a, b)).map(sum).write(stream, y)
    }
}
