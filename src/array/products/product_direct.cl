/* For small matrices, and for CPUs: a work-item computes a tile in its registers, straight from
 * memory. With COMPENSATED it keeps what each rounding loses. */

#define ROW JOIN(T, COLUMNS)

typedef union {
  ROW all;
  T4 quads[COLUMNS / 4];
  T each[COLUMNS];
} row;

KERNEL matmul_direct(PRODUCT_PARAMETERS) {
  BEGIN;
  const clc_count first = GLOBAL_ITEM * TILES_AT_ONCE;
  for (clc_count tile = first; tile < first + TILES_AT_ONCE && tile < TILES; tile++) {
    FIND_TILE(tile, (CPU_SHAPED ? 16 : 1));
    row sums[ROWS], lost[ROWS];
    EACH(r, ROWS) sums[r].all = lost[r].all = 0;
    for (int i = 0; i < depth; i++, a_start += A_INNER, b_start += B_INNER) {
      row from_b;
      if (CPU_SHAPED && width == COLUMNS && B_OUTER == 1)
        from_b.all = ((global const struct __attribute__((packed)) { ROW all; } *)b_start)->all;
      else
        EACH(c, COLUMNS) from_b.each[c] = FETCH(b_start + LESSER(c, width - 1) * B_OUTER);
      EACH(r, ROWS) {
        const ROW from_a = FETCH(a_start + LESSER(r, height - 1) * A_OUTER);
#if COMPENSATED
        const ROW product = from_a * from_b.all, sum = sums[r].all + product, share = sum - sums[r].all;
        lost[r].all += fma(from_a, from_b.all, -product) + ((sums[r].all - (sum - share)) + (product - share));
        sums[r].all = sum;
#else
        sums[r].all = MULTIPLY_ADD(from_a, from_b.all, sums[r].all);
#endif
      }
    }
#if COMPENSATED
    EACH(r, ROWS) sums[r].all = fabs(lost[r].all) < INFINITY ? sums[r].all + lost[r].all : sums[r].all;
#endif
#if CPU_SHAPED
    row results[ROWS];
    EACH(r, ROWS) results[r] = sums[r];
    _Pragma("unroll 1") for (int i = 0; i < height * (COLUMNS / 4); i++)
      EPILOGUE(i / (COLUMNS / 4), i % (COLUMNS / 4) * 4, results[i / (COLUMNS / 4)].quads[i % (COLUMNS / 4)]);
#else
    EACH(r, ROWS) EPILOGUE(r, 0, sums[r].all);
#endif
  }
}
