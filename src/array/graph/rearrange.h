/* The operations whose elements come from others, at places that strides cannot express.
 *
 * `gather` indexes its first input along its first axes by the others: longs from 0, all of one
 * shape, whose axes take the place of the indexed ones. An index outside its axis gives some
 * element. */
#pragma once

#include "array/graph/table.h"

typedef struct {
  int64_t shift;
  unsigned axis;
} clc_roll;

/* The parts have one rank, or are all taken in the shape `each`. They are promoted to one type. */
typedef struct {
  unsigned axis;
  const clc_shape *each; /* may be NULL */
} clc_concatenate;
