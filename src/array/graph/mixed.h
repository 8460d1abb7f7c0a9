/* Mixed operations: those that compute in a float type, with an integer operand that the type may
 * not hold. The operand stays an integer in the node. The kernel splits it into two or three floats
 * whose sum it is, and rounds only the result, so no device needs double for this.
 *
 * A Lua float beside an integer is not rounded either. It becomes a float and a rest: a ulong with
 * the bits of two more floats. If a node has more inputs than its op has operands, those are the
 * rests of its float operands, in order. */
#pragma once

#include "array/graph/array.h"
#include "array/graph/ops.h"

/* How many floats of type `real` it takes to hold any value of `type`. */
unsigned clc_parts_of(clc_dtype type, clc_dtype real);

/* Whether converting an operand to the float type `real` may round an integer. */
bool clc_rounds_integer(const clc_array *operand, clc_dtype real);

/* Whether an array is known, without reading it, to have no integer that a float would round. */
bool clc_array_fits_float(const clc_array *array);

static inline bool clc_integer_fits_float(int64_t integer) {
  return integer >= -(1 << 24) && integer <= 1 << 24;
}

/* What `number`, a value of `type`, loses as a float. */
clc_number clc_rest_of(clc_dtype type, clc_number number);

/* Whether the op's result can be far off if an operand is rounded first. */
bool clc_op_needs_exact_operands(clc_op op);

/* Whether that is because it subtracts them. Then a rest matters beside small integers too. */
bool clc_op_cancels(clc_op op);

/* The code of such an op; see codegen/mixed.c for what it may use. */
const char *clc_mixed_code(clc_op op);

/* Quicker code for where only a Lua float has lost something, or NULL. */
const char *clc_mixed_code_for_rest(clc_op op);
