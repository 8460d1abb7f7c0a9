/* A convolution's product on a CPU, where a work-item computes a whole tile. RUN divides the channels. */

typedef struct __attribute__((packed, aligned(SIZE))) {
#if RUN == 1
  T all;
#else
  JOIN(T, RUN) all;
#endif
} run;

#define POSITIONS (A_INNER_MAJOR ? ROWS : DEPTH)
#define RUNS ((A_INNER_MAJOR ? DEPTH : ROWS) / RUN)

/* Fills a line for each of `count` windows, with `length` of their elements from `first` on. */
INLINE void stage_windows(V *to, const windows *w, const point *places, int count, int first, int length) {
  const int used = LESSER(RUNS, length / RUN);
  point elements[RUNS];
  int4 least = INT_MAX, most = INT_MIN;
  for (int i = 0; i < used; i++) {
    elements[i] = find_element(w, first + i * RUN);
    least = min(least, elements[i].at), most = max(most, elements[i].at);
  }
  for (int window = 0; window < LESSER(count, POSITIONS); window++) {
    const point place = places[window];
    run *line = (run *)to + window * RUNS;
#define SEEN ((global const run *)address_of(w, place, elements[i]))->all
    if (is_inside(w, place.at, least) && is_inside(w, place.at, most))
      for (int i = 0; i < used; i++) line[i].all = SEEN;
    else
      for (int i = 0; i < used; i++) line[i].all = is_inside(w, place.at, elements[i].at) ? SEEN : 0;
  }
}

KERNEL convolve(PRODUCT_PARAMETERS) {
  BEGIN;
  FIND_TILE((clc_count)get_group_id(0), 1);
  V staged[ROWS * DEPTH / LANES], lines[DEPTH * COLUMNS / LANES];
  point places[POSITIONS];
  TILE(sums, ROWS);
  /* Rows past the last are multiplied with the rest of their block. */
  if (height < ROWS) EACH_ROW(i, ROWS * DEPTH / LANES) staged[i] = 0;
  for (int first = 0; first < depth; first += DEPTH) {
    if (!A_INNER_MAJOR || !first) EACH_ROW(i, POSITIONS) places[i] = find_window(&seen, first + i);
    if (A_INNER_MAJOR)
      stage_windows(staged, &seen, places, height, first, depth - first);
    else
      stage_windows(staged, &seen, places, depth - first, 0, height);
    stage(lines, DEPTH, COLUMNS, b_start + first * B_INNER, B_INNER, 1, depth - first, width);
    multiply(sums, ROWS, height, staged, A_INNER_MAJOR ? DEPTH : 1, A_INNER_MAJOR ? 1 : ROWS, lines, depth - first);
  }
  for (int row = 0; row < height; row++)
    for (int column = 0; column < width; column += 4)
      EPILOGUE(row, column, ((T4 *)sums)[(row * COLUMNS + column) / 4]);
}
