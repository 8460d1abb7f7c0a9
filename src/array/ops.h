/* The element-wise operations. */
#pragma once

typedef enum {
  CLC_OP_add, CLC_OP_subtract, CLC_OP_multiply, CLC_OP_divide, CLC_OP_floor_divide, CLC_OP_remainder,
  CLC_OP_lt, CLC_OP_le, CLC_OP_gt, CLC_OP_ge, CLC_OP_eq, CLC_OP_ne, CLC_OP_bitwise_and,
  CLC_OP_bitwise_or, CLC_OP_minimum, CLC_OP_maximum, CLC_OP_where, CLC_OP_isnan, CLC_OP_floor,
} clc_op;
