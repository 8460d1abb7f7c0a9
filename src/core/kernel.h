/* A kernel, and launching it. It holds its program. Every launch gives all the arguments. */
#pragma once

#include "core/buffer.h"
#include "core/program.h"

typedef struct {
  unsigned dimensions;
  bool has_group;
  size_t size[3], group[3], offset[3];
} clc_range;

typedef struct {
  size_t group_size, required_group[3];
  cl_ulong local_bytes; /* that it declares itself */
} clc_kernel_limits;

typedef struct {
  clc_object object;
  cl_kernel handle;
  clc_program *program;
  const clc_signature *signature; /* the program's */
  clc_kernel_limits *limits;      /* for each device of the context */
  size_t *offsets;                /* of each parameter in `values` */
  size_t values_size;
  unsigned char *bound; /* the values that the driver has, if `is_bound` */
  bool is_bound;
  bool shared; /* other code has its handle, and may set arguments too */
  clc_range last_range;
} clc_kernel;

/* `signature` must live as long as the program. */
clc_status clc_kernel_create(clc_program *program, const clc_signature *signature,
                             clc_kernel **out);

/* The same for a kernel that exists. It takes over the caller's reference, after a failure too. */
clc_status clc_kernel_wrap(clc_program *program, const clc_signature *signature, cl_kernel handle,
                           clc_kernel **out);

/* The arguments of one launch. Declare them with CLC_ARGUMENTS, then for parameter i (from 0):
 * - a value: write it to clc_argument(&arguments, i), which may be unaligned;
 * - a local pointer: write a size_t of bytes there;
 * - any other: arguments.objects[i] = the buffer, image, pipe or sampler; NULL for a null pointer.
 * The caller has checked their kinds and types. */
typedef struct {
  clc_kernel *kernel;
  void **objects;
  unsigned char *values;
} clc_arguments;

#define CLC_ARGUMENTS(name, of_kernel)                                                             \
  void *name##_objects[(of_kernel)->signature->count + 1];                                         \
  _Alignas(clc_range) unsigned char name##_values[(of_kernel)->values_size];                       \
  clc_arguments name = {of_kernel, name##_objects, name##_values}

static inline void *clc_argument(const clc_arguments *arguments, size_t i) {
  return arguments->values + arguments->kernel->offsets[i];
}

/* Checks the range and the local memory against the device, and issues the launch. */
clc_status clc_kernel_launch(const clc_order *order, const clc_range *given,
                             const clc_arguments *arguments);

/* Puts "argument 2 (global float4 *pos) " in front of the current error. */
void clc_kernel_blame(const clc_kernel *kernel, size_t i);

/* "global float4 *pos" */
void clc_param_describe(const clc_param *param, char *out, size_t size);
