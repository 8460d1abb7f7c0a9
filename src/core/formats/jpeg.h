/* JPEG files, through libjpeg. Without it, both calls fail and name its package. Any thread may
 * call these. */
#pragma once

#include "core/formats/picture.h"

/* A file's bytes as 8-bit grey or RGB, which CMYK is turned into. With `orient`, it is turned
 * upright as its Exif data says. A picture past the limit is refused before memory is taken. The
 * caller frees `out->samples`. */
clc_status clc_jpeg_decode(const void *bytes, size_t size, size_t max_bytes, bool orient,
                           clc_picture *out);

/* 8-bit grey or RGB, at a quality from 1 to 100. */
clc_status clc_jpeg_encode(clc_sink *sink, const clc_picture *picture, int quality);
