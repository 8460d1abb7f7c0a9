/* What the files of the array algorithms share. */
#pragma once

#include "lua/array.h"

/* As return_arrays, but first lets go of the memo or selection at `index`: while garbage refers to
 * an array, a write to that array copies it. */
static inline int return_forgetting(lua_State *L, int index, int count) {
  release_handle(L, index);
  return return_arrays(L, count);
}

/* The parts of open_array_algorithms, each called with the module's table on top. */
void open_array_random(lua_State *L);
void open_array_select(lua_State *L);
void open_array_files(lua_State *L);
