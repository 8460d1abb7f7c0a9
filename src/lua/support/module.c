#include "lua/support/module.h"

#include "core/base/process.h"
#include "core/runtime/lifecycle.h"
#include "lua/support/handle.h"
#include "lua/support/wait.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char module_key;
static const char private_key;
static const char embedded_prefix[] = "=[clcore] ";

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

static void check_arity(lua_State *L, int arity) {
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
    push_position(L);
    snprintf(self->runtime->origin, sizeof self->runtime->origin, "%s", lua_tostring(L, -1));
    lua_pop(L, 1);
  }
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

void set_entries(lua_State *L, const entry *functions) {
  for (; functions && functions->name; functions++) {
    push_entry(L, functions);
    lua_setfield(L, -2, functions->name);
  }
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

void load_embedded(lua_State *L, const char *name, const char *source) {
  const char *chunk = lua_pushfstring(L, "%s%s", embedded_prefix, name);
  if (luaL_loadbufferx(L, source, strlen(source), chunk, "t")) lua_error(L);
  lua_remove(L, -2);
}

void push_position(lua_State *L) {
  lua_Debug frame;
  for (int level = 1; lua_getstack(L, level, &frame); level++) {
    lua_getinfo(L, "Sl", &frame);
    if (frame.currentline > 0 &&
        strncmp(frame.source, embedded_prefix, sizeof embedded_prefix - 1) != 0) {
      lua_pushfstring(L, "%s:%d:", frame.short_src, frame.currentline);
      return;
    }
  }
  lua_pushliteral(L, "");
}

void fail_with_top(lua_State *L) {
  luaL_checkstack(L, 4, NULL);
  push_position(L);
  lua_pushstring(L, *lua_tostring(L, -1) ? " " : "");
  lua_pushvalue(L, -3);
  lua_concat(L, 3);
  lua_error(L);
  abort();
}

static _Noreturn void fail_named(lua_State *L, const char *name, const char *message) {
  if (current_scope(L)) name = current_scope(L)->name;
  bool shown = name && strncmp(name, "__", 2) != 0;
  luaL_checkstack(L, 2, NULL);
  lua_pushfstring(L, "%s%s%s", shown ? name : "", shown ? ": " : "", message);
  fail_with_top(L);
}

void fail_text(lua_State *L, const char *message) {
  fail_named(L, current_entry(L)->name, message);
}

void fail_core_as(lua_State *L, const char *name) {
  /* A copy, since a finaliser may set another error while this one is pushed. */
  char message[4608];
  const char *file = strstr(clc_error_file(), "src/");
  if (get_runtime(L) && get_runtime(L)->debug)
    snprintf(message, sizeof message, "[%s:%d] %s", file ? file : clc_error_file(),
             clc_error_line(), clc_error_message());
  else
    snprintf(message, sizeof message, "%s", clc_error_message());
  fail_named(L, name, message);
}

void fail_core(lua_State *L) {
  fail_core_as(L, current_entry(L)->name);
}

void *new_scratch(lua_State *L, size_t size) {
  luaL_checkstack(L, 8, NULL);
  return lua_newuserdatauv(L, size, 0);
}

const char *article(const char *noun) {
  return *noun && strchr("aeio", *noun) ? "an" : "a";
}

static const char *describe_handle(lua_State *L, int index, clc_kind kind) {
  const char *name = clc_kind_names[kind];
  void *object = peek_object(L, index);
  if (!object) return lua_pushfstring(L, "a released %s", name);
  const clc_type *type = kind == CLC_BUFFER ? ((clc_buffer *)object)->type
                         : kind == CLC_HOST ? ((clc_host *)object)->type
                                            : NULL;
  return lua_pushfstring(L, "%s %s%s%s", article(name), name, type ? " of " : "",
                         type ? type->name : "");
}

const char *describe(lua_State *L, int index) {
  luaL_checkstack(L, 4, NULL);
  clc_kind kind = handle_kind(L, index);
  if (kind < CLC_INTERNAL) return describe_handle(L, index, kind);
  switch (lua_type(L, index)) {
  case LUA_TNONE:
  case LUA_TNIL:
    return "nil";
  case LUA_TBOOLEAN:
    return lua_toboolean(L, index) ? "true" : "false";
  case LUA_TNUMBER:
    if (lua_isinteger(L, index))
      return lua_pushfstring(L, "the number %I", lua_tointeger(L, index));
    return lua_pushfstring(L, "the number %f", lua_tonumber(L, index));
  case LUA_TSTRING: {
    size_t length = 0;
    const char *text = lua_tolstring(L, index, &length);
    if (length <= 40 && strlen(text) == length)
      return lua_pushfstring(L, "the string \"%s\"", text);
    return lua_pushfstring(L, "a string of %I bytes", (lua_Integer)length);
  }
  case LUA_TTABLE:
    if (!lua_rawlen(L, index)) return "a table";
    return lua_pushfstring(L, "a list of %I", (lua_Integer)lua_rawlen(L, index));
  default:
    if (lua_touserdata(L, index) == get_module(L)->null) return "cl.null";
    return lua_pushfstring(L, "a %s", luaL_typename(L, index));
  }
}
