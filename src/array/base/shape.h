/* The lengths of an array's axes. */
#pragma once

#include "core/runtime/type.h"

typedef struct {
  unsigned rank; /* 0 for a single value */
  size_t dims[CLC_MAX_RANK];
} clc_shape;

static inline clc_shape clc_shape_1d(size_t count) {
  return (clc_shape){1, {count}};
}

bool clc_shape_equal(const clc_shape *a, const clc_shape *b);

/* The number of elements, or an error if it is past all reason. */
clc_status clc_shape_count(const clc_shape *shape, size_t *count);

/* The product of the lengths of axes `from` to `to`, without the last. */
size_t clc_shape_span(const clc_shape *shape, unsigned from, unsigned to);

/* The shape that both broadcast to, or an error that shows both. `out` may be either. */
clc_status clc_shape_broadcast(const clc_shape *a, const clc_shape *b, clc_shape *out);

/* For messages: clc_shape_text(&shape).text is "{2, 3}". */
typedef struct {
  char text[CLC_MAX_RANK * 22 + 3];
} clc_shape_words;
clc_shape_words clc_shape_text(const clc_shape *shape);
