/* Telling, without a compiler, that a script's expression is right. Its mistakes must be raised at
 * its own line, and asking the compiler means a wait, so everyday arithmetic is recognised here.
 * "No" only means that the compiler has to be asked. */
#pragma once

#include "array/base/dtype.h"

/* OpenCL's functions whose operands and result are all of one float type, by their number. */
extern const char *const clc_float_functions[3];

/* The type of the expression, or CLC_NO_DTYPE if it is not plain. */
clc_dtype clc_plain_code_type(const char *code, const char *const *names, const clc_dtype *types,
                              unsigned count, bool has_double);

/* For an expression of integer operands: false if nothing in it could make a float. */
bool clc_code_may_be_float(const char *code, const char *const *names, unsigned count);

/* Whether it has only wrapping arithmetic, operations on bits, and tests of equality. */
bool clc_code_ignores_signs(const char *code);
