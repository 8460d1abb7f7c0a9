/* OpenCL's math functions in long double, from the C library, to judge a device's by. */
#include "parts/parts.h"

#include <lauxlib.h>
#include <math.h>
#include <stdbool.h>

static const long double pi = 3.14159265358979323846264338327950288L;

/* The argument is reduced first, and exactly, so that whole and half turns give exact results. */
static long double sin_of_halves(long double x) {
  long double r = remainderl(x, 2);
  return sinl(pi * (r > 0.5L ? 1 - r : r < -0.5L ? -1 - r : r));
}

static long double cos_of_halves(long double x) {
  return sinl(pi * (0.5L - fabsl(remainderl(x, 2))));
}

static long double whole(long double b) {
  return isnan(b) ? 0 : fmaxl(fminl(truncl(b), 2147483647), -2147483648.0L);
}

static long double root(long double a, long double n) {
  bool odd = fmodl(n, 2) != 0;
  if (n == 0 || (a < 0 && !odd)) return NAN;
  return (odd ? copysignl(1, a) : 1) * powl(fabsl(a), 1 / n);
}

static long double positive_power(long double a, long double b) {
  bool undefined =
      a < 0 || isnan(a) || isnan(b) || (b == 0 && (a == 0 || isinf(a))) || (a == 1 && isinf(b));
  return undefined ? NAN : powl(fabsl(a), b);
}

static long double floored_remainder(long double a, long double b) {
  long double r = fmodl(a, b);
  return r != 0 && (r < 0) != (b < 0) ? r + b : r;
}

#define PLAIN(X, name) X(name, name##l(a))
#define BEST(X, name) X(name, best_math(#name, name##l, (double)a))
#define PAIR(X, name) X(name, name##l(a, b))
// clang-format off
#define FUNCTIONS(X)                                                                               \
  PLAIN(X, sqrt) PLAIN(X, cbrt) PLAIN(X, exp) PLAIN(X, exp2) X(exp10, powl(10, a)) PLAIN(X, expm1)       \
  PLAIN(X, log) PLAIN(X, log2) PLAIN(X, log10) PLAIN(X, log1p) PLAIN(X, logb) BEST(X, sin)         \
  BEST(X, cos)  BEST(X, tan)  PLAIN(X, asin) PLAIN(X, acos) PLAIN(X, atan) PLAIN(X, sinh)          \
  PLAIN(X, cosh) PLAIN(X, tanh) PLAIN(X, asinh) PLAIN(X, acosh) PLAIN(X, atanh) PLAIN(X, erf)      \
  PLAIN(X, erfc) BEST(X, tgamma)  PLAIN(X, lgamma) PLAIN(X, fabs) PLAIN(X, rint) PLAIN(X, floor)   \
  PLAIN(X, ceil) PLAIN(X, trunc) PAIR(X, pow) PAIR(X, atan2) PAIR(X, hypot) PAIR(X, fmod)          \
  PAIR(X, fmin) PAIR(X, fmax) X(fdim, a <= b ? 0 : a - b) PAIR(X, copysign)                                      \
  X(rsqrt, 1 / sqrtl(a)) X(sinpi, sin_of_halves(a)) X(cospi, cos_of_halves(a))                     \
  X(tanpi, sin_of_halves(a) / cos_of_halves(a)) X(asinpi, asinl(a) / pi) X(acospi, acosl(a) / pi)  \
  X(atanpi, atanl(a) / pi) X(atan2pi, atan2l(a, b) / pi) X(degrees, a * 180 / pi)                  \
  X(radians, a * pi / 180) X(powr, positive_power(a, b)) X(pown, powl(a, whole(b)))                \
  X(rootn, root(a, whole(b))) X(ldexp, ldexpl(a, (int)whole(b))) X(round, rintl(a))                \
  X(abs, fabsl(a)) X(negative, -a) X(square, a * a) X(add, a + b) X(subtract, a - b)               \
  X(multiply, a * b) X(divide, a / b) X(remainder, floored_remainder(a, b))                        \
  X(sign, isnan(a) ? a : (a > 0) - (a < 0)) X(step, b < a ? 0 : 1) X(fma, fmal(a, b, a))           \
  X(minimum, a < b || isnan(a) ? a : b) X(maximum, a > b || isnan(a) ? a : b)                      \
  X(maxmag, fabsl(a) > fabsl(b) ? a : fabsl(b) > fabsl(a) ? b : fmaxl(a, b))                       \
  X(minmag, fabsl(a) < fabsl(b) ? a : fabsl(b) < fabsl(a) ? b : fminl(a, b))
// clang-format on

#define X(name, expression)                                                                        \
  static int exact_##name(lua_State *L) {                                                          \
    long double a = luaL_checknumber(L, 1), b = luaL_checknumber(L, 2);                            \
    (void)b;                                                                                       \
    lua_pushnumber(L, (lua_Number)(expression));                                                   \
    return 1;                                                                                      \
  }
FUNCTIONS(X)
#undef X

/* exact.NAME(a, b) -> number. One of three operands takes a, b and a. */
int luaopen_exact(lua_State *L) {
#define X(name, expression) {#name, exact_##name},
  static const luaL_Reg functions[] = {FUNCTIONS(X){0}};
  luaL_newlib(L, functions);
  return 1;
}
