/* Where the bytes of a file go: to a temporary file that then replaces the one at a path, or to
 * memory. So a failure, a cancellation or a kill never leaves half a file. A failed write is
 * remembered, and closing reports it. Each belongs to one thread at a time. */
#pragma once

#include "core/base/text.h"

typedef struct {
  const char *path; /* borrowed; NULL for memory */
  FILE *file;
  char *target, *temporary; /* both NULL for a pipe or a device, which is written in place */
  clc_text bytes;           /* in memory. They are the caller's after clc_sink_close */
  size_t at;                /* in those */
  int error;                /* errno of the first failure */
} clc_sink;

/* `mode` is for a new file, before the umask. After a success, it has to be closed. */
clc_status clc_sink_open(const char *path, unsigned mode, clc_sink *out);

/* Gives false if this or any earlier write has failed. */
bool clc_sink_write(clc_sink *sink, const void *bytes, size_t size);

/* As lseek. */
int64_t clc_sink_seek(clc_sink *sink, int64_t offset, int whence);

/* Makes room in memory for as many bytes as will come. */
void clc_sink_expect(clc_sink *sink, size_t size);

/* Closes the temporary file early, so that another program can fill it. */
void clc_sink_hand_over(clc_sink *sink);

/* Keeps what was written if all went well, which `status` says of the writer. A failure's message
 * names the path. */
clc_status clc_sink_close(clc_sink *sink, clc_status status);

/* Closes it and keeps nothing, with no error. It may be {0}, or closed already. */
void clc_sink_abandon(clc_sink *sink);
