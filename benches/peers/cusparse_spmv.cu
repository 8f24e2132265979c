// cuSPARSE's y = A x for a CSR matrix, with each of its algorithms, preprocessed.
#include <cusparse.h>

#include "sparse.cuh"

constexpr auto PLAIN = CUSPARSE_OPERATION_NON_TRANSPOSE;

EXPORT(spmv_default) { return spmv<PLAIN, CUSPARSE_SPMV_ALG_DEFAULT>(call, any_product); }
EXPORT(spmv_alg1) { return spmv<PLAIN, CUSPARSE_SPMV_CSR_ALG1>(call, any_product); }
EXPORT(spmv_alg2) { return spmv<PLAIN, CUSPARSE_SPMV_CSR_ALG2>(call, any_product); }
