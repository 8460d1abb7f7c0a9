#include "array/reduce.h"

#include "array/elementwise.h"
#include "array/graph.h"
#include "array/layout.h"
#include "array/snippet.h"

#include <math.h>

const clc_reduction_info clc_reductions[CLC_REDUCE_code + 1] = {
    [CLC_REDUCE_sum] = {"sum", CLC_OP_add},      [CLC_REDUCE_prod] = {"prod", CLC_OP_multiply},
    [CLC_REDUCE_min] = {"min", CLC_OP_minimum},  [CLC_REDUCE_max] = {"max", CLC_OP_maximum},
    [CLC_REDUCE_mean] = {"mean", CLC_OP_add},    [CLC_REDUCE_argmin] = {"argmin", CLC_OP_lt},
    [CLC_REDUCE_argmax] = {"argmax", CLC_OP_gt}, [CLC_REDUCE_any] = {"any", CLC_OP_maximum},
    [CLC_REDUCE_all] = {"all", CLC_OP_minimum},  [CLC_REDUCE_code] = {"reduce", CLC_OP_CODE},
};

static bool finds_position(clc_reduction reduction) {
  return reduction == CLC_REDUCE_argmin || reduction == CLC_REDUCE_argmax;
}

static clc_dtype result_type(clc_reduction reduction, clc_dtype type) {
  if (finds_position(reduction)) return CLC_LONG;
  if (reduction == CLC_REDUCE_any || reduction == CLC_REDUCE_all) return CLC_BOOL;
  if (reduction == CLC_REDUCE_sum || reduction == CLC_REDUCE_prod) return clc_dtype_of_sum(type);
  return reduction == CLC_REDUCE_mean && !clc_dtype_is_float(type) ? CLC_FLOAT : type;
}

static clc_dtype accumulator_type(clc_reduction reduction, clc_dtype type) {
  /* A mean of narrow integers is summed exactly; one of 64-bit integers might overflow. */
  if (reduction == CLC_REDUCE_mean && clc_dtypes[type].size < 8)
    type = clc_dtype_of_sum(type);
  else if (!finds_position(reduction))
    type = result_type(reduction, type);
  return type == CLC_HALF ? CLC_FLOAT : type;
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

static size_t reduced_count(const clc_array *array, int axis) {
  return axis == CLC_ALL_AXES ? array->count : array->shape.dims[axis];
}

static clc_shape reduced_shape(const clc_shape *shape, int axis, bool keepdims) {
  clc_shape out = {0};
  for (unsigned i = 0; i < shape->rank; i++) {
    bool reduced = axis == CLC_ALL_AXES || i == (unsigned)axis;
    if (!reduced || keepdims) out.dims[out.rank++] = reduced ? 1 : shape->dims[i];
  }
  return out;
}

/* Gives the node a second input: the index that each element would be reported by. */
static clc_status add_indices(clc_array *node, const clc_array *array, int axis) {
  clc_shape all = clc_shape_1d(reduced_count(array, axis) + 1);
  clc_layout layout = axis == CLC_ALL_AXES ? clc_layout_dense(&array->shape) : (clc_layout){0};
  if (axis != CLC_ALL_AXES) layout.strides[axis] = 1;
  layout.offset = 1;
  CLC_AUTO clc_array *positions = NULL;
  CLC_AUTO clc_array *indices = NULL;
  clc_dtype type = all.dims[0] < INT32_MAX ? CLC_INT : CLC_LONG;
  CLC_TRY(clc_node_create(node->engine, CLC_POSITION, type, &all, &positions));
  CLC_TRY(clc_node_view(positions, &array->shape, &layout, &indices));
  clc_node_add_input(node, indices);
  return CLC_OK;
}

static clc_status make_node(clc_reduction reduction, clc_number identity, clc_array *array,
                            int axis, bool keepdims, clc_array **out) {
  clc_shape shape = reduced_shape(&array->shape, axis, keepdims);
  clc_dtype type = result_type(reduction, array->type);
  if (!array->count) {
    if (reduction == CLC_REDUCE_mean) identity.real = NAN;
    return clc_array_constant(array->engine, type, &shape, identity, out);
  }
  CLC_AUTO clc_array *input = NULL;
  CLC_AUTO clc_array *node = NULL;
  CLC_TRY(clc_array_cast(array, accumulator_type(reduction, array->type), &input));
  CLC_TRY(clc_node_create(array->engine, CLC_REDUCED, type, &shape, &node));
  node->op = reduction;
  node->axis = axis;
  node->number = identity;
  if (reduction == CLC_REDUCE_mean) node->divisor = reduced_count(array, axis);
  clc_node_add_input(node, input);
  if (finds_position(reduction)) CLC_TRY(add_indices(node, array, axis));
  *out = clc_retain(node);
  return CLC_OK;
}

/* In two passes, as NumPy does: one would lose all accuracy to a large mean. */
static clc_status spread(clc_array *array, int axis, bool keepdims, bool root, clc_array **out) {
  CLC_AUTO clc_array *values = NULL;
  CLC_AUTO clc_array *mean = NULL;
  CLC_AUTO clc_array *deviation = NULL;
  CLC_AUTO clc_array *squares = NULL;
  CLC_AUTO clc_array *variance = NULL;
  CLC_AUTO clc_array *rooted = NULL;
  CLC_TRY(clc_array_cast(array, clc_dtype_promote(array->type, CLC_FLOAT), &values));
  CLC_TRY(clc_array_reduce(CLC_REDUCE_mean, values, axis, true, &mean));
  CLC_TRY(clc_array_apply(CLC_OP_subtract, (clc_array *[]){values, mean}, &deviation));
  CLC_TRY(clc_array_apply(CLC_OP_square, &deviation, &squares));
  CLC_TRY(clc_array_reduce(CLC_REDUCE_mean, squares, axis, keepdims, &variance));
  if (root) CLC_TRY(clc_array_apply(CLC_OP_sqrt, &variance, &rooted));
  return clc_array_cast(root ? rooted : variance, result_type(CLC_REDUCE_mean, array->type), out);
}

clc_status clc_array_reduce(clc_reduction reduction, clc_array *array, int axis, bool keepdims,
                            clc_array **out) {
  if (reduction == CLC_REDUCE_var || reduction == CLC_REDUCE_std)
    return spread(array, axis, keepdims, reduction == CLC_REDUCE_std, out);
  bool picks =
      finds_position(reduction) || reduction == CLC_REDUCE_min || reduction == CLC_REDUCE_max;
  if (picks && !reduced_count(array, axis))
    return CLC_FAIL("an empty array has no %s; its shape is %s", clc_reductions[reduction].name,
                    clc_shape_text(&array->shape).text);
  clc_number identity =
      identity_of(clc_reductions[reduction].op, accumulator_type(reduction, array->type));
  return make_node(reduction, identity, array, axis, keepdims, out);
}

clc_status clc_array_reduce_with(const char *code, clc_number identity, clc_array *array, int axis,
                                 bool keepdims, clc_array **out) {
  CLC_AUTO clc_array *node = NULL;
  clc_dtype type = accumulator_type(CLC_REDUCE_code, array->type);
  CLC_TRY(make_node(CLC_REDUCE_code, identity, array, axis, keepdims, &node));
  CLC_TRY(clc_snippet_create(array->engine, code, (const char *[]){"a", "b"},
                             (clc_dtype[]){type, type}, 2, type, &node->snippet));
  *out = clc_retain(node);
  return CLC_OK;
}

clc_status clc_array_dot(clc_array *a, clc_array *b, clc_array **out) {
  if (a->shape.rank != 1 || !clc_shape_equal(&a->shape, &b->shape))
    return CLC_FAIL("the shapes %s and %s are not those of two vectors of one length",
                    clc_shape_text(&a->shape).text, clc_shape_text(&b->shape).text);
  CLC_AUTO clc_array *wide = NULL;
  CLC_AUTO clc_array *other = NULL;
  CLC_AUTO clc_array *products = NULL;
  CLC_AUTO clc_array *sum = NULL;
  clc_dtype type = clc_dtype_promote(a->type, b->type);
  CLC_TRY(clc_array_cast(a, accumulator_type(CLC_REDUCE_sum, type), &wide));
  CLC_TRY(clc_array_cast(b, wide->type, &other));
  CLC_TRY(clc_array_apply(CLC_OP_multiply, (clc_array *[]){wide, other}, &products));
  CLC_TRY(clc_array_reduce(CLC_REDUCE_sum, products, CLC_ALL_AXES, false, &sum));
  return clc_array_cast(sum, type, out);
}
