/* The one code generator: from a tiled plan to OpenCL C, and what its launches need.
 *
 * A kernel takes a pointer for each slot, and then its scalars, packed into uint16 vectors: every
 * length, stride, offset and constant that can change between launches. So its text depends on the
 * structure of the work alone. */
#pragma once

#include "array/codegen/plan.h"

enum { CLC_PACK_BYTES = 64 };

/* A number that is only known at the launch. */
typedef struct {
  unsigned slot;
  size_t at;      /* in `scalars`, or in `bytecode` */
  clc_dtype type; /* that it is stored as */
  bool is_origin; /* it is `value` and the slot's origin; else the number of the node there */
  bool in_bytecode;
  int64_t value;
} clc_late_value;

typedef struct {
  unsigned slot;
  bool written;
} clc_pointer;

/* Start from {0}. */
typedef struct {
  clc_text source;
  char name[96]; /* such as "sum_of_multiply_subtract", which profiles show */
  bool is_plain; /* it has no code of the script's that is not */
  clc_pointer *pointers;
  clc_late_value *late_values;
  size_t pointer_count, late_value_count;
  clc_text scalars;
  size_t groups, group_size;

  bool may_loop; /* as some snippet in it */
  bool checks;   /* it takes the record of core/runtime/faults.h */
  /* A fold takes a pointer to scratch memory, one to the tickets, and an int for its stage. */
  bool folds;
  size_t finishing_groups, partial_bytes; /* 0 unless it is split */
  /* Interpreted code takes a pointer to this. */
  clc_text bytecode;
} clc_code;

/* With `interprets`, the kernel reads its arithmetic from bytecode, and so serves every plan with
 * the same loads, stores and kinds of operation. See clc_plan_can_be_interpreted. */
clc_status clc_code_generate(const clc_plan *plan, bool interprets, clc_code *out);
void clc_code_free(clc_code *code);

bool clc_plan_can_be_interpreted(const clc_plan *plan);

/* Whether the kernel's parameters would fit the device, by an estimate that errs on the safe side.
 */
bool clc_plan_fits_parameters(const clc_plan *plan);
