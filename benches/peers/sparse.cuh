// What the cuSPARSE peers share. Include <cusparse.h> first.
#pragma once

#include "peer.cuh"

// Returns a failed call's message from the function that it is in.
#define TRY(call)                                                                  \
    if (const cusparseStatus_t status = (call); status != CUSPARSE_STATUS_SUCCESS) \
    return cusparseGetErrorString(status)

// The library's one handle, made on first use.
static cusparseHandle_t handle = nullptr;

inline const char* use_stream(const Call& call) {
    if (handle == nullptr) {
        TRY(cusparseCreate(&handle));
    }
    TRY(cusparseSetStream(handle, call.stream));
    return nullptr;
}

inline cusparseIndexType_t index_type(u64 bytes) {
    return bytes == 4 ? CUSPARSE_INDEX_32I : CUSPARSE_INDEX_64I;
}

// The arrays of a product with a CSR matrix. Offsets and indices have one type.
struct Product {
    i64 rows, cols, nnz;
    void *offsets, *indices, *values, *x, *y;
    cusparseIndexType_t index;
    cudaDataType type;
};

// A peer for y = A x or its transpose, preprocessed in the untimed call. `arguments` is called only
// when the scratch is sized.
template <cusparseOperation_t OPERATION, cusparseSpMVAlg_t ALGORITHM>
static const char* spmv(Call& call, Product (*arguments)(const Call&)) {
    static cusparseSpMatDescr_t a = nullptr;
    static cusparseDnVecDescr_t x = nullptr, y = nullptr;
    static cudaDataType type = CUDA_R_64F;
    static bool preprocessed = false;
    static const f32 SINGLES[] = {1, 0};
    static const f64 DOUBLES[] = {1, 0};

    const auto apply = [&](auto function, auto last) {
        const bool single = type == CUDA_R_32F;
        const void* alpha = single ? static_cast<const void*>(SINGLES) : DOUBLES;
        const void* beta = single ? static_cast<const void*>(SINGLES + 1) : DOUBLES + 1;
        return function(handle, OPERATION, alpha, a, x, beta, y, type, ALGORITHM, last);
    };
    if (call.scratch == nullptr) {
        if (const char* failure = use_stream(call)) {
            return failure;
        }
        if (a != nullptr) {
            TRY(cusparseDestroySpMat(a));
            TRY(cusparseDestroyDnVec(x));
            TRY(cusparseDestroyDnVec(y));
        }
        const Product in = arguments(call);
        const bool transposed = OPERATION != CUSPARSE_OPERATION_NON_TRANSPOSE;
        type = in.type;
        TRY(cusparseCreateCsr(&a, in.rows, in.cols, in.nnz, in.offsets, in.indices, in.values,
                              in.index, in.index, CUSPARSE_INDEX_BASE_ZERO, type));
        TRY(cusparseCreateDnVec(&x, transposed ? in.rows : in.cols, in.x, type));
        TRY(cusparseCreateDnVec(&y, transposed ? in.cols : in.rows, in.y, type));
        TRY(apply(cusparseSpMV_bufferSize, &call.scratch_bytes));
        preprocessed = false;
        return nullptr;
    }
    if (!preprocessed) {
        TRY(apply(cusparseSpMV_preprocess, call.scratch));
        preprocessed = true;
    }
    TRY(apply(cusparseSpMV, call.scratch));
    return nullptr;
}
