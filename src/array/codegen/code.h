/* The one code generator: from an arranged plan to OpenCL C, and what its launches need.
 *
 * A kernel takes a pointer for each slot, and then vectors of 16 words with every number that can
 * change between launches: lengths, strides, offsets and constants. So its text depends on the
 * structure of the work alone. */
#pragma once

#include "array/codegen/plan.h"

enum { CLC_PACK_BYTES = 64 };

/* A number that is only known at the launch. */
typedef struct {
  unsigned slot;
  size_t at;      /* in `words`, or in `program` */
  clc_dtype type; /* that it is stored as */
  bool is_origin; /* it is `value` and the slot's origin; else the number of the node there */
  bool in_program;
  int64_t value;
} clc_blank;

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
  clc_blank *blanks;
  size_t pointer_count, blank_count;
  clc_text words;
  size_t groups, group_size;

  /* A fold takes a pointer to scratch memory, one to the tickets, and an int for its stage. */
  bool folds;
  size_t finishing_groups, partial_bytes; /* 0 unless it is split */
  /* Interpreted code takes a pointer to this. */
  clc_text program;
} clc_code;

typedef enum {
  CLC_AS_KERNEL,
  /* A kernel that reads its arithmetic from a list, and so serves every plan with the same loads,
   * stores and kinds of operation. See clc_plan_can_be_interpreted. */
  CLC_AS_INTERPRETER,
  /* For a primitive's kernel: FINISH_PARAMETERS and FINISH_ARGUMENTS, each beginning with a comma,
   * and finish(x, z, four results FINISH_ARGUMENTS). */
  CLC_AS_FINISH
} clc_code_kind;

clc_status clc_code_generate(const clc_plan *plan, clc_code_kind kind, clc_code *out);
void clc_code_free(clc_code *code);

bool clc_plan_can_be_interpreted(const clc_plan *plan);

/* Whether the kernel's parameters would fit the device, by an estimate that errs on the safe side.
 */
bool clc_plan_fits_parameters(const clc_plan *plan);
