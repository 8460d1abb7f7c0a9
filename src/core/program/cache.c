#include "core/program/cache.h"

#include "core/base/file.h"

#include <stdatomic.h>
#include <zlib.h>

#define MAX_BYTES ((size_t)256 << 20)
#define MAX_ENTRY_BYTES (MAX_BYTES / 4)
#define SUFFIX ".clcore"
enum { MAX_ENTRIES = 4096, HASH_DIGITS = 16, LONGEST_NAME = 63 };

/* With these a driver changes every build behind our back. */
static const char *const driver_variables[] = {
    "POCL_EXTRA_BUILD_FLAGS", "POCL_LLVM_CPU_NAME",           "POCL_KERNELLIB_NAME",
    "POCL_WORK_GROUP_METHOD", "OCLGRIND_BUILD_OPTIONS",       "OCLGRIND_INTERACTIVE",
    "AMD_OCL_BUILD_OPTIONS",  "AMD_OCL_BUILD_OPTIONS_APPEND", "CL_CONFIG_CPU_TARGET_ARCH",
    "RUSTICL_FEATURES"};

void clc_cache_locate(clc_cache_slot *slot) {
  CLC_AUTO_FREE char *chosen = clc_path_from_variable("CLCORE_CACHE");
  if (chosen && !strcmp(chosen, "off")) return;
  if (chosen && clc_path_is_absolute(chosen)) {
    clc_text_printf(&slot->folder, "%s", chosen);
  } else {
    CLC_AUTO_FREE char *parent = chosen ? clc_path_real(".") : clc_path_of_caches();
    if (parent) clc_text_printf(&slot->folder, "%s/%s", parent, chosen ? chosen : "clcore");
  }
  if (slot->folder.failed) clc_text_free(&slot->folder);
  /* The second number goes up when the same source comes to give a better manifest. */
  clc_text_printf(&slot->key, "clcore " CLCORE_VERSION " 2\n");
  for (size_t i = 0; i < CLC_LENGTH(driver_variables); i++) {
    const char *value = getenv(driver_variables[i]);
    if (value && *value) clc_text_printf(&slot->key, "%s=%s%c", driver_variables[i], value, 0);
  }
}

clc_status clc_cache_complete_key(clc_cache_slot *slot, const clc_target *target,
                                  const char *options, const char *text) {
  for (size_t i = 0; i < target->count; i++) {
    CLC_TRY(clc_target_identify(target, i, &slot->key));
    clc_target_add_abilities(target, i, &slot->key);
    clc_text_printf(&slot->key, "\n");
  }
  clc_text_printf(&slot->key, "%s%c%s%c", options, 0, text, 0);
  return clc_text_check(&slot->key);
}

void clc_cache_slot_free(clc_cache_slot *slot) {
  clc_text_free(&slot->folder);
  clc_text_free(&slot->key);
}

/* An entry is code that will run, so no other user may be able to swap it. */
static bool is_safe_folder(const char *path) {
  clc_disk_facts facts = clc_disk_look(path);
  return facts.kind == CLC_DISK_FOLDER && facts.is_safe;
}

static bool is_safe_entry(const char *path) {
  clc_disk_facts facts = clc_disk_look_at_link(path);
  return facts.kind == CLC_DISK_FILE && facts.is_safe;
}

bool clc_cache_prepare(const clc_cache_slot *slot) {
  CLC_AUTO_FREE char *path = strdup(slot->folder.data);
  if (!path) return false;
  for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
    *slash = 0;
    clc_disk_make_private_folder(path);
  }
  clc_disk_make_private_folder(path);
  return is_safe_folder(path) && clc_disk_can_write(path);
}

static char *entry_path(const clc_cache_slot *slot) {
  const Bytef *key = (const Bytef *)slot->key.data;
  return clc_printed("%s/%08lx%08lx" SUFFIX, slot->folder.data, crc32_z(0, key, slot->key.size),
                     adler32_z(1, key, slot->key.size));
}

clc_bytes clc_cache_read(const clc_cache_slot *slot, clc_text *storage) {
  const clc_text *key = &slot->key;
  CLC_AUTO_FREE char *path = entry_path(slot);
  if (!path || !is_safe_folder(slot->folder.data) || !is_safe_entry(path) ||
      clc_file_read(path, MAX_ENTRY_BYTES, storage) || storage->size < key->size ||
      memcmp(storage->data, key->data, key->size) != 0)
    return (clc_bytes){0};
  clc_disk_touch(path);
  return (clc_bytes){storage->data + key->size, storage->size - key->size};
}

/* Keeping it bounded */

typedef struct {
  char *path;
  clc_disk_facts facts;
} entry;

/* The folder may hold the user's own files. A temporary file that a kill left behind is ours. */
static bool is_our_name(const char *name) {
  return strspn(name, "0123456789abcdef") == HASH_DIGITS &&
         !strncmp(name + HASH_DIGITS, SUFFIX, strlen(SUFFIX)) && strlen(name) <= LONGEST_NAME;
}

static int newest_first(const void *left, const void *right) {
  double a = ((const entry *)left)->facts.modified, b = ((const entry *)right)->facts.modified;
  return (a < b) - (a > b);
}

typedef struct {
  const char *folder;
  entry *entries;
  size_t count;
} listing;

static bool list_entry(void *data, const char *name, bool may_be_folder) {
  listing *list = data;
  (void)may_be_folder;
  if (!is_our_name(name)) return true;
  entry *item = CLC_APPEND(list->entries, list->count);
  if (item) item->path = clc_printed("%s/%s", list->folder, name);
  if (item && item->path) item->facts = clc_disk_look_at_link(item->path);
  return item;
}

/* A trim looks at every entry, which in a full cache can take longer than a build. So it leaves a
 * sixteenth of each limit spare, and a process trims after its first write, and then only once it
 * has used that up. */
#define SPARE_BYTES (MAX_BYTES / 16)
enum { SPARE_ENTRIES = MAX_ENTRIES / 16 };

static bool uses_up_spare_room(size_t bytes) {
  static atomic_size_t used = SPARE_BYTES;
  const size_t least = SPARE_BYTES / SPARE_ENTRIES;
  size_t share = bytes > least ? bytes : least;
  if (atomic_fetch_add(&used, share) + share <= SPARE_BYTES) return false;
  used = 0;
  return true;
}

static void trim(const char *folder) {
  listing list = {folder};
  clc_disk_list(folder, list_entry, &list);
  if (list.count) qsort(list.entries, list.count, sizeof *list.entries, newest_first);
  for (size_t i = 0, kept = 0; i < list.count; i++) {
    CLC_AUTO_FREE char *path = list.entries[i].path;
    kept += list.entries[i].facts.size;
    if (path && (kept > MAX_BYTES - SPARE_BYTES || i >= MAX_ENTRIES - SPARE_ENTRIES))
      clc_disk_remove(path);
  }
  free(list.entries);
}

static clc_status write_parts(FILE *file, const void *data) {
  const clc_bytes *parts = data;
  for (int i = 0; i < 2; i++)
    if (fwrite(parts[i].data, 1, parts[i].size, file) != parts[i].size)
      return CLC_FAIL("cannot write to the cache");
  return CLC_OK;
}

void clc_cache_write(const clc_cache_slot *slot, clc_bytes value) {
  CLC_AUTO_FREE char *path = entry_path(slot);
  if (slot->key.size + value.size > MAX_ENTRY_BYTES || !path) return;
  /* Or the new file would follow its link, or take its mode. */
  if (!is_safe_entry(path)) clc_disk_remove(path);
  const clc_bytes parts[] = {{slot->key.data, slot->key.size}, value};
  (void)clc_file_write(path, 0600, write_parts, parts);
  if (uses_up_spare_room(slot->key.size + value.size)) trim(slot->folder.data);
}
