/* What the kernels of the algorithms share. Each is compiled in one of three shapes:
 * - SERIAL, for CPUs: a work-item walks a long run alone, and there are no barriers;
 * - groups of GROUP work-items that work together through local memory, for any GPU;
 * - PTX: the same groups, with NVIDIA's warp instructions in place of most barriers. */

#define GROUP 256
#define LANES 32
#define WARPS (GROUP / LANES)

#define JOIN_(a, b) a##b
#define JOIN(a, b) JOIN_(a, b)

#define GROUPED __attribute__((reqd_work_group_size(GROUP, 1, 1)))

/* As get_global_id, which some drivers compute in 32 bits. */
ulong item(void) {
  return (ulong)get_group_id(0) * get_local_size(0) + get_local_id(0);
}

#if PTX

/* The value of the lane `by` places lower; a lane with none below it gets its own. */
uint shuffle_up(uint value, uint by) {
  __asm__ volatile("shfl.sync.up.b32 %0, %0, %1, 0, -1;" : "+r"(value) : "r"(by));
  return value;
}

uint shuffle_from(uint value, uint lane) {
  __asm__ volatile("shfl.sync.idx.b32 %0, %0, %1, 31, -1;" : "+r"(value) : "r"(lane));
  return value;
}

/* One bit for each lane whose vote is not 0. */
uint ballot(uint vote) {
  uint lanes;
  __asm__ volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, -1; }"
                   : "=r"(lanes)
                   : "r"(vote));
  return lanes;
}

void warp_barrier(void) {
  __asm__ volatile("bar.warp.sync -1;" ::: "memory");
}

#define GROUP_SUM_WORDS WARPS

/* The sum of the values of this work-item and those before it in the group. The scratch memory is
 * free again after the next barrier. */
uint group_sum(uint value, local uint *scratch) {
  uint lane = get_local_id(0) % LANES, warp = get_local_id(0) / LANES;
#pragma unroll
  for (uint by = 1; by < LANES; by *= 2) {
    uint lower = shuffle_up(value, by);
    if (lane >= by) value += lower;
  }
  if (lane == LANES - 1) scratch[warp] = value;
  barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
  for (uint w = 0; w < WARPS - 1; w++)
    if (w < warp) value += scratch[w];
  return value;
}

#elif !SERIAL

#define GROUP_SUM_WORDS (GROUP + GROUP / 16)

uint group_sum(uint value, local uint *scratch) {
  uint id = get_local_id(0);
  local uint *totals = scratch + GROUP;
  scratch[id] = value;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint i = id / 16 * 16; i < id; i++)
    value += scratch[i];
  if (id % 16 == 15) totals[id / 16] = value;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint i = 0; i < id / 16; i++)
    value += totals[i];
  return value;
}

#endif
