/* What the files that load and save share. */
#pragma once

#include "array/io/files.h"
#include "lua/array/array.h"
#include "lua/support/work.h"

/* Pushes an array of the member's elements, which it takes away. */
void push_member(lua_State *L, clc_engine *engine, clc_member *member);

/* Pushes a member of NumPy's strings: lists that are nested as its shape is, or one string. */
void push_strings(lua_State *L, const clc_member *member);

/* Pushes the names of a table's columns, if it has any, and returns how many values that is. */
int push_names(lua_State *L, const clc_text *names);

/* Replaces the top two values by the two results of a private function of the library, which must
 * not wait. If the first is nil, it gives the second, which is a message; else NULL. */
const char *convert_tree(lua_State *L, const char *function);

/* How many items of a list to handle between two looks at the clock. */
enum { ITEMS_AT_ONCE = 1024 };
