#include "array/algorithm.h"

#include "array/elementwise.h"
#include "array/view.h"
#include "embedded.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { LOCAL_BYTES = 32 * 1024 }; /* the most that a portable kernel declares */

/* From compute capability 7 on, the warp instructions synchronise their lanes, and a thread that
 * spins does not starve the others. */
static bool takes_ptx(const clc_device *device) {
  cl_uint major = 0;
  return strstr(device->platform->vendor, "NVIDIA") &&
         clc_device_has(device, "cl_nv_device_attribute_query") &&
         clGetDeviceInfo(device->handle, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV, sizeof major,
                         &major, NULL) == CL_SUCCESS &&
         major >= 7;
}

clc_style clc_style_of(const clc_engine *engine) {
  if (engine->group_size < CLC_GROUP || engine->device->local_mem_size < LOCAL_BYTES)
    return CLC_SERIAL;
  return takes_ptx(engine->device) ? CLC_PTX : CLC_GROUPED;
}

clc_status clc_define(clc_text *defines, clc_style style, const char *format, ...) {
  CLC_AUTO_FREE char *own = NULL;
  va_list arguments;
  va_start(arguments, format);
  if (vasprintf(&own, format, arguments) < 0) own = NULL;
  va_end(arguments);
  if (!own) return CLC_FAIL_MEMORY();
  clc_text_printf(defines, "#define SERIAL %d\n#define PTX %d\n%s%s", style == CLC_SERIAL,
                  style == CLC_PTX, clc_embedded_group_cl, own);
  return clc_text_check(defines);
}

const char *clc_bits_name(clc_dtype type) {
  return clc_dtypes[clc_dtype_of('u', clc_dtypes[type].size)].name;
}

size_t clc_shape_span(const clc_shape *shape, unsigned from, unsigned to) {
  size_t count = 1;
  for (unsigned axis = from; axis < to; axis++)
    count *= shape->dims[axis];
  return count;
}

size_t clc_loose_group(const clc_engine *engine) {
  return clc_at_most(engine->device->max_group_size, CLC_GROUP);
}

clc_status clc_array_scratch(clc_engine *engine, clc_dtype type, size_t count, clc_array **out) {
  clc_shape shape = clc_shape_1d(count);
  return clc_array_create(engine, type, &shape, out);
}

clc_status clc_array_zeros(clc_engine *engine, clc_dtype type, size_t count, clc_array **out) {
  CLC_AUTO clc_array *zeros = NULL;
  clc_order order;
  CLC_TRY(clc_array_scratch(engine, type, count, &zeros));
  CLC_TRY(clc_engine_order(engine, NULL, &order));
  CLC_TRY(clc_buffer_fill(&order, clc_array_buffer(zeros), 0, count, &(uint64_t){0}));
  *out = clc_retain(zeros);
  return CLC_OK;
}

clc_status clc_array_flat(clc_array *array, clc_array **out) {
  clc_shape shape = clc_shape_1d(array->count);
  return clc_array_reshape(array, &shape, out);
}

clc_status clc_array_dense(clc_array *array, clc_dtype type, clc_array **out) {
  CLC_AUTO clc_array *dense = NULL;
  if (array->type == type)
    dense = clc_retain(array);
  else
    CLC_TRY(clc_array_cast(array, type, &dense));
  CLC_TRY(clc_array_evaluate(dense));
  *out = clc_retain(dense);
  return CLC_OK;
}
