/* The `origin` and `region` options of images and rectangular transfers. */
#pragma once

#include "lua/support/options.h"

/* Reads a list of one to three counts, and gives the rest the value `rest`. If the option is
 * absent, returns false and leaves `out` as it was. */
bool opt_coordinates(lua_State *L, int index, const char *name, size_t rest, size_t out[3]);
