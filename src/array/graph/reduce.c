#include "array/graph/reduce.h"

#include "array/graph/elementwise.h"
#include "array/graph/node.h"
#include "array/graph/view.h"

#include <math.h>

const clc_reduction_info clc_reductions[CLC_REDUCE_code + 1] = {
    [CLC_REDUCE_sum] = {"sum", CLC_OP_add},      [CLC_REDUCE_prod] = {"prod", CLC_OP_multiply},
    [CLC_REDUCE_min] = {"min", CLC_OP_minimum},  [CLC_REDUCE_max] = {"max", CLC_OP_maximum},
    [CLC_REDUCE_argmin] = {"argmin", CLC_OP_lt}, [CLC_REDUCE_argmax] = {"argmax", CLC_OP_gt},
    [CLC_REDUCE_any] = {"any", CLC_OP_maximum},  [CLC_REDUCE_all] = {"all", CLC_OP_minimum},
    [CLC_REDUCE_code] = {"reduce", CLC_OP_CODE},
};

static bool finds_position(clc_reduction reduction) {
  return reduction == CLC_REDUCE_argmin || reduction == CLC_REDUCE_argmax;
}

static clc_dtype result_type(clc_reduction reduction, clc_dtype type) {
  if (finds_position(reduction)) return CLC_LONG;
  if (reduction == CLC_REDUCE_any || reduction == CLC_REDUCE_all) return CLC_BOOL;
  return reduction == CLC_REDUCE_sum || reduction == CLC_REDUCE_prod ? clc_dtype_of_sum(type)
                                                                     : type;
}

static clc_dtype accumulator_type(clc_reduction reduction, clc_dtype type) {
  return clc_dtype_widened(finds_position(reduction) ? type : result_type(reduction, type));
}

static clc_number identity_of(clc_op op, clc_dtype type) {
  bool real = clc_dtype_is_float(type), highest = op == CLC_OP_minimum || op == CLC_OP_lt;
  if (op == CLC_OP_add) return (clc_number){0};
  if (op == CLC_OP_multiply) return real ? (clc_number){.real = 1} : (clc_number){1};
  if (real) return (clc_number){.real = highest ? INFINITY : -INFINITY};
  if (clc_dtypes[type].kind != 'i') return (clc_number){!highest ? 0 : type == CLC_BOOL ? 1 : -1};
  int64_t limit = INT64_MAX >> (64 - 8 * clc_dtypes[type].size);
  return (clc_number){highest ? limit : -limit - 1};
}

static clc_shape reduced_shape(const clc_shape *shape, unsigned axes, bool keepdims) {
  clc_shape out = {0};
  for (unsigned i = 0; i < shape->rank; i++) {
    bool reduced = axes >> i & 1;
    if (!reduced || keepdims) out.dims[out.rank++] = reduced ? 1 : shape->dims[i];
  }
  return out;
}

/* Row-major positions among the reduced axes, from 1. `*length` is how many there are. */
static clc_layout layout_of_indices(const clc_shape *shape, unsigned axes, size_t *length) {
  clc_layout layout = {.offset = 1};
  *length = 1;
  for (unsigned axis = shape->rank; axis--;) {
    if (!(axes >> axis & 1)) continue;
    layout.strides[axis] = (int64_t)*length;
    *length *= shape->dims[axis];
  }
  return layout;
}

static clc_status make_indices(const clc_array *array, unsigned axes, clc_array **out) {
  size_t length = 0;
  clc_layout layout = layout_of_indices(&array->shape, axes, &length);
  clc_shape all = clc_shape_1d(length + 1);
  CLC_AUTO clc_array *positions = NULL;
  CLC_TRY(clc_node_create(array->engine, CLC_POSITION, length + 1 < INT32_MAX ? CLC_INT : CLC_LONG,
                          &all, NULL, 0, &positions));
  positions->index_bound = length;
  return clc_node_view(positions, &array->shape, &layout, out);
}

static clc_status reduce(clc_reduction reduction, struct clc_snippet *code, clc_number identity,
                         clc_array *array, unsigned axes, bool keepdims, clc_array **out) {
  clc_shape shape = reduced_shape(&array->shape, axes, keepdims);
  clc_shape kept = reduced_shape(&array->shape, axes, true);
  clc_dtype type = result_type(reduction, array->type);
  if (!array->count) return clc_array_constant(array->engine, type, &shape, identity, out);

  if (finds_position(reduction) && clc_shape_span(&kept, 0, kept.rank) == array->count)
    return clc_array_constant(array->engine, type, &shape, (clc_number){1}, out);

  CLC_AUTO clc_array *values = NULL;
  CLC_AUTO clc_array *indices = NULL;
  CLC_AUTO clc_array *node = NULL;
  CLC_AUTO clc_array *typed = NULL;
  CLC_TRY(clc_array_cast(array, accumulator_type(reduction, array->type), &values));
  if (finds_position(reduction)) CLC_TRY(make_indices(array, axes, &indices));
  CLC_TRY(clc_node_create(array->engine, CLC_REDUCED, (indices ? indices : values)->type, &kept,
                          (clc_array *[]){values, indices}, indices ? 2 : 1, &node));
  node->op = reduction;
  node->axes = axes & ((1U << kept.rank) - 1);
  node->number = identity;
  node->snippet = clc_retain(code);
  if (indices) node->index_bound = indices->index_bound;
  CLC_TRY(clc_array_cast(node, type, &typed));
  return clc_array_reshape(typed, &shape, out);
}

clc_status clc_array_reduce(clc_reduction reduction, clc_array *array, unsigned axes, bool keepdims,
                            clc_array **out) {
  size_t length = 0;
  layout_of_indices(&array->shape, axes, &length);
  if (!length &&
      (finds_position(reduction) || reduction == CLC_REDUCE_min || reduction == CLC_REDUCE_max))
    return CLC_FAIL("an empty array has no %s; its shape is %s", clc_reductions[reduction].name,
                    clc_shape_text(&array->shape).text);
  clc_number identity =
      identity_of(clc_reductions[reduction].op, accumulator_type(reduction, array->type));
  return reduce(reduction, NULL, identity, array, axes, keepdims, out);
}

clc_status clc_array_reduce_with(struct clc_snippet *code, clc_number identity, clc_array *array,
                                 unsigned axes, bool keepdims, clc_array **out) {
  return reduce(CLC_REDUCE_code, code, identity, array, axes, keepdims, out);
}
