#include "core/formats/jpeg.h"

#ifdef CLC_HAS_JPEG

#include "core/base/cancel.h"
#include "core/base/room.h"
#include "core/formats/orientation.h"

#include <jpeglib.h>
#include <setjmp.h>

#include <jerror.h> /* which needs jpeglib.h first */

typedef struct {
  struct jpeg_error_mgr manager;
  struct jpeg_progress_mgr progress;
  jmp_buf exit;
  const JOCTET *input; /* the start of a file that is being read */
} errors;

static void on_error(j_common_ptr jpeg) {
  char message[JMSG_LENGTH_MAX];
  int code = jpeg->err->msg_code;
  jpeg->err->format_message(jpeg, message);
  if (code == JWRN_JPEG_EOF)
    (void)CLC_FAIL("it is cut short");
  else if (code == JERR_NO_SOI || code == JERR_INPUT_EMPTY)
    (void)CLC_FAIL("it is not a JPEG file");
  else
    (void)CLC_FAIL("%s", message);
  longjmp(((errors *)jpeg->err)->exit, 1);
}

/* Whether the bytes that libjpeg has skipped, up to a marker, are zeros that a camera padded its
 * data with. Other bytes are left over where damage has made the pixels end early. So are zeros
 * that have replaced data, but then libjpeg has used more of them than the few that it reads ahead.
 */
static bool skipped_padding(j_decompress_ptr jpeg) {
  enum { READ_AHEAD = 12 };
  const JOCTET *input = ((errors *)jpeg->err)->input, *marker = jpeg->src->next_input_byte;
  const JOCTET *first = marker;
  while (first > input && !first[-1])
    first--;
  ptrdiff_t used = marker - first - jpeg->err->msg_parm.i[0];
  return used >= 0 && used <= READ_AHEAD;
}

/* Where data is damaged or missing, libjpeg only warns, and makes up pixels. Oddities in the
 * headers, which some cameras write, change none. */
static void on_message(j_common_ptr jpeg, int level) {
  int code = jpeg->err->msg_code;
  bool in_headers = jpeg->is_decompressor && !((j_decompress_ptr)jpeg)->input_scan_number;
  bool harmless =
      code == JWRN_JFIF_MAJOR || code == JWRN_NOT_SEQUENTIAL ||
      (code == JWRN_EXTRANEOUS_DATA && (in_headers || skipped_padding((j_decompress_ptr)jpeg)));
  if (level < 0 && !harmless) on_error(jpeg);
}

/* libjpeg calls this for each row, and all through the scans of a progressive file. */
static void on_progress(j_common_ptr jpeg) {
  if (clc_cancel_check()) longjmp(((errors *)jpeg->err)->exit, 1);
}

static struct jpeg_error_mgr *catch_errors(errors *self) {
  jpeg_std_error(&self->manager);
  self->manager.error_exit = on_error;
  self->manager.emit_message = on_message;
  self->progress.progress_monitor = on_progress;
  return &self->manager;
}

/* Adobe's programs, whose marker nearly all such files have, store the inks inverted. */
static void inks_to_rgb(const JSAMPLE *inks, bool inverted, size_t width, JSAMPLE *rgb) {
  unsigned flip = inverted ? 0 : 255;
  for (size_t x = 0; x < width; x++)
    for (size_t i = 0; i < 3; i++)
      rgb[3 * x + i] = ((inks[4 * x + i] ^ flip) * (inks[4 * x + 3] ^ flip) + 127) / 255;
}

static clc_status check_size(j_decompress_ptr jpeg, size_t max_bytes, const clc_picture *picture) {
  size_t pixels = picture->width * picture->height, nbytes = pixels * picture->channels;
  if (nbytes > max_bytes)
    return CLC_FAIL("its %zu x %zu pixels are more than the limit of %zu bytes", picture->width,
                    picture->height, max_bytes);
  /* For a progressive file, libjpeg keeps all the coefficients. */
  if (jpeg_has_multiple_scans(jpeg)) nbytes += pixels * jpeg->num_components * sizeof(JCOEF);
  return clc_room_check(nbytes);
}

static clc_status read_pixels(j_decompress_ptr jpeg, size_t max_bytes, clc_picture *out) {
  if (jpeg->out_color_space == JCS_UNKNOWN)
    return CLC_FAIL("its %d channels are not grey, colour or CMYK", jpeg->num_components);
  *out = (clc_picture){jpeg->image_width, jpeg->image_height, jpeg->num_components > 1 ? 3 : 1, 8};
  CLC_TRY(check_size(jpeg, max_bytes, out));
  size_t pitch = out->width * out->channels;
  out->samples = CLC_TRY_ROOM(pitch * out->height);

  jpeg_start_decompress(jpeg);
  JSAMPARRAY inks = NULL;
  if (jpeg->out_color_space == JCS_CMYK)
    inks = jpeg->mem->alloc_sarray((j_common_ptr)jpeg, JPOOL_IMAGE, 4 * jpeg->image_width, 1);
  for (size_t y = 0; y < out->height; y++) {
    JSAMPROW row = (JSAMPROW)out->samples + y * pitch;
    jpeg_read_scanlines(jpeg, inks ? inks : &row, 1);
    if (inks) inks_to_rgb(*inks, jpeg->saw_Adobe_marker, out->width, row);
  }
  jpeg_finish_decompress(jpeg);
  return CLC_OK;
}

/* Only the markers that may have Exif data are saved, and XMP shares them. */
static unsigned read_orientation(j_decompress_ptr jpeg) {
  static const char start[] = "Exif\0";
  for (jpeg_saved_marker_ptr marker = jpeg->marker_list; marker; marker = marker->next)
    if (marker->data_length >= sizeof start && memcmp(marker->data, start, sizeof start) == 0)
      return clc_exif_orientation(marker->data + sizeof start, marker->data_length - sizeof start);
  return CLC_UPRIGHT;
}

static clc_status decode(j_decompress_ptr jpeg, size_t size, size_t max_bytes, bool orient,
                         clc_picture *out) {
  if (setjmp(((errors *)jpeg->err)->exit)) return CLC_ERROR;
  jpeg_create_decompress(jpeg);
  jpeg->progress = &((errors *)jpeg->err)->progress;
  jpeg_mem_src(jpeg, ((errors *)jpeg->err)->input, size);
  if (orient) jpeg_save_markers(jpeg, JPEG_APP0 + 1, UINT16_MAX);
  jpeg_read_header(jpeg, TRUE);
  unsigned orientation = read_orientation(jpeg);
  CLC_TRY(read_pixels(jpeg, max_bytes, out));
  return clc_picture_orient(out, orientation);
}

clc_status clc_jpeg_decode(const void *bytes, size_t size, size_t max_bytes, bool orient,
                           clc_picture *out) {
  errors catcher = {.input = bytes};
  struct jpeg_decompress_struct jpeg = {.err = catch_errors(&catcher)};
  out->samples = NULL;
  clc_status status = decode(&jpeg, size, max_bytes, orient, out);
  jpeg_destroy_decompress(&jpeg);
  if (status) free(out->samples);
  return status;
}

typedef struct {
  struct jpeg_destination_mgr manager;
  clc_sink *sink;
  JOCTET bytes[16384];
} destination;

static void start_output(j_compress_ptr jpeg) {
  destination *self = (destination *)jpeg->dest;
  self->manager.next_output_byte = self->bytes;
  self->manager.free_in_buffer = sizeof self->bytes;
}

static void write_output(j_compress_ptr jpeg) {
  destination *self = (destination *)jpeg->dest;
  if (!clc_sink_write(self->sink, self->bytes, sizeof self->bytes - self->manager.free_in_buffer))
    ERREXIT(jpeg, JERR_FILE_WRITE);
  start_output(jpeg);
}

/* libjpeg need not have brought the count of free bytes up to date. */
static boolean write_full_output(j_compress_ptr jpeg) {
  jpeg->dest->free_in_buffer = 0;
  write_output(jpeg);
  return TRUE;
}

static clc_status encode(j_compress_ptr jpeg, destination *output, const clc_picture *picture,
                         int quality) {
  if (setjmp(((errors *)jpeg->err)->exit)) return CLC_ERROR;
  jpeg_create_compress(jpeg);
  jpeg->progress = &((errors *)jpeg->err)->progress;
  jpeg->dest = &output->manager;
  jpeg->image_width = picture->width;
  jpeg->image_height = picture->height;
  jpeg->input_components = (int)picture->channels;
  jpeg->in_color_space = picture->channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
  jpeg_set_defaults(jpeg);
  jpeg_set_quality(jpeg, quality, TRUE);
  jpeg_start_compress(jpeg, TRUE);
  for (size_t y = 0; y < picture->height; y++) {
    JSAMPROW row = (JSAMPROW)picture->samples + y * picture->width * picture->channels;
    jpeg_write_scanlines(jpeg, &row, 1);
  }
  jpeg_finish_compress(jpeg);
  return CLC_OK;
}

clc_status clc_jpeg_encode(clc_sink *sink, const clc_picture *picture, int quality) {
  if (picture->width > JPEG_MAX_DIMENSION || picture->height > JPEG_MAX_DIMENSION)
    return CLC_FAIL("it is %zu x %zu pixels, and JPEG's limit is %ld each way", picture->width,
                    picture->height, JPEG_MAX_DIMENSION);
  errors catcher = {0};
  destination output = {{NULL, 0, start_output, write_full_output, write_output}, sink};
  struct jpeg_compress_struct jpeg = {.err = catch_errors(&catcher)};
  clc_status status = encode(&jpeg, &output, picture, quality);
  jpeg_destroy_compress(&jpeg);
  return status;
}

#else

#pragma GCC diagnostic ignored "-Wunused-parameter"

static clc_status absent(void) {
  return CLC_FAIL("clcore was built without libjpeg: install libjpeg-dev, and build clcore again");
}

clc_status clc_jpeg_decode(const void *bytes, size_t size, size_t max_bytes, bool orient,
                           clc_picture *out) {
  return absent();
}

clc_status clc_jpeg_encode(clc_sink *sink, const clc_picture *picture, int quality) {
  return absent();
}

#endif
