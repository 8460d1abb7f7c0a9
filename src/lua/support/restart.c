#include "lua/support/restart.h"

#include "core/runtime/context.h"
#include "lua/support/wait.h"

/* The registry has a list of the arguments. After them come their number, the entry and the thread.
 */
static const char arguments_key;
enum { COUNT = -1, ENTRY = -2, THREAD = -3 };

static void forget_arguments(lua_State *L) {
  lua_pushnil(L);
  lua_rawsetp(L, LUA_REGISTRYINDEX, &arguments_key);
}

void keep_arguments(lua_State *L) {
  module *self = get_module(L);
  CLC_EACH (clc_context, context, &self->runtime->objects[CLC_CONTEXT], object.link)
    if (context->handle) self->has_had_context = true;
  int count = lua_gettop(L);
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  if (self->has_had_context) {
    forget_arguments(L);
    return;
  }
  lua_createtable(L, count, 3);
  for (int i = 1; i <= count; i++) {
    lua_pushvalue(L, i);
    lua_rawseti(L, -2, i);
  }
  lua_pushinteger(L, count);
  lua_rawseti(L, -2, COUNT);
  lua_pushvalue(L, lua_upvalueindex(2));
  lua_rawseti(L, -2, ENTRY);
  lua_pushlightuserdata(L, L);
  lua_rawseti(L, -2, THREAD);
  lua_rawsetp(L, LUA_REGISTRYINDEX, &arguments_key);
}

static bool has_pointer(lua_State *L, int key, const void *pointer) {
  lua_rawgeti(L, -1, key);
  bool has = lua_touserdata(L, -1) == pointer;
  lua_pop(L, 1);
  return has;
}

/* The list of arguments is on top. */
static int restart(lua_State *L, int status, lua_KContext unused) {
  (void)status, (void)unused;
  forget_arguments(L);
  lua_rawgeti(L, -1, COUNT);
  int count = (int)lua_tointeger(L, -1);
  lua_copy(L, -2, 1);
  lua_settop(L, 1);
  luaL_checkstack(L, count + LUA_MINSTACK, NULL);
  for (int i = 1; i <= count; i++)
    lua_rawgeti(L, 1, i);
  lua_remove(L, 1);
  return current_entry(L)->function(L);
}

void wait_and_restart(lua_State *L, lua_CFunction slow) {
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  if (lua_rawgetp(L, LUA_REGISTRYINDEX, &arguments_key) != LUA_TNIL &&
      has_pointer(L, ENTRY, current_entry(L)) && has_pointer(L, THREAD, L) && can_suspend(L)) {
    forget_arguments(L);
    push_step(L, slow);
    lua_callk(L, 0, 0, 0, restart);
  }
  lua_pop(L, 1);
}
