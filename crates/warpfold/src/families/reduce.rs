//! Folding a whole array into one value.

use bytemuck::Pod;
use warpfold_device::algorithms::{Part, Reduce, ReduceOf};
use warpfold_device::folds::Dot;
use warpfold_device::grid::{self, Length, Offset};
use warpfold_device::sources::{Load, Zip};
use warpfold_device::{Compiled, Fold, Global, Source};

use super::{operators, tunings};
use crate::element::{computed, retype};
use crate::launch::Call;
use crate::{
    ArgMax, ArgMin, Element, Max, Min, Operand, Operation, Result, Slice, SliceMut, Stream,
};

/// Reductions: the fold of all items, in one launch. Float results have the same bits on every run.
///
/// The forms that end in `_into` leave the result on the device and do not wait.
#[derive(Debug)]
pub enum DeviceReduce {}

impl DeviceReduce {
    /// The least item, NaN if there is one, or `None` if there are no items.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let stream = Device::emulator()?.stream()?;
    /// assert_eq!(DeviceReduce::min(&stream, &stream.upload(&[3, -1, 2])?)?, Some(-1));
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn min<'a, T: Element>(
        stream: &Stream,
        input: impl Into<Slice<'a, T>>,
    ) -> Result<Option<T>> {
        let input = stream.resolve(input.into())?;
        Self::reduce(stream, input, Min).map(|least| (!input.is_empty()).then_some(least))
    }

    /// The greatest item, NaN if there is one, or `None` if there are no items.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let stream = Device::emulator()?.stream()?;
    /// assert_eq!(DeviceReduce::max(&stream, &stream.allocate::<u8>(0)?)?, None);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn max<'a, T: Element>(
        stream: &Stream,
        input: impl Into<Slice<'a, T>>,
    ) -> Result<Option<T>> {
        let input = stream.resolve(input.into())?;
        Self::reduce(stream, input, Max).map(|greatest| (!input.is_empty()).then_some(greatest))
    }

    /// The index of the first least item or the first NaN, or `None` if there are no items.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let stream = Device::emulator()?.stream()?;
    /// assert_eq!(DeviceReduce::argmin(&stream, &stream.upload(&[3, 1, 1])?)?, Some(1));
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn argmin<'a, T: Element>(
        stream: &Stream,
        input: impl Into<Slice<'a, T>>,
    ) -> Result<Option<u64>> {
        Self::reduce(stream, input, ArgMin).map(|index| (index != u64::MAX).then_some(index))
    }

    /// The index of the first greatest item or the first NaN, or `None` if there are no items.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let stream = Device::emulator()?.stream()?;
    /// assert_eq!(DeviceReduce::argmax(&stream, &stream.upload(&[3.0, f32::NAN, 9.0])?)?, Some(1));
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn argmax<'a, T: Element>(
        stream: &Stream,
        input: impl Into<Slice<'a, T>>,
    ) -> Result<Option<u64>> {
        Self::reduce(stream, input, ArgMax).map(|index| (index != u64::MAX).then_some(index))
    }

    /// The fold of all items with any operator.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let stream = Device::emulator()?.stream()?;
    /// let input = stream.upload(&[200_u8, 0, 100])?;
    /// let sum: u64 = DeviceReduce::reduce(&stream, &input, Sum)?;
    /// assert_eq!(sum, 300);
    /// assert_eq!(DeviceReduce::reduce(&stream, &input, MinMax)?, [0, 200]);
    /// assert_eq!(DeviceReduce::reduce(&stream, &input, CountNonZero)?, 2);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn reduce<'a, I: Pod, O: Pod, P: Operation<I, O, Table: Compiled<ReduceOf<P::Fold>>>>(
        stream: &Stream,
        input: impl Into<Slice<'a, I>>,
        operator: P,
    ) -> Result<O> {
        let mut result = stream.scratch_scalar()?;
        Self::reduce_into(stream, input.into(), &mut result, operator, None)?;
        stream.get(&result)
    }

    /// Writes the fold of `initial` and all items to `output`.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let stream = Device::emulator()?.stream()?;
    /// let (input, mut sum) = (stream.upload(&[1, 2, 3])?, stream.scalar(0)?);
    /// DeviceReduce::reduce_into(&stream, &input, &mut sum, Sum, Some(10.into()))?;
    /// assert_eq!(stream.get(&sum)?, 16);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn reduce_into<
        'a,
        I: Pod,
        O: Pod,
        P: Operation<I, O, Table: Compiled<ReduceOf<P::Fold>>>,
    >(
        stream: &Stream,
        input: impl Into<Slice<'a, I>>,
        output: impl Into<SliceMut<'a, O>>,
        operator: P,
        initial: Option<Operand<O>>,
    ) -> Result<()> {
        let input = input.into();
        // SAFETY: the fold's types have the layouts of `I` and `O`, and the kernel reads `length` items.
        unsafe {
            stream.enqueue(|call| {
                let length = call.length(&[("input", input.extent())])?;
                let source = Load(call.read("input", input)?.cast());
                let seeds = Seeds::of(call, operator, initial)?;
                let total = call.write_one("output", Some(output.into()))?.cast();
                launch(call, P::Table::default(), length, source, total, operator.fold(), seeds)
            })
        }
    }

    /// Writes the fold of `initial` and `length` items of any source to `output`, within a call of
    /// your own. The table's line decides the offset type `O`.
    ///
    /// `initial` is also the result for no items, and only that for a fold that cannot
    /// [resume](Fold::resume).
    pub fn enqueue<'a, S: Source, F: Fold<Input = S::Item, Output: Pod>, O: Offset>(
        call: &Call,
        table: impl Compiled<Reduce<S, F, O>> + Copy,
        length: Length,
        source: S,
        output: impl Into<SliceMut<'a, F::Output>>,
        fold: F,
        initial: impl Into<Operand<'a, F::Output>>,
    ) -> Result<()> {
        let seeds = Seeds::starting_from(call, initial.into())?;
        launch(
            call,
            table,
            length,
            source,
            call.write_one("output", Some(output.into()))?,
            fold,
            seeds,
        )
    }
}

pub(crate) fn dot_into<T: Element>(
    stream: &Stream,
    left: Slice<T>,
    right: Slice<T>,
    output: SliceMut<T>,
) -> Result<()> {
    // SAFETY: the kernel reads `length` items of each array.
    unsafe {
        stream.enqueue(|call| {
            let length = call.length(&[("left", left.extent()), ("right", right.extent())])?;
            let source =
                Zip(Load(call.read("left", left)?.cast()), Load(call.read("right", right)?.cast()));
            let total = call.write_one("output", Some(output))?.cast();
            launch(
                call,
                T::Table::default(),
                length,
                source,
                total,
                Dot::default(),
                Seeds::zero::<T>(),
            )
        })
    }
}

/// What a reduction starts from, and what it gives for no items otherwise.
#[derive(Clone, Copy)]
pub(crate) struct Seeds<T: Copy> {
    pub initial: grid::Operand<T>,
    pub empty: grid::Operand<T>,
}

impl<U: Copy> Seeds<U> {
    pub fn of<I, O: Pod, P: Operation<I, O, Fold: Fold<Output = U>>>(
        call: &Call,
        operator: P,
        initial: Option<Operand<O>>,
    ) -> Result<Self> {
        let identity = operator.identity();
        if initial.is_none() && identity.is_none() {
            return Err(operators::no_identity());
        }
        operators::check(call, operator, initial)?;
        let (initial, empty) = (
            call.operand("initial", initial)?,
            call.operand("identity", identity.map(Operand::Host))?,
        );
        // SAFETY: an operation's fold has outputs of the layout of `O`.
        Ok(unsafe { Self { initial: retype(initial), empty: retype(empty) } })
    }

    pub fn zero<T: Element<Computed = U>>() -> Self {
        Self { initial: grid::Operand::NONE, empty: grid::Operand::value(computed(T::zeroed())) }
    }

    pub fn starting_from(call: &Call, initial: Operand<U>) -> Result<Self>
    where
        U: Pod,
    {
        call.operand("initial", Some(initial)).map(|initial| Self { initial, empty: initial })
    }
}

pub(crate) fn launch<S: Source, F: Fold<Input = S::Item>, O: Offset>(
    call: &Call,
    table: impl Compiled<Reduce<S, F, O>> + Copy,
    length: Length,
    source: S,
    total: Global<F::Output>,
    fold: F,
    Seeds { initial, empty }: Seeds<F::Output>,
) -> Result<()> {
    let part = Part::WHOLE;
    let kernel =
        |tiles, look_back| Reduce { tiles, look_back, source, fold, initial, total, empty, part };
    let short = length.capacity() <= tunings::SHORT;
    let tuning = call.tuning(if short { &tunings::SHORT_REDUCE } else { &tunings::REDUCE });
    call.launch_tiles(table, length, tuning, kernel)
}
