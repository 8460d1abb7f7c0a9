#include "core/base/file.h"

#include "core/base/system.h"

#include <errno.h>
#include <inttypes.h>

#define FAIL_ERRNO(verb, path) CLC_FAIL("cannot %s '%s': %s", verb, path, strerror(errno))

static clc_status read_all(FILE *file, const char *path, size_t limit, clc_text *out) {
  char chunk[16384];
  size_t total = 0;
  size_t size = 0;
  do {
    size = fread(chunk, 1, sizeof chunk, file);
    if (ferror(file)) return FAIL_ERRNO("read", path);
    total += size;
    if (total > limit) return CLC_FAIL("'%s' is larger than the limit of %zu bytes", path, limit);
    clc_text_add(out, chunk, size);
  } while (size == sizeof chunk && !out->failed);
  return clc_text_check(out);
}

clc_status clc_file_read(const char *path, size_t limit, clc_text *out) {
  FILE *file = clc_disk_read(path);
  if (!file) return FAIL_ERRNO("open", path);
  clc_status status = read_all(file, path, limit, out);
  fclose(file);
  return status;
}

static clc_status write_and_close(FILE *file, const char *path,
                                  clc_status (*write)(FILE *file, const void *data),
                                  const void *data) {
  if (!file) return FAIL_ERRNO("write", path);
  clc_status status = write(file, data);
  /* Not every fclose reports what its own flush could not write. */
  if (ferror(file) || (!status && fflush(file))) status = FAIL_ERRNO("write", path);
  if (fclose(file) && !status) status = FAIL_ERRNO("write", path);
  return status;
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

clc_status clc_file_write(const char *path, unsigned mode,
                          clc_status (*write)(FILE *file, const void *data), const void *data) {
  clc_disk_kind old = clc_disk_look(path).kind;
  if (old && old != CLC_DISK_FILE) /* a pipe or a terminal cannot be replaced */
    return write_and_close(clc_disk_write_in_place(path), path, write, data);
  if (old && !clc_disk_can_write(path)) return FAIL_ERRNO("write", path);

  CLC_AUTO_FREE char *resolved = clc_path_real(path); /* so that a symbolic link stays one */
  const char *target = resolved ? resolved : path;
  uint64_t tag = 0;
  if (!clc_system_entropy(&tag, sizeof tag)) return FAIL_ERRNO("write", path);
  CLC_AUTO_FREE char *temporary = CLC_TRY_ALLOC(
      clc_printed("%.*s.%016" PRIx64 ".tmp", temporary_prefix_length(target), target, tag));
  FILE *file = clc_disk_create(temporary, target, mode);
  clc_status status = write_and_close(file, path, write, data);
  if (!status && !clc_disk_replace(temporary, target)) status = FAIL_ERRNO("write", path);
  if (status && file) clc_disk_remove(temporary);
  return status;
}

static clc_status write_bytes(FILE *file, const void *data) {
  const clc_text *bytes = data;
  fwrite(bytes->data, 1, bytes->size, file);
  return CLC_OK;
}

clc_status clc_file_save(const char *path, const char *bytes, size_t size) {
  return clc_file_write(path, 0666, write_bytes, &(clc_text){(char *)bytes, size});
}

size_t clc_path_folder_length(const char *path) {
  size_t length = strlen(path);
  while (length && !strchr(clc_path_separators, path[length - 1]))
    length--;
  return length;
}
