/* Moving elements of T from a dense [count][inner] to scattered parts of an array; see scatter.c. */

#define COMMON_PARAMETERS                                                                          \
  global T *restrict out, global const T *restrict values, global const INDEX *restrict places,     \
      global const long *restrict columns, ulong count, ulong inner, ulong offset

#define PLACE (places[j] + (COLUMNS ? columns[c] : c))

/* A work-item takes `span` neighbouring elements, for one division. */
#define EACH_ELEMENT                                                                               \
  for (ulong at = GLOBAL_ITEM * span, end = min(at + span, count * inner),                         \
             j = inner == 1 ? at : at / inner, c = at - j * inner;                                 \
       at < end; at++, c++, j += c == inner, c = c == inner ? 0 : c)

/* A work-item takes `span` columns of every row, from the top. */
#define IN_TURN(statement)                                                                         \
  if (inner == 1)                                                                                  \
    for (ulong j = 0, c = 0; j < count; j++) statement;                                            \
  else                                                                                             \
    for (ulong j = 0, first = GLOBAL_ITEM * span, end = min(first + span, inner); j < count; j++)  \
      for (ulong c = first; c < end; c++) statement;

#ifdef PUTS

/* order[j] is the row of `values`, from 1, that came with places[j]. */
KERNEL scatter_put(COMMON_PARAMETERS, global const INDEX *restrict order, ulong span) {
  BEGIN;
  values += offset;
  EACH_ELEMENT {
    if (!SORTED || j + 1 == count || places[j + 1] != places[j])
      out[PLACE] = combine(out[PLACE], values[SORTED ? (order[j] - 1) * inner + c : at]);
  }
}

#elif defined PUTS_IN_TURN

KERNEL scatter_put(COMMON_PARAMETERS, ulong span) {
  BEGIN;
  values += offset;
  IN_TURN(out[PLACE] = values[j * inner + c])
}

#elif defined ADDS_IN_TURN

#if IN_DOUBLE
#define running double
#define begin(value) (value)
#define extend(before, x) ((before) + (x))
#define VALUE(sum) (sum)
#else
#define VALUE(sum) (sum).value
#endif

/* Floats are summed with more digits, in `sums`, which has a place for each of the `size` elements. */
KERNEL scatter_add(COMMON_PARAMETERS, ulong span, global running *restrict sums, ulong size) {
  BEGIN;
  values += offset;
#if COMPENSATED
  const bool in_all = inner <= span && size < 4 * count * inner;
  if (in_all) {
    for (ulong i = 0; i < size; i++)
      sums[i] = begin(out[i]);
  } else {
    IN_TURN(sums[PLACE] = begin(out[PLACE]))
  }
  IN_TURN(sums[PLACE] = extend(sums[PLACE], values[j * inner + c]))
  if (in_all) {
    for (ulong i = 0; i < size; i++)
      out[i] = VALUE(sums[i]);
  } else {
    IN_TURN(out[PLACE] = VALUE(sums[PLACE]))
  }
#else
  IN_TURN(out[PLACE] = combine(out[PLACE], values[j * inner + c]))
#endif
}

#else

/* Sums by sorting need no atomics, and give the same bits on every run. So that no work-item adds
 * up a long run of equal places alone, the list is cut into chunks: scatter_lead sums each chunk that
 * lies inside one run, and scatter_add uses those sums. */

#define BLOCK 8

running add_run(running sum, global const T *values, global const INDEX *places,
                global const INDEX *order, long place, ulong from, ulong end, ulong inner) {
  /* The loads of a block do not wait for one another. */
  ulong j = from;
  for (; j + BLOCK <= end && places[j + BLOCK - 1] == place; j += BLOCK) {
    T terms[BLOCK];
#pragma unroll
    for (int k = 0; k < BLOCK; k++)
      terms[k] = values[(order[j + k] - 1) * inner];
#pragma unroll
    for (int k = 0; k < BLOCK; k++)
#if COMPENSATED
      sum = extend(sum, terms[k]);
#else /* Rusticl keeps only one term if so simple a loop assigns the whole struct */
      sum.value = combine(sum.value, terms[k]);
#endif
  }
  for (; j < end && places[j] == place; j++)
    sum = extend(sum, values[(order[j] - 1) * inner]);
  return sum;
}

KERNEL scatter_lead(global T *restrict leads, global const T *restrict values,
                    global const INDEX *restrict places, global const INDEX *restrict order,
                    ulong count, ulong inner, ulong offset, ulong chunk) {
  BEGIN;
  values += offset;
  order += HAS_STARTS ? count : 0;
  ulong id = GLOBAL_ITEM, from = id / inner * chunk;
  if (from >= count) return;
  ulong end = min(count, from + chunk);
  if (places[from] != places[end - 1]) return;
  values += id % inner;
  const running first = begin(values[(order[from] - 1) * inner]);
  leads[id] = add_run(first, values, places, order, places[from], from + 1, end, inner).value;
}

KERNEL scatter_add(COMMON_PARAMETERS, global const INDEX *restrict order, ulong span,
                   global const T *restrict leads, ulong chunk) {
  BEGIN;
  values += offset;
  order += HAS_STARTS ? count : 0;
  EACH_ELEMENT {
    /* With the starts of the runs at hand, no work-item idles beside one that has a run. */
    const long start = HAS_STARTS ? order[count + j] - 1 : (long)j;
    if (start < 0 || (start && places[start - 1] == places[start])) continue;
    const long place = places[start];
    global T *to = out + place + (COLUMNS ? columns[c] : c);
    ulong next = start / chunk + 1;
    running sum = add_run(begin(*to), values + c, places, order, place, start,
                          min(count, next * chunk), inner);
    for (; next * chunk < count && places[min(count, (next + 1) * chunk) - 1] == place; next++)
      sum = extend(sum, leads[next * inner + c]);
    *to = add_run(sum, values + c, places, order, place, next * chunk, count, inner).value;
  }
}

#endif
