#include "core/formats/gzip.h"

#include "core/base/cancel.h"
#include "core/base/room.h"

#include <zlib.h>

enum { GZIP_WINDOW = MAX_WBITS + 16, MEMORY_LEVEL = 8, STEP = 1 << 14 };

bool clc_is_gzip(const char *bytes, size_t size) {
  return size >= 2 && !memcmp(bytes, "\x1F\x8B", 2);
}

/* Gives the stream its next bytes, and returns how many are left. zlib counts in 32 bits. */
static size_t feed(z_stream *stream, const clc_text *from) {
  size_t left = from->size - (size_t)((char *)stream->next_in - from->data);
  stream->avail_in = (uInt)clc_cancel_step(left);
  return left;
}

static clc_status inflate_all(z_stream *stream, const clc_text *packed, size_t limit,
                              clc_text *out) {
  for (Bytef part[STEP];;) {
    CLC_TRY(clc_cancel_check());
    feed(stream, packed);
    stream->next_out = part;
    stream->avail_out = STEP;
    int result = inflate(stream, Z_NO_FLUSH);
    size_t size = STEP - stream->avail_out;
    if (size > limit - out->size)
      return CLC_FAIL("it unpacks to more than the limit of %zu bytes", limit);
    if (out->size + size >= out->capacity) CLC_TRY(clc_room_check(2 * out->size));
    clc_text_add(out, part, size);
    if (out->failed || result == Z_MEM_ERROR) return CLC_FAIL_MEMORY();
    if (result == Z_BUF_ERROR) return CLC_FAIL("it is cut short");
    if (result == Z_OK) continue;
    if (result != Z_STREAM_END) return CLC_FAIL("its compressed data are damaged");
    /* Several may be joined. Anything else after one is left alone, as gzip leaves it. */
    if (!clc_is_gzip((const char *)stream->next_in, feed(stream, packed))) return CLC_OK;
    inflateReset(stream);
  }
}

clc_status clc_gzip_decode(const clc_text *packed, size_t limit, clc_text *out) {
  z_stream stream = {.next_in = (Bytef *)packed->data};
  if (inflateInit2(&stream, GZIP_WINDOW) != Z_OK) return CLC_FAIL_MEMORY();
  clc_status status = inflate_all(&stream, packed, limit, out);
  inflateEnd(&stream);
  return status;
}

clc_status clc_gzip_encode(clc_sink *sink, const clc_text *bytes) {
  z_stream stream = {.next_in = (Bytef *)bytes->data};
  if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW, MEMORY_LEVEL,
                   Z_DEFAULT_STRATEGY) != Z_OK)
    return CLC_FAIL_MEMORY();
  Bytef part[STEP];
  for (int result = Z_OK; result == Z_OK;) {
    bool is_last = feed(&stream, bytes) <= CLC_CANCEL_STEP;
    stream.next_out = part;
    stream.avail_out = STEP;
    result = deflate(&stream, is_last ? Z_FINISH : Z_NO_FLUSH);
    if (!clc_sink_write(sink, part, STEP - stream.avail_out)) break;
  }
  deflateEnd(&stream);
  return CLC_OK;
}
