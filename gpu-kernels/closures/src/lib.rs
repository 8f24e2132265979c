//! The templates behind `warpfold`'s closures. Not a stable interface: use them through that crate.
#![no_std]
#![cfg_attr(target_arch = "nvptx64", feature(abi_ptx))]

use warpfold_device::instantiate;
use warpfold_device::internal::templates::{
    AxisReduceTemplate, AxisScanTemplate, CheckSegments, GatheredReduceTemplate, MapTemplate,
    MergeSortTemplate, ReduceByKeyTemplate, ReduceTemplate, Routine, RoutineBody, ScanTemplate,
    SegmentedReduceTemplate, SegmentedScanTemplate, SelectTemplate,
};

warpfold_device::kernels! {
    #![panics(trap)]
    /// The templates, and the routines that their fillings call.
    pub struct Templates;
    check_segments: CheckSegments;
    template_map: MapTemplate;
    template_select: SelectTemplate;
    template_gathered_reduce_1: GatheredReduceTemplate<1>;
    template_gathered_reduce_2: GatheredReduceTemplate<2>;
}

macro_rules! folds {
    ($($words:literal)*) => {$(
        instantiate!(Templates, concat!("template_reduce_", $words), ReduceTemplate<$words>);
        instantiate!(Templates, concat!("template_scan_", $words), ScanTemplate<$words>);
        instantiate!(Templates, concat!("template_segmented_reduce_", $words), SegmentedReduceTemplate<$words>);
        instantiate!(Templates, concat!("template_segmented_scan_", $words), SegmentedScanTemplate<$words>);
        instantiate!(Templates, concat!("template_reduce_by_key_", $words), ReduceByKeyTemplate<$words>);
        instantiate!(Templates, concat!("template_axis_reduce_", $words), AxisReduceTemplate<$words>);
        instantiate!(Templates, concat!("template_axis_scan_", $words), AxisScanTemplate<$words>);
        instantiate!(Templates, concat!("template_merge_sort_", $words), MergeSortTemplate<$words>);
    )*};
}

folds!(1 2 4 8);

macro_rules! routines {
    ($($name:ident)*) => {
        $(instantiate!(Templates, concat!("routine_", stringify!($name)), RoutineBody<{ Routine::$name as u32 }>);)*

        /// The name of the kernel that holds `routine`.
        pub fn routine_kernel(routine: Routine) -> &'static str {
            match routine {
                $(Routine::$name => concat!("routine_", stringify!($name)),)*
            }
        }
    };
}

routines! {
    Exp32 Exp64 ExpM32 ExpM64 Ln32 Ln64 LnP32 LnP64 Pow32 Pow64 Tanh32 Tanh64 Sin32 Sin64 Cos32 Cos64
    ExpApprox LnApprox Philox Search Report
}
