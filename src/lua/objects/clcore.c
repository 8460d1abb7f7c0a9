/* require "clcore" */
#include "embedded.h"
#include "lua/objects/classes.h"
#include "lua/support/dispatch.h"
#include "lua/support/options.h"
#include "lua/support/wait.h"

#include <limits.h>

static int cl_clock(lua_State *L) {
  lua_pushnumber(L, clc_clock());
  return 1;
}

static int cl_error_name(lua_State *L) {
  int whole = 0;
  lua_Integer code = lua_type(L, 1) == LUA_TNUMBER ? lua_tointegerx(L, 1, &whole) : 0;
  if (!whole) fail(L, "needs a whole number, got %s", describe(L, 1));
  lua_pushstring(L, code >= INT_MIN && code <= 0 ? clc_error_name((cl_int)code) : NULL);
  return 1;
}

static int internal_fail(lua_State *L) {
  luaL_tolstring(L, 1, NULL);
  fail_with_top(L);
}

/* internal.load_part(name, globals) -> the chunk that sets that field of `internal`, if any does */
static int load_part(lua_State *L) {
  static const struct {
    const char *field, *file, *source;
  } parts[] = {{"printable", "printing.lua", clc_embedded_printing_lua},
               {"profile", "profile.lua", clc_embedded_profile_lua},
               {"progress", "progress.lua", clc_embedded_progress_lua},
               {"tasks", "tasks.lua", clc_embedded_tasks_lua},
               {"wall_time", "wall_time.lua", clc_embedded_wall_time_lua}};
  for (size_t i = 0; i < CLC_LENGTH(parts); i++) {
    if (strcmp(parts[i].field, check_text(L, 1, "the name")) != 0) continue;
    load_embedded(L, parts[i].file, parts[i].source);
    lua_pushvalue(L, 2);
    lua_setupvalue(L, -2, 1);
    return 1;
  }
  return 0;
}

static int null_tostring(lua_State *L) {
  lua_pushliteral(L, "cl.null");
  return 1;
}

static void push_null(lua_State *L, module *self) {
  self->null = lua_newuserdatauv(L, 1, 0);
  lua_createtable(L, 0, 2);
  lua_pushcfunction(L, null_tostring);
  lua_setfield(L, -2, "__tostring");
  lua_pushliteral(L, "cl.null");
  lua_setfield(L, -2, "__metatable");
  lua_setmetatable(L, -2);
  /* The script may drop its own reference. */
  lua_pushvalue(L, -1);
  lua_rawsetp(L, LUA_REGISTRYINDEX, &self->null);
}

static void push_new_library(lua_State *L, module *self) {
  static const entry functions[] = {{"clock", cl_clock, 0}, {"error_name", cl_error_name, 1}, {0}};
  static const entry internal[] = {{"fail", internal_fail, 1}, {"load_part", load_part, 2}, {0}};
  /* The context comes before the classes that give it methods. */
  static const handle_class *const classes[] = {
      &platform_class, &device_class,  &context_class, &queue_class, &event_class,
      &struct_class,   &host_class,    &buffer_class,  &image_class, &sampler_class,
      &pipe_class,     &program_class, &kernel_class};
  static void (*const parts[])(lua_State *) = {open_transfer, open_rect,    open_dispatch,
                                               open_wait,     open_interop, open_stats,
                                               open_profile,  open_progress};

  push_private(L, "internal", NULL);
  set_entries(L, internal);
  lua_newtable(L);
  set_entries(L, functions);
  lua_pushliteral(L, CLCORE_VERSION);
  lua_setfield(L, -2, "version");
  push_null(L, self);
  lua_setfield(L, -2, "null");
  define_class(L, &(handle_class){.kind = CLC_INTERNAL});
  for (size_t i = 0; i < CLC_LENGTH(classes); i++) {
    define_class(L, classes[i]);
    set_entries(L, classes[i]->functions);
  }
  for (size_t i = 0; i < CLC_LENGTH(parts); i++)
    parts[i](L);
  load_embedded(L, "loader.lua", clc_embedded_loader_lua);
  lua_pushvalue(L, -2);
  lua_pushvalue(L, -4);
  lua_call(L, 2, 0);
}

__attribute__((visibility("default"))) int luaopen_clcore(lua_State *L) {
  luaL_checkversion(L);
  module *self = push_module(L);
  if (!self->runtime) return luaL_error(L, CLOSING);
  push_private(L, "library", NULL);
  int cache = lua_gettop(L);
  if (lua_rawgeti(L, cache, 1) != LUA_TNIL) return 1;
  push_new_library(L, self);
  lua_pushvalue(L, -1);
  lua_rawseti(L, cache, 1);
  return 1;
}
