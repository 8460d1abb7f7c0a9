/* Selection by digits; see select.c. A row's state has the bits of the key from `top` up, which are
 * known by now, and the rank that is wanted among the elements that have those. */

#define WIDTH (8 * (int)sizeof(BITS))

typedef struct {
  ulong known, rank;
} state;

/* Counts the next digit of the elements that are still in question. */
KERNEL select_count(global const BITS *restrict in, global ulong *counts,
                    global const state *restrict states, ulong n, ulong chunk, int top, int shift) {
  BEGIN;
  local uint table[DIGITS];
  const ulong chunks = (n + chunk - 1) / chunk, row = get_group_id(0) / chunks;
  const ulong start = (get_group_id(0) - row * chunks) * chunk;
  const uint length = min(chunk, n - start);
  const BITS high = top == WIDTH ? 0 : (BITS)((ulong)-1 << top);
  const BITS known = top == WIDTH ? 0 : states[row].known;
  in += row * n + start;
  clear_table(table, DIGITS);
  TALLY(BITS, in, length, {
    const BITS own = key(x);
    if ((own & high) == known) COUNT_ONE(table, (BITS)(own & ~high) >> shift);
  });
  add_table(counts + row * DIGITS, table, DIGITS);
}

/* Finds the digit that holds the rank, and clears the counts. Each work-item has a run of them. */
KERNEL select_narrow(global ulong *counts, global state *states, global BITS *out, ulong rank,
                     int top, int shift) {
  BEGIN;
  local ulong totals[GROUP];
  const uint id = get_local_id(0), row = get_group_id(0), first = id * (DIGITS / GROUP);
  const ulong known = top == WIDTH ? 0 : states[row].known;
  ulong before = 0;
  if (top < WIDTH) rank = states[row].rank;
  counts += (ulong)row * DIGITS + first;
#if !SERIAL
  ulong total = 0;
  for (uint k = 0; k < DIGITS / GROUP; k++)
    total += counts[k];
  totals[id] = total;
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  for (uint other = 0; other < id; other++)
    before += totals[other];
#endif
  for (uint k = 0; k < DIGITS / GROUP; k++) {
    const ulong count = counts[k];
    if (rank >= before && rank < before + count) {
      const state next = {known | (ulong)(first + k) << shift, rank - before};
      states[row] = next;
      if (!shift) out[row] = with_key(next.known);
    }
    before += count;
    counts[k] = 0;
  }
}
