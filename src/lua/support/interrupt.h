/* Ctrl-C. */
#pragma once

#include "lua/support/module.h"

/* Whether the host has asked to stop the script, as `lua` does on Ctrl-C. */
bool is_interrupted(const module *self);

/* If so, raises as the host would. The request moves over from the main thread to a coroutine. */
void take_interrupt(lua_State *L);
