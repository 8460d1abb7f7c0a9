#include "array/graph/ops.h"

#include "core/program/struct.h"

#include <string.h>

const clc_op_info clc_ops[CLC_OP_CODE + 1] = {
#define X(name, arity, rule, ...) {#name, arity, CLC_RULE_##rule, {__VA_ARGS__}},
    CLC_OPS(X) CLC_INNER_OPS(X)
#undef X
        {.name = "cast"},
    {.name = "map"},
};

/* The next narrow float is one up or down in its bits, which the code for float cannot find. */
static const char next_narrow[] =
    "ushort$W bits, least = 1;"
    "$E_ENCODE($W, a, bits);"
    "bits += convert_ushort$W((b > a) == (a > zero) ? ($S)1 : ($S)-1);"
    "$T next = a == zero ? copysign($E_DECODE($W, least), b) : $E_DECODE($W, bits);"
    "return a != a || b != b ? a + b : a == b ? a : next;";

bool clc_op_is_involved(clc_op op) {
  static const char simple[] = "sqrt rsqrt fabs rint degrees radians copysign fdim maxmag minmag "
                               "step fma mad mix smoothstep";
  if (op >= CLC_OP_COUNT) return false;
  clc_token name = clc_name(clc_ops[op].name);
  return clc_ops[op].rule == CLC_RULE_MATH
             ? !clc_token_among(name, simple)
             : clc_token_among(name, "pow floor_divide remainder fmod");
}

const char clc_stepwise_gamma[] = "if (a != a || a > 200) return a * INFINITY;"
                                  "if (a == zero) return one / a;"
                                  "if (a < zero && a == rint(a)) return NAN;"
                                  "if (a < -200) return copysign(zero, sinpi(a));"
                                  "const int steps = (int)floor(a) - 1;"
                                  "$T gamma = tgamma(a - steps);"
                                  "for (int i = steps; i > 0; i--) gamma *= a - i;"
                                  "for (int i = -steps - 1; i >= 0; i--) gamma /= a + i;"
                                  "return gamma;";

const char *clc_op_code(clc_op op, clc_dtype type) {
  static const char kinds[] = "fiub";
  if (op == CLC_OP_nextafter && clc_dtypes[type].narrow_code) return next_narrow;
  return clc_ops[op].code[strchr(kinds, clc_dtypes[type].kind) - kinds];
}

const char *clc_cast_code(clc_dtype from, clc_dtype to) {
  if (to == CLC_BOOL) return "convert_$T(a != zero) & ($T)1";
  /* Through float, a double would round twice. */
  if (from == CLC_DOUBLE && clc_dtypes[to].narrow_code)
    return "ushort$W bits; $E_ENCODE($W, a, bits); return $E_DECODE($W, bits);";
  if (!clc_dtype_is_float(from) || clc_dtype_is_float(to)) return "convert_$T(a)";
  /* A float that does not fit wraps as it does on a CPU, up to where that is undefined. */
  if (to == CLC_ULONG)
    return "convert_$T(convert_long$W_sat(fmin(a, zero))) + convert_$T_sat(fmax(a, zero))";
  if (to == CLC_LONG || to == CLC_UINT) return "convert_$T(convert_long$W_sat(a))";
  return "convert_$T(convert_int$W_sat(a))";
}
