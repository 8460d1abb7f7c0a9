/* The one function that every wait goes through, and what calls that take resources end with. */
#pragma once

#include "lua/support/collector.h"
#include "lua/support/handle.h"

/* Use as `return wait_for(...)`. Waits for the event whose handle is on top of the stack. In a
 * coroutine that a scheduler owns it suspends; elsewhere it blocks. If `deadline` passes, the
 * call returns nil, "timeout". If the event fails, it raises. Otherwise it returns then(L), with
 * the stack as it was. Other Lua code may have run meanwhile. */
int wait_for(lua_State *L, double deadline, lua_CFunction then);

/* The same, but the event's failure is left to whoever has the event. */
int wait_for_end(lua_State *L, double deadline, lua_CFunction then);

/* The same, but it returns then(L) at the deadline too. */
int wait_until(lua_State *L, double deadline, lua_CFunction then);

/* Whether a wait would suspend here, and not block. */
bool can_suspend(lua_State *L);

/* As wait_for, for the call's own command. If that is a read and time runs out, the next call with
 * a deadline is to wait for it before reading: push_abandoned_read then pushes its handle. So a
 * loop of tries holds the memory of one. */
int wait_for_read(lua_State *L, double deadline, lua_CFunction then);
bool push_abandoned_read(lua_State *L, const clc_queue *queue, double deadline);

/* For a call that could have waited, and need not. If a coroutine has run for long since it last
 * did, use `return end_turn(L, then)`, which lets the others run before it returns then(L). */
bool is_turn_over(lua_State *L, double deadline);
int end_turn(lua_State *L, lua_CFunction then);

/* Continuations: return the event's value (true if it has none); what lies under it; or nil and
 * "timeout". */
int return_event_value(lua_State *L);
int return_under_event(lua_State *L);
int return_timeout(lua_State *L);

/* event:await */
int await_event(lua_State *L);

/* Use as `return throttle(L, queue, n)` after allocating or enqueueing; `queue` may be NULL. Runs
 * the collector if enough bytes have been taken, waits while too much is pending, and then returns
 * the top `results` values. */
int throttle(lua_State *L, clc_queue *queue, int results);

/* The same for a call that must not let other Lua code run: it blocks in place of waiting. */
void throttle_blocking(lua_State *L, clc_queue *queue);

void open_wait(lua_State *L);
