/* The one reader of arguments and option tables. Indices are absolute. `what` names the value in
 * errors. An option table may be nil, and an absent option gives its default. */
#pragma once

#include "lua/support/handle.h"

/* Raises unless the value is nil or a table whose keys are all among `names`, which are separated
 * by spaces. The error lists them. */
void check_options(lua_State *L, int index, const char *names);

/* The same for a table that also has `items` list items, and for two lists of names. */
void check_keys(lua_State *L, int index, size_t items, const char *names, const char *more_names);

/* Pushes the option and returns true, or pushes nothing. */
bool push_option(lua_State *L, int index, const char *name);

/* A whole number that is not negative; 1e6 is one. */
size_t check_count(lua_State *L, int index, const char *what);

/* A string, never a number, with no NUL in it. */
const char *check_text(lua_State *L, int index, const char *what);

/* The place of a string among names, or among rows that begin with a name, up to a NULL name. The
 * error lists them. */
#define check_choice(L, index, what, rows) check_row(L, index, what, rows, sizeof *(rows))
int check_row(lua_State *L, int index, const char *what, const void *rows, size_t size);

/* The length of a list. A table with holes or other keys is refused when it is read. */
size_t check_list(lua_State *L, int index, const char *what);

/* The objects of a list of `count`, or of a value that is no table and so stands alone, in pushed
 * scratch memory. `check_item` gives the object at an index, or raises. */
void *read_objects(lua_State *L, int index, size_t count,
                   void *(*check_item)(lua_State *L, int index));

/* The clc_clock time at which a timeout in seconds runs out; INFINITY for nil. */
double check_deadline(lua_State *L, int index);

size_t opt_count(lua_State *L, int index, const char *name, size_t otherwise);
bool opt_boolean(lua_State *L, int index, const char *name, bool otherwise);
#define opt_choice(L, index, name, rows, otherwise)                                                \
  opt_row(L, index, name, rows, sizeof *(rows), otherwise)
int opt_row(lua_State *L, int index, const char *name, const void *rows, size_t size,
            int otherwise);
double opt_deadline(lua_State *L, int index); /* from `timeout` */

/* `max_bytes`, unless that is more than `most`. */
static inline size_t opt_limit(lua_State *L, int index, size_t most) {
  size_t given = opt_count(L, index, "max_bytes", most);
  return given < most ? given : most;
}

/* These leave the option on the stack, to keep it alive. They give NULL if it is absent. */
const char *opt_text(lua_State *L, int index, const char *name);
void *opt_object(lua_State *L, int index, const char *name, clc_kind kind);

/* Reads `after` into the order. May leave values on the stack. */
void opt_after(lua_State *L, int index, clc_order *order);

/* `kernel_access` as memory flags; `access` as map flags. */
cl_mem_flags opt_kernel_access(lua_State *L, int index);
cl_map_flags opt_map_access(lua_State *L, int index);

/* Reads a list of one to three counts, and gives the rest the value `rest`. If the option is
 * absent, returns false and leaves `out` as it was. */
bool opt_coordinates(lua_State *L, int index, const char *name, size_t rest, size_t out[3]);
