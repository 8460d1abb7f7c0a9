/* Hopper's wide matrix instruction, for floats of 32 and 16 bits. A group is two teams of four warps, and each
 * team computes 64 rows. The instruction reads both operands from local memory. */

#define TEAM_START (ITEM / (4 * WARP) * 64 * 128)
#define AWAIT(all_but)                                                                             \
  AWAIT_COPIES(all_but);                                                                           \
  PUBLISH_WRITES;                                                                                  \
  barrier(CLK_LOCAL_MEM_FENCE)

/* Of one of a stage's four steps. */
INLINE ulong describe_step(local const uchar *operand, bool inner_major, int step) {
  return describe(operand + step * (inner_major ? 32 : STEP * 128));
}

#if SIZE == 4
/* Floats pass through registers, four steps of the inner axis at a time, to be split. The instruction takes them
 * only in lines along that axis. A stage has the high parts, and then the low ones. */
#define SHARE(extent) (extent * DEPTH / 4 / GROUP)
#define EACH_FOUR(extent, inner_major)                                                             \
  _Pragma("unroll") for (int j = 0, outer = inner_major ? ITEM / 8 : ITEM % extent, inner = (inner_major ? ITEM % 8 : ITEM / extent) * 4; \
                         j < SHARE(extent); j++, outer += inner_major ? GROUP / 8 : 0, inner += inner_major ? 0 : GROUP / extent * 4)

INLINE float4 fetch_four(bool is_wide, global const float *from, long step, int count) {
  if (is_wide && count >= 4) return *(global const float4 *)from;
  float four[4];
  EACH(i, 4) four[i] = i < count ? from[i * step] : 0;
  return (float4)(four[0], four[1], four[2], four[3]);
}

#if WINDOWS
INLINE float4 fetch_four_left(const windows *w, int outer, int inner, int count) {
  if (A_INNER_MAJOR && A_ALIGNED) {
    global const float *from = find_left(w, outer, inner);
    return from && count > 0 ? *(global const float4 *)from : 0;
  }
  float four[4];
  EACH(i, 4) four[i] = i < count ? fetch_left(w, outer, inner + i) : 0;
  return (float4)(four[0], four[1], four[2], four[3]);
}
#define FOUR_LEFT(count) fetch_four_left(&seen, outer, next + inner, count)
#else
#define FOUR_LEFT(count) fetch_four(A_INNER_MAJOR && A_ALIGNED, a_start + outer * A_OUTER + (next + inner) * A_INNER, A_INNER, count)
#endif

#define FETCH_STAGE                                                                                \
  EACH_FOUR(ROWS, A_INNER_MAJOR) a_held[j] = FOUR_LEFT(outer < height ? depth - next - inner : 0); \
  EACH_FOUR(COLUMNS, B_INNER_MAJOR)                                                                \
    b_held[j] = fetch_four(B_INNER_MAJOR && B_ALIGNED, b_start + outer * B_OUTER + (next + inner) * B_INNER, B_INNER, \
                           outer < width ? depth - next - inner : 0);                              \
  next += DEPTH

INLINE void put_parts(local uchar *operand, int outer, int inner, float4 four) {
  local uchar *to = operand + swizzled(outer, inner * SIZE);
  const float4 high = HIGH_PART(four);
  *(local float4 *)to = high;
  *(local float4 *)(to + STAGE_BYTES) = LOW_PART(four, high);
}

#define PUT_STAGE(stage)                                                                           \
  EACH_FOUR(ROWS, A_INNER_MAJOR) put_parts(stage, outer, inner, a_held[j]);                        \
  EACH_FOUR(COLUMNS, B_INNER_MAJOR) put_parts(stage + BYTES(ROWS), outer, inner, b_held[j]);       \
  PUBLISH_WRITES
#endif

KERNEL matmul_hopper(PRODUCT_PARAMETERS) {
  HOPPER_MEMORY(memory);
  FIND_TILE((clc_count)get_group_id(0), 8);
  float sums[COLUMNS / 8][4] = {0};

#if SIZE == 4
  float4 a_held[SHARE(ROWS)], b_held[SHARE(COLUMNS)];
  float part_sums[COLUMNS / 8][4] = {0};
  int next = 0;
  FETCH_STAGE;
  PUT_STAGE(memory);
  FETCH_STAGE;
  _Pragma("unroll 1") for (int left = depth, at = 0; left > 0; left -= DEPTH) {
    barrier(CLK_LOCAL_MEM_FENCE);
    BEGIN_WIDE(part_sums);
    /* The small terms come first, where they lose the least. */
    EACH(term, 3) EACH(step, 4)
      MULTIPLY_WIDE(part_sums, term + step > 0, describe_step(memory + at + (term == 0) * STAGE_BYTES + TEAM_START, true, step), 0,
                    describe_step(memory + at + (term == 1) * STAGE_BYTES + BYTES(ROWS), true, step), 0);
    END_BATCH_OF_WIDE;
    at = 2 * STAGE_BYTES - at;
    PUT_STAGE(memory + at);
    FETCH_STAGE;
    AWAIT_WIDE(0);
    HOLD_WIDE(part_sums);
    EACH(j, COLUMNS / 8) EACH(r, 4) sums[j][r] += part_sums[j][r];
  }
#else
  /* One stage is being multiplied, and STAGES - 1 are on their way. */
  BEGIN_TO_BRING;
  _Pragma("unroll 1") for (int at = 0; at < (STAGES - 1) * STAGE_BYTES; at += STAGE_BYTES) {
    BRING(memory + at);
  }
  AWAIT(STAGES - 2);
  _Pragma("unroll 1") for (int left = depth, at = 0, used = (STAGES - 1) * STAGE_BYTES; left > 0; left -= DEPTH) {
    BEGIN_WIDE(sums);
    EACH(step, 4)
      MULTIPLY_WIDE(sums, true, describe_step(memory + at + TEAM_START, A_INNER_MAJOR, step), !A_INNER_MAJOR,
                    describe_step(memory + at + BYTES(ROWS), B_INNER_MAJOR, step), !B_INNER_MAJOR);
    END_BATCH_OF_WIDE;
    AWAIT_WIDE(1);
    AWAIT(STAGES - 3);
    IF_WHOLE(memory + used) BRING(memory + used);
    used = at;
    at = at < (STAGES - 1) * STAGE_BYTES ? at + STAGE_BYTES : 0;
  }
  AWAIT_WIDE(0);
  HOLD_WIDE(sums);
#endif
  barrier(CLK_LOCAL_MEM_FENCE);

  local float *const shared = (local float *)memory + ITEM / WARP * 16 * PITCH;
  _Pragma("unroll 1") for (int turn = 0; turn < COLUMNS / 32; turn++) {
    EACH(q, COLUMNS / 32) if (turn == q) put_sums(shared, sums + 4 * q);
    warp_barrier();
    _Pragma("unroll 1") for (int r = LANE / 8; r < 16; r += 4) {
      const int y = ITEM / WARP * 16 + r, x = turn * 32 + LANE % 8 * 4;
      local float *const own = shared + r * PITCH + LANE % 8 * 4;
      float4 four = *(local float4 *)own;
      FINISH(y, x, four, own);
    }
    warp_barrier();
  }
}
