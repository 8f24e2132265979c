//! Maps with a kernel crate's own function.

use bytemuck::Pod;
use warpfold_device::Compiled;
use warpfold_device::algorithms::{MapOf, MapZippedOf};
use warpfold_device::sources::{Function, Load, Map, Store, Zip};

use crate::{DeviceTransform, Result, Slice, SliceMut, Stream};

/// A function of your own, with the table of your kernel crate that instantiates it.
/// [`DeviceTransform::map`] has an example.
#[derive(Clone, Copy, Debug)]
pub struct CustomFunction<T, F> {
    pub(super) table: T,
    pub(super) function: F,
}

impl<T, F: Function> CustomFunction<T, F> {
    /// `function`, as compiled in `table`.
    pub fn new(table: T, function: F) -> Self {
        Self { table, function }
    }
}

impl DeviceTransform {
    /// `output[i] = function(input[i])`. The table line is `MapOf<F>`.
    ///
    /// ```
    /// # use warpfold::*;
    /// # use warpfold_test_kernels::{Rotate, TestKernels as Kernels};
    /// # let stream = Device::emulator()?.stream()?;
    /// // `Rotate(n)` is a `Function` from `[a, b, c]` to `[b, c, a + n]`.
    /// let (input, mut output) = (stream.upload(&[[1, 2, 3]])?, stream.allocate(1)?);
    /// DeviceTransform::map(&stream, &input, &mut output, CustomFunction::new(Kernels, Rotate(10)))?;
    /// assert_eq!(stream.download(&output)?, [[2, 3, 11]]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn map<'a, F: Function<Input: Pod, Output: Pod>>(
        stream: &Stream,
        input: impl Into<Slice<'a, F::Input>>,
        output: impl Into<SliceMut<'a, F::Output>>,
        function: CustomFunction<impl Compiled<MapOf<F>>, F>,
    ) -> Result<()> {
        let (input, output) = (input.into(), output.into());
        // SAFETY: the kernel reads and writes each of `length` items once.
        unsafe {
            stream.enqueue(|call| {
                let length =
                    call.length(&[("input", input.extent()), ("output", output.extent())])?;
                call.expect_no_host_address("function", function.function)?;
                let source = Map(Load(call.read("input", input)?), function.function);
                let sink = Store(call.write("output", output)?);
                Self::enqueue(call, function.table, length, source, sink)
            })
        }
    }

    /// `items[i] = function(items[i])`. The table line is `MapOf<F>`.
    ///
    /// ```
    /// # use warpfold::*;
    /// # use warpfold_test_kernels::{Rotate, TestKernels as Kernels};
    /// # let stream = Device::emulator()?.stream()?;
    /// let mut items = stream.upload(&[[1, 2, 3]])?;
    /// DeviceTransform::map_in_place(&stream, &mut items, CustomFunction::new(Kernels, Rotate(10)))?;
    /// assert_eq!(stream.download(&items)?, [[2, 3, 11]]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn map_in_place<'a, T: Pod, F: Function<Input = T, Output = T>>(
        stream: &Stream,
        items: impl Into<SliceMut<'a, T>>,
        function: CustomFunction<impl Compiled<MapOf<F>>, F>,
    ) -> Result<()> {
        let items = items.into();
        // SAFETY: one thread reads and then writes each item.
        unsafe {
            stream.enqueue(|call| {
                let length = call.length(&[("items", items.extent())])?;
                let items = call.write("items", items)?;
                call.expect_no_host_address("function", function.function)?;
                let source = Map(Load(items), function.function);
                Self::enqueue(call, function.table, length, source, Store(items))
            })
        }
    }

    /// `output[i] = function((x[i], y[i]))`. The table line is `MapZippedOf<F>`.
    ///
    /// ```
    /// # use warpfold::*;
    /// # use warpfold_test_kernels::{Weigh, TestKernels as Kernels};
    /// # let stream = Device::emulator()?.stream()?;
    /// // `Weigh` is a `Function` from a `(u32, u64)` to their product.
    /// let (x, y) = (stream.upload(&[5_u32, 2])?, stream.upload(&[3_u64, 4])?);
    /// let (mut output, weigh) = (stream.allocate(2)?, CustomFunction::new(Kernels, Weigh));
    /// DeviceTransform::map_zipped(&stream, &x, &y, &mut output, weigh)?;
    /// assert_eq!(stream.download(&output)?, [15, 8]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn map_zipped<'a, X: Pod, Y: Pod, F: Function<Input = (X, Y), Output: Pod>>(
        stream: &Stream,
        x: impl Into<Slice<'a, X>>,
        y: impl Into<Slice<'a, Y>>,
        output: impl Into<SliceMut<'a, F::Output>>,
        function: CustomFunction<impl Compiled<MapZippedOf<F>>, F>,
    ) -> Result<()> {
        let (x, y, output) = (x.into(), y.into(), output.into());
        // SAFETY: the kernel reads and writes each of `length` items once.
        unsafe {
            stream.enqueue(|call| {
                let extents = [("x", x.extent()), ("y", y.extent()), ("output", output.extent())];
                let length = call.length(&extents)?;
                call.expect_no_host_address("function", function.function)?;
                let arrays = Zip(Load(call.read("x", x)?), Load(call.read("y", y)?));
                let sink = Store(call.write("output", output)?);
                Self::enqueue(call, function.table, length, Map(arrays, function.function), sink)
            })
        }
    }
}
