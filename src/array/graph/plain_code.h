/* Telling, without a compiler, that a script's expression is right. Its mistakes must be raised at
 * its own line, and asking the compiler means a wait, so everyday arithmetic is recognised here.
 * "No" only means that the compiler has to be asked. */
#pragma once

#include "array/graph/dtype.h"

/* OpenCL's functions whose operands and result are all of one float type, by their number. */
extern const char *const clc_float_functions[3];

bool clc_code_is_plain(const char *code, const char *const *names, const clc_dtype *types,
                       unsigned count, bool has_double);
