/* The warp instructions of src/array/codegen/prelude.cl that matrix kernels use, on sub-groups of 32.
 * The rest of that file is not called. */
#define reqd_work_group_size(x, y, z) reqd_work_group_size(x, y, z), intel_reqd_sub_group_size(WARP)
#define __asm__
#define volatile(...)

INLINE uint shuffle_from(uint value, uint lane) {
  return intel_sub_group_shuffle(value, lane % WARP);
}

INLINE void warp_barrier(void) {
  sub_group_barrier(CLK_LOCAL_MEM_FENCE);
}

