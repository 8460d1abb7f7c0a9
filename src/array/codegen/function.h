/* The code of one operation. */
#pragma once

#include "array/graph/elementwise.h"

/* A function of vectors of `lanes`. `snippet` is for CLC_OP_CODE. */
typedef struct {
  const char *name;
  const struct clc_snippet *snippet;
  clc_op op;
  unsigned lanes, count;
  clc_dtype type, operands[CLC_MAX_OPERANDS];
} clc_function;

void clc_generate_function(clc_text *source, const clc_engine *engine,
                           const clc_function *function);

/* Appends code with its placeholders (see ops.h) filled in, and `name` for $N. */
void clc_expand(clc_text *source, const char *code, const char *name, clc_dtype type,
                unsigned lanes);

/* The function's first line, with `suffix` after its name. Its operands are a, b, c... */
void clc_write_head(clc_text *source, const clc_function *function, const char *suffix);

/* The names of those that math.cl and more_math.cl have, between spaces. */
extern const char clc_math_functions[];

/* What goes before the functions of a program, all of `lanes` lanes, whose text is `functions`. */
void clc_generate_math(clc_text *source, const clc_engine *engine, unsigned lanes,
                       const char *functions);

/* The instructions that an operation takes for an element, roughly. */
unsigned clc_op_cost(const clc_engine *engine, clc_op op, clc_dtype type);
