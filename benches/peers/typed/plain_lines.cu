// Plain loops along the middle axis of [outer, len, inner]. They vouch for results, and are not
// timed. The arguments: input, output, outer, len, inner.
#include "item.cuh"

namespace {

constexpr unsigned MOST_THREADS = 512;
// The fewest items of a line that are worth another thread.
constexpr u64 SHARE = 64;

using Exact = std::conditional_t<std::is_integral_v<Item>, i64, Accumulator>;

// A block takes a line, and each thread the consecutive steps from `first` to `end`.
struct Line {
    const Item* input;
    u64 len, inner, start, first, end;

    __device__ Line(const Item* input, u64 len, u64 inner)
        : input(input),
          len(len),
          inner(inner),
          start(blockIdx.x / inner * len * inner + blockIdx.x % inner),
          first(len * threadIdx.x / blockDim.x),
          end(len * (threadIdx.x + 1) / blockDim.x) {}

    __device__ u64 index(u64 step) const { return start + step * inner; }
    __device__ Exact operator[](u64 step) const { return Exact(input[index(step)]); }

    // The fold of `lift(step)` over the steps of the first `threads` threads, if there are any.
    template <typename Lift, typename Combine>
    __device__ auto fold(unsigned threads, Lift lift, Combine combine) const {
        __shared__ decltype(lift(0)) totals[MOST_THREADS];
        auto total = lift(first);
        for (u64 step = first + 1; step < end; ++step) {
            total = combine(total, lift(step));
        }
        __syncthreads();
        totals[threadIdx.x] = total;
        __syncthreads();
        total = totals[0];
        for (unsigned thread = 1; thread < threads; ++thread) {
            total = combine(total, totals[thread]);
        }
        return total;
    }

    template <typename Lift>
    __device__ auto sum(Lift lift, unsigned threads = ~0U) const {
        const auto plus = [](auto left, auto right) { return left + right; };
        return fold(threads < blockDim.x ? threads : blockDim.x, lift, plus);
    }

    __device__ u64 argmax() const {
        const auto greater = [&](u64 a, u64 b) { return (*this)[b] > (*this)[a] ? b : a; };
        return fold(blockDim.x, [](u64 step) { return step; }, greater);
    }

    __device__ f64 log_sum_exp() const {
        const f64 greatest = (*this)[argmax()];
        return greatest + log(sum([&](u64 step) { return exp((*this)[step] - greatest); }));
    }
};

enum class Job { Sum, Max, ArgMax, Variance, LogSumExp, RunningSum, Softmax };

template <Job job, typename Output>
__global__ void each_line(const Item* input, Output* output, u64 len, u64 inner) {
    const Line line(input, len, inner);
    [[maybe_unused]] const auto item = [&](u64 step) { return line[step]; };
    [[maybe_unused]] const auto write = [&](auto result) {
        if (threadIdx.x == 0) {
            output[blockIdx.x] = Output(result);
        }
    };
    if constexpr (job == Job::Sum) {
        write(line.sum(item));
    } else if constexpr (job == Job::Max) {
        write(line[line.argmax()]);
    } else if constexpr (job == Job::ArgMax) {
        write(line.argmax());
    } else if constexpr (job == Job::Variance) {
        const f64 mean = line.sum([&](u64 step) { return f64(line[step]); }) / len;
        write(line.sum([&](u64 step) { return (line[step] - mean) * (line[step] - mean); }) / len);
    } else if constexpr (job == Job::LogSumExp) {
        write(line.log_sum_exp());
    } else if constexpr (job == Job::RunningSum) {
        const Exact before = line.sum(item, threadIdx.x);
        Exact total = threadIdx.x == 0 ? 0 : before;
        for (u64 step = line.first; step < line.end; ++step) {
            output[line.index(step)] = Output(total += line[step]);
        }
    } else {
        const f64 mass = line.log_sum_exp();
        for (u64 step = line.first; step < line.end; ++step) {
            output[line.index(step)] = Output(exp(line[step] - mass));
        }
    }
}

template <Job job, typename Output = Item>
const char* launch(const Call& call) {
    if (!call.scratch) {
        return nullptr;
    }
    const u64 len = call.number(3), inner = call.number(4);
    const unsigned threads = len < MOST_THREADS * SHARE ? (len + SHARE - 1) / SHARE : MOST_THREADS;
    each_line<job><<<call.number(2) * inner, threads, 0, call.stream>>>(
        call.array<const Item>(0), call.array<Output>(1), len, inner);
    return problem(cudaGetLastError());
}

}  // namespace

EXPORT(sum_of_lines) { return launch<Job::Sum>(call); }
EXPORT(max_of_lines) { return launch<Job::Max>(call); }
EXPORT(argmax_of_lines) { return launch<Job::ArgMax, u64>(call); }
EXPORT(variance_of_lines) { return launch<Job::Variance>(call); }
EXPORT(log_sum_exp_of_lines) { return launch<Job::LogSumExp>(call); }
EXPORT(running_sum_of_lines) { return launch<Job::RunningSum>(call); }
EXPORT(softmax_of_lines) { return launch<Job::Softmax>(call); }
