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

void count_bin(ulong bin, ulong bins, local uint *table, global ulong *counts) {
  if (bin >= bins) return;
  if (bins <= TABLE)
    COUNT_ONE(table, bin);
  else
    add_count(counts + bin, 1);
}

KERNEL count_bins(global const IN *restrict in, global ulong *counts,
                  global const void *restrict any_edges, ulong n, ulong chunk, ulong bins) {
  BEGIN;
  local uint table[TABLE];
#if HAS_EDGES
  global const EDGE *edges = any_edges;
  EDGE low = edges[0], high = edges[bins];
  REAL scale = bins / (REAL)((GAP)high - (GAP)low);
#endif
  ulong start = get_group_id(0) * chunk;
  uint length = min(chunk, n - start), used = bins <= TABLE ? bins : 0;
  in += start;
  clear_table(table, used);
  TALLY(IN, in, length, count_bin(BIN(x), bins, table, counts));
  add_table(counts, table, used);
}
