/* Raising errors at the script's line, and the words for values in them. */
#pragma once

#include "core/base/error.h"

#include <lauxlib.h>

/* Pushes the function for an embedded Lua file. Errors never point into such code. */
void load_embedded(lua_State *L, const char *name, const char *source);

/* Raises "file:line: name: message" at the script's line. The format is printf's. */
#define fail(L, ...) ((void)CLC_FAIL(__VA_ARGS__), fail_core(L))

/* The same, with the whole message on top of the stack and no name put before it. */
_Noreturn void fail_with_top(lua_State *L);

/* Raises the core's current error, after the entry's name or after another. */
_Noreturn void fail_core(lua_State *L);
_Noreturn void fail_core_as(lua_State *L, const char *name);

/* Raises a message of any length, as fail does. */
_Noreturn void fail_text(lua_State *L, const char *message);

static inline void check(lua_State *L, clc_status status) {
  if (status) fail_core(L);
}

enum { POSITION_SIZE = LUA_IDSIZE + 16 };

/* Writes "file:line:" for the script's nearest line from `level` on, or an empty string. Returns
 * the name of the innermost of clcore's own files that this line has called, or NULL. */
const char *find_position(lua_State *L, int level, char *position, size_t size);

/* The value in an error's words: `nil`, `the number 1.5`, `a buffer of int`. May push a string. */
const char *describe(lua_State *L, int index);

/* "a" or "an", for the name of a type or a kind. */
const char *article(const char *noun);
