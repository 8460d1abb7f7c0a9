/* The table of operations. X(name) stands for the row clc_NAME_operation, which is defined in the
 * file that implements it; see operation.h. The rows of the element-wise operations and of the
 * reductions are alike enough to be written as lists, in ops.h and reduce.h. */
#pragma once

#include "array/graph/operation.h"

// clang-format off
/* Those that the binding calls, having read their arguments from the script. */
#define CLC_BOUND_OPERATIONS(X)                                                                    \
  X(cast) X(map) X(call) X(slice) X(reshape) X(transpose) X(broadcast) X(fit) X(roll) X(concatenate)       \
  X(gather) X(interleave) X(deinterleave) X(assign) X(matmul)

/* Those that only a route makes. */
#define CLC_ROUTED_OPERATIONS(X) X(product) X(window_product)

/* Those that lib/array calls, as ops.NAME(inputs..., { attributes }). */
#define CLC_LIBRARY_OPERATIONS(X)                                                                  \
  X(random) X(scan) X(sort) X(argsort) X(count_values) X(count_between) X(count_picks) X(pick)     \
  X(scatter) X(search) X(select) X(correlate) X(eliminate) X(reinterpret) X(transform)             \
  X(cholesky) X(lu) X(solve) X(qr) X(qr_q) X(svd) X(eigh) X(eig) X(attention) X(convolution)
// clang-format on

#define X(name) extern const clc_operation clc_##name##_operation;
CLC_BOUND_OPERATIONS(X)
CLC_ROUTED_OPERATIONS(X)
CLC_LIBRARY_OPERATIONS(X)
#undef X
