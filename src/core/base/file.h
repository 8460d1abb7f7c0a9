/* Whole files. Errors name the path and the cause. Any thread may call these. */
#pragma once

#include "core/base/disk.h"

/* Appends the file's bytes to `out`, whose data is then not NULL. Refuses more than `limit`. */
clc_status clc_file_read(const char *path, size_t limit, clc_text *out);

/* Has `write` fill a temporary file, which then replaces `path`: a failure or a kill never leaves
 * half a file. `mode` is for a new file, before the umask. */
clc_status clc_file_write(const char *path, unsigned mode,
                          clc_status (*write)(FILE *file, const void *data), const void *data);

/* The same, for bytes that are at hand. */
clc_status clc_file_save(const char *path, const char *bytes, size_t size);

/* The length of the part of a path that is its folder, with the last separator. */
size_t clc_path_folder_length(const char *path);
