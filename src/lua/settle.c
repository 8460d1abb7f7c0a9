/* Keeping memory bounded: `settle` and `pace_collector` of wait.h. */
#include "core/progress.h"
#include "core/queue.h"
#include "lua/wait.h"

#include <math.h>

static const size_t least_slack = (size_t)32 << 20;

/* Lua's own steps would not do: in generational mode they never reach a handle that has grown old.
 * A full collection costs in line with Lua's heap, so at least that much is taken between two. */
void pace_collector(lua_State *L) {
  module *self = get_module(L);
  size_t weight = self->runtime->weight;
  if (weight < self->settled_weight) self->settled_weight = weight;
  size_t growth = weight - self->settled_weight;
  if (growth < least_slack || growth < self->settled_weight / 2) return;
  if (lua_gc(L, LUA_GCISRUNNING) <= 0 || growth / 1024 < (size_t)lua_gc(L, LUA_GCCOUNT)) return;
  lua_gc(L, LUA_GCCOLLECT);
  self->settled_weight = self->runtime->weight;
}

/* The stack ends with the results, their number and the event. */
static int return_results(lua_State *L) {
  int results = (int)lua_tointeger(L, -2);
  recycle_handle(L);
  lua_pop(L, 1);
  return results;
}

int settle(lua_State *L, clc_queue *queue, int results) {
  clc_runtime *runtime = get_runtime(L);
  size_t allocated = runtime->allocated;
  runtime->allocated = 0;
  clc_retain(queue); /* nothing raises until it is released */
  pace_collector(L);
  clc_event *event = clc_progress_backlog(runtime, queue, allocated);
  clc_release(queue);
  if (!event) return results;
  luaL_checkstack(L, 2, NULL);
  lua_pushinteger(L, results);
  push_spare_handle(L, event);
  return wait_for_end(L, INFINITY, return_results);
}
