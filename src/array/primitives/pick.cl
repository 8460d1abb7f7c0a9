/* Packs together the elements that a mask picks or, with INDICES, their places from 1.
 * pick_count counts the picks in each chunk of CHUNK elements, a scan sums those, and
 * pick_pack writes each chunk's picks after those of the chunks before it. */

#if INDICES
#define PICK(i) ((i) + 1)
#else
#define PICK(i) in[i]
#endif

#if SERIAL

#if COUNTS
KERNEL pick_count(global const uchar *restrict mask, global ulong *restrict counts, ulong n) {
  BEGIN;
  ulong start = get_group_id(0) * CHUNK, end = min(n, start + CHUNK);
  uint count = 0;
  for (ulong i = start; i < end; i++)
    count += mask[i] != 0;
  counts[get_group_id(0)] = count;
}
#else
KERNEL pick_pack(global const uchar *restrict mask, global const BITS *restrict in,
                 global BITS *restrict out, global const ulong *restrict sums, ulong n) {
  BEGIN;
  ulong chunk = get_group_id(0), to = chunk ? sums[chunk - 1] : 0, end = sums[chunk];
  /* Writing every element, and moving on only after a pick, leaves no branch to mispredict. */
  for (ulong i = chunk * CHUNK; to < end; i++) {
    out[to] = PICK(i);
    to += mask[i] != 0;
  }
}
#endif

#else

/* One bit for each of this work-item's 16 elements. */
uint picks_of(global const uchar *mask, ulong n) {
  ulong start = GLOBAL_ITEM * 16;
  uint picks = 0;
  if (start + 16 <= n) {
    uchar16 bytes = *(global const uchar16 *)(mask + start);
    uchar8 weights = (uchar8)(1, 2, 4, 8, 16, 32, 64, 128);
    uint4 words = as_uint4(as_uchar16(bytes != (uchar16)0) & (uchar16)(weights, weights));
    uint2 sums = (words.even | words.odd) * 0x01010101u >> 24;
    return sums.x | sums.y << 8;
  }
  for (ulong i = start; i < n; i++)
    picks |= (mask[i] != 0) << (i - start);
  return picks;
}

#if COUNTS
KERNEL pick_count(global const uchar *restrict mask, global ulong *restrict counts, ulong n) {
  local uint scratch[GROUP_SUM_WORDS];
  uint count = group_sum(popcount(picks_of(mask, n)), scratch);
  if (get_local_id(0) == GROUP - 1) counts[get_group_id(0)] = count;
}
#else
KERNEL pick_pack(global const uchar *restrict mask, global const BITS *restrict in,
                 global BITS *restrict out, global const ulong *restrict sums, ulong n) {
  local uint scratch[GROUP_SUM_WORDS];
  local ushort places[CHUNK];
  ulong chunk = get_group_id(0), first = chunk ? sums[chunk - 1] : 0;
  uint id = get_local_id(0), count = sums[chunk] - first, picks = picks_of(mask, n);
  uint to = group_sum(popcount(picks), scratch) - popcount(picks);
#pragma unroll
  for (uint k = 0; k < 16; k++)
    if (picks >> k & 1) places[to++] = id * 16 + k;
  barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll 4
  for (uint i = id; i < count; i += GROUP)
    out[first + i] = PICK(chunk * CHUNK + places[i]);
}
#endif

#endif
