#include "core/base/file.h"

#include "core/base/cancel.h"
#include "core/base/process.h"
#include "core/base/room.h"
#include "core/base/sink.h"

#include <errno.h>

static clc_status too_large(size_t limit) {
  return CLC_FAIL("it is larger than the limit of %zu bytes", limit);
}

/* Makes room for `size` more bytes, of which there are then `total`. */
static clc_status make_room(clc_text *text, size_t size, size_t total, size_t limit) {
  if (total > limit) return too_large(limit);
  if (size > CLC_CANCEL_STEP) CLC_TRY(clc_room_check(size));
  clc_text_reserve(text, size);
  return clc_text_check(text);
}

/* `expected` may be wrong: a pipe has no size, and a file may grow. */
static clc_status read_all(FILE *file, size_t expected, size_t limit, clc_text *out) {
  enum { LEAST_STEP = 4096 };
  CLC_TRY(make_room(out, expected + LEAST_STEP, expected, limit));
  for (size_t total = 0; !feof(file);) {
    CLC_TRY(clc_cancel_check());
    if (out->size + 1 == out->capacity) CLC_TRY(make_room(out, out->size, total, limit));
    size_t size =
        fread(out->data + out->size, 1, clc_cancel_step(out->capacity - out->size - 1), file);
    out->size += size;
    out->data[out->size] = '\0';
    if (ferror(file)) return CLC_FAIL("%s", strerror(errno));
    if ((total += size) > limit) return too_large(limit);
  }
  return CLC_OK;
}

static clc_status read_file(const char *path, size_t limit, clc_text *out, bool *is_open) {
  clc_disk_facts facts = clc_disk_look(path);
  if (facts.kind == CLC_DISK_OTHER) clc_process_may_block();
  FILE *file = clc_disk_read(path);
  *is_open = file;
  if (!file) return CLC_FAIL("%s", strerror(errno));
  clc_status status = read_all(file, facts.kind == CLC_DISK_FILE ? facts.size : 0, limit, out);
  fclose(file);
  return status;
}

clc_status clc_file_read(const char *path, size_t limit, clc_text *out) {
  bool is_open = false;
  clc_status status = read_file(path, limit, out, &is_open);
  if (status) clc_error_prefix("cannot %s '%s': ", is_open ? "read" : "open", path);
  return status;
}

clc_status clc_input_read(const clc_input *input, size_t limit, clc_text *out) {
  if (input->path) return read_file(input->path, limit, out, &(bool){false});
  CLC_TRY(make_room(out, input->size, input->size, limit));
  CLC_TRY(clc_cancel_copy(out->data, input->bytes, input->size));
  out->size = input->size;
  out->data[out->size] = '\0';
  return CLC_OK;
}

clc_status clc_input_blame(const clc_input *input, clc_status status) {
  if (status && input->path)
    clc_error_prefix("cannot load '%s': ", input->path);
  else if (status)
    clc_error_prefix("cannot load the data: ");
  return status;
}

clc_status clc_reader_open(const clc_input *input, clc_reader *out) {
  *out = (clc_reader){.bytes = input->bytes, .size = input->size};
  if (!input->path) return CLC_OK;
  clc_disk_facts facts = clc_disk_look(input->path);
  if (facts.kind == CLC_DISK_FILE) {
    out->size = facts.size;
    out->file = clc_disk_read(input->path);
    return out->file ? CLC_OK : CLC_FAIL("%s", strerror(errno));
  }
  CLC_TRY(clc_input_read(input, SIZE_MAX, &out->piped));
  out->bytes = out->piped.data;
  out->size = out->piped.size;
  return CLC_OK;
}

clc_status clc_reader_read(clc_reader *reader, void *to, size_t size) {
  if (size > reader->size - reader->at) return CLC_FAIL("it is cut short");
  size_t from = reader->at;
  reader->at += size;
  if (!reader->file) return to ? clc_cancel_copy(to, reader->bytes + from, size) : CLC_OK;
  if (!to)
    return fseeko(reader->file, (int64_t)size, SEEK_CUR) ? CLC_FAIL("%s", strerror(errno)) : CLC_OK;
  for (size_t done = 0; done < size; done += CLC_CANCEL_STEP) {
    size_t step = clc_cancel_step(size - done);
    CLC_TRY(clc_cancel_check());
    if (fread((char *)to + done, 1, step, reader->file) != step)
      return CLC_FAIL("%s", ferror(reader->file) ? strerror(errno) : "it shrank while it was read");
  }
  return CLC_OK;
}

void clc_reader_close(clc_reader *reader) {
  if (reader->file) (void)fclose(reader->file);
  clc_text_free(&reader->piped);
  *reader = (clc_reader){0};
}

clc_status clc_file_write(const char *path, unsigned mode,
                          clc_status (*write)(FILE *file, const void *data), const void *data) {
  clc_sink sink;
  CLC_TRY(clc_sink_open(path, mode, &sink));
  return clc_sink_close(&sink, write(sink.file, data));
}

clc_status clc_file_save(const char *path, const char *bytes, size_t size) {
  clc_sink sink;
  CLC_TRY(clc_sink_open(path, 0666, &sink));
  clc_sink_write(&sink, bytes, size);
  return clc_sink_close(&sink, CLC_OK);
}
