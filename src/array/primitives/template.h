/* A template is the .cl file of a primitive, which is specialised by #define lines. This builds
 * them, and has the few other helpers that primitives share. */
#pragma once

#include "array/base/sizes.h"
#include "array/eval/launch.h"

enum { CLC_GROUP = 256 };

/* How the work-items of a kernel work. */
typedef enum {
  CLC_SHORT_RUNS, /* each does a little, and needs nothing from the others */
  CLC_LONG_RUNS,  /* likewise, but on a CPU each does much, and so is alone in its group */
  CLC_COOPERATING /* in groups of CLC_GROUP, or alone if the device has none; see group.cl */
} clc_items;

/* A .cl file, which follows some defines that are formatted as by printf. */
typedef struct {
  const char *source;
  clc_items items;
  const clc_snippet *snippet; /* optional; it becomes the function `combine` */
} clc_template;

clc_status clc_template_get(clc_engine *engine, const clc_template *code, clc_kernels **out,
                            const char *format, ...) CLC_PRINTF(4);

bool clc_can_cooperate(const clc_engine *engine);

/* How many groups have at least that many work-items. */
static inline size_t clc_groups_for(const clc_kernels *kernels, size_t items) {
  return clc_divide_up(items, kernels->asked_group);
}

/* The OpenCL C name of the unsigned type as large as an element of `type`. */
const char *clc_bits_name(clc_dtype type);

/* An uninitialised, stored list. */
clc_status clc_array_scratch(clc_engine *engine, clc_dtype type, size_t count, clc_array **out);

/* key.cl, for elements of `type`. */
typedef struct {
  char text[1024];
} clc_key_source;
clc_key_source clc_key_defines(clc_dtype type);

/* scan.c: the running sums along the rows of a stored matrix of ulongs. */
clc_status clc_sum_rows(clc_array *counts, clc_array **out);

/* sort.c: sorts a list of longs from 0 to `limit`. `order` says where each came from, from 1. The
 * caller releases both, after a failure too. */
clc_status clc_sort_places(const clc_input *places, size_t limit, clc_array **sorted,
                           clc_array **order);
