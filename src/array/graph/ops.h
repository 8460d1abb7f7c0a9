/* The rows of the element-wise operations: one list gives their ids, type rules, code and Lua
 * functions.
 *
 * The code is an OpenCL C expression, or statements that end in a return, over the operands a, b
 * and c and the constants zero and one. It must suit scalars and vectors alike. $T is the vector
 * type of the operands, $U and $S the unsigned and signed ones of its size, $W its lanes, $B the
 * bits of a lane, and $E the name of the arrays' type. $0 picks the first lane. */
#pragma once

#include "array/base/dtype.h"

typedef enum {
  CLC_RULE_SAME,    /* the operands' promotion */
  CLC_RULE_NUMERIC, /* likewise, with char for bool */
  CLC_RULE_RATIO,   /* likewise, with float for integers */
  CLC_RULE_MATH,    /* likewise, with the smallest float type that holds them for integers */
  CLC_RULE_COMPARE, /* bool, from the operands' promotion */
  CLC_RULE_LOGICAL, /* bool, from the operands' truth */
  CLC_RULE_SELECT,  /* the promotion of all but the first, which is a condition */
  CLC_RULE_SUM,     /* of a reduction: 64 bits for integers and bool */
  CLC_RULE_INDEX,   /* of a reduction: long */
} clc_type_rule;

/* Signed overflow is undefined in OpenCL C, and wraps in NumPy. */
#define CLC_WRAP(a, op, b) "convert_$T(convert_$U(" a ") " op " convert_$U(" b "))"
#define CLC_DIVISOR "$T d = b == zero || b == -one ? one : b;"
/* Oclgrind multiplies by pi first, so whole turns are taken off here, which is exact. */
#define CLC_HALF_TURNS                                                                             \
  "$T r = a - ($T)2 * rint(a * ($T)0.5f), rest = ($T)0.5f - fabs(r);"                              \
  "$T sine = sinpi(rest < zero ? copysign(one, r) - r : r), cosine = sinpi(rest);"                 \
  "sine = sine == zero ? copysign(zero, a) : sine;"
#define CLC_ANY(code) code, code, code, code
#define CLC_MATH1(X, name) X(name, 1, MATH, #name "(a)", NULL, NULL, NULL)
#define CLC_MATH2(X, name) X(name, 2, MATH, #name "(a, b)", NULL, NULL, NULL)
#define CLC_MATH3(X, name) X(name, 3, MATH, #name "(a, b, c)", NULL, NULL, NULL)
#define CLC_MATHN(X, name)                                                                         \
  X(name, 2, MATH, #name "(a, convert_int$W_sat(b == b ? b : zero))", NULL, NULL, NULL)

/* name, operands, rule, and the code for floats, signed, unsigned and bool: NULL if it has none */
// clang-format off
#define CLC_OPS(X)                                                                                 \
  X(add, 2, SAME, "a + b", CLC_WRAP("a", "+", "b"), "a + b", "a | b")                              \
  X(subtract, 2, SAME, "a - b", CLC_WRAP("a", "-", "b"), "a - b", NULL)                            \
  X(multiply, 2, SAME, "a * b", CLC_WRAP("a", "*", "b"), "a * b", "a & b")                         \
  X(divide, 2, RATIO, "a / b", NULL, NULL, NULL)                                                   \
  X(pow, 2, RATIO, "pow(a, b)", NULL, NULL, NULL)                                                  \
  X(floor_divide, 2, NUMERIC,                                                                      \
    "$T r = fmod(a, b), q = (a - r) / b;"                                                          \
    "q = r != zero && (b < zero) != (r < zero) ? q - one : q;"                                     \
    "$T f = floor(q);"                                                                             \
    "f = q - f > ($T)0.5f ? f + one : f;"                                                          \
    "return b == zero ? a / b : q == zero ? copysign(zero, a / b) : f;",                           \
    CLC_DIVISOR "$T q = a / d;"                                                                    \
    "q = q * d != a && (a ^ d) < zero ? q - one : q;"                                              \
    "return b == zero ? zero : b == -one ? " CLC_WRAP("zero", "-", "a") " : q;",                   \
    "b == zero ? zero : a / max(b, one)", NULL)                                                    \
  X(remainder, 2, NUMERIC,                                                                         \
    "$T r = fmod(a, b);"                                                                           \
    "return r == zero ? copysign(zero, b) : (b < zero) != (r < zero) ? r + b : r;",                \
    CLC_DIVISOR "$T r = a % d; return r != zero && (r ^ d) < zero ? r + d : r;",                   \
    "a % max(b, one)", NULL)                                                                       \
  X(fmod, 2, NUMERIC, "fmod(a, b)", CLC_DIVISOR "return a % d;", "a % max(b, one)", NULL)          \
  X(negative, 1, SAME, "-a", CLC_WRAP("zero", "-", "a"), "zero - a", NULL)                         \
  X(square, 1, NUMERIC, "a * a", CLC_WRAP("a", "*", "a"), "a * a", NULL)                           \
  X(abs, 1, SAME, "fabs(a)", "convert_$T(abs(a))", "a", "a")                                       \
  X(sign, 1, SAME, "a > zero ? one : a < zero ? -one : a == zero ? zero : a",                      \
    "max(min(a, one), ($T)-1)", "min(a, one)", NULL)                                               \
  X(minimum, 2, SAME, "a < b || a != a ? a : b", "min(a, b)", "min(a, b)", "a & b")                \
  X(maximum, 2, SAME, "a > b || a != a ? a : b", "max(a, b)", "max(a, b)", "a | b")                \
  X(fmin, 2, SAME, "fmin(a, b)", "min(a, b)", "min(a, b)", "a & b")                                \
  X(fmax, 2, SAME, "fmax(a, b)", "max(a, b)", "max(a, b)", "a | b")                                \
  X(floor, 1, SAME, "floor(a)", "a", "a", "a")                                                     \
  X(ceil, 1, SAME, "ceil(a)", "a", "a", "a")                                                       \
  X(trunc, 1, SAME, "trunc(a)", "a", "a", "a")                                                     \
  X(round, 1, SAME, "rint(a)", "a", "a", "a")                                                      \
  X(bitwise_and, 2, SAME, NULL, "a & b", "a & b", "a & b")                                         \
  X(bitwise_or, 2, SAME, NULL, "a | b", "a | b", "a | b")                                          \
  X(bitwise_xor, 2, SAME, NULL, "a ^ b", "a ^ b", "a ^ b")                                         \
  X(invert, 1, SAME, NULL, "~a", "~a", "a ^ one")                                                  \
  X(left_shift, 2, NUMERIC, NULL,                                                                  \
    "convert_$U(b) < ($U)$B ? " CLC_WRAP("a", "<<", "b") " : zero",                                \
    "b < ($T)$B ? a << b : zero", NULL)                                                            \
  X(right_shift, 2, NUMERIC, NULL, "a >> convert_$T(min(convert_$U(b), ($U)($B - 1)))",            \
    "b < ($T)$B ? a >> b : zero", NULL)                                                            \
  X(logical_and, 2, LOGICAL, NULL, NULL, NULL, "a & b")                                            \
  X(logical_or, 2, LOGICAL, NULL, NULL, NULL, "a | b")                                             \
  X(logical_xor, 2, LOGICAL, NULL, NULL, NULL, "a ^ b")                                            \
  X(logical_not, 1, LOGICAL, NULL, NULL, NULL, "a ^ one")                                          \
  X(lt, 2, COMPARE, CLC_ANY("a < b"))                                                              \
  X(le, 2, COMPARE, CLC_ANY("a <= b"))                                                             \
  X(gt, 2, COMPARE, CLC_ANY("a > b"))                                                              \
  X(ge, 2, COMPARE, CLC_ANY("a >= b"))                                                             \
  X(eq, 2, COMPARE, CLC_ANY("a == b"))                                                             \
  X(ne, 2, COMPARE, CLC_ANY("a != b"))                                                             \
  X(isnan, 1, COMPARE, "a != a", "zero", "zero", "zero")                                         \
  X(isinf, 1, COMPARE, "fabs(a) == ($T)INFINITY", "zero", "zero", "zero")                                         \
  X(isfinite, 1, COMPARE, "fabs(a) < ($T)INFINITY", "one", "one", "one")                                      \
  X(signbit, 1, COMPARE, "as_$S(a) < ($S)0", "a < zero", "zero", "zero")                           \
  X(where, 3, SELECT, CLC_ANY("convert_$S(a) != ($S)0 ? b : c"))                                   \
  CLC_MATH1(X, sqrt) CLC_MATH1(X, rsqrt) CLC_MATH1(X, cbrt)                     \
  CLC_MATH1(X, exp) CLC_MATH1(X, exp2) CLC_MATH1(X, exp10)                       \
  CLC_MATH1(X, expm1) CLC_MATH1(X, log) CLC_MATH1(X, log2)                       \
  CLC_MATH1(X, log10) CLC_MATH1(X, log1p) CLC_MATH1(X, logb)                   \
  CLC_MATH1(X, sin) CLC_MATH1(X, cos) CLC_MATH1(X, tan)                             \
  X(sinpi, 1, MATH, CLC_HALF_TURNS "return sine;", NULL, NULL, NULL)                               \
  X(cospi, 1, MATH, CLC_HALF_TURNS "return cosine;", NULL, NULL, NULL)                             \
  X(tanpi, 1, MATH, CLC_HALF_TURNS "return sine / cosine;", NULL, NULL, NULL)                      \
  CLC_MATH1(X, asin) CLC_MATH1(X, acos) CLC_MATH1(X, atan)                       \
  CLC_MATH1(X, asinpi) CLC_MATH1(X, acospi) CLC_MATH1(X, atanpi)           \
  CLC_MATH1(X, sinh) CLC_MATH1(X, cosh) CLC_MATH1(X, tanh)                       \
  CLC_MATH1(X, asinh) CLC_MATH1(X, acosh) CLC_MATH1(X, atanh)                 \
  CLC_MATH1(X, erf) CLC_MATH1(X, erfc) CLC_MATH1(X, tgamma)                     \
  X(lgamma, 1, MATH, "fabs(a) == ($T)INFINITY ? fabs(a) : lgamma(a)", NULL, NULL, NULL)                           \
  CLC_MATH1(X, fabs) CLC_MATH1(X, rint)                   \
  CLC_MATH1(X, degrees) CLC_MATH1(X, radians)                                    \
  CLC_MATH2(X, atan2) CLC_MATH2(X, atan2pi) CLC_MATH2(X, hypot)             \
  CLC_MATH2(X, copysign) CLC_MATH2(X, fdim) CLC_MATH2(X, powr)               \
  CLC_MATH2(X, maxmag) CLC_MATH2(X, minmag)                                                        \
  X(step, 2, MATH, "b < a ? zero : one", NULL, NULL, NULL)                                         \
  CLC_MATH2(X, nextafter)                                                               \
  CLC_MATHN(X, ldexp) CLC_MATHN(X, pown) CLC_MATHN(X, rootn)                                       \
  CLC_MATH3(X, fma) CLC_MATH3(X, mad) CLC_MATH3(X, mix) CLC_MATH3(X, smoothstep)
// clang-format on

/* Those that scripts do not call by name. A power with a small whole exponent, the same in every
 * lane, is a product that keeps what each rounding loses. `binade` is the power of two at or below
 * a number's size, kept to those whose reciprocals are normal too. */
#define CLC_INNER_OPS(X)                                                                           \
  X(reciprocal, 1, RATIO, "one / a", NULL, NULL, NULL)                                             \
  X(binade, 1, RATIO,                                                                              \
    "const $T least = as_$T(($S)1 << ($B == 32 ? 23 : 52));"                                       \
    "return fmin(fmax(as_$T(as_$S(a) & as_$S(($T)INFINITY)), least), one / least);",               \
    NULL, NULL, NULL)                                                                              \
  X(product_power, 2, RATIO,                                                                       \
    "$T high = a, low = zero;"                                                                     \
    "for (int n = (int)b$0; n > 1; n--) {"                                                         \
    "  const $T next = high * a;"                                                                  \
    "  low = fma(low, a, fma(high, a, -next));"                                                    \
    "  high = next;"                                                                               \
    "}"                                                                                            \
    "return fabs(low) < fabs(high) ? high + low : high;",                                          \
    NULL, NULL, NULL)

typedef enum {
#define X(name, ...) CLC_OP_##name,
  CLC_OPS(X) CLC_INNER_OPS(X)
#undef X
      CLC_OP_COUNT,
  CLC_OP_CAST = CLC_OP_COUNT,
  CLC_OP_CODE /* the script's own */
} clc_op;
