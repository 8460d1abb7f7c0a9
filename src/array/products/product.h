/* The primitive product(a, b), of stacks of matrices with equal leading axes, and the ways
 * to compute it. If `chunk` is less than the inner axis, the result has a new first axis, with the
 * product over each such stretch; those of narrow floats are floats. */
#pragma once

#include "array/primitives/template.h"

/* An operand, seen with the result's axis (m or n) as the outer one. */
typedef struct {
  const clc_array *stored;
  int64_t offset, outer_stride, inner_stride, batch_strides[CLC_MAX_RANK];
} clc_factor;

/* Where the elements of a convolution's left operand lie; see product_windows.cl. */
typedef struct {
  const clc_array *taps;
  int32_t geometry[16];
  uint32_t reciprocals[8];
} clc_windows;

/* How a kernel shares out the result. Its .cl file follows product.cl, and then those it `needs`.
 */
typedef struct {
  const char *source, *name;
  size_t rows, columns; /* of a tile */
  size_t group;
  bool tile_for_each_item; /* else for each group */
  size_t fill;             /* tiles that keep the device busy */
  struct {
    const char *name;
    size_t value;
  } defines[8];
  const char *needs[3];
  size_t hopper_bytes; /* see eval/kernels.h */
} clc_product_kernel;

typedef struct {
  clc_engine *engine;
  clc_dtype type; /* of the operands */
  size_t m, n, k, batch;
  const clc_windows *windows; /* optional; `a` then has only its order and its batch's strides */
  const clc_product_kernel *kernel; /* optional: the caller's own */

  /* At the launch */
  size_t chunk;
  clc_factor a, b;
  unsigned batch_axes; /* the innermost first */
  int64_t batch_dims[CLC_MAX_RANK];
  const clc_call *call;
} clc_product;

/* product.c: the stretch of the inner axis to take at once. */
size_t clc_product_chunk(const clc_product *p);

/* For a call that has an epilogue. */
clc_status clc_product_launch(const clc_product *p);

/* Defines, for a kernel that reads elements of `type`: IN, their SIZE, FETCH(pointer), the type T
 * of their sums, and NARROW(NAME) for the macros of half.cl. */
void clc_define_factors(clc_text *out, clc_dtype type);

/* Whether neighbours along the inner axis lie closer than along the outer. */
static inline bool clc_factor_is_inner_major(const clc_factor *factor) {
  return llabs(factor->inner_stride) <= llabs(factor->outer_stride);
}

/* The least compute capability with TF32, and with copies that go straight to local memory; and the
 * only one with the wide instruction. */
enum { CLC_PTX_MATRICES = 80, CLC_PTX_HOPPER = 90 };

/* product_nvidia.c: gives how many kernels with the matrix instructions serve, up to two. They have
 * the same tiles, and the best is the first. */
size_t clc_choose_nvidia_products(const clc_product *p, clc_product_kernel *out);

/* blas.c, for a CPU. It reads a view whose rows or columns are consecutive. */
bool clc_blas_takes(const clc_product *p);
bool clc_blas_reads(const clc_array *view);
clc_status clc_blas_multiply(const clc_product *p);
