/* The loops of one lane, which all_loops.h includes once for each. It defines:
 *   NAME, $T     the lane's name and its type
 *   CODE         if it has ops: which column of graph/ops.h is for it; and what opencl_math.h needs
 *   MULTIPLIES   if it has products */

#define OWN(name) JOIN(name, NAME)

#define X(to, type, ...) LOOP(OWN(cast_to_##to), type, $T, $T, return (type)(SOURCE_##to(a));)
TARGETS(X)
#undef X

TARGET static void OWN(spread)(const clc_block *block) {
  const clc_block own = *block;
  for (ptrdiff_t r = 0; r < (ptrdiff_t)own.rows; r++) {
    $T value = *(const $T *)(own.in[0].data + r * own.in[0].step);
    $T *out = ($T *)(own.out.data + r * own.out.step);
    for (size_t i = 0; i < (own.width + CLC_HOST_LANES - 1) / CLC_HOST_LANES * CLC_HOST_LANES; i++)
      out[i] = value;
  }
}

#ifdef CODE
#define X(name, arity, rule, ...)                                                                  \
  LOOP(OWN(op_##name), RESULT_##rule, FIRST_##rule, $T, APPLY(UNWRAP, CODE(__VA_ARGS__)))
#define CLC_IS(...) (return __VA_ARGS__;)
#define CLC_DO(...) (__VA_ARGS__)
#define CLC_NO (return 0;)
CLC_OPS(X)
CLC_INNER_OPS(X)
#undef X
#undef CLC_IS
#undef CLC_DO
#undef CLC_NO
#endif

#ifdef WIDE
#define X(name, value) LOOP(OWN(pair_##name), $T, $T, $T, return value;)
PAIRS(X, add, a + b)
PAIRS(X, subtract, a - b)
PAIRS(X, multiply, a *b)
#undef X
#endif

#ifdef MULTIPLIES
#include "array/host/product_loops.h"
#endif

static const clc_typed_loops OWN(loops) = {
#ifdef CODE
#define X(name, arity, rule, ...) CODE(__VA_ARGS__) ? OWN(op_##name) : NULL,
#define CLC_IS(...) 1
#define CLC_DO(...) 1
#define CLC_NO 0
    .ops = {CLC_OPS(X) CLC_INNER_OPS(X)},
#undef X
#undef CLC_IS
#undef CLC_DO
#undef CLC_NO
#endif
#ifdef WIDE
#define X(name, value) OWN(pair_##name),
    .pairs = {{PAIRS(X, add, 0)}, {PAIRS(X, subtract, 0)}, {PAIRS(X, multiply, 0)}},
#undef X
#endif
#define X(to, type, lane) [lane] = OWN(cast_to_##to),
    .casts = {TARGETS(X)},
#undef X
    .spread = OWN(spread),
#ifdef MULTIPLIES
    .multiply_rows = OWN(multiply_rows),
    .multiply_dots = OWN(multiply_dots),
#endif
};

#undef OWN
#undef NAME
#undef $T
#undef $U
#undef $S
#undef WIDE
#undef BITS
#undef CODE
#undef MULTIPLIES
