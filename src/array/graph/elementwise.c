#include "array/graph/elementwise.h"

#include "array/graph/mixed.h"

#include <float.h>
#include <math.h>

enum { MOST_FACTORS = 16 };

const char *clc_op_code(clc_op op, clc_dtype type) {
  static const char kinds[] = "fiub";
  return clc_ops[op].code[strchr(kinds, clc_dtypes[type].kind) - kinds];
}

bool clc_op_is_involved(clc_op op) {
  static const bool is_exception[CLC_OP_COUNT] = {
#define X(name) [CLC_OP_##name] = true,
      X(pow) X(floor_divide) X(remainder) X(fmod) X(sqrt) X(rsqrt) X(fabs) X(rint) X(degrees)
          X(radians) X(copysign) X(fdim) X(maxmag) X(minmag) X(step) X(fma) X(mad) X(mix)
              X(smoothstep)
#undef X
  };
  return op < CLC_OP_COUNT && (clc_ops[op].type_rule == CLC_RULE_MATH) != is_exception[op];
}

/* The type that the operands are converted to. */
static clc_dtype operand_type(const clc_operation *info, clc_array *const *operands) {
  if (info->type_rule == CLC_RULE_LOGICAL) return CLC_BOOL;
  if (info->type_rule == CLC_RULE_SELECT) return clc_common_type(operands + 1, info->arity - 1);
  clc_dtype type = clc_common_type(operands, info->arity);
  if (info->type_rule == CLC_RULE_NUMERIC && type == CLC_BOOL) return CLC_CHAR;
  if (info->type_rule == CLC_RULE_RATIO && !clc_dtype_is_float(type)) return CLC_FLOAT;
  if (info->type_rule == CLC_RULE_MATH && !clc_dtype_is_float(type))
    return clc_dtype_promote(type, CLC_HALF);
  for (unsigned i = 0; info->type_rule == CLC_RULE_COMPARE && info->arity == 2 && i < 2; i++) {
    if (clc_overflows(operands[i], type)) return CLC_LONG;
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
  CLC_OPERANDS(choice);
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
                                : clc_dtype_holds(type, whole);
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

/* Whether an op takes a negative number and the ulong with its bits alike. */
static bool ignores_signs(clc_op op) {
  return op <= CLC_OP_multiply || (op >= CLC_OP_bitwise_and && op <= CLC_OP_logical_not) ||
         op == CLC_OP_eq || op == CLC_OP_ne || op == CLC_OP_where;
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
                (clc_is_lua_float(operand) && (float)operand->number.real != operand->number.real);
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
  clc_array fraction = clc_weak_real(engine, frexp(operands[at]->number.real, &power));
  clc_array exponent = clc_weak_real(engine, op == CLC_OP_divide && at ? -power : power);
  clc_array *pair[] = {operands[0], operands[1]};
  pair[at] = &fraction;
  CLC_AUTO clc_array *unscaled = NULL;
  CLC_TRY(clc_array_apply(op, pair, &unscaled));
  return clc_array_apply(CLC_OP_ldexp, (clc_array *[]){unscaled, &exponent}, out);
}

/* Appends a rest for each float operand, if any has one. A Lua float always has, so that its value
 * does not choose the kernel. */
static clc_status add_rests(clc_array *const *operands, clc_array *const *rests,
                            clc_operands *typed, unsigned *count) {
  unsigned arity = *count;
  bool is_wanted = false;
  for (unsigned i = 0; i < arity; i++)
    is_wanted |= clc_is_lua_float(operands[i]) || (rests && rests[i]);
  for (unsigned i = 0; is_wanted && i < arity; i++) {
    if (!clc_dtype_is_float(typed->items[i]->type)) continue;
    clc_array **rest = &typed->items[(*count)++];
    clc_number bits = {0};
    if (clc_is_lua_float(operands[i])) bits = clc_rest_of(CLC_DOUBLE, operands[i]->number);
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
  CLC_OPERANDS(typed);
  for (unsigned i = 0; i < count; i++) {
    clc_array *operand = operands[i];
    double size = clc_is_lua_float(operand) && type == CLC_FLOAT ? fabs(operand->number.real) : 0;
    if ((op == CLC_OP_multiply || op == CLC_OP_divide) && size > 0 && isfinite(size) &&
        (size < FLT_MIN || size > FLT_MAX))
      return apply_scaled(op, operands, i, out);
    bool stays =
        operand->weak ? clc_rounds_integer(operand, real) : !clc_dtype_is_float(operand->type);
    CLC_TRY(clc_array_cast(operand, stays ? operand->type : real, &typed.items[i]));
  }
  if (type == CLC_FLOAT && op != CLC_OP_pow && op != CLC_OP_product_power)
    CLC_TRY(add_rests(operands, rests, &typed, &count));
  if (clc_ops[op].type_rule == CLC_RULE_COMPARE)
    return clc_node_apply(&clc_ops[op], CLC_BOOL, typed.items, count, out);
  CLC_AUTO clc_array *result = NULL;
  CLC_TRY(clc_node_apply(&clc_ops[op], real, typed.items, count, &result));
  return clc_array_cast(result, type, out);
}

static clc_status apply_plain(clc_op op, clc_dtype type, clc_array *const *operands,
                              clc_array **out) {
  const clc_operation *info = &clc_ops[op];
  CLC_OPERANDS(typed);
  for (unsigned i = 0; i < info->arity; i++) {
    bool condition = info->type_rule == CLC_RULE_SELECT && i == 0;
    CLC_TRY(clc_array_cast(operands[i], condition ? CLC_BOOL : type, &typed.items[i]));
  }
  if (op == CLC_OP_divide) CLC_TRY(multiply_if_exact(&op, &typed.items[1]));
  return clc_node_apply(&clc_ops[op], info->type_rule == CLC_RULE_COMPARE ? CLC_BOOL : type,
                        typed.items, info->arity, out);
}

static clc_status apply_as(clc_op op, clc_dtype type, clc_array *const *operands,
                           clc_array *const *rests, clc_array **out) {
  const clc_operation *info = &clc_ops[op];
  /* Most operations are of this kind, and have nothing to convert or to check. */
  if (op <= CLC_OP_multiply && type == CLC_NO_DTYPE && operands[0]->type == operands[1]->type &&
      !operands[0]->weak && !operands[1]->weak && operands[0]->type != CLC_BOOL)
    return clc_node_apply(info, operands[0]->type, operands, 2, out);
  if (!ignores_signs(op)) CLC_TRY(clc_check_signs(operands, info->arity));
  if (type == CLC_NO_DTYPE) type = operand_type(info, operands);
  for (unsigned i = 0; info->type_rule == CLC_RULE_COMPARE && info->arity == 2 && i < 2; i++) {
    const clc_array *one = operands[i], *other = operands[1 - i];
    if (type == CLC_FLOAT && other->type == CLC_ULONG && clc_dtypes[one->type].kind == 'i')
      return compare_mixed(op, operands, i, out);
    if (clc_is_lua_float(one) && !clc_dtype_is_float(other->type))
      return compare_with_real(op, operands, i, out);
  }
  if (!clc_op_code(op, type))
    return CLC_FAIL("%s is not defined for %s", info->name, clc_dtypes[type].name);
  if (op == CLC_OP_pow) {
    op = special_power(operands[1]);
    clc_array *base = operands[0], one = clc_weak_real(base->engine, 1);
    if (op == CLC_OP_square && clc_rounds_integer(base, type))
      return apply_mixed(CLC_OP_multiply, type, (clc_array *[]){base, base}, NULL, out);
    if (op == CLC_OP_reciprocal && clc_rounds_integer(base, type))
      return apply_mixed(CLC_OP_divide, type, (clc_array *[]){&one, base}, NULL, out);
  }
  return is_mixed(op, type, operands, rests) ? apply_mixed(op, type, operands, rests, out)
                                             : apply_plain(op, type, operands, out);
}

clc_status clc_array_apply(clc_op op, clc_array *const *operands, clc_array **out) {
  return apply_as(op, CLC_NO_DTYPE, operands, NULL, out);
}

static clc_status rule(const clc_request *request, clc_array **out) {
  const clc_elementwise *given = request->attributes;
  return apply_as(request->operation->op, given ? given->type : CLC_NO_DTYPE, request->inputs,
                  given ? given->rests : NULL, out);
}

static const clc_attribute attributes[] = {
    CLC_FIELD(clc_elementwise, type), CLC_FIELD(clc_elementwise, rests), {0}};

#define CLC_IS(...) #__VA_ARGS__
#define CLC_DO(...) #__VA_ARGS__
#define CLC_NO NULL

const clc_operation clc_ops[CLC_OP_COUNT] = {
#define X(name, arity, type_rule, ...)                                                             \
  {#name,                                                                                          \
   rule,                                                                                           \
   attributes,                                                                                     \
   sizeof(clc_elementwise),                                                                        \
   .op = CLC_OP_##name,                                                                            \
   CLC_RULE_##type_rule,                                                                           \
   arity,                                                                                          \
   {__VA_ARGS__}},
    CLC_OPS(X) CLC_INNER_OPS(X)
#undef X
};
