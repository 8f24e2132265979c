//! Making buffers, and copying to, from and between them.

use bytemuck::Pod;

use super::Stream;
use crate::error::expect_len;
use crate::memory::bytes_of;
use crate::runtime::Command;
use crate::{Buffer, Error, Result, Scalar, Slice, SliceMut};

impl Stream {
    /// A buffer of `len` items with arbitrary values, to be used as an output. It does not wait.
    ///
    /// ```
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let mut output = stream.allocate::<f32>(3)?;
    /// warpfold::DeviceTransform::fill(&stream, &mut output, 0.5)?;
    /// assert_eq!(stream.download(&output)?, [0.5; 3]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn allocate<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        Ok(Buffer::new(self.allocation(bytes_of::<T>(len))?, len))
    }

    /// A buffer of `len` zeros.
    ///
    /// ```
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// assert_eq!(stream.download(&stream.zeroed::<u8>(2)?)?, [0, 0]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn zeroed<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        let mut buffer = self.allocate(len)?;
        self.zero(&mut buffer)?;
        Ok(buffer)
    }

    /// A buffer that holds a copy of `items`. Waits for the copy.
    ///
    /// ```
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let pairs = stream.upload(&[[1_u16, 2], [3, 4]])?;
    /// assert_eq!(stream.read(&pairs, 1)?, [3, 4]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn upload<T: Pod>(&self, items: &[T]) -> Result<Buffer<T>> {
        let mut buffer = self.allocate(items.len())?;
        self.copy_from_host(items, &mut buffer)?;
        Ok(buffer)
    }

    /// A value on the device. Waits for the copy.
    ///
    /// ```
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// assert_eq!(stream.get(&stream.scalar(2.5)?)?, 2.5);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn scalar<T: Pod>(&self, value: T) -> Result<Scalar<T>> {
        self.upload(&[value]).map(Scalar)
    }

    /// Sets every byte of `output` to zero.
    ///
    /// ```
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let mut items = stream.upload(&[1, 2, 3])?;
    /// stream.zero(items.slice_mut(1..)?)?;
    /// assert_eq!(stream.download(&items)?, [1, 0, 0]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn zero<'a, T: Pod>(&self, output: impl Into<SliceMut<'a, T>>) -> Result<()> {
        self.fill_bytes(output.into(), 0)
    }

    pub(crate) fn fill_bytes<T: Pod>(&self, output: SliceMut<T>, byte: u8) -> Result<()> {
        let bytes = output.as_slice().exact_len("output")? * size_of::<T>();
        // SAFETY: the command touches only `output`.
        unsafe {
            self.enqueue(|call| {
                call.submit(
                    bytes,
                    Command::Fill { to: call.write("output", output)?.address(), byte, bytes },
                )
            })
        }
    }

    /// Copies `input` to `output`, on the device.
    ///
    /// ```
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let (input, mut output) = (stream.upload(&[1, 2, 3])?, stream.allocate(2)?);
    /// stream.copy(input.slice(1..)?, &mut output)?;
    /// assert_eq!(stream.download(&output)?, [2, 3]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn copy<'a, T: Pod>(
        &self,
        input: impl Into<Slice<'a, T>>,
        output: impl Into<SliceMut<'a, T>>,
    ) -> Result<()> {
        let (input, output) = (input.into(), output.into());
        expect_len(
            "output",
            output.as_slice().exact_len("output")?,
            "input",
            input.exact_len("input")?,
        )?;
        let bytes = input.len() * size_of::<T>();
        // SAFETY: the command touches only the two slices, which have the same length.
        unsafe {
            self.enqueue(|call| {
                let (from, to) =
                    (call.read("input", input)?.address(), call.write("output", output)?.address());
                call.submit(bytes, Command::Copy { to, from, bytes })
            })
        }
    }

    /// Copies `input` to `output`, and waits for that.
    ///
    /// ```
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let mut items = stream.zeroed(3)?;
    /// stream.copy_from_host(&[7, 8], items.slice_mut(..2)?)?;
    /// assert_eq!(stream.download(&items)?, [7, 8, 0]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn copy_from_host<'a, T: Pod>(
        &self,
        input: &[T],
        output: impl Into<SliceMut<'a, T>>,
    ) -> Result<()> {
        let output = output.into();
        self.refuse_in_capture()?;
        expect_len("output", output.as_slice().exact_len("output")?, "input", input.len())?;
        // SAFETY: the lengths agree, and the wait keeps `input` borrowed until it is read.
        unsafe { self.start_upload(input, output) }.and(self.queue.wait())
    }

    /// # Safety
    /// The lengths agree, and `input` stays allocated until the stream has run the copy.
    pub(crate) unsafe fn start_upload<T: Pod>(
        &self,
        input: &[T],
        output: SliceMut<T>,
    ) -> Result<()> {
        let (from, bytes) = (input.as_ptr().cast(), size_of_val(input));
        // SAFETY: the caller's promise.
        unsafe {
            self.enqueue(|call| {
                call.submit(
                    bytes,
                    Command::Upload { to: call.write("output", output)?.address(), from, bytes },
                )
            })
        }
    }

    /// Copies `input` to `output`, and waits as [`synchronize`](Self::synchronize) does.
    ///
    /// ```
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let mut on_host = [0; 2];
    /// stream.copy_to_host(&stream.upload(&[7, 8])?, &mut on_host)?;
    /// assert_eq!(on_host, [7, 8]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn copy_to_host<'a, T: Pod>(
        &self,
        input: impl Into<Slice<'a, T>>,
        output: &mut [T],
    ) -> Result<()> {
        let input = input.into();
        self.refuse_in_capture()?;
        expect_len("output", output.len(), "input", input.exact_len("input")?)?;
        self.download_now(input, output)?;
        self.synchronize()
    }

    /// The items of `input`, up to its count if it has one. Waits as [`synchronize`](Self::synchronize) does.
    ///
    /// ```
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let (items, count) = (stream.upload(&[7, 8, 9])?, stream.scalar(2)?);
    /// assert_eq!(stream.download(items.prefix(&count))?, [7, 8]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn download<'a, T: Pod>(&self, input: impl Into<Slice<'a, T>>) -> Result<Vec<T>> {
        let input = self.resolve(input.into())?;
        let mut items = Vec::new();
        if items.try_reserve_exact(input.len()).is_err() {
            let bytes = bytes_of::<T>(input.len());
            return Err(Error::invalid(
                "input",
                format!("takes {bytes} bytes, which the host cannot allocate"),
            ));
        }
        items.resize(input.len(), T::zeroed());
        self.copy_to_host(input, &mut items).map(|()| items)
    }

    /// The item of `input` at `index`. Waits as [`synchronize`](Self::synchronize) does.
    ///
    /// ```
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let items = stream.upload(&[7, 8])?;
    /// assert_eq!(stream.read(&items, 1)?, 8);
    /// assert!(stream.read(&items, 2).is_err());
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn read<'a, T: Pod>(&self, input: impl Into<Slice<'a, T>>, index: usize) -> Result<T> {
        let mut item = [T::zeroed()];
        self.copy_to_host(self.resolve(input.into())?.slice(index..=index)?, &mut item)
            .map(|()| item[0])
    }

    /// The value of `scalar`. Waits as [`synchronize`](Self::synchronize) does.
    ///
    /// ```
    /// # let stream = warpfold::Device::emulator()?.stream()?;
    /// let mut total = stream.scalar(0)?;
    /// stream.upload(&[7, 8])?.items().aggregate(warpfold::Sum).write(&stream, &mut total)?;
    /// assert_eq!(stream.get(&total)?, 15);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn get<T: Pod>(&self, scalar: &Scalar<T>) -> Result<T> {
        self.read(scalar, 0)
    }

    /// Cuts a slice to its count on the device, if it has one.
    pub(crate) fn resolve<'a, T: Pod>(&self, slice: Slice<'a, T>) -> Result<Slice<'a, T>> {
        let whole = Slice::new(slice.place, slice.len());
        let mut shortest = whole;
        for count in slice.extent().counts.get("input")? {
            let count = self.read(Self::first_word(count), 0)?;
            let prefix = whole.slice(..usize::try_from(count).unwrap_or(usize::MAX))?;
            shortest = std::cmp::min_by_key(shortest, prefix, Slice::len);
        }
        Ok(shortest)
    }

    /// Copies between slices of the same length, and waits without looking for a fault.
    pub(super) fn download_now<T: Pod>(&self, input: Slice<T>, output: &mut [T]) -> Result<()> {
        // SAFETY: the lengths agree, and the wait keeps `output` borrowed until it is written.
        unsafe { self.start_download(input, output) }.and(self.queue.wait())
    }

    /// # Safety
    /// The lengths agree, and `output` stays allocated and unused until the stream has run the copy.
    pub(crate) unsafe fn start_download<T: Pod>(
        &self,
        input: Slice<T>,
        output: &mut [T],
    ) -> Result<()> {
        let (to, bytes) = (output.as_mut_ptr().cast(), size_of_val(output));
        // SAFETY: the caller's promise.
        unsafe {
            self.enqueue(|call| {
                call.submit(
                    bytes,
                    Command::Download { to, from: call.read("input", input)?.address(), bytes },
                )
            })
        }
    }
}
