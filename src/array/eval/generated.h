/* A plan's code, and the kernels that are built from it. The engine keeps those of its latest
 * plans. A step whose slices grow needs a new schedule each time, but only new arguments for its
 * code. */
#pragma once

#include "array/codegen/code.h"
#include "array/eval/kernels.h"

typedef struct {
  clc_object object;
  clc_code code;        /* only an epilogue's keeps its source */
  clc_kernels *kernels; /* NULL for an epilogue, whose primitive builds them */
} clc_generated;

/* See clc_code_generate. */
clc_status clc_generated_get(const clc_plan *plan, bool interprets, clc_generated **out);
