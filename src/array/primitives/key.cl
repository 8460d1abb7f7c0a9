/* The order of elements, which are handled as unsigned words of type BITS. For floats, INFINITY_BITS
 * is not 0: zeros are equal, and every NaN is last. */

#define SIGN ((BITS)1 << (8 * sizeof(BITS) - 1))

BITS key(BITS x) {
  if (!INFINITY_BITS) return SIGNED ? x ^ SIGN : x;
  BITS size = x & (BITS)~SIGN;
  return size > INFINITY_BITS ? (BITS)-1 : x & SIGN ? SIGN - size : SIGN + size;
}

/* An element that has this key. */
BITS with_key(BITS k) {
  if (!INFINITY_BITS) return SIGNED ? k ^ SIGN : k;
  return k & SIGN ? k - SIGN : (SIGN - k) | SIGN;
}
