#include "core/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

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
  FILE *file = fopen(path, "rbe");
  if (!file) return FAIL_ERRNO("open", path);
  clc_status status = read_all(file, path, limit, out);
  fclose(file);
  return status;
}

static clc_status write_and_close(int fd, const char *path,
                                  clc_status (*write)(FILE *file, const void *data),
                                  const void *data) {
  FILE *file = fdopen(fd, "wb");
  if (!file) {
    close(fd);
    return CLC_FAIL_MEMORY();
  }
  clc_status status = write(file, data);
  if (ferror(file)) status = FAIL_ERRNO("write", path);
  if (fclose(file) && !status) status = FAIL_ERRNO("write", path);
  return status;
}

clc_status clc_file_write(const char *path, mode_t mode,
                          clc_status (*write)(FILE *file, const void *data), const void *data) {
  struct stat old;
  bool exists = !stat(path, &old);
  if (exists && !S_ISREG(old.st_mode)) { /* a pipe or a terminal cannot be replaced */
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    return fd < 0 ? FAIL_ERRNO("write", path) : write_and_close(fd, path, write, data);
  }
  if (exists && access(path, W_OK)) return FAIL_ERRNO("write", path);

  CLC_AUTO_FREE char *resolved = realpath(path, NULL); /* so that a symbolic link stays one */
  const char *target = resolved ? resolved : path;
  static atomic_uint counter;
  CLC_TEXT(temporary);
  int fd = -1;
  do {
    temporary.size = 0;
    clc_text_printf(&temporary, "%s.%d-%u.tmp", target, (int)getpid(), counter++);
    CLC_TRY(clc_text_check(&temporary));
    fd = open(temporary.data, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  } while (fd < 0 && errno == EEXIST);
  if (fd < 0) return FAIL_ERRNO("write", path);
  if (exists) fchmod(fd, old.st_mode & 0777);

  clc_status status = write_and_close(fd, path, write, data);
  if (!status && rename(temporary.data, target)) status = FAIL_ERRNO("write", path);
  if (status) unlink(temporary.data);
  return status;
}
