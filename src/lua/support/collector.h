/* Running Lua's collector for the memory outside its heap, which it does not know of. */
#pragma once

#include "lua/support/module.h"

/* Collects if enough bytes have been taken, and never waits. The second form works outside an
 * entry. */
void pace_collector(lua_State *L);
void pace_module(lua_State *L, module *self);

/* A full collection if Lua's heap has no more than `most_bytes`; else a step. Nothing if the script
 * has stopped the collector. */
void collect_garbage(lua_State *L, size_t most_bytes);
