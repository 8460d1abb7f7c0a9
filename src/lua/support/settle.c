/* Keeping memory bounded: `settle` and `pace_collector` of wait.h. */
#include "core/runtime/progress.h"
#include "core/runtime/queue.h"
#include "lua/support/wait.h"

#include <math.h>

static const size_t least_slack = (size_t)32 << 20;

/* Full collections get this share of the time, unless that leaves more than `most_slack`. */
static const double share_of_time = 0.1;
static const size_t most_slack = (size_t)896 << 20;

enum { SMALL_HEAP = 2048 }; /* in KiB: so quick to go through that nothing is put off */

static size_t growth_since(const module *self, size_t *mark) {
  size_t weight = self->runtime->weight;
  if (weight < *mark) *mark = weight;
  return weight - *mark;
}

static bool is_much(size_t growth, size_t mark) {
  return growth >= least_slack && growth >= mark / 2;
}

static void collect_all(lua_State *L, module *self) {
  double start = clc_clock();
  lua_gc(L, LUA_GCCOLLECT);
  self->collection_end = clc_clock();
  /* Finalisers take as long whenever they run, so only what Lua's heap accounts for is counted. */
  self->collection_time = fmin(self->collection_end - start, lua_gc(L, LUA_GCCOUNT) * 4e-6);
  self->settled_weight = self->stepped_weight = self->runtime->weight;
}

static void collect_young(lua_State *L, module *self) {
  lua_gc(L, LUA_GCSTEP, 0);
  self->stepped_weight = self->runtime->weight;
}

void collect_garbage(lua_State *L, size_t most_bytes) {
  if (lua_gc(L, LUA_GCISRUNNING) <= 0) return;
  if ((size_t)lua_gc(L, LUA_GCCOUNT) * 1024 <= most_bytes)
    collect_all(L, get_module(L));
  else
    collect_young(L, get_module(L));
}

/* In generational mode a step collects what is young, at a cost that the old heap does not change.
 * But it never reaches a handle that has grown old, and in the other mode it does little. */
static inline void pace(lua_State *L, module *self) {
  size_t growth = growth_since(self, &self->settled_weight);
  if (!is_much(growth_since(self, &self->stepped_weight), self->settled_weight) ||
      lua_gc(L, LUA_GCISRUNNING) <= 0)
    return;
  bool heap_is_small = lua_gc(L, LUA_GCCOUNT) < SMALL_HEAP;
  self->runtime->slack = heap_is_small ? 0 : growth < most_slack ? growth : most_slack;
  collect_young(L, self);
  growth = growth_since(self, &self->settled_weight);
  if (!is_much(heap_is_small ? 2 * growth : growth, self->settled_weight)) return;
  if (heap_is_small || growth >= most_slack + (size_t)lua_gc(L, LUA_GCCOUNT) * 1024 ||
      (clc_clock() - self->collection_end) * share_of_time > self->collection_time)
    collect_all(L, self);
}

void pace_collector(lua_State *L) {
  pace(L, get_module(L));
}

/* The stack ends with the results, their number and the event. */
static int return_results(lua_State *L) {
  int results = (int)lua_tointeger(L, -2);
  recycle_handle(L);
  lua_pop(L, 1);
  return results;
}

/* An event to wait for, borrowed, or NULL. */
static clc_event *find_backlog(lua_State *L, clc_queue *queue) {
  module *self = get_module(L);
  clc_runtime *runtime = self->runtime;
  size_t allocated = runtime->allocated;
  runtime->allocated = 0;
  clc_retain(queue); /* nothing raises until it is released */
  pace(L, self);
  clc_event *event = clc_progress_backlog(runtime, queue, allocated);
  clc_release(queue);
  return event;
}

void settle_in_place(lua_State *L, clc_queue *queue) {
  clc_event *event = clc_retain(find_backlog(L, queue));
  if (!event) return;
  clc_status status = clc_progress_block(event);
  clc_release(event);
  if (status) take_interrupt(L);
}

int settle(lua_State *L, clc_queue *queue, int results) {
  clc_event *event = find_backlog(L, queue);
  if (!event) return results;
  luaL_checkstack(L, 2, NULL);
  lua_pushinteger(L, results);
  push_spare_handle(L, event);
  return wait_for_end(L, INFINITY, return_results);
}
