/* The loops of a kernel whose lanes are results of their own, and which reduces down Y. A CPU keeps
 * the totals of many columns, so that it reads long runs of each row. nest.c and folds.c define
 * the macros whose names end in a digit. */
#define COLUMN_TOTALS(name, T, start, _) VECTOR(T) totals_##name[COLUMNS], losses_##name[COLUMNS];
#define CLEAR_COLUMN(name, T, start, c) totals_##name[c] = start, losses_##name[c] = 0;
#define TAKE_COLUMN(name, T, start, c) VECTOR(T) total_##name = totals_##name[c], lost_##name = losses_##name[c];
#define KEEP_COLUMN(name, T, start, c) totals_##name[c] = total_##name, losses_##name[c] = lost_##name;

KERNEL NAME(PARAMETERS) {
  BEGIN;
  ACCUMULATORS0(SHARED, )
  LOCATE;
  START0
  STAGES {
    _Pragma("unroll 1") for (clc_index row = first_z; row < end_z; row += stride_z) {
      const clc_index z = LESSER(row + item_z, end_z - 1);
      ENTER_Z0
      _Pragma("unroll 1") for (clc_index left = first_x; left < end_x; left += COLUMNS * stride_x) {
        const int count = COLUMNS > 1 ? LESSER((end_x - left + stride_x - 1) / stride_x, COLUMNS) : 1;
        ACCUMULATORS0(COLUMN_TOTALS, )
        for (int c = 0; c < count; c++) {
          ACCUMULATORS0(CLEAR_COLUMN, c)
        }
        _Pragma("unroll 1") for (clc_index top = first_y + item_y; !stage && top < end_y; top += BLOCK * stride_y) {
          const int rounds = LESSER((end_y - top + stride_y - 1) >> shift_y, BLOCK);
          _Pragma("unroll 1") for (int c = 0; c < count; c++) {
            const bool inside = left + c * stride_x + own_x < end_x && row + item_z < end_z;
            const clc_index x = inside ? left + c * stride_x + own_x : left;
            ENTER_X0
            ACCUMULATORS0(DECLARE, block_)
            UNROLL for (int round = 0; round < rounds; round++) {
              const clc_index y = top + round * stride_y;
              ENTER_Y0
              BODY0
            }
            ACCUMULATORS0(TAKE_COLUMN, c)
            ADD_BLOCK0
            ACCUMULATORS0(KEEP_COLUMN, c)
          }
        }
        _Pragma("unroll 1") for (int c = 0; c < count; c++) {
          const bool inside = left + c * stride_x + own_x < end_x && row + item_z < end_z;
          const clc_index x = inside ? left + c * stride_x + own_x : left;
          const size_t vectors = (size_t)TILES_X * EXTENT_X / LANES;
          const size_t column = z * SPLITS * vectors + (left + c * stride_x) / LANES + item_x;
          ACCUMULATORS0(TAKE_COLUMN, c)
          UNROLL for (uint i = item_y; stage && inside && i < SPLITS; i += stride_y) {
            ACCUMULATORS0(GET_PARTIAL, column + i * vectors)
            ADD_BLOCK0
          }
          CORRECT0
          COMBINE_ITEMS(ACCUMULATORS0, COMBINE0, shift_x, shift_x + shift_y)
          if (!inside || item_y) {
          } else if (!stage && SPLITS > 1) {
            ACCUMULATORS0(PUT_PARTIAL, column + split * vectors)
          } else {
            STORE_RESULTS0
          }
        }
      }
    }
    END_STAGE
  }
}
