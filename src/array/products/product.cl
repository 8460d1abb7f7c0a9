/* What the kernels of matrix products share. They read elements of IN, sum them as T, and hand four
 * neighbours at a time to the generated function `epilogue`. A tile has ROWS rows and COLUMNS columns
 * of one matrix of the result. */

#define T4 JOIN(T, 4)
#define EACH(i, count) _Pragma("unroll") for (int i = 0; i < (count); i++)

#if KIND == 'b'
#define MULTIPLY_ADD(a, b, sum) ((sum) | ((a) & (b)))
#elif KIND == 'f'
/* Where fma is no instruction, it is very slow. */
#if !COMPENSATED
#pragma OPENCL FP_CONTRACT ON
#endif
#define MULTIPLY_ADD(a, b, sum) ((a) * (b) + (sum))
#else
#define MULTIPLY_ADD(a, b, sum) ((sum) + (a) * (b))
#endif

#if BATCH_AXES
#define BATCH_PARAMETERS , long8 batch_dims, long8 a_batch_steps, long8 b_batch_steps
#else
#define BATCH_PARAMETERS
#endif
#define PRODUCT_PARAMETERS                                                                         \
  global const IN *restrict a, global const IN *restrict b, long8 sizes,                           \
      long8 steps BATCH_PARAMETERS WINDOW_PARAMETERS EPILOGUE_PARAMETERS

#define M ((clc_index)sizes.s0)
#define N ((clc_index)sizes.s1)
#define TILES ((clc_count)sizes.s5)
#define B_OUTER steps.s5
#define B_INNER steps.s6

/* LEFT is an element of the left operand, by its place in the tile. See product_windows.cl. */
#if WINDOWS
#define WINDOW_PARAMETERS , global const int4 *restrict taps, int16 geometry, uint8 reciprocals
#define A_OUTER 0
#define A_INNER 0
#define LEFT(outer, inner) fetch_left(&seen, outer, inner)
#else
#define WINDOW_PARAMETERS
#define FIND_WINDOWS
#define A_OUTER steps.s1
#define A_INNER steps.s2
#define LEFT(outer, inner) FETCH(a_start + (outer) * A_OUTER + (inner) * A_INNER)
#endif

#define BATCH_AXIS(i)                                                                              \
  {                                                                                                \
    const clc_count rest = i + 1 < BATCH_AXES ? matrix / (clc_count)batch_dims.s##i : 0;           \
    const long at = matrix - rest * (clc_count)batch_dims.s##i;                                    \
    if (i < BATCH_AXES) a_start += at * a_batch_steps.s##i, b_start += at * b_batch_steps.s##i;    \
    matrix = rest;                                                                                 \
  }
#if BATCH_AXES
#define FIND_MATRIX                                                                                \
  const clc_count stretch = part / (clc_count)sizes.s4;                                            \
  clc_count matrix = part - stretch * (clc_count)sizes.s4;                                         \
  BATCH_AXIS(0) BATCH_AXIS(1) BATCH_AXIS(2) BATCH_AXIS(3) BATCH_AXIS(4) BATCH_AXIS(5)
#else
#define FIND_MATRIX const clc_count stretch = part;
#endif

/* Declares where a tile begins, in the result and in the operands, and how much of it is inside.
 * Tiles are numbered down bands of BAND rows of them, so that those in flight share their operands. */
#define FIND_TILE(tile, BAND)                                                                      \
  const clc_count across = (N + COLUMNS - 1) / COLUMNS, down = (M + ROWS - 1) / ROWS;              \
  const clc_count part = (tile) / (across * down), in_part = (tile) - part * across * down;        \
  const clc_count band = in_part / (BAND * across) * BAND, in_band = in_part - band * across;      \
  const clc_count band_rows = BAND > 1 ? LESSER(down - band, BAND) : 1;                            \
  const clc_index top = (band + in_band % band_rows) * ROWS, left = in_band / band_rows * COLUMNS; \
  const clc_index first_z = part * M + top;                                                        \
  const int height = LESSER(M - top, ROWS), width = LESSER(N - left, COLUMNS);                     \
  global const IN *a_start = a + steps.s0 + top * A_OUTER, *b_start = b + steps.s4 + left * B_OUTER; \
  FIND_MATRIX                                                                                      \
  const int depth = LESSER(sizes.s2 - (long)stretch * sizes.s3, sizes.s3);                         \
  a_start += (long)stretch * sizes.s3 * A_INNER;                                                   \
  b_start += (long)stretch * sizes.s3 * B_INNER;                                                   \
  FIND_WINDOWS

/* By their place in the tile. */
#define EPILOGUE(row, column, four)                                                                  \
  if ((row) < height && (column) < width)                                                          \
  epilogue(left + (column), first_z + (row), JOIN(as_, JOIN(RESULT, 4))(four) EPILOGUE_ARGUMENTS)
