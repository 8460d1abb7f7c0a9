/* The less common functions, which follow math.cl only in kernels that call one, as text takes time
 * to compile. */

#define OUTSIDE(x, low, high) !((x) >= K(low) && (x) <= K(high))

/* For a size below 1. The polynomial is a minimax fit of erf(x) / x - 1. */
INLINE R MATH(clc_small_erf)(R a) {
  FUSED
  const R z = a * a;
#if IS_DOUBLE
  R p = (-K(7.801164398537922e-10) * z + K(1.3722961641392976e-08)) * z - K(1.6209172132689663e-07);
  p = (p * z + K(1.6447517125015107e-06)) * z - K(1.4924744613002835e-05);
  p = (p * z + K(0.00012055295317542858)) * z - K(0.0008548325989585259);
  p = (p * z + K(0.005223977607420832)) * z - K(0.026866170643275854);
  p = ((p * z + K(0.11283791670945251)) * z - K(0.3761263890318355)) * z + K(0.12837916709551256);
#else
  R p = (K(7.8891193e-05f) * z - K(0.000802084105f)) * z + K(0.00518953521f);
  p = (((p * z - K(0.0268544443f)) * z + K(0.112836003f)) * z - K(0.37612626f)) * z +
      K(0.128379166f);
#endif
  return a * p + a;
}

/* The polynomial is a minimax fit of ln erfc(x), from 1 on. */
INLINE R MATH(clc_erf)(R a) {
  FUSED
  const R t = MATH(clc_bound)(SIZE_OF(a), 1, PICK(4, 6)) - K(1);
#if IS_DOUBLE
  R q = (-K(4.865232537646899e-12) * t + K(1.1932955357600084e-10)) * t - K(1.3191302661822653e-09);
  q = (q * t + K(8.518885017626906e-09)) * t - K(3.339152884493552e-08);
  q = (q * t + K(5.8011905106563736e-08)) * t + K(2.0481211939623024e-07);
  q = (q * t - K(2.1319412528296374e-06)) * t + K(9.671379798447628e-06);
  q = (q * t - K(2.7198976049863386e-05)) * t + K(2.6296329602635777e-05);
  q = (q * t + K(0.00023731643335839277)) * t - K(0.0019779012153258203);
  q = ((q * t + K(0.010033825179024453)) * t - K(0.04156109802506904)) * t - K(0.8431072563594133);
  q = (q * t - K(2.6389675142347757)) * t - K(1.8496055099332482);
#else
  R q = (K(0.0001855749f) * t - K(0.00182616641f)) * t + K(0.00989089627f);
  q = (((q * t - K(0.0415006913f)) * t - K(0.84311831f)) * t - K(2.6389668f)) * t - K(1.84960556f);
#endif
  Bits n;
  const R tail = MATH(clc_exp_parts)(q, &n), far = K(1) - (tail + K(1)) * POWER_OF_2(n);
  return SIZE_OF(a) < K(1) ? MATH(clc_small_erf)(a) : WITH_SIGN(far, a);
}

/* The polynomial is a minimax fit of (1 + 2x) exp(x^2) erfc(x) - 1, which changes little. */
INLINE R MATH(clc_erfc)(R a) {
  FUSED
  const R x = MATH(clc_bound)(SIZE_OF(a), 0, PICK(10.2f, 28)), square = x * x;
  const R t = (x - K(PICK(2, 4))) / (x + K(PICK(2, 4)));
#if IS_DOUBLE
  R p = (-K(8.467546750906349e-09) * t - K(8.259428015440789e-09)) * t + K(1.01605109518317e-07);
  p = (p * t + K(5.5753000714810035e-08)) * t - K(8.20090551276934e-07);
  p = (p * t + K(3.132365512691708e-07)) * t + K(5.709079335731771e-06);
  p = (p * t - K(1.1233974113717143e-05)) * t - K(2.4400265197068102e-05);
  p = (p * t + K(0.00015062629524339552)) * t - K(0.00019925601747810978);
  p = (p * t - K(0.0007577744241802468)) * t + K(0.005031969787982033);
  p = ((p * t - K(0.016197733884240707)) * t + K(0.03716751556559281)) * t - K(0.06633036582774005);
  p = ((p * t + K(0.09373283499621778)) * t - K(0.10103906603558688)) * t + K(0.06809705425476346);
  p = ((p * t + K(0.015379652102606667)) * t - K(0.1396211168405632)) * t + K(0.23299511862555256);
#else
  R p = (-K(0.000399764783f) * t - K(0.00122891615f)) * t + K(0.00131311787f);
  p = ((p * t + K(0.00863101803f)) * t - K(0.00805982394f)) * t - K(0.0542041985f);
  p = ((p * t + K(0.164055341f)) * t - K(0.166031423f)) * t - K(0.0927639804f);
  p = p * t + K(0.276978393f);
#endif
  const R ratio = (K(1) + p) / (K(1) + K(2) * x);
  const R tail = (ratio - ratio * fma(x, x, -square)) * MATH(clc_exp)(-square);
  return x < K(0.5f) ? K(1) - MATH(clc_small_erf)(a) : a < K(0) ? K(2) - tail : tail;
}

/* The gamma function of a positive x is exp(`rest`) times the result, or over it below 1.5. The
 * polynomial is a minimax fit of ln gamma(2 + t) / t. */
INLINE R MATH(clc_gamma_parts)(R x, R *rest) {
  FUSED
  const R whole = x < K(1.5f) ? (x < K(0.5f) ? K(0) : K(1)) : x + ROUNDER - ROUNDER, t = x - whole;
#if IS_DOUBLE
  R p = (-K(5.89677172214268e-07) * t + K(1.2162179588600466e-06)) * t - K(1.965761434605477e-06);
  p = (p * t + K(4.255130611707816e-06)) * t - K(9.45976158362028e-06);
  p = (p * t + K(2.0535670796300934e-05)) * t - K(4.492299289293409e-05);
  p = (p * t + K(9.945369656656556e-05)) * t - K(0.0002231550635549759);
  p = (p * t + K(0.0005096698136915163)) * t - K(0.0011927538955198947);
  p = (p * t + K(0.002890510319170592)) * t - K(0.0073855510291067385);
  p = ((p * t + K(0.020580808427992238)) * t - K(0.0673523010531936)) * t + K(0.32246703342411215);
  p = p * t + K(0.42278433509846713);
#else
  R p = (K(0.000577560768f) * t - K(0.00131277322f)) * t + K(0.00287567092f);
  p = ((p * t - K(0.00736634296f)) * t + K(0.0205820251f)) * t - K(0.0673532731f);
  p = (p * t + K(0.322467006f)) * t + K(0.422784343f);
#endif
  *rest = t * p;
  R product = whole == K(0) ? x * x + x : whole == K(1) ? x : K(1);
  for (REAL k = 2; ANY(K(k) < whole); k++)
    product = K(k) < whole ? product * (t + K(k)) : product;
  return product;
}

INLINE R MATH(clc_positive_gamma)(R x) {
  R rest;
  const R product = MATH(clc_gamma_parts)(x, &rest), power = MATH(clc_exp)(rest);
  return x < K(1.5f) ? power / product : power * product;
}

/* From 12 on it is Stirling's series. */
INLINE R MATH(clc_positive_lgamma)(R x) {
  FUSED
  R rest;
  const Bits is_small = x < K(12);
  const R product = MATH(clc_gamma_parts)(is_small ? x : K(2), &rest);
  const R logarithm = MATH(clc_log)(is_small ? product : x), inverse = K(1) / x, z = inverse * inverse;
  R p = ((-OVER(360360 / (REAL)691) * z + OVER(1188)) * z - OVER(1680)) * z + OVER(1260);
  p = ((p * z - OVER(360)) * z + OVER(12)) * inverse + K(PICK(0.418938533f, 0.4189385332046727));
  const R large = (x - K(0.5f)) * (logarithm - K(1)) + p;
  return is_small ? rest + (x < K(1.5f) ? -logarithm : logarithm) : large;
}

REPAIRED(tgamma, MATH(clc_positive_gamma)(MATH(clc_bound)(a, 0, 30)), OUTSIDE(a, 0x1p-100f, 30))
REPAIRED(lgamma, MATH(clc_positive_lgamma)(size), a <= K(0) && size < K(INFINITY))

INLINE R MATH(clc_sinh_of_expm1)(R t) {
  return (t + t / (t + K(1))) * K(0.5f);
}

INLINE R MATH(clc_cosh_of_exp)(R e) {
  return (e + K(1) / e) * K(0.5f);
}

/* A step of Newton's from a root that is nearly right, with an exact residual. */
INLINE R MATH(clc_refined_cbrt)(R x, R root) {
  const R square = root * root, rest = fma(-square, root, x) - fma(root, root, -square) * root;
  return x == K(0) ? x : root + rest / (K(3) * square);
}

REPAIRED(sinh, WITH_SIGN(MATH(clc_sinh_of_expm1)(MATH(clc_expm1)(size)), a), size > K(PICK(88, 709)))
REPAIRED(cosh, MATH(clc_cosh_of_exp)(MATH(clc_exp)(size)), size > K(PICK(88, 709)))
REPAIRED(asinh, WITH_SIGN(MATH(clc_log1p)(size + a * a / (K(1) + sqrt(K(1) + a * a))), a),
         size > K(0x1p60f))
REPAIRED(acosh, MATH(clc_log1p)(a - K(1) + sqrt((a - K(1)) * (a + K(1)))), OUTSIDE(a, 1, 0x1p60f))
REPAIRED(cbrt,
         WITH_SIGN(MATH(clc_refined_cbrt)(size, MATH(clc_exp2)(MATH(clc_log2)(size) * OVER(3))), a),
         OUTSIDE(size, 0x1p-90f, 0x1p120f) && a != K(0))

INLINE R MATH(clc_atanh)(R a) {
  return WITH_SIGN(MATH(clc_log1p)(K(2) * SIZE_OF(a) / (K(1) - SIZE_OF(a))) * K(0.5f), a);
}

/* The angle of a finite point with no negative coordinate, from its nearest eighth of a turn. The
 * polynomial is a minimax fit. */
INLINE R MATH(clc_first_quadrant)(R y, R x) {
  FUSED
  const Bits is_steep = y > x;
  const R low = is_steep ? x : y, high = is_steep ? y : x;
  const Bits is_diagonal = low > high * K(0.41421356f);
  const R t = (is_diagonal ? low - high : low) / (is_diagonal ? low + high : high == K(0) ? K(1) : high);
  const R z = t * t;
#if IS_DOUBLE
  R p = (-K(0.017906953493698963) * z + K(0.03806458204996309)) * z - K(0.050393154269391366);
  p = ((p * z + K(0.058478937920013276)) * z - K(0.0666310493242476)) * z + K(0.07692060312869532);
  p = ((p * z - K(0.09090897764139282)) * z + K(0.11111110783704281)) * z - K(0.14285714280201617);
  p = (p * z + K(0.19999999999953635)) * z - K(0.333333333333332);
#else
  R p = ((-K(0.0608101485f) * z + K(0.10595079f)) * z - K(0.142437296f)) * z + K(0.199984834f);
  p = p * z - K(0.333333154f);
#endif
  const R angle = t * z * p + t;
  const R base = is_diagonal ? K(PICK(M_PI_4_F, M_PI_4)) : is_steep ? K(PICK(M_PI_2_F, M_PI_2)) : K(0);
  return is_steep ? base - angle : base + angle;
}

INLINE R MATH(clc_angle)(R y, R x) {
  const R angle = MATH(clc_first_quadrant)(SIZE_OF(y), SIZE_OF(x));
  return WITH_SIGN(BITS_OF(x) < 0 ? K(PICK(M_PI_F, M_PI)) - angle : angle, y);
}

INLINE R MATH(clc_atan)(R a) {
  return WITH_SIGN(MATH(clc_first_quadrant)(MATH(clc_bound)(SIZE_OF(a), 0, 0x1p60f), K(1)), a);
}

INLINE R MATH(clc_asin)(R a) {
  return WITH_SIGN(MATH(clc_first_quadrant)(SIZE_OF(a), sqrt(fma(-a, a, K(1)))), a);
}

INLINE R MATH(clc_acos)(R a) {
  return MATH(clc_angle)(SIZE_OF(sqrt(fma(-a, a, K(1)))), a);
}

INLINE R MATH(clc_atan2)(R a, R b) {
  R result = MATH(clc_angle)(a, b);
  const R sum = SIZE_OF(a) + SIZE_OF(b);
  const Bits odd = OUTSIDE(sum, PICK(FLT_MIN, DBL_MIN), PICK(FLT_MAX, DBL_MAX)) && sum != K(0);
  REPAIR(result, odd, atan2(x.each[i], y.each[i]))
  return result;
}

INLINE R MATH(clc_hypot)(R a, R b) {
  const R squares = fma(a, a, b * b);
  R result = sqrt(squares);
  const Bits odd = OUTSIDE(squares, PICK(0x1p-100f, 0x1p-960), PICK(FLT_MAX, DBL_MAX)) &&
                   (a != K(0) || b != K(0));
  REPAIR(result, odd, hypot(x.each[i], y.each[i]))
  return result;
}

/* The product is exact if the quotient is right, and the test shows whether it is. */
INLINE R MATH(clc_fmod)(R a, R b) {
  const R rest = fma(-trunc(a / b), b, a);
  R result = WITH_SIGN(SIZE_OF(rest), a);
  const Bits odd = !(SIZE_OF(rest) < SIZE_OF(b) && rest == result);
  REPAIR(result, odd, fmod(x.each[i], y.each[i]))
  return result;
}

#if HAS_DOUBLE
/* Powers need a logarithm with more digits than their own. So a float's goes through double, whose
 * half of the text is first. A double's is a sum of two, and is right to about 64 bits. */
#if IS_DOUBLE
/* Gives the rounded sum, and adds what that loses to `low`. `a` is 0 or the larger. */
INLINE R clc_long_sum(R a, R b, R *low) {
  const R sum = a + b;
  *low += b - (sum - a);
  return sum;
}

INLINE R clc_long_log(R x, R *low) {
#pragma OPENCL FP_CONTRACT OFF
  R n, divisor_low = K(0);
  const R f = clc_log_fraction_double(x, &n), divisor = clc_long_sum(K(2), f, &divisor_low);
  const R inverse = K(1) / divisor, s = f * inverse, z = s * s, cube = z * s;
  const R s_low = (fma(-s, divisor, f) - s * divisor_low) * inverse;
  const R cube_low = fma(z, s, -cube) + fma(s, s, -z) * s, third = cube * OVER(1.5f);
  R p = K(0);
#pragma unroll
  for (int k = 23; k >= 5; k -= 2)
    p = fma(p, z, K(2.0 / k));
  *low = (fma(K(-1.5f), third, cube) + cube_low) * OVER(1.5f) + K(2) * s_low * (K(1) + z + z * z);
  const R start = clc_long_sum(clc_long_sum(n * LN2_HIGH, K(2) * s, low), third, low);
  const R rest = *low + p * z * cube + n * LN2_LOW;
  *low = K(0);
  return clc_long_sum(start, rest, low);
}

INLINE R clc_log10_double(R a) {
  R low;
  const R high = clc_long_log(a, &low);
  low = low * K(M_LOG10E) + high * K(0x1.95355baaafad3p-57); /* the rest of that constant */
  return clc_log_edges_double(a, fma(high, K(M_LOG10E), low));
}

/* Its error before the last rounding is so small that a power that is a double comes out exactly. */
INLINE R clc_positive_pow_double(R x, R y) {
#pragma OPENCL FP_CONTRACT OFF
  R log_low, low = K(0);
  const R logarithm = clc_long_log(x, &log_low), product = y * logarithm;
  const R bounded = clc_bound_double(clc_log_edges_double(x, logarithm) * y, -750, 712);
  const R lost = bounded == product ? fma(y, logarithm, -product) + y * log_low : K(0);
  const R shifted = bounded * K(M_LOG2E) + ROUNDER, whole = shifted - ROUNDER;
  const R r = clc_long_sum(bounded - whole * LN2_HIGH, lost - whole * LN2_LOW, &low);
  low = clc_exp_curve_double(r) * (r * r) + low * (K(1) + r);
  const R high = clc_long_sum(K(1), r, &low);
  return clc_scale_double(high + low, BITS_OF(shifted) - BITS_OF(ROUNDER));
}
#else
INLINE R clc_log10_float(R a) {
  return WIDE(convert_float)(clc_log_double(WIDE(convert_double)(a)) * M_LOG10E);
}

INLINE R clc_positive_pow_float(R x, R y) {
  const WIDE(double) logarithm = clc_log_double(WIDE(convert_double)(x));
  return WIDE(convert_float)(clc_exp_double(logarithm * WIDE(convert_double)(y)));
}
#endif

INLINE R MATH(clc_pow)(R a, R b) {
  const R shifted = b + ROUNDER;
  const Bits is_whole = shifted - ROUNDER == b, is_small = SIZE_OF(b) < K(0x1p22f);
  const Bits sign = is_whole ? SIGN_OF(a) & BITS_OF(shifted) << PICK(31, 63) : 0;
  R result = FROM_BITS(BITS_OF(MATH(clc_positive_pow)(SIZE_OF(a), b)) | sign);
  result = a < K(0) && !is_whole ? K(NAN) : result;
  result = b == K(0) ? K(1) : result;
  const Bits odd = !is_small || a == K(-INFINITY);
  REPAIR(result, odd, pow(x.each[i], y.each[i]))
  return result;
}
#endif
