/* The loops of a kernel whose lanes go along a reduced axis. It may sweep over a row several times, as
 * a softmax does, while the row is in the cache. nest.c and folds.c define the macros whose names end
 * in the number of a sweep. */

#if REGISTER_ROUNDS
/* With no branch between them, the sweeps share what they load and compute. */
#define FOLD_X(n)                                                                                  \
  ACCUMULATORS##n(DECLARE, block_)                                                                 \
  _Pragma("unroll") for (int round = 0; round < REGISTER_ROUNDS; round++) {                        \
    const bool exists = own_x + round * stride_x < LENGTH_X, inside = exists && row + item_z < end_z; \
    const clc_index x = exists ? own_x + round * stride_x : 0;                                     \
    ENTER_X##n                                                                                     \
    last = exists ? last : -1;                                                                     \
    BODY##n                                                                                        \
  }                                                                                                \
  ADD_BLOCK##n
#else
#define FOLD_X(n)                                                                                  \
  _Pragma("unroll 1") for (clc_index x = first_x + own_x; x < end_x;) {                            \
    ACCUMULATORS##n(DECLARE, block_)                                                               \
    const int rounds = LESSER((end_x - x + stride_x - 1) / LANES >> shift_x, BLOCK);               \
    UNROLL for (int round = 0; STOPS_AT_JUMPS ? round < BLOCK && x < end_x : round < rounds; round++) { \
      ENTER_X##n                                                                                   \
      BODY##n                                                                                      \
      x += ADVANCE;                                                                                \
    }                                                                                              \
    ADD_BLOCK##n                                                                                   \
  }
#endif

#if SWEEPS == 1
/* The second stage of a split fold. Each lane gets the same, so only the first counts. */
#define FOLD_PARTIALS                                                                              \
  UNROLL for (uint i = item; stage && i < SPLITS; i += 1 << shift_x << shift_y) {                  \
    ACCUMULATORS0(GET_PARTIAL, z * SPLITS + i)                                                     \
    ADD_BLOCK0                                                                                     \
  }
#else
#define FOLD_PARTIALS
#endif

#define DECLARE_SHARED(n) ACCUMULATORS##n(SHARED, )
#define SWEEP(n)                                                                                   \
  ACCUMULATORS##n(DECLARE_TOTAL, )                                                                 \
  _Pragma("unroll 1") for (clc_index y = first_y + item_y; !stage && y < end_y; y += stride_y) {   \
    ENTER_Y##n                                                                                     \
    FOLD_X(n)                                                                                      \
  }                                                                                                \
  FOLD_PARTIALS                                                                                    \
  CORRECT##n                                                                                       \
  if (FOLDS##n) {                                                                                  \
    if (!stage) COMBINE_LANES(ACCUMULATORS##n, COMBINE##n);                                        \
    COMBINE_ITEMS(ACCUMULATORS##n, COMBINE##n, 0, shift_x + shift_y)                               \
  }                                                                                                \
  USE_TOTALS##n

KERNEL NAME(PARAMETERS) {
  BEGIN;
  EACH_SWEEP(DECLARE_SHARED)
  LOCATE;
  START0
  const int item = ITEM & ((1 << shift_x << shift_y) - 1);
  STAGES {
    _Pragma("unroll 1") for (clc_index row = first_z; row < end_z; row += stride_z) {
      const bool inside = row + item_z < end_z;
      const clc_index z = inside ? row + item_z : row;
      ENTER_Z0
      EACH_SWEEP(SWEEP)
      if (!inside || item) {
#if SWEEPS == 1
      } else if (!stage && SPLITS > 1) {
        ACCUMULATORS0(PUT_PARTIAL, z * SPLITS + split)
#endif
      } else {
        STORE_RESULTS0
      }
    }
    END_STAGE
  }
}
