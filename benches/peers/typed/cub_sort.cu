// CUB's radix sort. Arguments: keys, sorted keys, length, `u32` values, moved values.
#include <cub/device/device_radix_sort.cuh>

#include "item.cuh"

namespace {

constexpr int BITS = 8 * sizeof(Item);

template <typename Key, typename Offset>
const char* keys(Call& call) {
    return problem(cub::DeviceRadixSort::SortKeys(call.scratch, call.scratch_bytes,
                                                  call.array<Key>(0), call.array<Key>(1),
                                                  call.number<Offset>(2), 0, BITS, call.stream));
}

template <typename Key, typename Offset>
const char* pairs(Call& call) {
    return problem(cub::DeviceRadixSort::SortPairs(
        call.scratch, call.scratch_bytes, call.array<Key>(0), call.array<Key>(1),
        call.array<u32>(3), call.array<u32>(4), call.number<Offset>(2), 0, BITS, call.stream));
}

}  // namespace

EXPORT_BY_EACH_OFFSET(keys, keys, Item)
EXPORT_BY_EACH_OFFSET(pairs, pairs, Item)
