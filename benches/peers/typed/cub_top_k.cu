// CUB's top-k, and the sort that gives the keys to expect.
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_segmented_radix_sort.cuh>
#include <cub/device/device_topk.cuh>
#include <cuda/iterator>

#include "item.cuh"

// Sorts each row, largest first, and keeps some neighbouring ranks.
// Arguments: keys, kept keys, row length, ranks kept, first rank, rows, begins, ends.
EXPORT(ranks_by_sort) {
    const u64 row_len = call.number(2), kept = call.number(3), rows = call.number(5);
    const std::size_t sorted_bytes = (rows * row_len * sizeof(Item) + 255) / 256 * 256;
    auto* sorted = static_cast<Item*>(call.scratch);
    void* rest = sorted ? static_cast<char*>(call.scratch) + sorted_bytes : nullptr;
    std::size_t rest_bytes = sorted ? call.scratch_bytes - sorted_bytes : 0;
    const auto* keys = call.array<const Item>(0);
    const int len = static_cast<int>(rows * row_len), bits = 8 * sizeof(Item);
    const cudaError_t status =
        rows == 1 ? cub::DeviceRadixSort::SortKeysDescending(rest, rest_bytes, keys, sorted, len, 0,
                                                             bits, call.stream)
                  : cub::DeviceSegmentedRadixSort::SortKeysDescending(
                        rest, rest_bytes, keys, sorted, len, call.number<int>(5),
                        call.array<const u32>(6), call.array<const u32>(7), 0, bits, call.stream);
    if (status != cudaSuccess || !sorted) {
        call.scratch_bytes = sorted_bytes + rest_bytes;
        return problem(status);
    }
    const std::size_t width = kept * sizeof(Item);
    return problem(cudaMemcpy2DAsync(call.array<Item>(1), width, sorted + call.number(4),
                                     rows == 1 ? width : row_len * sizeof(Item), width, rows,
                                     cudaMemcpyDeviceToDevice, call.stream));
}

// In no order. Arguments: keys, largest keys, length, k, their `u32` indices.
EXPORT(top_k) {
    namespace execution = cuda::execution;
    const auto needs = execution::require(execution::determinism::not_guaranteed,
                                          execution::output_ordering::unsorted);
    return problem(cub::DeviceTopK::MaxPairs(
        call.scratch, call.scratch_bytes, call.array<const Item>(0), call.array<Item>(1),
        cuda::counting_iterator<u32>(0), call.array<u32>(4), call.number<u32>(2),
        call.number<u32>(3), cuda::std::execution::env{cuda::stream_ref{call.stream}, needs}));
}
