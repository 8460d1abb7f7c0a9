#include "core/cache.h"

#include "core/file.h"
#include "core/vector.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#define MAX_BYTES ((size_t)256 << 20)
#define MAX_ENTRY_BYTES (MAX_BYTES / 4)
#define SUFFIX ".clcore"
enum { MAX_ENTRIES = 4096, HASH_DIGITS = 16 };

/* With these a driver changes every build behind our back. */
static const char *const driver_variables[] = {
    "POCL_EXTRA_BUILD_FLAGS", "POCL_LLVM_CPU_NAME",           "POCL_KERNELLIB_NAME",
    "POCL_WORK_GROUP_METHOD", "OCLGRIND_BUILD_OPTIONS",       "OCLGRIND_INTERACTIVE",
    "AMD_OCL_BUILD_OPTIONS",  "AMD_OCL_BUILD_OPTIONS_APPEND", "CL_CONFIG_CPU_TARGET_ARCH"};

static const char *variable(const char *name) {
  const char *value = secure_getenv(name);
  return value ? value : "";
}

void clc_cache_locate(clc_cache_slot *slot) {
  const char *chosen = variable("CLCORE_CACHE"), *caches = variable("XDG_CACHE_HOME");
  if (!strcmp(chosen, "off")) return;
  if (*chosen == '/') {
    clc_text_printf(&slot->folder, "%s", chosen);
  } else if (*chosen) {
    CLC_AUTO_FREE char *here = getcwd(NULL, 0);
    if (here) clc_text_printf(&slot->folder, "%s/%s", here, chosen);
  } else if (*caches == '/') {
    clc_text_printf(&slot->folder, "%s/clcore", caches);
  } else if (*variable("HOME") == '/') {
    clc_text_printf(&slot->folder, "%s/.cache/clcore", variable("HOME"));
  }
  if (slot->folder.failed) clc_text_free(&slot->folder);
  clc_text_printf(&slot->key, "clcore " CLCORE_VERSION "\n");
  for (size_t i = 0; i < CLC_LENGTH(driver_variables); i++) {
    const char *value = variable(driver_variables[i]);
    if (*value) clc_text_printf(&slot->key, "%s=%s%c", driver_variables[i], value, 0);
  }
}

void clc_cache_slot_free(clc_cache_slot *slot) {
  clc_text_free(&slot->folder);
  clc_text_free(&slot->key);
}

/* An entry is code that will run, so no other user may be able to swap it. */
static bool is_safe_folder(const char *path) {
  struct stat status;
  return stat(path, &status) == 0 && S_ISDIR(status.st_mode) &&
         (status.st_uid == geteuid() || status.st_uid == 0) &&
         (!(status.st_mode & S_IWOTH) || status.st_mode & S_ISVTX);
}

static bool is_safe_entry(const char *path) {
  struct stat status;
  return lstat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_uid == geteuid() &&
         !(status.st_mode & (S_IWGRP | S_IWOTH));
}

bool clc_cache_prepare(const clc_cache_slot *slot) {
  CLC_AUTO_FREE char *path = strdup(slot->folder.data);
  if (!path) return false;
  for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
    *slash = 0;
    mkdir(path, S_IRWXU);
  }
  mkdir(path, S_IRWXU);
  return is_safe_folder(path) && access(path, W_OK) == 0;
}

static bool find_path(const clc_cache_slot *slot, clc_text *out) {
  const Bytef *key = (const Bytef *)slot->key.data;
  clc_text_printf(out, "%s/%08lx%08lx" SUFFIX, slot->folder.data, crc32_z(0, key, slot->key.size),
                  adler32_z(1, key, slot->key.size));
  return !out->failed;
}

clc_bytes clc_cache_read(const clc_cache_slot *slot, clc_text *storage) {
  const clc_text *key = &slot->key;
  CLC_TEXT(path);
  if (!find_path(slot, &path) || !is_safe_folder(slot->folder.data) || !is_safe_entry(path.data) ||
      clc_file_read(path.data, MAX_ENTRY_BYTES, storage) || storage->size < key->size ||
      memcmp(storage->data, key->data, key->size) != 0)
    return (clc_bytes){0};
  utimensat(AT_FDCWD, path.data, NULL, 0);
  return (clc_bytes){storage->data + key->size, storage->size - key->size};
}

/* Keeping it bounded */

typedef struct {
  char name[64];
  double used;
  size_t size;
} entry;

/* The folder may hold the user's own files. A temporary file that a kill left behind is ours. */
static bool is_our_name(const char *name) {
  return strspn(name, "0123456789abcdef") == HASH_DIGITS &&
         !strncmp(name + HASH_DIGITS, SUFFIX, strlen(SUFFIX)) &&
         strlen(name) < sizeof((entry){0}.name);
}

static int newest_first(const void *left, const void *right) {
  const entry *a = left, *b = right;
  return (a->used < b->used) - (a->used > b->used);
}

static void trim(const char *path) {
  DIR *folder = opendir(path);
  if (!folder) return;
  CLC_AUTO_FREE entry *entries = NULL;
  size_t count = 0, kept = 0;
  for (const struct dirent *file; (file = readdir(folder));) {
    struct stat status;
    if (!is_our_name(file->d_name) ||
        fstatat(dirfd(folder), file->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0)
      continue;
    entry *item = CLC_APPEND(entries, count);
    if (!item) break;
    memcpy(item->name, file->d_name, strlen(file->d_name) + 1);
    item->used = (double)status.st_mtim.tv_sec + (double)status.st_mtim.tv_nsec / 1e9;
    item->size = (size_t)status.st_size;
  }
  if (count) qsort(entries, count, sizeof *entries, newest_first);
  for (size_t i = 0; i < count; i++) {
    kept += entries[i].size;
    if (kept > MAX_BYTES || i >= MAX_ENTRIES) unlinkat(dirfd(folder), entries[i].name, 0);
  }
  closedir(folder);
}

static clc_status write_parts(FILE *file, const void *data) {
  const clc_bytes *parts = data;
  for (int i = 0; i < 2; i++)
    if (fwrite(parts[i].data, 1, parts[i].size, file) != parts[i].size)
      return CLC_FAIL("cannot write to the cache");
  return CLC_OK;
}

void clc_cache_write(const clc_cache_slot *slot, clc_bytes value) {
  CLC_TEXT(path);
  if (slot->key.size + value.size > MAX_ENTRY_BYTES || !find_path(slot, &path)) return;
  /* Or the new file would follow its link, or take its mode. */
  if (!is_safe_entry(path.data)) unlink(path.data);
  const clc_bytes parts[] = {{slot->key.data, slot->key.size}, value};
  (void)clc_file_write(path.data, S_IRUSR | S_IWUSR, write_parts, parts);
  trim(slot->folder.data);
}
