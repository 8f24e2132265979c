// Each file in this folder is compiled once for each item type, which the macro `ITEM` names.
#pragma once

#include <cuda/functional>
#include <cuda/std/functional>
#include <cuda/std/limits>
#include <type_traits>

#include "../peer.cuh"

using Item = ITEM;

template <typename Integer, typename Float>
using IfIntegral = std::conditional_t<std::is_integral_v<Item>, Integer, Float>;

// `Item::Wide` in `src/data.rs`.
using WideInteger = std::conditional_t<sizeof(Item) < 4, i32, i64>;
using Wide = IfIntegral<
    std::conditional_t<std::is_signed_v<Item>, WideInteger, std::make_unsigned_t<WideInteger>>,
    std::conditional_t<sizeof(Item) < 4, f32, f64>>;

// Sums of 16-bit floats are made in `f32`, as ours are.
using Accumulator = IfIntegral<Item, std::conditional_t<sizeof(Item) < 4, f32, Item>>;

// CUB's warp scan has faster steps for `plus<>` alone, which would widen the sums of narrow items.
using Plus = cuda::std::plus<std::conditional_t<sizeof(Item) < 4, Accumulator, void>>;
using WidePlus = cuda::std::plus<Wide>;
using Maximum = cuda::maximum<>;

// The maximum of no items.
inline Item least() {
    using Limits = cuda::std::numeric_limits<Item>;
    return Limits::has_infinity ? Item(-Limits::infinity()) : Limits::lowest();
}

// Exports a template whose last parameter is the type that counts items, with each such type.
#define EXPORT_BY_EACH_OFFSET(name, function, ...)                     \
    EXPORT(name##_by_u32) { return function<__VA_ARGS__, u32>(call); } \
    EXPORT(name##_by_u64) { return function<__VA_ARGS__, u64>(call); }
