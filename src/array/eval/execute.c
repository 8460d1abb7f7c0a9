#include "array/eval/execute.h"

#include "array/base/thresholds.h"
#include "array/eval/materialise.h"
#include "array/eval/run.h"

enum { MOST_SCHEDULES = 512 };

static double work_of_a_build(const clc_engine *engine) {
  return engine->context->on_cpu ? CLC_CPU_BUILD_WORK : CLC_GPU_BUILD_WORK;
}

/* A failed one first, else the last that is running; borrowed. */
static clc_event *open_build(const clc_schedule *schedule) {
  clc_event *open = NULL;
  for (const clc_dispatch *dispatch = schedule->dispatches;
       dispatch < schedule->dispatches + schedule->dispatch_count; dispatch++) {
    if (!dispatch->kernels || dispatch->kernels->build->state == CLC_COMPLETE) continue;
    open = dispatch->kernels->build;
    if (open->state == CLC_FAILED) break;
  }
  return open;
}

/* For a schedule that interprets, and is wanted again. If it is from the middle of a loop, it is
 * likely to come many more times. The last part of a loop depends on how often that ran, so it is
 * compiled only once interpreting it has cost as much as a build. */
static bool deserves_compiling(const clc_engine *engine, const clc_schedule *schedule,
                               const clc_goal *goal) {
  return goal->purpose != CLC_FOR_SCRIPT
             ? schedule->interpreted > CLC_LAUNCH_WORK
             : schedule->interpreted * schedule->runs > work_of_a_build(engine);
}

/* The key is in engine->key. */
static clc_status make_key(const clc_subgraph *graph, const clc_goal *goal, bool with_uses) {
  clc_text *key = clc_text_clear(&graph->entries[0].node->engine->key);
  clc_text_add(key, goal, sizeof *goal);
  clc_text_add(key, &with_uses, sizeof with_uses);
  clc_subgraph_key(graph, with_uses, key);
  return clc_text_check(key);
}

static bool has_failed(const clc_schedule *schedule) {
  const clc_event *open = open_build(schedule);
  return open && open->state == CLC_FAILED;
}

/* An expression that comes again finds its lazy operands used before, which is a reason to store
 * them. That takes new kernels, so it waits until computing them again has cost a part of a build.
 */
static bool serves_again(clc_schedule *similar, const clc_subgraph *graph) {
  if (!similar || similar->interpreted || has_failed(similar)) return false;
  similar->wasted += clc_cost_of_recomputing(graph);
  return similar->wasted < work_of_a_build(graph->entries[0].node->engine) / 10;
}

static clc_status remember(const clc_subgraph *graph, const clc_goal *goal, bool with_uses,
                           clc_schedule *schedule) {
  clc_engine *engine = graph->entries[0].node->engine;
  CLC_TRY(make_key(graph, goal, with_uses));
  return clc_lru_add(&engine->schedules, engine->key.data, engine->key.size, schedule,
                     MOST_SCHEDULES);
}

static clc_status find_schedule(const clc_subgraph *graph, const clc_goal *goal,
                                clc_schedule **out) {
  clc_engine *engine = graph->entries[0].node->engine;
  CLC_TRY(make_key(graph, goal, true));
  const clc_schedule *known = clc_lru_find(&engine->schedules, engine->key.data, engine->key.size);
  bool compiles = known && deserves_compiling(engine, known, goal);
  if (known && !compiles && !has_failed(known)) return CLC_GIVE(out, known);

  bool may_share = !known && goal->purpose == CLC_FOR_SCRIPT;
  if (may_share) {
    CLC_TRY(make_key(graph, goal, false));
    clc_schedule *similar = clc_lru_find(&engine->schedules, engine->key.data, engine->key.size);
    if (serves_again(similar, graph)) return CLC_GIVE(out, similar);
  }
  CLC_TRY(clc_schedule_create(graph, goal, compiles ? 0 : work_of_a_build(engine), out));
  if (may_share) CLC_TRY(remember(graph, goal, false, *out));
  return remember(graph, goal, true, *out);
}

clc_status clc_execute(const clc_subgraph *graph, const clc_goal *goal, clc_event **build) {
  if (!graph->count) return CLC_OK;
  CLC_AUTO clc_schedule *schedule = NULL;
  CLC_TRY(find_schedule(graph, goal, &schedule));
  if (build && (*build = clc_retain(open_build(schedule)))) return CLC_OK;
  schedule->runs++;
  return clc_schedule_run(schedule, graph);
}
