#include "lua/support/sampler.h"

#include "core/runtime/profile.h"

enum { INSTRUCTIONS = 200 };
static const double interval = 50e-6;

static bool is_in_entry(lua_State *L) {
  lua_Debug frame;
  if (!lua_getstack(L, 0, &frame)) return false;
  lua_getinfo(L, "f", &frame);
  bool is_entry = lua_tocfunction(L, -1) == run_entry;
  lua_pop(L, 1);
  return is_entry;
}

static void charge(lua_State *L, const module *self, double now, bool is_entry) {
  clc_timeline *timeline = &self->runtime->profile->timeline;
  char line[POSITION_SIZE];
  const char *file = find_position(L, 0, line, sizeof line);
  double seconds = now - timeline->charged;
  clc_activity activity = file || is_entry ? CLC_IN_CLCORE : CLC_IN_LUA;
  if (file && strstr(file, "compiler/") == file) activity = CLC_IN_COMPILER;
  /* If no Lua has run in so long a time, an event loop has slept. */
  if (activity == CLC_IN_LUA && self->has_suspended && seconds > 2 * interval)
    clc_timeline_wait(timeline, self->suspended_at, timeline->charged, now);
  else
    clc_timeline_charge(timeline, line, activity, seconds);
}

static bool is_due(const module *self, double now) {
  return now - self->runtime->profile->timeline.charged >= interval;
}

static void hook(lua_State *L, lua_Debug *event) {
  (void)event;
  const module *self = find_module(L);
  double now = clc_clock();
  if (!self->runtime || !self->runtime->profile)
    stop_sampling(L);
  else if (is_due(self, now))
    charge(L, self, now, is_in_entry(L));
}

void sample_thread(lua_State *L) {
  if (!lua_gethook(L)) lua_sethook(L, hook, LUA_MASKRET | LUA_MASKCOUNT, INSTRUCTIONS);
  double now = clc_clock();
  if (is_due(get_module(L), now)) charge(L, get_module(L), now, false);
}

double sample_now(lua_State *L) {
  double now = clc_clock();
  charge(L, get_module(L), now, false);
  return now;
}

void stop_sampling(lua_State *L) {
  if (lua_gethook(L) == hook) lua_sethook(L, NULL, 0, 0);
}
