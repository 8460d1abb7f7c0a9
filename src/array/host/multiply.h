/* Products on the host. */
#pragma once

#include "array/host/compute.h"
#include "array/host/loops.h"

/* The type in which the loops multiply: float, double or ulong. */
static inline clc_dtype clc_multiplied_type(clc_dtype type) {
  return clc_dtype_is_float(type) ? clc_dtype_widened(type) : CLC_ULONG;
}

/* Sets `*out` to room for the call's first result in that type, or to NULL if it has the type. */
clc_status clc_begin_product(const clc_host_call *call, clc_array **out);
clc_status clc_end_product(const clc_host_call *call, clc_array *wide);

/* matmul, whose stack of matrices has the shape `batch`. */
clc_status clc_multiply_on_host(const clc_host_call *call, const clc_shape *batch, size_t m,
                                size_t n, size_t k);
