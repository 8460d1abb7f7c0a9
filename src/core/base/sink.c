#include "core/base/sink.h"

#include "core/base/cancel.h"
#include "core/base/disk.h"
#include "core/base/process.h"

#include <errno.h>
#include <inttypes.h>

static void note_failure(clc_sink *sink) {
  if (!sink->error) sink->error = errno ? errno : EIO;
}

/* A name may be as long as the system allows, so that of its temporary file has only its start.
 * That is kept to ASCII, which cannot be cut inside a character. */
static int temporary_prefix_length(const char *path) {
  enum { MOST_KEPT = 32 };
  size_t folder = clc_path_folder_length(path), end = folder;
  while (end < folder + MOST_KEPT && path[end] && !(path[end] & 0x80))
    end++;
  return (int)end;
}

static FILE *open_file(clc_sink *sink, unsigned mode) {
  clc_disk_kind old = clc_disk_look(sink->path).kind;
  if (old && old != CLC_DISK_FILE) { /* a pipe or a terminal cannot be replaced */
    clc_process_may_block();
    return clc_disk_write_in_place(sink->path);
  }
  if (old && !clc_disk_can_write(sink->path)) return NULL;

  uint64_t tag = 0;
  sink->target = clc_path_real(sink->path); /* so that a symbolic link stays one */
  if (!sink->target) sink->target = strdup(sink->path);
  if (!sink->target || !clc_system_entropy(&tag, sizeof tag)) return NULL;
  CLC_AUTO_FREE char *name = clc_printed("%.*s.%016" PRIx64 ".tmp",
                                         temporary_prefix_length(sink->target), sink->target, tag);
  FILE *file = name ? clc_disk_create(name, sink->target, mode) : NULL;
  if (file) {
    sink->temporary = name;
    name = NULL;
  }
  return file;
}

clc_status clc_sink_open(const char *path, unsigned mode, clc_sink *out) {
  *out = (clc_sink){path};
  if (!path || (out->file = open_file(out, mode))) return CLC_OK;
  note_failure(out);
  return clc_sink_close(out, CLC_ERROR);
}

static bool write_memory(clc_sink *sink, const char *bytes, size_t size) {
  size_t over = sink->bytes.size - sink->at < size ? sink->bytes.size - sink->at : size;
  if (over) memcpy(sink->bytes.data + sink->at, bytes, over);
  clc_text_add(&sink->bytes, bytes + over, size - over);
  if (sink->bytes.failed)
    errno = ENOMEM;
  else
    sink->at += size;
  return !sink->bytes.failed;
}

bool clc_sink_write(clc_sink *sink, const void *bytes, size_t size) {
  for (size_t done = 0; done < size && !sink->error; done += CLC_CANCEL_STEP) {
    const char *part = (const char *)bytes + done;
    size_t step = clc_cancel_step(size - done);
    if (clc_cancel_check())
      sink->error = ECANCELED;
    else if (sink->path ? fwrite(part, 1, step, sink->file) != step
                        : !write_memory(sink, part, step))
      note_failure(sink);
  }
  return !sink->error;
}

int64_t clc_sink_seek(clc_sink *sink, int64_t offset, int whence) {
  if (sink->path) {
    bool moves = offset || whence != SEEK_CUR;
    int64_t place = moves && fseeko(sink->file, offset, whence) ? -1 : ftello(sink->file);
    if (place < 0) note_failure(sink);
    return place;
  }
  offset += (int64_t)(whence == SEEK_SET ? 0 : whence == SEEK_CUR ? sink->at : sink->bytes.size);
  if (offset < 0 || (size_t)offset > sink->bytes.size) return -1;
  sink->at = (size_t)offset;
  return offset;
}

void clc_sink_expect(clc_sink *sink, size_t size) {
  if (!sink->path) clc_text_reserve(&sink->bytes, size);
}

void clc_sink_hand_over(clc_sink *sink) {
  /* Not every fclose reports what its own flush could not write. */
  if (sink->file && (ferror(sink->file) || fflush(sink->file))) note_failure(sink);
  if (sink->file && fclose(sink->file)) note_failure(sink);
  sink->file = NULL;
}

clc_status clc_sink_close(clc_sink *sink, clc_status status) {
  clc_sink_hand_over(sink);
  if (!status && !sink->error && sink->temporary) {
    status = clc_cancel_commit();
    if (!status && !clc_disk_replace(sink->temporary, sink->target)) note_failure(sink);
  }
  if (sink->error)
    status = sink->path ? CLC_FAIL("cannot write '%s': %s", sink->path, strerror(sink->error))
                        : CLC_FAIL_MEMORY();
  else if (status && sink->path)
    clc_error_prefix("cannot save '%s': ", sink->path);
  if (!status) { /* it has taken the target's place */
    free(sink->temporary);
    sink->temporary = NULL;
  }
  clc_sink_abandon(sink);
  return status;
}

void clc_sink_abandon(clc_sink *sink) {
  clc_sink_hand_over(sink);
  if (sink->temporary) clc_disk_remove(sink->temporary);
  free(sink->target);
  free(sink->temporary);
  sink->target = sink->temporary = NULL;
}
