/* A graph that is too deep is cut in two, and what the newer part needs of the older is evaluated.
 * The cut goes where that is least, which in a loop is between two turns.
 *
 * A loop of element-wise work runs many turns in one kernel. Any other that repeats itself is
 * evaluated turn by turn, so that one schedule and the same few kernels serve all the way. */
#include "array/eval/trim.h"

#include "array/eval/evaluate.h"
#include "array/eval/history.h"
#include "array/eval/retention.h"
#include "array/graph/node.h"
#include "array/base/sizes.h"
#include "core/runtime/runtime.h"

enum {
  MOST_PUT_OFF = 4 * CLC_MOST_DEPTH,
  MOST_TIPS = 64,
  MOST_KEPT_BYTES = 16 << 20 /* by a run of turns, before the collector gets a chance */
};

/* The age of the oldest step under a node that is not in the survey. Sets `*touches` if it uses one
 * that is. */
static uint64_t oldest_apart(const clc_survey *survey, clc_array *node, uint64_t mark,
                             bool *touches) {
  *touches |= node->mark == survey->mark && node->input_count;
  if (node->mark == survey->mark || node->mark == mark || !node->input_count) return UINT64_MAX;
  node->mark = mark;
  uint64_t oldest = node->age;
  for (unsigned i = 0; i < node->input_count; i++)
    oldest = clc_at_most(oldest, oldest_apart(survey, node->inputs[i], mark, touches));
  return oldest;
}

/* A loop may carry a value that nothing else depends on, such as a count. It has to be cut in the
 * same place, or each of its steps would need an array of its own. Such a chain has grown all the
 * while from `start` to `end`, which garbage has not. */
static clc_status add_side_chains(clc_survey *survey, clc_engine *engine, uint64_t start,
                                  uint64_t end) {
  clc_link *link = engine->lazy.last;
  uint64_t mark = ++engine->serial;
  for (unsigned tips = 0; link && tips < MOST_TIPS; link = link->prev) {
    clc_array *tip = CLC_OWNER(link, clc_array, lazy_link);
    bool touches = false;
    if (tip->age < end) break;
    if (tip->consumers || tip->was_computed) continue;
    tips++;
    if (oldest_apart(survey, tip, mark, &touches) < start && touches)
      CLC_TRY(clc_survey_add(survey, tip));
  }
  return CLC_OK;
}

/* Evaluates what crosses the cut before step `end`. Those before `first` have been. */
static clc_status evaluate_up_to(const clc_history *history, size_t first, size_t end) {
  CLC_SURVEY(older);
  for (const clc_deed *step = history->steps + first; step < history->steps + end; step++)
    if (step->last_use >= end && step->node->form != CLC_STORED)
      CLC_TRY(clc_survey_add(&older, step->node));
  return clc_evaluate(&older, &(clc_goal){-1, -1, CLC_FOR_LOOP}, NULL);
}

static bool may_be_lent(const clc_deed *step, size_t end_of_next_turn) {
  const clc_array *node = step->node;
  return step->last_use < end_of_next_turn && !step->is_used_outside && node->form != CLC_SECOND &&
         !node->second && !clc_node_depends_on_order(node);
}

/* Evaluates the steps before `end`, a turn at a time. What only the next turn needs is lent. The
 * rest stays until the collector finds it, so this sets `*is_unfinished` and stops once that is
 * much. */
static clc_status evaluate_turns(const clc_history *history, size_t end, size_t period,
                                 bool *is_unfinished) {
  if (!end) return CLC_OK;
  const clc_deed *steps = history->steps;
  clc_status status = CLC_OK;
  size_t earlier = 0, first = 0, kept = 0;
  for (size_t next = end % period + period; first < end && !status && kept < MOST_KEPT_BYTES;
       earlier = first, first = next, next += period) {
    for (size_t i = first; next < end && i < next; i++)
      steps[i].node->loan.is_wanted = may_be_lent(&steps[i], next + period);
    status = evaluate_up_to(history, first, next);
    for (size_t i = earlier; i < first; i++)
      clc_node_end_loan(steps[i].node, false);
    for (size_t i = first; i < next; i++)
      if (steps[i].node->form == CLC_STORED && !steps[i].node->loan.is_wanted)
        kept += clc_array_bytes(steps[i].node);
  }
  for (size_t i = earlier; i < first; i++)
    clc_node_end_loan(steps[i].node, true);
  *is_unfinished = first < end;
  return status;
}

static bool stores_a_vast_array(const clc_history *history, size_t end, const clc_array *newest) {
  for (const clc_deed *step = history->steps; step < history->steps + end; step++)
    if (step->last_use >= end && step->node->count > newest->count &&
        clc_is_too_vast_to_store(step->node, false))
      return true;
  return false;
}

static bool is_elementwise(const clc_history *history, size_t first, size_t end) {
  while (first < end && history->steps[first].node->form == CLC_APPLIED)
    first++;
  return first == end;
}

/* The steps at the start, up to `most`, that are whole turns of the latest regular loop. */
static size_t known_turns(const clc_history *history, const clc_engine *engine, size_t most) {
  size_t end = 0;
  while (engine->period && end + engine->period <= most &&
         clc_history_hash(history, end, engine->period) == engine->period_hash)
    end += engine->period;
  return end;
}

/* The newest steps are left: what the script will still do with them is not known. */
static clc_status cut(const clc_survey *survey, clc_history *history, clc_array *newest,
                      bool *is_unfinished) {
  size_t last = history->count * 3 / 4, period = newest->engine->period;
  size_t end =
      known_turns(history, newest->engine,
                  clc_at_least(last + 1, history->count - clc_at_most(period, history->count)));
  if (newest->loop == CLC_REGULAR_LOOP && end >= history->count / 3)
    return evaluate_turns(history, end, period, is_unfinished);

  clc_rhythm rhythm = clc_history_rhythm(history, last);
  period = rhythm.period;
  if (!is_elementwise(history, 0, history->count))
    CLC_TRY(clc_history_find_stored(history, survey));
  CLC_TRY(clc_history_best_cut(history, history->count / 3, last, rhythm, &end));
  if (stores_a_vast_array(history, ++end, newest) && newest->depth < MOST_PUT_OFF) return CLC_OK;
  clc_loop loop = is_elementwise(history, end / 2, end) ? CLC_ELEMENTWISE_LOOP
                  : period                              ? CLC_REGULAR_LOOP
                                                        : CLC_NO_LOOP;
  for (size_t i = 0; i < history->count; i++)
    history->steps[i].node->loop = loop;
  if (loop != CLC_REGULAR_LOOP || end < period) return evaluate_up_to(history, 0, end);

  newest->engine->period = period;
  newest->engine->period_hash = clc_history_hash(history, end - period, period);
  return evaluate_turns(history, end, period, is_unfinished);
}

static clc_status add_what_grows_beside(clc_survey *survey, clc_engine *engine) {
  uint64_t oldest = engine->serial;
  for (const clc_entry *entry = survey->entries; entry < survey->entries + survey->count; entry++)
    if (entry->node->depth > CLC_MOST_DEPTH / 8) oldest = clc_at_most(oldest, entry->node->age);
  uint64_t span = survey->entries[survey->count - 1].node->age - oldest;
  return add_side_chains(survey, engine, oldest + span / 4, oldest + span * 5 / 8);
}

static void free_memory(clc_engine *engine) {
  clc_runtime *runtime = engine->object.runtime;
  runtime->pace(runtime->hook_data);
  clc_engine_store_summaries(engine);
}

static clc_status trim(clc_array *array, bool *is_unfinished) {
  CLC_SURVEY(whole);
  CLC_HISTORY(history);
  CLC_TRY(clc_survey_add(&whole, array));
  if (array->loop != CLC_REGULAR_LOOP || whole.count < CLC_MOST_DEPTH)
    clc_survey_measure(&whole, 0);
  if (array->depth <= CLC_MOST_DEPTH) return CLC_OK;
  CLC_TRY(add_what_grows_beside(&whole, array->engine));
  CLC_TRY(clc_survey_add_summaries(&whole));
  CLC_TRY(clc_history_of(&whole, &history));
  CLC_TRY(cut(&whole, &history, array, is_unfinished));
  clc_survey_measure(&whole, *is_unfinished ? 0 : history.steps[history.count / 3].node->age);
  return CLC_OK;
}

clc_status clc_array_trim(clc_array *array) {
  while (array->depth > CLC_MOST_DEPTH) {
    bool is_unfinished = false;
    CLC_TRY(trim(array, &is_unfinished));
    if (!is_unfinished) break;
    free_memory(array->engine);
  }
  return CLC_OK;
}

static clc_status finish_turns(clc_array *const *arrays, size_t count, bool *is_unfinished) {
  CLC_SURVEY(whole);
  CLC_HISTORY(history);
  for (size_t i = 0; i < count; i++)
    if (arrays[i]->loop == CLC_REGULAR_LOOP) CLC_TRY(clc_survey_add(&whole, arrays[i]));
  if (!whole.count) return CLC_OK;
  CLC_TRY(clc_survey_add_summaries(&whole));
  CLC_TRY(clc_history_of(&whole, &history));
  const clc_engine *engine = arrays[0]->engine;
  return evaluate_turns(&history, known_turns(&history, engine, history.count - !!history.count),
                        engine->period, is_unfinished);
}

clc_status clc_arrays_finish_turns(clc_array *const *arrays, size_t count) {
  for (;;) {
    bool is_unfinished = false;
    CLC_TRY(finish_turns(arrays, count, &is_unfinished));
    if (!is_unfinished) return CLC_OK;
    free_memory(arrays[0]->engine);
  }
}
