// CUB's top-k of each row of `f32`, sorted, with any of the keys that tie.
#include <cub/device/device_batched_topk.cuh>
#include <cuda/iterator>

#include "peer.cuh"

namespace {

template <typename T>
auto rows_of(T* first, i64 row_len) {
    return cuda::make_strided_iterator(cuda::make_counting_iterator(first), row_len);
}

template <int ROW_LEN, int K>
const char* top_k(Call& call) {
    namespace execution = cuda::execution;
    const auto needs =
        execution::require(execution::determinism::not_guaranteed,
                           execution::tie_break::unspecified, execution::output_ordering::sorted);
    const auto indices = cuda::make_constant_iterator(cuda::make_counting_iterator(u32{0}));
    return problem(cub::DeviceBatchedTopK::MaxPairs(
        call.scratch, call.scratch_bytes, rows_of(call.array<const f32>(0), ROW_LEN),
        rows_of(call.array<f32>(1), K), indices, rows_of(call.array<u32>(2), K),
        cuda::args::constant<ROW_LEN>{}, cuda::args::constant<K>{}, call.number<int>(3),
        cuda::std::execution::env{cuda::stream_ref{call.stream}, needs}));
}

}  // namespace

// Arguments: keys, largest keys, their `u32` indices, rows.
EXPORT(top_8_of_256) { return top_k<256, 8>(call); }
EXPORT(top_50_of_131072) { return top_k<131072, 50>(call); }
EXPORT(top_2048_of_131072) { return top_k<131072, 2048>(call); }
