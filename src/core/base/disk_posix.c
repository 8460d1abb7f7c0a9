#include "core/base/disk.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef __APPLE__
#define MODIFIED st_mtimespec
#define USUAL_CACHES "Library/Caches"
#define secure_getenv(name) (issetugid() ? NULL : getenv(name))
#else
#define MODIFIED st_mtim
#define USUAL_CACHES ".cache"
#endif

const char clc_path_separators[] = "/";

bool clc_path_is_absolute(const char *path) {
  return *path == '/';
}

char *clc_path_real(const char *path) {
  return realpath(path, NULL);
}

char *clc_path_for_driver(const char *path) {
  return strdup(path);
}

char *clc_path_from_variable(const char *name) {
  const char *value = secure_getenv(name);
  return value && *value ? strdup(value) : NULL;
}

char *clc_path_of_caches(void) {
  const char *caches = secure_getenv("XDG_CACHE_HOME"), *home = secure_getenv("HOME");
  if (caches && *caches == '/') return strdup(caches);
  return home && *home == '/' ? clc_printed("%s/" USUAL_CACHES, home) : NULL;
}

static clc_disk_facts facts_by(int (*ask)(const char *, struct stat *), const char *path) {
  struct stat status;
  if (ask(path, &status)) return (clc_disk_facts){CLC_DISK_NOTHING};
  mode_t mode = status.st_mode;
  bool is_own = status.st_uid == geteuid();
  return (clc_disk_facts){S_ISREG(mode)   ? CLC_DISK_FILE
                          : S_ISDIR(mode) ? CLC_DISK_FOLDER
                          : S_ISLNK(mode) ? CLC_DISK_LINK
                                          : CLC_DISK_OTHER,
                          (uint64_t)status.st_size,
                          (double)status.MODIFIED.tv_sec + (double)status.MODIFIED.tv_nsec / 1e9,
                          S_ISDIR(mode) ? (is_own || status.st_uid == 0) &&
                                              (!(mode & S_IWOTH) || mode & S_ISVTX)
                                        : is_own && !(mode & (S_IWGRP | S_IWOTH))};
}

clc_disk_facts clc_disk_look(const char *path) {
  return facts_by(stat, path);
}

clc_disk_facts clc_disk_look_at_link(const char *path) {
  return facts_by(lstat, path);
}

bool clc_disk_can_write(const char *path) {
  return !access(path, W_OK);
}

bool clc_disk_list(const char *folder, clc_disk_visitor *visit, void *data) {
  DIR *stream = opendir(folder);
  if (!stream) return false;
  for (const struct dirent *entry; (entry = readdir(stream));) {
    bool is_dots = !strcmp(entry->d_name, ".") || !strcmp(entry->d_name, "..");
    if (!is_dots && !visit(data, entry->d_name, entry->d_type != DT_REG)) break;
  }
  closedir(stream);
  return true;
}

static FILE *stream_of(int fd, const char *mode) {
  FILE *file = fd < 0 ? NULL : fdopen(fd, mode);
  if (!file && fd >= 0) close(fd);
  return file;
}

FILE *clc_disk_read(const char *path) {
  return stream_of(open(path, O_RDONLY | O_CLOEXEC), "rb");
}

FILE *clc_disk_write_in_place(const char *path) {
  return stream_of(open(path, O_WRONLY | O_CLOEXEC), "wb");
}

FILE *clc_disk_create(const char *path, const char *like, unsigned mode) {
  struct stat old;
  int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  if (fd >= 0 && !stat(like, &old)) fchmod(fd, old.st_mode & 0777);
  FILE *file = stream_of(fd, "wb");
  if (!file && fd >= 0) unlink(path);
  return file;
}

char *clc_disk_temporary(void) {
  const char *folder = secure_getenv("TMPDIR");
  char *path = clc_printed("%s/clcore-XXXXXX", folder && *folder == '/' ? folder : "/tmp");
  int fd = path ? mkstemp(path) : -1;
  if (fd >= 0 && !close(fd)) return path;
  free(path);
  return NULL;
}

bool clc_disk_replace(const char *from, const char *to) {
  return !rename(from, to);
}

bool clc_disk_remove(const char *path) {
  return !unlink(path);
}

bool clc_disk_make_private_folder(const char *path) {
  return !mkdir(path, S_IRWXU);
}

bool clc_disk_touch(const char *path) {
  return !utimensat(AT_FDCWD, path, NULL, 0);
}
