#include "array/graph/mixed.h"

#include <math.h>

unsigned clc_parts_of(clc_dtype type, clc_dtype real) {
  unsigned size = clc_dtypes[type].size;
  if (clc_dtype_is_float(type) || size < clc_dtypes[real].size) return 1;
  return size > clc_dtypes[real].size ? 3 : 2;
}

bool clc_rounds_integer(const clc_array *operand, clc_dtype real) {
  if (!operand->weak) return clc_parts_of(operand->type, real) > 1;
  if (clc_dtype_is_float(operand->type)) return false;
  unsigned char element[sizeof(clc_number)];
  clc_number_store(real, (clc_number){.real = (double)operand->number.integer}, element);
  double rounded = clc_number_load(real, element).real;
  return !(fabs(rounded) < 0x1p63) || (int64_t)rounded != operand->number.integer;
}

bool clc_array_fits_float(const clc_array *array) {
  while (!array->fits_float && array->form == CLC_VIEW)
    array = array->inputs[0];
  int64_t known = array->form == CLC_CONSTANT ? array->number.integer : (int64_t)array->index_bound;
  bool is_known = array->form == CLC_CONSTANT ? array->type != CLC_ULONG || known >= 0 : known;
  return array->fits_float || clc_parts_of(array->type, CLC_FLOAT) == 1 ||
         (is_known && clc_integer_fits_float(known));
}

clc_number clc_rest_of(clc_dtype type, clc_number number) {
  bool is_real = clc_dtype_is_float(type);
  double value = is_real ? number.real : (double)number.integer, rest = value - (float)value;
  if (!isfinite(rest)) return (clc_number){0};
  /* What the double lost, without passing through 2^63. */
  if (!is_real) rest += (double)(number.integer - (int64_t)(value / 2)) - value / 2;
  const float parts[] = {(float)rest, (float)(rest - (float)rest)};
  uint32_t bits[2];
  memcpy(bits, parts, sizeof bits);
  return (clc_number){(int64_t)((uint64_t)bits[1] << 32 | bits[0])};
}

#define GAP(x, y) "$N_sum(" x "0, " x "1, " x "2, -" y "0, -" y "1, -" y "2)"
#define OF_GAP "$N_plain(" GAP("a", "b") ", zero)"
#define ADD_REST(sign)                                                                             \
  "a1 + b1 == zero ? rounded : rounded + ($N_lost(a0, " sign "b0) + (a1 " sign " b1))"
/* By arithmetic, since with a test of the lowest bit Oclgrind gave even powers the wrong sign. */
#define MINUS_ONE_TO(x)                                                                            \
  "(one - 2 * convert_$T((convert_long$W(" x "1) ^ convert_long$W(" x "2)) & 1))"
#define DIVISION(wanted) "$N_division(" wanted ", a0, a1, a2, b0, b1, b2)"
#define FUSED "fma(a0, b0, c0) + ((a0 * b1 + a1 * b0 + c1) + (a0 * b2 + a1 * b1 + a2 * b0 + c2))"
#define MAGNITUDE(wins)                                                                            \
  "fabs(a0) != fabs(b0) ? plain :"                                                                 \
  "(a0 < zero ? -a1 : a1) " wins " (b0 < zero ? -b1 : b1) ? a0 : b0"

/* An exponent that is not a float gives a finite result only for a base so near to 1 that its
 * logarithm is the base less 1. */
#define POWER                                                                                      \
  "const $T power = $N_plain(a0, b0), lost = b0 * (a1 / a0) + b1 * (fabs(a0) - one);"              \
  "const $T size = fabs(power) < ($T)INFINITY && power != zero ? fma(power, lost, power) : power;" \
  "const $T result = a0 < zero ? size * " MINUS_ONE_TO("b") " : size;"

static const struct {
  const char *code;
  bool cancels;
  const char *for_rest;
} mixed[CLC_OP_COUNT] = {
    [CLC_OP_add] = {"$N_sum(a0, a1, a2, b0, b1, b2)", true, ADD_REST("+")},
    [CLC_OP_subtract] = {GAP("a", "b"), true, ADD_REST("-")},
    [CLC_OP_multiply] =
        {"fma(a0, b0, a0 * b1 + a1 * b0)", false,
         "a1 + b1 == zero ? rounded : copysign(fma(a0, b0, a0 * b1 + a1 * b0), rounded)"},
    [CLC_OP_divide] =
        {"const $T q = a0 / b0, result = q + (fma(-q, b0, a0) + (a1 - q * b1)) / b0;"},
    [CLC_OP_floor_divide] = {DIVISION("0"), true},
    [CLC_OP_remainder] = {DIVISION("1"), true},
    [CLC_OP_fmod] = {DIVISION("2"), true},
    [CLC_OP_pow] = {POWER},
    [CLC_OP_product_power] = {POWER},
    [CLC_OP_lt] = {OF_GAP, true},
    [CLC_OP_le] = {OF_GAP, true},
    [CLC_OP_gt] = {OF_GAP, true},
    [CLC_OP_ge] = {OF_GAP, true},
    [CLC_OP_eq] = {OF_GAP, true},
    [CLC_OP_ne] = {OF_GAP, true},
    [CLC_OP_fdim] = {OF_GAP, true},
    [CLC_OP_step] = {OF_GAP, true},
    [CLC_OP_maxmag] = {MAGNITUDE(">")},
    [CLC_OP_minmag] = {MAGNITUDE("<")},
    [CLC_OP_sin] = {"copysign(one, a0) * $N_sine(a, 0)"},
    [CLC_OP_cos] = {"$N_sine(a, 1)"},
    [CLC_OP_tan] = {"copysign(one, a0) * $N_sine(a, 0) / $N_sine(a, 1)"},
    [CLC_OP_cospi] = {MINUS_ONE_TO("a")},
    [CLC_OP_fma] = {FUSED, true},
    [CLC_OP_mad] = {FUSED, true},
    [CLC_OP_mix] = {"const $T gap = " GAP("b",
                                          "a") ", result = fma(gap, c0, a0) + (gap * c1 + a1);",
                    true},
    [CLC_OP_smoothstep] = {"$N_plain(zero, " GAP("b", "a") ", " GAP("c", "a") ")", true},
};

bool clc_op_needs_exact_operands(clc_op op) {
  return op < CLC_OP_COUNT && mixed[op].code;
}

bool clc_op_cancels(clc_op op) {
  return mixed[op].cancels;
}

const char *clc_mixed_code(clc_op op) {
  return mixed[op].code;
}

const char *clc_mixed_code_for_rest(clc_op op) {
  return mixed[op].for_rest;
}
