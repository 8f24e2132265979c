// CUB's reductions: whole, by segment and by row. The first arguments: input, output.
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <cuda/iterator>

#include "item.cuh"

namespace {

// What CUB's own `Sum` takes, where that is right.
using Addition = IfIntegral<cuda::std::plus<>, Plus>;

template <typename Operator>
auto initial() {
    if constexpr (std::is_same_v<Operator, Maximum>) {
        return least();
    } else {
        return std::conditional_t<std::is_same_v<Operator, Addition>, Accumulator, Wide>{};
    }
}

// Further arguments: length.
template <typename Operator, typename Output, typename Offset>
const char* whole(Call& call) {
    return problem(cub::DeviceReduce::Reduce(call.scratch, call.scratch_bytes, call.array<Item>(0),
                                             call.array<Output>(1), call.number<Offset>(2),
                                             Operator{}, initial<Operator>(), call.stream));
}

// Further arguments: the number of segments, and where they begin and end, all below 2^31.
template <typename Operator, typename Offset>
const char* segments(Call& call) {
    return problem(cub::DeviceSegmentedReduce::Reduce(
        call.scratch, call.scratch_bytes, call.array<Item>(0), call.array<Item>(1),
        call.number<i64>(2), call.array<Offset>(3), call.array<Offset>(4), Operator{},
        initial<Operator>(), call.stream));
}

// Further arguments: the number of rows, and their length.
template <typename Operator>
const char* rows(Call& call) {
    return problem(cub::DeviceSegmentedReduce::Reduce(
        call.scratch, call.scratch_bytes, call.array<Item>(0), call.array<Item>(1),
        call.number<i64>(2), call.number<int>(3), Operator{}, initial<Operator>(), call.stream));
}

struct Position {
    template <typename Pair>
    __host__ __device__ u64 operator()(const Pair& pair) const {
        if constexpr (std::is_same_v<Pair, cub::KeyValuePair<int, Item>>) {
            return pair.key;
        } else {
            return pair.first;
        }
    }
};

// Keeps the position of each pair of a position and an item, as ours does.
auto positions(const Call& call) {
    return cuda::make_transform_output_iterator(call.array<u64>(1), Position{});
}

}  // namespace

EXPORT_BY_EACH_OFFSET(sum, whole, Addition, Item)
EXPORT_BY_EACH_OFFSET(wide_sum, whole, WidePlus, Wide)
EXPORT_BY_EACH_OFFSET(max, whole, Maximum, Item)

EXPORT(argmax) {
    return problem(cub::DeviceReduce::ArgMax(call.scratch, call.scratch_bytes, call.array<Item>(0),
                                             cuda::discard_iterator{}, call.array<i64>(1),
                                             call.number<i64>(2), call.stream));
}

EXPORT(sum_of_segments) { return segments<Addition, i32>(call); }
EXPORT(sum_of_unsigned_segments) { return segments<Addition, u32>(call); }
EXPORT(max_of_segments) { return segments<Maximum, i32>(call); }
EXPORT(sum_of_rows) { return rows<Addition>(call); }
EXPORT(max_of_rows) { return rows<Maximum>(call); }

EXPORT(argmax_of_segments) {
    return problem(cub::DeviceSegmentedReduce::ArgMax(
        call.scratch, call.scratch_bytes, call.array<Item>(0), positions(call), call.number<i64>(2),
        call.array<i32>(3), call.array<i32>(4), call.stream));
}

EXPORT(argmax_of_rows) {
    return problem(cub::DeviceSegmentedReduce::ArgMax(
        call.scratch, call.scratch_bytes, call.array<Item>(0), positions(call), call.number<i64>(2),
        call.number<int>(3), call.stream));
}
