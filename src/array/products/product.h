/* The primitive product(a, b), of stacks of matrices with equal leading axes, and the ways
 * to compute it. If `chunk` is less than the inner axis, the result has a new first axis, with the
 * product over each such stretch; those of halves are floats. */
#pragma once

#include "array/primitives/template.h"

/* An operand, seen with the result's axis (m or n) as the outer one. */
typedef struct {
  const clc_array *stored;
  int64_t offset, outer_stride, inner_stride, batch_strides[CLC_MAX_RANK];
} clc_factor;

typedef struct {
  clc_engine *engine;
  clc_dtype type; /* of the operands */
  size_t m, n, k, batch;

  /* At the launch */
  size_t chunk;
  clc_factor a, b;
  unsigned batch_axes; /* the innermost first */
  int64_t batch_dims[CLC_MAX_RANK];
  const clc_call *call;
} clc_product;

/* How a kernel shares out the result. Its .cl file follows product.cl. */
typedef struct {
  const char *source, *name;
  size_t rows, columns; /* of a tile */
  size_t group;
  bool tile_for_each_item; /* else for each group */
  size_t fill;             /* tiles that keep the device busy */
  char defines[160];
} clc_product_kernel;

/* product.c: the stretch of the inner axis to take at once. */
size_t clc_product_chunk(const clc_product *p);

/* Whether neighbours along the inner axis lie closer than along the outer. */
static inline bool clc_factor_is_inner_major(const clc_factor *factor) {
  return llabs(factor->inner_stride) <= llabs(factor->outer_stride);
}

/* product_nvidia.c: false if the matrix instructions do not serve. */
bool clc_choose_nvidia_product(const clc_product *p, clc_product_kernel *out);

/* blas.c, for a CPU. It reads a view whose rows or columns are consecutive. */
bool clc_blas_takes(const clc_product *p);
bool clc_blas_reads(const clc_array *view);
clc_status clc_blas_multiply(const clc_product *p);
