#include "array/host/multiply.h"

#include "array/base/sizes.h"
#include "array/graph/operands.h"

/* Terms that one lane adds up in turn. More has less overhead, but the error grows. */
enum { RUN = 256, DOT_RUN = 16 * RUN, SHORTEST_DOT = 32, FEW_ROWS = 2 };

clc_status clc_begin_product(const clc_host_call *call, clc_array **out) {
  const clc_array *node = call->node;
  clc_dtype type = clc_multiplied_type(node->type);
  return type == node->type ? CLC_OK
                            : clc_array_create_on_host(node->engine, type, &node->shape, out);
}

clc_status clc_end_product(const clc_host_call *call, clc_array *wide) {
  if (!wide) return CLC_OK;
  CLC_AUTO clc_array *typed = NULL;
  clc_layout dense = clc_layout_dense(&wide->shape);
  CLC_TRY(clc_array_cast(wide, call->node->type, &typed));
  return clc_write_on_host(typed, call->results[0], &dense);
}

/* A stack of matrices, with a stride for each axis of the batch. */
typedef struct {
  clc_array *copy;
  const char *data;
  int64_t strides[CLC_MAX_RANK], row, column;
} operand;

static void release_operand(operand *self) {
  clc_release(self->copy);
}

static void describe(operand *self, const clc_array *array, bool is_left, const clc_shape *batch) {
  clc_number room;
  clc_source source = clc_source_of(array, &room);
  const int64_t *strides = source.layout.strides;
  unsigned rank = array->shape.rank;
  bool has_elements = source.data && source.data != (const char *)&room;
  self->data = has_elements ? source.data + source.layout.offset * source.size : NULL;
  self->row = rank > 1 ? strides[rank - 2] : is_left ? 0 : strides[0];
  self->column = rank > 1 || is_left ? strides[rank - 1] : 0;
  for (unsigned back = 1; back <= batch->rank; back++)
    self->strides[batch->rank - back] =
        back + 2 <= rank && array->shape.dims[rank - 2 - back] > 1 ? strides[rank - 2 - back] : 0;
}

static clc_status pack(operand *self, clc_array *array, clc_dtype type, bool is_left,
                       const clc_shape *batch) {
  if (self->copy) return CLC_OK;
  CLC_TRY(clc_copy_on_host(array, type, &self->copy));
  describe(self, self->copy, is_left, batch);
  return CLC_OK;
}

static void multiply(clc_dtype type, clc_host_product p, bool has_dots) {
  const clc_typed_loops *loops = clc_host_loops(type);
  int64_t size = clc_dtypes[type].size, run = has_dots ? DOT_RUN : RUN;
  for (size_t left = p.k;; p.adds = true) {
    p.k = clc_at_most(left, (size_t)run);
    (has_dots ? loops->multiply_dots : loops->multiply_rows)(&p);
    if (!(left -= p.k)) return;
    p.a = (const char *)p.a + run * p.a_column * size;
    p.b = (const char *)p.b + run * p.b_row * size;
  }
}

clc_status clc_multiply_on_host(const clc_host_call *call, const clc_shape *batch, size_t m,
                                size_t n, size_t k) {
  clc_dtype type = clc_multiplied_type(call->node->type);
  clc_array *const *in = call->inputs;
  __attribute__((cleanup(release_operand))) operand a = {0}, b = {0};
  describe(&a, in[0], true, batch);
  describe(&b, in[1], false, batch);
  if (!a.data || in[0]->type != type) CLC_TRY(pack(&a, in[0], type, true, batch));
  if (!b.data || in[1]->type != type) CLC_TRY(pack(&b, in[1], type, false, batch));

  /* A matrix with consecutive columns, times one column, is the transpose of a row's product. */
  bool is_turned = n == 1 && m > 1 && a.row == 1;
  bool has_dots = !is_turned && k >= SHORTEST_DOT && (n == 1 || (b.row == 1 && m <= FEW_ROWS));
  if (has_dots && a.column != 1) CLC_TRY(pack(&a, in[0], type, true, batch));
  if (has_dots ? b.row != 1 : n > 1 && b.column != 1) CLC_TRY(pack(&b, in[1], type, false, batch));

  CLC_AUTO clc_array *wide = NULL;
  CLC_TRY(clc_begin_product(call, &wide));
  char *out = wide ? wide->host->data : call->results[0];
  int64_t size = clc_dtypes[type].size;
  const char *left = a.data, *right = b.data;
  size_t index[CLC_MAX_RANK] = {0};
  for (size_t i = 0, count = clc_shape_span(batch, 0, batch->rank); i < count; i++) {
    for (unsigned axis = batch->rank; i && axis--;) {
      bool wraps = ++index[axis] == batch->dims[axis];
      int64_t steps = wraps ? 1 - (int64_t)batch->dims[axis] : 1;
      left += steps * a.strides[axis] * size;
      right += steps * b.strides[axis] * size;
      if (!wraps) break;
      index[axis] = 0;
    }
    char *to = out + i * m * n * (size_t)size;
    multiply(type,
             is_turned
                 ? (clc_host_product){1, m, k, right, left, to, 0, b.row, a.column, 1}
                 : (clc_host_product){m, n, k, left, right, to, a.row, a.column, b.row, b.column},
             has_dots);
  }
  return clc_end_product(call, wide);
}
