#include "array/matmul.h"

#include "array/algorithm.h"
#include "array/blas.h"
#include "array/elementwise.h"
#include "array/view.h"
#include "embedded.h"

enum { ROWS = 4 };

static clc_status multiply_here(const clc_product *p) {
  clc_engine *engine = p->out->engine;
  clc_dtype type = p->out->type;
  unsigned width = engine->cpu_shaped ? 8 : 4;
  CLC_TEXT(defines);
  /* Integers are taken as unsigned, where overflow is defined. */
  CLC_TRY(clc_define(&defines, clc_style_of(engine),
                     "#define T %s\n#define LOGICAL %d\n#define ROWS %d\n#define WIDTH %u\n",
                     clc_dtype_is_float(type) ? clc_dtypes[type].name : clc_bits_name(type),
                     type == CLC_BOOL, ROWS, width));
  clc_template code = {clc_embedded_matmul_cl, defines.data, "matmul", NULL};
  size_t items = p->batch * clc_divide_up(p->m, ROWS) * clc_divide_up(p->n, width);
  return CLC_LAUNCH(engine, &code, clc_divide_up(items, engine->group_size), engine->group_size,
                    CLC_ARRAY_ARG(p->a), CLC_ARRAY_ARG(p->b), CLC_ARRAY_ARG(p->out),
                    CLC_INTEGER_ARG(items), CLC_INTEGER_ARG(p->m), CLC_INTEGER_ARG(p->n),
                    CLC_INTEGER_ARG(p->k), CLC_INTEGER_ARG(p->a_step), CLC_INTEGER_ARG(p->b_step));
}

static clc_shape batch_of(const clc_array *array) {
  clc_shape batch = array->shape;
  batch.rank = batch.rank > 2 ? batch.rank - 2 : 0;
  return batch;
}

/* An operand as one matrix, or as one for each of the batch; `*step` says which. */
static clc_status prepare(clc_array *array, clc_dtype type, const clc_shape *batch, size_t *step,
                          clc_array **out) {
  clc_shape own = batch_of(array), whole = *batch;
  size_t matrices = clc_shape_span(&own, 0, own.rank);
  *step = matrices == 1 ? 0 : array->count / matrices;
  if (matrices == 1 || matrices == clc_shape_span(batch, 0, batch->rank))
    return clc_array_dense(array, type, out);
  whole.dims[whole.rank++] = array->shape.dims[own.rank];
  whole.dims[whole.rank++] = array->shape.dims[own.rank + 1];
  CLC_AUTO clc_array *repeated = NULL;
  CLC_TRY(clc_array_broadcast(array, &whole, &repeated));
  return clc_array_dense(repeated, type, out);
}

static clc_status mismatch(const clc_array *a, const clc_array *b, const char *why) {
  return CLC_FAIL("cannot multiply shapes %s and %s: %s", clc_shape_text(&a->shape).text,
                  clc_shape_text(&b->shape).text, why);
}

clc_status clc_array_matmul(clc_array *a, clc_array *b, clc_array **out) {
  unsigned a_rank = a->shape.rank, b_rank = b->shape.rank;
  if (!a_rank || !b_rank) return mismatch(a, b, "use * for a single value");
  clc_product p = {.m = a_rank > 1 ? a->shape.dims[a_rank - 2] : 1,
                   .n = b_rank > 1 ? b->shape.dims[b_rank - 1] : 1,
                   .k = a->shape.dims[a_rank - 1]};
  if (p.k != b->shape.dims[b_rank > 1 ? b_rank - 2 : 0])
    return mismatch(a, b, "the rows of the first are not as long as the columns of the second");
  clc_shape batch = batch_of(a), b_batch = batch_of(b);
  if (clc_shape_broadcast(&batch, &b_batch, &batch))
    return mismatch(a, b, "the axes before the last two do not broadcast");
  clc_shape shape = batch;
  if (a_rank > 1) shape.dims[shape.rank++] = p.m;
  if (b_rank > 1) shape.dims[shape.rank++] = p.n;

  clc_dtype type = clc_dtype_promote(a->type, b->type);
  clc_dtype computed = type == CLC_HALF ? CLC_FLOAT : type;
  if (!a->count || !b->count)
    return clc_array_constant(a->engine, type, &shape, (clc_number){0}, out);
  CLC_AUTO clc_array *left = NULL;
  CLC_AUTO clc_array *right = NULL;
  CLC_AUTO clc_array *result = NULL;
  CLC_TRY(prepare(a, computed, &batch, &p.a_step, &left));
  CLC_TRY(prepare(b, computed, &batch, &p.b_step, &right));
  CLC_TRY(clc_array_create(a->engine, computed, &shape, &result));
  p.a = left, p.b = right, p.out = result;
  p.batch = clc_shape_span(&batch, 0, batch.rank);
  if (!p.b_step) { /* the matrices on the left are the rows of one tall matrix */
    p.m *= p.batch;
    p.batch = 1;
  }
  CLC_TRY(clc_blas_takes(&p) ? clc_blas_multiply(&p) : multiply_here(&p));
  return clc_array_cast(result, type, out);
}
