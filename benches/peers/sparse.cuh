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

// Arguments: rows, columns, entries, offsets, indices, values, the bytes of an index and of a
// value, x and y.
inline Product any_product(const Call& call) {
    const cudaDataType type = call.number(7) == sizeof(f32) ? CUDA_R_32F : CUDA_R_64F;
    return {call.number<i64>(0),        call.number<i64>(1),
            call.number<i64>(2),        call.array<void>(3),
            call.array<void>(4),        call.array<void>(5),
            call.array<void>(8),        call.array<void>(9),
            index_type(call.number(6)), type};
}

// cuSPARSE's descriptions of a product's arrays.
struct Operands {
    cusparseSpMatDescr_t a = nullptr;
    cusparseDnVecDescr_t x = nullptr, y = nullptr;
    cudaDataType type = CUDA_R_64F;

    const char* describe(const Product& in, bool transposed) {
        if (a != nullptr) {
            TRY(cusparseDestroySpMat(a));
            TRY(cusparseDestroyDnVec(x));
            TRY(cusparseDestroyDnVec(y));
        }
        type = in.type;
        TRY(cusparseCreateCsr(&a, in.rows, in.cols, in.nnz, in.offsets, in.indices, in.values,
                              in.index, in.index, CUSPARSE_INDEX_BASE_ZERO, type));
        TRY(cusparseCreateDnVec(&x, transposed ? in.rows : in.cols, in.x, type));
        TRY(cusparseCreateDnVec(&y, transposed ? in.cols : in.rows, in.y, type));
        return nullptr;
    }

    // 0 or 1, in the values' type.
    const void* coefficient(int value) const {
        static const f32 SINGLES[] = {0, 1};
        static const f64 DOUBLES[] = {0, 1};
        return type == CUDA_R_32F ? static_cast<const void*>(SINGLES + value) : DOUBLES + value;
    }
};

// A peer for y = A x or its transpose, preprocessed in the untimed call. `arguments` is called only
// when the scratch is sized.
template <cusparseOperation_t OPERATION, cusparseSpMVAlg_t ALGORITHM>
static const char* spmv(Call& call, Product (*arguments)(const Call&)) {
    static Operands in;
    static bool preprocessed = false;

    const auto apply = [&](auto function, auto last) {
        return function(handle, OPERATION, in.coefficient(1), in.a, in.x, in.coefficient(0), in.y,
                        in.type, ALGORITHM, last);
    };
    if (call.scratch == nullptr) {
        if (const char* failure = use_stream(call)) {
            return failure;
        }
        const bool transposed = OPERATION != CUSPARSE_OPERATION_NON_TRANSPOSE;
        if (const char* failure = in.describe(arguments(call), transposed)) {
            return failure;
        }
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
