// What every library in this folder shares. `src/library.rs` is the other side of it.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>

using u8 = std::uint8_t;
using i16 = std::int16_t;
using u16 = std::uint16_t;
using i32 = std::int32_t;
using u32 = std::uint32_t;
using i64 = std::int64_t;
using u64 = std::uint64_t;
using f16 = __half;
using bf16 = __nv_bfloat16;
using f32 = float;
using f64 = double;

// The one parameter of every exported function.
//
// A peer is first called with null `scratch`, and then only sets `scratch_bytes`, as CUB does. The
// next call is not timed, so it may also preprocess.
struct Call {
    cudaStream_t stream;
    void* scratch;
    std::size_t scratch_bytes;
    const u64* arguments;

    template <typename T>
    T* array(int position) const {
        return reinterpret_cast<T*>(arguments[position]);
    }

    template <typename T = u64>
    T number(int position) const {
        return static_cast<T>(arguments[position]);
    }
};

// Starts an exported function. It returns null, or a message that lives as long as the library.
#define EXPORT(name) extern "C" __attribute__((visibility("default"))) const char* name(Call& call)

inline const char* problem(cudaError_t status) {
    return status == cudaSuccess ? nullptr : cudaGetErrorString(status);
}

// Arguments: the GPU's number.
EXPORT(select_device) { return problem(cudaSetDevice(call.number<int>(0))); }
