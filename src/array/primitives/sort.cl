/* Stable sorts of the rows of [rows][n]. Elements move as unsigned words of type BITS, and are
 * ordered by key(). With INDICES, each one's first place in its row, from 1, moves with it.
 *
 * Long rows get a radix sort, a byte at a time from the lowest. A row is cut into chunks.
 * sort_count fills counts[row][digit][chunk], the host scans each row of those, and sort_move then
 * knows where every chunk's elements of every digit go. The first pass has no indices to read,
 * and the last of argsort no elements to write. */

#define DIGITS 256

uint digit_of(BITS x, uint shift) {
  return (key(x) >> shift) & (DIGITS - 1);
}

#if SHORT_ROWS

/* Each element counts those that belong before it. */
KERNEL sort_ranks(global const BITS *restrict in, global BITS *restrict out,
                  global long *restrict indices, ulong count, uint n, int writes,
                  int writes_indices) {
  BEGIN;
  ulong id = GLOBAL_ITEM;
  if (id >= count) return;
  uint place = id % n, rank = 0;
  ulong row = id - place;
  BITS x = in[id], mine = key(x);
  for (uint i = 0; i < n; i++) {
    BITS other = key(in[row + i]);
    rank += (other < mine) | ((other == mine) & (i < place));
  }
  if (writes) out[row + rank] = x;
  if (writes_indices) indices[row + rank] = place + 1;
}

#else

typedef struct {
  ulong row;        /* where it starts */
  ulong start, end; /* in the row */
  ulong counts;     /* where the count of its digit 0 is */
  ulong chunks;     /* the step from there to the next digit */
  bool is_first;
} piece;

piece find_piece(ulong n, ulong chunk) {
  piece p;
  p.chunks = (n + chunk - 1) / chunk;
  ulong row = get_group_id(0) / p.chunks, place = get_group_id(0) % p.chunks;
  p.row = row * n;
  p.start = place * chunk;
  p.end = min(n, p.start + chunk);
  p.counts = row * DIGITS * p.chunks + place;
  p.is_first = place == 0;
  return p;
}

/* Where in the row the piece's first element of this digit goes. */
ulong first_place(piece p, global const ulong *sums, uint digit) {
  return digit == 0 && p.is_first ? 0 : sums[p.counts + digit * p.chunks - 1];
}

#if SERIAL

KERNEL sort_count(global const BITS *restrict in, global ulong *restrict counts, ulong n,
                  ulong chunk, uint shift) {
  BEGIN;
  piece p = find_piece(n, chunk);
  /* Two tables, so that a run of one digit does not wait on one counter. */
  uint even[DIGITS] = {0}, odd[DIGITS] = {0};
  in += p.row;
  ulong i = p.start;
  for (; i + 2 <= p.end; i += 2) {
    even[digit_of(in[i], shift)]++;
    odd[digit_of(in[i + 1], shift)]++;
  }
  if (i < p.end) even[digit_of(in[i], shift)]++;
  for (uint digit = 0; digit < DIGITS; digit++)
    counts[p.counts + digit * p.chunks] = even[digit] + odd[digit];
}

KERNEL sort_move(global const BITS *restrict in, global BITS *restrict out,
                 global const long *restrict indices_in, global long *restrict indices_out,
                 global const ulong *restrict sums, ulong n, ulong chunk, uint shift, int writes) {
  BEGIN;
  piece p = find_piece(n, chunk);
  ulong next[DIGITS];
  for (uint digit = 0; digit < DIGITS; digit++)
    next[digit] = p.row + first_place(p, sums, digit);
#if HELD
  /* Single writes to so many places miss the cache, so each digit's elements leave in batches. */
  BITS held[DIGITS][HELD];
  uint counts[DIGITS] = {0};
  for (ulong i = p.row + p.start; i < p.row + p.end; i++) {
    BITS x = in[i];
    uint digit = digit_of(x, shift), count = counts[digit];
    held[digit][count] = x;
    counts[digit] = (count + 1) % HELD;
    if (count < HELD - 1) continue;
#pragma unroll
    for (uint k = 0; k < HELD / 16; k++)
      vstore16(vload16(k, held[digit]), k, out + next[digit]);
    next[digit] += HELD;
  }
  for (uint digit = 0; digit < DIGITS; digit++)
    for (uint k = 0; k < counts[digit]; k++)
      out[next[digit] + k] = held[digit][k];
#else
  for (ulong i = p.start; i < p.end; i++) {
    BITS x = in[p.row + i];
    ulong to = next[digit_of(x, shift)]++;
    if (!INDICES || writes) out[to] = x;
    if (INDICES) indices_out[to] = shift ? indices_in[p.row + i] : i + 1;
  }
#endif
}

#else

/* The larger tiles of NVIDIA leave no local memory for the votes that stand in for its warps. */
#if !PTX && ITEMS > 8
#undef ITEMS
#define ITEMS 4
#endif
#define TILE (GROUP * ITEMS)

KERNEL sort_count(global const BITS *restrict in, global ulong *restrict counts, ulong n,
                  ulong chunk, uint shift) {
  local uint table[DIGITS];
  uint id = get_local_id(0);
  piece p = find_piece(n, chunk);
  uint length = p.end - p.start;
  in += p.row + p.start;
  table[id] = 0;
  TALLY(BITS, in, length, COUNT_ONE(table, digit_of(x, shift)));
  counts[p.counts + id * p.chunks] = table[id];
}

/* count_in_warp gives how many elements with this digit the warp has met before this one. All
 * work-items call it at once. */
#if PTX

#define UNROLL _Pragma("unroll")
#define VOTING_WARPS 1 /* unused */

uint count_in_warp(uint digit, local uint *met, local uint *votes) {
  uint peers = ~0u, below = (1u << get_local_id(0) % WARP) - 1;
#pragma unroll
  for (uint bit = 1; bit < DIGITS; bit *= 2) {
    uint set = ballot(digit & bit);
    peers &= digit & bit ? set : ~set;
  }
  uint before = met[digit];
  warp_barrier();
  if (!(peers & below)) met[digit] = before + popcount(peers);
  warp_barrier();
  return before + popcount(peers & below);
}

#else

#define UNROLL
#define VOTING_WARPS WARPS

uint count_in_warp(uint digit, local uint *met, local uint *votes) {
  uint mine = 1u << get_local_id(0) % WARP, below = mine - 1;
  atomic_or(&votes[digit], mine);
  barrier(CLK_LOCAL_MEM_FENCE);
  uint peers = votes[digit], before = met[digit];
  barrier(CLK_LOCAL_MEM_FENCE);
  if (!(peers & below)) {
    met[digit] = before + popcount(peers);
    votes[digit] = 0;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  return before + popcount(peers & below);
}

#endif

/* A tile is sorted by its digit in local memory first, so that it leaves in runs. Work-item d
 * keeps the count and the next place of digit d. */
KERNEL sort_move(global const BITS *restrict in, global BITS *restrict out,
                 global const long *restrict indices_in, global long *restrict indices_out,
                 global const ulong *restrict sums, ulong n, ulong chunk, uint shift, int writes) {
  local uint met[WARPS][DIGITS], votes[VOTING_WARPS][DIGITS], scratch[GROUP_SUM_WORDS];
  local ulong bases[DIGITS];
  local BITS sorted[TILE];
  local ushort origins[INDICES ? TILE : 1];
  uint id = get_local_id(0), warp = id / WARP, first = warp * WARP * ITEMS + id % WARP;
  piece p = find_piece(n, chunk);
  ulong next = p.row + first_place(p, sums, id);
  for (uint w = 0; w < VOTING_WARPS; w++)
    votes[w][id] = 0;

  for (ulong start = p.start; start < p.end; start += TILE) {
    uint length = min((ulong)TILE, p.end - start);
    global const BITS *tile = in + p.row + start;
    BITS x[ITEMS];
    uint ranks[ITEMS];
    /* Padding has every bit of its key set, so it ends up last in the tile. */
    BITS padding = key(0) ? ~SIGN : (BITS)-1;
    UNROLL for (uint k = 0; k < ITEMS; k++) {
      x[k] = first + k * WARP < length ? tile[first + k * WARP] : padding;
    }
#if PTX && INDICES
    /* They are read in sorted order, which is slow from beyond the cache. */
    for (uint i = id * 16; shift && i < length; i += GROUP * 16)
      __asm__ volatile("prefetch.global.L2 [%0];" ::"l"(indices_in + p.row + start + i));
#endif
    UNROLL for (uint w = 0; w < WARPS; w++) met[w][id] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL for (uint k = 0; k < ITEMS; k++) {
      ranks[k] = count_in_warp(digit_of(x[k], shift), met[warp], votes[warp % VOTING_WARPS]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    uint count = 0;
    UNROLL for (uint w = 0; w < WARPS; w++) count += met[w][id];
    uint place = group_sum(count, scratch) - count;
    bases[id] = next - place;
    next += count;
    UNROLL for (uint w = 0; w < WARPS; w++) {
      uint in_warp = met[w][id];
      met[w][id] = place;
      place += in_warp;
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    UNROLL for (uint k = 0; k < ITEMS; k++) {
      uint to = met[warp][digit_of(x[k], shift)] + ranks[k];
      sorted[to] = x[k];
      if (INDICES) origins[to] = first + k * WARP;
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    UNROLL for (uint k = 0; k < ITEMS; k++) {
      uint i = id + k * GROUP;
      if (i < length) {
        BITS element = sorted[i];
        ulong to = bases[digit_of(element, shift)] + i;
        if (!INDICES || writes) out[to] = element;
        if (INDICES) {
          ulong from = start + origins[i];
          indices_out[to] = shift ? indices_in[p.row + from] : from + 1;
        }
      }
    }
  }
}

#endif
#endif
