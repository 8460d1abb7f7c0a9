#include "core/formats/picture.h"

#include "core/base/cancel.h"
#include "core/base/room.h"
#include "core/formats/orientation.h"

#include <png.h>

enum { SIGNATURE_SIZE = 8 };

static void on_error(png_structp png, png_const_charp message) {
  (void)CLC_FAIL("%s", message);
  png_longjmp(png, 1);
}

/* libpng would print these, and they concern nothing that changes a sample. */
static void on_warning(png_structp png, png_const_charp message) {
  (void)png;
  (void)message;
}

typedef struct {
  const char *at, *end;
} cursor;

static void read_bytes(png_structp png, png_bytep bytes, size_t size) {
  cursor *input = png_get_io_ptr(png);
  if (size > (size_t)(input->end - input->at)) png_error(png, "the file is cut short");
  memcpy(bytes, input->at, size);
  input->at += size;
}

static void write_bytes(png_structp png, png_bytep bytes, size_t size) {
  if (!clc_sink_write(png_get_io_ptr(png), bytes, size)) png_error(png, "a write has failed");
}

/* libpng's own takes the sink for a FILE. */
static void flush_nothing(png_structp png) {
  (void)png;
}

static void use_host_byte_order(png_structp png) {
  if (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__) png_set_swap(png);
}

static size_t row_size(const clc_picture *picture) {
  return picture->width * picture->channels * (picture->depth / 8);
}

/* The Exif chunk is the only one that libpng is told to keep. */
static unsigned read_orientation(png_structp png, png_infop info) {
  png_unknown_chunkp exif = NULL;
  if (!png_get_unknown_chunks(png, info, &exif)) return CLC_UPRIGHT;
  return clc_exif_orientation(exif->data, exif->size);
}

static clc_status decode(png_structp png, png_infop info, const clc_picture_limits *most,
                         bool orient, clc_picture *out) {
  if (setjmp(png_jmpbuf(png))) return CLC_ERROR;
  png_set_sig_bytes(png, SIGNATURE_SIZE);
  png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  /* By default a damaged tRNS chunk is dropped, which would change the picture. */
  png_set_crc_action(png, PNG_CRC_ERROR_QUIT, PNG_CRC_ERROR_QUIT);
  /* Text and colour profiles are skipped without being inflated. */
  png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
  if (orient)
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_ALWAYS, (png_const_bytep) "eXIf", 1);
  png_read_info(png, info);
  unsigned orientation = read_orientation(png, info);

  /* libpng takes memory for its rows in png_read_update_info, so the limits come first. */
  bool has_palette = png_get_color_type(png, info) == PNG_COLOR_TYPE_PALETTE;
  bool gains_alpha = png_get_valid(png, info, PNG_INFO_tRNS);
  out->width = png_get_image_width(png, info);
  out->height = png_get_image_height(png, info);
  out->channels = (has_palette ? 3 : png_get_channels(png, info)) + gains_alpha;
  out->depth = png_get_bit_depth(png, info) == 16 ? 16 : 8;
  bool is_turned = clc_orientation_swaps_axes(orientation);
  size_t width = is_turned ? out->height : out->width,
         height = is_turned ? out->width : out->height;
  if (width > most->width || height > most->height)
    return CLC_FAIL("it is %zu x %zu pixels, and the limit is %zu x %zu", width, height,
                    most->width, most->height);
  size_t pitch = row_size(out);
  if (pitch > most->bytes / out->height)
    return CLC_FAIL("its %zu x %zu pixels are more than the limit of %zu bytes", out->width,
                    out->height, most->bytes);
  CLC_TRY(clc_room_check(pitch * (out->height + 2))); /* libpng keeps two rows */

  png_set_expand(png);
  use_host_byte_order(png);
  int passes = png_set_interlace_handling(png);
  png_read_update_info(png, info);
  if (png_get_rowbytes(png, info) != pitch) png_error(png, "its chunks contradict each other");
  out->samples = CLC_TRY_ROOM(pitch * out->height);
  for (int pass = 0; pass < passes; pass++)
    for (size_t y = 0; y < out->height; y++) {
      CLC_TRY(clc_cancel_check());
      png_read_row(png, (png_bytep)out->samples + y * pitch, NULL);
    }
  png_read_end(png, NULL);
  return clc_picture_orient(out, orientation);
}

clc_status clc_png_decode(const char *bytes, size_t size, const clc_picture_limits *most,
                          bool orient, clc_picture *out) {
  if (size < SIGNATURE_SIZE || png_sig_cmp((png_const_bytep)bytes, 0, SIGNATURE_SIZE))
    return CLC_FAIL("it is not a PNG file");
  clc_picture picture = {0};
  png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, NULL, on_error, on_warning);
  png_infop info = png_create_info_struct(png);
  png_set_read_fn(png, &(cursor){bytes + SIGNATURE_SIZE, bytes + size}, read_bytes);
  clc_status status = info ? decode(png, info, most, orient, &picture) : CLC_FAIL_MEMORY();
  png_destroy_read_struct(&png, &info, NULL);
  if (status)
    free(picture.samples);
  else
    *out = picture;
  return status;
}

static clc_status encode(png_structp png, png_infop info, const clc_picture *picture) {
  static const int color_types[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA,
                                    PNG_COLOR_TYPE_RGB, PNG_COLOR_TYPE_RGB_ALPHA};
  if (setjmp(png_jmpbuf(png))) return CLC_ERROR;
  png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  png_set_IHDR(png, info, picture->width, picture->height, (int)picture->depth,
               color_types[picture->channels - 1], PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT,
               PNG_FILTER_TYPE_DEFAULT);
  png_write_info(png, info);
  use_host_byte_order(png);
  for (size_t y = 0; y < picture->height; y++) {
    CLC_TRY(clc_cancel_check());
    png_write_row(png, (png_const_bytep)picture->samples + y * row_size(picture));
  }
  png_write_end(png, NULL);
  return CLC_OK;
}

clc_status clc_png_encode(clc_sink *sink, const clc_picture *picture) {
  if (!picture->width || !picture->height || picture->width > PNG_UINT_31_MAX ||
      picture->height > PNG_UINT_31_MAX)
    return CLC_FAIL("a PNG file cannot be %zu x %zu pixels", picture->width, picture->height);
  png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, on_error, on_warning);
  png_infop info = png_create_info_struct(png);
  png_set_write_fn(png, sink, write_bytes, flush_nothing);
  clc_status status = info ? encode(png, info, picture) : CLC_FAIL_MEMORY();
  png_destroy_write_struct(&png, &info);
  return status;
}
