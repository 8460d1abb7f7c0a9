/* A call whose slow part runs on another thread, such as loading a file:
 *
 *   loading *self = push_work(L, &loading_class, deadline);
 *   ...
 *   return await_work(L, WORK, load, return_loaded);
 *
 * However the call ends, by a timeout, an error or the closing of its coroutine, the work is
 * cancelled (core/base/cancel.h). The thread may take a moment to notice. So the work owns all that
 * it uses, and holds no array: it may outlive the Lua state. */
#pragma once

#include "core/base/cancel.h"
#include "core/base/file.h"
#include "lua/support/wait.h"

/* The first member of an object whose class is of the kind CLC_INTERNAL. */
typedef struct {
  clc_object object;
  double deadline;
  /* The rest is work.c's. */
  clc_cancellation cancellation;
  clc_status (*run)(void *work);
  lua_CFunction then;
  double turn_ends;
  const void *from;
  void *to;
  size_t size;
} work;

/* Pushes a to-be-closed value with new, zeroed work. It has to stay at its index. */
void *push_work(lua_State *L, const clc_class *cls, double deadline);
void *work_at(lua_State *L, int index);

/* The string at `string` as the input of the work at `index`, which may copy it with
 * clc_cancel_copy. */
clc_input lend_bytes(lua_State *L, int index, int string, const char *what);

/* Use as `return await_work(...)`. Calls `run` on another thread, and is then as wait_for. */
int await_work(lua_State *L, int index, clc_status (*run)(void *work), lua_CFunction then);

/* Use as `return return_bytes(...)`: gives bytes that the work owns as a string. */
int return_bytes(lua_State *L, int index, const void *bytes, size_t size);

/* For a long loop over Lua values, which no other thread may touch:
 *   if (turn_is_over(L, self)) return yield_turn(L, index, loop_again); */
bool turn_is_over(lua_State *L, work *self);
int yield_turn(lua_State *L, int index, lua_CFunction then);
