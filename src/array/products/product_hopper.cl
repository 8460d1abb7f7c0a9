/* Hopper's wide matrix instruction, for floats of 32 and 16 bits. A group is two teams of four warps, and each
 * team computes 64 rows. The instruction reads both operands from local memory. */

#define TEAM_START (ITEM / (4 * WARP) * 64 * 128)

/* Of one of a stage's four steps. */
INLINE ulong describe_step(local const uchar *operand, bool inner_major, int step) {
  return describe(operand) + step * (inner_major ? 32 : STEP * 128) / 16;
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
INLINE float4 fetch_four_left(const windows *w, point window, int outer, int inner, int count) {
  if (HAS_OWN_WINDOWS) {
    const point element = find_element(w, inner);
    return is_inside(w, window.at, element.at) & count > 0 ? *(global const float4 *)address_of(w, window, element) : 0;
  }
  float four[4];
  EACH(i, 4) four[i] = i < count ? fetch_left(w, outer, inner + i) : 0;
  return (float4)(four[0], four[1], four[2], four[3]);
}
#define FOUR_LEFT(count) fetch_four_left(&seen, own_windows[j], outer, next + inner, count)
#else
#define FOUR_LEFT(count) fetch_four(A_INNER_MAJOR && A_ALIGNED, a_start + outer * A_OUTER + (next + inner) * A_INNER, A_INNER, count)
#endif

#define FETCH_BOTH(is_whole)                                                                       \
  EACH_FOUR(ROWS, A_INNER_MAJOR) a_held[j] = FOUR_LEFT(is_whole ? 4 : outer < height ? depth - next - inner : 0); \
  EACH_FOUR(COLUMNS, B_INNER_MAJOR)                                                                \
    b_held[j] = fetch_four(B_INNER_MAJOR && B_ALIGNED, b_start + outer * B_OUTER + (next + inner) * B_INNER, B_INNER, \
                           is_whole ? 4 : outer < width ? depth - next - inner : 0)
#define FETCH_STAGE                                                                                \
  if (depth - next >= DEPTH && height == ROWS && width == COLUMNS) { FETCH_BOTH(true); } else { FETCH_BOTH(false); } \
  next += DEPTH

INLINE void put_parts(local uchar *operand, int outer, int inner, float4 four) {
  local uchar *to = operand + swizzled(outer, inner * SIZE);
  const float4 high = HIGH_PART(four);
  *(local float4 *)to = high;
  *(local float4 *)(to + STAGE_BYTES) = LOW_PART(four, high);
}

#define ADVANCE_TO(stage)                                                                          \
  EACH_FOUR(ROWS, A_INNER_MAJOR) put_parts(stage, outer, inner, a_held[j]);                        \
  EACH_FOUR(COLUMNS, B_INNER_MAJOR) put_parts(stage + BYTES(ROWS), outer, inner, b_held[j]);       \
  PUBLISH_WRITES;                                                                                  \
  FETCH_STAGE
#else
/* Whether a stage is still being multiplied when the next begins. Narrower tiles have a second group for that. */
#define OVERLAPS (COLUMNS == 256)
#define AHEAD (STAGES - 1 - OVERLAPS)
#define NEXT(at) (at < (STAGES - 1) * STAGE_BYTES ? at + STAGE_BYTES : 0)
#endif

/* The loops test at their end. If a path went around one, the assembler would wait after every instruction. */
KERNEL matmul_hopper(PRODUCT_PARAMETERS) {
  HOPPER_MEMORY(memory);
  FIND_TILE((clc_count)get_group_id(0), 8);
  float sums[COLUMNS / 8][4] = {0};
  int to_multiply = depth, at = 0;

#if SIZE == 4
  float4 a_held[SHARE(ROWS)], b_held[SHARE(COLUMNS)];
  float part_sums[COLUMNS / 8][4] = {0};
  int next = 0;
  FIND_OWN_WINDOWS;
  FETCH_STAGE;
  ADVANCE_TO(memory);
  _Pragma("unroll 1") do {
    /* One team splits while the other multiplies. */
    local uchar *const other = memory + 2 * STAGE_BYTES - at;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (TEAM_START) { ADVANCE_TO(other); }
    BEGIN_WIDE(part_sums);
    /* The small terms come first, where they lose the least. */
    EACH(term, 3) EACH(step, 4)
      MULTIPLY_WIDE(part_sums, term + step > 0, describe_step(memory + at + (term == 0) * STAGE_BYTES + TEAM_START, true, step), 0,
                    describe_step(memory + at + (term == 1) * STAGE_BYTES + BYTES(ROWS), true, step), 0);
    END_BATCH_OF_WIDE;
    if (!TEAM_START) { ADVANCE_TO(other); }
    at = 2 * STAGE_BYTES - at;
    AWAIT_WIDE(0);
    HOLD_WIDE(part_sums);
    EACH(j, COLUMNS / 8) EACH(r, 4) sums[j][r] += part_sums[j][r];
  } while ((to_multiply -= DEPTH) > 0);
#else
  BEGIN_TO_BRING;
  int unused = 0;
  _Pragma("unroll 1") for (; unused < AHEAD * STAGE_BYTES; unused += STAGE_BYTES) {
    BRING(memory + unused);
  }
  _Pragma("unroll 1") do {
    AWAIT_COPIES(AHEAD - 1);
    PUBLISH_WRITES;
    barrier(CLK_LOCAL_MEM_FENCE);
    BEGIN_WIDE(sums);
    EACH(step, 4)
      MULTIPLY_WIDE(sums, true, describe_step(memory + at + TEAM_START, A_INNER_MAJOR, step), !A_INNER_MAJOR,
                    describe_step(memory + at + BYTES(ROWS), B_INNER_MAJOR, step), !B_INNER_MAJOR);
    END_BATCH_OF_WIDE;
    IF_WHOLE(memory + unused) BRING(memory + unused);
    AWAIT_WIDE(OVERLAPS);
    at = NEXT(at), unused = NEXT(unused);
  } while ((to_multiply -= DEPTH) > 0);
  AWAIT_WIDE(0);
  HOLD_WIDE(sums);
#endif
  barrier(CLK_LOCAL_MEM_FENCE);

  const int first_y = ITEM / WARP * 16;
  local float *const tile = (local float *)memory;
#if SIZE == 4
  float magnitude = 0;
  EACH(j, COLUMNS / 8) EACH(r, 4) magnitude += fabs(sums[j][r] *= 1 / (SCALE * SCALE));
#endif
  put_sums(tile + first_y * PITCH(COLUMNS), sums, COLUMNS);
#if SIZE == 4
  _Pragma("unroll 1") for (int own = 0; !(magnitude < INFINITY) && own < COLUMNS / 2; own++) {
    const int y = first_y + SUM_ROW(own / 2 % 2), x = SUM_COLUMN(own / 4) + own % 2;
    COMPUTE_AGAIN(y, x, tile[y * PITCH(COLUMNS) + x])
  }
#endif
  warp_barrier();
  _Pragma("unroll 1") for (int turn = 0; turn < COLUMNS / 32; turn++) {
    const int y = first_y + turn / (COLUMNS / 64) * 8 + LANE / 16, x = turn % (COLUMNS / 64) * 64 + LANE % 16 * 4;
    if (y >= height || x >= width) continue;
    float4 results[4];
    EACH(i, 4) results[i] = *(local float4 *)(tile + LESSER(y + 2 * i, height - 1) * PITCH(COLUMNS) + x);
    epilogue_of_rows(left + x, first_z + y, 2, first_z + height - 1, results EPILOGUE_ARGUMENTS);
  }
}
