/* The frame of a kernel whose lanes are results of their own, and which reduces down Y. A CPU keeps
 * the totals of many columns, so that it reads long runs of each row. emit.c fills in the lines that
 * begin with @. */
#define COLUMN_TOTALS(name, T, start, _) VECTOR(T) totals_##name[COLUMNS], losses_##name[COLUMNS];
#define CLEAR_COLUMN(name, T, start, c) totals_##name[c] = start, losses_##name[c] = 0;
#define TAKE_COLUMN(name, T, start, c) VECTOR(T) total_##name = totals_##name[c], lost_##name = losses_##name[c];
#define KEEP_COLUMN(name, T, start, c) totals_##name[c] = total_##name, losses_##name[c] = lost_##name;

@kernel {
  BEGIN;
  PARTS0(SHARED, )
  LOCATE;
  @start
  STAGES {
    _Pragma("unroll 1") for (clc_index row = first_z; row < end_z; row += step_z) {
      const clc_index z = LESSER(row + item_z, end_z - 1);
      @z
      _Pragma("unroll 1") for (clc_index left = first_x; left < end_x; left += COLUMNS * step_x) {
        const int count = COLUMNS > 1 ? LESSER((end_x - left + step_x - 1) / step_x, COLUMNS) : 1;
        PARTS0(COLUMN_TOTALS, )
        for (int c = 0; c < count; c++) {
          PARTS0(CLEAR_COLUMN, c)
        }
        _Pragma("unroll 1") for (clc_index top = first_y + item_y; !stage && top < end_y; top += BLOCK * step_y) {
          const int rounds = LESSER((end_y - top + step_y - 1) >> shift_y, BLOCK);
          _Pragma("unroll 1") for (int c = 0; c < count; c++) {
            const bool inside = left + c * step_x + own_x < end_x && row + item_z < end_z;
            const clc_index x = inside ? left + c * step_x + own_x : left;
            @x
            PARTS0(FRESH, block_)
            UNROLL for (int round = 0; round < rounds; round++) {
              const clc_index y = top + round * step_y;
              @y
              @body
            }
            PARTS0(TAKE_COLUMN, c)
            ACCUMULATE0
            PARTS0(KEEP_COLUMN, c)
          }
        }
        _Pragma("unroll 1") for (int c = 0; c < count; c++) {
          const bool inside = left + c * step_x + own_x < end_x && row + item_z < end_z;
          const clc_index x = inside ? left + c * step_x + own_x : left;
          const size_t vectors = (size_t)TILES_X * EXTENT_X / LANES;
          const size_t column = z * SPLITS * vectors + (left + c * step_x) / LANES + item_x;
          PARTS0(TAKE_COLUMN, c)
          UNROLL for (uint i = item_y; stage && inside && i < SPLITS; i += step_y) {
            PARTS0(GET_PARTIAL, column + i * vectors)
            ACCUMULATE0
          }
          SETTLE0
          COMBINE_ITEMS(PARTS0, ABSORB0, shift_x, shift_x + shift_y)
          if (!inside || item_y) {
          } else if (!stage && SPLITS > 1) {
            PARTS0(PUT_PARTIAL, column + split * vectors)
          } else {
            @x
            @results
            @finish
          }
        }
      }
    }
    END_STAGE
  }
}
