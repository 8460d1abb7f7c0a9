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
  ulong id = item(), slice = id / blocks, column = id % blocks * width;
  run r;
  r.chunk = slice % chunks;
  r.at = (slice / chunks * n + r.chunk * chunk) * inner + column;
  r.length = min(chunk, n - r.chunk * chunk);
  r.width = SERIAL ? min(width, inner - column) : 1;
  r.total = slice * inner + column;
  return r;
}

kernel void scan_totals(global const IN *restrict in, global T *restrict totals, ulong items,
                        ulong n, ulong inner, ulong chunk, ulong width) {
  if (item() >= items) return;
  run r = find_run(n, inner, chunk, width);
  in += r.at;
  totals += r.total;
  if (r.width > 1) {
    for (ulong j = 0; j < r.width; j++)
      totals[j] = in[j];
    for (ulong i = 1; i < r.length; i++)
      for (ulong j = 0; j < r.width; j++)
        totals[j] = combine(totals[j], in[i * inner + j]);
    return;
  }
  T total = in[0];
  ulong i = 1;
  /* Pairs first, so that the processor need not wait for each result in turn. */
  for (; i + 4 <= r.length; i += 4) {
    T low = combine(in[i * inner], in[(i + 1) * inner]);
    T high = combine(in[(i + 2) * inner], in[(i + 3) * inner]);
    total = combine(total, combine(low, high));
  }
  for (; i < r.length; i++)
    total = combine(total, in[i * inner]);
  *totals = total;
}

kernel void scan_runs(global const IN *restrict in, global T *restrict out,
                      global const T *restrict totals, T identity, ulong items, ulong n,
                      ulong inner, ulong chunk, ulong width) {
  if (item() >= items) return;
  run r = find_run(n, inner, chunk, width);
  in += r.at;
  out += r.at;
  if (r.width > 1) {
    for (ulong j = 0; j < r.width; j++)
      out[j] = combine(r.chunk ? totals[r.total - inner + j] : identity, in[j]);
    for (ulong i = 1; i < r.length; i++)
      for (ulong j = 0; j < r.width; j++)
        out[i * inner + j] = combine(out[(i - 1) * inner + j], in[i * inner + j]);
    return;
  }
  T carry = r.chunk ? totals[r.total - inner] : identity;
#pragma unroll 4
  for (ulong i = 0; i < r.length; i++) {
    carry = combine(carry, in[i * inner]);
    out[i * inner] = carry;
  }
}
