/* Element-wise operations. They check shapes and types at once, and compute nothing. */
#pragma once

#include "array/graph/array.h"
#include "array/graph/ops.h"

/* As many operands as the op takes: clc_array_apply(CLC_OP_lt, (clc_array *[]){a, b}, &out). */
clc_status clc_array_apply(clc_op op, clc_array *const *operands, clc_array **out);

/* As NumPy's astype. */
clc_status clc_array_cast(clc_array *array, clc_dtype type, clc_array **out);

/* The same for storing. Floats into integers, and a Lua number that does not fit, are errors. */
clc_status clc_array_assignable(clc_array *value, clc_dtype type, clc_array **out);

/* An OpenCL C expression of the named operands. `type` may be CLC_NO_DTYPE, for their promotion. */
clc_status clc_array_map(const char *code, const char *const *names, clc_array *const *operands,
                         unsigned count, clc_dtype type, clc_array **out);
