#include "core/formats/archive.h"

#ifdef CLC_HAS_ZIP

#include "core/base/cancel.h"
#include "core/base/disk.h"

#include <errno.h>
#include <zip.h>

static clc_status unreadable(zip_error_t *error) {
  if (zip_error_code_zip(error) == ZIP_ER_NOZIP)
    return CLC_FAIL("it is not a zip archive, or it is cut short");
  if (zip_error_code_zip(error) == ZIP_ER_OPEN) return CLC_FAIL("%s", zip_error_strerror(error));
  return CLC_FAIL("it is damaged, or packed in an unknown way: %s", zip_error_strerror(error));
}

static clc_status list_entries(zip_t *zip, clc_archive **out) {
  size_t count = (size_t)zip_get_num_entries(zip, 0);
  clc_archive *archive = CLC_TRY_ALLOC(malloc(sizeof *archive + count * sizeof *archive->entries));
  *archive = (clc_archive){.zip = zip, .count = count};
  for (size_t i = 0; i < count; i++) {
    zip_stat_t facts;
    if (zip_stat_index(zip, i, 0, &facts)) return free(archive), unreadable(zip_get_error(zip));
    archive->entries[i] = (clc_archive_entry){facts.name, facts.size};
  }
  *out = archive;
  return CLC_OK;
}

clc_status clc_archive_open(const char *path, const clc_text *bytes, clc_archive **out) {
  if (path && clc_disk_look(path).kind == CLC_DISK_FOLDER) return CLC_FAIL("%s", strerror(EISDIR));
  FILE *file = path ? clc_disk_read(path) : NULL;
  if (path && !file) return CLC_FAIL("%s", strerror(errno));
  if (!path && !bytes->size) return CLC_FAIL("it is empty"); /* which libzip would take */
  zip_error_t error;
  zip_error_init(&error);
  zip_source_t *source = file ? zip_source_filep_create(file, 0, -1, &error)
                              : zip_source_buffer_create(bytes->data, bytes->size, 0, &error);
  if (!source && file) fclose(file);
  zip_t *zip = source ? zip_open_from_source(source, ZIP_RDONLY | ZIP_CHECKCONS, &error) : NULL;
  clc_status status = zip ? CLC_OK : unreadable(&error);
  zip_error_fini(&error);
  if (!zip) {
    zip_source_free(source);
    return status;
  }
  status = list_entries(zip, out);
  if (status) zip_discard(zip);
  return status;
}

static void close_entry(clc_archive *archive) {
  if (archive->file) zip_fclose(archive->file);
  archive->file = NULL;
}

void clc_archive_close(clc_archive *archive) {
  close_entry(archive);
  zip_discard(archive->zip);
  free(archive);
}

clc_status clc_archive_begin(clc_archive *archive, size_t index) {
  close_entry(archive);
  archive->left = archive->entries[index].size;
  archive->file = zip_fopen_index(archive->zip, index, 0);
  return archive->file ? CLC_OK : unreadable(zip_get_error(archive->zip));
}

clc_status clc_archive_read(clc_archive *archive, void *out, size_t size) {
  for (char *to = out; size;) {
    CLC_TRY(clc_cancel_check());
    /* Small steps also let the checksum find the bytes in the cache. */
    zip_int64_t got = zip_fread(archive->file, to, clc_cancel_step(size));
    if (got < 0) return unreadable(zip_file_get_error(archive->file));
    if (!got) return CLC_FAIL("it is damaged: it is shorter than it declares");
    to += got;
    size -= (size_t)got;
    archive->left -= (size_t)got;
  }
  return CLC_OK;
}

clc_status clc_archive_end(clc_archive *archive) {
  char rest[4096];
  while (archive->left)
    CLC_TRY(
        clc_archive_read(archive, rest, archive->left < sizeof rest ? archive->left : sizeof rest));
  /* libzip compares the checksum when a read meets the end. */
  zip_int64_t got = zip_fread(archive->file, rest, 1);
  if (got < 0) return unreadable(zip_file_get_error(archive->file));
  return got ? CLC_FAIL("it is damaged: it is longer than it declares") : CLC_OK;
}

/* libzip's view of a sink. */
typedef struct {
  clc_sink *sink;
  zip_error_t error;
} output;

static zip_int64_t or_errno(output *self, zip_int64_t result) {
  if (result < 0) zip_error_set(&self->error, ZIP_ER_WRITE, self->sink->error);
  return result;
}

static zip_int64_t serve_sink(void *state, void *data, zip_uint64_t size,
                              zip_source_cmd_t command) {
  output *self = state;
  const zip_source_args_seek_t *seek = data;
  switch (command) {
  case ZIP_SOURCE_SUPPORTS:
    return ZIP_SOURCE_SUPPORTS_WRITABLE;
  case ZIP_SOURCE_ERROR:
    return zip_error_to_data(&self->error, data, size);
  case ZIP_SOURCE_STAT: /* there is no old archive to add to */
    zip_error_set(&self->error, ZIP_ER_READ, ENOENT);
    return -1;
  case ZIP_SOURCE_WRITE:
    return or_errno(self, clc_sink_write(self->sink, data, size) ? (zip_int64_t)size : -1);
  case ZIP_SOURCE_SEEK_WRITE:
    return or_errno(self, clc_sink_seek(self->sink, seek->offset, seek->whence) < 0 ? -1 : 0);
  case ZIP_SOURCE_TELL_WRITE:
    return or_errno(self, clc_sink_seek(self->sink, 0, SEEK_CUR));
  default: /* beginning, committing and rolling back are the sink's */
    return 0;
  }
}

typedef struct {
  clc_archive_item *items;
  size_t count;
  bool compress;
} saving;

static bool add_item(zip_t *zip, const clc_archive_item *item, bool compress) {
  /* The first day that the format has, so that equal contents give equal files. */
  struct tm date = {.tm_year = 80, .tm_mday = 1, .tm_hour = 12};
  enum { USUAL_LEVEL = 6 }; /* libzip's own is 9, which is many times slower */
  zip_buffer_fragment_t parts[] = {{(zip_uint8_t *)item->head.data, item->head.size},
                                   {(zip_uint8_t *)item->body, item->body_size}};
  zip_source_t *source = zip_source_buffer_fragment(zip, parts, item->body_size ? 2 : 1, 0);
  zip_int64_t index = source ? zip_file_add(zip, item->name.data, source, ZIP_FL_ENC_UTF_8) : -1;
  if (index < 0) zip_source_free(source);
  return index >= 0 && !zip_file_set_mtime(zip, index, mktime(&date), 0) &&
         !zip_set_file_compression(zip, index, compress ? ZIP_CM_DEFLATE : ZIP_CM_STORE,
                                   compress ? USUAL_LEVEL : 0);
}

static clc_status unwritable(zip_error_t *error) {
  return CLC_FAIL("%s", zip_error_strerror(error));
}

static clc_status write_items(zip_t *zip, const saving *job) {
  size_t added = 0;
  while (added < job->count && add_item(zip, &job->items[added], job->compress))
    added++;
  if (added == job->count && !zip_close(zip)) return CLC_OK;
  clc_status status = unwritable(zip_get_error(zip));
  zip_discard(zip);
  return status;
}

static clc_status write_archive(clc_sink *sink, const saving *job) {
  if (!job->count) { /* libzip writes nothing at all for no entries */
    static const char empty[22] = "PK\5\6";
    clc_sink_write(sink, empty, sizeof empty);
    return CLC_OK;
  }
  output state = {sink};
  zip_error_t error;
  zip_error_init(&state.error);
  zip_error_init(&error);
  zip_source_t *source = zip_source_function_create(serve_sink, &state, &error);
  zip_t *zip = source ? zip_open_from_source(source, ZIP_CREATE, &error) : NULL;
  clc_status status = zip ? write_items(zip, job) : unwritable(&error);
  if (!zip) zip_source_free(source);
  zip_error_fini(&error);
  return status;
}

clc_status clc_archive_write(clc_sink *sink, size_t count, clc_archive_filler *fill,
                             const void *data, bool compress) {
  CLC_AUTO_FREE clc_archive_item *items = CLC_TRY_ALLOC(calloc(count + 1, sizeof *items));
  clc_status status = CLC_OK;
  for (size_t i = 0; i < count && !status; i++)
    status = fill(data, i, &items[i]);
  if (!status) status = write_archive(sink, &(saving){items, count, compress});
  for (size_t i = 0; i < count; i++) {
    clc_text_free(&items[i].name);
    clc_text_free(&items[i].head);
  }
  return status;
}

#else

/* No archive is ever open, so only opening and saving are reached. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

static clc_status absent(void) {
  return CLC_FAIL("clcore was built without libzip: install libzip-dev, and build clcore again");
}

clc_status clc_archive_open(const char *path, const clc_text *bytes, clc_archive **out) {
  return absent();
}

void clc_archive_close(clc_archive *archive) {}

clc_status clc_archive_begin(clc_archive *archive, size_t index) {
  return absent();
}

clc_status clc_archive_read(clc_archive *archive, void *out, size_t size) {
  return absent();
}

clc_status clc_archive_end(clc_archive *archive) {
  return absent();
}

clc_status clc_archive_write(clc_sink *sink, size_t count, clc_archive_filler *fill,
                             const void *data, bool compress) {
  return absent();
}

#endif
