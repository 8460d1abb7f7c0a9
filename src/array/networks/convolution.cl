/* See convolution.c. A tile has ROWS positions, or FOR_WEIGHTS that many of a window's elements, and
 * COLUMNS of the result's channels. RUN divides the input's channels. */

#define SIZES geometry.s0123
#define COUNTS geometry.s4567
#define POSITIONS geometry.s7
#define STRIDES geometry.s89ab
#define TAPS geometry.sc
#define CHANNELS geometry.sd
#define N geometry.se
#define GROUPS geometry.sf

/* Where the windows of `count` positions begin. Those from `end` on are outside the batch. */
INLINE void locate(SHARED int4 *places, int count, int first, int end, int16 geometry) {
  for (int i = ITEM; i < count; i += GROUP) {
    const uint at = first + i, row = at / COUNTS.x, plane = row / COUNTS.y, one = plane / COUNTS.z;
    places[i] = (int4)(at - row * COUNTS.x, row - plane * COUNTS.y, plane - one * COUNTS.z,
                       at < end ? one : -1) * STRIDES;
  }
}

typedef struct __attribute__((packed, aligned(SIZE))) {
#if RUN == 1
  T all;
#else
  JOIN(T, RUN) all;
#endif
} run;

INLINE bool is_inside(int4 place, int4 offset, int16 geometry) {
  const uint4 at = as_uint4(place) + as_uint4(offset), sizes = as_uint4(SIZES);
  return at.x < sizes.x & at.y < sizes.y & at.z < sizes.z & at.w < sizes.w;
}

/* In elements of `in`. It wraps for a tap that is always outside. */
INLINE long distance_to(int4 at, int16 geometry) {
  return (((at.w * (ulong)SIZES.z + at.z) * SIZES.y + at.y) * SIZES.x + at.x) * CHANNELS * GROUPS;
}

/* Fills a line of `length` for each of `count` windows, from their element `first` on. */
INLINE void stage_windows(SHARED V *to, int count, int length, SHARED const int4 *places,
                          global const T *in, global const int4 *taps, int first, int16 geometry) {
  const int runs = length / RUN, left = TAPS * CHANNELS - first;
#if SERIAL
  const int used = LESSER(runs, left / RUN);
  int4 offsets[GREATER(ROWS, DEPTH) / RUN], least = INT_MAX, most = INT_MIN;
  long distances[GREATER(ROWS, DEPTH) / RUN];
  for (int i = 0; i < used; i++) {
    const int tap = (uint)(first + i * RUN) / CHANNELS;
    const int4 offset = offsets[i] = taps[tap];
    distances[i] = distance_to(offset, geometry) + (first + i * RUN - tap * CHANNELS);
    least = min(least, offset), most = max(most, offset);
  }
  for (int window = 0; window < count; window++) {
    const int4 place = places[window];
    const long start = distance_to(place, geometry);
    run *line = (run *)to + window * runs;
    if (is_inside(place, least, geometry) && is_inside(place, most, geometry))
      for (int i = 0; i < used; i++)
        line[i].all = ((global const run *)(in + (start + distances[i])))->all;
    else
      for (int i = 0; i < used; i++)
        line[i].all = is_inside(place, offsets[i], geometry)
                          ? ((global const run *)(in + (start + distances[i])))->all : 0;
  }
#else
  const int i = ITEM % runs, tap = LESSER((uint)(first + i * RUN) / CHANNELS, TAPS - 1);
  const int4 offset = taps[tap];
  const long distance = distance_to(offset, geometry) + (first + i * RUN - tap * CHANNELS);
  for (int window = ITEM / runs; window < count; window += GROUP / runs) {
    const int4 place = places[window];
    run value = {0};
    if (i * RUN < left && is_inside(place, offset, geometry))
      value.all = ((global const run *)(in + (distance_to(place, geometry) + distance)))->all;
    ((local run *)to)[window * runs + i].all = value.all;
  }
#endif
}

#if FOR_WEIGHTS
KERNEL conv_weights
#else
KERNEL conv
#endif
(global const T *restrict in, global const int4 *restrict taps, global const T *restrict other,
 global T *restrict out, int16 geometry, int chunk) {
  BEGIN;
  SHARED V windows[ROWS * DEPTH / LANES], lines[DEPTH * COLUMNS / LANES];
  SHARED int4 places[FOR_WEIGHTS ? DEPTH : ROWS];
  const int depth = TAPS * CHANNELS, rows = FOR_WEIGHTS ? depth : POSITIONS;
  const uint across = (N + COLUMNS - 1) / COLUMNS, down = (rows + ROWS - 1) / ROWS;
  const uint tile = get_group_id(0), matrix = tile / across / down;
  const int left = tile % across * COLUMNS, top = tile / across % down * ROWS;
  const int group = matrix % GROUPS, part = matrix / GROUPS;
  const long all_n = GROUPS * (long)N, column = group * (long)N + left;
  in += group * (long)CHANNELS;
  TILE(sums, ROWS);

#if FOR_WEIGHTS
  /* Rows past the last are multiplied with the rest of their block. */
  if (SERIAL) EACH_ROW(i, ROWS * DEPTH / LANES) windows[i] = 0;
  const int end = LESSER((part + 1) * (long)chunk, POSITIONS);
  for (int first = part * chunk; first < end; first += DEPTH) {
    locate(places, DEPTH, first, end, geometry);
    SYNC;
    stage_windows(windows, DEPTH, ROWS, places, in, taps, top, geometry);
    stage(lines, DEPTH, COLUMNS, other + first * all_n + column, all_n, end - first, N - left);
    SYNC;
    multiply(sums, ROWS, rows - top, windows, 1, ROWS, lines, end - first);
  }
  store_tile(sums, ROWS, out + (matrix * (long)depth + top) * N + left, N, rows - top, N - left);
#else
  locate(places, ROWS, top, rows, geometry);
  other += matrix * (long)depth * N + left;
  for (int first = 0; first < depth; first += DEPTH) {
    SYNC;
    stage_windows(windows, ROWS, DEPTH, places, in, taps + part * TAPS, first, geometry);
    stage(lines, DEPTH, COLUMNS, other + first * (long)N, N, depth - first, N - left);
    SYNC;
    multiply(sums, ROWS, rows - top, windows, DEPTH, 1, lines, depth - first);
  }
  store_tile(sums, ROWS, out + (part * (long)rows + top) * all_n + column, all_n, rows - top, N - left);
#endif
}
