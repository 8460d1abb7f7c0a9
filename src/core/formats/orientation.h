/* Exif's orientation, which says how viewers turn or mirror a picture's stored pixels. Any thread
 * may call these. */
#pragma once

#include "core/formats/picture.h"

/* Exif numbers the orientations from 1 to 8. */
enum { CLC_UPRIGHT = 1 };

/* Reads Exif data, from its TIFF header on. Where that is damaged or does not say, viewers show the
 * stored pixels, so it gives CLC_UPRIGHT. */
unsigned clc_exif_orientation(const void *exif, size_t size);

static inline bool clc_orientation_swaps_axes(unsigned orientation) {
  return orientation > 4;
}

/* Replaces stored pixels by the upright ones. A failure leaves the picture as it was. */
clc_status clc_picture_orient(clc_picture *picture, unsigned orientation);
