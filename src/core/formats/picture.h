/* Pictures, and PNG files through libpng. Any thread may call these. */
#pragma once

#include "core/base/sink.h"

/* Rows from the top with no padding; 16-bit samples are in the host's byte order. */
typedef struct {
  size_t width, height;
  unsigned channels; /* 1 grey, 2 grey and alpha, 3 RGB, 4 RGBA */
  unsigned depth;    /* 8 or 16 */
  void *samples;
} clc_picture;

typedef struct {
  size_t width, height, bytes;
} clc_picture_limits;

/* The stored samples, with palettes, transparency and depths below 8 expanded. A picture past one
 * of the limits is refused before memory is taken. With `orient`, it is turned upright as its Exif
 * data says. The caller frees `out->samples`. */
clc_status clc_png_decode(const char *bytes, size_t size, const clc_picture_limits *most,
                          bool orient, clc_picture *out);

clc_status clc_png_encode(clc_sink *sink, const clc_picture *picture);
