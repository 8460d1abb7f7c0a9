/* What other files of the binding need of programs and structs. */
#pragma once

#include "core/program/build.h"
#include "lua/support/options.h"

/* The signature of the kernel `name`: the list at `index`, or if that is nil the program's own. */
const clc_signature *check_signature(lua_State *L, int index, clc_program *program,
                                     const char *name);

/* A list of strings. Leaves values on the stack, which keep them alive. */
const char **check_texts(lua_State *L, int index, const char *what, size_t *count);

/* The structs of the option `types`. May leave values on the stack. */
const clc_type **opt_types(lua_State *L, int index, size_t *count);

/* Reads the source at `index`, or for a link its list of programs, and the option table that
 * follows it. These leave values on the stack, which the recipe borrows from. */
void read_recipe(lua_State *L, int index, clc_recipe *recipe);
void read_link_recipe(lua_State *L, int index, clc_recipe *recipe);
