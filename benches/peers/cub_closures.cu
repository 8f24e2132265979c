// What a user of CUB writes in place of each closure of `src/rows/closures.rs`.
#include <cuda_bf16.h>

#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>
#include <cub/device/device_transform.cuh>
#include <cuda/iterator>
#include <cuda/std/bit>
#include <cuda/std/tuple>
#include <utility>

#include "peer.cuh"

namespace {

using cuda::std::get;
using Two = cuda::std::tuple<f32, f32>;

// The sum of any number of items, each converted to `Output` first.
template <typename Output>
struct Add {
    template <typename... Inputs>
    __host__ __device__ Output operator()(Inputs... items) const {
        return static_cast<Output>((... + static_cast<Output>(items)));
    }
};

template <typename T>
struct Square {
    __host__ __device__ T operator()(T item) const { return static_cast<T>(item * item); }
};

struct Axpy {
    __host__ __device__ f32 operator()(f32 x, f32 y) const { return 3 * x + y; }
};

// Arguments: output, length, inputs.
template <typename Offset, typename Function, typename... Inputs>
struct Map {
    template <int... Positions>
    static const char* run(Call& call, std::integer_sequence<int, Positions...>) {
        using Output = std::invoke_result_t<Function, Inputs...>;
        const cuda::std::tuple inputs{call.array<const Inputs>(2 + Positions)...};
        return problem(cub::DeviceTransform::Transform(
            call.scratch, call.scratch_bytes, inputs, call.array<Output>(0), call.number<Offset>(1),
            Function{}, cuda::stream_ref{call.stream}));
    }

    static const char* run(Call& call) {
        return run(call, std::make_integer_sequence<int, sizeof...(Inputs)>{});
    }
};

// The rest take two inputs of `f32`, their length, and then their outputs.
template <typename Function>
auto mapped(const Call& call, Function function) {
    return cuda::make_zip_transform_iterator(function, call.array<f32>(0), call.array<f32>(1));
}

auto zipped(const Call& call, int first) {
    return cuda::make_zip_iterator(call.array<f32>(first), call.array<f32>(first + 1));
}

struct Product {
    __host__ __device__ f32 operator()(f32 a, f32 b) const { return a * b; }
    __host__ __device__ f32 operator()(Two two) const { return get<0>(two) * get<1>(two); }
};

struct IsDear {
    __host__ __device__ bool operator()(f32 price) const { return price > 9.5f; }
    __host__ __device__ bool operator()(Two two) const { return (*this)(get<0>(two)); }
};

template <typename Offset>
const char* sum_mapped(Call& call) {
    return problem(cub::DeviceReduce::Sum(call.scratch, call.scratch_bytes, mapped(call, Product{}),
                                          call.array<f32>(3), call.number<Offset>(2), call.stream));
}

template <typename Offset>
const char* transform_reduce(Call& call) {
    return problem(cub::DeviceReduce::TransformReduce(
        call.scratch, call.scratch_bytes, zipped(call, 0), call.array<f32>(3),
        call.number<Offset>(2), cuda::std::plus<>{}, Product{}, 0.0f, call.stream));
}

struct alignas(8) Affine {
    f32 gain;
    f32 offset;
};

// Makes, composes and takes apart affine maps that the scan holds as a `Held`.
template <typename Held>
struct Recurrence {
    struct Make {
        __host__ __device__ Held operator()(f32 gain, f32 offset) const {
            return cuda::std::bit_cast<Held>(Affine{gain, offset});
        }
    };

    struct Compose {
        __host__ __device__ Held operator()(Held left, Held right) const {
            const auto first = cuda::std::bit_cast<Affine>(left);
            const auto then = cuda::std::bit_cast<Affine>(right);
            return Make{}(then.gain * first.gain, then.gain * first.offset + then.offset);
        }
    };

    struct Split {
        __host__ __device__ Two operator()(Held held) const {
            const auto map = cuda::std::bit_cast<Affine>(held);
            return {map.gain, map.offset};
        }
    };

    template <typename Offset>
    static const char* scan(Call& call) {
        return problem(cub::DeviceScan::InclusiveScan(
            call.scratch, call.scratch_bytes, mapped(call, Make{}),
            cuda::make_transform_output_iterator(zipped(call, 3), Split{}), Compose{},
            call.number<Offset>(2), call.stream));
    }
};

}  // namespace

#define MAP(name, ...)                                                       \
    EXPORT(map_##name##_by_u32) { return Map<u32, __VA_ARGS__>::run(call); } \
    EXPORT(map_##name##_by_u64) { return Map<u64, __VA_ARGS__>::run(call); }

MAP(u8, Square<u8>, u8)
MAP(f32, Square<f32>, f32)
MAP(f64, Square<f64>, f64)
MAP(u8_to_f32, Add<f32>, u8)
MAP(f32_to_bf16, Add<__nv_bfloat16>, f32)
MAP(2_u16, Add<u16>, u16, u16)
MAP(2_f32, Axpy, f32, f32)
MAP(3_f32, Add<f32>, f32, f32, f32)
MAP(4_u8, Add<u8>, u8, u8, u8, u8)
MAP(4_f64, Add<f64>, f64, f64, f64, f64)
MAP(4_mixed, Add<f64>, u8, u16, f32, f64)

// The output is the sum of the products.
EXPORT(sum_mapped_by_u32) { return sum_mapped<u32>(call); }
EXPORT(sum_mapped_by_u64) { return sum_mapped<u64>(call); }
EXPORT(transform_reduce_by_u32) { return transform_reduce<u32>(call); }
EXPORT(transform_reduce_by_u64) { return transform_reduce<u64>(call); }

// The outputs are the products of the pairs that are kept, and their count.
EXPORT(filter_then_map) {
    return problem(
        cub::DeviceSelect::If(call.scratch, call.scratch_bytes, zipped(call, 0),
                              cuda::make_transform_output_iterator(call.array<f32>(3), Product{}),
                              call.array<u64>(4), call.number<i64>(2), IsDear{}, call.stream));
}

EXPORT(map_then_filter) {
    return problem(cub::DeviceSelect::FlaggedIf(
        call.scratch, call.scratch_bytes, mapped(call, Product{}), call.array<f32>(0),
        call.array<f32>(3), call.array<u64>(4), call.number<i64>(2), IsDear{}, call.stream));
}

// The outputs are the composed maps' gains and offsets. CUB tunes integers apart from structs.
EXPORT(scan_struct_by_u32) { return Recurrence<Affine>::scan<u32>(call); }
EXPORT(scan_struct_by_u64) { return Recurrence<Affine>::scan<u64>(call); }
EXPORT(scan_packed_by_u32) { return Recurrence<u64>::scan<u32>(call); }
EXPORT(scan_packed_by_u64) { return Recurrence<u64>::scan<u64>(call); }
