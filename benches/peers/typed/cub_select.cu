// CUB's calls that write fewer items than they read. The first arguments: input, output, count,
// length.
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_run_length_encode.cuh>
#include <cub/device/device_select.cuh>

#include "item.cuh"

namespace {

struct IsBelow {
    Item bound;

    __host__ __device__ bool operator()(Item item) const { return item < bound; }
};

// Further arguments: keys, unique keys.
template <typename Operator, typename Offset>
const char* by_key(Call& call) {
    return problem(cub::DeviceReduce::ReduceByKey(
        call.scratch, call.scratch_bytes, call.array<i32>(4), call.array<i32>(5),
        call.array<Item>(0), call.array<Item>(1), call.array<u64>(2), Operator{},
        call.number<Offset>(3), call.stream));
}

// Further arguments: the runs' lengths.
template <typename Length, typename Offset>
const char* encode(Call& call) {
    return problem(cub::DeviceRunLengthEncode::Encode(
        call.scratch, call.scratch_bytes, call.array<Item>(0), call.array<Item>(1),
        call.array<Length>(4), call.array<u64>(2), call.number<Offset>(3), call.stream));
}

}  // namespace

// Further arguments: the bound, a whole number.
EXPORT(below) {
    return problem(cub::DeviceSelect::If(
        call.scratch, call.scratch_bytes, call.array<Item>(0), call.array<Item>(1),
        call.array<u64>(2), call.number<i64>(3), IsBelow{Item(call.number<int>(4))}, call.stream));
}

// Further arguments: flags.
EXPORT(flagged) {
    return problem(cub::DeviceSelect::Flagged(
        call.scratch, call.scratch_bytes, call.array<Item>(0), call.array<u8>(4),
        call.array<Item>(1), call.array<u64>(2), call.number<i64>(3), call.stream));
}

EXPORT(unique) {
    return problem(cub::DeviceSelect::Unique(call.scratch, call.scratch_bytes, call.array<Item>(0),
                                             call.array<Item>(1), call.array<u64>(2),
                                             call.number<i64>(3), call.stream));
}

EXPORT_BY_EACH_OFFSET(sum_by_key, by_key, Plus)
EXPORT_BY_EACH_OFFSET(run_lengths, encode, u64)
