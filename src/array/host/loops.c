/* The loops that any CPU can run, those that have no vector code, and the choice among the sets. */
#define TABLE clc_plain_loops
#define TARGET
#define VECTOR_BYTES 16
#include "array/host/all_loops.h"

// NOLINTBEGIN(misc-redundant-expression, bugprone-branch-clone)
#define NAME long_double
#define $T long double
#define $S int64_t
#define BITS double
#define WIDE long double
#define CODE FLOAT_CODE
#include "array/host/typed_loops.h"
// NOLINTEND(misc-redundant-expression, bugprone-branch-clone)

#define EACH_ELEMENT(result, operand, value)                                                       \
  for (ptrdiff_t r = 0; r < (ptrdiff_t)block->rows; r++)                                           \
    for (size_t at = 0; at < block->width; at++) {                                                 \
      const operand a = *ROW(const operand, block->in[0]);                                         \
      *ROW(result, block->out) = (value);                                                          \
    }

static void decode(const clc_block *block) {
  EACH_ELEMENT(double, uint16_t, clc_decode_float16(a, block->fraction_bits))
}

void clc_encode_narrow(const clc_block *block) {
  EACH_ELEMENT(uint16_t, double, clc_encode_float16(a, block->fraction_bits))
}

/* No rest is -0, which changes nothing that it is added to. */
static double rest_of(uint64_t bits) {
  double rest = (double)PUN(uint32_t, float, bits) + PUN(uint32_t, float, bits >> 32);
  return rest ? rest : -0.0;
}

static void join_rest(const clc_block *block) {
  EACH_ELEMENT(double, uint64_t, rest_of(a))
}

const clc_typed_loops *clc_host_loops(clc_lane lane) {
  static const clc_typed_loops narrow = {.casts[CLC_DOUBLE] = decode};
  static const clc_typed_loops rests = {.casts[CLC_DOUBLE] = join_rest};
  if (lane == CLC_HALF) return &narrow;
  if (lane == CLC_REST_LANE) return &rests;
  if (lane == CLC_LONG_DOUBLE_LANE) return &loops_long_double;
#if CLC_HAS_AVX512_LOOPS
  if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512vl"))
    return clc_avx512_loops[lane];
#endif
#if CLC_HAS_AVX_LOOPS
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return clc_avx2_loops[lane];
#endif
  return clc_plain_loops[lane];
}
