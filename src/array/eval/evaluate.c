#include "array/eval/evaluate.h"

#include "array/eval/retention.h"
#include "array/eval/schedule.h"
#include "array/eval/trim.h"
#include "array/graph/node.h"

enum { MOST_SCHEDULES = 512, SMALL_SHARE = 8 };

/* Steps times elements. Interpreting the first takes as long as a launch, and the second as long as
 * a build. */
static const double trivial_work = 1e5;
static double work_of_a_build(const clc_engine *engine) {
  return engine->context->on_cpu ? 5e9 : 2e11;
}

/* A failed one first, else the last that is running; borrowed. */
static clc_event *open_build(const clc_schedule *schedule) {
  clc_event *open = NULL;
  for (const clc_task *task = schedule->tasks; task < schedule->tasks + schedule->task_count;
       task++) {
    if (!task->kernels || task->kernels->build->state == CLC_COMPLETE) continue;
    open = task->kernels->build;
    if (open->state == CLC_FAILED) break;
  }
  return open;
}

/* A stretch from the middle of a loop that comes again will keep coming. Its end depends on how
 * often it went round, so that is compiled only once interpreting it has cost as much. */
static bool deserves_compiling(const clc_engine *engine, const clc_schedule *schedule,
                               const clc_goal *goal) {
  return goal->purpose != CLC_FOR_SCRIPT
             ? schedule->interpreted > trivial_work
             : schedule->interpreted * schedule->runs > work_of_a_build(engine);
}

/* The key is in engine->key. */
static clc_status make_key(const clc_survey *survey, const clc_goal *goal, bool with_uses) {
  clc_text *key = clc_text_clear(&survey->entries[0].node->engine->key);
  clc_text_add(key, goal, sizeof *goal);
  clc_text_add(key, &with_uses, sizeof with_uses);
  clc_survey_key(survey, with_uses, key);
  return clc_text_check(key);
}

static bool has_failed(const clc_schedule *schedule) {
  const clc_event *open = open_build(schedule);
  return open && open->state == CLC_FAILED;
}

/* An expression that comes again finds its lazy operands used before, which is a reason to store
 * them. That takes new kernels, so it waits until computing them again has cost a part of a build.
 */
static bool serves_again(clc_schedule *similar, const clc_survey *survey) {
  if (!similar || similar->interpreted || has_failed(similar)) return false;
  similar->wasted += clc_cost_of_recomputing(survey);
  return similar->wasted < work_of_a_build(survey->entries[0].node->engine) / 10;
}

static clc_status remember(const clc_survey *survey, const clc_goal *goal, bool with_uses,
                           clc_schedule *schedule) {
  clc_engine *engine = survey->entries[0].node->engine;
  CLC_TRY(make_key(survey, goal, with_uses));
  return clc_lru_add(&engine->schedules, engine->key.data, engine->key.size, schedule,
                     MOST_SCHEDULES);
}

static clc_status find_schedule(const clc_survey *survey, const clc_goal *goal,
                                clc_schedule **out) {
  clc_engine *engine = survey->entries[0].node->engine;
  CLC_TRY(make_key(survey, goal, true));
  const clc_schedule *known = clc_lru_find(&engine->schedules, engine->key.data, engine->key.size);
  bool compiles = known && deserves_compiling(engine, known, goal);
  if (known && !compiles && !has_failed(known)) return *out = clc_retain(known), CLC_OK;

  bool may_share = !known && goal->purpose == CLC_FOR_SCRIPT;
  if (may_share) {
    CLC_TRY(make_key(survey, goal, false));
    clc_schedule *similar = clc_lru_find(&engine->schedules, engine->key.data, engine->key.size);
    if (serves_again(similar, survey)) return *out = clc_retain(similar), CLC_OK;
  }
  CLC_TRY(clc_schedule_create(survey, goal, compiles ? 0 : work_of_a_build(engine), out));
  if (may_share) CLC_TRY(remember(survey, goal, false, *out));
  return remember(survey, goal, true, *out);
}

clc_status clc_evaluate(const clc_survey *survey, const clc_goal *goal, clc_event **build) {
  if (!survey->count) return CLC_OK;
  CLC_AUTO clc_schedule *schedule = NULL;
  CLC_TRY(find_schedule(survey, goal, &schedule));
  if (build && (*build = clc_retain(open_build(schedule)))) return CLC_OK;
  schedule->runs++;
  return clc_schedule_run(schedule, survey);
}

static clc_status evaluate_node(clc_array *node, clc_event **build) {
  CLC_TRY(clc_arrays_finish_turns(&node, 1));
  if (node->form == CLC_STORED) return CLC_OK;
  CLC_SURVEY(survey);
  CLC_TRY(clc_survey_add(&survey, node));
  if (clc_survey_keeps_much(&survey)) CLC_TRY(clc_survey_add_summaries(&survey));
  return clc_evaluate(&survey, CLC_ONLY_ROOTS, build);
}

/* A small view is copied out, so that it does not keep a large array alive. */
static clc_array *what_to_compute(clc_array *array) {
  while (array->form == CLC_VIEW && array->count > array->inputs[0]->count / SMALL_SHARE)
    array = array->inputs[0];
  return array;
}

clc_status clc_arrays_compute(clc_array *const *arrays, size_t count) {
  CLC_SURVEY(survey);
  CLC_TRY(clc_arrays_finish_turns(arrays, count));
  for (size_t i = 0; i < count; i++) {
    clc_array *root = what_to_compute(arrays[i]);
    if (root->count && root->form != CLC_STORED) CLC_TRY(clc_survey_add(&survey, root));
  }
  if (clc_survey_keeps_much(&survey)) CLC_TRY(clc_survey_add_summaries(&survey));
  return clc_evaluate(&survey, CLC_ONLY_ROOTS, NULL);
}

static clc_status evaluate_densely(clc_array *array, clc_event **build) {
  if (clc_array_stored(array)) return CLC_OK;
  if (array->count)
    return evaluate_node(clc_node_is_reshape(array) ? array->inputs[0] : array, build);
  CLC_AUTO clc_array *nothing = NULL;
  CLC_TRY(clc_array_create(array->engine, array->type, &array->shape, &nothing));
  clc_node_become(array, nothing);
  return CLC_OK;
}

clc_status clc_array_evaluate(clc_array *array) {
  return evaluate_densely(array, NULL);
}

clc_status clc_array_read(clc_array *array, clc_event **event, clc_array **source) {
  /* A script that reads a second part of an array is likely to go on. */
  clc_array *whole = array->form == CLC_VIEW ? array->inputs[0] : array;
  size_t offset = 0;
  if (whole->form >= CLC_PRIMITIVE ||
      (whole->was_computed && !clc_is_too_vast_to_store(whole, false)))
    CLC_TRY(evaluate_node(whole, event));
  if (!*event && !clc_node_run(array, &offset)) CLC_TRY(evaluate_densely(array, event));
  if (*event) return CLC_OK;

  CLC_AUTO clc_array *stored = clc_retain(clc_node_run(array, &offset));
  CLC_AUTO clc_host *host = NULL;
  clc_order order;
  CLC_TRY(
      clc_host_staging(array->engine->context, clc_dtype_stored(array->type), array->count, &host));
  CLC_TRY(clc_engine_order(array->engine, event, &order));
  CLC_TRY(clc_buffer_read(&order, stored->buffer, offset, array->count, host));
  if (!(*event)->result) (*event)->result = clc_retain(host);
  *source = clc_retain(stored);
  return CLC_OK;
}
