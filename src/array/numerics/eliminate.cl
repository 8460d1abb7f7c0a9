/* See eliminate.c. A work-item factorises one matrix, and solves for a share of its columns. */

#if COMPLEX
#define T JOIN(REAL, 2)
#define SIZE(a) (fabs((a).x) + fabs((a).y))

T times(T a, T b) {
  return (T)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

/* Scaled, so that the squares neither overflow nor vanish. */
T over(T a, T b) {
  const REAL scale = fmax(fabs(b.x), fabs(b.y));
  b /= scale;
  return times(a / scale, (T)(b.x, -b.y) / (b.x * b.x + b.y * b.y));
}
#else
#define T REAL
#define SIZE(a) fabs(a)
#define times(a, b) ((a) * (b))
#define over(a, b) ((a) / (b))
#endif

KERNEL eliminate(global const T *restrict a, global const T *restrict b, global T *restrict pivots,
                 global T *restrict out, ulong matrices, ulong shares, ulong m) {
  BEGIN;
  const ulong matrix = GLOBAL_ITEM / shares, first = (GLOBAL_ITEM - matrix * shares) * COLUMNS_EACH;
  if (matrix >= matrices) return;
  T u[N][N], x[N];
  int from[N];
  REAL sign = 1;
  for (int i = 0; i < N; i++) {
    from[i] = i;
    for (int j = 0; j < N; j++)
      u[i][j] = a[(matrix * N + i) * N + j];
  }

  for (int k = 0; k < N; k++) {
    int best = k;
    for (int i = k + 1; i < N; i++)
      best = SIZE(u[i][k]) > SIZE(u[best][k]) ? i : best;
    const int row = from[best];
    from[best] = from[k];
    from[k] = row;
    sign = best == k ? sign : -sign;
    for (int j = 0; j < N; j++) {
      const T element = u[best][j];
      u[best][j] = u[k][j];
      u[k][j] = element;
    }
    for (int i = k + 1; i < N && SIZE(u[k][k]) != 0; i++) {
      u[i][k] = over(u[i][k], u[k][k]);
      for (int j = k + 1; j < N; j++)
        u[i][j] -= times(u[i][k], u[k][j]);
    }
  }
  for (int i = 0; i < N && !first; i++)
    pivots[matrix * N + i] = i ? u[i][i] : u[0][0] * sign;

  for (ulong column = first; column < m && column < first + COLUMNS_EACH; column++) {
    for (int i = 0; i < N; i++) {
      x[i] = b[(matrix * N + from[i]) * m + column];
      for (int j = 0; j < i; j++)
        x[i] -= times(u[i][j], x[j]);
    }
    for (int i = N - 1; i >= 0; i--) {
      for (int j = i + 1; j < N; j++)
        x[i] -= times(u[i][j], x[j]);
      out[(matrix * N + i) * m + column] = x[i] = over(x[i], u[i][i]);
    }
  }
}
