/* Attention on any device, by tiles.cl. The own axis lies along the lanes of the vectors. */

#define OTHERS (SERIAL ? 32 : 256 / T_SIZE)
#define SHARE (OTHERS / DOWN)
#define STEPS LESSER(DEPTH, OTHERS)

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

INLINE void store(V value, global T *to, int count) {
  if (count >= LANES) {
    ((global unaligned *)to)->all = value;
    return;
  }
  const lanes part = {value};
  EACH_ROW(lane, LANES) if (lane < count) to[lane] = part.each[lane];
}

#define EACH_SCORE EACH_ROW(r, SHARE) EACH(v, VECTORS)
#define SCORE (r * VECTORS + v)
#define AT_OTHER (first + ITEM_Y * SHARE + r)

/* The products of OTHERS rows and of COLUMNS columns, from `first` and `left` on. */
INLINE void multiply_across(V *sums, global const IN *own, long4 own_strides, global const IN *other, long other_stride,
                            int width, int first, int left, int8 sizes, SHARED V *rows, SHARED V *columns) {
  /* Only a stand-in for NVIDIA's kernel gets an own side that lies in another way. */
  const long along = CPU_SHAPED ? 1 : own_strides.s3;
  for (int step = 0; step < width; step += DEPTH) {
    SYNC;
    stage(rows, OTHERS, DEPTH, other + first * other_stride + step, other_stride, 1, OTHER_LENGTH - first, width - step);
    stage(columns, DEPTH, COLUMNS, own + step * own_strides.s2 + left * along, own_strides.s2, along, width - step,
          OWN_LENGTH - left);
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
#define OF_QUERY(all, held) all[first_query + LESSER(AT_OTHER, OTHER_LENGTH - 1)]
#endif

KERNEL attention(ATTENTION_PARAMETERS) {
  BEGIN;
  SHARED V rows[GREATER(GREATER(STEPS * ROWS, OTHERS * DEPTH) / LANES, GROUP)];
  SHARED V columns[DEPTH * COLUMNS / LANES];
#if !SERIAL
  SHARED V weights[OTHERS * COLUMNS / LANES];
#endif
  FIND_TILE;
  TILE(sums, ROWS);
  V most[VECTORS], total[VECTORS], share[VECTORS], delta[VECTORS];
  EACH(v, VECTORS) {
    most[v] = -INFINITY, total[v] = 0;
#if GIVES == 2
#define OF_OWN(all) load(all + first_query + FIRST_COLUMN(v), width - FIRST_COLUMN(v))
    most[v] = OF_OWN(all_most), share[v] = OF_OWN(all_share), delta[v] = OF_OWN(all_delta);
#endif
  }

  for (int first = begin; first < end; first += OTHERS) {
    TILE(scores, OTHERS);
    multiply_across(scores, own, own_strides, other, other_strides.s2, WIDTH, first, left, sizes, rows, columns);
#if HAS_SLOPES
    TILE(slopes, OTHERS);
    multiply_across(slopes, own_g, own_g_strides, other_g, other_g_strides.s2, G_WIDTH, first, left, sizes, rows, columns);
#endif

    EACH_SCORE {
      scores[SCORE] *= scale;
#if MASK
      global const T *line = mask + LESSER(AT_OTHER, MASK_ROWS - 1) * mask_columns;
      scores[SCORE] += MASK == 2 ? load(line + FIRST_COLUMN(v), width - FIRST_COLUMN(v)) : (V)*line;
#endif
    }
    if (HIDES_SOME(first)) EACH_SCORE {
      const WHOLE past = AT_OTHER - diagonal - FIRST_COLUMN(v) - LANE_NUMBERS;
      if (AT_OTHER >= OTHER_LENGTH)
        scores[SCORE] = -INFINITY;
      else if (IS_CAUSAL)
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
      V weight = exponential(scores[SCORE] - OF_QUERY(all_most, most)) * OF_QUERY(all_share, share);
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
      stage(rows, STEPS, ROWS, mixed + (first + step) * mixed_strides.s2 + top, mixed_strides.s2, 1, depth, N - top);
      SYNC;
      multiply(sums, ROWS, N - top, rows, 1, ROWS, weights + step * (COLUMNS / LANES), depth);
    }
  }

  EACH_ROW(r, ROWS / DOWN) EACH(v, VECTORS) {
    const int row = ITEM_Y * (ROWS / DOWN) + r;
    if (top + row < N && FIRST_COLUMN(v) < width)
      store(sums[SCORE], out + row * (long)OWN_LENGTH + FIRST_COLUMN(v), width - FIRST_COLUMN(v));
  }
#if IS_OUTPUT
  OVER_COLUMNS(total, SUM);
  EACH(v, VECTORS) if (!top && !ITEM_Y) {
    const long at = first_query + FIRST_COLUMN(v);
    if (WANTS_MOST) store(CHOOSE(most[v] == -INFINITY, 0, most[v]), out_most + at, width - FIRST_COLUMN(v));
    if (WANTS_TOTAL) store(total[v], out_total + at, width - FIRST_COLUMN(v));
  }
#endif
}
