/* Properties, for handle.c. A class's table of them maps a name to a function of the handle, or to
 * a row of core/kernel/info.h. */
#pragma once

#include "lua/support/module.h"

/* Adds OpenCL's properties of a kind to the table on top. */
void set_driver_properties(lua_State *L, clc_kind kind);

/* Use as `return push_property(L)`, with a live handle at 1 and a value of that table at 2. */
int push_property(lua_State *L);

/* Returns a table of all properties of the handle at 1. */
int push_info(lua_State *L, int properties);

/* Makes the table on top print as aligned text. */
void make_printable(lua_State *L);
