/* Zip archives of any size, through libzip. Without it, opening and saving fail and name its
 * package. An archive belongs to one thread at a time. */
#pragma once

#include "core/base/sink.h"

typedef struct {
  const char *name; /* in UTF-8; it lasts as long as the archive */
  size_t size;      /* unpacked */
} clc_archive_entry;

typedef struct {
  struct zip *zip;
  struct zip_file *file; /* the entry that is being read, or NULL */
  size_t left;           /* of its declared size */
  size_t count;
  clc_archive_entry entries[];
} clc_archive;

/* Opens a file, or with no `path` bytes that outlast the archive. Errors leave the path to the
 * caller. */
clc_status clc_archive_open(const char *path, const clc_text *bytes, clc_archive **out);
void clc_archive_close(clc_archive *archive);

/* Reading one entry at a time. Ending skips what is left of it, and checks its size and checksum:
 * until then, what has been read may be wrong. */
clc_status clc_archive_begin(clc_archive *archive, size_t index);
clc_status clc_archive_read(clc_archive *archive, void *out, size_t size);
clc_status clc_archive_end(clc_archive *archive);

/* An entry to write: `head` and then `body`, which is borrowed. The archive frees the texts. */
typedef struct {
  clc_text name, head;
  const void *body;
  size_t body_size;
} clc_archive_item;

typedef clc_status clc_archive_filler(const void *data, size_t index, clc_archive_item *item);

/* Has `fill` give each of `count` entries. */
clc_status clc_archive_write(clc_sink *sink, size_t count, clc_archive_filler *fill,
                             const void *data, bool compress);
