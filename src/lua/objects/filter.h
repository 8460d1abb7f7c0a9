/* Choosing devices. */
#pragma once

#include "lua/support/module.h"

/* Pushes the list of the devices that match the filter at `index`, best first. A nil filter stands
 * for CLCORE_DEVICE. */
void push_matching_devices(lua_State *L, int index);

/* Pushes the reason that no device matches that filter. */
void push_no_device_reason(lua_State *L, int index);
