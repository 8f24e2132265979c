// The benchmarks' own needs: a timer, random inputs, and a comparison of results.
#include <cstring>
#include <type_traits>

#include "peer.cuh"

namespace {

constexpr unsigned BLOCKS = 4096;
constexpr unsigned THREADS = 256;

cudaEvent_t started = nullptr;
cudaEvent_t stopped = nullptr;

// `Pattern` in `src/data.rs` says what each means.
enum class Pattern : u64 { Bits, Whole, Uniform, Ramp, Pareto, Runs, Chance, Jittered };

// Output number `index` of Steele, Lea and Flood's SplitMix64.
__device__ u64 random_bits(u64 seed, u64 index) {
    u64 bits = seed + (index + 1) * 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
}

template <typename T>
__device__ T item_at(u64 index, u64 seed, Pattern pattern, i64 first, i64 second) {
    const u64 bits = random_bits(seed, index);
    const auto unit = [bits] { return static_cast<f64>((bits >> 11) + 1) * 0x1p-53; };
    switch (pattern) {
        case Pattern::Whole:
            return static_cast<T>(first + static_cast<i64>(__umul64hi(bits, second - first + 1)));
        case Pattern::Uniform:
            return static_cast<T>(unit());
        case Pattern::Ramp:
            return static_cast<T>(index / first * second);
        case Pattern::Pareto:
            return static_cast<T>(floor(fmin(pow(unit(), -1 / 1.1), static_cast<f64>(first))));
        case Pattern::Runs:
            return static_cast<T>(__umul64hi(random_bits(seed, index / first), second));
        case Pattern::Chance:
            return static_cast<T>(__umul64hi(bits, 100) < static_cast<u64>(first) ? 1 : 0);
        case Pattern::Jittered:
            return static_cast<T>(index * first + 1 + __umul64hi(bits, first));
        default:
            return static_cast<T>(bits);
    }
}

template <typename T>
__global__ void write_items(T* items, u64 len, u64 seed, Pattern pattern, i64 first, i64 second) {
    for (u64 index = blockIdx.x * THREADS + threadIdx.x; index < len; index += BLOCKS * THREADS) {
        items[index] = item_at<T>(index, seed, pattern, first, second);
    }
}

template <typename T>
__global__ void find_difference(const T* found, const T* expected, u64 len, f64 tolerance,
                                unsigned long long* lowest) {
    for (u64 index = blockIdx.x * THREADS + threadIdx.x; index < len; index += BLOCKS * THREADS) {
        bool same = found[index] == expected[index];
        if constexpr (!std::is_integral_v<T>) {
            using Exact = std::conditional_t<sizeof(T) == 2, f32, T>;
            const f64 ours = Exact(found[index]), theirs = Exact(expected[index]);
            same = same || fabs(ours - theirs) <= tolerance * fmax(1.0, fabs(theirs));
        }
        if (!same) {
            atomicMin(lowest, index);
            return;
        }
    }
}

// Arguments: items, length, seed, pattern, and the pattern's two numbers.
template <typename T>
const char* generate(const Call& call) {
    write_items<<<BLOCKS, THREADS, 0, call.stream>>>(call.array<T>(0), call.number(1),
                                                     call.number(2), call.number<Pattern>(3),
                                                     call.number<i64>(4), call.number<i64>(5));
    return problem(cudaGetLastError());
}

// Arguments: found, expected, length, the tolerance's bits, and a device word that is lowered to
// the first index at which the two differ.
template <typename T>
const char* compare(const Call& call) {
    f64 tolerance = 0;
    std::memcpy(&tolerance, &call.arguments[3], sizeof tolerance);
    find_difference<<<BLOCKS, THREADS, 0, call.stream>>>(
        call.array<const T>(0), call.array<const T>(1), call.number(2), tolerance,
        call.array<unsigned long long>(4));
    return problem(cudaGetLastError());
}

}  // namespace

EXPORT(start_timer) {
    for (cudaEvent_t* event : {&started, &stopped}) {
        if (const char* failure = *event ? nullptr : problem(cudaEventCreate(event))) {
            return failure;
        }
    }
    return problem(cudaEventRecord(started, call.stream));
}

// Arguments: a float of the host, for the milliseconds since `start_timer`.
EXPORT(stop_timer) {
    if (const char* failure = problem(cudaEventRecord(stopped, call.stream))) {
        return failure;
    }
    if (const char* failure = problem(cudaEventSynchronize(stopped))) {
        return failure;
    }
    return problem(cudaEventElapsedTime(call.array<f32>(0), started, stopped));
}

#define FOR_ITEM(T)                                    \
    EXPORT(generate_##T) { return generate<T>(call); } \
    EXPORT(compare_##T) { return compare<T>(call); }

FOR_ITEM(u8)
FOR_ITEM(i16)
FOR_ITEM(u16)
FOR_ITEM(i32)
FOR_ITEM(u32)
FOR_ITEM(i64)
FOR_ITEM(u64)
FOR_ITEM(f16)
FOR_ITEM(bf16)
FOR_ITEM(f32)
FOR_ITEM(f64)
