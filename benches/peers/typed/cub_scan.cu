// CUB's inclusive scans: whole, by segment and by key. The first arguments: input, output.
#include <cub/device/device_scan.cuh>
#include <cub/device/device_segmented_scan.cuh>
#include <cuda/iterator>

#include "item.cuh"

namespace {

// Further arguments: length.
template <typename Operator, typename Output, typename Offset>
const char* whole(Call& call) {
    return problem(cub::DeviceScan::InclusiveScan(call.scratch, call.scratch_bytes,
                                                  call.array<Item>(0), call.array<Output>(1),
                                                  Operator{}, call.number<Offset>(2), call.stream));
}

// Further arguments: the number of segments, and where they begin and end, all below 2^31.
template <typename Operator>
const char* segments(Call& call) {
    return problem(cub::DeviceSegmentedScan::InclusiveSegmentedScan(
        call.scratch, call.scratch_bytes, call.array<Item>(0), call.array<Item>(1),
        call.array<i32>(3), call.array<i32>(4), call.number<i64>(2), Operator{}, call.stream));
}

struct RowOf {
    u32 width;

    __host__ __device__ u32 operator()(u32 index) const { return index / width; }
};

// Further arguments: the number of rows, and their length. Each item's key is its row.
template <typename Operator>
const char* rows(Call& call) {
    const u32 width = call.number<u32>(3);
    const auto keys = cuda::make_transform_iterator(cuda::counting_iterator<u32>(0), RowOf{width});
    return problem(cub::DeviceScan::InclusiveScanByKey(
        call.scratch, call.scratch_bytes, keys, call.array<Item>(0), call.array<Item>(1),
        Operator{}, call.number<u32>(2) * width, cuda::std::equal_to<>{}, call.stream));
}

// Further arguments: length, keys.
template <typename Operator, typename Offset>
const char* by_key(Call& call) {
    return problem(cub::DeviceScan::InclusiveScanByKey(
        call.scratch, call.scratch_bytes, call.array<i32>(3), call.array<Item>(0),
        call.array<Item>(1), Operator{}, call.number<Offset>(2), cuda::std::equal_to<>{},
        call.stream));
}

}  // namespace

EXPORT_BY_EACH_OFFSET(sum, whole, Plus, Item)
EXPORT_BY_EACH_OFFSET(wide_sum, whole, WidePlus, Wide)
EXPORT_BY_EACH_OFFSET(max, whole, Maximum, Item)
EXPORT_BY_EACH_OFFSET(sum_by_key, by_key, Plus)

EXPORT(sum_of_segments) { return segments<Plus>(call); }
EXPORT(max_of_segments) { return segments<Maximum>(call); }
EXPORT(sum_of_rows) { return rows<Plus>(call); }
EXPORT(max_of_rows) { return rows<Maximum>(call); }
