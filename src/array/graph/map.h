/* The operation `map`: an OpenCL C expression of named operands. */
#pragma once

#include "array/graph/table.h"

typedef struct {
  const char *code, *const *names;
  clc_dtype type;
} clc_map;

/* Its type unless one is given: the operands' promotion, or float if they are integers and the
 * expression is a float. Sets `*is_sure` to false if only the compiler can tell that. */
clc_dtype clc_map_type(const char *code, const char *const *names, clc_array *const *operands,
                       unsigned count, bool *is_sure);
