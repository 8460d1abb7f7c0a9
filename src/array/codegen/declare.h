/* PoCL spends nine tenths of a small build on reading its declarations of OpenCL's 15,000 built-in
 * functions. So clcore's own kernels are built without that header, and declare what they use. */
#pragma once

#include "core/base/text.h"

/* The option that makes PoCL take its header for read. */
#define CLC_SKIP_DECLARATIONS "-D_OPENCL_H_"

/* Appends declarations of the built-in functions whose names are in `source`. A name need not have
 * its number of lanes, which a macro may add. */
void clc_declare_built_ins(clc_text *out, const char *source, bool has_double);
