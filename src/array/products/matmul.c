/* matmul(a, b), as NumPy's: a list is a row on the left and a column on the right, and the axes
 * before the last two broadcast.
 *
 * With a single row or column, its route is a sum of products, which the code generator does best,
 * unless OpenBLAS can read the matrix where it lies. So is a large product with a very short inner
 * axis. Otherwise it is the primitive of product.c, in parts if the inner axis is so long that the
 * result alone would leave the device idle. */
#include "array/base/thresholds.h"
#include "array/graph/elementwise.h"
#include "array/graph/reduce.h"
#include "array/graph/view.h"
#include "array/host/multiply.h"
#include "array/products/product.h"

#include <math.h>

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

/* An operand as a stack of matrices of `type`. */
static clc_status as_stack(clc_array *given, clc_dtype type, const clc_shape *batch, size_t rows,
                           size_t columns, clc_array **out) {
  CLC_AUTO clc_array *typed = NULL;
  CLC_AUTO clc_array *matrices = NULL;
  clc_shape own = with_matrix(batch_of(given), rows, columns),
            whole = with_matrix(*batch, rows, columns);
  CLC_TRY(clc_array_cast(given, type, &typed));
  CLC_TRY(clc_array_reshape(typed, &own, &matrices));
  return clc_array_broadcast(matrices, &whole, out);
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
  return clc_operate_on(&clc_sum_operation, products,
                        &(clc_reduction){1U << (last - !is_column), true}, out);
}

/* Each result has so few terms that they are written out, and fuse with whatever uses them. Pairs
 * of small matrices are left to their own kernel, which rounds less. */
static bool is_worth_unrolling(const clc_array *node, const clc_product *p,
                               const clc_shape *batch) {
  bool shares_one = node->inputs[0]->count == p->m * p->k || node->inputs[1]->count == p->k * p->n;
  return shares_one && p->k <= CLC_SHORT_AXIS &&
         p->batch * p->m * p->n >= CLC_FEWEST_UNROLLED_PRODUCTS &&
         p->type == clc_dtype_widened(p->type) && batch->rank + 3 <= CLC_MAX_RANK;
}

static clc_status sum_short_products(clc_array *a, clc_array *b, clc_array **out) {
  unsigned last = a->shape.rank - 1;
  clc_shape deep_a = a->shape;
  deep_a.dims[deep_a.rank++] = 1;
  clc_shape deep_b = batch_of(b);
  deep_b.dims[deep_b.rank++] = 1;
  deep_b = with_matrix(deep_b, b->shape.dims[last - 1], b->shape.dims[last]);
  CLC_AUTO clc_array *left = NULL;
  CLC_AUTO clc_array *right = NULL;
  CLC_AUTO clc_array *products = NULL;
  CLC_TRY(clc_array_reshape(a, &deep_a, &left));
  CLC_TRY(clc_array_reshape(b, &deep_b, &right));
  CLC_TRY(clc_array_apply(CLC_OP_multiply, (clc_array *[]){left, right}, &products));
  return clc_operate_on(&clc_sum_operation, products, &(clc_reduction){1U << last, true}, out);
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
  CLC_AUTO clc_array *parts = NULL;
  CLC_TRY(clc_operate(&(clc_request){&clc_product_operation, (clc_array *[]){a, b}, 2, &chunk},
                      &parts));
  if (chunk < sizes->k) return clc_operate_on(&clc_sum_operation, parts, &(clc_reduction){1}, out);
  return CLC_GIVE(out, parts);
}

static clc_status mismatch(const clc_array *a, const clc_array *b, const char *why) {
  return CLC_FAIL("cannot multiply shapes %s and %s: %s", clc_shape_text(&a->shape).text,
                  clc_shape_text(&b->shape).text, why);
}

/* Sets the sizes of the matrices, and the shape of their stack. */
static clc_status measure(clc_array *const *operands, clc_product *p, clc_shape *batch) {
  const clc_array *a = operands[0], *b = operands[1];
  unsigned a_rank = a->shape.rank, b_rank = b->shape.rank;
  if (!a_rank || !b_rank) return mismatch(a, b, "use * for a single value");
  *p = (clc_product){a->engine, clc_dtype_promote(a->type, b->type),
                     .m = a_rank > 1 ? a->shape.dims[a_rank - 2] : 1,
                     .n = b_rank > 1 ? b->shape.dims[b_rank - 1] : 1,
                     .k = a->shape.dims[a_rank - 1]};
  if (p->k != b->shape.dims[b_rank > 1 ? b_rank - 2 : 0])
    return mismatch(a, b, "the rows of the first are not as long as the columns of the second");
  clc_shape a_batch = batch_of(a), b_batch = batch_of(b);
  if (clc_shape_broadcast(&a_batch, &b_batch, batch))
    return mismatch(a, b, "the axes before the last two do not broadcast");
  p->batch = clc_shape_span(batch, 0, batch->rank);
  return CLC_OK;
}

static clc_status rule(const clc_request *request, clc_array **out) {
  clc_array *const *in = request->inputs;
  clc_product p;
  clc_shape shape;
  size_t count = 0;
  CLC_TRY(measure(in, &p, &shape));
  if (in[0]->shape.rank > 1) shape.dims[shape.rank++] = p.m;
  if (in[1]->shape.rank > 1) shape.dims[shape.rank++] = p.n;
  if (!p.k) return clc_array_constant(p.engine, p.type, &shape, (clc_number){0}, out);
  CLC_TRY(clc_shape_count(&shape, &count));
  /* Only a sum of products may never be stored. */
  if (p.m > 1 && p.n > 1)
    CLC_TRY(clc_storage_check_size(p.engine->context, count * clc_dtypes[p.type].size));
  return clc_add_nodes(request, &(clc_result){p.type, shape}, out);
}

static clc_status route(const clc_array *node, clc_array **out) {
  clc_product p;
  clc_shape batch;
  CLC_TRY(measure(node->inputs, &p, &batch));
  bool has_vector = p.m == 1 || p.n == 1;
  /* Narrow floats have kernels of their own only on a GPU. */
  if (has_vector || p.engine->cpu_shaped) p.type = clc_dtype_widened(p.type);
  CLC_AUTO clc_array *left = NULL;
  CLC_AUTO clc_array *right = NULL;
  CLC_AUTO clc_array *product = NULL;
  CLC_TRY(as_stack(node->inputs[0], p.type, &batch, p.m, p.k, &left));
  CLC_TRY(as_stack(node->inputs[1], p.type, &batch, p.k, p.n, &right));
  bool sums = has_vector && !suits_blas(&p, p.n == 1 ? left : right);
  CLC_TRY(sums                                   ? sum_products(left, right, &product)
          : is_worth_unrolling(node, &p, &batch) ? sum_short_products(left, right, &product)
                                                 : multiply(left, right, &p, &product));
  return clc_array_cast(product, node->type, out);
}

static clc_status compute(const clc_host_call *call) {
  clc_product p;
  clc_shape batch;
  CLC_TRY(measure(call->inputs, &p, &batch));
  return clc_multiply_on_host(call, &batch, p.m, p.n, p.k);
}

static double host_work(const clc_array *node) {
  const clc_array *a = node->inputs[0], *b = node->inputs[1];
  /* On the device, it fuses with what uses it. */
  if (node->count >= CLC_MIDDLING_ELEMENTS && a->shape.dims[a->shape.rank - 1] <= CLC_SHORT_AXIS)
    return INFINITY;
  double terms = (double)node->count * (double)a->shape.dims[a->shape.rank - 1];
  double elements = (double)(node->count + a->count + b->count);
  bool is_narrow = clc_dtypes[a->type].narrow_code || clc_dtypes[b->type].narrow_code;
  return elements * (is_narrow ? CLC_HOST_SCALAR_COST : 1) + terms *
                                                                 (node->type == CLC_FLOAT    ? 1
                                                                  : node->type == CLC_DOUBLE ? 2
                                                                                             : 8) /
                                                                 CLC_HOST_PRODUCT_RATE;
}

const clc_operation clc_matmul_operation = {"matmul", rule, .route = route, .compute = compute,
                                            .host_work = host_work};
