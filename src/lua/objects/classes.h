/* What makes up the `cl` table. */
#pragma once

#include "lua/support/handle.h"

extern const handle_class platform_class, device_class, context_class, queue_class, event_class,
    struct_class, host_class, buffer_class, image_class, sampler_class, pipe_class, program_class,
    kernel_class;

/* Each of these extends those classes, or sets its functions in the `cl` table on top of the stack.
 * They run once for each Lua state, and call only extend_class, set_entries and set_internals. */
void open_transfer(lua_State *L);
void open_rect(lua_State *L);
void open_interop(lua_State *L);
void open_stats(lua_State *L);
void open_profile(lua_State *L);
void open_progress(lua_State *L);

/* Of clcore.private. */
extern const entry movie_functions[];

/* These two may begin the call again; see support/restart.h. The first comes before clc_discover,
 * so that this is quick. The second pushes the handle of cl.default(), which is made on first use,
 * and returns its context. */
void await_drivers(lua_State *L);
clc_context *push_default_context(lua_State *L);
