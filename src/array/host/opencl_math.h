/* What the code of graph/ops.h uses of OpenCL C, for scalars in C. The includer defines $T, $U and
 * $S; WIDE, a float type with more digits than $T; and BITS, the float type as large as $S. */
#pragma once

#include "array/host/angle.h"

#include <stdint.h>
#include <tgmath.h>

// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses): some arguments are types
#define PUN(from, to, x) ((union { from given; to wanted; }){(from)(x)}.wanted)
// NOLINTEND(bugprone-macro-parentheses)
// clang-format on
#define $B (8 * (int)sizeof($S))
#define b$0 b
#define convert_$T(x) (($T)(x))
#define convert_$U(x) (($U)(x))
#define convert_$S(x) (($S)(x))
#define convert_int$W_sat(x) ((x) >= 0x1p31 ? INT32_MAX : (x) <= -0x1p31 ? INT32_MIN : (int32_t)(x))
#define as_$S(x) PUN(BITS, $S, x)
#define as_$T(x) (($T)PUN($S, BITS, x))

#undef min
#undef max
#define min(x, y) ((x) < (y) ? (x) : (y))
#define max(x, y) ((x) > (y) ? (x) : (y))
#define abs(x) ((x) < 0 ? 0 - ($U)(x) : ($U)(x))

#define PI ((WIDE)3.14159265358979323846264338327950288L)
#define rsqrt(x) (1 / sqrt(x))
#define degrees(x) ((x) * (180 / PI))
#define radians(x) ((x) * (PI / 180))
#define mad(x, y, z) ((x) * (y) + (z))
#define mix(x, y, z) ((x) + ((y) - (x)) * (z))
#define maxmag(x, y) (fabs(x) > fabs(y) ? (x) : fabs(y) > fabs(x) ? (y) : fmax(x, y))
#define minmag(x, y) (fabs(x) < fabs(y) ? (x) : fabs(y) < fabs(x) ? (y) : fmin(x, y))
#define smoothstep(low, high, x) smooth(fmin(fmax(((x) - (low)) / ((high) - (low)), zero), one))
#define smooth(t) ((t) * (t) * (3 - 2 * (t)))

/* Newer C libraries have some of these. */
#undef exp10
#undef sinpi
#undef asinpi
#undef acospi
#undef atanpi
#undef atan2pi
#undef pown
#undef powr
#undef rootn
#define exp10(x) pow((WIDE)10, (WIDE)(x))
#define sinpi(x) (($T)sin(PI * (x)))
#define asinpi(x) (asin((WIDE)(x)) / PI)
#define acospi(x) (acos((WIDE)(x)) / PI)
#define atanpi(x) (atan((WIDE)(x)) / PI)
#define atan2pi(y, x) (atan2((WIDE)(y), (WIDE)(x)) / PI)
#define pown(x, n) pow((WIDE)(x), (WIDE)(n))
#define powr(x, y) ((x) < 0 || isnan((y)*log((WIDE)(x))) ? ($T)NAN : pow(fabs(x), y))
#define rootn(x, n)                                                                                \
  (!(n) || ((x) < 0 && !((n)&1))                                                                   \
       ? ($T)NAN                                                                                   \
       : copysign(pow((WIDE)fabs(x), (WIDE)1 / (n)), (WIDE)((n)&1 ? (x) : one)))

/* MinGW's own are wrong, or never end, for some arguments. */
#undef fdim
#undef lgamma
#undef tgamma
#define fdim(x, y) ((x) <= (y) ? zero : (x) - (y))
#define lgamma(x) lgammal(x)
#define tgamma(x)                                                                                  \
  ((x) > 200 ? INFINITY : (x) < -200 ? ((x) == floor(x) ? NAN : 0 * sin(PI * (x))) : tgammal(x))
#ifdef __SEH__
#undef erfc
#undef pow
#define erfc(x) (erfc)(x) /* in double */
#define pow(x, y) powl(x, y)
#define LARGE_ANGLE 1
#else
#define LARGE_ANGLE 1024
#endif
#undef sin
#undef cos
#undef tan
#define OF_ANGLE(name, x, large)                                                                   \
  (fabs(x) < LARGE_ANGLE || !isfinite(x) ? _Generic(x, float                                       \
                                                    : name##f, double                              \
                                                    : (name), default                              \
                                                    : name##l)(x)                                  \
                                         : (__typeof__(x))(large))
#define sin(x) OF_ANGLE(sin, x, clc_large_sine(x, 0))
#define cos(x) OF_ANGLE(cos, x, clc_large_sine(x, 1))
#define tan(x) OF_ANGLE(tan, x, clc_large_sine(x, 0) / clc_large_sine(x, 1))

/* For floats, these become vector code, which the C library's do not. */
#undef hypot
#undef exp
#undef log
#undef tanh
#define FOR_FLOATS(name, x) _Generic(x, float : float_##name, double : (name), default : name##l)
#define hypot(x, y) FOR_FLOATS(hypot, x)(x, y)
#define exp(x) FOR_FLOATS(exp, x)(x)
#define log(x) FOR_FLOATS(log, x)(x)
#define tanh(x) FOR_FLOATS(tanh, x)(x)

#define INLINE static inline __attribute__((always_inline, unused))

INLINE float float_hypot(float x, float y) {
  float length = (float)sqrt((double)x * x + (double)y * y);
  return fabs(x) == INFINITY || fabs(y) == INFINITY ? INFINITY : length;
}

/* exp(x) is 2^n (1 + tail), where the tail is Taylor's series. Adding `rounder` leaves the nearest
 * whole number in the low bits. */
INLINE double exp_tail(float x, double *power) {
  const double rounder = 0x1.8p52, bounded = x < -200 ? -200 : x > 200 ? 200 : x;
  double shifted = bounded * 1.4426950408889634 + rounder;
  double r = bounded - (shifted - rounder) * 0.6931471805599453;
  *power = PUN(uint64_t, double, (PUN(double, uint64_t, shifted) + 1023) << 52);
  double high = (((r * (1.0 / 40320) + 1.0 / 5040) * r + 1.0 / 720) * r + 1.0 / 120) * r + 1.0 / 24;
  return ((high * r + 1.0 / 6) * r + 0.5) * r * r + r;
}

INLINE float float_exp(float x) {
  double power, tail = exp_tail(x, &power);
  return (float)(power + power * tail);
}

INLINE float float_tanh(float x) {
  double power, tail = exp_tail(2 * fabs(x), &power), grown = power * tail + (power - 1);
  return copysign((float)(grown / (grown + 2)), x);
}

/* x is 2^n m, with m near to 1, whose logarithm is 2 atanh((m - 1) / (m + 1)). */
INLINE float float_log(float x) {
  uint32_t bits = PUN(float, uint32_t, x < 0x1p-126F ? x * 0x1p24F : x);
  int32_t n = (int32_t)(bits - 0x3F3504F3) >> 23;
  double m = PUN(uint32_t, float, bits - ((uint32_t)n << 23)), s = (m - 1) / (m + 1), t = s * s;
  double series = (((t * (2.0 / 9) + 2.0 / 7) * t + 2.0 / 5) * t + 2.0 / 3) * t + 2;
  float result = (float)((x < 0x1p-126F ? n - 24 : n) * 0.6931471805599453 + s * series);
  return x == 0 ? -INFINITY : x < 0 ? NAN : x < INFINITY ? result : x;
}
