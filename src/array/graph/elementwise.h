/* Element-wise operations. They check shapes and types at once, and compute nothing. */
#pragma once

#include "array/graph/array.h"
#include "array/graph/ops.h"

/* As many operands as the op takes: clc_array_apply(CLC_OP_lt, (clc_array *[]){a, b}, &out). */
clc_status clc_array_apply(clc_op op, clc_array *const *operands, clc_array **out);

/* The same with more to say. An operand that was a list of floats may have a rest (see mixed.h);
 * `rests` and its items may be NULL. `type`, unless it is CLC_NO_DTYPE, is a float type to compute
 * in, in place of the operands' promotion. */
clc_status clc_array_apply_as(clc_op op, clc_dtype type, clc_array *const *operands,
                              clc_array *const *rests, clc_array **out);

/* An error if a negative Lua integer is beside a ulong array. Lua has no other way to write the
 * upper half of that type, so the number could mean either. */
clc_status clc_check_signs(clc_array *const *operands, unsigned count);

/* As NumPy's astype. */
clc_status clc_array_cast(clc_array *array, clc_dtype type, clc_array **out);

/* The same for storing. Floats into integers, and a Lua number that does not fit, are errors. */
clc_status clc_array_assignable(clc_array *value, clc_dtype type, clc_array **out);

/* An OpenCL C expression of the named operands. */
clc_status clc_array_map(const char *code, const char *const *names, clc_array *const *operands,
                         unsigned count, clc_dtype type, clc_array **out);

/* Its type unless one is given: the operands' promotion, or float if they are integers and the
 * expression is a float. Sets `*is_sure` to false if only the compiler can tell that. */
clc_dtype clc_map_type(const char *code, const char *const *names, clc_array *const *operands,
                       unsigned count, bool *is_sure);
