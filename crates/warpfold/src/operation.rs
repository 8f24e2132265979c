//! The operators that scans and reductions are called with.

use std::fmt;

use bytemuck::Pod;
use warpfold_device::algorithms::{AxisReduceOf, AxisScanOf};
use warpfold_device::folds::{self, ArgExtreme, Extreme};
use warpfold_device::internal::few_segments::{ReduceFew, ScanFew};
use warpfold_device::{Compiled, Fold};

use crate::element::{IfShipped, retype};
use crate::{Element, SumInto};

/// An operator on items of type `I` with results of type `O`, and the kernels that apply it: one of
/// the shipped ones, or a [`Custom`].
///
/// This trait is sealed.
#[diagnostic::on_unimplemented(message = "`{Self}` is not an operator from `{I}` to `{O}`")]
pub trait Operation<I, O>: Copy + sealed::Sealed {
    /// What the kernels apply. Its input and output have the layouts of `I` and `O`.
    type Fold: Fold;
    /// The table that holds those kernels.
    type Table: Copy + Default;

    /// The operator as the kernels take it, for the `enqueue` of a family.
    fn fold(self) -> Self::Fold;

    /// The result for no items, if there is one.
    fn identity(self) -> Option<O>;

    /// The kernel that reduces rows of one length, if the table is known to have it.
    #[doc(hidden)]
    fn row_reduction() -> IfShipped<AxisReduceOf<Self::Fold>> {
        None
    }

    /// The same for a scan.
    #[doc(hidden)]
    fn row_scan() -> IfShipped<AxisScanOf<Self::Fold>> {
        None
    }

    /// The same for the reduction of a few segments.
    #[doc(hidden)]
    fn few_reduction() -> IfShipped<ReduceFew<Self::Fold>> {
        None
    }

    /// The same for their scan.
    #[doc(hidden)]
    fn few_scan() -> IfShipped<ScanFew<Self::Fold>> {
        None
    }

    /// An error unless a fold can go on from an earlier result, as work that is cut in parts must.
    ///
    /// ```
    /// # use warpfold::*;
    /// assert!(Operation::<f32, f32>::check_resumes(Sum).is_ok());
    /// assert!(Operation::<f32, u64>::check_resumes(ArgMin).is_err());
    /// ```
    fn check_resumes(self) -> crate::Result<()>
    where
        O: Pod,
    {
        let reason = "cannot go on from an earlier result, so it cannot work in parts";
        // SAFETY: the fold's output has the layout of `O`.
        let resumed = self.fold().resume(unsafe { retype(O::zeroed()) });
        resumed.map(drop).ok_or_else(|| crate::Error::invalid("operator", reason))
    }

    /// The result for two neighbouring parts, worked out on the host, if the fold resumes.
    ///
    /// Both results were already rounded to `O`. To lose nothing, sum 16-bit floats into `f32`.
    ///
    /// ```
    /// # use warpfold::*;
    /// assert_eq!(Operation::<i32, [i32; 2]>::join(MinMax, [1, 5], [-2, 3]), Some([-2, 5]));
    /// ```
    fn join(self, left: O, right: O) -> Option<O>
    where
        O: Pod,
    {
        let fold = self.fold();
        // SAFETY: the fold's output has the layout of `O`.
        unsafe {
            let (left, right) = (fold.resume(retype(left))?, fold.resume(retype(right))?);
            Some(retype(fold.finish(fold.combine(left, right))))
        }
    }
}

pub(crate) mod sealed {
    pub trait Sealed {}
}

macro_rules! operators {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default)]
        pub struct $name;

        impl sealed::Sealed for $name {}
    )*};
}

operators! {
    /// Addition, in the output's type (`f32` for the 16-bit floats). Integers wrap. No items give 0.
    Sum;
    /// The least item, or NaN if there is one. No items give the type's greatest value, or infinity.
    Min;
    /// The greatest item, or NaN if there is one. No items give the type's least value, or minus infinity.
    Max;
    /// [`Min`] and [`Max`] together, in that order. For reductions.
    MinMax;
    /// The index of the first least item, or of the first NaN. No items give `u64::MAX`. For
    /// reductions, and takes no initial value. In a segment, it counts from the segment's start.
    ArgMin;
    /// As [`ArgMin`], for the greatest item.
    ArgMax;
    /// The number of items that are not zero. For reductions.
    CountNonZero;
}

/// The methods of an [`Operation`] that name its table's kernels for rows and for few segments.
macro_rules! special_kernels {
    ($($method:ident: $kernel:ident),*) => {$(
        fn $method() -> IfShipped<$kernel<Self::Fold>> {
            Some(Self::Table::entry)
        }
    )*};
}

impl<I: SumInto<O>, O: Pod> Operation<I, O> for Sum {
    type Fold = I::Fold;
    type Table = I::SumTable;

    fn fold(self) -> Self::Fold {
        Default::default()
    }

    fn identity(self) -> Option<O> {
        Some(O::zeroed())
    }

    special_kernels!(row_reduction: AxisReduceOf, row_scan: AxisScanOf);

    fn few_reduction() -> IfShipped<ReduceFew<Self::Fold>> {
        I::FEW_REDUCTION
    }

    fn few_scan() -> IfShipped<ScanFew<Self::Fold>> {
        I::FEW_SCAN
    }
}

const LEAST: usize = 0;
const GREATEST: usize = 1;

fn extreme<T: Element>(end: usize) -> Extreme<T::Computed> {
    // SAFETY: both are plain numbers of one size.
    Extreme::flipping(unsafe { retype(T::ORDERS[end]) })
}

/// The order of `T`, for kernels of its computed type.
pub(crate) fn ascending<T: Element>() -> Extreme<T::Computed> {
    extreme::<T>(LEAST)
}

macro_rules! shipped {
    ($($name:ident: $output:ty, $fold_type:ty = $fold:expr, $identity:expr $(, $method:ident: $kernel:ident)*;)*) => {$(
        impl<T: Element> Operation<T, $output> for $name {
            type Fold = $fold_type;
            type Table = T::Table;

            fn fold(self) -> Self::Fold {
                $fold
            }

            fn identity(self) -> Option<$output> {
                Some($identity)
            }

            special_kernels!(row_reduction: AxisReduceOf $(, $method: $kernel)*);
        }
    )*};
}

shipped! {
    Min: T, Extreme<T::Computed> = extreme::<T>(LEAST), T::RANGE[GREATEST],
        row_scan: AxisScanOf, few_reduction: ReduceFew, few_scan: ScanFew;
    Max: T, Extreme<T::Computed> = extreme::<T>(GREATEST), T::RANGE[LEAST],
        row_scan: AxisScanOf, few_reduction: ReduceFew, few_scan: ScanFew;
    MinMax: [T; 2], folds::MinMax<T::Computed> = folds::MinMax(extreme::<T>(LEAST), extreme::<T>(GREATEST)),
        [T::RANGE[GREATEST], T::RANGE[LEAST]];
    ArgMin: u64, ArgExtreme<T::Computed> = ArgExtreme(extreme::<T>(LEAST)), u64::MAX,
        few_reduction: ReduceFew;
    ArgMax: u64, ArgExtreme<T::Computed> = ArgExtreme(extreme::<T>(GREATEST)), u64::MAX,
        few_reduction: ReduceFew;
    CountNonZero: u64, folds::CountNonZero<T::Computed> = Default::default(), 0;
}

/// An operator of your own, with the table of your kernel crate that instantiates it.
///
/// ```
/// # use warpfold::*;
/// # use warpfold_kernels::Primitives as Kernels;
/// # let stream = Device::emulator()?.stream()?;
/// # let add = warpfold_device::folds::Sum::<u32>::default();
/// // `Kernels` has a line `ReduceOf<F>`, for the type `F` of `add`.
/// let operator = Custom::new(Kernels, add).with_identity(0);
/// assert_eq!(DeviceReduce::reduce(&stream, &stream.upload(&[1, 2, 3])?, operator)?, 6);
/// # Ok::<(), warpfold::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Custom<T, F: Fold> {
    _table: T,
    fold: F,
    identity: Option<F::Output>,
}

impl<T, F: Fold> Custom<T, F> {
    /// `operator`, as compiled in `table`.
    pub fn new(table: T, operator: F) -> Self {
        Self { _table: table, fold: operator, identity: None }
    }

    /// Gives the result for no items. Without one, a call that can have such a result (an exclusive
    /// scan, a total, a reduction) needs an initial value.
    #[must_use]
    pub fn with_identity(self, identity: F::Output) -> Self {
        Self { identity: Some(identity), ..self }
    }
}

impl<T, F: Fold> fmt::Debug for Custom<T, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Custom({})", std::any::type_name::<F>())
    }
}

impl<T, F: Fold> sealed::Sealed for Custom<T, F> {}

impl<T: Copy + Default, F: Fold> Operation<F::Input, F::Output> for Custom<T, F> {
    type Fold = F;
    type Table = T;

    fn fold(self) -> F {
        self.fold
    }

    fn identity(self) -> Option<F::Output> {
        self.identity
    }
}
