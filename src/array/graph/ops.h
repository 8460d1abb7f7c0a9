/* The rows of the element-wise operations: one list gives their ids, type rules, code and Lua
 * functions.
 *
 * The code is OpenCL C over the operands a, b and c and the constants zero and one: CLC_IS has an
 * expression, CLC_DO statements that end in a return, and CLC_NO says that there is none. It must
 * suit scalars and vectors alike. $T is the vector type of the operands, $U and $S the unsigned and
 * signed ones of its size, $W its lanes, $B the bits of a lane, and $E the name of the arrays'
 * type. $0 picks the first lane. $N is the name of fmod, which some drivers get from math.cl.
 *
 * elementwise.c makes text of the code, for kernels. host/typed_loops.h compiles it as C. */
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
#define CLC_WRAP(a, op, b) CLC_IS(convert_$T(convert_$U(a) op convert_$U(b)))
// clang-format off
#define CLC_WITH_DIVISOR(...) CLC_DO($T d = b == zero || b == -one ? one : b; __VA_ARGS__)
/* Oclgrind multiplies by pi first, so whole turns are taken off here, which is exact. */
#define CLC_OF_HALF_TURNS(result) CLC_DO(                                                          \
  $T r = a - ($T)2 * rint(a * ($T)0.5f), rest = ($T)0.5f - fabs(r);                                \
  $T sine = sinpi(rest < zero ? copysign(one, r) - r : r), cosine = sinpi(rest);                   \
  sine = sine == zero ? copysign(zero, a) : sine;                                                  \
  (void)cosine;                                                                                    \
  return result;)
#define CLC_ANY(code) CLC_IS(code), CLC_IS(code), CLC_IS(code), CLC_IS(code)
#define CLC_INTEGERS(code) CLC_IS(code), CLC_IS(code)
#define CLC_FLOATS(code) code, CLC_NO, CLC_NO, CLC_NO
#define CLC_MATH1(X, name) X(name, 1, MATH, CLC_FLOATS(CLC_IS(name(a))))
#define CLC_MATH2(X, name) X(name, 2, MATH, CLC_FLOATS(CLC_IS(name(a, b))))
#define CLC_MATH3(X, name) X(name, 3, MATH, CLC_FLOATS(CLC_IS(name(a, b, c))))
#define CLC_MATHN(X, name)                                                                         \
  X(name, 2, MATH, CLC_FLOATS(CLC_IS(name(a, convert_int$W_sat(b == b ? b : zero)))))

/* name, operands, rule, and the code for floats, signed, unsigned and bool */
#define CLC_OPS(X)                                                                                 \
  X(add, 2, SAME, CLC_IS(a + b), CLC_WRAP(a, +, b), CLC_IS(a + b), CLC_IS(a | b))                  \
  X(subtract, 2, SAME, CLC_IS(a - b), CLC_WRAP(a, -, b), CLC_IS(a - b), CLC_NO)                    \
  X(multiply, 2, SAME, CLC_IS(a * b), CLC_WRAP(a, *, b), CLC_IS(a * b), CLC_IS(a & b))             \
  X(divide, 2, RATIO, CLC_FLOATS(CLC_IS(a / b)))                                                   \
  X(pow, 2, RATIO, CLC_FLOATS(CLC_IS(pow(a, b))))                                                  \
  X(floor_divide, 2, NUMERIC,                                                                      \
    CLC_DO($T r = $N(a, b), q = (a - r) / b;                                                       \
           q = r != zero && (b < zero) != (r < zero) ? q - one : q;                                \
           $T f = floor(q);                                                                        \
           f = q - f > ($T)0.5f ? f + one : f;                                                     \
           return b == zero ? a / b : q == zero ? copysign(zero, a / b) : f;),                     \
    CLC_WITH_DIVISOR(                                                                              \
      $T q = a / d;                                                                                \
      q = q * d != a && (a ^ d) < zero ? q - one : q;                                              \
      return b == zero ? zero : b == -one ? convert_$T(convert_$U(zero) - convert_$U(a)) : q;),    \
    CLC_IS(b == zero ? zero : a / max(b, one)), CLC_NO)                                            \
  X(remainder, 2, NUMERIC,                                                                         \
    CLC_DO($T r = $N(a, b);                                                                        \
           return r == zero ? copysign(zero, b) : (b < zero) != (r < zero) ? r + b : r;),          \
    CLC_WITH_DIVISOR($T r = a % d; return r != zero && (r ^ d) < zero ? r + d : r;),               \
    CLC_IS(a % max(b, one)), CLC_NO)                                                               \
  X(fmod, 2, NUMERIC, CLC_IS(fmod(a, b)), CLC_WITH_DIVISOR(return a % d;),                         \
    CLC_IS(a % max(b, one)), CLC_NO)                                                               \
  X(negative, 1, SAME, CLC_IS(-a), CLC_WRAP(zero, -, a), CLC_IS(zero - a), CLC_NO)                 \
  X(square, 1, NUMERIC, CLC_IS(a * a), CLC_WRAP(a, *, a), CLC_IS(a * a), CLC_NO)                   \
  X(abs, 1, SAME, CLC_IS(fabs(a)), CLC_IS(convert_$T(abs(a))), CLC_IS(a), CLC_IS(a))               \
  X(sign, 1, SAME, CLC_IS(a > zero ? one : a < zero ? -one : a == zero ? zero : a),                \
    CLC_IS(max(min(a, one), ($T)-1)), CLC_IS(min(a, one)), CLC_NO)                                 \
  X(minimum, 2, SAME, CLC_IS(a < b || a != a ? a : b), CLC_INTEGERS(min(a, b)), CLC_IS(a & b))     \
  X(maximum, 2, SAME, CLC_IS(a > b || a != a ? a : b), CLC_INTEGERS(max(a, b)), CLC_IS(a | b))     \
  X(fmin, 2, SAME, CLC_IS(fmin(a, b)), CLC_INTEGERS(min(a, b)), CLC_IS(a & b))                     \
  X(fmax, 2, SAME, CLC_IS(fmax(a, b)), CLC_INTEGERS(max(a, b)), CLC_IS(a | b))                     \
  X(floor, 1, SAME, CLC_IS(floor(a)), CLC_INTEGERS(a), CLC_IS(a))                                  \
  X(ceil, 1, SAME, CLC_IS(ceil(a)), CLC_INTEGERS(a), CLC_IS(a))                                    \
  X(trunc, 1, SAME, CLC_IS(trunc(a)), CLC_INTEGERS(a), CLC_IS(a))                                  \
  X(round, 1, SAME, CLC_IS(rint(a)), CLC_INTEGERS(a), CLC_IS(a))                                   \
  X(bitwise_and, 2, SAME, CLC_NO, CLC_INTEGERS(a & b), CLC_IS(a & b))                              \
  X(bitwise_or, 2, SAME, CLC_NO, CLC_INTEGERS(a | b), CLC_IS(a | b))                               \
  X(bitwise_xor, 2, SAME, CLC_NO, CLC_INTEGERS(a ^ b), CLC_IS(a ^ b))                              \
  X(invert, 1, SAME, CLC_NO, CLC_INTEGERS(~a), CLC_IS(a ^ one))                                    \
  X(left_shift, 2, NUMERIC, CLC_NO,                                                                \
    CLC_IS(convert_$U(b) < ($U)$B ? convert_$T(convert_$U(a) << convert_$U(b)) : zero),            \
    CLC_IS(b < ($T)$B ? a << b : zero), CLC_NO)                                                    \
  X(right_shift, 2, NUMERIC, CLC_NO, CLC_IS(a >> convert_$T(min(convert_$U(b), ($U)($B - 1)))),    \
    CLC_IS(b < ($T)$B ? a >> b : zero), CLC_NO)                                                    \
  X(logical_and, 2, LOGICAL, CLC_NO, CLC_NO, CLC_NO, CLC_IS(a & b))                                \
  X(logical_or, 2, LOGICAL, CLC_NO, CLC_NO, CLC_NO, CLC_IS(a | b))                                 \
  X(logical_xor, 2, LOGICAL, CLC_NO, CLC_NO, CLC_NO, CLC_IS(a ^ b))                                \
  X(logical_not, 1, LOGICAL, CLC_NO, CLC_NO, CLC_NO, CLC_IS(a ^ one))                              \
  X(lt, 2, COMPARE, CLC_ANY(a < b))                                                                \
  X(le, 2, COMPARE, CLC_ANY(a <= b))                                                               \
  X(gt, 2, COMPARE, CLC_ANY(a > b))                                                                \
  X(ge, 2, COMPARE, CLC_ANY(a >= b))                                                               \
  X(eq, 2, COMPARE, CLC_ANY(a == b))                                                               \
  X(ne, 2, COMPARE, CLC_ANY(a != b))                                                               \
  X(isnan, 1, COMPARE, CLC_IS(a != a), CLC_INTEGERS(zero), CLC_IS(zero))                           \
  X(isinf, 1, COMPARE, CLC_IS(fabs(a) == ($T)INFINITY), CLC_INTEGERS(zero), CLC_IS(zero))          \
  X(isfinite, 1, COMPARE, CLC_IS(fabs(a) < ($T)INFINITY), CLC_INTEGERS(one), CLC_IS(one))          \
  X(signbit, 1, COMPARE, CLC_IS(as_$S(a) < ($S)0), CLC_IS(a < zero), CLC_IS(zero), CLC_IS(zero))   \
  X(where, 3, SELECT, CLC_ANY(convert_$S(a) != ($S)0 ? b : c))                                     \
  CLC_MATH1(X, sqrt) CLC_MATH1(X, rsqrt) CLC_MATH1(X, cbrt)                                        \
  CLC_MATH1(X, exp) CLC_MATH1(X, exp2) CLC_MATH1(X, exp10)                                         \
  CLC_MATH1(X, expm1) CLC_MATH1(X, log) CLC_MATH1(X, log2)                                         \
  CLC_MATH1(X, log10) CLC_MATH1(X, log1p) CLC_MATH1(X, logb)                                       \
  CLC_MATH1(X, sin) CLC_MATH1(X, cos) CLC_MATH1(X, tan)                                            \
  X(sinpi, 1, MATH, CLC_FLOATS(CLC_OF_HALF_TURNS(sine)))                                           \
  X(cospi, 1, MATH, CLC_FLOATS(CLC_OF_HALF_TURNS(cosine)))                                         \
  X(tanpi, 1, MATH, CLC_FLOATS(CLC_OF_HALF_TURNS(sine / cosine)))                                  \
  CLC_MATH1(X, asin) CLC_MATH1(X, acos) CLC_MATH1(X, atan)                                         \
  CLC_MATH1(X, asinpi) CLC_MATH1(X, acospi) CLC_MATH1(X, atanpi)                                   \
  CLC_MATH1(X, sinh) CLC_MATH1(X, cosh) CLC_MATH1(X, tanh)                                         \
  CLC_MATH1(X, asinh) CLC_MATH1(X, acosh) CLC_MATH1(X, atanh)                                      \
  CLC_MATH1(X, erf) CLC_MATH1(X, erfc) CLC_MATH1(X, tgamma)                                        \
  X(lgamma, 1, MATH, CLC_FLOATS(CLC_IS(fabs(a) == ($T)INFINITY ? fabs(a) : lgamma(a))))            \
  CLC_MATH1(X, fabs) CLC_MATH1(X, rint) CLC_MATH1(X, degrees) CLC_MATH1(X, radians)                \
  CLC_MATH2(X, atan2) CLC_MATH2(X, atan2pi) CLC_MATH2(X, hypot)                                    \
  CLC_MATH2(X, copysign) CLC_MATH2(X, fdim) CLC_MATH2(X, powr)                                     \
  CLC_MATH2(X, maxmag) CLC_MATH2(X, minmag)                                                        \
  X(step, 2, MATH, CLC_FLOATS(CLC_IS(b < a ? zero : one)))                                         \
  CLC_MATH2(X, nextafter)                                                                          \
  CLC_MATHN(X, ldexp) CLC_MATHN(X, pown) CLC_MATHN(X, rootn)                                       \
  CLC_MATH3(X, fma) CLC_MATH3(X, mad) CLC_MATH3(X, mix) CLC_MATH3(X, smoothstep)

/* Those that scripts do not call by name. A power with a small whole exponent, the same in every
 * lane, is a product that keeps what each rounding loses. `binade` is the power of two at or below
 * a number's size, kept to those whose reciprocals are normal too. `chain` is the product of two
 * derivatives, which is 0 if either is, even beside an infinity or NaN. `same` is `eq`, but also
 * holds for two NaNs. */
#define CLC_INNER_OPS(X)                                                                           \
  X(reciprocal, 1, RATIO, CLC_FLOATS(CLC_IS(one / a)))                                             \
  X(chain, 2, RATIO, CLC_FLOATS(CLC_IS(a == zero || b == zero ? zero : a * b)))                    \
  X(same, 2, COMPARE, CLC_FLOATS(CLC_IS(a == b || (a != a && b != b))))                            \
  X(binade, 1, RATIO, CLC_FLOATS(CLC_DO(                                                           \
    const $T least = as_$T(($S)1 << ($B == 32 ? 23 : 52));                                         \
    return fmin(fmax(as_$T(as_$S(a) & as_$S(($T)INFINITY)), least), one / least);)))               \
  X(product_power, 2, RATIO, CLC_FLOATS(CLC_DO(                                                    \
    $T high = a, low = zero;                                                                       \
    for (int n = (int)b$0; n > 1; n--) {                                                           \
      const $T next = high * a;                                                                    \
      low = fma(low, a, fma(high, a, -next));                                                      \
      high = next;                                                                                 \
    }                                                                                              \
    return fabs(low) < fabs(high) ? high + low : high;)))
// clang-format on

typedef enum {
#define X(name, ...) CLC_OP_##name,
  CLC_OPS(X) CLC_INNER_OPS(X)
#undef X
      CLC_OP_COUNT,
  CLC_OP_CAST = CLC_OP_COUNT,
  CLC_OP_CODE /* the script's own */
} clc_op;
