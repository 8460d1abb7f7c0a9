/* A kernel, and launching it. It retains its program. Every launch gives all the arguments
 * that are not bound. */
#pragma once

#include "core/memory/buffer.h"
#include "core/program/program.h"

typedef struct {
  unsigned dimensions;
  bool has_group, round; /* the latter: up to whole groups */
  size_t size[3], group[3], offset[3];
} clc_range;

typedef struct {
  size_t group_size, required_group[3];
  cl_ulong local_bytes; /* that it declares itself */
} clc_kernel_limits;

typedef struct clc_kernel clc_kernel;

/* What a kernel has of the one that it was bound from. */
typedef struct {
  clc_kernel *parent;
  clc_signature open; /* the parameters that are left; it borrows their members */
  cl_uint *places;    /* of each of those, among all that the driver knows */
  void **late;        /* for each of those: NULL, or what the caller gives at every launch */
  size_t late_count;
  bool *is_fixed; /* for each of the parent's parameters, as are the next two */
  unsigned char *values;
  void **objects; /* it retains them */
  void **bound;   /* those that are not NULL, with the parent's */
  size_t bound_count;
} clc_binding;

struct clc_kernel {
  clc_object object;
  cl_kernel handle;
  clc_program *program;
  const clc_signature *signature; /* the program's, or the binding's */
  clc_binding *binding;           /* or NULL */
  clc_kernel_limits *limits;      /* for each device of the context */
  size_t *offsets;                /* of each parameter in `values`, and of their end */
  size_t values_size;
  unsigned char *sent; /* the values that the driver has, if `is_sent` */
  bool is_sent;
  bool uneven_groups; /* its program may allow them */
  bool shared;        /* other code has its handle, and may set arguments too */
  bool checks;        /* its first parameter, which is bound, is for core/runtime/faults.h */
  clc_range last_range;
};

/* NVIDIA itself refuses the groups that it cannot run. */
static inline size_t clc_kernel_largest_group(const clc_kernel_limits *limits,
                                              const clc_device *device) {
  return device->platform->quirks.understates_groups ? device->max_group_size : limits->group_size;
}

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

/* A launch's command lists the kernel, then these objects, then the bound ones. */
static inline size_t clc_kernel_object_count(const clc_kernel *kernel) {
  return 1 + kernel->signature->count + (kernel->binding ? kernel->binding->bound_count : 0);
}

#define CLC_ARGUMENTS(name, of_kernel)                                                             \
  void *name##_objects[clc_kernel_object_count(of_kernel)];                                        \
  _Alignas(clc_range) unsigned char name##_values[(of_kernel)->values_size];                       \
  clc_arguments name = {of_kernel, name##_objects + 1, name##_values}

static inline void *clc_argument(const clc_arguments *arguments, size_t i) {
  return arguments->values + arguments->kernel->offsets[i];
}

/* Checks the range and the local memory against the device, and issues the launch. */
clc_status clc_kernel_launch(const clc_order *order, const clc_range *given,
                             const clc_arguments *arguments);

/* A new kernel without the parameters that are `chosen`, which keep their `arguments`. Those of
 * them that have an object in `late` stay parameters, and the new kernel keeps that object for
 * them. The others have been through clc_arguments_check. */
clc_status clc_kernel_bind(const clc_arguments *arguments, const bool *chosen, void *const *late,
                           clc_kernel **out);

/* What a bound kernel keeps for parameter i, or NULL if each launch is given it. */
static inline void *clc_kernel_late(const clc_kernel *kernel, size_t i) {
  return kernel->binding ? kernel->binding->late[i] : NULL;
}

/* Checks argument i's context, writes its id, and adds the local memory that it asks for. */
clc_status clc_arguments_check(const clc_arguments *arguments, size_t i, size_t *local_bytes);

/* What kernel.c and bind.c share. `clc_kernel_send` sets parameter i of `kernel` in `handle`. */
clc_status clc_kernel_take_signature(clc_kernel *kernel, const clc_signature *signature);
clc_status clc_kernel_send(cl_kernel handle, const clc_kernel *kernel, size_t i, const void *value,
                           const void *object);
clc_status clc_binding_send(const clc_binding *binding, cl_kernel handle);
void clc_binding_free(clc_binding *binding);

/* Puts "argument 2 (global float4 *pos) " in front of the current error. */
void clc_kernel_blame(const clc_kernel *kernel, size_t i);

/* "global float4 *pos" */
void clc_param_describe(const clc_param *param, char *out, size_t size);
