#include "array/io/npz.h"

#include "array/io/format.h"
#include "array/io/npy.h"
#include "core/base/archive.h"
#include "core/base/encoding.h"
#include "core/base/vector.h"
#include "core/runtime/host.h"

static const char ending[] = ".npy";
enum { ENDING_SIZE = sizeof ending - 1, LONGEST_NAME = UINT16_MAX - ENDING_SIZE };

static void destroy_npz(void *object) {
  clc_npz *npz = object;
  for (size_t i = 0; i < npz->count; i++) {
    free(npz->members[i].name);
    clc_release(npz->members[i].array);
    clc_release(npz->members[i].elements);
  }
  free(npz->members);
}

clc_status clc_npz_create(clc_npz **out) {
  static const clc_class npz_class = {
      .kind = CLC_INTERNAL, .size = sizeof(clc_npz), .destroy = destroy_npz};
  *out = clc_new(NULL, &npz_class);
  return *out ? CLC_OK : CLC_NO_MEMORY;
}

clc_status clc_npz_add(clc_npz *npz, const char *name, clc_array *array, bool is_complex) {
  if (strlen(name) > LONGEST_NAME)
    return CLC_FAIL("an array's name may have at most %d bytes", LONGEST_NAME);
  if (!clc_is_utf8(name))
    return CLC_FAIL("an array's name must be UTF-8, got %s", clc_excerpt(name, strlen(name)).text);
  clc_npz_member *member = CLC_APPEND(npz->members, npz->count);
  if (!member) return CLC_NO_MEMORY;
  member->array = clc_retain(array);
  member->is_complex = is_complex;
  return clc_copy_text(name, SIZE_MAX, &member->name);
}

clc_status clc_npz_fill(clc_npz_member *member, const void *elements) {
  const clc_array *array = member->array;
  if (!array->count) return CLC_OK;
  CLC_TRY(clc_host_create(array->object.runtime, NULL, clc_dtype_stored(array->type), array->count,
                          &member->elements));
  member->elements->object.hidden = true;
  memcpy(member->elements->data, elements, member->elements->nbytes);
  return CLC_OK;
}

/* Loading */

/* Archives that people pack have folders, and macOS adds files of its own. */
static bool is_array(const clc_archive_entry *entry) {
  size_t length = strlen(entry->name);
  return !(length && entry->name[length - 1] == '/') && strncmp(entry->name, "__MACOSX/", 9) != 0;
}

static clc_status blame(clc_status status, const clc_archive_entry *entry) {
  if (status) clc_error_prefix("in %s: ", clc_excerpt(entry->name, strlen(entry->name)).text);
  return status;
}

/* No more is ever unpacked than an entry declares, so these sizes can be relied on. */
static clc_status check_sizes(const clc_context *context, clc_archive *archive) {
  size_t total = 0;
  for (size_t i = 0; i < clc_archive_count(archive); i++) {
    clc_archive_entry entry;
    CLC_TRY(clc_archive_describe(archive, i, &entry));
    if (!is_array(&entry)) continue;
    if (entry.size > context->max_alloc_size + CLC_NPY_HEADER_ROOM)
      return blame(CLC_FAIL("it unpacks to %zu bytes, and the device's limit for an array is %zu",
                            entry.size, context->max_alloc_size),
                   &entry);
    total += entry.size;
    if (total > context->memory_size)
      return CLC_FAIL("it unpacks to more than the device's limit of %zu bytes in all",
                      context->memory_size);
  }
  return CLC_OK;
}

/* `start` is scratch memory for a header. */
static clc_status load_member(clc_engine *engine, clc_archive *archive, size_t index,
                              const clc_archive_entry *entry, char *start, clc_npz *npz) {
  size_t at_hand = entry->size < CLC_NPY_HEADER_ROOM ? entry->size : CLC_NPY_HEADER_ROOM;
  CLC_TRY(clc_archive_begin(archive, index));
  CLC_TRY(clc_archive_read(archive, start, at_hand));
  clc_npy npy;
  CLC_TRY(clc_npy_parse(start, at_hand, entry->size, &npy));
  CLC_AUTO clc_host *host = NULL;
  CLC_TRY(clc_npy_stage(engine, &npy, &host));
  size_t early = at_hand - npy.start < host->nbytes ? at_hand - npy.start : host->nbytes;
  if (early) memcpy(host->data, start + npy.start, early);
  if (early < host->nbytes)
    CLC_TRY(clc_archive_read(archive, (char *)host->data + early, host->nbytes - early));
  CLC_TRY(clc_archive_end(archive));

  CLC_AUTO clc_array *array = NULL;
  CLC_TRY(clc_npy_upload(engine, &npy, host, &array));
  size_t length = strlen(entry->name);
  if (length >= ENDING_SIZE && strcmp(entry->name + length - ENDING_SIZE, ending) == 0)
    length -= ENDING_SIZE;
  CLC_AUTO_FREE char *name = NULL;
  CLC_TRY(clc_copy_text(entry->name, length, &name));
  return clc_npz_add(npz, name, array, npy.is_complex);
}

static clc_status load_members(clc_engine *engine, clc_archive *archive, clc_npz *npz) {
  CLC_TRY(check_sizes(engine->context, archive));
  CLC_AUTO_FREE char *start = malloc(CLC_NPY_HEADER_ROOM);
  if (!start) return CLC_FAIL_MEMORY();
  for (size_t i = 0; i < clc_archive_count(archive); i++) {
    clc_archive_entry entry;
    CLC_TRY(clc_archive_describe(archive, i, &entry));
    if (is_array(&entry))
      CLC_TRY(blame(load_member(engine, archive, i, &entry, start, npz), &entry));
  }
  return CLC_OK;
}

clc_status clc_npz_load(clc_engine *engine, const char *path, clc_npz **out) {
  CLC_AUTO clc_npz *npz = NULL;
  CLC_TRY(clc_npz_create(&npz));
  clc_archive *archive = NULL;
  CLC_TRY(clc_blame_load(clc_archive_open(path, &archive), path));
  clc_status status = load_members(engine, archive, npz);
  clc_archive_close(archive);
  if (!status) *out = clc_retain(npz);
  return clc_blame_load(status, path);
}

/* Saving */

static int by_name(const void *a, const void *b) {
  return strcmp(((const clc_npz_member *)a)->name, ((const clc_npz_member *)b)->name);
}

static clc_status describe_member(const void *data, size_t index, clc_archive_item *item) {
  const clc_npz_member *member = &((const clc_npz *)data)->members[index];
  clc_text_printf(&item->name, "%s%s", member->name, ending);
  item->body = member->elements ? member->elements->data : NULL;
  item->body_size = clc_array_bytes(member->array);
  CLC_TRY(clc_text_check(&item->name));
  return clc_npy_header(member->array, member->is_complex, &item->head);
}

clc_status clc_npz_save(const char *path, clc_npz *npz, bool compress) {
  if (npz->count) qsort(npz->members, npz->count, sizeof *npz->members, by_name);
  return clc_archive_save(path, npz->count, describe_member, npz, compress);
}
