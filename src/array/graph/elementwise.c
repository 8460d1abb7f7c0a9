#include "array/graph/elementwise.h"

#include "array/graph/node.h"
#include "array/graph/snippet.h"

#include <inttypes.h>
#include <math.h>

enum { MOST_FACTORS = 16 };

/* Operands that the scope owns. */
typedef struct {
  clc_array *items[CLC_MAX_OPERANDS];
} operand_list;

static void release_operands(operand_list *list) {
  for (clc_array **item = list->items; item < list->items + CLC_MAX_OPERANDS && *item; item++)
    clc_release(*item);
}

#define OPERANDS(name) __attribute__((cleanup(release_operands))) operand_list name = {0}

static clc_status combine(clc_op op, clc_dtype type, clc_array *const *operands, unsigned count,
                          clc_array **out) {
  clc_engine *engine = operands[0]->engine;
  clc_shape shape = operands[0]->shape;
  for (unsigned i = 1; i < count; i++)
    if (operands[i]->shape.rank && !clc_shape_equal(&shape, &operands[i]->shape))
      CLC_TRY(clc_shape_broadcast(&shape, &operands[i]->shape, &shape));
  CLC_TRY(clc_engine_supports(engine, type));
  CLC_TRY(clc_node_create(engine, CLC_APPLIED, type, &shape, operands, count, out));
  (*out)->op = op;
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
  if (array->type == type) {
    *out = clc_retain(array);
    return CLC_OK;
  }
  CLC_TRY(combine(CLC_OP_CAST, type, &array, 1, out));
  if (type == CLC_LONG) (*out)->index_bound = array->index_bound;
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
    if (overflows(operands[i], type)) return CLC_LONG;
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

/* A float could not tell apart the integers around a large number such as Lua's 1e8. So this
 * compares with the nearest whole number that gives the same answers, if the type has one. */
static clc_status compare_with_real(clc_op op, clc_array *const *operands, unsigned real_at,
                                    clc_array **out) {
  const clc_array *integers = operands[1 - real_at];
  double real = operands[real_at]->number.real;
  bool rounds_up = (op == CLC_OP_lt || op == CLC_OP_ge) == (real_at == 1);
  double whole = op == CLC_OP_eq || op == CLC_OP_ne ? real : rounds_up ? ceil(real) : floor(real);
  clc_dtype type = integers->type;
  bool fits = type == CLC_ULONG ? whole >= 0 && whole < 0x1p64 && whole == floor(whole)
                                : holds_float(type, whole);
  if (!fits) {
    /* Every element is then on one side of it, as 0 is. */
    bool below = real_at ? whole > 0 : whole < 0, above = real_at ? whole < 0 : whole > 0;
    bool truth =
        op == CLC_OP_ne || (op == CLC_OP_lt || op == CLC_OP_le ? below : op != CLC_OP_eq && above);
    return clc_array_constant(integers->engine, CLC_BOOL, &integers->shape, (clc_number){truth},
                              out);
  }
  clc_array *pair[] = {operands[0], operands[1]};
  CLC_AUTO clc_array *number = NULL;
  clc_number bits = {whole < 0x1p63 ? (int64_t)whole : (int64_t)(uint64_t)whole};
  CLC_TRY(clc_array_constant(integers->engine, type, NULL, bits, &number));
  pair[real_at] = number;
  return clc_array_apply(op, pair, out);
}

/* As in NumPy, the common powers are exact and fast. */
static clc_op special_power(const clc_array *exponent) {
  if (!exponent->weak) return CLC_OP_pow;
  clc_number number = exponent->number;
  double value = clc_dtype_is_float(exponent->type) ? number.real : (double)number.integer;
  if (value == 2) return CLC_OP_square;
  if (value == -1) return CLC_OP_reciprocal;
  if (value >= 1 && value <= MOST_FACTORS && value == floor(value)) return CLC_OP_product_power;
  return value == 0.5 ? CLC_OP_sqrt : CLC_OP_pow;
}

/* Dividing by a power of two gives the same as multiplying by its inverse, which is far quicker. */
static clc_status multiply_if_exact(clc_op *op, clc_array **divisor) {
  CLC_AUTO clc_array *old = clc_retain(*divisor);
  int exponent = 0;
  if (old->form != CLC_CONSTANT || fabs(frexp(old->number.real, &exponent)) != 0.5 ||
      abs(exponent) > (old->type == CLC_HALF ? 12 : 120))
    return CLC_OK;
  CLC_TRY(clc_array_constant(old->engine, old->type, &old->shape,
                             (clc_number){.real = 1 / old->number.real}, divisor));
  clc_release(old);
  *op = CLC_OP_multiply;
  return CLC_OK;
}

clc_status clc_array_apply(clc_op op, clc_array *const *operands, clc_array **out) {
  const clc_op_info *info = &clc_ops[op];
  clc_dtype type = operand_type(info, operands);
  bool compares = info->rule == CLC_RULE_COMPARE;
  for (unsigned i = 0; compares && info->arity == 2 && i < 2; i++) {
    const clc_array *one = operands[i], *other = operands[1 - i];
    if (type == CLC_FLOAT && other->type == CLC_ULONG && clc_dtypes[one->type].kind == 'i')
      return compare_mixed(op, operands, i, out);
    if (one->weak && clc_dtype_is_float(one->type) && !clc_dtype_is_float(other->type))
      return compare_with_real(op, operands, i, out);
  }
  if (!clc_op_code(op, type))
    return CLC_FAIL("%s is not defined for %s", info->name, clc_dtypes[type].name);
  if (op == CLC_OP_pow) op = special_power(operands[1]);

  OPERANDS(typed);
  unsigned count = clc_ops[op].arity;
  for (unsigned i = 0; i < count; i++) {
    bool condition = info->rule == CLC_RULE_SELECT && i == 0;
    CLC_TRY(clc_array_cast(operands[i], condition ? CLC_BOOL : type, &typed.items[i]));
  }
  if (op == CLC_OP_divide) CLC_TRY(multiply_if_exact(&op, &typed.items[1]));
  return combine(op, compares ? CLC_BOOL : type, typed.items, count, out);
}

clc_status clc_array_map(const char *code, const char *const *names, clc_array *const *operands,
                         unsigned count, clc_dtype type, clc_array **out) {
  clc_dtype common = promote(operands, count), types[CLC_MAX_OPERANDS];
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
