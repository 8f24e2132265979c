// CUB's histogram of even bins from zero. Arguments: items, counts, length, bins, upper edge.
#include <cub/device/device_histogram.cuh>

#include "peer.cuh"

namespace {

template <typename Item, typename Edge, typename Count>
const char* even(Call& call) {
    return problem(cub::DeviceHistogram::HistogramEven(
        call.scratch, call.scratch_bytes, call.array<const Item>(0), call.array<Count>(1),
        call.number<int>(3) + 1, Edge{0}, call.number<Edge>(4), call.number<int>(2), call.stream));
}

}  // namespace

EXPORT(u8_in_u64) { return even<u8, int, unsigned long long>(call); }
EXPORT(u8_in_u32) { return even<u8, int, u32>(call); }
EXPORT(f32_in_u64) { return even<f32, f32, unsigned long long>(call); }
EXPORT(f32_in_u32) { return even<f32, f32, u32>(call); }
