/* Computes an expression, and reduces each tile of it along X (ALONG) or else along Y. The result
 * goes where the tile's number would be on that axis.
 *
 * A work-item combines short blocks first and then those, and the work-items of a group combine
 * as a tree, so that rounding errors grow as slowly as in a pairwise sum. */

#define BLOCK (CPU_SHAPED && !ALONG ? 8 : 16)
#define COLUMNS (CPU_SHAPED ? MAX_COLUMNS : 1)

static inline clc_result combine(clc_result a, clc_result b) {
#ifdef INDEX
  /* The first NaN wins, then the best value, then the lowest index. */
  const VECTOR(MASK) a_nan = a.value != a.value, b_nan = b.value != b.value;
  const VECTOR(MASK) tie = (a.value == b.value) | (a_nan & b_nan);
  const VECTOR(MASK) wins = tie ? CONVERT(MASK)(b.index < a.index) : b_nan | (b.value BETTER a.value);
  a.value = wins ? b.value : a.value;
  a.index = CONVERT(INDEX)(wins) ? b.index : a.index;
#else
  a.value = clc_combine(a.value, b.value);
#endif
  return a;
}

static inline clc_result neutral(ACCUMULATOR identity) {
  clc_result result;
  result.value = (VECTOR(ACCUMULATOR))identity;
#ifdef INDEX
  result.index = (VECTOR(INDEX))(sizeof(INDEX) == 4 ? INT_MAX : LONG_MAX);
#endif
  return result;
}

/* The lanes after `last` must not count. */
static inline clc_result first_lanes(clc_result all, int last, clc_result none) {
  if (last == LANES - 1) return all;
#define CLEAR_LANE(lane, name)                                                                     \
  if (lane > last) all.value.s##name = none.value.s0;
#ifndef INDEX /* there, a repeated lane does no harm */
  EACH_LANE(CLEAR_LANE)
#endif
  return all;
}

/* Lane 0 of the result combines all the lanes. */
static inline clc_result combine_lanes(clc_result all) {
#pragma unroll
  for (int left = LANES; left > 1; left /= 2) {
    clc_result even, odd;
    even.value = (VECTOR(ACCUMULATOR))(all.value.even, all.value.even);
    odd.value = (VECTOR(ACCUMULATOR))(all.value.odd, all.value.odd);
#ifdef INDEX
    even.index = (VECTOR(INDEX))(all.index.even, all.index.even);
    odd.index = (VECTOR(INDEX))(all.index.odd, all.index.odd);
#endif
    all = combine(even, odd);
  }
  return all;
}

/* Combines the results of 2^count_shift work-items, 2^gap_shift apart, into the first one's. */
static inline clc_result combine_items(clc_result mine, local clc_result *shared, int place,
                                       int count_shift, int gap_shift) {
  for (int reach = 1 << count_shift >> 1; reach; reach /= 2) {
    if (place >= reach && place < 2 * reach) shared[ITEM] = mine;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (place < reach) mine = combine(mine, shared[ITEM + (reach << gap_shift)]);
  }
  return mine;
}

static inline void finish(clc_result result, TARGET_LANE divisor, global TARGET *target,
                          global INDEX_OR_INT *indices, clc_index at, clc_index step, int last) {
#if defined(INDEX) && IS_FINAL
  put_lanes(CONVERT(TARGET_LANE)(result.index), target + at, step, last, false);
#else
  VECTOR(TARGET_LANE) value = CONVERT(TARGET_LANE)(result.value);
  put_lanes(DIVIDES ? value / divisor : value, target + at, step, last, false);
#endif
#if defined(INDEX) && !IS_FINAL
#define PUT_INDEX(lane, name)                                                                      \
  if (lane <= last) indices[at + lane * step] = result.index.s##name;
  EACH_LANE(PUT_INDEX)
#endif
}

#if CPU_SHAPED
#define SHARED
#define COMBINE_ITEMS(mine, place, count_shift, gap_shift) mine
#else
#define SHARED local clc_result shared[GROUP_SIZE]
#define COMBINE_ITEMS(mine, place, count_shift, gap_shift)                                         \
  combine_items(mine, shared, place, count_shift, gap_shift)
#endif

KERNEL NAME(global TARGET *restrict target, global INDEX_OR_INT *restrict indices,
            ACCUMULATOR identity, TARGET_LANE divisor, TILE_PARAMETERS) {
  SHARED;
  LOCATE;
  const clc_result none = neutral(identity);
  EACH(z) {
#if ALONG
    EACH(y) {
      const bool inside = y < end_y && z < end_z;
      const clc_index step = LANES << SHIFT_X;
      clc_result total = none;
      for (clc_index x = first_x; inside && x < end_x;) {
        clc_result block = none;
        for (const clc_index end = min(x + BLOCK * step, end_x); x < end; x += step) {
          const int last = LAST_LANE(x);
          block = combine(block,
                          first_lanes(clc_evaluate(x, y, z, SPACING, last CLC_ARGUMENTS), last, none));
        }
        total = combine(total, block);
      }
      total = COMBINE_ITEMS(total, ITEM_X, SHIFT_X, 0);
      if (inside && ITEM_X == 0)
        finish(combine_lanes(total), divisor, target, indices, clc_target(tile_x, y, z CLC_ARGUMENTS),
               0, 0);
    }
#else
    /* A CPU keeps a row of totals, so that it reads long runs of each row. */
    const bool inside = first_x < end_x && z < end_z;
    const int columns = CPU_SHAPED ? (end_x - first_x + LANES - 1) / LANES : 1;
    const clc_index step = 1 << SHIFT_Y;
    clc_result totals[COLUMNS];
    for (int column = 0; column < columns; column++) totals[column] = none;
    for (clc_index start = first_y; inside && start < end_y; start += BLOCK * step) {
      const clc_index end = min(start + BLOCK * step, end_y);
      for (int column = 0; column < columns; column++) {
        const clc_index x = first_x + column * LANES;
        clc_result block = none;
        for (clc_index y = start; y < end; y += step)
          block = combine(block, clc_evaluate(x, y, z, SPACING, LAST_LANE(x) CLC_ARGUMENTS));
        totals[column] = combine(totals[column], block);
      }
    }
    totals[0] = COMBINE_ITEMS(totals[0], ITEM_Y, SHIFT_Y, SHIFT_X);
    for (int column = 0; inside && ITEM_Y == 0 && column < columns; column++) {
      const clc_index x = first_x + column * LANES;
      finish(totals[column], divisor, target, indices, clc_target(x, tile_y, z CLC_ARGUMENTS),
             SPACING * CLC_TARGET_STRIDE, LAST_LANE(x));
    }
#endif
  }
}
