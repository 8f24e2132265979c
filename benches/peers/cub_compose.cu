// CUB's inclusive scan with an operator that does not commute. Arguments: input, output, length.
#include <cub/device/device_scan.cuh>

#include "peer.cuh"

namespace {

// The same operator as `Compose` in `kernels/src/lib.rs`.
struct Compose {
    __host__ __device__ u32 operator()(u32 first, u32 then) const {
        const u32 scale = (then >> 16) | 1;
        return ((((first >> 16) | 1) * scale) << 16) | ((first * scale + then) & 0xffff);
    }
};

template <typename Offset>
const char* compose(Call& call) {
    return problem(cub::DeviceScan::InclusiveScan(call.scratch, call.scratch_bytes,
                                                  call.array<u32>(0), call.array<u32>(1), Compose{},
                                                  call.number<Offset>(2), call.stream));
}

}  // namespace

EXPORT(compose_by_u32) { return compose<u32>(call); }
EXPORT(compose_by_u64) { return compose<u64>(call); }
