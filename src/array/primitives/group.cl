/* What kernels whose work-items cooperate share. Each is compiled in one of three shapes:
 * - SERIAL: a work-item walks a long run alone, and there are no barriers;
 * - groups of 256 work-items that work together through local memory, for any GPU;
 * - PTX: the same groups, with NVIDIA's warp instructions in place of most barriers. */

#define SERIAL (GROUP == 1)
#define WARPS (GROUP / WARP)

#if PTX

#define GROUP_SUM_WORDS WARPS

/* The sum of the values of this work-item and those before it in the group. The scratch memory is
 * free again after the next barrier. */
uint group_sum(uint value, local uint *scratch) {
  uint lane = get_local_id(0) % WARP, warp = get_local_id(0) / WARP;
#pragma unroll
  for (uint by = 1; by < WARP; by *= 2) {
    uint lower = shuffle_up(value, by);
    if (lane >= by) value += lower;
  }
  if (lane == WARP - 1) scratch[warp] = value;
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
