/* The element-wise operations of ops.h. */
#pragma once

#include "array/graph/operands.h"

/* Their attributes, which may be NULL. */
typedef struct {
  clc_dtype type;          /* a float type to compute in; or CLC_NO_DTYPE for the operands' own */
  clc_array *const *rests; /* for each operand, what a list lost as floats (mixed.h), or NULL */
} clc_elementwise;

extern const clc_operation clc_ops[CLC_OP_COUNT];

/* The row of any op. */
static inline const clc_operation *clc_op_row(clc_op op) {
  return op < CLC_OP_COUNT   ? &clc_ops[op]
         : op == CLC_OP_CAST ? &clc_cast_operation
                             : &clc_map_operation;
}

/* NULL if the op is not defined for operands of this type. */
const char *clc_op_code(clc_op op, clc_dtype type);

/* Whether the op takes many instructions, as a logarithm does. */
bool clc_op_is_involved(clc_op op);

/* As many operands as the op takes: clc_array_apply(CLC_OP_lt, (clc_array *[]){a, b}, &out). */
clc_status clc_array_apply(clc_op op, clc_array *const *operands, clc_array **out);
