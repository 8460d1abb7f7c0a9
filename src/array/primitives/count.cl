/* Counts elements of IN into bins. With HAS_EDGES, bin i holds edges[i] <= x < edges[i + 1], the
 * last holds its right edge too, and other values are left out. Otherwise a value is its own bin.
 * GAP holds the difference of two edges, and REAL is a float type.
 *
 * A group counts a chunk into a table of its own if the bins fit in TABLE words. */

#if HAS_EDGES

/* Even spacing gives a guess, but the edges as they are rounded decide. */
ulong bin_of(EDGE x, global const EDGE *edges, uint bins, EDGE low, EDGE high, REAL scale) {
  if (!(x >= low && x <= high)) return bins;
  REAL scaled = ((GAP)x - (GAP)low) * scale;
  uint guess = min((uint)(int)(scaled < 0x1p30f ? scaled : 0), bins - 1);
  if (x >= edges[guess] && x < edges[guess + 1]) return guess;
  uint first = 0, last = bins - 1;
  while (first < last) {
    uint middle = last - (last - first) / 2;
    if (x >= edges[middle])
      first = middle;
    else
      last = middle - 1;
  }
  return first;
}

#define BIN(x) bin_of(x, edges, bins, low, high, scale)

#else
#define BIN(x) (ulong)(x)
#endif

#if SERIAL
#define STEP 1
#define TALLY(bin) table[bin]++
#define SYNC
#else
#define STEP GROUP
#define TALLY(bin) atomic_inc(&table[bin])
#define SYNC barrier(CLK_LOCAL_MEM_FENCE)
#endif

void tally(ulong bin, ulong bins, local uint *table, global ulong *counts) {
  if (bin >= bins) return;
  if (bins <= TABLE)
    TALLY(bin);
  else
    add_count(counts + bin, 1);
}

KERNEL count_bins(global const IN *restrict in, global ulong *counts,
                             global const void *restrict any_edges, ulong n, ulong chunk,
                             ulong bins) {
  BEGIN;
  local uint table[TABLE];
#if HAS_EDGES
  global const EDGE *edges = any_edges;
  EDGE low = edges[0], high = edges[bins];
  REAL scale = bins / (REAL)((GAP)high - (GAP)low);
#endif
  uint id = get_local_id(0), used = bins <= TABLE ? bins : 0;
  ulong start = get_group_id(0) * chunk;
  uint length = min(chunk, n - start), i = id;
  in += start;
  for (uint bin = id; bin < used; bin += STEP)
    table[bin] = 0;
  SYNC;
#if !SERIAL
  for (; i + 7 * STEP < length; i += 8 * STEP) {
    IN x[8];
#pragma unroll
    for (uint k = 0; k < 8; k++)
      x[k] = in[i + k * STEP];
#pragma unroll
    for (uint k = 0; k < 8; k++)
      tally(BIN(x[k]), bins, table, counts);
  }
#endif
  for (; i < length; i += STEP)
    tally(BIN(in[i]), bins, table, counts);
  SYNC;
  for (uint bin = id; bin < used; bin += STEP)
    if (table[bin]) add_count(counts + bin, table[bin]);
}
