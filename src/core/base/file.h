/* Whole files. Errors name the path and the cause. Any thread may call these. */
#pragma once

#include "core/base/disk.h"

/* Appends the file's bytes to `out`, whose data is then not NULL. Refuses more than `limit`. */
clc_status clc_file_read(const char *path, size_t limit, clc_text *out);

/* A file to load, or the bytes of one. Those may be lent; see cancel.h. */
typedef struct {
  const char *path; /* NULL for bytes */
  const char *bytes;
  size_t size;
} clc_input;

/* As clc_file_read, into an empty text. Its errors leave the path to clc_input_blame, which passes
 * on a status, and says before the message of a failure what could not be loaded. */
clc_status clc_input_read(const clc_input *input, size_t limit, clc_text *out);
clc_status clc_input_blame(const clc_input *input, clc_status status);

/* An input that is read from its start, a part at a time. It belongs to one thread at a time. */
typedef struct {
  FILE *file;
  const char *bytes; /* if there is no file */
  clc_text piped;    /* all that a pipe had, since its size has to be known */
  size_t size, at;
} clc_reader;

/* Their errors leave the path out too. Closing is right after a failure, and for one that is {0}.
 * Reading to NULL passes over the bytes. */
clc_status clc_reader_open(const clc_input *input, clc_reader *out);
clc_status clc_reader_read(clc_reader *reader, void *to, size_t size);
void clc_reader_close(clc_reader *reader);

/* Has `write` fill a temporary file, which then replaces `path`: a failure or a kill never leaves
 * half a file. `mode` is for a new file, before the umask. */
clc_status clc_file_write(const char *path, unsigned mode,
                          clc_status (*write)(FILE *file, const void *data), const void *data);

/* The same, for bytes that are at hand. */
clc_status clc_file_save(const char *path, const char *bytes, size_t size);
