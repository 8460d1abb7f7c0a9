/* Scans of rows in one pass, for NVIDIA, where a running group may wait for an earlier one.
 *
 * A group scans a tile, publishes its total, and looks back for the nearest tile whose prefix is
 * known. It folds the totals after that one in from left to right, which gives the same bits
 * whichever tile it met. Tiles are handed out by a counter, so none waits for one not yet started.
 *
 * `board` starts as zeros: the counter, then four words for each tile. A word holds a state and 32
 * bits of a running result, so that no fence is needed between the two. */

#define TILE (GROUP * QUADS * 4)
#define WINDOW 256 /* tiles that a group looks back over */

enum { NOTHING, TOTAL, PREFIX };

#define WORDS ((sizeof(running) + 3) / 4)
typedef union {
  running value;
  uint words[WORDS];
} running_bits;

void publish(volatile global ulong *slot, uint state, running value) {
  running_bits b = {.value = value};
#pragma unroll
  for (uint i = 0; i < WORDS; i++)
    slot[i] = upsample(state, b.words[i]);
}

uint peek(volatile global ulong *slot, running *value) {
  running_bits b;
  uint state = 0;
#pragma unroll
  for (uint i = 0; i < WORDS; i++) {
    ulong word = slot[i];
    b.words[i] = word;
    state = i == 0 || state == word >> 32 ? word >> 32 : NOTHING;
  }
  *value = b.value;
  return state;
}

/* Takes a tile's total into a prefix. It leaves what was lost to pile up, which keeps the chain
 * from one tile to the next as short as one addition. */
running follow(running before, T total) {
#if COMPENSATED
  T sum = before.value + total, share = sum - before.value;
  T lost = (before.value - (sum - share)) + (total - share);
  running result = {sum, before.lost + (lost == lost && lost != 0 ? lost : -0.0f)};
  return result;
#else
  return extend(before, total);
#endif
}

#if PTX

typedef union {
  T value;
  uint halves[2];
} bits;

#define WIDE (sizeof(T) == 8)

T lane_below(T value, uint by) {
  bits b = {.value = value};
  b.halves[0] = shuffle_up(b.halves[0], by);
  if (WIDE) b.halves[1] = shuffle_up(b.halves[1], by);
  return b.value;
}

T last_lane(T value) {
  bits b = {.value = value};
  b.halves[0] = shuffle_from(b.halves[0], WARP - 1);
  if (WIDE) b.halves[1] = shuffle_from(b.halves[1], WARP - 1);
  return b.value;
}

T scan_warp(T value) {
#pragma unroll
  for (uint by = 1; by < WARP; by *= 2) {
    T lower = lane_below(value, by);
    if (get_local_id(0) % WARP >= by) value = combine(lower, value);
  }
  return value;
}

/* A row that would fill little of a tile gets one warp. */
KERNEL scan_rows(global const IN *restrict in, global T *restrict out, T identity,
                              ulong rows, uint n) {
  ulong row = GLOBAL_ITEM / WARP;
  if (row >= rows) return;
  running carry = begin(identity);
  for (uint start = 0; start < n; start += 4 * WARP) {
    uint first = start + get_local_id(0) % WARP;
    T x[4];
#pragma unroll
    for (uint k = 0; k < 4; k++)
      x[k] = first + k * WARP < n ? (T)in[row * n + first + k * WARP] : identity;
    T ahead = identity;
#pragma unroll
    for (uint k = 0; k < 4; k++) {
      T sum = combine(ahead, scan_warp(x[k]));
      if (first + k * WARP < n) out[row * n + first + k * WARP] = value_with(carry, sum);
      ahead = last_lane(sum);
    }
    carry = extend(carry, ahead);
  }
}

/* Run by one warp. `place` is the tile's in its row, and is not 0. Lane 0 gets the result. */
running look_back(volatile global ulong *slot, uint place, local running *seen) {
  uint lane = get_local_id(0), depth = 0, known;
  for (;;) {
    uint back = depth + lane, state = TOTAL;
    running value = begin(0);
    do {
      if (back < place) state = peek(slot - 4 * (back + 1), &value);
    } while (ballot(state == NOTHING));
    seen[back] = value;
    known = ballot(state == PREFIX);
    if (known) break;
    depth = (depth + WARP) % WINDOW;
  }
  warp_barrier();
  uint nearest = depth + popcount((known - 1) & ~known);
  running prefix = seen[nearest];
#pragma unroll 8
  for (int i = nearest - 1; i >= 0; i--)
    prefix = follow(prefix, seen[i].value);
  return prefix;
}

KERNEL scan_tiles(global const IN *restrict in, global T *restrict out,
                               global ulong *board, T identity, ulong n, uint row_tiles) {
  local T warp_totals[WARPS];
  local running seen[WINDOW], before_tile;
  local uint ticket;
  uint id = get_local_id(0), lane = id % WARP, warp = id / WARP;
  if (id == 0) ticket = atomic_inc((global uint *)board);
  barrier(CLK_LOCAL_MEM_FENCE);
  uint tile = ticket, place = tile % row_tiles;
  ulong start = tile / row_tiles * n + (ulong)place * TILE;
  uint length = min((ulong)TILE, n - (ulong)place * TILE);
  bool whole = length == TILE && start % 4 == 0;
  uint first = warp * (WARP * QUADS * 4) + lane * 4;
  in += start;
  out += start;

  T x[QUADS][4];
  if (whole) {
#pragma unroll
    for (uint q = 0; q < QUADS; q++) {
      JOIN(IN, 4) v = *(global const JOIN(IN, 4) *)(in + first + q * WARP * 4);
      x[q][0] = v.x, x[q][1] = v.y, x[q][2] = v.z, x[q][3] = v.w;
    }
  } else {
#pragma unroll
    for (uint k = 0; k < QUADS * 4; k++) {
      uint i = first + k / 4 * WARP * 4 + k % 4;
      x[k / 4][k % 4] = i < length ? (T)in[i] : identity;
    }
  }

  T so_far = identity;
#pragma unroll
  for (uint q = 0; q < QUADS; q++) {
#pragma unroll
    for (uint k = 1; k < 4; k++)
      x[q][k] = combine(x[q][k - 1], x[q][k]);
    T sum = scan_warp(x[q][3]);
    T lower = lane_below(sum, 1), before = lane ? combine(so_far, lower) : so_far;
#pragma unroll
    for (uint k = 0; k < 4; k++)
      x[q][k] = combine(before, x[q][k]);
    so_far = combine(so_far, last_lane(sum));
  }
  if (lane == 0) warp_totals[warp] = so_far;
  barrier(CLK_LOCAL_MEM_FENCE);

  if (warp == 0) {
    volatile global ulong *slot = board + 4 * ((ulong)tile + 1);
    T total = warp_totals[0];
    running prefix = begin(identity);
#pragma unroll
    for (uint w = 1; w < WARPS; w++)
      total = combine(total, warp_totals[w]);
    if (place) {
      if (lane == 0) publish(slot, TOTAL, begin(total));
      prefix = look_back(slot, place, seen);
    }
    if (lane == 0) {
      publish(slot, PREFIX, follow(prefix, total));
      before_tile = prefix;
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  const running prefix = before_tile;
  T before = identity;
  for (uint w = 0; w < warp; w++)
    before = combine(before, warp_totals[w]);
  before = value_with(prefix, before);
#pragma unroll
  for (uint q = 0; q < QUADS; q++) {
    uint i = first + q * WARP * 4;
#pragma unroll
    for (uint k = 0; k < 4; k++)
      x[q][k] = combine(before, x[q][k]);
    if (whole) {
      *(global JOIN(T, 4) *)(out + i) = (JOIN(T, 4))(x[q][0], x[q][1], x[q][2], x[q][3]);
    } else {
#pragma unroll
      for (uint k = 0; k < 4; k++)
        if (i + k < length) out[i + k] = x[q][k];
    }
  }
}

#else

/* The same launches, for a driver that does not build the warp instructions. A work-item takes a
 * short row, or a run of a tile, and each tile waits for the prefix of the one before it. */

void scan_run(running carry, global const IN *in, global T *out, uint first, uint end) {
  for (uint i = first; i < end; i++) {
    carry = extend(carry, in[i]);
    out[i] = carry.value;
  }
}

KERNEL scan_rows(global const IN *restrict in, global T *restrict out, T identity, ulong rows,
                 uint n) {
  ulong row = GLOBAL_ITEM;
  if (row < rows) scan_run(begin(identity), in + row * n, out + row * n, 0, n);
}

KERNEL scan_tiles(global const IN *restrict in, global T *restrict out, global ulong *board,
                  T identity, ulong n, uint row_tiles) {
  local T totals[GROUP];
  local running before_tile;
  local uint ticket;
  if (ITEM == 0) ticket = atomic_inc((global uint *)board);
  barrier(CLK_LOCAL_MEM_FENCE);
  uint tile = ticket, place = tile % row_tiles, first = ITEM * QUADS * 4;
  ulong start = tile / row_tiles * n + (ulong)place * TILE;
  uint end = min((ulong)first + QUADS * 4, n - (ulong)place * TILE);
  running total = begin(identity);
  for (uint i = first; i < end; i++)
    total = extend(total, in[start + i]);
  totals[ITEM] = total.value;
  barrier(CLK_LOCAL_MEM_FENCE);

  if (ITEM == 0) {
    volatile global ulong *slot = board + 4 * ((ulong)tile + 1);
    running so_far = begin(identity), prefix = so_far;
    for (uint i = 0; i < GROUP; i++) {
      T own = totals[i];
      totals[i] = so_far.value;
      so_far = extend(so_far, own);
    }
    while (place && peek(slot - 4, &prefix) != PREFIX) {}
    publish(slot, PREFIX, follow(prefix, so_far.value));
    before_tile = prefix;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  scan_run(extend(before_tile, totals[ITEM]), in + start, out + start, first, end);
}

#endif
