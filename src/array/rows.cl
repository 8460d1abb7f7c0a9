/* Stores an expression that needs reductions of its own rows, such as a softmax. The work-items of
 * a row pass over it once for each reduction and once to store, so memory is read only once.
 *
 * EACH_REDUCTION lists them: the step's number, the types of the accumulator, its mask and the
 * result, and whether it is a mean. Each pass keeps one field of clc_evaluate's result, and the
 * rest compiles away. */

#define BLOCK 16
#define STEP (LANES << SHIFT_X)

#define PARAMETERS(n, T, MASK, R, is_mean) global R *restrict results##n, T identity##n,

#if CPU_SHAPED
#define SHARED(n, T, MASK, R, is_mean)
#define COMBINE_ITEMS(n, T)
#else
#define SHARED(n, T, MASK, R, is_mean) local T shared##n[GROUP_SIZE];
/* In two rounds, after which all the row's work-items have its total. */
#define COMBINE_ITEMS(n, T)                                                                        \
  {                                                                                                \
    local T *row = shared##n + ITEM - ITEM_X;                                                      \
    const int items = 1 << SHIFT_X, leaders = 1 << SHIFT_X / 2;                                    \
    row[ITEM_X] = total.s0;                                                                        \
    barrier(CLK_LOCAL_MEM_FENCE);                                                                  \
    if (ITEM_X < leaders) {                                                                        \
      for (int i = ITEM_X + leaders; i < items; i += leaders)                                      \
        total = clc_combine##n(total, (VECTOR(T))row[i]);                                          \
      row[ITEM_X] = total.s0;                                                                      \
    }                                                                                              \
    barrier(CLK_LOCAL_MEM_FENCE);                                                                  \
    total = (VECTOR(T))row[0];                                                                     \
    for (int i = 1; i < leaders; i++) total = clc_combine##n(total, (VECTOR(T))row[i]);            \
  }
#endif

#define REDUCE(n, T, MASK, R, is_mean)                                                             \
  {                                                                                                \
    const VECTOR(T) none = (VECTOR(T))identity##n;                                                 \
    VECTOR(T) total = none;                                                                        \
    for (clc_index x = first_x; inside && x < end_x;) {                                            \
      VECTOR(T) block = none;                                                                      \
      for (const clc_index end = min(x + BLOCK * STEP, end_x); x < end; x += STEP) {               \
        const int last = LAST_LANE(x);                                                             \
        clc_result all;                                                                            \
        clc_evaluate(&all, x, y, z, SPACING, last CLC_ARGUMENTS);                                  \
        VECTOR(T) part = all.part##n;                                                              \
        if (last < LANES - 1) CLEAR_LANES(part, T, MASK, last, identity##n);                       \
        block = clc_combine##n(block, part);                                                       \
      }                                                                                            \
      total = clc_combine##n(total, block);                                                        \
    }                                                                                              \
    for (int left = LANES; left > 1; left /= 2)                                                    \
      total = clc_combine##n((VECTOR(T))(total.even, total.even),                                  \
                             (VECTOR(T))(total.odd, total.odd));                                   \
    COMBINE_ITEMS(n, T)                                                                            \
    clc_k##n = is_mean ? (R)total.s0 / (R)clc_n0 : (R)total.s0;                                    \
    if (inside && ITEM_X == 0) results##n[z * length_y + y] = clc_k##n;                            \
  }

KERNEL NAME(EACH_REDUCTION(PARAMETERS) global TARGET *restrict target, TILE_PARAMETERS) {
  EACH_REDUCTION(SHARED)
  LOCATE;
  EACH(z) {
    EACH(y) {
      const bool inside = y < end_y && z < end_z;
      EACH_REDUCTION(REDUCE)
      for (clc_index x = first_x; inside && x < end_x; x += STEP) {
        const int last = LAST_LANE(x);
        put_lanes(clc_value(x, y, z, SPACING, last CLC_ARGUMENTS),
                  target + clc_target(x, y, z CLC_ARGUMENTS), SPACING * CLC_TARGET_STRIDE, last,
                  WRITES_WIDE);
      }
    }
  }
}
