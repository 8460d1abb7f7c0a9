/* Launching a kernel with Lua values. */
#pragma once

#include "lua/support/module.h"

/* kernel(range, ...) and q:run(kernel, range, ...) */
int kernel_call(lua_State *L);
int queue_run(lua_State *L);
int kernel_bind(lua_State *L);
