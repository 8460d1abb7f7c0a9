/* Lua numbers to and from each scalar type, for value.c. The bytes may be unaligned. */
#pragma once

#include "core/runtime/type.h"

#include <lauxlib.h>

typedef struct {
  /* Converts a number. False if that would change its meaning. */
  bool (*store)(lua_State *L, int index, void *out);
  void (*load)(lua_State *L, const char *bytes);
  /* The same for a list. `take` gives how many items were right; `give` fills the table on top. */
  size_t (*take)(lua_State *L, int list, size_t count, char *out);
  void (*give)(lua_State *L, size_t count, const char *bytes);
} scalar_codec;

extern const scalar_codec scalar_codecs[CLC_SCALAR_COUNT];
