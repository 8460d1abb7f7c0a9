#include "lua/support/interrupt.h"

/* This is the hook that `lua` sets on the main thread from its signal handler. A debugger's hook
 * of the same kind is on the other threads too. */
static bool has_stop_hook(lua_State *thread) {
  int mask = LUA_MASKCALL | LUA_MASKRET | LUA_MASKCOUNT;
  return (lua_gethookmask(thread) & mask) == mask && lua_gethookcount(thread) == 1;
}

bool is_interrupted(const module *self) {
  return has_stop_hook(self->main_thread);
}

static int do_nothing(lua_State *L) {
  (void)L;
  return 0;
}

void take_interrupt(lua_State *L) {
  lua_State *main_thread = get_module(L)->main_thread;
  if (!has_stop_hook(main_thread)) return;
  if (!has_stop_hook(L)) {
    lua_sethook(L, lua_gethook(main_thread), lua_gethookmask(main_thread), 1);
    lua_sethook(main_thread, NULL, 0, 0);
  }
  lua_pushcfunction(L, do_nothing);
  lua_call(L, 0, 0);
}
