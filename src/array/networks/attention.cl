/* See attention.c. A group takes COLUMNS of the own axis, which lie along the lanes of its vectors,
 * and ROWS of the result. It goes through the other axis OTHERS at a time. A MASK of 1 is the same
 * all along the own axis, and one of 2 is not. */

#define IS_OUTPUT (GIVES == 0)
#define OWNS_QUERIES (GIVES % 2 == 0)
#define HAS_SLOPES (GIVES >= 2)
#define OTHERS (SERIAL ? 32 : 256 / SIZE)
#define SHARE (OTHERS / DOWN)
#define STEPS LESSER(DEPTH, OTHERS)

#define OWN_LENGTH sizes.s0
#define OTHER_LENGTH sizes.s1
#define WIDTH sizes.s2
#define N sizes.s3
#define G_WIDTH sizes.s4
#define MASK_ROWS sizes.s7

#if SIZE == 8
#define WHOLE JOIN(long, LANES)
#define LEAST_POWER -700
#else
#define WHOLE JOIN(int, LANES)
#define LEAST_POWER -80
#endif

#if SERIAL
#define LANE_NUMBERS (WHOLE)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)
#else
#define LANE_NUMBERS (WHOLE)(0, 1, 2, 3)
#endif

/* Oclgrind runs the operator wrongly on vectors, and PoCL the function slowly. */
#if CPU_SHAPED
#define CHOOSE(condition, a, b) ((condition) ? (V)(a) : (V)(b))
#else
#define CHOOSE(condition, a, b) select((V)(b), (V)(a), condition)
#endif
#define HIGHER(a, b) CHOOSE((a) > (b), a, b)

/* With no subnormal results, on which some processors are very slow. */
INLINE V exponential(V power) {
  return CHOOSE(power < LEAST_POWER, 0, EXP(HIGHER((V)LEAST_POWER, power)));
}

#define EACH_SCORE EACH_ROW(r, SHARE) EACH(v, VECTORS)
#define SCORE (r * VECTORS + v)
#define AT_OTHER (first + ITEM_Y * SHARE + r)

/* The products of OTHERS rows and of COLUMNS columns, from `first` and `left` on. */
INLINE void multiply_across(V *sums, global const T *own, global const T *other, int width, int first,
                            int left, int8 sizes, SHARED V *rows, SHARED V *columns) {
  for (int step = 0; step < width; step += DEPTH) {
    SYNC;
    stage(rows, OTHERS, DEPTH, other + first * (long)width + step, width, OTHER_LENGTH - first, width - step);
    stage(columns, DEPTH, COLUMNS, own + step * (long)OWN_LENGTH + left, OWN_LENGTH, width - step, OWN_LENGTH - left);
    SYNC;
    multiply(sums, OTHERS, OTHER_LENGTH - first, rows, DEPTH, 1, columns, width - step);
  }
}

/* Combines a value of each column over the work-items that share the column. */
#if SERIAL
#define OVER_COLUMNS(values, combine)
#else
#define OVER_COLUMNS(values, combine)                                                              \
  SYNC;                                                                                            \
  rows[ITEM] = values[0];                                                                          \
  SYNC;                                                                                            \
  values[0] = rows[ITEM_X];                                                                        \
  EACH(y, DOWN - 1) values[0] = combine(rows[(y + 1) * ACROSS + ITEM_X], values[0])
#endif
#define SUM(a, b) ((a) + (b))

/* A number of each query, in the lanes of a score. */
#if OWNS_QUERIES
#define OF_QUERY(all, held) held[v]
#else
#define OF_QUERY(all, held) all[head * (long)OTHER_LENGTH + LESSER(AT_OTHER, OTHER_LENGTH - 1)]
#endif

KERNEL attention(global const T *restrict own, global const T *restrict other,
                 global const T *restrict mixed,
                 global const T *restrict all_most, global const T *restrict own_g,
                 global const T *restrict other_g, global const T *restrict all_delta,
                 global const T *restrict mask, global const long *restrict planes,
                 global T *restrict out, global T *restrict out_most, global T *restrict out_total,
                 int8 sizes, int is_causal, int wanted) {
  BEGIN;
  SHARED V rows[GREATER(GREATER(STEPS * ROWS, OTHERS * DEPTH) / LANES, GROUP)];
  SHARED V columns[DEPTH * COLUMNS / LANES];
#if !SERIAL
  SHARED V weights[OTHERS * COLUMNS / LANES];
#endif
  const uint across = (OWN_LENGTH + COLUMNS - 1) / COLUMNS, down = (N + ROWS - 1) / ROWS;
  const uint tile = get_group_id(0), head = tile / across / down;
  /* The tiles that see the most come first. */
  const int left = (OWNS_QUERIES ? across - 1 - tile % across : tile % across) * COLUMNS;
  const int top = tile / across % down * ROWS, width = OWN_LENGTH - left;
  const long own_start = head / sizes.s5 * (long)OWN_LENGTH, other_start = head / sizes.s6 * (long)OTHER_LENGTH;
  const long queries_start = head * (long)OWN_LENGTH + left;
  own += own_start * WIDTH, other += other_start * WIDTH, mixed += other_start * N + top;
#if HAS_SLOPES
  own_g += own_start * G_WIDTH, other_g += other_start * G_WIDTH;
#endif
#if MASK
  const long mask_columns = MASK == 2 ? OWN_LENGTH : 1;
  mask += planes[head] * MASK_ROWS * mask_columns;
#endif

  /* Column c sees the others up to `diagonal + c` if it is a query, and from there on if a key. */
  const int diagonal = left + OTHER_LENGTH - OWN_LENGTH;
  const int begin = is_causal && !OWNS_QUERIES ? GREATER(diagonal, 0) : 0;
  const int end = is_causal && OWNS_QUERIES ? LESSER(diagonal + COLUMNS, OTHER_LENGTH) : OTHER_LENGTH;

  TILE(sums, ROWS);
  V most[VECTORS], total[VECTORS], delta[VECTORS];
  EACH(v, VECTORS) {
    most[v] = -INFINITY, total[v] = 0;
#if GIVES == 2
    most[v] = load(all_most + queries_start + FIRST_COLUMN(v), width - FIRST_COLUMN(v));
    delta[v] = load(all_delta + queries_start + FIRST_COLUMN(v), width - FIRST_COLUMN(v));
#endif
  }

  for (int first = begin; first < end; first += OTHERS) {
    TILE(scores, OTHERS);
    multiply_across(scores, own, other, WIDTH, first, left, sizes, rows, columns);
#if HAS_SLOPES
    TILE(slopes, OTHERS);
    multiply_across(slopes, own_g, other_g, G_WIDTH, first, left, sizes, rows, columns);
#endif

#if MASK
    EACH_SCORE {
      global const T *line = mask + LESSER(AT_OTHER, MASK_ROWS - 1) * mask_columns;
      scores[SCORE] += MASK == 2 ? load(line + left + FIRST_COLUMN(v), width - FIRST_COLUMN(v)) : (V)*line;
    }
#endif
    const bool crosses = is_causal && first < diagonal + COLUMNS && first + OTHERS > diagonal;
    if (crosses || first + OTHERS > OTHER_LENGTH) EACH_SCORE {
      const WHOLE past = AT_OTHER - diagonal - FIRST_COLUMN(v) - LANE_NUMBERS;
      if (AT_OTHER >= OTHER_LENGTH)
        scores[SCORE] = -INFINITY;
      else if (is_causal)
        scores[SCORE] = CHOOSE((OWNS_QUERIES ? past : -past) > 0, -INFINITY, scores[SCORE]);
    }

#if IS_OUTPUT
    V highest[VECTORS], fade[VECTORS];
    EACH(v, VECTORS) highest[v] = most[v];
    EACH_SCORE highest[v] = HIGHER(scores[SCORE], highest[v]);
    OVER_COLUMNS(highest, HIGHER);
    EACH(v, VECTORS) {
      const V before = most[v];
      most[v] = highest[v];
      highest[v] = CHOOSE(highest[v] == -INFINITY, 0, highest[v]);
      fade[v] = exponential(before - highest[v]);
      total[v] *= fade[v];
    }
    EACH_ROW(r, ROWS / DOWN) EACH(v, VECTORS) sums[SCORE] *= fade[v];
    EACH_SCORE total[v] += scores[SCORE] = exponential(scores[SCORE] - highest[v]);
#else
    EACH_SCORE {
      V weight = exponential(scores[SCORE] - OF_QUERY(all_most, most));
#if HAS_SLOPES
      weight = CHOOSE(weight == 0, 0, weight * (slopes[SCORE] - OF_QUERY(all_delta, delta)));
#endif
      scores[SCORE] = weight;
    }
#endif

#if SERIAL
    private const V *weights = scores;
#else
    EACH(r, SHARE) weights[(ITEM_Y * SHARE + r) * ACROSS + ITEM_X] = scores[r];
#endif
    for (int step = 0; step < LESSER(OTHERS, OTHER_LENGTH - first); step += STEPS) {
      const int depth = LESSER(OTHER_LENGTH - first - step, STEPS);
      SYNC;
      stage(rows, STEPS, ROWS, mixed + (first + step) * (long)N, N, depth, N - top);
      SYNC;
      multiply(sums, ROWS, N - top, rows, 1, ROWS, weights + step * (COLUMNS / LANES), depth);
    }
  }

  store_tile(sums, ROWS, out + (head * (long)N + top) * OWN_LENGTH + left, OWN_LENGTH, N - top, width);
#if IS_OUTPUT
  OVER_COLUMNS(total, SUM);
  EACH(v, VECTORS) if (!top && !ITEM_Y) {
    const long at = queries_start + FIRST_COLUMN(v);
    if (wanted & 1) store(CHOOSE(most[v] == -INFINITY, 0, most[v]), out_most + at, width - FIRST_COLUMN(v));
    if (wanted & 2) store(total[v], out_total + at, width - FIRST_COLUMN(v));
  }
#endif
}
