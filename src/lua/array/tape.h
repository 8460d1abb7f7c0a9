/* The binding's side of gradients. A variable whose `taped` names an open tape is differentiated.
 * An operation on such a one is recorded by tape_entries.h if its rule is in C, and else is
 * described to lib/gradients/tape.lua.
 *
 * A function that reads the value of such a variable raises, unless rules.lua lists it as one that
 * records or that loses no gradient. So a new function cannot cut the path by mistake. */
#pragma once

#include "lua/array/array.h"

bool is_on_open_tape(lua_State *L, const clc_variable *variable);

/* Whether any value from `first` to `last` is such an array, or a complex one with such a part. */
bool has_differentiated(lua_State *L, int first, int last);

static inline bool is_differentiated(lua_State *L, int index) {
  return has_differentiated(L, index, index);
}

/* Raises if the variable is differentiated and the current function is not on that list. */
void check_accepted(lua_State *L, const clc_variable *variable);

/* Raises that `what` has no rule. */
_Noreturn void refuse_differentiated(lua_State *L, const char *what);

/* Records an operation that has been applied, if an input is differentiated. The inputs are on the
 * stack from `first`. The results are on top, or for an update at `first`. `table` is where Lua
 * gave the attributes, or 0. It may run Lua code. */
void record_operation(lua_State *L, const clc_request *request, int first, int table);

/* Applies an operation to the array at `index`, records it, and pushes the result. */
void push_operation(lua_State *L, const clc_operation *operation, int index,
                    const void *attributes);

/* As return_operation, for `input` that was read from 1, and records it. */
int return_recorded(lua_State *L, const clc_operation *operation, clc_array *input,
                    const void *attributes);

/* While a tape is open, replaces a list at `index` that has arrays of no axes among its items by an
 * array. Its floats are of `type`; with CLC_NO_DTYPE, as the arrays among the call's arguments
 * decide. It may run Lua code, so it comes before any array is read. */
void join_list(lua_State *L, int index, clc_dtype type);

extern const entry tree_internals[];

/* Adds what lib/gradients needs to `internal`, which is on top. */
void set_tape_internals(lua_State *L);
