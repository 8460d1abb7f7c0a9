/* Each of these defines its kinds of handle, and sets its functions in the `cl` table on top of
 * the stack. They run in this order, once for each Lua state, and call only define_class,
 * extend_class, set_entries and push_private. What the embedded Lua files need, they set in the
 * private table "internal". */
#pragma once

#include "core/runtime/context.h"
#include "lua/support/module.h"

void open_device(lua_State *L);
void open_context(lua_State *L);
void open_queue(lua_State *L);
void open_event(lua_State *L);
void open_struct(lua_State *L);
void open_host(lua_State *L);
void open_buffer(lua_State *L);
void open_transfer(lua_State *L);
void open_rect(lua_State *L);
void open_image(lua_State *L);
void open_sampler(lua_State *L);
void open_pipe(lua_State *L);
void open_program(lua_State *L);
void open_kernel(lua_State *L);
void open_interop(lua_State *L);
void open_stats(lua_State *L);
void open_profile(lua_State *L);

/* Pushes the handle of cl.default(), which is made on first use, and returns its context. */
clc_context *push_default_context(lua_State *L);
