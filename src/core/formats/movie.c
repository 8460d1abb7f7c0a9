#include "core/formats/movie.h"

#include "core/base/cancel.h"
#include "core/base/file.h"
#include "core/base/system.h"

#include <errno.h>

/* For an ffmpeg that has ended. The first line of its log has the cause. */
static clc_status explain(const clc_movie *movie) {
  enum { LONGEST_LOG = 1 << 20, LONGEST_LINE = 300 };
  if (movie->ffmpeg.status == CLC_CHILD_NOT_FOUND)
    return CLC_FAIL("an animation needs ffmpeg on PATH; install the package ffmpeg");
  CLC_TEXT(log);
  (void)clc_file_read(movie->log, LONGEST_LOG, &log);
  size_t length = log.data ? strcspn(log.data, "\r\n") : 0;
  return CLC_FAIL("ffmpeg failed with status %d%s%.*s", movie->ffmpeg.status, length ? ": " : "",
                  (int)(length < LONGEST_LINE ? length : LONGEST_LINE), length ? log.data : "");
}

clc_status clc_movie_start(clc_movie *movie, const char *path, const char *const *options) {
  clc_disk_kind old = clc_disk_look(path).kind;
  if (old && old != CLC_DISK_FILE)
    return CLC_FAIL("cannot write '%s': it is not a plain file", path);
  movie->path = CLC_TRY_ALLOC(strdup(path));
  movie->log = clc_disk_temporary();
  if (!movie->log) return CLC_FAIL("cannot make a temporary file: %s", strerror(errno));
  CLC_TRY(clc_sink_open(movie->path, 0666, &movie->sink));
  clc_sink_hand_over(&movie->sink);

  /* With "file:", no name is taken for an option or for an address. */
  CLC_AUTO_FREE char *output = CLC_TRY_ALLOC(clc_printed("file:%s", movie->sink.temporary));
  const char *words[CLC_MOVIE_MOST_OPTIONS + 3] = {"ffmpeg"}, **next = words + 1;
  while (*options)
    *next++ = *options++;
  *next = output;
  CLC_TRY(clc_child_start(words, movie->log, movie->log, true, &movie->ffmpeg));
  return movie->ffmpeg.id ? CLC_OK : explain(movie);
}

static clc_status wait_for_end(clc_movie *movie) {
  clc_child_end_input(&movie->ffmpeg);
  for (; !clc_child_has_ended(&movie->ffmpeg); clc_sleep(2e-3))
    CLC_TRY(clc_cancel_check());
  return CLC_OK;
}

clc_status clc_movie_add(clc_movie *movie, const char *bytes, size_t size) {
  for (ptrdiff_t taken = 0; size; bytes += taken, size -= (size_t)taken) {
    CLC_TRY(clc_cancel_check());
    taken = clc_child_feed(&movie->ffmpeg, bytes, size);
    if (taken >= 0) continue;
    CLC_TRY(wait_for_end(movie));
    return clc_sink_close(&movie->sink, explain(movie));
  }
  return CLC_OK;
}

clc_status clc_movie_finish(clc_movie *movie) {
  CLC_TRY(wait_for_end(movie));
  /* It logs only errors, and after some of them, such as a full disk, its status is still 0. */
  bool has_failed = movie->ffmpeg.status || clc_disk_look(movie->log).size;
  return clc_sink_close(&movie->sink, has_failed ? explain(movie) : CLC_OK);
}

void clc_movie_free(clc_movie *movie) {
  clc_child_stop(&movie->ffmpeg);
  if (movie->sink.temporary) clc_disk_remove(movie->sink.temporary);
  if (movie->log) clc_disk_remove(movie->log);
  free(movie->sink.temporary);
  free(movie->sink.target);
  free(movie->path);
  free(movie->log);
}
