/* Lua values to and from the bytes of a type. The bytes may be unaligned. */
#pragma once

#include "lua/support/handle.h"

/* A type's name, or a struct. Borrowed from the value at `index`. */
const clc_type *check_type(lua_State *L, int index);

/* The name of a scalar or vector; the handle of a struct. */
void push_type(lua_State *L, const clc_type *type);

/* Converts one value. On failure `out` may be half written, and the error reads on from the
 * value's name: "needs an int, got the number 1.5". */
clc_status to_value(lua_State *L, int index, const clc_type *type, void *out);
void push_value(lua_State *L, const clc_type *type, const void *bytes);

/* Converts one value into pushed scratch memory, or raises. */
const void *check_value(lua_State *L, int index, const clc_type *type, const char *what);

/* Converts the first `count` items of a list, and raises an error that names a bad element. */
void to_elements(lua_State *L, int index, const clc_type *type, size_t count, void *out);
void push_elements(lua_State *L, const clc_type *type, size_t count, const void *bytes);

/* Set a field of the table on top. */
void set_count(lua_State *L, const char *name, size_t count);
void set_text(lua_State *L, const char *name, const char *text);

/* Raises if `count` elements are more values than a Lua table may be given. */
void check_table_size(lua_State *L, const clc_type *type, size_t count);

/* The number of elements of `type` in a list, a string of bytes or a host array. */
size_t count_data(lua_State *L, int index, const clc_type *type);

/* The same for what a buffer or host array is made from, which may also be a count. */
size_t count_init(lua_State *L, int index, const clc_type *type);

/* Fills a new host array, of the length that count_data gave, with such data. */
void copy_data(lua_State *L, int index, clc_host *into);

/* Such data as a host array: itself, or a staging copy, which a pushed holder keeps. The context
 * may be NULL. */
clc_host *check_data(lua_State *L, int index, clc_context *context, const clc_type *type);

/* An empty text, owned by a pushed handle, since copying it to Lua may raise. */
clc_text *new_text(lua_State *L);
