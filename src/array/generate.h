/* The one code generator. It turns an arranged plan into OpenCL C for a kernel to build on:
 *
 *   clc_index           int or long
 *   CLC_PARAMETERS      the plan's parameters, each after a comma, and CLC_ARGUMENTS to pass them
 *   clc_value(x, y, z, spacing, last CLC_ARGUMENTS)
 *                       the elements at x, x + spacing... as lanes; those after `last` repeat it
 *   clc_evaluate(&result, x, y, z, spacing, last CLC_ARGUMENTS)
 *                       that as `value`, a second result as `index`, and what row step N reduces
 *                       as `partN`
 *   clc_target(x, y, z CLC_ARGUMENTS)
 *                       where the result for a point goes
 *
 * Every number that can change between launches is a parameter. */
#pragma once

#include "array/ops.h"
#include "array/plan.h"

enum { CLC_MAX_OPERANDS = 2 * CLC_MAX_STEPS + (CLC_MAX_PATTERNS + 2) * CLC_MAX_AXES + 32 };

void clc_generate(clc_text *source, const clc_plan *plan);

/* Appends bytes that are equal for two plans only if their code is. */
void clc_generate_key(clc_text *key, const clc_plan *plan);

/* Writes the arguments for CLC_PARAMETERS, and returns their count. */
size_t clc_generate_operands(const clc_plan *plan, clc_operand *operands);

/* A name such as "sum_of_multiply_subtract", which profiles show. */
typedef struct {
  char text[96];
} clc_kernel_name;
clc_kernel_name clc_generate_name(const clc_plan *plan, const char *verb);

/* A function of vectors of `lanes`. `snippet` is for CLC_OP_CODE. */
typedef struct {
  const char *name;
  clc_op op;
  const struct clc_snippet *snippet;
  unsigned lanes, count;
  clc_dtype type, operands[CLC_MAX_INPUTS];
} clc_function;
void clc_generate_function(clc_text *source, const clc_function *function);
