/* `internal.taping`, by which lib/gradients opens tapes and goes back through them; and what its
 * functions need of tape.c. */
#pragma once

#include "lua/array/tape.h"
#include "lua/array/tape_pass.h"

extern const entry taping_internals[];

taping *get_taping(lua_State *L);
tracked peek_tracked(lua_State *L, int index);
clc_variable *check_real(lua_State *L, int index);
clc_variable *push_variable(lua_State *L);
void push_form(lua_State *L, const clc_array *value);
