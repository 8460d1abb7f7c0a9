#include "core/formats/orientation.h"

#include "core/base/room.h"

typedef struct {
  const uint8_t *bytes;
  size_t size;
} tiff;

/* In the byte order that the header names. Past the end there are only zeros. */
static uint32_t number_at(const tiff *data, uint64_t offset, unsigned size) {
  uint32_t value = 0;
  for (unsigned i = 0; i < size && offset + size <= data->size; i++)
    value = value << 8 | data->bytes[offset + (*data->bytes == 'M' ? i : size - 1 - i)];
  return value;
}

unsigned clc_exif_orientation(const void *exif, size_t size) {
  enum { HEADER_SIZE = 8, ENTRY_SIZE = 12, ORIENTATION_TAG = 0x112, TYPE_SHORT = 3, TYPE_LONG = 4 };
  if (size < HEADER_SIZE || (memcmp(exif, "II*\0", 4) != 0 && memcmp(exif, "MM\0*", 4) != 0))
    return CLC_UPRIGHT;
  /* The first directory is the picture's, and the next is its thumbnail's. Each has a count, and
   * then entries of a tag, a type, a count and a value. */
  tiff data = {exif, size};
  uint64_t directory = number_at(&data, 4, 4), entry = directory + 2;
  for (uint32_t left = number_at(&data, directory, 2); left; left--, entry += ENTRY_SIZE) {
    if (number_at(&data, entry, 2) != ORIENTATION_TAG) continue;
    uint32_t type = number_at(&data, entry + 2, 2);
    if ((type != TYPE_SHORT && type != TYPE_LONG) || number_at(&data, entry + 4, 4) != 1) break;
    uint32_t value = number_at(&data, entry + 8, type == TYPE_SHORT ? 2 : 4);
    return value >= 1 && value <= 8 ? value : CLC_UPRIGHT;
  }
  return CLC_UPRIGHT;
}

/* Fills `to` with pixels that lie `across` bytes apart in its rows, and `down` in its columns. It
 * goes in narrow strips, so that a quarter turn reads from few cache lines at a time. */
static void copy_pixels(const char *first, ptrdiff_t across, ptrdiff_t down, size_t pixel,
                        const clc_picture *to) {
  enum { STRIP = 64 };
  for (size_t left = 0; left < to->width; left += STRIP)
    for (size_t y = 0; y < to->height; y++)
      for (size_t x = left; x < left + STRIP && x < to->width; x++)
        memcpy((char *)to->samples + (y * to->width + x) * pixel,
               first + (ptrdiff_t)x * across + (ptrdiff_t)y * down, pixel);
}

clc_status clc_picture_orient(clc_picture *picture, unsigned orientation) {
  /* The stored corner that is shown at the top left, by orientation. */
  enum { RIGHT = 1, BOTTOM = 2 };
  static const int corners[] = {[2] = RIGHT,  [3] = RIGHT | BOTTOM, [4] = BOTTOM,
                                [6] = BOTTOM, [7] = RIGHT | BOTTOM, [8] = RIGHT};
  if (orientation == CLC_UPRIGHT) return CLC_OK;
  size_t pixel = picture->channels * picture->depth / 8, pitch = picture->width * pixel;
  clc_picture upright = *picture;
  upright.samples = CLC_TRY_ROOM(pitch * picture->height);

  const char *first = picture->samples;
  ptrdiff_t in_row = (ptrdiff_t)pixel, in_column = (ptrdiff_t)pitch;
  if (corners[orientation] & RIGHT) {
    first += pitch - pixel;
    in_row = -in_row;
  }
  if (corners[orientation] & BOTTOM) {
    first += (picture->height - 1) * pitch;
    in_column = -in_column;
  }
  if (clc_orientation_swaps_axes(orientation)) {
    upright.width = picture->height;
    upright.height = picture->width;
    copy_pixels(first, in_column, in_row, pixel, &upright);
  } else {
    copy_pixels(first, in_row, in_column, pixel, &upright);
  }
  free(picture->samples);
  *picture = upright;
  return CLC_OK;
}
