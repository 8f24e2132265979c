// CUB's transforms, which need no scratch. The first arguments: output, length, input.
#include <cub/device/device_transform.cuh>

#include "item.cuh"

namespace {

template <typename To>
struct Convert {
    template <typename From>
    __device__ To operator()(From item) const {
        return static_cast<To>(item);
    }
};

struct Multiply {
    __device__ Item operator()(Item left, Item right) const { return left * right; }
};

struct Fetch {
    const Item* items;

    __device__ Item operator()(u32 index) const { return items[index]; }
};

template <typename Output, typename Function, typename... Inputs>
const char* transform(const Call& call, Function function, Inputs*... inputs) {
    if (call.scratch == nullptr) {
        return nullptr;
    }
    return problem(cub::DeviceTransform::Transform(cuda::std::make_tuple(inputs...),
                                                   call.array<Output>(0), call.number<i64>(1),
                                                   function, call.stream));
}

}  // namespace

EXPORT(to_f32) { return transform<f32>(call, Convert<f32>{}, call.array<Item>(2)); }
EXPORT(from_f32) { return transform<Item>(call, Convert<Item>{}, call.array<f32>(2)); }

// Further arguments: a second input.
EXPORT(multiply) {
    return transform<Item>(call, Multiply{}, call.array<Item>(2), call.array<Item>(3));
}

// Further arguments: `u32` indices.
EXPORT(gather) { return transform<Item>(call, Fetch{call.array<Item>(2)}, call.array<u32>(3)); }
