#include "array/io/npz.h"

#include "array/base/sizes.h"
#include "array/io/format.h"
#include "core/base/encoding.h"
#include "core/base/room.h"
#include "core/formats/archive.h"

#include <math.h>

static const char ending[] = ".npy";
enum { ENDING_SIZE = sizeof ending - 1, LONGEST_NAME = UINT16_MAX - ENDING_SIZE };

static void destroy_npz(void *object) {
  clc_npz *npz = object;
  for (size_t i = 0; i < npz->count; i++) {
    free(npz->members[i].name);
    clc_release(npz->members[i].array);
    clc_release(npz->members[i].elements);
    free(npz->members[i].characters);
    free(npz->members[i].refusal);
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
    return CLC_FAIL("an array's name must be UTF-8, got %s", clc_excerpt_of(name).text);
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
  if (status) clc_error_prefix("in %s: ", clc_excerpt_of(entry->name).text);
  return status;
}

/* No more is ever unpacked than an entry declares, so these sizes can be relied on. */
static clc_status check_sizes(const clc_context *context, clc_archive *archive) {
  size_t total = 0;
  for (size_t i = 0; i < archive->count; i++) {
    clc_archive_entry entry = archive->entries[i];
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

/* The first bytes of the entry that is being read, and what they say. */
typedef struct {
  const char *bytes;
  size_t size;
  clc_npy npy;
} opening;

static clc_status read_elements(clc_archive *archive, const opening *head, char *out) {
  size_t nbytes = head->npy.count * clc_dtypes[head->npy.type].size;
  size_t early = clc_at_most(head->size - head->npy.start, nbytes);
  if (early) memcpy(out, head->bytes + head->npy.start, early);
  if (early < nbytes) CLC_TRY(clc_archive_read(archive, out + early, nbytes - early));
  return clc_archive_end(archive);
}

static clc_status load_array(clc_engine *engine, clc_archive *archive, const opening *head,
                             clc_npz_member *member) {
  CLC_AUTO clc_host *host = NULL;
  CLC_TRY(clc_npy_stage(engine, &head->npy, &host));
  CLC_TRY(read_elements(archive, head, host->data));
  member->is_complex = head->npy.is_complex;
  return clc_npy_upload(engine, &head->npy, host, &member->array);
}

/* The caller will make a value of each string and list, which takes room even if it is empty. */
static clc_status check_room_for_strings(const clc_npy *npy, size_t nbytes) {
  enum { BYTES_PER_VALUE = 64 };
  double values = 1, in_all = 0;
  for (unsigned axis = 0; axis < npy->shape.rank; axis++) {
    values *= (double)npy->shape.dims[axis];
    in_all += values;
  }
  size_t needed =
      (size_t)fmin(2.0 * (double)nbytes + BYTES_PER_VALUE * in_all, (double)(SIZE_MAX / 4));
  return clc_room_check(needed);
}

static clc_status load_strings(clc_archive *archive, const opening *head, clc_npz_member *member) {
  enum { LAST_CODE_POINT = 0x10FFFF };
  const clc_npy *npy = &head->npy;
  size_t nbytes = npy->count * clc_dtypes[npy->type].size;
  CLC_TRY(check_room_for_strings(npy, nbytes));
  member->characters = CLC_TRY_ALLOC(calloc(nbytes + 1, 1));
  CLC_TRY(read_elements(archive, head, member->characters));
  clc_npy_make_native(npy, member->characters);
  for (size_t i = 0; npy->type == CLC_UINT && i < npy->count; i++)
    if (((const uint32_t *)member->characters)[i] > LAST_CODE_POINT)
      return CLC_FAIL("it is damaged: one of its strings is not Unicode");
  return CLC_OK;
}

/* `start` is scratch memory for a header. */
static clc_status load_member(clc_engine *engine, clc_archive *archive, size_t index,
                              const clc_archive_entry *entry, char *start, clc_npz *npz) {
  size_t length = strlen(entry->name);
  bool has_ending =
      length >= ENDING_SIZE && strcmp(entry->name + length - ENDING_SIZE, ending) == 0;
  CLC_AUTO_FREE char *name = NULL;
  CLC_TRY(clc_copy_text(entry->name, has_ending ? length - ENDING_SIZE : length, &name));
  CLC_TRY(clc_npz_add(npz, name, NULL, false));
  clc_npz_member *member = &npz->members[npz->count - 1];

  opening head = {start, clc_at_most(entry->size, CLC_NPY_HEADER_ROOM)};
  CLC_TRY(clc_archive_begin(archive, index));
  CLC_TRY(clc_archive_read(archive, start, head.size));
  clc_status status = clc_npy_parse(start, head.size, entry->size, &head.npy);
  member->npy = head.npy;
  if (!status)
    return head.npy.is_text ? load_strings(archive, &head, member)
                            : load_array(engine, archive, &head, member);
  if (!head.npy.is_foreign && (has_ending || clc_is_npy(start, head.size))) return status;
  CLC_TRY(clc_copy_text(clc_error_message(), SIZE_MAX, &member->refusal));
  return clc_archive_end(archive); /* whose checksum tells if the header only looks foreign */
}

static clc_status load_members(clc_engine *engine, clc_archive *archive, clc_npz *npz) {
  CLC_TRY(check_sizes(engine->context, archive));
  CLC_AUTO_FREE char *start = CLC_TRY_ALLOC(malloc(CLC_NPY_HEADER_ROOM));
  bool has_npy = false;
  for (size_t i = 0; i < archive->count; i++) {
    clc_archive_entry entry = archive->entries[i];
    if (!is_array(&entry)) continue;
    CLC_TRY(blame(load_member(engine, archive, i, &entry, start, npz), &entry));
    if (npz->members[npz->count - 1].npy.start) has_npy = true;
  }
  return has_npy || !npz->count ? CLC_OK : CLC_FAIL("it is a zip archive with no .npy file in it");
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

static clc_status describe_member(const void *data, size_t index, clc_archive_item *item) {
  const clc_npz_member *member = &((const clc_npz *)data)->members[index];
  clc_text_printf(&item->name, "%s%s", member->name, ending);
  item->body = member->elements ? member->elements->data : NULL;
  item->body_size = clc_array_bytes(member->array);
  CLC_TRY(clc_text_check(&item->name));
  return clc_npy_header(member->array, member->is_complex, &item->head);
}

clc_status clc_npz_save(const char *path, clc_npz *npz, bool compress) {
  if (npz->count) qsort(npz->members, npz->count, sizeof *npz->members, clc_by_name);
  return clc_archive_save(path, npz->count, describe_member, npz, compress);
}
