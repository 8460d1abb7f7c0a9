/* A script's own OpenCL C expression, as the tail of a function that the generator names. */
#pragma once

#include "array/graph/array.h"

struct clc_snippet {
  clc_object object;
  clc_dtype type;
  clc_text tail; /* "(float x, float y) { return ...; }" */
  bool is_plain; /* so simple that it is sure to compile; see plain_code.h */
};

/* An error unless the code is one expression, and the names are names. */
clc_status clc_snippet_create(clc_engine *engine, const char *code, const char *const *names,
                              const clc_dtype *types, unsigned count, clc_dtype type,
                              clc_snippet **out);

/* The same for code that combines a and b of one type, in which a narrow float stands for float. */
clc_status clc_snippet_of_pair(clc_engine *engine, const char *code, clc_dtype type,
                               clc_snippet **out);
