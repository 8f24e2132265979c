//! Gather and scatter.

use bytemuck::Pod;
use warpfold_device::grid::{Faults, Indices, Length};
use warpfold_device::internal::{Movement, Permute, Pieces};
use warpfold_device::sources::{Gather, Load, Scatter, Store};
use warpfold_device::{Compiled, Global};
use warpfold_kernels::{GatherOf, Primitives, ScatterOf};

use super::transform::{THREADS, item_grid};
use crate::launch::{Call, Check};
use crate::stream::null;
use crate::{DeviceTransform, FaultKind, Index, Result, Slice, SliceMut, Stream};

static OUTSIDE_INPUT: Check = Check::new(
    FaultKind::OutOfRange,
    "indices",
    "indices[{position}] is {found}, but the input has {expected} items",
);
static OUTSIDE_OUTPUT: Check = Check::new(
    FaultKind::OutOfRange,
    "indices",
    "indices[{position}] is {found}, but the output has {expected} items",
);

impl DeviceTransform {
    /// `output[i] = input[indices[i]]`. An index out of range is a [`Fault`](crate::Fault).
    ///
    /// ```
    /// # use warpfold::*;
    /// # let stream = Device::emulator()?.stream()?;
    /// let (input, indices, mut output) = (stream.upload(&[5, 6, 7])?, stream.upload(&[2_u32, 0])?, stream.allocate(2)?);
    /// DeviceTransform::gather(&stream, &input, &indices, &mut output)?;
    /// assert_eq!(stream.download(&output)?, [7, 5]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn gather<'a, T: Pod, I: Index>(
        stream: &Stream,
        input: impl Into<Slice<'a, T>>,
        indices: impl Into<Slice<'a, I>>,
        output: impl Into<SliceMut<'a, T>>,
    ) -> Result<()> {
        let (input, indices, output) = (input.into(), indices.into(), output.into());
        // SAFETY: the kernel checks each index against the input's length, and writes `length` items.
        unsafe {
            stream.enqueue(|call| {
                let length =
                    call.length(&[("indices", indices.extent()), ("output", output.extent())])?;
                let (from, len) =
                    (call.read("input", input)?, call.length(&[("input", input.extent())])?);
                let (indices, out_of_range) =
                    (call.indices("indices", indices)?, call.faults(&OUTSIDE_INPUT));
                let to = call.write("output", output)?;
                Job { call, length, indices, len, out_of_range, from, to }.run(Movement::Gather)
            })
        }
    }

    /// `output[indices[i]] = input[i]`. An index out of range is a [`Fault`](crate::Fault). Of items
    /// with the same index, any one may be the one that stays, whole.
    ///
    /// Unless an item's size is 1, 2, 4, 8 or 16 and both arrays are aligned to it, that takes a second
    /// pass, and 8 bytes of scratch for each item of `output`.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let stream = Device::emulator()?.stream()?;
    /// let (input, indices, mut output) = (stream.upload(&[5, 6])?, stream.upload(&[2_u64, 0])?, stream.zeroed(3)?);
    /// DeviceTransform::scatter(&stream, &input, &indices, &mut output)?;
    /// assert_eq!(stream.download(&output)?, [6, 0, 5]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn scatter<'a, T: Pod, I: Index>(
        stream: &Stream,
        input: impl Into<Slice<'a, T>>,
        indices: impl Into<Slice<'a, I>>,
        output: impl Into<SliceMut<'a, T>>,
    ) -> Result<()> {
        let (input, indices, output) = (input.into(), indices.into(), output.into());
        // SAFETY: the kernel reads `length` items, checks each index against the output's length,
        // and writes an item with one store, or only if its claim to the place stayed.
        unsafe {
            stream.enqueue(|call| {
                let length =
                    call.length(&[("input", input.extent()), ("indices", indices.extent())])?;
                let (len, to) =
                    (call.length(&[("output", output.extent())])?, call.write("output", output)?);
                let (indices, out_of_range) =
                    (call.indices("indices", indices)?, call.faults(&OUTSIDE_OUTPUT));
                let from = call.read("input", input)?;
                Job { call, length, indices, len, out_of_range, from, to }.run(Movement::Scatter)
            })
        }
    }
}

/// A gather or a scatter, with the fields of a [`Permute`].
struct Job<'a, T> {
    call: &'a Call<'a>,
    length: Length,
    indices: Indices,
    len: Length,
    out_of_range: Faults,
    from: Global<T>,
    to: Global<T>,
}

impl<T: Pod> Job<'_, T> {
    fn run(self, movement: Movement) -> Result<()> {
        match Pieces::new(self.from, self.to) {
            Pieces { count: 1, bytes: 1 } => self.by_numbers::<u8>(movement),
            Pieces { count: 1, bytes: 2 } => self.by_numbers::<u16>(movement),
            Pieces { count: 1, bytes: 4 } => self.by_numbers::<u32>(movement),
            Pieces { count: 1, bytes: 8 } => self.by_numbers::<u64>(movement),
            pieces => self.in_pieces(movement, pieces),
        }
    }

    fn by_numbers<N: Pod>(self, movement: Movement) -> Result<()>
    where
        Primitives: Compiled<GatherOf<N>> + Compiled<ScatterOf<N>>,
    {
        let Self { call, length, indices, len, out_of_range, .. } = self;
        let (from, to) = (Load(self.from.cast::<N>()), Store(self.to.cast::<N>()));
        if movement == Movement::Gather {
            let source = Gather { items: from, len, indices, fallback: N::zeroed(), out_of_range };
            DeviceTransform::enqueue(call, Primitives, length, source, to)
        } else {
            let sink = Scatter { items: to, len, indices, out_of_range };
            DeviceTransform::enqueue(call, Primitives, length, from, sink)
        }
    }

    fn in_pieces(self, movement: Movement, pieces: Pieces) -> Result<()> {
        let Self { call, length, indices, len, out_of_range, .. } = self;
        let launch = |movement, claims| {
            let (from, to) = (self.from.cast(), self.to.cast());
            let kernel =
                Permute { movement, length, indices, len, out_of_range, from, to, pieces, claims };
            call.launch(Primitives, &kernel, item_grid(length, THREADS / kernel.threads_per_item()))
        };
        if movement == Movement::Gather || pieces.count == 1 {
            return launch(movement, null());
        }
        // They need no clearing: an item reads only the claim to a place that it claimed too.
        let mut claims = call.stream().scratch(len.capacity() as usize)?;
        let claims = call.write("scratch", &mut claims)?;
        launch(Movement::Claim, claims)?;
        launch(Movement::Scatter, claims)
    }
}
