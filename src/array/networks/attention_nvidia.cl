/* Attention with NVIDIA's matrix instructions. Each of four warps has 16 of the own axis, as the rows of its
 * products, and keeps their operands, scores and sums in registers. Two tiles of the other axis are in local memory,
 * and the next two are on their way: one of `other`, and one of `mixed` or, where that is the same, of `other_g`. */

#define STEPS(width) (((width) + STEP - 1) / STEP)
#define SLABS(width) (((width) * SIZE + 127) / 128)
#define TILE_BYTES(width) (SLABS(width) * OTHERS * 128)
#define SECOND_WIDTH (HAS_SLOPES ? G_WIDTH : N)
#define STAGE_BYTES (TILE_BYTES(WIDTH) + TILE_BYTES(SECOND_WIDTH))
#define BLOCKS (HOPPER ? SLABS(N) * 8 : ROWS / 8)

#define EACH_SCORE EACH(j, OTHERS / 8) EACH(r, 4)
#define AT_OWN(lower) (ITEM / WARP * 16 + (lower) * 8 + LANE / 4)
#define AT_COLUMN (j * 8 + LANE % 4 * 2 + r % 2)

/* A tile is cut into slabs, each with 128 bytes of every line. */
INLINE uint place_of(uint line, uint byte) {
  return swizzled(byte / 128 * OTHERS + line, byte % 128);
}

INLINE void bring(local uchar *tile, global const IN *from, long stride, int width, int count) {
  const int each = 16 / SIZE, lines = GROUP / 8;
  EACH(slab, SLABS(width)) EACH(i, OTHERS / lines) {
    const int line = i * lines + ITEM / 8, at = (slab * 8 + ITEM % 8) * each;
    copy_piece(false, tile + place_of(line, at * SIZE), from + line * stride + at,
               line < count ? GREATER(LESSER(width - at, each), 0) * SIZE : 0);
  }
}

INLINE void hold(WORD words[][2][2], global const IN *from, long4 strides, int width, int count) {
  EACH(step, STEPS(width)) EACH(lower, 2) EACH(i, 2) {
    const int at = step * STEP + (i * 16 + LANE % 4 * 4) / SIZE;
    words[step][lower][i] = 0;
    EACH(e, 4 / SIZE) if (at + e < width && AT_OWN(lower) < count) {
      global const IN *element = from + (at + e) * strides.s2 + AT_OWN(lower) * strides.s3;
      words[step][lower][i] |= SIZE == 4 ? *(global const uint *)element : (uint)*(global const ushort *)element << 16 * e;
    }
  }
}

#if SIZE == 4
INLINE void split(uint whole, uint *high, uint *low) {
  *high = whole + 0x1000 & ~0x1fff;
  *low = as_uint(as_float(whole) - as_float(*high));
}

/* Three products of high and low parts, as in product_tensor.cl. Their order gives a score the same bits, whether the
 * queries or the keys are on the left. */
INLINE void multiply_step(float sums[4], WORD a[2][2], WORD b[2]) {
  WORD a_parts[2][2][2], b_parts[2][2];
  float part[4] = {0};
  EACH(i, 2) {
    EACH(lower, 2) split(a[lower][i], &a_parts[0][lower][i], &a_parts[1][lower][i]);
    split(b[i], &b_parts[0][i], &b_parts[1][i]);
  }
  EACH(term, 3) multiply_add(part, a_parts[term == !OWNS_QUERIES], b_parts[term == OWNS_QUERIES]);
  EACH(r, 4) sums[r] += part[r];
}
#else
#define multiply_step multiply_add
#endif

INLINE void multiply_two_blocks(float sums[2][4], WORD a[2][2], uint4 four) {
  WORD b[2][2] = {{four.x, four.y}, {four.z, four.w}};
  EACH(j, 2) multiply_step(sums[j], a, b[j]);
}

INLINE void find_scores(float scores[][4], WORD held[][2][2], local const uchar *tile, int width) {
  EACH_SCORE scores[j][r] = 0;
#if HOPPER
  BEGIN_WIDE(scores);
  EACH(step, STEPS(width)) MULTIPLY_HELD_WIDE(scores, step > 0, held[step], describe(tile + place_of(0, step * 32)), 0);
  END_BATCH_OF_WIDE;
  AWAIT_WIDE(0);
  HOLD_WIDE(scores);
#else
  EACH(step, STEPS(width)) EACH(j, OTHERS / 16)
    multiply_two_blocks(scores + 2 * j, held[step],
                        load_matrices(false, tile + place_of(16 * j + LANE / 16 * 8 + LANE % 8, step * 32 + LANE / 8 % 2 * 16)));
#endif
}

/* The sums of one product lie in the lanes that the next wants its left operand in. For floats that takes another order
 * of the inner axis. */
INLINE void add_weighted(float sums[][4], float weights[][4], local const uchar *tile) {
  WORD a[OTHERS / STEP][2][2];
  EACH(step, OTHERS / STEP) EACH(lower, 2) EACH(i, 2)
#if SIZE == 4
    a[step][lower][i] = as_uint(weights[step][2 * lower + i]);
  EACH(step, OTHERS / STEP) EACH(j, BLOCKS) {
    WORD b[2];
    EACH(i, 2) b[i] = *(local const uint *)(tile + place_of(step * STEP + LANE % 4 * 2 + i, (j * 8 + LANE / 4) * SIZE));
    multiply_step(sums[j], a[step], b);
  }
#else
    a[step][lower][i] = round_pair(weights[2 * step + i][2 * lower], weights[2 * step + i][2 * lower + 1]);
#if HOPPER
  EACH(slab, SLABS(N)) {
    BEGIN_WIDE(sums + 8 * slab);
    EACH(step, OTHERS / STEP) MULTIPLY_HELD_WIDE(sums + 8 * slab, true, a[step], describe(tile + place_of(step * STEP, slab * 128)), 1);
  }
  END_BATCH_OF_WIDE;
  AWAIT_WIDE(0);
  EACH(slab, SLABS(N)) HOLD_WIDE(sums + 8 * slab);
#else
  EACH(step, OTHERS / STEP) EACH(j, BLOCKS / 2)
    multiply_two_blocks(sums + 2 * j, a[step], load_matrices(true, tile + place_of(step * STEP + LANE % 16, j * 32 + LANE / 16 * 16)));
#endif
#endif
}

INLINE float exponential(float power) {
  return power_of_two(power * M_LOG2E_F);
}

/* Combines a value over the four lanes that share a row. */
#define OVER_ROW(value, combine) EACH(bit, 2) value = combine(value, as_float(shuffle_from(as_uint(value), LANE ^ 1 << bit)))
#define SUM(a, b) ((a) + (b))

/* A lane holds two queries' numbers: those of its own rows, or else of two of the tile's columns. */
#if OWNS_QUERIES
#define QUERY(i) LESSER(AT_OWN(i), width - 1)
#define OF_QUERY(held) held[r / 2]
#else
#define QUERY(i) LESSER(first + i * WARP + LANE, OTHER_LENGTH - 1)
#define OF_QUERY(held) as_float(shuffle_from(as_uint(held[j / 4]), AT_COLUMN % WARP))
#endif
#define HOLD_QUERIES                                                                               \
  EACH(i, 2) {                                                                                     \
    most[i] = all_most[first_query + QUERY(i)], share[i] = all_share[first_query + QUERY(i)];      \
    if (HAS_SLOPES) delta[i] = all_delta[first_query + QUERY(i)];                                  \
  }

KERNEL attention_nvidia(ATTENTION_PARAMETERS) {
#if HOPPER
  HOPPER_MEMORY(memory);
#else
  local uchar memory[2 * STAGE_BYTES] __attribute__((aligned(128)));
#endif
  FIND_TILE;
  global const IN *second = HAS_SLOPES ? other_g : mixed;
  const long second_stride = HAS_SLOPES ? other_g_strides.s2 : mixed_strides.s2;
#define BRING(stage, first)                                                                        \
  if (first < end) {                                                                               \
    bring(stage, other + (first) * other_strides.s2, other_strides.s2, WIDTH, OTHER_LENGTH - (first)); \
    bring(stage + TILE_BYTES(WIDTH), second + (first) * second_stride, second_stride, SECOND_WIDTH, OTHER_LENGTH - (first)); \
  }                                                                                                \
  END_BATCH_OF_COPIES
  BRING(memory, begin);

  WORD held[STEPS(WIDTH)][2][2];
  hold(held, own + left * own_strides.s3, own_strides, WIDTH, width);
#if HAS_SLOPES
  WORD held_g[STEPS(G_WIDTH)][2][2];
  hold(held_g, own_g + left * own_g_strides.s3, own_g_strides, G_WIDTH, width);
#endif
  float sums[BLOCKS][4] = {0}, most[2] = {-INFINITY, -INFINITY}, total[2] = {0}, share[2], delta[2];
#if GIVES == 2
  HOLD_QUERIES
#endif

  _Pragma("unroll 1") for (int first = begin, at = 0; first < end; first += OTHERS, at = STAGE_BYTES - at) {
    local const uchar *const stage = memory + at;
    AWAIT_COPIES(0);
#if HOPPER
    PUBLISH_WRITES;
#endif
    barrier(CLK_LOCAL_MEM_FENCE);
    BRING(memory + STAGE_BYTES - at, first + OTHERS);
    if (!OWNS_QUERIES) HOLD_QUERIES

    float scores[OTHERS / 8][4];
    find_scores(scores, held, stage, WIDTH);
    EACH_SCORE scores[j][r] *= scale;
    if (MASK) EACH_SCORE
      scores[j][r] += mask[LESSER(first + AT_COLUMN, MASK_ROWS - 1) * mask_columns + (MASK == 2 ? LESSER(AT_OWN(r / 2), width - 1) : 0)];
    if (HIDES_SOME(first)) EACH_SCORE {
      const int past = first + AT_COLUMN - diagonal - AT_OWN(r / 2);
      if (first + AT_COLUMN >= OTHER_LENGTH || (IS_CAUSAL && (OWNS_QUERIES ? past : -past) > 0)) scores[j][r] = -INFINITY;
    }

#if IS_OUTPUT
    float highest[2] = {most[0], most[1]}, fade[2];
    EACH_SCORE highest[r / 2] = fmax(highest[r / 2], scores[j][r]);
    EACH(lower, 2) {
      OVER_ROW(highest[lower], fmax);
      const float before = most[lower];
      most[lower] = highest[lower];
      if (highest[lower] == -INFINITY) highest[lower] = 0;
      fade[lower] = exponential(before - highest[lower]);
      total[lower] *= fade[lower];
    }
    EACH(j, BLOCKS) EACH(r, 4) sums[j][r] *= fade[r / 2];
    EACH_SCORE total[r / 2] += scores[j][r] = exponential(scores[j][r] - highest[r / 2]);
#else
    EACH_SCORE scores[j][r] = exponential(scores[j][r] - OF_QUERY(most)) * OF_QUERY(share);
#endif
#if HAS_SLOPES
    float slopes[OTHERS / 8][4];
    find_scores(slopes, held_g, stage + TILE_BYTES(WIDTH), G_WIDTH);
    EACH_SCORE {
      const float slope = slopes[j][r] - OF_QUERY(delta);
      if (scores[j][r] != 0) scores[j][r] *= slope;
    }
#endif
    add_weighted(sums, scores, stage + (HAS_SLOPES ? 0 : TILE_BYTES(WIDTH)));
  }

  EACH(j, BLOCKS) EACH(r, 4)
    if (AT_COLUMN < N && AT_OWN(r / 2) < width) out[AT_COLUMN * (long)OWN_LENGTH + AT_OWN(r / 2)] = sums[j][r];
  if (IS_OUTPUT) EACH(lower, 2) {
    OVER_ROW(total[lower], SUM);
    if (LANE % 4 || AT_OWN(lower) >= width) continue;
    if (WANTS_MOST) out_most[first_query + AT_OWN(lower)] = most[lower] == -INFINITY ? 0 : most[lower];
    if (WANTS_TOTAL) out_total[first_query + AT_OWN(lower)] = total[lower];
  }
}
