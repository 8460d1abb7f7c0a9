/* The one function that every wait goes through, and what calls that take resources end with. */
#pragma once

#include "core/event.h"
#include "lua/handle.h"

/* Use as `return wait_for(...)`. Waits for the event whose handle is on top of the stack. In a
 * coroutine that a scheduler owns it suspends; elsewhere it blocks. If `deadline` passes, the
 * call returns nil, "timeout". If the event fails, it raises. Otherwise it returns then(L), with
 * the stack as it was. Other Lua code may have run meanwhile. */
int wait_for(lua_State *L, double deadline, lua_CFunction then);

/* The same, but the event's failure is left to whoever has the event. */
int wait_for_end(lua_State *L, double deadline, lua_CFunction then);

/* Continuations: return the event's value (true if it has none); return what lies under it. */
int return_event_value(lua_State *L);
int return_under_event(lua_State *L);

/* event:await */
int await_event(lua_State *L);

/* Whether the host has asked to stop the script, as `lua` does on Ctrl-C. */
bool is_interrupted(const module *self);

/* Use as `return settle(L, queue, n)` after allocating or enqueueing; `queue` may be NULL. Runs the
 * collector if enough bytes have been taken, waits while too much is pending, and then returns
 * the top `results` values. */
int settle(lua_State *L, clc_queue *queue, int results);

/* Only the first part of settle: never waits. */
void pace_collector(lua_State *L);
