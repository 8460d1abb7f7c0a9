/* Where the host finds the elements of a node that takes no computing, and how it moves them. */
#pragma once

#include "array/graph/record.h"

typedef struct {
  const char *data; /* NULL if each element is its own place in the layout */
  clc_layout layout;
  unsigned size;
} clc_source;

/* Whether the host has the node's elements, or knows them from its form. That stays so when the
 * device stores a constant. */
static inline bool clc_is_source(const clc_array *node) {
  clc_form form = clc_record_of(node)->first_form;
  return clc_array_on_host(node) || form == CLC_CONSTANT || form == CLC_POSITION;
}

/* Of such a node, or of a view of one. A constant is put into `room`, and positions are longs. */
clc_source clc_source_of(const clc_array *node, clc_number *room);

/* Copies `count` elements of `size` bytes. The strides are in elements. */
void clc_copy_strided(char *to, int64_t to_stride, const char *from, int64_t from_stride,
                      size_t count, unsigned size);

static inline void clc_copy_element(void *to, size_t to_at, const void *from, size_t from_at,
                                    unsigned size) {
  if (size == 4)
    ((uint32_t *)to)[to_at] = ((const uint32_t *)from)[from_at];
  else if (size == 8)
    ((uint64_t *)to)[to_at] = ((const uint64_t *)from)[from_at];
  else if (size == 2)
    ((uint16_t *)to)[to_at] = ((const uint16_t *)from)[from_at];
  else
    ((uint8_t *)to)[to_at] = ((const uint8_t *)from)[from_at];
}
