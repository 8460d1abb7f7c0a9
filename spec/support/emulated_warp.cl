/* The warp instructions of src/array/codegen/prelude.cl, on sub-groups of 32. Any other instruction
 * that is written out gives no result, and is dropped. */
#define reqd_work_group_size(x, y, z) reqd_work_group_size(x, y, z), intel_reqd_sub_group_size(WARP)
#define __asm__
#define volatile(...)

INLINE uint shuffle_from(uint value, uint lane) {
  return intel_sub_group_shuffle(value, lane % WARP);
}

INLINE uint shuffle_up(uint value, uint by) {
  const uint lane = get_sub_group_local_id();
  return shuffle_from(value, lane < by ? lane : lane - by);
}

INLINE uint ballot(uint vote) {
  return sub_group_reduce_add(vote ? 1u << get_sub_group_local_id() : 0);
}

INLINE void warp_barrier(void) {
  sub_group_barrier(CLK_LOCAL_MEM_FENCE);
}

