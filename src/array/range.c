#include "array/range.h"

#include "array/elementwise.h"
#include "array/graph.h"

#include <math.h>

/* Builds an expression in a run of calls that needs one check at its end. */
typedef struct {
  clc_engine *engine;
  clc_status status;
  size_t count;
  clc_array *made[24];
} builder;

static clc_array *constant(builder *b, clc_dtype type, clc_number number) {
  clc_array **out = &b->made[b->count++];
  if (!b->status) b->status = clc_array_constant(b->engine, type, NULL, number, out);
  return *out;
}

static clc_array *integer(builder *b, int64_t value) {
  return constant(b, CLC_LONG, (clc_number){value});
}

static clc_array *real(builder *b, clc_dtype type, double value) {
  return constant(b, type, (clc_number){.real = value});
}

static clc_array *positions(builder *b, clc_shape shape) {
  clc_array **out = &b->made[b->count++];
  if (!b->status) b->status = clc_array_positions(b->engine, &shape, out);
  return *out;
}

static clc_array *apply(builder *b, clc_op op, clc_array *const *operands) {
  clc_array **out = &b->made[b->count++];
  if (!b->status) b->status = clc_array_apply(op, operands, out);
  return *out;
}

#define APPLY(b, op, ...) apply(b, CLC_OP_##op, (clc_array *[]){__VA_ARGS__})

static clc_status finish(builder *b, clc_array *result, clc_dtype type, clc_array **out) {
  if (!b->status) b->status = clc_array_cast(result, type, out);
  while (b->count)
    clc_release(b->made[--b->count]);
  return b->status;
}

clc_status clc_array_range(clc_engine *engine, int64_t from, int64_t step, size_t count,
                           clc_array **out) {
  builder b = {.engine = engine};
  clc_array *steps = positions(&b, clc_shape_1d(count));
  steps = APPLY(&b, multiply, steps, integer(&b, step));
  return finish(&b, APPLY(&b, add, steps, integer(&b, from)), CLC_LONG, out);
}

/* NumPy computes in double and then rounds. Float comes as close by counting from the element
 * nearest to zero, with the step in two parts. */
static clc_array *spaced_floats(builder *b, clc_array *index, double from, double step) {
  double origin = step ? fmin(fmax(round(-from / step), 0), (double)index->count - 1) : 0;
  double high = (float)step;
  index = APPLY(b, subtract, index, integer(b, (int64_t)origin));
  clc_array *low = real(b, CLC_FLOAT, step - high);
  low = APPLY(b, fma, index, low, real(b, CLC_FLOAT, from + origin * step));
  return APPLY(b, fma, index, real(b, CLC_FLOAT, high), low);
}

clc_status clc_array_spaced(clc_engine *engine, clc_dtype type, double from, double step,
                            double last, size_t count, clc_array **out) {
  builder b = {.engine = engine};
  clc_array *index = positions(&b, clc_shape_1d(count)), *values = NULL;
  CLC_TRY(b.status);
  if (type == CLC_DOUBLE) {
    values = APPLY(&b, multiply, index, real(&b, type, step));
    values = APPLY(&b, add, values, real(&b, type, from));
  } else {
    values = spaced_floats(&b, index, from, step);
  }
  clc_array *at_start = APPLY(&b, eq, index, integer(&b, 0));
  values = APPLY(&b, where, at_start, real(&b, type, from), values);
  clc_array *at_end = APPLY(&b, eq, index, integer(&b, (int64_t)count - 1));
  return finish(&b, APPLY(&b, where, at_end, real(&b, type, last), values), type, out);
}

clc_status clc_array_eye(clc_engine *engine, size_t size, clc_array **out) {
  builder b = {.engine = engine};
  clc_array *rows = positions(&b, (clc_shape){2, {size, 1}});
  return finish(&b, APPLY(&b, eq, rows, positions(&b, clc_shape_1d(size))), CLC_BOOL, out);
}
