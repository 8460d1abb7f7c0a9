/* What profile.lua needs of the core. */
#include "core/runtime/profile.h"

#include "core/base/file.h"
#include "core/runtime/progress.h"
#include "lua/objects/classes.h"
#include "lua/support/options.h"
#include "lua/support/sampler.h"

static const clc_profile *check_profile(lua_State *L) {
  const clc_profile *profile = get_runtime(L)->profile;
  if (!profile) fail(L, "no profile is running");
  return profile;
}

/* internal.profile_count() -> the number of records so far, and the seconds spent compiling */
static int profile_count(lua_State *L) {
  lua_pushinteger(L, (lua_Integer)check_profile(L)->count);
  lua_pushnumber(L, check_profile(L)->compile_time);
  return 2;
}

static int profile_begin(lua_State *L) {
  check(L, clc_profile_begin(get_runtime(L)));
  sample_thread(L);
  return profile_count(L);
}

static int profile_end(lua_State *L) {
  clc_profile_end(get_runtime(L));
  if (!get_runtime(L)->profile) stop_sampling(L);
  return 0;
}

/* internal.profile_now() -> the time, up to which all has been charged */
static int profile_now(lua_State *L) {
  check_profile(L);
  lua_pushnumber(L, sample_now(L));
  return 1;
}

/* internal.profile_line(i) -> its position, and its seconds so far in each activity */
static int profile_line(lua_State *L) {
  const clc_timeline *timeline = &check_profile(L)->timeline;
  size_t i = check_count(L, 1, "the index") - 1;
  if (i >= timeline->line_count) return 0;
  clc_timed_line line = timeline->lines[i];
  lua_pushstring(L, line.name);
  for (int activity = 0; activity < CLC_WAITING; activity++)
    lua_pushnumber(L, line.seconds[activity]);
  return 1 + CLC_WAITING;
}

/* internal.profile_span(i) -> the number of its activity, its start, its end, the index of its line
 */
static int profile_span(lua_State *L) {
  const clc_timeline *timeline = &check_profile(L)->timeline;
  size_t i = check_count(L, 1, "the index") - 1;
  if (i >= timeline->span_count) return 0;
  lua_pushinteger(L, timeline->spans[i].activity + 1);
  lua_pushnumber(L, timeline->spans[i].start);
  lua_pushnumber(L, timeline->spans[i].end);
  lua_pushinteger(L, (lua_Integer)timeline->spans[i].line + 1);
  return 4;
}

/* internal.profile_held([serial]) -> the serial; or with it, an event until none is left that old
 */
static int profile_held(lua_State *L) {
  if (lua_isnil(L, 1)) return lua_pushinteger(L, (lua_Integer)get_runtime(L)->serial), 1;
  clc_progress(get_runtime(L));
  const clc_event *event = clc_profile_held(get_runtime(L), check_count(L, 1, "the serial"));
  if (event) push_own_handle(L, event);
  return event != NULL;
}

/* internal.profile_pending(count) -> the event of one of the first records, until all have ended */
static int profile_pending(lua_State *L) {
  check_profile(L);
  clc_progress(get_runtime(L));
  const clc_event *event = clc_profile_pending(get_runtime(L), check_count(L, 1, "the count"));
  if (event) push_own_handle(L, event);
  return event != NULL;
}

/* internal.profile_record(i) -> name, kind, device, queue, bytes, sent, queued, started, ended,
 * lines, the seconds of compiling before its start */
static int profile_record(lua_State *L) {
  size_t i = check_count(L, 1, "the index") - 1;
  if (i >= check_profile(L)->count) return 0;
  clc_record record = check_profile(L)->records[i];
  if (!record.timed) return 0;
  lua_pushstring(L, record.name);
  lua_pushstring(L, record.kind);
  lua_pushstring(L, record.device);
  lua_pushinteger(L, (lua_Integer)record.queue);
  lua_pushinteger(L, (lua_Integer)record.nbytes);
  lua_pushnumber(L, record.sent);
  lua_pushinteger(L, (lua_Integer)record.times[0]);
  lua_pushinteger(L, (lua_Integer)record.times[2]);
  lua_pushinteger(L, (lua_Integer)record.times[3]);
  lua_pushstring(L, record.lines ? record.lines : "");
  lua_pushnumber(L, record.compiling);
  return 11;
}

/* internal.save(path, text) */
static int save(lua_State *L) {
  const char *path = check_text(L, 1, "trace"), *text = check_text(L, 2, "the text");
  if (clc_file_save(path, text, lua_rawlen(L, 2))) fail_core_as(L, "profile");
  return 0;
}

/* cl.profile(fn, options): checks them, and calls the rest in Lua. */
static int cl_profile(lua_State *L) {
  if (!lua_isfunction(L, 1)) fail(L, "needs a function, got %s", describe(L, 1));
  check_options(L, 2, "trace");
  if (!opt_text(L, 2, "trace")) lua_pushnil(L);
  lua_remove(L, 2);
  push_private(L, "internal", NULL);
  lua_getfield(L, -1, "profile");
  lua_remove(L, -2);
  return call_with_all(L);
}

void open_profile(lua_State *L) {
  static const entry functions[] = {{"profile", cl_profile, 2}, {0}};
  static const entry internal[] = {{"profile_begin", profile_begin, 0},
                                   {"profile_end", profile_end, 0},
                                   {"profile_count", profile_count, 0},
                                   {"profile_held", profile_held, 2},
                                   {"profile_pending", profile_pending, 2},
                                   {"profile_record", profile_record, 1},
                                   {"profile_now", profile_now, 0},
                                   {"profile_line", profile_line, 1},
                                   {"profile_span", profile_span, 1},
                                   {"save", save, 2},
                                   {0}};
  set_entries(L, functions);
  set_internals(L, internal);
}
