#include "lua/support/module.h"

#include "core/base/process.h"
#include "core/runtime/lifecycle.h"
#include "lua/support/collector.h"
#include "lua/support/handle.h"
#include "lua/support/interrupt.h"
#include "lua/support/restart.h"
#include "lua/support/sampler.h"

static const char module_key;
static const char private_key;

static int close_module(lua_State *L) {
  module *self = lua_touserdata(L, 1);
  if (!self->runtime) return 0;
  if (!clc_process_forked) run_deferred_releases(self);
  free(self->deferred_releases);
  clc_runtime_close(self->runtime);
  *self = (module){0};
  return 0;
}

__attribute__((noinline)) module *get_module(lua_State *L) {
  return lua_touserdata(L, lua_upvalueindex(1));
}

static void collect(void *data) {
  const module *self = data;
  /* The main thread is the one that is sure to be alive. Finalisers run on top of its stack. */
  if (lua_checkstack(self->main_thread, LUA_MINSTACK)) lua_gc(self->main_thread, LUA_GCCOLLECT);
}

static void pace(void *data) {
  module *self = data;
  if (lua_checkstack(self->main_thread, LUA_MINSTACK)) pace_module(self->main_thread, self);
}

static bool interrupted(void *data) {
  return is_interrupted(data);
}

module *find_module(lua_State *L) {
  lua_rawgetp(L, LUA_REGISTRYINDEX, &module_key);
  module *self = lua_touserdata(L, -1);
  lua_pop(L, 1);
  return self;
}

module *push_module(lua_State *L) {
  if (lua_rawgetp(L, LUA_REGISTRYINDEX, &module_key) != LUA_TNIL) return lua_touserdata(L, -1);
  lua_pop(L, 1);
  /* It is made before any handle, so a closing state finalises it after them all. */
  module *self = lua_newuserdatauv(L, sizeof *self, 0);
  *self = (module){0};
  lua_createtable(L, 0, 1);
  lua_pushcfunction(L, close_module);
  lua_setfield(L, -2, "__gc");
  lua_setmetatable(L, -2);
  lua_rawgeti(L, LUA_REGISTRYINDEX, LUA_RIDX_MAINTHREAD);
  self->main_thread = lua_tothread(L, -1);
  lua_pop(L, 1);

  if (clc_runtime_open(&self->runtime)) luaL_error(L, "%s", clc_error_message());
  self->runtime->collect = collect;
  self->runtime->pace = pace;
  self->runtime->interrupted = interrupted;
  self->runtime->hook_data = self;
  lua_pushvalue(L, -1);
  lua_rawsetp(L, LUA_REGISTRYINDEX, &module_key);
  return self;
}

void check_arity(lua_State *L, int arity) {
  for (int i = lua_gettop(L); i > arity; i--)
    if (!lua_isnil(L, i)) fail(L, "too many arguments: did not expect %s", describe(L, i));
  lua_settop(L, arity);
}

int run_entry(lua_State *L) {
  module *self = get_module(L);
  const entry *function = current_entry(L);
  if (!self->runtime) fail(L, CLOSING);
  if (clc_process_forked)
    fail(L, "OpenCL cannot be used after a fork if it was used before it: fork first");
  if (!in_finaliser(L)) {
    self->call++;
    if (self->deferred_count) run_deferred_releases(self);
    if (L != self->main_thread) take_interrupt(L);
  }
  if (function->arity != VARARG && lua_gettop(L) != function->arity)
    check_arity(L, function->arity);
  if (self->runtime->debug || self->runtime->profile) {
    find_position(L, 1, self->runtime->origin, sizeof self->runtime->origin);
    if (self->runtime->profile) sample_thread(L);
  }
  if (!self->has_had_context && L != self->main_thread) keep_arguments(L);
  return function->function(L);
}

void push_closure(lua_State *L, const entry *function, int count) {
  push_module(L);
  lua_pushlightuserdata(L, (void *)function);
  lua_rotate(L, -count - 2, 2);
  lua_pushcclosure(L, run_entry, count + 2);
}

void push_entry(lua_State *L, const entry *function) {
  push_closure(L, function, 0);
}

void push_step(lua_State *L, lua_CFunction function) {
  lua_pushvalue(L, lua_upvalueindex(1));
  lua_pushvalue(L, lua_upvalueindex(2));
  lua_pushcclosure(L, function, 2);
}

void set_entries(lua_State *L, const entry *functions) {
  for (; functions && functions->name; functions++) {
    push_entry(L, functions);
    lua_setfield(L, -2, functions->name);
  }
}

void set_internals(lua_State *L, const entry *functions) {
  push_private(L, "internal", NULL);
  set_entries(L, functions);
  lua_pop(L, 1);
}

void push_private(lua_State *L, const char *name, const char *mode) {
  if (lua_rawgetp(L, LUA_REGISTRYINDEX, &private_key) == LUA_TNIL) {
    lua_pop(L, 1);
    lua_newtable(L);
    lua_pushvalue(L, -1);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &private_key);
  }
  if (lua_getfield(L, -1, name) == LUA_TNIL) {
    lua_pop(L, 1);
    lua_newtable(L);
    if (mode) {
      lua_createtable(L, 0, 1);
      lua_pushstring(L, mode);
      lua_setfield(L, -2, "__mode");
      lua_setmetatable(L, -2);
    }
    lua_pushvalue(L, -1);
    lua_setfield(L, -3, name);
  }
  lua_remove(L, -2);
}

void *new_scratch(lua_State *L, size_t size) {
  luaL_checkstack(L, 8, NULL);
  return lua_newuserdatauv(L, size, 0);
}

static int return_all(lua_State *L, int status, lua_KContext unused) {
  (void)status, (void)unused;
  return lua_gettop(L);
}

int call_with_all(lua_State *L) {
  lua_insert(L, 1);
  lua_callk(L, lua_gettop(L) - 1, LUA_MULTRET, 0, return_all);
  return lua_gettop(L);
}

int call_library(lua_State *L, const char *name) {
  push_private(L, "array", NULL);
  lua_getfield(L, -1, name);
  lua_remove(L, -2);
  return call_with_all(L);
}
