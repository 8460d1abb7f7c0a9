/* The matrix instructions of a warp, for every float type. STAGES stretches of the operands are on their way into
 * local memory at a time. A warp computes DOWN by ACROSS blocks of 32 by 32, from one of a stretch's SLICES, which
 * is two steps. It loads one step while it multiplies the other. */

/* One step of `blocks` blocks. The instructions want the left operand's words in another order. */
INLINE void load(bool is_left, bool inner_major, int extent, local const uchar *stage, int outer, int inner, int step,
                 int blocks, WORD words[][4][WORDS]) {
#define AT(down, on, more_down, more_on)                                                           \
  (stage + moved(place_of(inner_major, extent, outer + (down), inner + (on)),                      \
                 place_of(inner_major, extent, 32 * block + (more_down), step * STEP + (more_on))))
  EACH(block, blocks) {
#if SIZE < 8
    if (inner_major || SIZE == 2) {
      const int down = (is_left ? LANE / 8 % 2 : LANE / 16) * 8, on = (is_left ? LANE / 16 : LANE / 8 % 2) * STEP / 2;
      EACH(i, 2) {
        WORD(*const to)[2] = words[block] + 2 * i;
        const uint4 four = inner_major ? load_matrices(false, AT(down + LANE % 8, on, 16 * i, 0))
                                       : load_matrices(true, AT(down, on + LANE % 8, 16 * i, 0));
        to[0][0] = four.x, to[is_left][!is_left] = four.y, to[!is_left][is_left] = four.z, to[1][1] = four.w;
      }
      continue;
    }
#endif
    EACH(i, 4) EACH(j, WORDS) words[block][i][j] = *(local const WORD *)AT(LANE / 4, LANE % 4, 8 * i, 4 * j);
  }
}

#if SIZE == 4
INLINE void split(uint high[4][2], uint low[4][2]) {
  EACH(i, 4) EACH(j, 2) {
    const float x = as_float(high[i][j]), top = HIGH_PART(x);
    high[i][j] = as_uint(top);
    low[i][j] = as_uint(LOW_PART(x, top));
  }
}

INLINE void multiply(T sums[DOWN][ACROSS][2][4][4], WORD a[DOWN][4][2], WORD b[ACROSS][4][2]) {
  WORD a_low[4][2], b_low[ACROSS][4][2];
  EACH(q, ACROSS) split(b[q], b_low[q]);
  EACH(p, DOWN) {
    split(a[p], a_low);
    EACH(q, ACROSS) {
      float part[2][4][4] = {0};
      EACH(term, 3) EACH(i, 2) EACH(j, 4)
        multiply_add(part[i][j], (term == 0 ? a_low : a[p]) + 2 * i, (term == 1 ? b_low : b)[q][j]);
      EACH(i, 2) EACH(j, 4) EACH(r, 4) sums[p][q][i][j][r] += part[i][j][r];
    }
  }
}
#else
INLINE void multiply(T sums[DOWN][ACROSS][2][4][4], WORD a[DOWN][4][WORDS], WORD b[ACROSS][4][WORDS]) {
  EACH(p, DOWN) EACH(i, 2) EACH(q, ACROSS) EACH(j, 4) multiply_add(sums[p][q][i][j], a[p] + 2 * i, b[q][j]);
}
#endif

KERNEL matmul_nvidia(PRODUCT_PARAMETERS) {
  /* A copy that straddles two rows of banks takes twice as long. */
  local T4 memory[GREATER(STAGES * STAGE_BYTES / sizeof(T4), GROUP / WARP * 16 * PITCH(32) / 4)] __attribute__((aligned(128)));
  local uchar *const stages = (local uchar *)memory;
  FIND_TILE((clc_count)get_group_id(0), 8);
  const int warps_across = COLUMNS / 32 / ACROSS, warp = ITEM / WARP / SLICES, slice = ITEM / WARP % SLICES;
  const int row = warp / warps_across * 32 * DOWN, column = warp % warps_across * 32 * ACROSS;
  T sums[DOWN][ACROSS][2][4][4] = {0};
  WORD from_a[2][DOWN][4][WORDS], from_b[2][ACROSS][4][WORDS];
  BEGIN_TO_BRING;

#define AWAIT(all_but)                                                                             \
  AWAIT_COPIES(all_but);                                                                           \
  barrier(CLK_LOCAL_MEM_FENCE)
#define LOAD_STEP(stage, step)                                                                     \
  load(true, A_INNER_MAJOR, ROWS, stage, row, slice * 2 * STEP, step, DOWN, from_a[step]);         \
  load(false, B_INNER_MAJOR, COLUMNS, stage + BYTES(ROWS), column, slice * 2 * STEP, step, ACROSS, from_b[step])

  _Pragma("unroll 1") for (int at = 0; at < STAGES * STAGE_BYTES; at += STAGE_BYTES) {
    BRING(stages + at);
  }
  AWAIT(STAGES - 1);
  LOAD_STEP(stages, 0);
  _Pragma("unroll 1") for (int left = depth, at = 0; left > 0; left -= DEPTH) {
    LOAD_STEP(stages + at, 1);
    multiply(sums, from_a[0], from_b[0]);
    AWAIT(STAGES - 2);
    const int used = at;
    at = at < (STAGES - 1) * STAGE_BYTES ? at + STAGE_BYTES : 0;
    /* Each order is the quicker one for its types. */
    if (SIZE == 8) { LOAD_STEP(stages + at, 0); }
    IF_WHOLE(stages + used) BRING(stages + used);
    if (SIZE != 8) { LOAD_STEP(stages + at, 0); }
    multiply(sums, from_a[1], from_b[1]);
  }
  AWAIT(0);

  /* The slices are added up on the way. */
  local T *const shared = (local T *)memory + warp * SLICES * 16 * PITCH(32);
  _Pragma("unroll 1") for (int turn = 0; turn < DOWN * ACROSS * 2; turn++) {
    EACH(p, DOWN) EACH(q, ACROSS) EACH(i, 2) if (turn == (p * ACROSS + q) * 2 + i) put_sums(shared + slice * 16 * PITCH(32), sums[p][q][i], 32);
    if (SLICES > 1) barrier(CLK_LOCAL_MEM_FENCE); else warp_barrier();
    _Pragma("unroll 1") for (int r = slice * 4 + LANE / 8; r < 16; r += 4 * SLICES) {
      const int y = row + turn / 2 / ACROSS * 32 + turn % 2 * 16 + r, x = column + turn / 2 % ACROSS * 32 + LANE % 8 * 4;
      local T *const own = shared + r * PITCH(32) + LANE % 8 * 4;
      T4 four = *(local T4 *)own;
      EACH(other, SLICES - 1) four += *(local T4 *)(own + (other + 1) * 16 * PITCH(32));
#if SIZE == 4
      four *= 1 / (SCALE * SCALE);
      if (!(fabs(four.x) + fabs(four.y) + fabs(four.z) + fabs(four.w) < INFINITY)) {
        own[0] = four.x, own[1] = four.y, own[2] = four.z, own[3] = four.w;
        _Pragma("unroll 1") for (int c = 0; c < 4; c++) COMPUTE_AGAIN(y, x + c, own[c])
        four = (float4)(own[0], own[1], own[2], own[3]);
      }
#endif
      EPILOGUE(y, x, four);
    }
    if (SLICES > 1) barrier(CLK_LOCAL_MEM_FENCE); else warp_barrier();
  }
}
