#include "lua/support/collector.h"

#include <math.h>

static const size_t least_slack = (size_t)32 << 20;

/* Beside a large heap, full collections get a tenth of the time, and more as the garbage grows:
 * as much time as the script at `costly_slack`, and whatever they need at `most_slack`. */
static const double least_share_of_time = 0.1;
static const size_t costly_slack = (size_t)512 << 20, most_slack = (size_t)896 << 20;

/* In KiB: a heap that is so quick to go through that less than the least slack is put off, and one
 * for which no more is than the bound allows. */
enum { TINY_HEAP = 512, SMALL_HEAP = 2048 };
enum { BYTES_MADE_PER_HEAP_BYTE = 256 }; /* by a GPU, while the collector takes one */

static usage usage_of(const clc_runtime *runtime) {
  return (usage){runtime->weight, runtime->device_bytes + runtime->host_bytes};
}

static usage growth_since(const module *self, usage *mark) {
  usage now = usage_of(self->runtime);
  if (now.weight < mark->weight) mark->weight = now.weight;
  if (now.bytes < mark->bytes) mark->bytes = now.bytes;
  return (usage){now.weight - mark->weight, now.bytes - mark->bytes};
}

/* Buffers are also judged alone, or the weight of many small live objects would hide large garbage.
 */
static bool is_much(usage growth, usage mark, size_t factor) {
  return (factor * growth.weight >= least_slack && factor * growth.weight >= mark.weight / 2) ||
         (factor * growth.bytes >= least_slack && factor * growth.bytes > mark.bytes / 2);
}

/* Once the heap has grown, Lua 5.5's generational mode takes incremental steps, even after a full
 * collection. Entering the mode again is a full collection too, and brings back the young ones. */
static void run_full_collection(lua_State *L) {
  bool enters_again = LUA_VERSION_NUM > 504 && lua_gc(L, LUA_GCINC) == LUA_GCGEN;
  lua_gc(L, enters_again ? LUA_GCGEN : LUA_GCCOLLECT);
}

static void collect_all(lua_State *L, module *self) {
  double start = clc_clock();
  size_t before = usage_of(self->runtime).bytes;
  run_full_collection(L);
  self->all_live_bytes = usage_of(self->runtime).bytes < before ? 0 : before;
  self->collection_end = clc_clock();
  self->runtime->collections++;
  /* Finalisers take as long whenever they run, so only what Lua's heap accounts for is counted. */
  self->collection_time = fmin(self->collection_end - start, lua_gc(L, LUA_GCCOUNT) * 4e-6);
  self->heap_after_full = (size_t)lua_gc(L, LUA_GCCOUNT);
  self->after_full = self->after_step = usage_of(self->runtime);
}

/* In generational mode this collects what is young, at a cost that the old heap does not change.
 * But it never reaches a handle that has grown old, and in the other mode it does little. */
static void collect_young(lua_State *L) {
  lua_gc(L, LUA_GCSTEP, (size_t)0);
}

void collect_garbage(lua_State *L, size_t most_bytes) {
  if (lua_gc(L, LUA_GCISRUNNING) <= 0) return;
  if ((size_t)lua_gc(L, LUA_GCCOUNT) * 1024 <= most_bytes)
    collect_all(L, get_module(L));
  else
    collect_young(L);
}

static bool can_afford_collecting(lua_State *L, const module *self, usage growth) {
  double share = fmax(least_share_of_time, (double)growth.bytes / (double)costly_slack);
  return growth.weight >= most_slack + (size_t)lua_gc(L, LUA_GCCOUNT) * 1024 ||
         (clc_clock() - self->collection_end) * share > self->collection_time;
}

/* A full collection makes the live handles old, so that only another can free them, and a loop
 * would need one at every step. Leaving one step's garbage ends that, if the bound has room for it
 * and the device would make it sooner than the collector finds it. */
static bool may_stay(size_t heap_kib, usage growth, size_t live) {
  bool is_too_small = 2 * growth.bytes < least_slack; /* to be why a collection is due */
  return !is_too_small && (heap_kib >= TINY_HEAP || growth.bytes < least_slack) &&
         growth.bytes <= heap_kib * 1024 * BYTES_MADE_PER_HEAP_BYTE && 2 * growth.bytes <= live;
}

static void collect_some(lua_State *L, module *self, size_t slack) {
  size_t heap_kib = (size_t)lua_gc(L, LUA_GCCOUNT);
  bool heap_is_small = heap_kib < SMALL_HEAP;
  self->runtime->slack = heap_is_small ? 0 : slack < most_slack ? slack : most_slack;
  self->runtime->collections++;
  bool was_clean = self->after_step.bytes <= self->after_full.bytes;
  collect_young(L);
  self->after_step = usage_of(self->runtime);
  usage growth = growth_since(self, &self->after_full);
  /* A script that frees each result itself comes back, in one step, to what was all live before. */
  bool is_known_live =
      was_clean && growth.bytes >= least_slack && self->after_step.bytes <= self->all_live_bytes;
  bool is_due = is_much(growth, self->after_full, heap_is_small ? 2 : 1) && !is_known_live &&
                !may_stay(heap_kib, growth, self->after_full.bytes) &&
                (heap_is_small || can_afford_collecting(L, self, growth));
  /* Steps that come before Lua's own keep it from ever making a full collection. */
  if (heap_kib < self->heap_after_full) self->heap_after_full = heap_kib;
  if (is_due || (size_t)lua_gc(L, LUA_GCCOUNT) > 2 * self->heap_after_full + TINY_HEAP)
    collect_all(L, self);
}

void pace_module(lua_State *L, module *self) {
  usage growth = growth_since(self, &self->after_full);
  if (is_much(growth_since(self, &self->after_step), self->after_full, 1) &&
      lua_gc(L, LUA_GCISRUNNING) > 0)
    collect_some(L, self, growth.weight);
}

void pace_collector(lua_State *L) {
  pace_module(L, get_module(L));
}
