/* Properties. A class's table of them maps a name to a function of the handle, or to
 * a row of core/kernel/info.h. */
#pragma once

#include "lua/support/module.h"

struct clc_program;

/* The entry of a property that gives a member of the object as it is: a size, a boolean, a text, a
 * type, or the handle of another object. */
// clang-format off
#define MEMBER(name, ctype, member)                                                                \
  {name, _Generic(((ctype *)0)->member,                                                            \
     size_t: get_size, bool: get_boolean, const char *: get_text, const clc_type *: get_type,      \
     clc_context *: get_object, clc_device *: get_object, clc_buffer *: get_object,                \
     struct clc_program *: get_object), 1, offsetof(ctype, member)}
// clang-format on
int get_size(lua_State *L);
int get_boolean(lua_State *L);
int get_text(lua_State *L);
int get_type(lua_State *L);
int get_object(lua_State *L);

/* Returns a size. 0 stands for one that the object does not have, and gives nil. */
int return_size(lua_State *L, size_t size);

/* Adds a class's own properties to the table on top. */
void set_properties(lua_State *L, clc_kind kind, const entry *properties);

/* Adds OpenCL's properties to a class's table, unless it has them. That waits until one is wanted,
 * since their hundreds of names would slow every full collection. */
void set_driver_properties(lua_State *L, clc_kind kind, int properties);

/* Use as `return push_property(L)`, with a live handle at 1 and a value of that table at 2. */
int push_property(lua_State *L);

/* Returns a table of all properties of the handle at 1. */
int push_info(lua_State *L, int properties);

/* Makes the table on top print as aligned text. */
void make_printable(lua_State *L);
