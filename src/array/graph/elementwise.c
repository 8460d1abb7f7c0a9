#include "array/graph/elementwise.h"

#include "array/graph/mixed.h"
#include "array/graph/node.h"
#include "array/graph/plain_code.h"
#include "array/graph/snippet.h"

#include <float.h>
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
  else if (type == CLC_FLOAT && !real)
    number.real = (float)number.integer; /* through double, it would round twice */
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
static bool has_exact_inverse(const clc_array *divisor, clc_dtype type) {
  if (divisor->form != CLC_CONSTANT) return false;
  bool real = clc_dtype_is_float(divisor->type);
  int exponent = 0;
  double fraction = frexp(real ? divisor->number.real : (double)divisor->number.integer, &exponent);
  return (real || (divisor->weak && !clc_rounds_integer(divisor, type))) && fabs(fraction) == 0.5 &&
         abs(exponent) <= clc_dtype_max_exponent(type == CLC_DOUBLE ? CLC_FLOAT : type) - 3;
}

static clc_status multiply_if_exact(clc_op *op, clc_array **divisor) {
  CLC_AUTO clc_array *old = clc_retain(*divisor);
  if (!has_exact_inverse(old, old->type)) return CLC_OK;
  CLC_TRY(clc_array_constant(old->engine, old->type, &old->shape,
                             (clc_number){.real = 1 / old->number.real}, divisor));
  clc_release(old);
  *op = CLC_OP_multiply;
  return CLC_OK;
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

/* Whether an op takes a negative number and the ulong with its bits alike. */
static bool ignores_signs(clc_op op) {
  return op <= CLC_OP_multiply || (op >= CLC_OP_bitwise_and && op <= CLC_OP_logical_not) ||
         op == CLC_OP_eq || op == CLC_OP_ne || op == CLC_OP_where;
}

static clc_array weak_real(clc_engine *engine, double value) {
  return (clc_array){.engine = engine,
                     .type = CLC_DOUBLE,
                     .count = 1,
                     .form = CLC_CONSTANT,
                     .weak = true,
                     .number = {.real = value}};
}

static bool is_lua_float(const clc_array *operand) {
  return operand->weak && clc_dtype_is_float(operand->type);
}

/* See mixed.h. */
static bool is_mixed(clc_op op, clc_dtype type, clc_array *const *operands,
                     clc_array *const *rests) {
  if (!clc_dtype_is_float(type)) return false;
  bool rounds = false, has_integers = false, has_rest = false;
  for (unsigned i = 0; i < clc_ops[op].arity; i++) {
    const clc_array *operand = operands[i];
    rounds |= clc_rounds_integer(operand, type);
    has_integers |= !operand->weak && !clc_dtype_is_float(operand->type);
    has_rest |= (rests && rests[i]) ||
                (is_lua_float(operand) && (float)operand->number.real != operand->number.real);
  }
  if (!rounds && !(has_integers && has_rest && type == CLC_FLOAT)) return false;
  if (op == CLC_OP_divide && has_exact_inverse(operands[1], type)) return false;
  return clc_op_needs_exact_operands(op) && (rounds || clc_op_cancels(op));
}

/* A factor beyond the range of float may still give a product inside it. Its power of two is
 * applied last. */
static clc_status apply_scaled(clc_op op, clc_array *const *operands, unsigned at,
                               clc_array **out) {
  int power = 0;
  clc_engine *engine = operands[at]->engine;
  clc_array fraction = weak_real(engine, frexp(operands[at]->number.real, &power));
  clc_array exponent = weak_real(engine, op == CLC_OP_divide && at ? -power : power);
  clc_array *pair[] = {operands[0], operands[1]};
  pair[at] = &fraction;
  CLC_AUTO clc_array *unscaled = NULL;
  CLC_TRY(clc_array_apply(op, pair, &unscaled));
  return clc_array_apply(CLC_OP_ldexp, (clc_array *[]){unscaled, &exponent}, out);
}

/* Appends a rest for each float operand, if any has one. A Lua float always has, so that its value
 * does not choose the kernel. */
static clc_status add_rests(clc_array *const *operands, clc_array *const *rests,
                            operand_list *typed, unsigned *count) {
  unsigned arity = *count;
  bool is_wanted = false;
  for (unsigned i = 0; i < arity; i++)
    is_wanted |= is_lua_float(operands[i]) || (rests && rests[i]);
  for (unsigned i = 0; is_wanted && i < arity; i++) {
    if (!clc_dtype_is_float(typed->items[i]->type)) continue;
    clc_array **rest = &typed->items[(*count)++];
    clc_number bits = {0};
    if (is_lua_float(operands[i])) bits = clc_rest_of(CLC_DOUBLE, operands[i]->number);
    if (rests && rests[i])
      *rest = clc_retain(rests[i]);
    else
      CLC_TRY(clc_array_constant(operands[i]->engine, CLC_ULONG, NULL, bits, rest));
  }
  return CLC_OK;
}

static clc_status apply_mixed(clc_op op, clc_dtype type, clc_array *const *operands,
                              clc_array *const *rests, clc_array **out) {
  clc_dtype real = type == CLC_DOUBLE ? CLC_DOUBLE : CLC_FLOAT;
  unsigned count = clc_ops[op].arity;
  OPERANDS(typed);
  for (unsigned i = 0; i < count; i++) {
    clc_array *operand = operands[i];
    double size = is_lua_float(operand) && type == CLC_FLOAT ? fabs(operand->number.real) : 0;
    if ((op == CLC_OP_multiply || op == CLC_OP_divide) && size > 0 && isfinite(size) &&
        (size < FLT_MIN || size > FLT_MAX))
      return apply_scaled(op, operands, i, out);
    bool stays =
        operand->weak ? clc_rounds_integer(operand, real) : !clc_dtype_is_float(operand->type);
    CLC_TRY(clc_array_cast(operand, stays ? operand->type : real, &typed.items[i]));
  }
  if (type == CLC_FLOAT && op != CLC_OP_pow && op != CLC_OP_product_power)
    CLC_TRY(add_rests(operands, rests, &typed, &count));
  if (clc_ops[op].rule == CLC_RULE_COMPARE) return combine(op, CLC_BOOL, typed.items, count, out);
  CLC_AUTO clc_array *result = NULL;
  CLC_TRY(combine(op, real, typed.items, count, &result));
  return clc_array_cast(result, type, out);
}

static clc_status apply_plain(clc_op op, clc_dtype type, clc_array *const *operands,
                              clc_array **out) {
  const clc_op_info *info = &clc_ops[op];
  OPERANDS(typed);
  for (unsigned i = 0; i < info->arity; i++) {
    bool condition = info->rule == CLC_RULE_SELECT && i == 0;
    CLC_TRY(clc_array_cast(operands[i], condition ? CLC_BOOL : type, &typed.items[i]));
  }
  if (op == CLC_OP_divide) CLC_TRY(multiply_if_exact(&op, &typed.items[1]));
  return combine(op, info->rule == CLC_RULE_COMPARE ? CLC_BOOL : type, typed.items, info->arity,
                 out);
}

clc_status clc_array_apply_as(clc_op op, clc_dtype type, clc_array *const *operands,
                              clc_array *const *rests, clc_array **out) {
  const clc_op_info *info = &clc_ops[op];
  if (!ignores_signs(op)) CLC_TRY(clc_check_signs(operands, info->arity));
  if (type == CLC_NO_DTYPE) type = operand_type(info, operands);
  for (unsigned i = 0; info->rule == CLC_RULE_COMPARE && info->arity == 2 && i < 2; i++) {
    const clc_array *one = operands[i], *other = operands[1 - i];
    if (type == CLC_FLOAT && other->type == CLC_ULONG && clc_dtypes[one->type].kind == 'i')
      return compare_mixed(op, operands, i, out);
    if (is_lua_float(one) && !clc_dtype_is_float(other->type))
      return compare_with_real(op, operands, i, out);
  }
  if (!clc_op_code(op, type))
    return CLC_FAIL("%s is not defined for %s", info->name, clc_dtypes[type].name);
  if (op == CLC_OP_pow) {
    op = special_power(operands[1]);
    clc_array *base = operands[0], one = weak_real(base->engine, 1);
    if (op == CLC_OP_square && clc_rounds_integer(base, type))
      return apply_mixed(CLC_OP_multiply, type, (clc_array *[]){base, base}, NULL, out);
    if (op == CLC_OP_reciprocal && clc_rounds_integer(base, type))
      return apply_mixed(CLC_OP_divide, type, (clc_array *[]){&one, base}, NULL, out);
  }
  return is_mixed(op, type, operands, rests) ? apply_mixed(op, type, operands, rests, out)
                                             : apply_plain(op, type, operands, out);
}

clc_status clc_array_apply(clc_op op, clc_array *const *operands, clc_array **out) {
  return clc_array_apply_as(op, CLC_NO_DTYPE, operands, NULL, out);
}

/* Sets the type that the code sees each operand in, and returns their promotion. */
static clc_dtype map_operand_types(clc_array *const *operands, unsigned count, clc_dtype *types) {
  clc_dtype common = promote(operands, count);
  for (unsigned i = 0; i < count; i++) {
    bool is_held = clc_dtype_is_float(common) ? !clc_rounds_integer(operands[i], common)
                                              : !overflows(operands[i], common);
    types[i] = operands[i]->weak && is_held ? common : operands[i]->type;
  }
  return common;
}

clc_dtype clc_map_type(const char *code, const char *const *names, clc_array *const *operands,
                       unsigned count, bool *is_sure) {
  clc_dtype types[CLC_MAX_OPERANDS], common = map_operand_types(operands, count, types);
  *is_sure = true;
  if (clc_dtype_is_float(common) || !clc_code_may_be_float(code, names, count)) return common;
  clc_dtype own = clc_plain_code_type(code, names, types, count, operands[0]->engine->has_double);
  *is_sure = own != CLC_NO_DTYPE;
  return *is_sure && clc_dtype_is_float(own) ? CLC_FLOAT : common;
}

clc_status clc_array_map(const char *code, const char *const *names, clc_array *const *operands,
                         unsigned count, clc_dtype type, clc_array **out) {
  clc_dtype types[CLC_MAX_OPERANDS], common = map_operand_types(operands, count, types);
  clc_status ambiguity = clc_check_signs(operands, count);
  if (ambiguity && (clc_dtype_is_float(common) || !clc_code_ignores_signs(code))) return ambiguity;
  OPERANDS(typed);
  for (unsigned i = 0; i < count; i++)
    CLC_TRY(clc_array_cast(operands[i], types[i], &typed.items[i]));
  CLC_AUTO clc_array *result = NULL;
  CLC_TRY(combine(CLC_OP_CODE, type, typed.items, count, &result));
  CLC_TRY(clc_snippet_create(result->engine, code, names, types, count, type, &result->snippet));
  *out = clc_retain(result);
  return CLC_OK;
}
