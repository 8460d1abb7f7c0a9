/* Lets a Lua under Wine run the host's shell, so that the specs need only one kind of command. */
#include "host_program.h"

#include <lauxlib.h>

/* wine_host.run(command) -> its exit status */
static int run(lua_State *L) {
  /* While another thread lists a folder, Wine makes that the process's current one. */
  static const char *here;
  if (!here) here = host_path(L".");
  const char *words[] = {"/usr/bin/env", "-C", here, "/bin/sh", "-c", luaL_checkstring(L, 1), NULL};
  lua_pushinteger(L, run_on_host(words));
  return 1;
}

/* wine_host.nap(): sleeps for a moment, and runs none of clcore's callbacks. */
static int nap(lua_State *L) {
  (void)L;
  Sleep(2);
  return 0;
}

int luaopen_wine_host(lua_State *L) {
  static const luaL_Reg functions[] = {{"run", run}, {"nap", nap}, {0}};
  luaL_newlib(L, functions);
  return 1;
}
