/* The part of plot.animation that is in clcore.private. */
#include "core/formats/movie.h"

#include "lua/objects/classes.h"
#include "lua/support/options.h"
#include "lua/support/work.h"

typedef struct {
  clc_object object;
  clc_movie movie;
  char *path;
  char *options[CLC_MOVIE_MOST_OPTIONS + 1];
} animation;

static void destroy_animation(void *object) {
  animation *self = object;
  clc_movie_free(&self->movie);
  free(self->path);
  for (char **option = self->options; *option; option++)
    free(*option);
}

/* private.movie(path, options of ffmpeg's) -> a movie. Closing it drops what is unfinished. */
static int new_movie(lua_State *L) {
  static const clc_class animation_class = {CLC_INTERNAL, sizeof(animation), 0, destroy_animation};
  animation **self = new_handle(L, CLC_INTERNAL);
  *self = clc_new(NULL, &animation_class);
  if (!*self) fail_core(L);
  check(L, clc_copy_text(check_text(L, 1, "the path"), SIZE_MAX, &(*self)->path));
  size_t count = check_list(L, 2, "the options");
  if (count > CLC_MOVIE_MOST_OPTIONS) fail(L, "ffmpeg has too many options");
  for (size_t i = 0; i < count; i++, lua_pop(L, 1)) {
    lua_rawgeti(L, 2, (lua_Integer)i + 1);
    check(L, clc_copy_text(check_text(L, 4, "an option"), SIZE_MAX, &(*self)->options[i]));
  }
  return 1;
}

typedef struct {
  work base;
  animation *animation;
  clc_input frame; /* with no bytes, the end */
} feeding;

static void destroy_feeding(void *object) {
  clc_release(((feeding *)object)->animation);
}

static clc_status feed(void *data) {
  const feeding *self = data;
  animation *to = self->animation;
  if (!to->movie.path) CLC_TRY(clc_movie_start(&to->movie, to->path, (const char **)to->options));
  if (!self->frame.bytes) return clc_movie_finish(&to->movie);
  CLC_TEXT(frame);
  CLC_TRY(clc_input_read(&self->frame, SIZE_MAX, &frame));
  return clc_movie_add(&to->movie, frame.data, frame.size);
}

static int return_true(lua_State *L) {
  lua_pushboolean(L, true);
  return 1;
}

/* private.feed(movie, bytes or nil for the end [, timeout]) -> true. It takes one call at a time,
 * and none after the end or after one that has not given true. */
static int feed_movie(lua_State *L) {
  static const clc_class feeding_class = {CLC_INTERNAL, sizeof(feeding), 0, destroy_feeding};
  enum { FEEDING = 4 };
  feeding *self = push_work(L, &feeding_class, check_deadline(L, 3));
  self->animation = clc_retain(check_object(L, 1, CLC_INTERNAL));
  if (!lua_isnil(L, 2)) self->frame = lend_bytes(L, FEEDING, 2, "the frame");
  return await_work(L, FEEDING, feed, return_true);
}

const entry movie_functions[] = {{"movie", new_movie, 2}, {"feed", feed_movie, 3}, {0}};
