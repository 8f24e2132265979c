//! Names for the groups of lines that generic host code needs from the table.

use warpfold_device::algorithms::{
    AxisReduceOf, AxisScanOf, ReduceByKeyOf, ReduceOf, ScanOf, SegmentedReduceOf, SegmentedScanOf,
    SelectFlaggedOf, SelectOf,
};
use warpfold_device::folds::{ArgExtreme, CountNonZero, Extreme, MinMax};
use warpfold_device::internal::RunLengths;
use warpfold_device::internal::few_segments::{ReduceFew, ScanFew};
use warpfold_device::number::Number;
use warpfold_device::sources::Compare;
use warpfold_device::{Compiled, Fold};

use crate::{
    AxisDotOf, BoundsOf, ConvertTo, DotOf, ElementwiseOf, Fill, GatherOf, ScatterOf,
    SegmentedDotOf, SelectIndicesOf, SequenceOf, UniqueOf,
};

macro_rules! bound {
    ($(#[$doc:meta])* $name:ident<$parameter:ident: $kind:path>: $($bounds:tt)*) => {
        $(#[$doc])*
        pub trait $name<$parameter: $kind>: Copy + Default + $($bounds)* {}

        impl<$parameter: $kind, Table: Copy + Default + $($bounds)*> $name<$parameter> for Table {}
    };
}

bound! {
    /// Every reduction with the fold `F`.
    Reduces<F: Fold>: Compiled<ReduceOf<F>> + Compiled<SegmentedReduceOf<F>> + Compiled<AxisReduceOf<F>>
}

bound! {
    /// Every scan and reduction with the fold `F`.
    Scans<F: Fold>: Reduces<F> + Compiled<ScanOf<F>> + Compiled<SegmentedScanOf<F>> + Compiled<ReduceByKeyOf<F>>
        + Compiled<AxisScanOf<F>>
}

bound! {
    /// Every comparison and product of the number `T`.
    Computes<T: Number>: Scans<Extreme<T>> + Reduces<MinMax<T>> + Reduces<ArgExtreme<T>> + Reduces<CountNonZero<T>>
        + Compiled<DotOf<T>> + Compiled<SegmentedDotOf<T>> + Compiled<SelectOf<Compare<T>>>
        + Compiled<SelectIndicesOf<T>> + Compiled<SequenceOf<T>> + Compiled<BoundsOf<T>>
        + Compiled<AxisDotOf<T>> + Compiled<ReduceFew<Extreme<T>>> + Compiled<ScanFew<Extreme<T>>>
        + Compiled<ReduceFew<ArgExtreme<T>>>
}

bound! {
    /// Every operation for which the sign of the number `T` matters.
    Converts<T: Number>: Compiled<ConvertTo<T>> + Compiled<ElementwiseOf<T>>
}

bound! {
    /// Every move of items of the size of `T`.
    Moves<T: Number>: Compiled<Fill<T>> + Compiled<GatherOf<T>> + Compiled<ScatterOf<T>>
        + Compiled<SelectFlaggedOf<T>> + Compiled<UniqueOf<T>> + Compiled<RunLengths<T>>
}
