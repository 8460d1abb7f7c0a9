/* An animation that ffmpeg writes, from frames that go to it through a pipe. It writes to a
 * temporary file, which replaces the one at the path only when all has gone well. A movie belongs
 * to one thread at a time. */
#pragma once

#include "core/base/child.h"
#include "core/base/sink.h"

/* Start from {0}. */
typedef struct {
  clc_child ffmpeg;
  clc_sink sink;
  char *path, *log;
} clc_movie;

/* `options` are all of ffmpeg's arguments but the file to write, and end with NULL. */
enum { CLC_MOVIE_MOST_OPTIONS = 40 };
clc_status clc_movie_start(clc_movie *movie, const char *path, const char *const *options);

/* These two wait for ffmpeg, on a job's thread. After a failure, the movie can only be freed. */
clc_status clc_movie_add(clc_movie *movie, const char *bytes, size_t size);
clc_status clc_movie_finish(clc_movie *movie);

/* Unless it was finished, this stops ffmpeg and removes what it wrote. */
void clc_movie_free(clc_movie *movie);
