/* Exact division with a remainder, of two numbers that are each given as three floats. The text has
 * the placeholders of graph/ops.h; see mixed.c. */

/* The number's size is the result, whose top bit is set, times 2 to `*power`. */
static ulong $N_digits($T x0, $T x1, $T x2, int *power) {
  const int top = (int)logb(x0);
  const bool is_lower = fabs(ldexp(x0, -top)) == 1 && x1 != 0 && (x1 < 0) != (x0 < 0);
  const int shift = 63 - top + is_lower;
  const long rest = (long)ldexp(x1, shift) + (long)ldexp(x2, shift);
  *power = -shift;
  return 2 * (ulong)fabs(ldexp(x0, shift - 1)) + (ulong)(x0 < 0 ? -rest : rest);
}

/* `wanted` is 0 for floor_divide, 1 for remainder and 2 for fmod. `sum` is a + b. */
static $T $N_divide(int wanted, $T a0, $T a1, $T a2, $T b0, $T b1, $T b2, $T sum) {
  if (!(fabs(a0) < INFINITY && fabs(b0) < INFINITY) || a0 == 0 || b0 == 0) return NAN;
  int a_power, b_power;
  const ulong a = $N_digits(a0, a1, a2, &a_power);
  ulong b = $N_digits(b0, b1, b2, &b_power);
  const bool signs_differ = (a0 < 0) != (b0 < 0);
  int steps = a_power - b_power;
  if (steps < 0 || (!steps && a < b))
    return wanted == 0 ? -($T)signs_differ : wanted == 1 && signs_differ ? sum : a0;

  /* The zeros at the divisor's end save as many steps of long division. */
  const int zeros = min(63 - (int)clz(b & (0 - b)), steps);
  b >>= zeros;
  ulong quotient = a / b, rest = a - quotient * b;
  int dropped = 0;
  for (steps -= zeros; steps; steps--) {
    const ulong bit = rest >= b - rest, has_room = quotient >> 62 == 0;
    rest = 2 * rest - (bit ? b : 0);
    quotient = quotient << has_room | bit;
    dropped += 1 - (int)has_room;
  }
  const bool rounds_away = signs_differ && rest && wanted != 2;
  if (rounds_away) rest = b - rest;
  if (wanted) return copysign(ldexp(($T)rest, b_power + zeros), wanted == 1 ? b0 : a0);
  const $T size = ldexp(($T)(quotient + (rounds_away && !dropped)), dropped);
  return signs_differ ? -size : size;
}
