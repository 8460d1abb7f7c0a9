/* Inclusive scans along the middle axis of [outer][n][inner], from elements of IN to elements of T,
 * by an associative `T combine(T a, T b)`. The order of the operations depends on the shape alone,
 * so floats give the same bits on every run.
 *
 * The axis is cut into chunks. scan_totals reduces each, the host scans those totals in the same
 * way, and scan_runs starts each chunk from the total of those before it. A work-item takes `width`
 * neighbouring columns of one chunk. */

typedef struct {
  ulong at, length, width; /* in the array */
  ulong chunk, total;      /* its place along the axis, and in the totals */
} run;

run find_run(ulong n, ulong inner, ulong chunk, ulong width) {
  ulong blocks = (inner + width - 1) / width, chunks = (n + chunk - 1) / chunk;
  ulong id = GLOBAL_ITEM, slice = id / blocks, column = id % blocks * width;
  run r;
  r.chunk = slice % chunks;
  r.at = (slice / chunks * n + r.chunk * chunk) * inner + column;
  r.length = min(chunk, n - r.chunk * chunk);
  r.width = CPU_SHAPED ? min(width, inner - column) : 1;
  r.total = slice * inner + column;
  return r;
}

/* Pairs first, so that the processor need not wait for each result in turn. */
T four(global const IN *in, ulong step) {
  return combine(combine(in[0], in[step]), combine(in[2 * step], in[3 * step]));
}

KERNEL scan_totals(global const IN *restrict in, global T *restrict totals, ulong items, ulong n,
                   ulong inner, ulong chunk, ulong width) {
  BEGIN;
  if (GLOBAL_ITEM >= items) return;
  run r = find_run(n, inner, chunk, width);
  in += r.at;
  totals += r.total;
  if (r.width > 1) {
    running sums[WIDTH];
    for (ulong j = 0; j < r.width; j++)
      sums[j] = begin(in[j]);
    ulong i = 1;
    for (; i + 4 <= r.length; i += 4)
      for (ulong j = 0; j < r.width; j++)
        sums[j] = extend(sums[j], four(in + i * inner + j, inner));
    for (; i < r.length; i++)
      for (ulong j = 0; j < r.width; j++)
        sums[j] = extend(sums[j], in[i * inner + j]);
    for (ulong j = 0; j < r.width; j++)
      totals[j] = sums[j].value;
    return;
  }
  running total = begin(in[0]);
  ulong i = 1;
  for (; i + 16 < r.length; i += 16) {
    global const IN *at = in + i * inner;
    PREFETCH(at);
    T low = combine(four(at, inner), four(at + 4 * inner, inner));
    T high = combine(four(at + 8 * inner, inner), four(at + 12 * inner, inner));
    total = extend_quickly(total, combine(low, high));
  }
  for (; i < r.length; i++)
    total = extend(total, in[i * inner]);
  *totals = total.value;
}

/* Scans four elements that come after `before` and `ahead`, and returns those with `ahead`. */
T put_four(running before, T ahead, global const IN *restrict in, global T *restrict out,
           ulong step) {
  T first = in[0], two = combine(first, in[step]), third = in[2 * step];
  T last = combine(ahead, combine(two, combine(third, in[3 * step])));
  out[0] = value_with(before, combine(ahead, first));
  out[step] = value_with(before, combine(ahead, two));
  out[2 * step] = value_with(before, combine(ahead, combine(two, third)));
  out[3 * step] = value_with(before, last);
  return last;
}

KERNEL scan_runs(global const IN *restrict in, global T *restrict out,
                 global const T *restrict totals, T identity, ulong items, ulong n, ulong inner,
                 ulong chunk, ulong width) {
  BEGIN;
  if (GLOBAL_ITEM >= items) return;
  run r = find_run(n, inner, chunk, width);
  in += r.at;
  out += r.at;
  if (r.width > 1) {
    running sums[WIDTH];
    for (ulong j = 0; j < r.width; j++)
      sums[j] = begin(r.chunk ? totals[r.total - inner + j] : identity);
    ulong i = 0;
    for (; i + 4 <= r.length; i += 4)
      for (ulong j = 0, at = i * inner; j < r.width; j++)
        sums[j] = extend(sums[j], put_four(sums[j], identity, in + at + j, out + at + j, inner));
    for (; i < r.length; i++)
      for (ulong j = 0; j < r.width; j++) {
        sums[j] = extend(sums[j], in[i * inner + j]);
        out[i * inner + j] = sums[j].value;
      }
    return;
  }
  running carry = begin(r.chunk ? totals[r.total - inner] : identity);
  ulong i = 0;
#if COMPENSATED && CPU_SHAPED
  typedef JOIN(T, 16) T16;
  typedef struct __attribute__((packed)) { T16 all; } sixteen;
  for (const T16 none = -0.0f; inner == 1 && i + 16 <= r.length; i += 16) {
    PREFETCH(in + i);
    PREFETCH(out + i);
    T16 sums = ((global const sixteen *)(in + i))->all;
    sums += (T16)(none.s0, sums.s012, sums.s3456, sums.s789abcde);
    sums += (T16)(none.s01, sums.s01, sums.s2345, sums.s6789abcd);
    sums += (T16)(none.s0123, sums.s0123, sums.s456789ab);
    sums += (T16)(none.lo, sums.lo);
    ((global sixteen *)(out + i))->all = carry.value + (carry.lost + sums);
    carry = extend_quickly(carry, sums.sf);
  }
#endif
  for (; i + 16 <= r.length; i += 16) {
    T ahead = identity;
#pragma unroll
    for (ulong at = 0; at < 16; at += 4)
      ahead = put_four(carry, ahead, in + (i + at) * inner, out + (i + at) * inner, inner);
    carry = extend_quickly(carry, ahead);
  }
  for (; i < r.length; i++) {
    carry = extend(carry, in[i * inner]);
    out[i * inner] = carry.value;
  }
}
