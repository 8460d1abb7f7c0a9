/* Rectangular transfers. Everything is counted in elements of the buffer's type. */
#pragma once

#include "core/memory/buffer.h"

/* Where a region lies in a buffer or host array. A pitch of 0 stands for the region's own size. */
typedef struct {
  size_t origin[3];
  size_t row_pitch, slice_pitch;
} clc_rect;

/* Checks that the region lies within `total` elements of the `what` ("buffer"), and gives its
 * number of elements. */
clc_status clc_rect_measure(const clc_rect *rect, const size_t region[3], size_t total,
                            const char *what, size_t *count);

clc_status clc_rect_read(const clc_order *order, const size_t region[3], clc_buffer *from,
                         const clc_rect *from_rect, clc_host *to, const clc_rect *to_rect);
clc_status clc_rect_write(const clc_order *order, const size_t region[3], clc_host *from,
                          const clc_rect *from_rect, clc_buffer *to, const clc_rect *to_rect);

/* The two sides may overlap. */
clc_status clc_rect_copy(const clc_order *order, const size_t region[3], clc_buffer *from,
                         const clc_rect *from_rect, clc_buffer *to, const clc_rect *to_rect);
