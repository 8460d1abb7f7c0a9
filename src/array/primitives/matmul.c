/* A matrix product as a graph. With a single row or column it is a sum of products, which the code
 * generator does best, unless OpenBLAS can read the matrix where it lies. Otherwise it is the
 * primitive of product.c, in parts if the inner axis is so long that the result alone would leave
 * the device idle. */
#include "array/primitives/matmul.h"

#include "array/graph/elementwise.h"
#include "array/graph/reduce.h"
#include "array/graph/view.h"
#include "array/primitives/product.h"
#include "array/primitives/table.h"

static clc_shape batch_of(const clc_array *array) {
  clc_shape batch = array->shape;
  batch.rank = batch.rank > 2 ? batch.rank - 2 : 0;
  return batch;
}

static clc_shape with_matrix(clc_shape batch, size_t rows, size_t columns) {
  batch.dims[batch.rank++] = rows;
  batch.dims[batch.rank++] = columns;
  return batch;
}

/* Replaces an operand by a stack of matrices of `type`. */
static clc_status prepare(clc_array **operand, clc_dtype type, const clc_shape *batch, size_t rows,
                          size_t columns) {
  CLC_AUTO clc_array *given = *operand;
  CLC_AUTO clc_array *typed = NULL;
  CLC_AUTO clc_array *matrices = NULL;
  clc_shape own = with_matrix(batch_of(given), rows, columns),
            whole = with_matrix(*batch, rows, columns);
  *operand = NULL;
  CLC_TRY(clc_array_cast(given, type, &typed));
  CLC_TRY(clc_array_reshape(typed, &own, &matrices));
  return clc_array_broadcast(matrices, &whole, operand);
}

/* The single row or column is turned to lie along the other operand's inner axis. */
static clc_status sum_products(clc_array *a, clc_array *b, clc_array **out) {
  unsigned last = a->shape.rank - 1;
  bool is_column = b->shape.dims[last] == 1;
  clc_array *vector = is_column ? b : a;
  clc_shape turned = vector->shape;
  turned.dims[last] = vector->shape.dims[last - 1];
  turned.dims[last - 1] = vector->shape.dims[last];
  CLC_AUTO clc_array *along = NULL;
  CLC_AUTO clc_array *products = NULL;
  CLC_TRY(clc_array_reshape(vector, &turned, &along));
  CLC_TRY(clc_array_apply(CLC_OP_multiply, (clc_array *[]){is_column ? a : b, along}, &products));
  return clc_array_reduce(CLC_REDUCE_sum, products, 1U << (last - !is_column), true, out);
}

/* A longer inner axis is left to the generated sum, which rounds less. */
static bool suits_blas(const clc_product *p, const clc_array *matrix) {
  enum { SHORTEST = 16, LONGEST = 1 << 16, LEAST_ELEMENTS = 1 << 16 };
  bool is_stored =
      matrix->form == CLC_STORED ||
      (matrix->form == CLC_VIEW && matrix->inputs[0]->form == CLC_STORED && clc_blas_reads(matrix));
  return is_stored && p->m * p->n >= SHORTEST && p->k >= SHORTEST && p->k <= LONGEST &&
         p->m * p->n * p->k >= LEAST_ELEMENTS && clc_blas_takes(p);
}

static clc_status multiply(clc_array *a, clc_array *b, const clc_product *sizes, clc_array **out) {
  size_t chunk = a->shape.rank < CLC_MAX_RANK ? clc_product_chunk(sizes) : sizes->k;
  clc_request request = {a->engine, a->type, a->shape, {a, b}, {{(int64_t)chunk}}, NULL};
  clc_array *results[2] = {NULL, NULL};
  clc_status status = clc_array_primitive(&clc_product_primitive, &request, results);
  CLC_AUTO clc_array *parts = results[0];
  CLC_TRY(status);
  if (chunk < sizes->k) return clc_array_reduce(CLC_REDUCE_sum, parts, 1, false, out);
  *out = clc_retain(parts);
  return CLC_OK;
}

static clc_status mismatch(const clc_array *a, const clc_array *b, const char *why) {
  return CLC_FAIL("cannot multiply shapes %s and %s: %s", clc_shape_text(&a->shape).text,
                  clc_shape_text(&b->shape).text, why);
}

clc_status clc_array_matmul(clc_array *a, clc_array *b, clc_array **out) {
  unsigned a_rank = a->shape.rank, b_rank = b->shape.rank;
  if (!a_rank || !b_rank) return mismatch(a, b, "use * for a single value");
  clc_dtype type = clc_dtype_promote(a->type, b->type);
  clc_product p = {a->engine, type, .m = a_rank > 1 ? a->shape.dims[a_rank - 2] : 1,
                   .n = b_rank > 1 ? b->shape.dims[b_rank - 1] : 1, .k = a->shape.dims[a_rank - 1]};
  if (p.k != b->shape.dims[b_rank > 1 ? b_rank - 2 : 0])
    return mismatch(a, b, "the rows of the first are not as long as the columns of the second");
  clc_shape batch = batch_of(a), b_batch = batch_of(b);
  if (clc_shape_broadcast(&batch, &b_batch, &batch))
    return mismatch(a, b, "the axes before the last two do not broadcast");
  clc_shape shape = batch;
  if (a_rank > 1) shape.dims[shape.rank++] = p.m;
  if (b_rank > 1) shape.dims[shape.rank++] = p.n;
  if (!a->count || !b->count)
    return clc_array_constant(a->engine, type, &shape, (clc_number){0}, out);

  p.batch = clc_shape_span(&batch, 0, batch.rank);
  bool has_vector = p.m == 1 || p.n == 1;
  if (type == CLC_HALF && (has_vector || a->engine->cpu_shaped)) p.type = CLC_FLOAT;
  CLC_AUTO clc_array *left = clc_retain(a);
  CLC_AUTO clc_array *right = clc_retain(b);
  CLC_AUTO clc_array *product = NULL;
  CLC_AUTO clc_array *typed = NULL;
  CLC_TRY(prepare(&left, p.type, &batch, p.m, p.k));
  CLC_TRY(prepare(&right, p.type, &batch, p.k, p.n));
  bool sums = has_vector && !suits_blas(&p, p.n == 1 ? left : right);
  CLC_TRY(sums ? sum_products(left, right, &product) : multiply(left, right, &p, &product));
  CLC_TRY(clc_array_cast(product, type, &typed));
  return clc_array_reshape(typed, &shape, out);
}
