/* [batch][m][k] times [batch][k][n], for what CLBlast does not take. A work-item keeps ROWS rows of
 * WIDTH columns of the product in registers. A batch step of 0 uses one matrix throughout. */

#define ROW JOIN(T, WIDTH)

#if LOGICAL
#define MULTIPLY_ADD(a, b, sum) ((sum) | ((a) & (b)))
#else
#define MULTIPLY_ADD(a, b, sum) ((sum) + (a) * (b))
#endif

typedef union {
  ROW all;
  T each[WIDTH];
} row;

kernel void matmul(global const T *restrict a, global const T *restrict b, global T *restrict out,
                   ulong items, ulong m, ulong n, ulong k, ulong a_step, ulong b_step) {
  ulong id = item(), across = (n + WIDTH - 1) / WIDTH, down = (m + ROWS - 1) / ROWS;
  if (id >= items) return;
  ulong left = id % across * WIDTH, top = id / across % down * ROWS, batch = id / across / down;
  uint width = min((ulong)WIDTH, n - left), height = min((ulong)ROWS, m - top);
  a += batch * a_step + top * k;
  b += batch * b_step + left;
  out += (batch * m + top) * n + left;

  ROW sums[ROWS];
#pragma unroll
  for (uint r = 0; r < ROWS; r++)
    sums[r] = 0;
  for (ulong i = 0; i < k; i++) {
    row from_b;
    if (width == WIDTH) {
      from_b.all = JOIN(vload, WIDTH)(0, b + i * n);
    } else {
#pragma unroll
      for (uint c = 0; c < WIDTH; c++)
        from_b.each[c] = b[i * n + min(c, width - 1)];
    }
#pragma unroll
    for (uint r = 0; r < ROWS; r++)
      sums[r] = MULTIPLY_ADD((ROW)a[min(r, height - 1) * k + i], from_b.all, sums[r]);
  }
#pragma unroll
  for (uint r = 0; r < ROWS; r++) {
    row sum = {sums[r]};
#pragma unroll
    for (uint c = 0; c < WIDTH; c++)
      if (r < height && c < width) out[r * n + c] = sum.each[c];
  }
}
