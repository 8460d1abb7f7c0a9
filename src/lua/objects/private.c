/* require "clcore.private": what clcore.plot and the clcore command need from the system, and Lua's
 * own library cannot give on every one. It is no part of the API, and may change in any release. */
#include "core/base/child.h"
#include "core/base/file.h"
#include "core/base/system.h"
#include "lua/objects/classes.h"

#include <errno.h>
#include <lauxlib.h>
#include <math.h>

#define CHILD "clcore.private child"

static int raise_error(lua_State *L) {
  lua_pushstring(L, clc_error_message());
  return lua_error(L);
}

static int push_copy(lua_State *L) {
  const clc_text *text = lua_touserdata(L, 1);
  lua_pushlstring(L, text->data, text->size);
  return 1;
}

/* Frees the text, even if Lua has no memory for its copy. */
static int return_text(lua_State *L, clc_text *text) {
  lua_pushcfunction(L, push_copy);
  lua_pushlightuserdata(L, text);
  int failed = lua_pcall(L, 1, 1, 0);
  clc_text_free(text);
  return failed ? lua_error(L) : 1;
}

/* private.temporary() -> the path of a new, empty file */
static int temporary(lua_State *L) {
  char *path = clc_disk_temporary();
  if (path) return return_text(L, &(clc_text){path, strlen(path)});
  (void)CLC_FAIL("cannot make a temporary file: %s", strerror(errno));
  return raise_error(L);
}

/* private.read(path) -> bytes */
static int read_file(lua_State *L) {
  clc_text text = {0};
  if (!clc_file_read(luaL_checkstring(L, 1), SIZE_MAX, &text)) return return_text(L, &text);
  clc_text_free(&text);
  return raise_error(L);
}

/* private.save(path, bytes) */
static int save(lua_State *L) {
  size_t size = 0;
  const char *bytes = luaL_checklstring(L, 2, &size);
  return clc_file_save(luaL_checkstring(L, 1), bytes, size) ? raise_error(L) : 0;
}

/* private.remove(path) */
static int remove_file(lua_State *L) {
  clc_disk_remove(luaL_checkstring(L, 1));
  return 0;
}

/* private.start(words [, output, errors]) -> child */
static int start(lua_State *L) {
  enum { MOST_WORDS = 16 };
  const char *words[MOST_WORDS + 1] = {0};
  luaL_checktype(L, 1, LUA_TTABLE);
  const char *output = luaL_optstring(L, 2, NULL), *errors = output ? luaL_checkstring(L, 3) : NULL;
  size_t count = lua_rawlen(L, 1);
  luaL_argcheck(L, count && count <= MOST_WORDS, 1, "too few words, or too many");
  for (size_t i = 0; i < count; i++) {
    lua_rawgeti(L, 1, (lua_Integer)i + 1);
    words[i] = luaL_checkstring(L, -1);
  }
  clc_child *child = lua_newuserdatauv(L, sizeof *child, 0);
  *child = (clc_child){0};
  luaL_setmetatable(L, CHILD);
  return clc_child_start(words, output, errors, false, child) ? raise_error(L) : 1;
}

/* child:status() -> its status, or nil while it runs */
static int child_status(lua_State *L) {
  clc_child *child = luaL_checkudata(L, 1, CHILD);
  if (!clc_child_has_ended(child)) return 0;
  lua_pushinteger(L, child->status);
  return 1;
}

/* child:wait() -> its status */
static int child_wait(lua_State *L) {
  clc_child_wait(luaL_checkudata(L, 1, CHILD));
  return child_status(L);
}

static int child_close(lua_State *L) {
  clc_child_stop(luaL_checkudata(L, 1, CHILD));
  return 0;
}

/* The functions of C's that clcore.device has, and Lua lacks. */
// clang-format off
#define C_MATH(X)                                                                                  \
  X(acosh, N(1)) X(asinh, N(1)) X(atanh, N(1)) X(cbrt, N(1)) X(cosh, N(1)) X(erf, N(1))            \
  X(erfc, N(1)) X(exp2, N(1)) X(expm1, N(1)) X(lgamma, N(1)) X(log10, N(1)) X(log1p, N(1))         \
  X(log2, N(1)) X(logb, N(1)) X(rint, N(1)) X(round, N(1)) X(sinh, N(1)) X(tanh, N(1))             \
  X(tgamma, N(1)) X(trunc, N(1)) X(atan2, N(1), N(2)) X(copysign, N(1), N(2)) X(fdim, N(1), N(2))  \
  X(fmax, N(1), N(2)) X(fmin, N(1), N(2)) X(hypot, N(1), N(2)) X(nextafter, N(1), N(2))            \
  X(remainder, N(1), N(2)) X(fma, N(1), N(2), N(3))
// clang-format on
#define N(index) luaL_checknumber(L, index)
#define X(name, ...)                                                                               \
  static int math_##name(lua_State *L) {                                                           \
    lua_pushnumber(L, name(__VA_ARGS__));                                                          \
    return 1;                                                                                      \
  }
C_MATH(X)
#undef X

int luaopen_clcore(lua_State *L);

__attribute__((visibility("default"))) int luaopen_clcore_private(lua_State *L) {
  static const luaL_Reg methods[] = {{"status", child_status},
                                     {"wait", child_wait},
                                     {"__close", child_close},
                                     {"__gc", child_close},
                                     {0}};
  static const luaL_Reg functions[] = {{"temporary", temporary}, {"read", read_file},
                                       {"save", save},           {"remove", remove_file},
                                       {"start", start},         {0}};
  luaL_requiref(L, "clcore", luaopen_clcore, false);
  luaL_newmetatable(L, CHILD);
  luaL_setfuncs(L, methods, 0);
  lua_pushvalue(L, -1);
  lua_setfield(L, -2, "__index");
  luaL_newlib(L, functions);
  set_entries(L, movie_functions);
#define X(name, ...) {#name, math_##name},
  static const luaL_Reg math[] = {C_MATH(X){0}};
#undef X
  luaL_newlib(L, math);
  lua_setfield(L, -2, "math");
  push_private(L, "array", NULL);
  lua_setfield(L, -2, "array");
  lua_pushstring(L, clc_system_name);
  lua_setfield(L, -2, "system");
  return 1;
}
