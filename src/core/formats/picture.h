/* Pictures, and PNG files through libpng. Any thread may call these. */
#pragma once

#include "core/base/error.h"

/* Rows from the top with no padding; 16-bit samples are in the host's byte order. */
typedef struct {
  size_t width, height;
  unsigned channels; /* 1 grey, 2 grey and alpha, 3 RGB, 4 RGBA */
  unsigned depth;    /* 8 or 16 */
  void *samples;
} clc_picture;

/* The stored samples, with palettes, transparency and depths below 8 expanded. A picture past one
 * of the limits is refused before memory is taken. With `orient`, it is turned upright as its Exif
 * data says. The caller frees `out->samples`. */
clc_status clc_png_load(const char *path, size_t max_width, size_t max_height, size_t max_bytes,
                        bool orient, clc_picture *out);

/* A failure leaves an existing file as it was. */
clc_status clc_png_save(const char *path, const clc_picture *picture);
