/* For any GPU. A group brings DEPTH steps of both operands into local memory, while it multiplies the
 * ones before. Each work-item keeps QUADS by QUADS squares of four by four sums. A group that has
 * been made smaller takes its tile in several pieces. */

#define ACROSS LESSER(GROUP, WIDEST)
#define DOWN (GROUP / ACROSS)
#define PIECE_ROWS (DOWN * 4 * QUADS)
#define PIECE_COLUMNS (ACROSS * 4 * QUADS)

/* If one stretch is all there is, the loop unrolls, and far fewer registers are in use at once. */
#if ONE_STRETCH
#define EACH_STRETCH _Pragma("unroll") for (int next = 0; next <= DEPTH; next += DEPTH)
#else
#define EACH_STRETCH _Pragma("unroll 1") for (int next = 0;; next += DEPTH)
#endif

/* What each work-item brings of an operand that is `extent` wide. Neighbours read neighbours. */
#define SHARE(extent) ((extent * DEPTH + GROUP - 1) / GROUP)
#define OUTER(j, extent, inner_major) (inner_major ? (ITEM + j * GROUP) / DEPTH : (ITEM + j * GROUP) % extent)
#define INNER(j, extent, inner_major) (inner_major ? (ITEM + j * GROUP) % DEPTH : (ITEM + j * GROUP) / extent)

#define BRING(held, element, count, extent, inner_major)                                           \
  EACH(j, SHARE(extent)) {                                                                         \
    const int outer = OUTER(j, extent, inner_major), inner = INNER(j, extent, inner_major);        \
    const bool inside = outer < LESSER(count, extent) && inner < LESSER(depth - next, DEPTH);      \
    held[j] = inside ? element : 0;                                                                \
  }

#if WINDOWS
#define NEXT_LEFT LEFT(row + outer, next + inner)
#else
#define NEXT_LEFT FETCH(a_next + outer * A_OUTER + inner * A_INNER)
#endif

#define PUT(held, to, extent, inner_major)                                                         \
  EACH(j, SHARE(extent)) if (extent * DEPTH % GROUP == 0 || ITEM + j * GROUP < extent * DEPTH)     \
    ((local T *)to[INNER(j, extent, inner_major)])[OUTER(j, extent, inner_major)] = held[j]

KERNEL matmul_tiled(PRODUCT_PARAMETERS) {
  /* The spare quad keeps the work-items that put a column off each other's banks. */
  local T4 a_steps[DEPTH][PIECE_ROWS / 4 + 1], b_steps[DEPTH][PIECE_COLUMNS / 4 + 1];
  FIND_TILE((clc_count)get_group_id(0), 8);
  const int x = ITEM % ACROSS, y = ITEM / ACROSS;
  _Pragma("unroll 1") for (int piece = 0; piece < ROWS / PIECE_ROWS * (COLUMNS / PIECE_COLUMNS); piece++) {
    const int row = piece / (COLUMNS / PIECE_COLUMNS) * PIECE_ROWS;
    const int column = piece % (COLUMNS / PIECE_COLUMNS) * PIECE_COLUMNS;
    global const IN *a_next = a_start + row * A_OUTER, *b_next = b_start + column * B_OUTER;
    T a_held[SHARE(PIECE_ROWS)], b_held[SHARE(PIECE_COLUMNS)];
    T4 sums[4 * QUADS][QUADS];
    EACH(r, 4 * QUADS) EACH(q, QUADS) sums[r][q] = 0;

    EACH_STRETCH {
      BRING(a_held, NEXT_LEFT, height - row, PIECE_ROWS, A_INNER_MAJOR);
      BRING(b_held, FETCH(b_next + outer * B_OUTER + inner * B_INNER), width - column, PIECE_COLUMNS, B_INNER_MAJOR);
      a_next += DEPTH * A_INNER, b_next += DEPTH * B_INNER;
      if (next) EACH(i, DEPTH) {
        T4 from_b[QUADS];
        EACH(q, QUADS) from_b[q] = b_steps[i][x + q * ACROSS];
        EACH(p, QUADS) {
          const T4 from_a = a_steps[i][y + p * DOWN];
          EACH(q, QUADS) {
            sums[4 * p + 0][q] = MULTIPLY_ADD(from_a.xxxx, from_b[q], sums[4 * p + 0][q]);
            sums[4 * p + 1][q] = MULTIPLY_ADD(from_a.yyyy, from_b[q], sums[4 * p + 1][q]);
            sums[4 * p + 2][q] = MULTIPLY_ADD(from_a.zzzz, from_b[q], sums[4 * p + 2][q]);
            sums[4 * p + 3][q] = MULTIPLY_ADD(from_a.wwww, from_b[q], sums[4 * p + 3][q]);
          }
        }
      }
      if (next >= (ONE_STRETCH ? DEPTH : depth)) break;
      barrier(CLK_LOCAL_MEM_FENCE);
      PUT(a_held, a_steps, PIECE_ROWS, A_INNER_MAJOR);
      PUT(b_held, b_steps, PIECE_COLUMNS, B_INNER_MAJOR);
      barrier(CLK_LOCAL_MEM_FENCE);
    }

    /* Picking each in turn keeps the sums in registers, with one copy of the epilogue. */
    _Pragma("unroll 1") for (int i = 0; i < 4 * QUADS * QUADS; i++) {
      const int r = i / QUADS, q = i % QUADS;
      T4 four = sums[0][0];
      EACH(j, 4 * QUADS * QUADS) if (j == i) four = sums[j / QUADS][j % QUADS];
      EPILOGUE(row + (y + r / 4 * DOWN) * 4 + r % 4, column + (x + q * ACROSS) * 4, four);
    }
  }
}
