/* From the values that a script saves to the members of a file, whose elements save.c then reads.
 */
#pragma once

#include "lua/array/files.h"

/* The stack. The target is a path, a format or a context. The sources are by name: the holder of an
 * array, or a column's list. Arrays are all taken first, since other tasks may assign to them
 * during the waits. */
enum { VALUE = 1, TARGET, OPTIONS, SAVING, SOURCES };

/* The array that a file gets for the one value, borrowed. A complex one becomes pairs. */
clc_array *check_saved(lua_State *L, bool *is_complex);

/* NumPy has no bfloat16, so its files get floats, which hold every value. May push a holder. */
clc_array *for_numpy(lua_State *L, clc_array *array);

/* The name is NULL for the only one. */
void add_array(lua_State *L, clc_contents *contents, const char *name, clc_array *array,
               bool is_complex);

/* Each adds all that the value has: for a .npz file, a .safetensors file and a table. */
void add_members(lua_State *L, clc_contents *contents);
void add_tree(lua_State *L, clc_contents *contents);
void add_columns(lua_State *L, clc_contents *contents);

/* As garbage, the holders above the sources would make the next write to an array copy it. */
void drop_holders(lua_State *L, int top);

/* Gives a member a block for its elements. */
void *new_elements(lua_State *L, clc_member *member);
