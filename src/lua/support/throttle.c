/* The throttles of wait.h, which keep a script from running far ahead of the device. */
#include "core/runtime/pressure.h"
#include "lua/support/interrupt.h"
#include "lua/support/wait.h"

#include <math.h>

/* The stack ends with the results, their number and the event. */
static int return_results(lua_State *L) {
  int results = (int)lua_tointeger(L, -2);
  recycle_handle(L);
  lua_pop(L, 1);
  return results;
}

/* An event to wait for, borrowed, or NULL. */
static inline clc_event *find_backlog(lua_State *L, clc_queue *queue) {
  module *self = get_module(L);
  clc_runtime *runtime = self->runtime;
  size_t allocated = runtime->allocated;
  runtime->allocated = 0;
  clc_retain(queue); /* nothing raises until it is released */
  pace_module(L, self);
  clc_event *event = clc_pressure_backlog(runtime, queue, allocated);
  clc_release(queue);
  return event;
}

void throttle_blocking(lua_State *L, clc_queue *queue) {
  clc_event *event = clc_retain(find_backlog(L, queue));
  if (!event) return;
  clc_status status = clc_progress_block(event);
  clc_release(event);
  if (status) take_interrupt(L);
}

int throttle(lua_State *L, clc_queue *queue, int results) {
  clc_event *event = find_backlog(L, queue);
  if (!event) return results;
  luaL_checkstack(L, 2, NULL);
  lua_pushinteger(L, results);
  push_spare_handle(L, event);
  return wait_for_end(L, INFINITY, return_results);
}
