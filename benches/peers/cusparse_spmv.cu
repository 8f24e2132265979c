// cuSPARSE's y = A x for a CSR matrix, with each of its algorithms, preprocessed.
#include <cusparse.h>

#include "sparse.cuh"

namespace {

// Arguments: rows, columns, entries, offsets, indices, values, the bytes of an index and of a
// value, x and y.
Product product(const Call& call) {
    const cudaDataType type = call.number(7) == sizeof(f32) ? CUDA_R_32F : CUDA_R_64F;
    return {call.number<i64>(0),        call.number<i64>(1),
            call.number<i64>(2),        call.array<void>(3),
            call.array<void>(4),        call.array<void>(5),
            call.array<void>(8),        call.array<void>(9),
            index_type(call.number(6)), type};
}

constexpr auto PLAIN = CUSPARSE_OPERATION_NON_TRANSPOSE;

}  // namespace

EXPORT(spmv_default) { return spmv<PLAIN, CUSPARSE_SPMV_ALG_DEFAULT>(call, product); }
EXPORT(spmv_alg1) { return spmv<PLAIN, CUSPARSE_SPMV_CSR_ALG1>(call, product); }
EXPORT(spmv_alg2) { return spmv<PLAIN, CUSPARSE_SPMV_CSR_ALG2>(call, product); }
