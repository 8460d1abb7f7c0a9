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

/* Has `write` fill a temporary file, which then replaces `path`: a failure or a kill never leaves
 * half a file. `mode` is for a new file, before the umask. */
clc_status clc_file_write(const char *path, unsigned mode,
                          clc_status (*write)(FILE *file, const void *data), const void *data);

/* The same, for bytes that are at hand. */
clc_status clc_file_save(const char *path, const char *bytes, size_t size);
