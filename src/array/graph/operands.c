#include "array/graph/operands.h"

#include "array/graph/node.h"

#include <inttypes.h>

clc_dtype clc_common_type(clc_array *const *operands, unsigned count) {
  clc_dtype type = CLC_BOOL;
  for (unsigned i = 0; i < count; i++)
    if (!operands[i]->weak) type = clc_dtype_promote(type, operands[i]->type);
  for (unsigned i = 0; i < count; i++) {
    if (!operands[i]->weak || clc_dtype_is_float(type)) continue;
    if (clc_dtype_is_float(operands[i]->type))
      type = CLC_FLOAT;
    else if (type == CLC_BOOL)
      type = CLC_LONG;
  }
  return type;
}

clc_status clc_check_signs(clc_array *const *operands, unsigned count) {
  int64_t negative = 0;
  bool has_ulong = false;
  for (clc_array *const *at = operands; at < operands + count; at++) {
    has_ulong |= (*at)->type == CLC_ULONG;
    if ((*at)->weak && (*at)->type == CLC_LONG && (*at)->number.integer < 0)
      negative = (*at)->number.integer;
  }
  if (!has_ulong || !negative) return CLC_OK;
  return CLC_FAIL("%" PRId64
                  " beside an array of ulong is ambiguous: for the negative number, write "
                  "%" PRId64 ".0 or convert the array with astype \"long\"; for %" PRIu64
                  ", write A.array(%" PRId64 ", \"ulong\")",
                  negative, negative, (uint64_t)negative, negative);
}

clc_status clc_node_apply(const clc_operation *operation, clc_dtype type,
                          clc_array *const *operands, unsigned count, clc_array **out) {
  clc_engine *engine = operands[0]->engine;
  clc_shape shape = operands[0]->shape;
  for (unsigned i = 1; i < count; i++)
    if (operands[i]->shape.rank && !clc_shape_equal(&shape, &operands[i]->shape))
      CLC_TRY(clc_shape_broadcast(&shape, &operands[i]->shape, &shape));
  CLC_TRY(clc_engine_supports(engine, type));
  CLC_TRY(clc_node_create(engine, CLC_APPLIED, type, &shape, operands, count, out));
  (*out)->operation = operation;
  return CLC_OK;
}

static clc_status type_number(const clc_array *weak, clc_dtype type, clc_array **out) {
  clc_number number = weak->number;
  bool real = clc_dtype_is_float(weak->type);
  if (type == CLC_BOOL)
    number.integer = real ? number.real != 0 : number.integer != 0;
  else if (type == CLC_FLOAT && !real)
    number.real = (float)number.integer; /* through double, it would round twice */
  else if (clc_dtype_is_float(type))
    number.real = real ? number.real : (double)number.integer;
  else if (real && !clc_dtype_holds(type, number.real))
    return CLC_FAIL("the float %.14g does not fit an array of %s", number.real,
                    clc_dtypes[type].name);
  else if (real)
    number.integer = (int64_t)number.real;
  else if (!clc_number_fits(type, number.integer))
    return CLC_FAIL("the number %" PRId64 " is out of range for an array of %s", number.integer,
                    clc_dtypes[type].name);
  return clc_array_constant(weak->engine, type, NULL, number, out);
}

clc_status clc_array_cast(clc_array *array, clc_dtype type, clc_array **out) {
  if (array->weak) return type_number(array, type, out);
  if (array->type == type) return CLC_GIVE(out, array);
  CLC_TRY(clc_node_apply(&clc_cast_operation, type, &array, 1, out));
  if (type == CLC_LONG) (*out)->index_bound = array->index_bound;
  return CLC_OK;
}

clc_status clc_array_assignable(clc_array *value, clc_dtype type, clc_array **out) {
  bool truncates = clc_dtype_is_float(value->type) && !clc_dtype_is_float(type);
  if (truncates && !(value->weak && clc_dtype_holds(type, value->number.real)))
    return CLC_FAIL("cannot assign floats into an array of %s; round them, or use astype",
                    clc_dtypes[type].name);
  return clc_array_cast(value, type, out);
}

static clc_status cast_rule(const clc_request *request, clc_array **out) {
  return clc_array_cast(request->inputs[0], *(const clc_dtype *)request->attributes, out);
}

const clc_operation clc_cast_operation = {"cast", cast_rule, CLC_ATTRIBUTE(clc_dtype, type),
                                          .op = CLC_OP_CAST};
