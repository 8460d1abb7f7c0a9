/* NVIDIA's matrix instructions, for half, float and double. STAGES stretches of the operands are on
 * their way into local memory at a time. A warp computes DOWN by ACROSS blocks of 32 by 32, from one
 * of a stretch's SLICES, which is two steps of 32 bytes. It loads one step while it multiplies the other.
 *
 * Floats are multiplied as TF32, which has 11 bits. So each is split into a high and a low part, and
 * three products are summed. The instructions round towards zero, so steps are added up outside them.
 * The split turns a huge number into NaN, so results that are not finite are computed again. */

#define STEP (32 / SIZE)
#define DEPTH (2 * STEP * SLICES)
#define BYTES(extent) ((extent) * DEPTH * SIZE)
#define STAGE_BYTES BYTES(ROWS + COLUMNS)
#define LANE (ITEM % WARP)
#define SCALE 0x1p13f /* keeps the digits of a tiny float's low part */
#define PITCH 40      /* of the rows of sums in local memory */

/* What a lane holds of one step of a block: WORDS from each of four rows, which are 8 apart. */
#if SIZE == 8
#define WORD double
#define WORDS 1
#else
#define WORD uint
#define WORDS 2
#endif

/* The byte at which an element lies in a stage. The pieces of 16 bytes in a line are shuffled, so that
 * lanes which load together use different banks. */
INLINE uint place_of(bool inner_major, uint extent, uint outer, uint inner) {
  const uint length = (inner_major ? DEPTH : extent) * SIZE, line = inner_major ? outer : inner;
  const uint shuffle = (length > 64 ? line % 4 * 2 : line & 2) + line / 4 % 2;
  return line * length + ((inner_major ? inner : outer) * SIZE ^ shuffle * 16);
}

/* The place of the sum of two positions that have no bits in common. The second is a constant. */
INLINE uint moved(uint place, uint by) {
  return (place ^ (by & 0x70)) + (by & ~0x70);
}

/* Starts a copy of up to 16 bytes, or of one element. What is not copied is zeros. */
INLINE void copy(bool aligned, local uchar *to, global const IN *from, int bytes) {
  const uint address = (uint)(size_t)to;
  if (aligned)
    __asm__ volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16, %2;" ::"r"(address), "l"(from), "r"(bytes) : "memory");
  else if (SIZE == 2)
    *(local ushort *)to = bytes ? *(global const ushort *)from : 0;
  else
    __asm__ volatile("cp.async.ca.shared.global [%0], [%1], %3, %2;" ::"r"(address), "l"(from), "r"(bytes), "n"(GREATER(SIZE, 4)) : "memory");
}

/* `count` rows and `depth` steps are inside the operand. */
INLINE void bring(bool is_whole, bool inner_major, bool aligned, int extent, local uchar *stage, global const IN *from,
                  long outer_step, long inner_step, int count, int depth) {
  const int each = aligned ? 16 / SIZE : 1, line = (inner_major ? DEPTH : extent) / each;
  const int lines = GREATER(GROUP / line, 1), in_line = GREATER(line / GROUP, 1);
  const int along = ITEM % line * each, first = ITEM / line;
  const long near = aligned ? 1 : inner_major ? inner_step : outer_step, far = inner_major ? outer_step : inner_step;
  const int length = inner_major ? depth : count, all_lines = inner_major ? count : depth;
#define PLACE(x, y) place_of(inner_major, extent, inner_major ? y : x, inner_major ? x : y)
  from += along * near + first * far;
  _Pragma("unroll 8") for (int i = 0; i < extent * DEPTH / each / GROUP; i++) {
    const int step = i % in_line * GROUP * each, down = i / in_line * lines;
    const int inside = first + down < all_lines ? GREATER(LESSER(length - along - step, each), 0) : 0;
    copy(aligned, stage + moved(PLACE(along, first), PLACE(step, down)), from + step * near + down * far,
         (is_whole ? each : inside) * SIZE);
  }
}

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
#define LOAD_MATRICES(way, down, on)                                                               \
  __asm__ volatile("ldmatrix.sync.aligned.m8n8.x4" way ".shared.b16 {%0,%1,%2,%3}, [%4];"          \
                   : "=r"(to[0][0]), "=r"(to[is_left][!is_left]), "=r"(to[!is_left][is_left]), "=r"(to[1][1]) \
                   : "r"((uint)(size_t)AT(down, on, 16 * i, 0)) : "memory")
      EACH(i, 2) {
        WORD(*const to)[2] = words[block] + 2 * i;
        if (inner_major)
          LOAD_MATRICES("", down + LANE % 8, on);
        else
          LOAD_MATRICES(".trans", down, on + LANE % 8);
      }
      continue;
    }
#endif
    EACH(i, 4) EACH(j, WORDS) words[block][i][j] = *(local const WORD *)AT(LANE / 4, LANE % 4, 8 * i, 4 * j);
  }
}

/* 16 rows of the left operand by 8 columns of the right. */
INLINE void multiply_add(T sums[4], WORD a[2][WORDS], WORD b[WORDS]) {
#define MMA(form)                                                                                  \
  __asm__("mma.sync.aligned." form " {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"        \
          : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])                             \
          : "r"(a[0][0]), "r"(a[1][0]), "r"(a[0][1]), "r"(a[1][1]), "r"(b[0]), "r"(b[1]))
#if SIZE == 2
  MMA("m16n8k16.row.col.f32.f16.f16.f32");
#elif SIZE == 4
  MMA("m16n8k8.row.col.f32.tf32.tf32.f32");
#elif PTX >= 90
  __asm__("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
          : "+d"(sums[0]), "+d"(sums[1]), "+d"(sums[2]), "+d"(sums[3]) : "d"(a[0][0]), "d"(a[1][0]), "d"(b[0]));
#else
  EACH(i, 2)
    __asm__("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};"
            : "+d"(sums[2 * i]), "+d"(sums[2 * i + 1]) : "d"(a[i][0]), "d"(b[0]));
#endif
}

#if SIZE == 4
/* Veltkamp's split, of the number times SCALE. */
INLINE void split(uint high[4][2], uint low[4][2]) {
  EACH(i, 4) EACH(j, 2) {
    const float x = as_float(high[i][j]), top = fma(x, -0x1p13f * SCALE, x * ((0x1p13f + 1) * SCALE));
    high[i][j] = as_uint(top);
    low[i][j] = as_uint(fma(x, SCALE, -top));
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

/* Once a sum is NaN, it stays so. */
float plain_product(global const float *a, global const float *b, long a_step, long b_step, int depth) {
  float sum = 0;
  _Pragma("unroll 1") for (int i = 0; i < depth && sum == sum; i++)
    sum = fma(a[i * a_step], b[i * b_step], sum);
  return sum;
}
#else
INLINE void multiply(T sums[DOWN][ACROSS][2][4][4], WORD a[DOWN][4][WORDS], WORD b[ACROSS][4][WORDS]) {
  EACH(p, DOWN) EACH(i, 2) EACH(q, ACROSS) EACH(j, 4) multiply_add(sums[p][q][i][j], a[p] + 2 * i, b[q][j]);
}
#endif

KERNEL matmul_nvidia(PRODUCT_PARAMETERS) {
  /* A copy that straddles two rows of banks takes twice as long. */
  local T4 memory[GREATER(STAGES * STAGE_BYTES / sizeof(T4), GROUP / WARP * 16 * PITCH / 4)] __attribute__((aligned(128)));
  local uchar *const stages = (local uchar *)memory;
  FIND_TILE((clc_count)get_group_id(0), 8);
  const int warps_across = COLUMNS / 32 / ACROSS, warp = ITEM / WARP / SLICES, slice = ITEM / WARP % SLICES;
  const int row = warp / warps_across * 32 * DOWN, column = warp % warps_across * 32 * ACROSS;
  T sums[DOWN][ACROSS][2][4][4] = {0};
  WORD from_a[2][DOWN][4][WORDS], from_b[2][ACROSS][4][WORDS];
  global const IN *a_next = a_start, *b_next = b_start;
  int to_bring = depth;

#define BRING_BOTH(to, is_whole)                                                                   \
  bring(is_whole, A_INNER_MAJOR, A_ALIGNED, ROWS, to, a_next, A_OUTER, A_INNER, height, to_bring), \
  bring(is_whole, B_INNER_MAJOR, B_ALIGNED, COLUMNS, to + BYTES(ROWS), b_next, B_OUTER, B_INNER, width, to_bring)
  /* The copies without checks take time to compile, so they are only where they pay. */
#if A_ALIGNED && B_ALIGNED && SLICES == 1
#define IF_WHOLE(stage)                                                                            \
  if (to_bring >= DEPTH && height == ROWS && width == COLUMNS) BRING_BOTH(stage, true); else
#else
#define IF_WHOLE(stage)
#endif
#define BRING(stage)                                                                               \
  if (to_bring > 0) BRING_BOTH(stage, false);                                                      \
  a_next += DEPTH * A_INNER, b_next += DEPTH * B_INNER, to_bring -= DEPTH;                         \
  __asm__ volatile("cp.async.commit_group;" ::: "memory")
#define AWAIT(all_but)                                                                             \
  __asm__ volatile("cp.async.wait_group %0;" ::"n"(all_but) : "memory");                           \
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

  /* The sums pass through local memory, 16 rows of a block at a time. There the slices are added up,
   * and a loop can take them with one copy of the epilogue. */
  local T *const shared = (local T *)memory + warp * SLICES * 16 * PITCH;
  _Pragma("unroll 1") for (int turn = 0; turn < DOWN * ACROSS * 2; turn++) {
    EACH(p, DOWN) EACH(q, ACROSS) EACH(i, 2) if (turn == (p * ACROSS + q) * 2 + i) EACH(j, 4) EACH(r, 2)
      *(local JOIN(T, 2) *)(shared + (slice * 16 + r * 8 + LANE / 4) * PITCH + j * 8 + LANE % 4 * 2) =
          (JOIN(T, 2))(sums[p][q][i][j][2 * r], sums[p][q][i][j][2 * r + 1]);
    if (SLICES > 1) barrier(CLK_LOCAL_MEM_FENCE); else warp_barrier();
    _Pragma("unroll 1") for (int r = slice * 4 + LANE / 8; r < 16; r += 4 * SLICES) {
      const int y = row + turn / 2 / ACROSS * 32 + turn % 2 * 16 + r, x = column + turn / 2 % ACROSS * 32 + LANE % 8 * 4;
      local T *const own = shared + r * PITCH + LANE % 8 * 4;
      T4 four = *(local T4 *)own;
      EACH(other, SLICES - 1) four += *(local T4 *)(own + (other + 1) * 16 * PITCH);
#if SIZE == 4
      four *= 1 / (SCALE * SCALE);
      if (!(fabs(four.x) + fabs(four.y) + fabs(four.z) + fabs(four.w) < INFINITY) && y < height) {
        own[0] = four.x, own[1] = four.y, own[2] = four.z, own[3] = four.w;
        _Pragma("unroll 1") for (int c = 0; c < 4 && x + c < width; c++)
          if (!isfinite(own[c])) own[c] = plain_product(a_start + y * A_OUTER, b_start + (x + c) * B_OUTER, A_INNER, B_INNER, depth);
        four = (float4)(own[0], own[1], own[2], own[3]);
      }
#endif
      EPILOGUE(y, x, four);
    }
    if (SLICES > 1) barrier(CLK_LOCAL_MEM_FENCE); else warp_barrier();
  }
}
