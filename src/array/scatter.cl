/* Moving elements of T between a dense [count][inner] and scattered parts of an array. Element
 * [j][c] belongs at places[j] + columns[c]; with no list of columns, at places[j] + c. */

#ifdef INDEX

/* Turns indices along an axis into places. The first work-item to meet one outside the axis fills
 * in `fault`, which starts as zeros: a flag, the index and the key that it came from. */
kernel void scatter_resolve(global const INDEX *restrict indices, global long *restrict places,
                            global ulong *fault, ulong count, ulong length, ulong stride,
                            ulong key) {
  ulong id = item();
  if (id >= count) return;
  INDEX index = indices[id];
  ulong place = index < 0 ? length + index : (ulong)index - 1;
  places[id] = place * stride;
  if (place >= length && atomic_xchg((global uint *)fault, 1) == 0) {
    fault[1] = index;
    fault[2] = key;
  }
}

#else

/* A work-item takes `span` neighbouring elements, for one division. */
#define EACH_ELEMENT                                                                               \
  for (ulong at = item() * span, end = min(at + span, count * inner),                              \
             j = inner == 1 ? at : at / inner, c = at - j * inner;                                 \
       at < end; at++, c++, j += c == inner, c = c == inner ? 0 : c)

#define PLACE (places[j] + (columns ? columns[c] : c))

#ifndef ADD

kernel void scatter_take(global const T *restrict in, global T *restrict out,
                         global const long *restrict places, global const long *restrict columns,
                         ulong count, ulong inner, ulong span) {
  EACH_ELEMENT out[at] = in[PLACE];
}

/* The places are sorted, and order[j] is the row of `values`, from 1, that came with places[j]; it
 * is null if they were in order already. Of equal places, the last is written. */
kernel void scatter_put(global T *restrict out, global const T *restrict values,
                        global const long *restrict places, global const long *restrict columns,
                        global const long *restrict order, ulong count, ulong inner, ulong span) {
  EACH_ELEMENT {
    if (j + 1 == count || places[j + 1] != places[j])
      out[PLACE] = values[order ? (order[j] - 1) * inner + c : at];
  }
}

#else

/* Sums by sorting need no atomics, and give the same bits on every run. So that no work-item adds
 * up a long run of equal places alone, the list is cut into chunks: scatter_lead sums the run that
 * each chunk starts with, and scatter_add uses those sums where a run goes on into later chunks. */

T add_run(T sum, global const T *values, global const long *places, global const long *order,
          ulong from, ulong end, ulong inner) {
  for (ulong j = from; j < end && places[j] == places[from]; j++)
    sum = ADD(sum, values[(order[j] - 1) * inner]);
  return sum;
}

kernel void scatter_lead(global T *restrict leads, global const T *restrict values,
                         global const long *restrict places, global const long *restrict order,
                         ulong count, ulong inner, ulong chunk) {
  ulong id = item(), from = id / inner * chunk;
  if (from >= count) return;
  leads[id] = add_run(0, values + id % inner, places, order, from, min(count, from + chunk), inner);
}

kernel void scatter_add(global T *restrict out, global const T *restrict values,
                        global const long *restrict places, global const long *restrict columns,
                        global const long *restrict order, global const T *restrict leads,
                        ulong count, ulong inner, ulong span, ulong chunk) {
  EACH_ELEMENT {
    if (j && places[j - 1] == places[j]) continue;
    ulong next = j / chunk + 1;
    T sum = add_run(out[PLACE], values + c, places, order, j, min(count, next * chunk), inner);
    for (; next * chunk < count && places[next * chunk] == places[j]; next++)
      sum = ADD(sum, leads[next * inner + c]);
    out[PLACE] = sum;
  }
}

#endif
#endif
