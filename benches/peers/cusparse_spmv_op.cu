// cuSPARSE's y = A x by a plan, which the untimed call makes. Arguments: those of `any_product`.
#define CUSPARSE_ENABLE_EXPERIMENTAL_API
#include <cusparse.h>

#include "sparse.cuh"

namespace {

constexpr auto PLAIN = CUSPARSE_OPERATION_NON_TRANSPOSE;

template <cusparseSpMVOpAlg_t ALGORITHM>
const char* planned(Call& call) {
    static Operands in;
    static cusparseSpMVOpDescr_t analysis = nullptr;
    static cusparseSpMVOpPlan_t plan = nullptr;

    if (call.scratch == nullptr) {
        if (const char* failure = use_stream(call)) {
            return failure;
        }
        if (plan != nullptr) {
            TRY(cusparseSpMVOp_destroyPlan(plan));
            TRY(cusparseSpMVOp_destroyDescr(analysis));
            plan = nullptr;
        }
        if (const char* failure = in.describe(any_product(call), false)) {
            return failure;
        }
        TRY(cusparseSpMVOp_bufferSize(handle, PLAIN, in.a, in.x, in.y, in.y, in.type, ALGORITHM,
                                      &call.scratch_bytes));
        return nullptr;
    }
    if (plan == nullptr) {
        TRY(cusparseSpMVOp_createDescr(handle, &analysis, PLAIN, in.a, in.x, in.y, in.y, in.type,
                                       ALGORITHM, call.scratch));
        TRY(cusparseSpMVOp_createPlan(handle, analysis, &plan, nullptr, 0));
    }
    TRY(cusparseSpMVOp(handle, plan, in.coefficient(1), in.coefficient(0), in.x, in.y, in.y));
    return nullptr;
}

}  // namespace

EXPORT(planned_alg1) { return planned<CUSPARSE_SPMVOP_ALG1>(call); }
EXPORT(planned_alg2) { return planned<CUSPARSE_SPMVOP_ALG2>(call); }
