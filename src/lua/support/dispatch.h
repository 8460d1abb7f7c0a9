/* The script's callbacks. They run only here, on the Lua thread. */
#pragma once

#include "lua/support/module.h"

/* Polls, and runs the callbacks that are due. Returns how many ran. A callback may come here again.
 */
size_t dispatch(lua_State *L);

/* event:on_complete */
int add_callback(lua_State *L);

/* Makes the function at `index` the one for the messages of a new context. */
void set_message_handler(lua_State *L, int index, const clc_context *context);

void open_dispatch(lua_State *L);
