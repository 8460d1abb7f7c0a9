/* The code of a mixed operation; see graph/mixed.h. */
#pragma once

#include "array/codegen/function.h"

bool clc_function_is_mixed(const clc_function *function);

void clc_generate_mixed(clc_text *source, const clc_engine *engine, const clc_function *function);
