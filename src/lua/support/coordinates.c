#include "lua/support/coordinates.h"

bool opt_coordinates(lua_State *L, int index, const char *name, size_t rest, size_t out[3]) {
  if (!push_option(L, index, name)) return false;
  int list = lua_gettop(L);
  size_t count = check_list(L, list, name);
  if (count < 1 || count > 3) fail(L, "%s needs one to three numbers, got %zu", name, count);
  for (size_t i = 0; i < 3; i++) {
    lua_rawgeti(L, list, (lua_Integer)i + 1);
    out[i] = i < count ? check_count(L, list + 1, name) : rest;
    lua_settop(L, list);
  }
  lua_pop(L, 1);
  return true;
}
