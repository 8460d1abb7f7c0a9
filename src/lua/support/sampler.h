/* Charges the wall time to the script's lines while a profile is on. A hook looks at the clock
 * after each function and every few instructions, and removes itself when the profile has ended. */
#pragma once

#include "lua/support/module.h"

/* Sets the hook on this coroutine, unless it has one of the script's. */
void sample_thread(lua_State *L);

/* Charges all the time up to now, which it returns. */
double sample_now(lua_State *L);

/* Removes the hook at once. */
void stop_sampling(lua_State *L);
