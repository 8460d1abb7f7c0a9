/* A group counts the elements of a chunk into a table of bins in local memory. It follows group.cl. */

#if SERIAL
#define COUNT_ONE(table, bin) (table)[bin]++
#define TALLY_BARRIER
#else
#define COUNT_ONE(table, bin) atomic_inc(&(table)[bin])
#define TALLY_BARRIER barrier(CLK_LOCAL_MEM_FENCE)
#endif

/* Runs `statement` with each of `length` elements as `x`, between barriers. In a group, a work-item
 * loads eight before it counts any, so that their loads overlap. */
#define TALLY(TYPE, in, length, statement)                                                         \
  do {                                                                                             \
    uint i = get_local_id(0);                                                                      \
    TALLY_BARRIER;                                                                                 \
    for (; !SERIAL && i + 7 * GROUP < length; i += 8 * GROUP) {                                    \
      TYPE loaded[8];                                                                              \
      _Pragma("unroll") for (uint k = 0; k < 8; k++) loaded[k] = in[i + k * GROUP];                \
      _Pragma("unroll") for (uint k = 0; k < 8; k++) {                                             \
        const TYPE x = loaded[k];                                                                  \
        statement;                                                                                 \
      }                                                                                            \
    }                                                                                              \
    for (; i < length; i += GROUP) {                                                               \
      const TYPE x = in[i];                                                                        \
      statement;                                                                                   \
    }                                                                                              \
    TALLY_BARRIER;                                                                                 \
  } while (0)

/* 64-bit atomics are optional in OpenCL, so the carry is passed on by hand. */
INLINE void add_count(global ulong *count, uint amount) {
  volatile global uint *halves = (volatile global uint *)count;
  if (atomic_add(halves, amount) + amount < amount) atomic_inc(halves + 1);
}

INLINE void clear_table(local uint *table, uint bins) {
  for (uint bin = get_local_id(0); bin < bins; bin += GROUP)
    table[bin] = 0;
}

INLINE void add_table(global ulong *counts, local const uint *table, uint bins) {
  for (uint bin = get_local_id(0); bin < bins; bin += GROUP)
    if (table[bin]) add_count(counts + bin, table[bin]);
}
