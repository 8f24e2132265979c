//! The fold of a part of a sequence, on the host.

use std::fmt;
use std::marker::PhantomData;

use bytemuck::Pod;
use warpfold_device::algorithms::{ReduceOf, ScanKind, ScanOf};
use warpfold_device::{Compiled, Fold};

use crate::element::retype;
use crate::error::expect_len;
use crate::families::part::{self, Accumulator, Joints};
use crate::memory::frozen_bytes;
use crate::{Operand, Operation, Result, ScanOptions, Slice, SliceMut, Stream};

/// The fold of some consecutive items by the operator `P`, not yet rounded to the output's type.
///
/// It joins work that is split over devices or processes. Each part's indices count from zero.
///
/// ```
/// use warpfold::streaming::Subtotal;
/// use warpfold::{Device, Sum, f16};
///
/// let stream = Device::emulator()?.stream()?;
/// let part = |item| stream.filled(4000, f16::from_f32(item));
/// // Neither part's sum fits in `f16`.
/// let first = Subtotal::of(&stream, &part(20.0)?, Sum)?;
/// let second = Subtotal::of(&stream, &part(-19.0)?, Sum)?;
/// assert_eq!(first.then(&second).finish(), Some(f16::from_f32(4000.0)));
/// # Ok::<(), warpfold::Error>(())
/// ```
#[derive(Clone)]
pub struct Subtotal<I, O, P> {
    operator: P,
    /// An accumulator's bytes, or none for no items.
    bytes: Vec<u8>,
    types: PhantomData<fn(I) -> O>,
}

impl<I: Pod, O: Pod, P: Operation<I, O>> Subtotal<I, O, P> {
    /// The length of [`as_bytes`](Self::as_bytes) when there are items.
    pub const BYTES: usize = size_of::<Accumulator<I, O, P>>();

    /// The fold of no items.
    pub fn empty(operator: P) -> Self {
        Self { operator, bytes: Vec::new(), types: PhantomData }
    }

    /// Reduces `input`, and waits for that. The operator needs no identity.
    pub fn of<'a>(stream: &Stream, input: impl Into<Slice<'a, I>>, operator: P) -> Result<Self>
    where
        P::Table: Compiled<ReduceOf<P::Fold>>,
    {
        operator.check_resumes()?;
        let input = stream.resolve(input.into())?;
        let mut after = stream.scratch::<u8>(Self::BYTES)?;
        // The kernel may leave padding as it is.
        stream.zero(&mut after)?;
        let joints = Joints { after: Some(after.as_mut_slice()), ..Joints::default() };
        // SAFETY: nothing comes before.
        unsafe { part::reduce(stream, input, None, operator, joints) }?;
        let bytes =
            stream.download(after.slice(..if input.is_empty() { 0 } else { Self::BYTES })?)?;
        Ok(Self { bytes, ..Self::empty(operator) })
    }

    /// The bytes to send to another process. No items have none.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The subtotal that another process sent.
    ///
    /// # Safety
    /// `bytes` are from [`as_bytes`](Self::as_bytes) of the same type, in the same program.
    pub unsafe fn from_bytes(bytes: &[u8], operator: P) -> Result<Self> {
        if !bytes.is_empty() {
            expect_len("bytes", bytes.len(), "an accumulator", Self::BYTES)?;
        }
        Ok(Self { bytes: bytes.to_vec(), ..Self::empty(operator) })
    }

    /// The fold of these items and the `later` ones that follow them.
    #[must_use]
    pub fn then(&self, later: &Self) -> Self {
        let (left, right) = (self.accumulator(), later.accumulator());
        let both = left.zip(right).map(|(left, right)| self.operator.fold().combine(left, right));
        self.holding(both.or(left).or(right))
    }

    /// The result. For no items it is the operator's identity, if there is one.
    pub fn finish(&self) -> Option<O> {
        // SAFETY: the fold's output has the layout of `O`.
        let finish = |total| unsafe { retype(self.operator.fold().finish(total)) };
        self.accumulator().map(finish).or(self.operator.identity())
    }

    /// Scans `input`, which follows these items. An initial value comes before them all.
    pub fn scan<'a>(
        &self,
        stream: &Stream,
        input: impl Into<Slice<'a, I>>,
        output: impl Into<SliceMut<'a, O>>,
        options: ScanOptions<O>,
    ) -> Result<()>
    where
        P::Table: Compiled<ScanOf<P::Fold>>,
    {
        self.operator.check_resumes()?;
        let mut before = None;
        if !self.bytes.is_empty() {
            let initial = match options.initial {
                Some(Operand::Host(initial)) => Some(initial),
                Some(Operand::Device(initial)) => Some(stream.read(initial, 0)?),
                None => self.operator.identity().filter(|_| options.kind == ScanKind::Exclusive),
            };
            // SAFETY: the fold's output has the layout of `O`.
            let resume = |initial: O| self.operator.fold().resume(unsafe { retype(initial) });
            let start = self.holding(initial.and_then(resume)).then(self);
            stream.copy_from_host(&start.bytes, before.insert(stream.scratch(Self::BYTES)?))?;
        }
        let joints = Joints { before: before.as_ref().map(Into::into), ..Joints::default() };
        // SAFETY: `before` holds an accumulator of this operator.
        unsafe { part::scan(stream, (input.into(), output.into()), self.operator, options, joints) }
    }

    fn accumulator(&self) -> Option<Accumulator<I, O, P>> {
        let place = self.bytes.as_ptr().cast::<Accumulator<I, O, P>>();
        // SAFETY: bytes, if there are any, are those of an accumulator.
        (!self.bytes.is_empty()).then(|| unsafe { place.read_unaligned() })
    }

    fn holding(&self, total: Option<Accumulator<I, O, P>>) -> Self {
        let bytes = total.as_ref().map(frozen_bytes).unwrap_or_default();
        Self { bytes, ..Self::empty(self.operator) }
    }
}

impl<I, O, P> fmt::Debug for Subtotal<I, O, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Subtotal<{}>({} bytes)", std::any::type_name::<P>(), self.bytes.len())
    }
}
