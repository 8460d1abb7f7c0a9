/* The frame of a kernel whose lanes go along a reduced axis. It may pass over a row several times,
 * as a softmax does, while the row is in the cache. emit.c fills in the lines that begin with @, and
 * repeats those between @each_pass and @end_pass with the pass's number for $. */
@kernel {
  BEGIN;
  @each_pass
  PARTS$(SHARED, )
  @end_pass
  LOCATE;
  @start
  const int item = ITEM & ((1 << shift_x << shift_y) - 1);
  STAGES {
    _Pragma("unroll 1") for (clc_index row = first_z; row < end_z; row += step_z) {
      const bool inside = row + item_z < end_z;
      const clc_index z = inside ? row + item_z : row;
      @z
      @each_pass
      PARTS$(FRESH_TOTAL, )
      _Pragma("unroll 1") for (clc_index y = first_y + item_y; !stage && y < end_y; y += step_y) {
        @y
#if HELD_ROUNDS
        /* With no branch between them, the passes share what they load and compute. */
        PARTS$(FRESH, block_)
        _Pragma("unroll") for (int round = 0; round < HELD_ROUNDS; round++) {
          const bool exists = own_x + round * step_x < LENGTH_X, inside = exists && row + item_z < end_z;
          const clc_index x = exists ? own_x + round * step_x : 0;
          @x
          last = exists ? last : -1;
          @body
        }
        ACCUMULATE$
#else
        _Pragma("unroll 1") for (clc_index x = first_x + own_x; x < end_x;) {
          PARTS$(FRESH, block_)
          const int rounds = LESSER((end_x - x + step_x - 1) / LANES >> shift_x, BLOCK);
          UNROLL for (int round = 0; SEAMS ? round < BLOCK && x < end_x : round < rounds; round++) {
            @x
            @body
            x += ADVANCE;
          }
          ACCUMULATE$
        }
#endif
      }
#if PASSES == 1
      /* Each lane gets the same, so only the first counts. */
      UNROLL for (uint i = item; stage && i < SPLITS; i += 1 << shift_x << shift_y) {
        PARTS$(GET_PARTIAL, z * SPLITS + i)
        ACCUMULATE$
      }
#endif
      SETTLE$
#if FOLDS$
      if (!stage) COMBINE_LANES(PARTS$, ABSORB$);
      COMBINE_ITEMS(PARTS$, ABSORB$, 0, shift_x + shift_y)
#endif
      @results
      @end_pass
      if (!inside || item) {
#if PASSES == 1
      } else if (!stage && SPLITS > 1) {
        PARTS0(PUT_PARTIAL, z * SPLITS + split)
#endif
      } else {
        @finish
      }
    }
    END_STAGE
  }
}
