#include "array/graph/reduce.h"

#include "array/graph/elementwise.h"
#include "array/graph/node.h"
#include "array/graph/operands.h"
#include "array/graph/view.h"

#include <math.h>

static clc_dtype result_type(const clc_operation *operation, clc_dtype type) {
  clc_type_rule rule = operation->type_rule;
  if (rule == CLC_RULE_INDEX) return CLC_LONG;
  return rule == CLC_RULE_LOGICAL ? CLC_BOOL : rule == CLC_RULE_SUM ? clc_dtype_of_sum(type) : type;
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

static clc_status rule(const clc_request *request, clc_array **out) {
  const clc_operation *operation = request->operation;
  const clc_reduction *given = request->attributes;
  clc_array *array = request->inputs[0];
  clc_shape shape = reduced_shape(&array->shape, given->axes, given->keepdims);
  clc_shape kept = reduced_shape(&array->shape, given->axes, true);
  bool finds_index = operation->type_rule == CLC_RULE_INDEX;
  clc_dtype type = result_type(operation, array->type);
  clc_dtype term_type = clc_dtype_widened(finds_index ? array->type : type);
  clc_number identity = given->code ? given->identity : identity_of(operation->op, term_type);
  size_t length = 0;
  layout_of_indices(&array->shape, given->axes, &length);
  if (!length && !given->code && (finds_index || operation->type_rule == CLC_RULE_SAME))
    return CLC_FAIL("an empty array has no %s; its shape is %s", operation->name,
                    clc_shape_text(&array->shape).text);
  if (!array->count || (finds_index && length == 1))
    return clc_array_constant(array->engine, type, &shape,
                              array->count ? (clc_number){1} : identity, out);

  CLC_AUTO clc_array *terms = NULL;
  CLC_AUTO clc_array *indices = NULL;
  CLC_AUTO clc_array *node = NULL;
  CLC_AUTO clc_array *typed = NULL;
  CLC_TRY(clc_array_cast(array, term_type, &terms));
  if (finds_index) CLC_TRY(make_indices(array, given->axes, &indices));
  CLC_TRY(clc_node_create(array->engine, CLC_REDUCED, (indices ? indices : terms)->type, &kept,
                          (clc_array *[]){terms, indices}, indices ? 2 : 1, &node));
  node->operation = operation;
  node->axes = given->axes & ((1U << kept.rank) - 1);
  node->number = identity;
  node->snippet = clc_retain(given->code);
  if (indices) node->index_bound = indices->index_bound;
  CLC_TRY(clc_array_cast(node, type, &typed));
  return clc_array_reshape(typed, &shape, out);
}

static clc_status divide_sum(clc_array *terms, const clc_reduction *how, clc_array *length,
                             clc_array **out) {
  CLC_AUTO clc_array *sum = NULL;
  CLC_TRY(clc_operate_on(&clc_sum_operation, terms, how, &sum));
  return clc_array_apply(CLC_OP_divide, (clc_array *[]){sum, length}, out);
}

clc_status clc_array_mean(clc_array *array, const clc_reduction *how, clc_array **out) {
  size_t count = 0;
  layout_of_indices(&array->shape, how->axes, &count);
  clc_array length = clc_weak_real(array->engine, 0);
  length.type = CLC_LONG, length.number.integer = (int64_t)count;
  clc_array unit = clc_weak_real(array->engine, ldexp(1, 65 - __builtin_clzll(count)));
  CLC_AUTO clc_array *plain = NULL;
  CLC_AUTO clc_array *in_units = NULL;
  CLC_AUTO clc_array *small = NULL;
  CLC_AUTO clc_array *scaled = NULL;
  CLC_AUTO clc_array *is_finite = NULL;
  CLC_TRY(divide_sum(array, how, &length, &plain));
  CLC_TRY(clc_array_apply(CLC_OP_divide, (clc_array *[]){array, &unit}, &in_units));
  CLC_TRY(divide_sum(in_units, how, &length, &small));
  CLC_TRY(clc_array_apply(CLC_OP_multiply, (clc_array *[]){small, &unit}, &scaled));
  CLC_TRY(clc_array_apply(CLC_OP_isfinite, &plain, &is_finite));
  return clc_array_apply(CLC_OP_where, (clc_array *[]){is_finite, plain, scaled}, out);
}

static const clc_attribute attributes[] = {CLC_FIELD(clc_reduction, axes),
                                           CLC_FIELD(clc_reduction, keepdims),
                                           CLC_FIELD(clc_reduction, identity),
                                           CLC_FIELD(clc_reduction, code),
                                           {0}};

#define X(name, type_rule, combine)                                                                \
  const clc_operation clc_##name##_operation = {#name,                                             \
                                                rule,                                              \
                                                attributes,                                        \
                                                sizeof(clc_reduction),                             \
                                                .op = CLC_OP_##combine,                            \
                                                CLC_RULE_##type_rule};
CLC_REDUCTIONS(X)
X(reduce, SAME, CODE)
#undef X
