#include "array/base/shape.h"

/* Leaves room to multiply by an element's size, and to round up to whole tiles. */
#define MAX_COUNT ((size_t)1 << 56)

bool clc_shape_equal(const clc_shape *a, const clc_shape *b) {
  for (unsigned axis = 0; axis < a->rank && a->rank == b->rank; axis++)
    if (a->dims[axis] != b->dims[axis]) return false;
  return a->rank == b->rank;
}

clc_status clc_shape_count(const clc_shape *shape, size_t *count) {
  size_t product = 1;
  bool empty = false;
  for (unsigned axis = 0; axis < shape->rank; axis++) {
    if (!shape->dims[axis])
      empty = true;
    else if (__builtin_mul_overflow(product, shape->dims[axis], &product) || product > MAX_COUNT)
      return CLC_FAIL("the shape %s has too many elements", clc_shape_text(shape).text);
  }
  *count = empty ? 0 : product;
  return CLC_OK;
}

static size_t length_from_end(const clc_shape *shape, unsigned place) {
  return place <= shape->rank ? shape->dims[shape->rank - place] : 1;
}

clc_status clc_shape_broadcast(const clc_shape *a, const clc_shape *b, clc_shape *out) {
  clc_shape both = {.rank = a->rank > b->rank ? a->rank : b->rank};
  for (unsigned place = 1; place <= both.rank; place++) {
    size_t first = length_from_end(a, place), second = length_from_end(b, place);
    if (first != second && first != 1 && second != 1)
      return CLC_FAIL("the shapes %s and %s do not broadcast", clc_shape_text(a).text,
                      clc_shape_text(b).text);
    both.dims[both.rank - place] = first == 1 ? second : first;
  }
  *out = both;
  return CLC_OK;
}

clc_shape_words clc_shape_text(const clc_shape *shape) {
  clc_shape_words words = {"{"};
  size_t used = 1;
  for (unsigned axis = 0; axis < shape->rank; axis++)
    used += (size_t)snprintf(words.text + used, sizeof words.text - used, "%s%zu", axis ? ", " : "",
                             shape->dims[axis]);
  words.text[used] = '}';
  return words;
}

size_t clc_shape_span(const clc_shape *shape, unsigned from, unsigned to) {
  size_t count = 1;
  for (unsigned axis = from; axis < to; axis++)
    count *= shape->dims[axis];
  return count;
}
