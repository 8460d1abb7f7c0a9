/* A group computes a tile of results that is COLUMNS wide. It copies DEPTH steps of two operands to
 * SHARED memory, multiplies them, and so on. Each work-item keeps some rows of VECTORS vectors of the
 * tile. A SERIAL one keeps all of it, and takes a block that fits in its registers at a time. */
#pragma OPENCL FP_CONTRACT ON

#define SERIAL (GROUP == 1)
#define T_SIZE (SIZE == 8 ? 8 : 4)
#undef LANES /* of an epilogue */

#if SERIAL
#define LANES 16
#define ACROSS 1
#define DEPTH 64
#define SHARED private
#define SYNC
#define EACH_ROW(r, count) _Pragma("unroll 1") for (int r = 0; r < (count); r++)
#else
#define LANES 4
#define ACROSS (COLUMNS / LANES)
#define DEPTH (64 / T_SIZE)
#define SHARED local
#define SYNC barrier(CLK_LOCAL_MEM_FENCE)
#define EACH_ROW EACH
#endif

#define V JOIN(T, LANES)
#define DOWN (GROUP / ACROSS)
#define VECTORS (COLUMNS / LANES / ACROSS)
#define ITEM_X (ITEM % ACROSS)
#define ITEM_Y (ITEM / ACROSS)
/* Of this work-item's vector v */
#define FIRST_COLUMN(v) ((ITEM_X * VECTORS + (v)) * LANES)

typedef struct __attribute__((packed, aligned(T_SIZE))) {
  V all;
} unaligned;

typedef union {
  V all;
  T each[LANES];
} lanes;

/* The lanes from `count` on are zeros, and are not read. */
INLINE V load(global const T *from, int count) {
  if (count >= LANES) return ((global const unaligned *)from)->all;
  lanes part = {0};
  EACH_ROW(lane, LANES) if (lane < count) part.each[lane] = from[lane];
  return part.all;
}

/* The same from an operand, whose elements are `step` apart. */
INLINE V fetch(global const IN *from, long step, int count) {
  if (SIZE > 2 && step == 1) return load((global const T *)from, count);
  lanes part = {0};
  EACH_ROW(lane, LANES) if (lane < count) part.each[lane] = FETCH(from + lane * step);
  return part.all;
}

/* Fills `lines` of `length` from a matrix that has `height` and `width` left, and with zeros. */
INLINE void stage(SHARED V *to, int lines, int length, global const IN *from, long stride, long step,
                  int height, int width) {
#if SERIAL
  for (int line = 0; line < LESSER(lines, height + 15 & ~15); line++, from += stride)
    if (line < height && width >= length && SIZE > 2 && step == 1)
      EACH(v, length / LANES) *to++ = load((global const T *)from + v * LANES, LANES);
    else
      EACH_ROW(v, length / LANES)
        *to++ = line < height && v * LANES < width ? fetch(from + v * LANES * step, step, width - v * LANES) : 0;
#else
  for (int i = ITEM; i < lines * length / LANES; i += GROUP) {
    const int line = i / (length / LANES), at = i % (length / LANES) * LANES;
    to[i] = fetch(from + line * stride + at * step, step, line < height ? width - at : 0);
  }
#endif
}

#if defined __AVX512F__
#define BLOCK_VECTORS LESSER(VECTORS, 16 / T_SIZE)
#define BLOCK_ROWS LESSER(64 / T_SIZE / BLOCK_VECTORS, 8)
#else
#define BLOCK_VECTORS 1
#define BLOCK_ROWS (16 / T_SIZE)
#endif

/* Adds the product of `a` and `b` to this work-item's share of a tile of `rows`. Only its first
 * `height` rows are wanted, and the steps from `depth` on are zeros. */
INLINE void multiply(V *sums, int rows, int height, SHARED const V *a, int row_stride,
                     int step_stride, SHARED const V *b, int depth) {
  SHARED const T *factors = (SHARED const T *)a;
#if SERIAL
  for (int row = 0; row < LESSER(rows, height); row += BLOCK_ROWS)
    _Pragma("unroll 1") for (int first = 0; first < VECTORS; first += BLOCK_VECTORS) {
      V block[BLOCK_ROWS][BLOCK_VECTORS], *at = sums + row * VECTORS + first;
      EACH(r, BLOCK_ROWS) EACH(v, BLOCK_VECTORS) block[r][v] = at[r * VECTORS + v];
      private const T *factor = factors + row * row_stride;
      private const V *line = b + first;
      _Pragma("unroll 1") for (int left = LESSER(depth, DEPTH); left > 0; left--) {
        EACH(r, BLOCK_ROWS) EACH(v, BLOCK_VECTORS) block[r][v] += factor[r * row_stride] * line[v];
        factor += step_stride, line += VECTORS;
      }
      EACH(r, BLOCK_ROWS) EACH(v, BLOCK_VECTORS) at[r * VECTORS + v] = block[r][v];
    }
#else
  factors += ITEM_Y * (rows / DOWN) * row_stride;
  EACH(step, DEPTH) EACH(r, rows / DOWN)
    sums[r] += factors[r * row_stride + step * step_stride] * b[step * ACROSS + ITEM_X];
#endif
}

/* Declares this work-item's share of a tile, as zeros. */
#define TILE(name, rows)                                                                           \
  V name[(rows) / DOWN * VECTORS];                                                                 \
  EACH_ROW(i, (rows) / DOWN * VECTORS) name[i] = 0
