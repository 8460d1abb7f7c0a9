/* The commands on images. On the host, pixels lie row after row with no padding. */
#pragma once

#include "core/memory/image.h"

typedef struct {
  size_t origin[3], region[3];
} clc_box;

/* Gives a new image `data`, or zeros for NULL. It is ready once `*ready` has ended. */
clc_status clc_image_initialize(clc_image *image, clc_host *data, clc_event **ready);

clc_box clc_image_whole(const clc_image *image);

/* Checks that the box lies within the image, and gives its number of channel values. */
clc_status clc_image_measure(const clc_image *image, const clc_box *box, size_t *values);

/* The host array of a write must be just the box's size. That of a read may be longer. */
clc_status clc_image_read(const clc_order *order, clc_image *image, const clc_box *box,
                          clc_host *into);
clc_status clc_image_write(const clc_order *order, clc_image *image, const clc_box *box,
                           clc_host *from);

/* `pixel` is the stored bytes of one. */
clc_status clc_image_fill(const clc_order *order, clc_image *image, const clc_box *box,
                          const void *pixel);

/* The event's result is a host array of channel values, with the driver's pitches. */
clc_status clc_image_map(const clc_order *order, clc_image *image, const clc_box *box,
                         cl_map_flags access);

/* The images may be the same, and the boxes may overlap. */
clc_status clc_image_copy(const clc_order *order, clc_image *from, const clc_box *box,
                          clc_image *to, const size_t to_origin[3]);

/* `offset` is in the buffer's elements. */
clc_status clc_image_to_buffer(const clc_order *order, clc_image *from, const clc_box *box,
                               clc_buffer *to, size_t offset);
clc_status clc_image_from_buffer(const clc_order *order, clc_buffer *from, size_t offset,
                                 clc_image *to, const clc_box *box);
