/* Binary searches; see search.c. A work-item makes SPAN at once, so that their reads overlap. */

#define IS_LESS(a, b) (((a) < (b)) | (((b) != (b)) & ((a) == (a))))
#define COMES_BEFORE(element, k) \
  (HAS_SIDES ? IS_LESS(element, value[k]) | (right[k] & !IS_LESS(value[k], element)) \
   : RIGHT   ? !IS_LESS(value[k], element) : IS_LESS(element, value[k]))

KERNEL search(global const T *restrict sorted, global const T *restrict values,
              global const uchar *restrict sides, global long *restrict out, ulong n, ulong count) {
  BEGIN;
  const ulong first = GLOBAL_ITEM * SPAN;
  if (first >= count) return;
  T value[SPAN];
  int right[SPAN];
  ulong low[SPAN];
#pragma unroll
  for (int k = 0; k < SPAN; k++) {
    value[k] = values[min(first + k, count - 1)];
    right[k] = HAS_SIDES && sides[min(first + k, count - 1)];
    low[k] = 0;
  }
  for (ulong left = n; left > 1; left -= left / 2) {
#pragma unroll
    for (int k = 0; k < SPAN; k++) {
      const T middle = sorted[low[k] + left / 2];
      low[k] += COMES_BEFORE(middle, k) ? left / 2 : 0;
    }
  }
#pragma unroll
  for (int k = 0; k < SPAN; k++) {
    const T last = sorted[low[k]];
    if (first + k < count) out[first + k] = low[k] + COMES_BEFORE(last, k);
  }
}
