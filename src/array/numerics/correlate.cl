/* See correlate.c. At each of its TURNS, a work-item sums DOWN rows of ACROSS vectors of LANES. */
#pragma OPENCL FP_CONTRACT ON

#if LANES == 1
#define V T
#else
#define V JOIN(T, LANES)
#endif

typedef struct __attribute__((packed, aligned(sizeof(T)))) {
  V all;
} unaligned;

#define EACH(i, count) _Pragma("unroll") for (int i = 0; i < (count); i++)

/* Rows and columns past the end are computed from others, and never stored. */
#define READ(row, a) ((global const unaligned *)(from + min(y + (row), in_rows - 1) * in_length + x[a]))->all

KERNEL correlate(global const T *restrict in, global const T *restrict taps,
                 global const long *restrict planes, global const long *restrict tap_planes,
                 global T *restrict out, ulong items, ulong columns, long in_rows, long in_length,
                 long rows, long length, int tap_depth, int tap_height, int tap_width, long step) {
  BEGIN;
  if (GLOBAL_ITEM >= items) return;
  const ulong strip = GLOBAL_ITEM / columns, strips = (rows + DOWN - 1) / DOWN, plane = strip / strips;
  const long column = GLOBAL_ITEM - strip * columns, y = (strip - plane * strips) * DOWN;
  const int height = FIXED_HEIGHT ? FIXED_HEIGHT : tap_height;
  for (int turn = 0; turn < TURNS; turn++) {
    long wanted[ACROSS], x[ACROSS];
    V sums[DOWN][ACROSS];
    EACH(a, ACROSS) {
      wanted[a] = CPU_SHAPED ? ((column * TURNS + turn) * ACROSS + a) * LANES : column + a * columns;
      x[a] = min(wanted[a], length - LANES);
      EACH(d, DOWN) sums[d][a] = 0;
    }
    if (wanted[0] >= length) return;

    for (int layer = 0; layer < tap_depth; layer++) {
      global const T *from = in + (planes[plane] + tap_planes[layer]) * in_rows * in_length;
      global const T *tap = taps + (long)layer * height * tap_width;
      for (int i = 0; i < tap_width; i++, from += step, tap++) {
        V window[DOWN][ACROSS];
        EACH(d, DOWN - 1) EACH(a, ACROSS) window[d + 1][a] = READ(d, a);
#if FIXED_HEIGHT
#pragma unroll
#endif
        for (int j = 0; j < height; j++) {
          const T weight = tap[(long)j * tap_width];
          EACH(d, DOWN) EACH(a, ACROSS) {
            window[d][a] = d < DOWN - 1 ? window[(d + 1) % DOWN][a] : READ(j + d, a);
            sums[d][a] += window[d][a] * weight;
          }
        }
      }
    }

    EACH(d, DOWN) EACH(a, ACROSS) {
      global T *to = out + (plane * rows + y + d) * length + x[a];
      if (y + d >= rows) continue;
      if (wanted[a] == x[a]) {
        ((global unaligned *)to)->all = sums[d][a];
      } else if (LANES > 1) {
        const union { V all; T each[LANES]; } last = {sums[d][a]};
        for (long lane = wanted[a] - x[a]; lane < LANES; lane++)
          to[lane] = last.each[lane];
      }
    }
  }
}
