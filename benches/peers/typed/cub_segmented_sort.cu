// CUB's stable sort of segments.
#include <cub/device/device_segmented_sort.cuh>

#include "item.cuh"

// Arguments: keys, sorted keys, length, `u32` values, moved values, segments, begins, ends.
EXPORT(pairs) {
    return problem(cub::DeviceSegmentedSort::StableSortPairs(
        call.scratch, call.scratch_bytes, call.array<const Item>(0), call.array<Item>(1),
        call.array<const u32>(3), call.array<u32>(4), call.number<i64>(2), call.number<i64>(5),
        call.array<const u32>(6), call.array<const u32>(7), call.stream));
}
