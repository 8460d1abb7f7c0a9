/* What the algorithms with kernels of their own share. See group.cl for the shapes they come in. */
#pragma once

#include "array/sizes.h"
#include "array/template.h"
#include "core/text.h"

enum { CLC_GROUP = 256 }; /* GROUP in group.cl */

typedef enum { CLC_SERIAL, CLC_GROUPED, CLC_PTX } clc_style;

clc_style clc_style_of(const clc_engine *engine);

/* The size of a group that works together, or of one serial work-item. */
static inline size_t clc_style_group(clc_style style) {
  return style == CLC_SERIAL ? 1 : CLC_GROUP;
}

/* Starts a kernel's defines with the shape and group.cl, then adds to them as printf does. */
clc_status clc_define(clc_text *defines, clc_style style, const char *format, ...) CLC_PRINTF(3);

/* The OpenCL C name of the unsigned type as large as an element of `type`. */
const char *clc_bits_name(clc_dtype type);

/* The product of the lengths of axes `from` to `to`, without the last. */
size_t clc_shape_span(const clc_shape *shape, unsigned from, unsigned to);

/* The size of a group whose work-items each do a little, and need nothing from one another. */
size_t clc_loose_group(const clc_engine *engine);

/* Launches at least `items` work-items in such groups. */
#define CLC_LAUNCH_ITEMS(engine, code, items, ...)                                                 \
  CLC_LAUNCH(engine, code, clc_divide_up(items, clc_loose_group(engine)), clc_loose_group(engine), \
             __VA_ARGS__)

/* Stored lists of `count` elements: uninitialised, and of zeros. */
clc_status clc_array_scratch(clc_engine *engine, clc_dtype type, size_t count, clc_array **out);
clc_status clc_array_zeros(clc_engine *engine, clc_dtype type, size_t count, clc_array **out);

/* `array` as a list, lazily. */
clc_status clc_array_flat(clc_array *array, clc_array **out);

/* `array` cast to `type` and evaluated. May wait. */
clc_status clc_array_dense(clc_array *array, clc_dtype type, clc_array **out);
