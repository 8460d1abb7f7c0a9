/* Random numbers of type T from Philox4x32-10 (Salmon et al., "Parallel Random Numbers: As Easy as
 * 1, 2, 3", 2011). The key is the seed. The counter is the number of the block in the array, then
 * the number of the array since seeding. A block gives PER elements. */

/* A CPU works on 8 BLOCKS at once, with each 32-bit word in the low half of a lane. */
#if CPU_SHAPED
#define BATCH ulong16
#define WORDS ulong8
#define OFFSETS (ulong8)(0, 1, 2, 3, 4, 5, 6, 7)
#define WIDEN(words) ((words) & 0xFFFFFFFF)
#else
#define BATCH uint4
#define WORDS uint
#define OFFSETS 0
#define WIDEN(words) (ulong)(words)
#endif

BATCH philox(ulong first, ulong draw, ulong seed) {
  WORDS a = first + OFFSETS, b = first >> 32, c = draw, d = draw >> 32;
  uint key_low = seed, key_high = seed >> 32;
#pragma unroll
  for (int i = 0; i < 10; i++) {
    WORDS next_a = (WIDEN(c) * 0xCD9E8D57 >> 32) ^ b ^ key_low;
    WORDS next_c = (WIDEN(a) * 0xD2511F53 >> 32) ^ d ^ key_high;
    b = WIDEN(c) * 0xCD9E8D57;
    d = WIDEN(a) * 0xD2511F53;
    a = next_a;
    c = next_c;
    key_low += 0x9E3779B9;
    key_high += 0xBB67AE85;
  }
#if CPU_SHAPED
  ulong8 low = WIDEN(a) | b << 32, high = WIDEN(c) | d << 32;
  ulong16 blocks;
  blocks.even = low;
  blocks.odd = high;
  return blocks;
#else
  return (uint4)(a, b, c, d);
#endif
}

#if PER == 1
#define VALUES T
#else
#define VALUES JOIN(T, PER)
#endif

#if INTEGERS

/* low + floor(u * span), for a fraction u with at least 32 bits more than the span has, which
 * leaves no bias that a test could find. A span of 0 stands for 2^64. */
VALUES values_of(uint4 r, ulong low, ulong span) {
  ulong first = upsample(r.y, r.x), second = upsample(r.w, r.z);
#if PER == 2
  return (VALUES)((T)(low + mul_hi(first, span)), (T)(low + mul_hi(second, span)));
#else
  ulong carried = mul_hi(second, span);
  return low + (span ? mul_hi(first, span) + (first * span + carried < carried) : first);
#endif
}

#else

/* A multiple of 2^-PRECISION in [0, 1), which is exact on every device. */
VALUES uniform_of(uint4 r) {
#if PER == 4
  return convert_float4(as_int4(r >> (32 - PRECISION))) * (1.0f / (1 << PRECISION));
#else
  return convert_double2(upsample(r.yw, r.xz) >> 11) * 0x1p-53;
#endif
}

VALUES values_of(uint4 r, ulong low, ulong span) {
  VALUES u = uniform_of(r);
#if NORMAL
  /* Box and Muller's transform. */
  VALUES normal;
  normal.even = sqrt(-2 * log(1 - u.even));
  normal.odd = normal.even * sinpi(2 * u.odd);
  normal.even *= cospi(2 * u.odd);
  return normal;
#else
  return u;
#endif
}

#endif

KERNEL random_fill(global T *out, ulong count, ulong seed, ulong draw, ulong low, ulong span) {
  BEGIN;
  ulong first = GLOBAL_ITEM * BLOCKS;
  if (first * PER >= count) return;
  union {
    BATCH all;
    uint4 each[BLOCKS];
  } bits = {philox(first, draw, seed)};
  if ((first + BLOCKS) * PER <= count) {
#pragma unroll
    for (uint i = 0; i < BLOCKS; i++)
      ((global VALUES *)out)[first + i] = values_of(bits.each[i], low, span);
    return;
  }
  for (uint i = 0; i < BLOCKS; i++) {
    union {
      VALUES all;
      T each[PER];
    } values = {values_of(bits.each[i], low, span)};
#pragma unroll
    for (uint k = 0; k < PER; k++)
      if ((first + i) * PER + k < count) out[(first + i) * PER + k] = values.each[k];
  }
}
