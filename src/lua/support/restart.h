/* Any call may be the one that starts the drivers or opens the default context, deep inside C where
 * it has no continuation. So until a state has a context, the arguments of a coroutine's latest
 * call are kept, and the call can begin again after a wait. */
#pragma once

#include "lua/support/module.h"

/* For run_entry. */
void keep_arguments(lua_State *L);

/* If the current call can suspend and begin again, this calls `slow`, which may wait. If that does
 * suspend, this never returns, and the entry's function is called anew. So the call must not have
 * changed anything yet. */
void wait_and_restart(lua_State *L, lua_CFunction slow);
