/* The commands that make and change stored arrays. None of them waits. */
#pragma once

#include "array/eval/kernels.h"
#include "array/graph/array.h"

/* One argument of a kernel. Nothing checks it against the parameter. */
typedef struct {
  clc_array *array;   /* stored */
  clc_buffer *buffer; /* in its place; with neither and no `size`, a pointer that is not used */
  bool written;
  size_t size; /* of a value, which is at `bytes` or else in `value` */
  const void *bytes;
  union {
    int32_t narrow;
    int64_t wide;
  } value;
} clc_arg;

#define CLC_READS(stored) ((clc_arg){.array = (clc_array *)(stored)})
#define CLC_WRITES(stored) ((clc_arg){.array = (stored), .written = true})
#define CLC_INT_ARG(number) ((clc_arg){.size = 4, .value.narrow = (int32_t)(number)})
#define CLC_LONG_ARG(number) ((clc_arg){.size = 8, .value.wide = (int64_t)(number)})

static inline clc_arg clc_number_arg(clc_dtype type, clc_number number) {
  clc_arg arg = {.size = clc_dtypes[type].size};
  clc_number_store(type, number, &arg.value);
  return arg;
}

/* Generated code that takes a primitive's results; see CLC_AS_FINISH in codegen/code.h. Its text
 * goes before the kernel's, and its arguments after the kernel's own. */
typedef struct clc_finish {
  const char *source;
  bool has_unknown_code;
  const clc_arg *args;
  size_t count;
  clc_kernels **kernels; /* keeps those that were made with it, for the next launch */
} clc_finish;

/* Launches `groups` groups in one dimension. `name` is static, or NULL for the only kernel. */
clc_status clc_launch(clc_engine *engine, clc_kernels *kernels, const char *name, size_t groups,
                      const clc_arg *args, size_t count);

#define CLC_LAUNCH(engine, kernels, name, groups, ...)                                             \
  clc_launch(engine, kernels, name, groups, (clc_arg[]){__VA_ARGS__},                              \
             CLC_LENGTH(((clc_arg[]){__VA_ARGS__})))

/* For a reduction whose last groups go on to its second stage, which takes NVIDIA's instructions.
 * If it was built without those, `finishing_groups` follow, with 1 for the last argument. */
clc_status clc_launch_with_tickets(clc_engine *engine, clc_kernels *kernels, size_t groups,
                                   size_t finishing_groups, const clc_arg *args, size_t count);

/* Makes what is written depend on the builds that the other arguments do, and on `build` unless
 * that is NULL. For a command that is not made here. */
clc_status clc_pass_builds_on(const clc_arg *args, size_t count, clc_event *build);

/* Runs of elements. The two arrays of a copy differ, and `count` is of `from`'s type. */
clc_status clc_copy_run(const clc_array *from, size_t from_at, clc_array *to, size_t to_at,
                        size_t count);
clc_status clc_fill_run(clc_array *to, size_t at, size_t count, clc_number number);
