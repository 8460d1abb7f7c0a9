/* Computes an expression, and reduces each tile of it along X (ALONG) or else along Y. The result
 * goes where the tile's number would be on that axis. INDEX is defined for argmin and argmax.
 *
 * A work-item combines short blocks first and then those, and the work-items of a group combine
 * as a tree, so that rounding errors grow as slowly as in a pairwise sum. */

#if CPU_SHAPED
#define BLOCK 8 /* down Y, each row of it is a stream for the prefetcher to follow */
#else
#define BLOCK 16
#endif
#define PAGE 1024 /* elements */
#define COLUMNS (CPU_SHAPED ? MAX_COLUMNS : 1)

INLINE void absorb(clc_result *a, const clc_result *b) {
#ifdef INDEX
  /* The first NaN wins, then the best value, then the lowest index. */
  const VECTOR(MASK) a_nan = a->value != a->value, b_nan = b->value != b->value;
  const VECTOR(MASK) tie = (a->value == b->value) | (a_nan & b_nan);
  const VECTOR(MASK) better = b_nan | (b->value BETTER a->value);
  const VECTOR(MASK) wins = tie ? CONVERT(MASK)(b->index < a->index) : better;
  a->value = wins ? b->value : a->value;
  a->index = CONVERT(INDEX)(wins) ? b->index : a->index;
#else
  a->value = clc_combine(a->value, b->value);
#endif
}

INLINE void clear(clc_result *result, ACCUMULATOR identity) {
  result->value = (VECTOR(ACCUMULATOR))identity;
#ifdef INDEX
  result->index = (VECTOR(INDEX))(INDEX)(sizeof(INDEX) == 4 ? INT_MAX : LONG_MAX);
#endif
}

/* The lanes after `last` repeat it, which does no harm to a search for an index. */
INLINE void clear_lanes(clc_result *all, int last, ACCUMULATOR identity) {
#ifndef INDEX
  if (last < LANES - 1) CLEAR_LANES(all->value, ACCUMULATOR, MASK, last, identity);
#endif
}

/* Lane 0 comes to stand for all the lanes. */
INLINE void absorb_lanes(clc_result *all) {
  for (int left = LANES; left > 1; left /= 2) {
    clc_result odd;
    odd.value = (VECTOR(ACCUMULATOR))(all->value.odd, all->value.odd);
    all->value = (VECTOR(ACCUMULATOR))(all->value.even, all->value.even);
#ifdef INDEX
    odd.index = (VECTOR(INDEX))(all->index.odd, all->index.odd);
    all->index = (VECTOR(INDEX))(all->index.even, all->index.even);
#endif
    absorb(all, &odd);
  }
}

#if CPU_SHAPED
#define SHARED
#define ABSORB_ITEMS(mine, place, count_shift, gap_shift)
#else
#define SHARED local clc_result shared[GROUP_SIZE]
/* The first of 2^count_shift work-items, 2^gap_shift apart, comes to stand for them all. */
#define ABSORB_ITEMS(mine, place, count_shift, gap_shift)                                          \
  for (int reach = 1 << (count_shift) >> 1; reach; reach /= 2) {                                   \
    if (place >= reach && place < 2 * reach) shared[ITEM] = mine;                                  \
    barrier(CLK_LOCAL_MEM_FENCE);                                                                  \
    if (place < reach) {                                                                           \
      const clc_result other = shared[ITEM + (reach << (gap_shift))];                              \
      absorb(&mine, &other);                                                                       \
    }                                                                                              \
  }
#endif

INLINE void finish(const clc_result *result, TARGET_LANE divisor, global TARGET *target,
                   global INDEX_OR_INT *indices, clc_index at, clc_index step, int last) {
#if defined(INDEX) && IS_FINAL
  VECTOR(TARGET_LANE) value = CONVERT(TARGET_LANE)(result->index);
#else
  VECTOR(TARGET_LANE) value = CONVERT(TARGET_LANE)(result->value);
#endif
#if DIVIDES
  value /= divisor;
#endif
  put_lanes(value, target + at, step, last, false);
#if defined(INDEX) && !IS_FINAL
#define PUT_INDEX(lane, name)                                                                      \
  if (lane <= last) indices[at + lane * step] = result->index.s##name;
  EACH_LANE(PUT_INDEX)
#endif
}

/* Whole vectors with no branch between them, so that a GPU has all their loads in flight. */
#define ABSORB_RUN(x, y)                                                                           \
  {                                                                                                \
    clc_result run[UNROLL];                                                                        \
    _Pragma("unroll") for (int i = 0; i < UNROLL; i++)                                             \
        clc_evaluate(&run[i], x, y, z, SPACING, LANES - 1 CLC_ARGUMENTS);                          \
    _Pragma("unroll") for (int i = 0; i < UNROLL; i++) absorb(&block, &run[i]);                    \
  }

KERNEL NAME(global TARGET *restrict target, global INDEX_OR_INT *restrict indices,
            ACCUMULATOR identity, TARGET_LANE divisor, TILE_PARAMETERS) {
  SHARED;
  LOCATE;
  clc_result block, next;
  EACH(z) {
#if ALONG
    EACH(y) {
      const bool inside = y < end_y && z < end_z;
      clc_result total;
      clear(&total, identity);
#if CPU_SHAPED
      /* A block takes a vector from each of several pages, so that they are fetched together. */
      for (clc_index start = first_x; start < min(first_x + PAGE, end_x);) {
        clc_result blocks;
        clear(&blocks, identity);
        for (const clc_index end = min(start + BLOCK * LANES, end_x); start < end; start += LANES) {
          clear(&block, identity);
          for (clc_index x = start; x < end_x; x += PAGE) {
            clc_evaluate(&next, x, y, z, SPACING, LAST_LANE(x) CLC_ARGUMENTS);
            clear_lanes(&next, LAST_LANE(x), identity);
            absorb(&block, &next);
          }
          absorb(&blocks, &block);
        }
        absorb(&total, &blocks);
      }
#else
      const clc_index step = LANES << SHIFT_X;
      for (clc_index x = first_x; inside && x < end_x;) {
        clear(&block, identity);
        const clc_index end = min(x + BLOCK * step, end_x);
#if UNROLL > 1
        for (; x + (UNROLL - 1) * step + (LANES - 1) * SPACING < end; x += UNROLL * step)
          ABSORB_RUN(x + i * step, y)
#endif
        for (; x < end; x += step) {
          clc_evaluate(&next, x, y, z, SPACING, LAST_LANE(x) CLC_ARGUMENTS);
          clear_lanes(&next, LAST_LANE(x), identity);
          absorb(&block, &next);
        }
        absorb(&total, &block);
      }
#endif
      ABSORB_ITEMS(total, ITEM_X, SHIFT_X, 0)
      if (inside && ITEM_X == 0) {
        absorb_lanes(&total);
        finish(&total, divisor, target, indices, clc_target(tile_x, y, z CLC_ARGUMENTS), 0, 0);
      }
    }
#else
    /* A CPU keeps a row of totals, so that it reads long runs of each row. */
    const bool inside = first_x < end_x && z < end_z;
    const int columns = CPU_SHAPED ? (end_x - first_x + LANES - 1) / LANES : 1;
    const clc_index step = 1 << SHIFT_Y;
    clc_result totals[COLUMNS];
    for (int column = 0; column < columns; column++) clear(&totals[column], identity);
    for (clc_index start = first_y; inside && start < end_y; start += BLOCK * step) {
      const clc_index end = min(start + BLOCK * step, end_y);
      for (int column = 0; column < columns; column++) {
        const clc_index x = first_x + column * LANES;
        clear(&block, identity);
        clc_index y = start;
#if UNROLL > 1
        for (; LAST_LANE(x) == LANES - 1 && y + (UNROLL - 1) * step < end; y += UNROLL * step)
          ABSORB_RUN(x, y + i * step)
#endif
        for (; y < end; y += step) {
          clc_evaluate(&next, x, y, z, SPACING, LAST_LANE(x) CLC_ARGUMENTS);
          absorb(&block, &next);
        }
        absorb(&totals[column], &block);
      }
    }
    ABSORB_ITEMS(totals[0], ITEM_Y, SHIFT_Y, SHIFT_X)
    for (int column = 0; inside && ITEM_Y == 0 && column < columns; column++) {
      const clc_index x = first_x + column * LANES;
      finish(&totals[column], divisor, target, indices, clc_target(x, tile_y, z CLC_ARGUMENTS),
             SPACING * CLC_TARGET_STRIDE, LAST_LANE(x));
    }
#endif
  }
}
