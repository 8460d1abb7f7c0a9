#include "array/io/npz.h"

#include "array/base/sizes.h"
#include "core/base/encoding.h"
#include "core/base/room.h"
#include "core/formats/archive.h"

#include <math.h>

static const char ending[] = ".npy";
enum { ENDING_SIZE = sizeof ending - 1, LONGEST_NAME = UINT16_MAX - ENDING_SIZE };

clc_status clc_npz_check_name(const char *name) {
  if (strlen(name) > LONGEST_NAME)
    return CLC_FAIL("an array's name may have at most %d bytes", LONGEST_NAME);
  if (!clc_is_utf8(name))
    return CLC_FAIL("an array's name must be UTF-8, got %s", clc_excerpt_of(name).text);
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
static clc_status check_sizes(const clc_limits *limits, clc_archive *archive) {
  size_t total = 0;
  for (size_t i = 0; i < archive->count; i++) {
    clc_archive_entry entry = archive->entries[i];
    if (!is_array(&entry)) continue;
    if (entry.size > limits->array_bytes + CLC_NPY_HEADER_ROOM)
      return blame(CLC_FAIL("it unpacks to %zu bytes, and %s for an array is %zu", entry.size,
                            clc_limit_words(limits), limits->array_bytes),
                   &entry);
    total += entry.size;
    if (total > limits->total_bytes)
      return CLC_FAIL("it unpacks to more than %s of %zu bytes in all", clc_limit_words(limits),
                      limits->total_bytes);
  }
  return CLC_OK;
}

/* The first bytes of the entry that is being read, and what they say. */
typedef struct {
  const char *bytes;
  size_t size;
  clc_npy npy;
} opening;

static clc_status read_elements(clc_archive *archive, const opening *head, clc_member *member) {
  size_t nbytes = clc_member_bytes(member),
         early = clc_at_most(head->size - head->npy.start, nbytes);
  char *out = member->elements = member->block = CLC_TRY_ROOM(nbytes);
  if (early) memcpy(out, head->bytes + head->npy.start, early);
  if (early < nbytes) CLC_TRY(clc_archive_read(archive, out + early, nbytes - early));
  CLC_TRY(clc_archive_end(archive));
  clc_npy_make_native(&head->npy, out);
  return CLC_OK;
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

static clc_status load_strings(clc_archive *archive, const opening *head, clc_member *member) {
  enum { LAST_CODE_POINT = 0x10FFFF };
  const clc_npy *npy = &head->npy;
  CLC_TRY(check_room_for_strings(npy, clc_member_bytes(member)));
  CLC_TRY(read_elements(archive, head, member));
  for (size_t i = 0; npy->type == CLC_UINT && i < npy->count; i++)
    if (((const uint32_t *)member->elements)[i] > LAST_CODE_POINT)
      return CLC_FAIL("it is damaged: one of its strings is not Unicode");
  return CLC_OK;
}

/* `start` is scratch memory for a header. */
static clc_status load_member(const clc_limits *limits, clc_archive *archive, size_t index,
                              const clc_archive_entry *entry, char *start, clc_contents *npz) {
  size_t length = strlen(entry->name);
  bool has_ending =
      length >= ENDING_SIZE && strcmp(entry->name + length - ENDING_SIZE, ending) == 0;
  CLC_AUTO_FREE char *name = NULL;
  CLC_TRY(clc_copy_text(entry->name, has_ending ? length - ENDING_SIZE : length, &name));
  CLC_TRY(clc_npz_check_name(name));
  clc_member *member = NULL;
  CLC_TRY(clc_contents_add(npz, name, &member));

  opening head = {start, clc_at_most(entry->size, CLC_NPY_HEADER_ROOM)};
  CLC_TRY(clc_archive_begin(archive, index));
  CLC_TRY(clc_archive_read(archive, start, head.size));
  clc_status status = clc_npy_parse(start, head.size, entry->size, &head.npy);
  member->npy = head.npy;
  if (!status && head.npy.is_text) return load_strings(archive, &head, member);
  if (!status) {
    CLC_TRY(clc_npy_check(&head.npy, limits));
    return read_elements(archive, &head, member);
  }
  if (!head.npy.is_foreign && (has_ending || clc_is_npy(start, head.size))) return status;
  CLC_TRY(clc_copy_text(clc_error_message(), SIZE_MAX, &member->refusal));
  return clc_archive_end(archive); /* whose checksum tells if the header only looks foreign */
}

static clc_status load_members(const clc_limits *limits, clc_archive *archive, clc_contents *npz) {
  CLC_TRY(check_sizes(limits, archive));
  CLC_AUTO_FREE char *start = CLC_TRY_ALLOC(malloc(CLC_NPY_HEADER_ROOM));
  bool has_npy = false;
  for (size_t i = 0; i < archive->count; i++) {
    clc_archive_entry entry = archive->entries[i];
    if (!is_array(&entry)) continue;
    CLC_TRY(blame(load_member(limits, archive, i, &entry, start, npz), &entry));
    if (npz->members[npz->count - 1].npy.start) has_npy = true;
  }
  return has_npy || !npz->count ? CLC_OK : CLC_FAIL("it is a zip archive with no .npy file in it");
}

clc_status clc_npz_decode(const char *path, const clc_text *bytes, const clc_limits *limits,
                          clc_contents *out) {
  clc_archive *archive = NULL;
  CLC_TRY(clc_archive_open(path, bytes, &archive));
  clc_status status = load_members(limits, archive, out);
  clc_archive_close(archive);
  return status;
}

/* Saving */

static clc_status describe_member(const void *data, size_t index, clc_archive_item *item) {
  const clc_member *member = &((const clc_contents *)data)->members[index];
  clc_text_printf(&item->name, "%s%s", member->name, ending);
  item->body = member->elements;
  item->body_size = clc_member_bytes(member);
  CLC_TRY(clc_text_check(&item->name));
  return clc_npy_header(&member->npy, &item->head);
}

clc_status clc_npz_encode(clc_sink *sink, const clc_contents *contents, bool compress) {
  return clc_archive_write(sink, contents->count, describe_member, contents, compress);
}
