// cuSPARSE's transpose, COO to CSR and transposed product, in `f64` with `int` indices.
//
// The first arguments: rows, columns, entries, offsets (or each entry's row), columns, values.
#include <cusparse.h>

#include <initializer_list>

#include "sparse.cuh"

// The routines that sort a COO matrix are deprecated, and have no successor.
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

namespace {

struct Input {
    int rows, cols, nnz;
    int *starts, *columns;
    f64* values;

    explicit Input(const Call& call)
        : rows(call.number<int>(0)),
          cols(call.number<int>(1)),
          nnz(call.number<int>(2)),
          starts(call.array<int>(3)),
          columns(call.array<int>(4)),
          values(call.array<f64>(5)) {}
};

// Further arguments: x and y.
Product product(const Call& call) {
    const Input in(call);
    void *x = call.array<void>(6), *y = call.array<void>(7);
    return {in.rows,   in.cols, in.nnz, in.starts,          in.columns,
            in.values, x,       y,      CUSPARSE_INDEX_32I, CUDA_R_64F};
}

constexpr auto TRANSPOSED = CUSPARSE_OPERATION_TRANSPOSE;

}  // namespace

EXPORT(transposed_default) { return spmv<TRANSPOSED, CUSPARSE_SPMV_ALG_DEFAULT>(call, product); }
EXPORT(transposed_alg1) { return spmv<TRANSPOSED, CUSPARSE_SPMV_CSR_ALG1>(call, product); }

// Further arguments: the result's offsets, indices and values.
EXPORT(transpose) {
    const Input in(call);
    const auto apply = [&](auto function, auto last) {
        return function(handle, in.rows, in.cols, in.nnz, in.values, in.starts, in.columns,
                        call.array<f64>(8), call.array<int>(6), call.array<int>(7), CUDA_R_64F,
                        CUSPARSE_ACTION_NUMERIC, CUSPARSE_INDEX_BASE_ZERO, CUSPARSE_CSR2CSC_ALG1,
                        last);
    };
    if (call.scratch == nullptr) {
        if (const char* failure = use_stream(call)) {
            return failure;
        }
        TRY(apply(cusparseCsr2cscEx2_bufferSize, &call.scratch_bytes));
        return nullptr;
    }
    TRY(apply(cusparseCsr2cscEx2, call.scratch));
    return nullptr;
}

// Further arguments: the result's offsets, indices and values, and room for a row and a position
// for each entry. The sort works in place, so it is given copies. It does not look for duplicates.
EXPORT(coo_to_csr) {
    static cusparseSpVecDescr_t sorted = nullptr;
    static cusparseDnVecDescr_t unsorted = nullptr;

    const Input in(call);
    int *columns = call.array<int>(7), *rows = call.array<int>(9), *order = call.array<int>(10);
    if (call.scratch == nullptr) {
        if (const char* failure = use_stream(call)) {
            return failure;
        }
        if (sorted != nullptr) {
            TRY(cusparseDestroySpVec(sorted));
            TRY(cusparseDestroyDnVec(unsorted));
        }
        TRY(cusparseCreateSpVec(&sorted, in.nnz, in.nnz, order, call.array<f64>(8),
                                CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F));
        TRY(cusparseCreateDnVec(&unsorted, in.nnz, in.values, CUDA_R_64F));
        TRY(cusparseXcoosort_bufferSizeExt(handle, in.rows, in.cols, in.nnz, in.starts, in.columns,
                                           &call.scratch_bytes));
        return nullptr;
    }
    const auto copy = [&](int* to, const int* from) {
        return cudaMemcpyAsync(to, from, sizeof(int) * in.nnz, cudaMemcpyDefault, call.stream);
    };
    for (const cudaError_t copied : {copy(rows, in.starts), copy(columns, in.columns)}) {
        if (const char* failure = problem(copied)) {
            return failure;
        }
    }
    TRY(cusparseCreateIdentityPermutation(handle, in.nnz, order));
    TRY(cusparseXcoosortByRow(handle, in.rows, in.cols, in.nnz, rows, columns, order,
                              call.scratch));
    TRY(cusparseGather(handle, unsorted, sorted));
    TRY(cusparseXcoo2csr(handle, rows, in.nnz, in.rows, call.array<int>(6),
                         CUSPARSE_INDEX_BASE_ZERO));
    return nullptr;
}
