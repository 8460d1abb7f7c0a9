/* The commonest functions, for vectors of WIDTH lanes of REAL, on a driver whose own let one lane
 * spoil another. Nothing here looks across lanes, except to skip a repair that none of them needs.
 * The text is included once for float and once for double, and functions are named as
 * clc_exp_float is. The polynomials are Taylor's series unless they say otherwise. */

#define MATH_(name, type) name##_##type
#define MATH_OF(name, type) MATH_(name, type)
#define MATH(name) MATH_OF(name, REAL)
#define FUSED _Pragma("OPENCL FP_CONTRACT ON")

#undef R
#undef Bits
#undef K
#undef FRACTION
#undef BIAS
#define R WIDE(REAL)
#define K(number) ((R)(REAL)(number))
#if IS_DOUBLE
#define Bits WIDE(long)
#define FRACTION 52
#define BIAS 1023
#else
#define Bits WIDE(int)
#define FRACTION 23
#define BIAS 127
#endif
#define BITS_OF(x) __builtin_astype(x, Bits)
#define FROM_BITS(bits) __builtin_astype(bits, R)
#define SIGN_OF(x) (BITS_OF(x) & BITS_OF(K(-0.0f)))
#define SIZE_OF(x) FROM_BITS(BITS_OF(x) ^ SIGN_OF(x))
#define WITH_SIGN(size, x) FROM_BITS(BITS_OF(size) | SIGN_OF(x))
#define OVER(n) K((REAL)1 / (n))

/* Adding this rounds to a whole number, which is then in the low bits. */
#define ROUNDER K(3l << (FRACTION - 1))
#define POWER_OF_2(n) FROM_BITS((n) + BIAS << FRACTION)

#undef PICK
#if IS_DOUBLE
#define PICK(in_float, in_double) (in_double)
#else
#define PICK(in_float, in_double) (in_float)
#endif

/* The natural logarithm of 2, as a short part whose small multiples are exact, and the rest. */
#define LN2_HIGH K(0x1.62ep-1f)
#define LN2_LOW K(PICK(0x1.0bfbe8p-15f, 0x1.0bfbe8e7bcd5ep-15))

/* The driver's scalar function takes over in the lanes where `odd` holds. */
#define REPAIR(result, odd, call)                                                                  \
  if (ANY(odd)) {                                                                                  \
    union { R all; REAL each[WIDTH]; } out = {result}, x = {a}, y = {b};                           \
    union { Bits all; WIDE_LANE each[WIDTH]; } where = {odd};                                      \
    _Pragma("unroll 1") for (int i = 0; i < WIDTH; i++) if (where.each[i]) out.each[i] = call;     \
    result = out.all;                                                                              \
  }
#define REPAIRED(name, expression, odd)                                                            \
  INLINE R MATH(clc_##name)(R a) {                                                                 \
    const R b = a, size = SIZE_OF(a);                                                              \
    R result = expression;                                                                         \
    const Bits is_odd = odd;                                                                       \
    REPAIR(result, is_odd, name(x.each[i]))                                                        \
    return result;                                                                                 \
  }
#undef WIDE_LANE
#if IS_DOUBLE
#define WIDE_LANE long
#else
#define WIDE_LANE int
#endif

/* (exp(r) - 1 - r) / r^2, for r within half of ln 2. */
INLINE R MATH(clc_exp_curve)(R r) {
  FUSED
#if IS_DOUBLE
  R p = OVER(6227020800) * r + OVER(479001600);
  p = (((p * r + OVER(39916800)) * r + OVER(3628800)) * r + OVER(362880)) * r + OVER(40320);
  p = p * r + OVER(5040);
#else
  R p = OVER(5040);
#endif
  return ((((p * r + OVER(720)) * r + OVER(120)) * r + OVER(24)) * r + OVER(6)) * r + OVER(2);
}

/* exp(r) - 1 */
INLINE R MATH(clc_exp_tail)(R r) {
  FUSED
  return MATH(clc_exp_curve)(r) * (r * r) + r;
}

/* In two steps, so that the result may be subnormal or infinite. */
INLINE R MATH(clc_scale)(R x, Bits n) {
  return x * POWER_OF_2(n >> 1) * POWER_OF_2(n - (n >> 1));
}

INLINE R MATH(clc_bound)(R x, REAL low, REAL high) {
  x = x < K(low) ? K(low) : x;
  return x > K(high) ? K(high) : x;
}

/* x is n ln 2 + r. Gives exp(r) - 1. */
INLINE R MATH(clc_exp_parts)(R x, Bits *n) {
  FUSED
  const R shifted = x * K(PICK(M_LOG2E_F, M_LOG2E)) + ROUNDER, whole = shifted - ROUNDER;
  *n = BITS_OF(shifted) - BITS_OF(ROUNDER);
  return MATH(clc_exp_tail)((x - whole * LN2_HIGH) - whole * LN2_LOW);
}

INLINE R MATH(clc_exp)(R a) {
  Bits n;
  const R tail = MATH(clc_exp_parts)(MATH(clc_bound)(a, PICK(-105, -750), PICK(90, 712)), &n);
  return MATH(clc_scale)(tail + K(1), n);
}

INLINE R MATH(clc_exp2)(R a) {
  const R x = MATH(clc_bound)(a, -BIAS - FRACTION - 4, BIAS + 2), shifted = x + ROUNDER;
  const R tail = MATH(clc_exp_tail)((x - (shifted - ROUNDER)) * K(PICK(M_LN2_F, M_LN2)));
  return MATH(clc_scale)(tail + K(1), BITS_OF(shifted) - BITS_OF(ROUNDER));
}

INLINE R MATH(clc_expm1)(R a) {
  FUSED
  Bits n;
  const R tail = MATH(clc_exp_parts)(MATH(clc_bound)(a, -40, PICK(89, 710)), &n);
  const R half_power = POWER_OF_2(n - 1);
  const R result = (half_power * tail + (half_power - K(0.5f))) * K(2);
  return SIZE_OF(a) < K(0x1p-60f) ? a : result;
}

INLINE R MATH(clc_tanh)(R a) {
  Bits n;
  const R tail = MATH(clc_exp_parts)(MATH(clc_bound)(SIZE_OF(a), 0, 20) * K(2), &n);
  const R grown = POWER_OF_2(n) * tail + (POWER_OF_2(n) - K(1));
  return WITH_SIGN(grown / (grown + K(2)), a);
}

/* A positive x is 2^n m, with m between the roots of a half and of 2. Gives m - 1. */
INLINE R MATH(clc_log_fraction)(R x, R *n) {
  const Bits subnormal = x < K(PICK(FLT_MIN, DBL_MIN));
  const Bits least = BITS_OF(K(PICK(M_SQRT1_2_F, M_SQRT1_2)));
  const Bits bits = BITS_OF(subnormal ? x * K(0x1p60f) : x), power = bits - least >> FRACTION;
  *n = FROM_BITS(BITS_OF(ROUNDER) + power) - (subnormal ? ROUNDER + K(60) : ROUNDER);
  return FROM_BITS(bits - (power << FRACTION)) - K(1);
}

/* The same, but gives ln m. */
INLINE R MATH(clc_log_parts)(R x, R *n) {
  FUSED
  /* ln(1 + f) is 2 atanh(s), and 2s is f - sf. */
  const R f = MATH(clc_log_fraction)(x, n), s = f / (f + K(2)), z = s * s;
#if IS_DOUBLE
  R p = ((OVER(10.5f) * z + OVER(9.5f)) * z + OVER(8.5f)) * z + OVER(7.5f);
  p = ((p * z + OVER(6.5f)) * z + OVER(5.5f)) * z + OVER(4.5f);
#else
  R p = OVER(4.5f);
#endif
  p = (((p * z + OVER(3.5f)) * z + OVER(2.5f)) * z + OVER(1.5f)) * z;
  return f - s * (f - p);
}

INLINE R MATH(clc_log_edges)(R x, R result) {
  result = x < K(INFINITY) ? result : x;
  return x == K(0) ? K(-INFINITY) : x < K(0) ? K(NAN) : result;
}

INLINE R MATH(clc_log)(R a) {
  FUSED
  R n;
  const R rest = MATH(clc_log_parts)(a, &n);
  return MATH(clc_log_edges)(a, n * LN2_HIGH + (n * LN2_LOW + rest));
}

INLINE R MATH(clc_log2)(R a) {
  FUSED
  R n;
  const R rest = MATH(clc_log_parts)(a, &n);
  return MATH(clc_log_edges)(a, rest * K(PICK(M_LOG2E_F, M_LOG2E)) + n);
}

INLINE R MATH(clc_log1p)(R a) {
  const R sum = a + K(1), lost = (a - (sum - K(1))) / sum;
  const R result = MATH(clc_log)(sum);
  return sum == K(1) ? a : SIZE_OF(lost) < K(1) ? result + lost : result;
}

#if HAS_DOUBLE
/* x is n quarter turns and r, for x below 2^20. A quarter turn is in three parts, the first two so
 * short that their multiples are exact. */
INLINE R MATH(clc_quarter_turns)(R x, Bits *n) {
  FUSED
  const R shifted = x * K(PICK(M_2_PI_F, M_2_PI)) + ROUNDER;
  *n = BITS_OF(shifted);
  const WIDE(double) whole = WIDE(convert_double)(shifted - ROUNDER);
  WIDE(double) r = WIDE(convert_double)(x) - whole * 0x1.921fb544p0;
  r = (r - whole * 0x1.0b4611a6p-34) - whole * 0x1.3198a2e037073p-69;
  return PICK(WIDE(convert_float)(r), r);
}

/* The sine of r and n quarter turns. */
INLINE R MATH(clc_turned_sine)(R r, Bits n) {
  FUSED
  const R z = r * r;
#if IS_DOUBLE
  R s = (OVER(355687428096000) * z - OVER(1307674368000)) * z + OVER(6227020800);
  s = s * z - OVER(39916800);
  R c = (OVER(20922789888000) * z - OVER(87178291200)) * z + OVER(479001600);
#else
  R s = -OVER(39916800), c = OVER(479001600);
#endif
  s = (((s * z + OVER(362880)) * z - OVER(5040)) * z + OVER(120)) * z - OVER(6);
  c = ((((c * z - OVER(3628800)) * z + OVER(40320)) * z - OVER(720)) * z + OVER(24)) * z - OVER(2);
  const R value = (n & 1) != 0 ? c * z + K(1) : s * z * r + r;
  return (n & 2) != 0 ? -value : value;
}

INLINE R MATH(clc_sine)(R x, int turns) {
  Bits n;
  const R r = MATH(clc_quarter_turns)(x, &n);
  return MATH(clc_turned_sine)(r, n + turns);
}

INLINE R MATH(clc_tangent)(R x) {
  Bits n;
  const R r = MATH(clc_quarter_turns)(x, &n);
  return MATH(clc_turned_sine)(r, n) / MATH(clc_turned_sine)(r, n + 1);
}

REPAIRED(sin, a == K(0) ? a : MATH(clc_sine)(a, 0), size >= K(0x1p20f))
REPAIRED(cos, MATH(clc_sine)(a, 1), size >= K(0x1p20f))
REPAIRED(tan, a == K(0) ? a : MATH(clc_tangent)(a), size >= K(0x1p20f))
#endif
