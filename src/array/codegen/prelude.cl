/* What every kernel of the arrays begins with. Before it come
 *   GROUP        the size of a group. It is lowered until the driver can run the kernel, with the
 *                same arguments; see clc_fallback in eval/kernels.h
 *   CPU_SHAPED   whether a work-item walks a long run alone, with no barriers
 *   PTX          NVIDIA's compute capability, as 90, where its instructions may be used; else 0
 *   KERNEL       begins a kernel that runs in groups of GROUP */

/* As get_global_id, which some drivers compute in 32 bits. */
#define GLOBAL_ITEM ((ulong)get_group_id(0) * get_local_size(0) + get_local_id(0))

#if CPU_SHAPED
#define ITEM 0
#else
#define ITEM ((int)get_local_id(0))
#endif

/* The first statement of a kernel that may run in groups of one. PoCL 7 puts barriers into the loops
 * that all work-items take alike, and then runs some of them twice. After this it finds none. */
#define BEGIN if (GROUP == 1 && get_local_id(0)) return

/* A processor's own prefetching stops at the end of each page. */
#if CPU_SHAPED && (defined __x86_64__ || defined __aarch64__)
#define PREFETCH(from) __builtin_prefetch((const void *)((size_t)(from) + 4096))
#else
#define PREFETCH(from) (void)0
#endif

#define WARP 32

#if PTX
/* The value of the lane `by` places lower; a lane with none below it gets its own. */
INLINE uint shuffle_up(uint value, uint by) {
  __asm__ volatile("shfl.sync.up.b32 %0, %0, %1, 0, -1;" : "+r"(value) : "r"(by));
  return value;
}

INLINE uint shuffle_from(uint value, uint lane) {
  __asm__ volatile("shfl.sync.idx.b32 %0, %0, %1, 31, -1;" : "+r"(value) : "r"(lane));
  return value;
}

/* One bit for each lane whose vote is not 0. */
INLINE uint ballot(uint vote) {
  uint lanes;
  __asm__ volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, -1; }"
                   : "=r"(lanes)
                   : "r"(vote));
  return lanes;
}

INLINE void warp_barrier(void) {
  __asm__ volatile("bar.warp.sync -1;" ::: "memory");
}

/* Whether this is the last of `count` groups to get here. It then sees what the others have
 * written, and the ticket is 0 again. `seen` is a uint of local memory. */
INLINE bool is_last_group(volatile global uint *ticket, uint count, local uint *seen) {
  __asm__ volatile("membar.gl;" ::: "memory");
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  if (ITEM == 0) {
    *seen = atomic_inc(ticket);
    if (*seen == count - 1) *ticket = 0;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  __asm__ volatile("membar.gl;" ::: "memory");
  return *seen == count - 1;
}
#endif
