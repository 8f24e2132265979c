// CUB's merge sort and merge of `u32`.
#include <cub/device/device_merge.cuh>
#include <cub/device/device_merge_sort.cuh>
#include <cuda/std/functional>

#include "peer.cuh"

// Arguments: keys, sorted keys, length.
EXPORT(sort) {
    return problem(cub::DeviceMergeSort::StableSortKeysCopy(
        call.scratch, call.scratch_bytes, call.array<const u32>(0), call.array<u32>(1),
        call.number<u32>(2), cuda::std::less<u32>{}, call.stream));
}

// Arguments: first keys, merged keys, the length of each input, second keys.
EXPORT(merge) {
    return problem(cub::DeviceMerge::MergeKeys(
        call.scratch, call.scratch_bytes, call.array<const u32>(0), call.number<int>(2),
        call.array<const u32>(3), call.number<int>(2), call.array<u32>(1), cuda::std::less<u32>{},
        call.stream));
}
