#include "array/eval/loops.h"

#include "array/base/sizes.h"
#include "array/eval/execute.h"
#include "array/eval/materialise.h"
#include "array/eval/summaries.h"
#include "array/eval/trace.h"
#include "array/graph/node.h"
#include "array/host/place.h"

/* The age of the oldest lazy node under `node` that is not in the subgraph. Sets `*touches` if it
 * meets one that is. */
static uint64_t oldest_outside(const clc_subgraph *graph, clc_array *node, uint64_t mark,
                               bool *touches) {
  *touches |= clc_record_of(node)->mark == graph->mark && node->input_count;
  if (clc_record_of(node)->mark == graph->mark || clc_record_of(node)->mark == mark ||
      !node->input_count)
    return UINT64_MAX;
  clc_record_of(node)->mark = mark;
  uint64_t oldest = clc_record_of(node)->age;
  for (unsigned i = 0; i < node->input_count; i++)
    oldest = clc_at_most(oldest, oldest_outside(graph, node->inputs[i], mark, touches));
  return oldest;
}

/* A loop may carry a value that the deep array does not depend on, such as a running total. It has
 * to be cut in the same place, or it would keep an array of each iteration alive. This adds such
 * values to the subgraph. Unlike garbage, they began in its oldest quarter and have grown until
 * lately. */
static clc_status add_side_chains(clc_subgraph *graph, clc_engine *engine) {
  uint64_t oldest = engine->serial;
  CLC_EACH_ENTRY (entry, graph)
    if (clc_record_of(entry->node)->depth > CLC_MOST_DEPTH / 8)
      oldest = clc_at_most(oldest, clc_record_of(entry->node)->age);
  uint64_t span = clc_record_of(graph->entries[graph->count - 1].node)->age - oldest;
  uint64_t start = oldest + span / 4, end = oldest + span * 5 / 8;
  clc_link *link = engine->pending.last;
  uint64_t mark = ++engine->serial;
  for (unsigned roots = 0; link && roots < CLC_MOST_OTHER_ROOTS; link = link->prev) {
    clc_array *root = clc_pending_node(link);
    bool touches = false;
    if (clc_record_of(root)->age < end) break;
    if (root->consumers || clc_record_of(root)->was_computed ||
        !clc_is_lazy_on(root, CLC_ON_DEVICE))
      continue;
    roots++;
    if (oldest_outside(graph, root, mark, &touches) < start && touches)
      CLC_TRY(clc_subgraph_add(graph, root));
  }
  return CLC_OK;
}

/* Evaluates the nodes from `first` that are live at a cut before `end`. */
static clc_status evaluate_up_to(const clc_trace *trace, size_t first, size_t end) {
  CLC_SUBGRAPH(older);
  for (const clc_traced *item = trace->items + first; item < trace->items + end; item++)
    if (item->last_use >= end && clc_is_lazy_on(item->node, CLC_ON_DEVICE))
      CLC_TRY(clc_subgraph_add(&older, item->node));
  return clc_execute(&older, CLC_STORE_ROOTS(CLC_FOR_LOOP), NULL);
}

static bool may_be_evicted(const clc_traced *item, size_t end_of_next) {
  const clc_array *node = item->node;
  return item->last_use < end_of_next && !item->is_used_outside && !clc_node_runs_once(node) &&
         !clc_node_depends_on_order(node);
}

/* Evaluates the nodes before `end`, an iteration at a time. What only the next iteration needs is
 * evicted after that one. The rest stays until the collector finds it, so once that is much, this
 * stops and sets `*is_unfinished`. */
static clc_status evaluate_iterations(const clc_trace *trace, size_t end, size_t period,
                                      bool *is_unfinished) {
  if (!end) return CLC_OK;
  const clc_traced *items = trace->items;
  clc_status status = CLC_OK;
  size_t earlier = 0, first = 0, kept = 0;
  for (size_t next = end % period + period; first < end && !status && kept < CLC_MOST_GARBAGE_BYTES;
       earlier = first, first = next, next += period) {
    for (size_t i = first; next < end && i < next; i++)
      clc_record_of(items[i].node)->eviction.is_planned = may_be_evicted(&items[i], next + period);
    status = evaluate_up_to(trace, first, next);
    for (size_t i = earlier; i < first; i++)
      clc_node_evict(items[i].node, false);
    for (size_t i = first; i < next; i++)
      if (items[i].node->form == CLC_STORED && !clc_record_of(items[i].node)->eviction.is_planned)
        kept += clc_array_bytes(items[i].node);
  }
  for (size_t i = earlier; i < first; i++)
    clc_node_evict(items[i].node, true);
  *is_unfinished = first < end;
  return status;
}

static bool would_store_too_much(const clc_trace *trace, size_t end, const clc_array *newest) {
  for (const clc_traced *item = trace->items; item < trace->items + end; item++)
    if (item->last_use >= end && item->node->count > newest->count &&
        clc_is_too_large_to_store(item->node, false))
      return true;
  return false;
}

static bool is_elementwise(const clc_trace *trace, size_t first, size_t end) {
  while (first < end && trace->items[first].node->form == CLC_APPLIED)
    first++;
  return first == end;
}

/* Whether one kernel can do many such iterations, since each only needs the same element of the one
 * before. Besides element-wise work they have only unrolled sums, as a sum of short products has.
 */
static bool iterations_fuse(const clc_trace *trace, size_t first, size_t end) {
  for (const clc_traced *item = trace->items + first; item < trace->items + end; item++) {
    const clc_array *node = item->node;
    if (item->is_materialised || (node->form != CLC_APPLIED && node->form != CLC_REDUCED))
      return false;
    for (unsigned i = 0; i < node->input_count; i++) {
      const clc_array *input = node->inputs[i];
      if (input->form == CLC_VIEW && input->inputs[0]->input_count &&
          (!clc_node_is_reshape(input) || input->inputs[0]->form != CLC_REDUCED))
        return false;
    }
    /* A deep one reads an earlier iteration. */
    if (node->form == CLC_REDUCED && clc_record_of(node)->depth > CLC_MOST_DEPTH / 8) return false;
  }
  return true;
}

/* How many nodes at the start, up to `most`, are whole iterations of the latest regular loop. */
static size_t known_iterations(const clc_trace *trace, const clc_engine *engine, size_t most) {
  size_t end = 0;
  while (engine->period && end + engine->period <= most &&
         clc_trace_hash(trace, end, engine->period) == engine->period_hash)
    end += engine->period;
  return end;
}

/* The cut is in the middle of the trace. The newest nodes stay lazy, since the script may yet use
 * any of them. If the trace begins with iterations of the loop that was cut last, no search is
 * needed. */
static clc_status cut(const clc_subgraph *graph, clc_trace *trace, clc_array *newest,
                      bool *is_unfinished) {
  size_t last = trace->count * 3 / 4, period = newest->engine->period;
  size_t end =
      known_iterations(trace, newest->engine,
                       clc_at_least(last + 1, trace->count - clc_at_most(period, trace->count)));
  if (clc_record_of(newest)->loop == CLC_REGULAR_LOOP && end >= trace->count / 3)
    return evaluate_iterations(trace, end, period, is_unfinished);

  clc_subgraph_measure(graph, 0);
  if (!clc_array_is_too_deep(newest)) return CLC_OK;
  clc_repetition repetition = clc_trace_repetition(trace, last);
  period = repetition.period;
  if (!is_elementwise(trace, 0, trace->count)) CLC_TRY(clc_trace_find_materialised(trace, graph));
  CLC_TRY(clc_trace_best_cut(trace, trace->count / 3, last, repetition, &end));
  if (would_store_too_much(trace, ++end, newest) &&
      clc_record_of(newest)->depth < CLC_MOST_POSTPONED_DEPTH)
    return CLC_OK;
  /* A deep iteration does not fit twice into a trace. It shows in that each cut finds the same
   * trace. */
  uint64_t hash = clc_trace_hash(trace, 0, trace->count);
  if (!period && hash == newest->engine->trace_hash) period = end;
  newest->engine->trace_hash = hash;
  clc_loop loop = is_elementwise(trace, end / 2, end)               ? CLC_ELEMENTWISE_LOOP
                  : period && !iterations_fuse(trace, end / 2, end) ? CLC_REGULAR_LOOP
                                                                    : CLC_NO_LOOP;
  for (size_t i = 0; i < trace->count; i++)
    clc_record_of(trace->items[i].node)->loop = loop;
  if (loop != CLC_REGULAR_LOOP || end < period) return evaluate_up_to(trace, 0, end);

  newest->engine->period = period;
  newest->engine->period_hash = clc_trace_hash(trace, end - period, period);
  return evaluate_iterations(trace, end, period, is_unfinished);
}

static void free_memory(clc_engine *engine) {
  clc_runtime *runtime = engine->object.runtime;
  runtime->pace(runtime->hook_data);
  clc_engine_store_summaries(engine);
}

static clc_status cut_once(clc_array *array, bool *is_unfinished) {
  CLC_SUBGRAPH(whole);
  CLC_TRACE(trace);
  CLC_TRY(clc_subgraph_add(&whole, array));
  if (clc_record_of(array)->loop != CLC_REGULAR_LOOP || whole.count < CLC_MOST_DEPTH)
    clc_subgraph_measure(&whole, 0);
  if (!clc_array_is_too_deep(array)) return CLC_OK;
  CLC_TRY(add_side_chains(&whole, array->engine));
  CLC_TRY(clc_subgraph_add_summaries(&whole));
  CLC_TRY(clc_trace_of(&whole, &trace));
  CLC_TRY(cut(&whole, &trace, array, is_unfinished));
  clc_subgraph_measure(&whole,
                       *is_unfinished ? 0 : clc_record_of(trace.items[trace.count / 3].node)->age);
  return CLC_OK;
}

clc_status clc_array_cut(clc_array *array) {
  while (clc_array_is_too_deep(array)) {
    bool is_unfinished = false;
    CLC_TRY(cut_once(array, &is_unfinished));
    if (!is_unfinished) break;
    free_memory(array->engine);
  }
  return CLC_OK;
}

static clc_status finish_iterations(clc_array *const *arrays, size_t count, bool *is_unfinished) {
  CLC_SUBGRAPH(whole);
  CLC_TRACE(trace);
  for (size_t i = 0; i < count; i++)
    if (clc_record_of(arrays[i])->loop == CLC_REGULAR_LOOP)
      CLC_TRY(clc_subgraph_add(&whole, arrays[i]));
  if (!whole.count) return CLC_OK;
  CLC_TRY(clc_subgraph_add_summaries(&whole));
  CLC_TRY(clc_trace_of(&whole, &trace));
  const clc_engine *engine = arrays[0]->engine;
  return evaluate_iterations(&trace, known_iterations(&trace, engine, trace.count - !!trace.count),
                             engine->period, is_unfinished);
}

clc_status clc_finish_loops(clc_array *const *arrays, size_t count) {
  for (;;) {
    bool is_unfinished = false;
    CLC_TRY(finish_iterations(arrays, count, &is_unfinished));
    if (!is_unfinished) return CLC_OK;
    free_memory(arrays[0]->engine);
  }
}
