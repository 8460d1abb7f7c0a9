/* The one code generator: from a tiled plan to OpenCL C, and what its launches need.
 *
 * A kernel takes a pointer for each slot, and then its scalars, packed into uint16 vectors: every
 * length, stride, offset and constant that can change between launches. So its text depends on the
 * structure of the work alone. */
#pragma once

#include "array/codegen/plan.h"

enum { CLC_PACK_BYTES = 64 };

/* A scalar that is copied from the plan. */
typedef struct {
  size_t at, field; /* in bytes, from the start of the scalars and of the plan */
} clc_size;

/* A number that is only known at the launch. */
typedef struct {
  unsigned instr;
  size_t at;      /* in the scalars, or in `bytecode` */
  clc_dtype type; /* that it is stored as */
  bool is_origin; /* it is `offset` and the slot's origin; else the number of the node there */
  bool in_bytecode;
  unsigned slot; /* these two are the instruction's, and are set only in clc_arguments */
  int64_t offset;
} clc_late_value;

typedef struct {
  unsigned instr; /* the first to use it */
  bool written;
  unsigned slot; /* as above */
} clc_pointer;

/* It serves every plan with the same key. Start from {0}. */
typedef struct {
  clc_text source;
  char name[96]; /* such as "sum_of_multiply_subtract", which profiles show */
  bool is_plain; /* it has no code of the script's that is not */
  clc_pointer *pointers;
  clc_size *sizes;
  clc_late_value *late_values;
  size_t pointer_count, size_count, late_value_count, scalar_bytes;
  clc_dtype index_type;

  bool may_loop; /* as some snippet in it */
  bool checks;   /* it takes the record of core/runtime/faults.h */
  /* With any, it takes a pointer to scratch memory, one to the tickets, and an int for its stage.
   */
  unsigned accumulators;
  /* Interpreted code takes a pointer to this. */
  clc_text bytecode;
} clc_code;

/* What one plan passes to its code. It is one block from malloc, and the code has the counts. */
typedef struct {
  clc_late_value *late_values;
  clc_pointer *pointers;
  char *scalars;
  size_t groups;
  size_t finishing_groups, partial_bytes; /* 0 unless a fold is split */
} clc_arguments;

clc_status clc_arguments_create(const clc_plan *plan, const clc_code *code, clc_arguments **out);

/* Appends all that a plan's code depends on. That is none of its lengths, offsets or slots, and of
 * its strides only which are 1 and which are equal. A plan with the script's own code, which is
 * long, has no key. */
void clc_code_key(const clc_plan *plan, bool interprets, clc_text *key);

/* With `interprets`, the kernel reads its arithmetic from bytecode, and so serves every plan with
 * the same loads, stores and kinds of operation. See clc_plan_can_be_interpreted. */
clc_status clc_code_generate(const clc_plan *plan, bool interprets, clc_code *out);
void clc_code_free(clc_code *code);

bool clc_plan_can_be_interpreted(const clc_plan *plan);

/* Whether the kernel's parameters would fit the device, by an estimate that errs on the safe side.
 */
bool clc_plan_fits_parameters(const clc_plan *plan);
