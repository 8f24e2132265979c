// cuSPARSE's products with a matrix, sums and triangular solves, with `int` indices.
//
// A matrix is six arguments: rows, columns, entries, offsets, indices and values.
#include <cusparse.h>

#include "sparse.cuh"

// The sum has no successor in the generic interface.
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

// Returns a failed step's message from the function that it is in.
#define STEP(call) \
    if (const char* failure = (call)) return failure

namespace {

constexpr auto PLAIN = CUSPARSE_OPERATION_NON_TRANSPOSE;
constexpr f64 ZERO = 0, ONE = 1;

// One of cuSPARSE's descriptions, which is destroyed with this or when another is made.
template <typename Handle, auto DESTROY>
struct Owned {
    Handle held = nullptr;

    ~Owned() { renewed(); }

    operator Handle() const { return held; }

    Handle* renewed() {
        if (held != nullptr) {
            DESTROY(held);
        }
        held = nullptr;
        return &held;
    }
};

using Sparse = Owned<cusparseSpMatDescr_t, cusparseDestroySpMat>;

struct Matrix {
    int rows, cols, nnz;
    int *offsets, *indices;
    void* values;

    Matrix(const Call& call, int first)
        : rows(call.number<int>(first)),
          cols(call.number<int>(first + 1)),
          nnz(call.number<int>(first + 2)),
          offsets(call.array<int>(first + 3)),
          indices(call.array<int>(first + 4)),
          values(call.array<void>(first + 5)) {}

    f64* doubles() const { return static_cast<f64*>(values); }

    cusparseStatus_t describe(Sparse& description, cudaDataType type = CUDA_R_64F) const {
        return cusparseCreateCsr(description.renewed(), rows, cols, nnz, offsets, indices, values,
                                 CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO,
                                 type);
    }
};

// Scratch whose size is known only partway through a call. The first call, which is not timed,
// leaves it large enough for the others.
struct Room {
    void* memory = nullptr;
    std::size_t bytes = 0;

    const char* fit(std::size_t needed) {
        if (needed > bytes) {
            clear();
            STEP(problem(cudaMalloc(&memory, needed)));
            bytes = needed;
        }
        return nullptr;
    }

    void clear() {
        cudaFree(memory);
        *this = Room();
    }
} rooms[2];

// Arguments: A in `f32`, the columns of B and C, and those two in row-major order.
template <cusparseSpMMAlg_t ALGORITHM>
const char* spmm(Call& call) {
    using Dense = Owned<cusparseDnMatDescr_t, cusparseDestroyDnMat>;
    static Sparse a;
    static Dense b, c;
    static bool preprocessed = false;
    const f32 zero = 0, one = 1;

    const auto apply = [&](auto function, auto last) {
        return function(handle, PLAIN, PLAIN, &one, a, b, &zero, c, CUDA_R_32F, ALGORITHM, last);
    };
    if (call.scratch == nullptr) {
        const Matrix in(call, 0);
        const auto describe = [&](Dense& dense, int rows, int position) {
            const i64 cols = call.number<i64>(6);
            return cusparseCreateDnMat(dense.renewed(), rows, cols, cols,
                                       call.array<void>(position), CUDA_R_32F, CUSPARSE_ORDER_ROW);
        };
        STEP(use_stream(call));
        TRY(in.describe(a, CUDA_R_32F));
        TRY(describe(b, in.cols, 7));
        TRY(describe(c, in.rows, 8));
        TRY(apply(cusparseSpMM_bufferSize, &call.scratch_bytes));
        preprocessed = false;
        return nullptr;
    }
    if (!preprocessed) {
        TRY(apply(cusparseSpMM_preprocess, call.scratch));
        preprocessed = true;
    }
    TRY(apply(cusparseSpMM, call.scratch));
    return nullptr;
}

// Arguments: a lower triangle, b and x. With `analyses`, every call starts afresh.
const char* solve(Call& call, bool analyses) {
    static Sparse a;
    static Owned<cusparseDnVecDescr_t, cusparseDestroyDnVec> b, x;
    static Owned<cusparseSpSVDescr_t, cusparseSpSV_destroyDescr> plan;
    static bool analysed = false;

    const auto apply = [&](auto function, auto... last) {
        return function(handle, PLAIN, &ONE, a, b, x, CUDA_R_64F, CUSPARSE_SPSV_ALG_DEFAULT, plan,
                        last...);
    };
    if (call.scratch == nullptr || analyses) {
        const Matrix in(call, 0);
        cusparseFillMode_t lower = CUSPARSE_FILL_MODE_LOWER;
        STEP(use_stream(call));
        TRY(in.describe(a));
        TRY(cusparseSpMatSetAttribute(a, CUSPARSE_SPMAT_FILL_MODE, &lower, sizeof lower));
        TRY(cusparseCreateDnVec(b.renewed(), in.rows, call.array<void>(6), CUDA_R_64F));
        TRY(cusparseCreateDnVec(x.renewed(), in.rows, call.array<void>(7), CUDA_R_64F));
        TRY(cusparseSpSV_createDescr(plan.renewed()));
        TRY(apply(cusparseSpSV_bufferSize, &call.scratch_bytes));
        analysed = false;
    }
    if (call.scratch == nullptr) {
        return nullptr;
    }
    if (!analysed) {
        TRY(apply(cusparseSpSV_analysis, call.scratch));
        analysed = true;
    }
    TRY(apply(cusparseSpSV_solve));
    return nullptr;
}

constexpr const char* OTHER_COUNT = "the result has another number of entries";

}  // namespace

EXPORT(spmm_alg1) { return spmm<CUSPARSE_SPMM_CSR_ALG1>(call); }
EXPORT(spmm_alg2) { return spmm<CUSPARSE_SPMM_CSR_ALG2>(call); }
EXPORT(spmm_alg3) { return spmm<CUSPARSE_SPMM_CSR_ALG3>(call); }
EXPORT(solve) { return solve(call, false); }
EXPORT(analyse_and_solve) { return solve(call, true); }

// Arguments: A, B, and room for A B. It keeps its own scratch.
EXPORT(multiply) {
    const Matrix left(call, 0), right(call, 6), result(call, 12);
    Matrix blank = result;
    blank.nnz = 0, blank.indices = nullptr, blank.values = nullptr;
    Sparse a, b, c;
    Owned<cusparseSpGEMMDescr_t, cusparseSpGEMM_destroyDescr> plan;
    STEP(use_stream(call));
    TRY(left.describe(a));
    TRY(right.describe(b));
    TRY(blank.describe(c));
    TRY(cusparseSpGEMM_createDescr(plan.renewed()));
    const auto apply = [&](auto function, auto... last) {
        return function(handle, PLAIN, PLAIN, &ONE, a, b, &ZERO, c, CUDA_R_64F,
                        CUSPARSE_SPGEMM_DEFAULT, plan, last...);
    };
    const auto stage = [&](auto function, Room& room) -> const char* {
        std::size_t bytes = 0;
        TRY(apply(function, &bytes, nullptr));
        STEP(room.fit(bytes));
        TRY(apply(function, &bytes, room.memory));
        return nullptr;
    };
    STEP(stage(cusparseSpGEMM_workEstimation, rooms[0]));
    STEP(stage(cusparseSpGEMM_compute, rooms[1]));
    i64 rows = 0, cols = 0, nnz = 0;
    TRY(cusparseSpMatGetSize(c, &rows, &cols, &nnz));
    if (nnz != result.nnz) {
        return OTHER_COUNT;
    }
    TRY(cusparseCsrSetPointers(c, result.offsets, result.indices, result.values));
    TRY(apply(cusparseSpGEMM_copy));
    return nullptr;
}

// Arguments: A, B, and room for A + B. It keeps its own scratch.
EXPORT(add) {
    const Matrix a(call, 0), b(call, 6), c(call, 12);
    Owned<cusparseMatDescr_t, cusparseDestroyMatDescr> general;
    STEP(use_stream(call));
    TRY(cusparseCreateMatDescr(general.renewed()));
    const auto apply = [&](auto function, auto last) {
        return function(handle, a.rows, a.cols, &ONE, general, a.nnz, a.doubles(), a.offsets,
                        a.indices, &ONE, general, b.nnz, b.doubles(), b.offsets, b.indices, general,
                        c.doubles(), c.offsets, c.indices, last);
    };
    std::size_t bytes = 0;
    int nnz = 0;
    TRY(apply(cusparseDcsrgeam2_bufferSizeExt, &bytes));
    STEP(rooms[0].fit(bytes));
    TRY(cusparseXcsrgeam2Nnz(handle, a.rows, a.cols, general, a.nnz, a.offsets, a.indices, general,
                             b.nnz, b.offsets, b.indices, general, c.offsets, &nnz,
                             rooms[0].memory));
    if (nnz != c.nnz) {
        return OTHER_COUNT;
    }
    TRY(apply(cusparseDcsrgeam2, rooms[0].memory));
    return nullptr;
}

// Frees that scratch, and gives its size as the scratch that a call needs.
EXPORT(free_scratch) {
    call.scratch_bytes = rooms[0].bytes + rooms[1].bytes;
    rooms[0].clear();
    rooms[1].clear();
    return nullptr;
}
