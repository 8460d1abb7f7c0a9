/* The commands that make and change stored arrays. None of them waits. */
#pragma once

#include "array/eval/kernels.h"
#include "array/graph/table.h"

/* One argument of a kernel. Nothing checks it against the parameter. */
typedef struct {
  clc_array *array;   /* stored */
  clc_buffer *buffer; /* in its place; with neither and no `size`, a pointer that is not used */
  bool written;
  bool is_faults; /* the record of core/runtime/faults.h */
  size_t size;    /* of a value, which is at `bytes` or else in `value` */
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
#define CLC_VECTOR_ARG(list) ((clc_arg){.size = sizeof(list), .bytes = (list)})

static inline clc_arg clc_number_arg(clc_dtype type, clc_number number) {
  clc_arg arg = {.size = clc_dtypes[type].size};
  clc_number_store(type, number, &arg.value);
  return arg;
}

/* Generated code that takes a primitive's results; see codegen/epilogue.cl. Its text goes before
 * the kernel's, and its arguments after the kernel's own. */
typedef struct {
  const char *source;
  bool has_unknown_code;
  const clc_arg *args;
  size_t count;
  clc_kernels **kernels; /* keeps those that were made with it, for the next launch */
} clc_epilogue;

/* An input of a primitive: the elements of `stored` at `layout`. */
typedef struct {
  const clc_array *stored;
  clc_shape shape;
  size_t count;
  clc_layout layout;
} clc_input;

/* What a primitive's `launch` gets. */
typedef struct clc_call {
  clc_engine *engine;
  const void *attributes;
  void *prepared;
  clc_dtype type; /* of the first result */
  const clc_input *inputs;
  size_t input_count;
  /* Stored, and uninitialised unless it updates. One after the first is NULL if it is empty or
   * nothing wants it. */
  clc_array **outputs;
  const clc_epilogue *epilogue; /* in place of those, if it has one */
} clc_call;

/* NULL if the script gave fewer inputs. */
static inline const clc_array *clc_optional_input(const clc_call *call, size_t i) {
  return i < call->input_count ? call->inputs[i].stored : NULL;
}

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

/* Runs of elements. The two runs of a copy do not overlap, and `count` is of `from`'s type. */
clc_status clc_copy_run(const clc_array *from, size_t from_at, clc_array *to, size_t to_at,
                        size_t count);
clc_status clc_fill_run(clc_array *to, size_t at, size_t count, clc_number number);
