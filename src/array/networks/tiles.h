/* What the kernels of attention and convolution share: they multiply tiles that they have copied to
 * fast memory, by tiles.cl. Their arrays are of floats or of doubles. */
#pragma once

#include "array/primitives/template.h"

/* The kernels of `source`, after tiles.cl and `defines`. A tile of results has `columns`: 16, 32 or
 * 64. A work-item walks `depth` steps, which some drivers limit. */
clc_status clc_tile_kernels(const clc_call *call, const char *source, size_t columns, size_t depth,
                            const char *defines, clc_kernels **out);
