#include "array/elementwise.h"

#include "array/assign.h"
#include "array/graph.h"
#include "array/snippet.h"

#include <inttypes.h>

/* Operands that the scope owns. */
typedef struct {
  clc_array *items[CLC_MAX_INPUTS];
} operand_list;

static void release_operands(operand_list *list) {
  for (clc_array **item = list->items; item < list->items + CLC_MAX_INPUTS && *item; item++)
    clc_release(*item);
}

#define OPERANDS(name) __attribute__((cleanup(release_operands))) operand_list name = {0}

static clc_status combine(clc_op op, clc_dtype type, clc_array *const *operands, unsigned count,
                          clc_array **out) {
  clc_engine *engine = operands[0]->engine;
  clc_shape shape = operands[0]->shape;
  for (unsigned i = 1; i < count; i++) {
    if (operands[i]->engine != engine) return CLC_FAIL("the arrays belong to different contexts");
    CLC_TRY(clc_shape_broadcast(&shape, &operands[i]->shape, &shape));
  }
  CLC_TRY(clc_engine_supports(engine, type));
  CLC_TRY(clc_node_create(engine, CLC_APPLIED, type, &shape, out));
  (*out)->op = op;
  for (unsigned i = 0; i < count; i++)
    clc_node_add_input(*out, operands[i]);
  return CLC_OK;
}

/* Whether an integer type has this very value. */
static bool holds_float(clc_dtype type, double real) {
  bool whole = real >= -0x1p63 && real < 0x1p63 && real == (double)(int64_t)real;
  return whole && clc_number_fits(type, (int64_t)real) && (type != CLC_ULONG || real >= 0);
}

static clc_status type_number(const clc_array *weak, clc_dtype type, clc_array **out) {
  clc_number number = weak->number;
  bool real = clc_dtype_is_float(weak->type);
  if (type == CLC_BOOL)
    number.integer = real ? number.real != 0 : number.integer != 0;
  else if (clc_dtype_is_float(type))
    number.real = real ? number.real : (double)number.integer;
  else if (real && !holds_float(type, number.real))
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
  if (array->type != type) return combine(CLC_OP_CAST, type, &array, 1, out);
  *out = clc_retain(array);
  return CLC_OK;
}

clc_status clc_array_assignable(clc_array *value, clc_dtype type, clc_array **out) {
  bool truncates = clc_dtype_is_float(value->type) && !clc_dtype_is_float(type);
  if (truncates && !(value->weak && holds_float(type, value->number.real)))
    return CLC_FAIL("cannot assign floats into an array of %s; round them, or use astype",
                    clc_dtypes[type].name);
  return clc_array_cast(value, type, out);
}

/* A Lua number changes the type only if it is of a higher kind than all the arrays. */
static clc_dtype promote(clc_array *const *operands, unsigned count) {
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

static bool overflows(const clc_array *operand, clc_dtype type) {
  return operand->weak && !clc_dtype_is_float(type) &&
         !clc_number_fits(type, operand->number.integer);
}

/* The type that the operands are converted to. */
static clc_dtype operand_type(const clc_op_info *info, clc_array *const *operands) {
  if (info->rule == CLC_RULE_LOGICAL) return CLC_BOOL;
  if (info->rule == CLC_RULE_SELECT) return promote(operands + 1, info->arity - 1);
  clc_dtype type = promote(operands, info->arity);
  if (info->rule == CLC_RULE_NUMERIC && type == CLC_BOOL) return CLC_CHAR;
  if (info->rule == CLC_RULE_RATIO && !clc_dtype_is_float(type)) return CLC_FLOAT;
  if (info->rule == CLC_RULE_MATH) return clc_dtype_promote(type, CLC_HALF);
  for (unsigned i = 0; info->rule == CLC_RULE_COMPARE && info->arity == 2 && i < 2; i++) {
    const clc_array *number = operands[i], *other = operands[1 - i];
    if (overflows(number, type)) return CLC_LONG;
    /* Lua's 1e8 is a float, and float could not tell the integers around it apart. */
    if (number->weak && clc_dtype_is_float(number->type) && !clc_dtype_is_float(other->type) &&
        holds_float(other->type, number->number.real))
      return other->type;
  }
  return type;
}

/* No type holds both a ulong and a signed integer, so the sign decides first. */
static clc_status compare_mixed(clc_op op, clc_array *const *operands, unsigned signed_at,
                                clc_array **out) {
  clc_array *value = operands[signed_at], *pair[] = {operands[0], operands[1]};
  bool if_less = op == CLC_OP_lt || op == CLC_OP_le, if_more = op == CLC_OP_gt || op == CLC_OP_ge;
  clc_number if_negative = {op == CLC_OP_ne || (signed_at ? if_more : if_less)};
  CLC_AUTO clc_array *bits = NULL;
  OPERANDS(choice);
  CLC_TRY(clc_array_cast(value, CLC_ULONG, &bits));
  pair[signed_at] = bits;
  CLC_TRY(clc_array_apply(CLC_OP_signbit, &value, &choice.items[0]));
  CLC_TRY(clc_array_constant(value->engine, CLC_BOOL, NULL, if_negative, &choice.items[1]));
  CLC_TRY(clc_array_apply(op, pair, &choice.items[2]));
  return clc_array_apply(CLC_OP_where, choice.items, out);
}

/* As in NumPy, the common powers are exact and fast. */
static clc_op special_power(const clc_array *exponent) {
  if (!exponent->weak) return CLC_OP_pow;
  clc_number number = exponent->number;
  double value = clc_dtype_is_float(exponent->type) ? number.real : (double)number.integer;
  if (value == 2) return CLC_OP_square;
  return value == 0.5 ? CLC_OP_sqrt : CLC_OP_pow;
}

clc_status clc_array_apply(clc_op op, clc_array *const *operands, clc_array **out) {
  const clc_op_info *info = &clc_ops[op];
  clc_dtype type = operand_type(info, operands);
  bool compares = info->rule == CLC_RULE_COMPARE;
  for (unsigned i = 0; compares && info->arity == 2 && i < 2; i++)
    if (type == CLC_FLOAT && operands[1 - i]->type == CLC_ULONG &&
        clc_dtypes[operands[i]->type].kind == 'i')
      return compare_mixed(op, operands, i, out);
  if (!clc_op_code(op, type))
    return CLC_FAIL("%s is not defined for %s", info->name, clc_dtypes[type].name);
  if (op == CLC_OP_pow) op = special_power(operands[1]);

  OPERANDS(typed);
  unsigned count = clc_ops[op].arity;
  for (unsigned i = 0; i < count; i++) {
    bool condition = info->rule == CLC_RULE_SELECT && i == 0;
    CLC_TRY(clc_array_cast(operands[i], condition ? CLC_BOOL : type, &typed.items[i]));
  }
  return combine(op, compares ? CLC_BOOL : type, typed.items, count, out);
}

clc_status clc_array_map(const char *code, const char *const *names, clc_array *const *operands,
                         unsigned count, clc_dtype type, clc_array **out) {
  clc_dtype common = promote(operands, count), types[CLC_MAX_INPUTS];
  if (type == CLC_NO_DTYPE) type = common;
  OPERANDS(typed);
  for (unsigned i = 0; i < count; i++) {
    types[i] = operands[i]->weak && !overflows(operands[i], common) ? common : operands[i]->type;
    CLC_TRY(clc_array_cast(operands[i], types[i], &typed.items[i]));
  }
  CLC_AUTO clc_array *result = NULL;
  CLC_TRY(combine(CLC_OP_CODE, type, typed.items, count, &result));
  CLC_TRY(clc_snippet_create(result->engine, code, names, types, count, type, &result->snippet));
  *out = clc_retain(result);
  return CLC_OK;
}
