/* A script's own OpenCL C expression, as the tail of a function that the generator names. */
#pragma once

#include "array/array.h"
#include "core/text.h"

typedef struct clc_snippet {
  clc_object object;
  clc_dtype type;
  clc_text tail; /* "(float x, float y) { return ...; }" */
} clc_snippet;

/* An error unless the code is one expression. */
clc_status clc_snippet_check(const char *code);

/* Compiles the code on its own, so that no fused kernel fails because of it. May wait. */
clc_status clc_snippet_create(clc_engine *engine, const char *code, const char *const *names,
                              const clc_dtype *types, unsigned count, clc_dtype type,
                              clc_snippet **out);
