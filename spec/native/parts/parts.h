/* What the modules of the specs need from each operating system. */
#pragma once

#include <lauxlib.h>
#include <stdbool.h>

/* embedder's functions that look at the process. Windows lacks those of fork and signals. */
extern const luaL_Reg process_functions[];

/* A function of the real OpenCL loader's, or of any library in the process; or NULL. */
void *loader_function(const char *name);
void *any_function(const char *name);

/* `own` at x. MinGW's are poor far from 0, so there it is the system's function in double. */
long double best_math(const char *name, long double (*own)(long double), double x);

/* Sends clcore's calls to the OpenCL functions that this module has. */
bool stand_before_loader(lua_State *L);
