#include "array/eval/evaluate.h"

#include "array/eval/execute.h"
#include "array/eval/loops.h"
#include "array/eval/materialise.h"
#include "array/eval/summaries.h"
#include "array/graph/node.h"
#include "array/graph/operation.h"
#include "array/graph/snippet.h"

/* A small view is copied out, so that it does not keep a large array alive. */
static clc_array *what_to_compute(clc_array *array) {
  while (array->form == CLC_VIEW && array->count > array->inputs[0]->count / CLC_SMALL_VIEW_SHARE)
    array = array->inputs[0];
  return array;
}

/* The results of a costly call are computed together. They were made one after another. */
static clc_status add_other_results(clc_subgraph *graph) {
  for (unsigned i = 0, count = graph->count; i < count; i++) {
    const clc_array *node = graph->entries[i].node;
    if (!node->snippet || !node->snippet->more_results || !node->input_count ||
        node->snippet->cost < CLC_SHARED_CALL_COST || clc_record_of(node)->was_computed)
      continue;
    uint64_t first = clc_record_of(node)->age - node->result;
    clc_link *link = &clc_record_of(node)->link;
    while (link->prev && clc_record_of(clc_pending_node(link->prev))->age >= first)
      link = link->prev;
    for (; link; link = link->next) {
      clc_array *other = clc_pending_node(link);
      if (clc_record_of(other)->age > first + node->snippet->more_results) break;
      if (!clc_subgraph_has(graph, other) && !clc_is_too_large_to_store(other, true))
        CLC_TRY(clc_subgraph_add(graph, other));
    }
  }
  return CLC_OK;
}

/* The passes, in a row. With `keeps_views`, a large view stays one. `build` is as for clc_execute.
 */
static clc_status evaluate(clc_array *const *arrays, size_t count, bool keeps_views,
                           clc_event **build) {
  CLC_SUBGRAPH(graph);
  CLC_TRY(clc_finish_loops(arrays, count));
  for (size_t i = 0; i < count; i++) {
    clc_array *root = keeps_views ? what_to_compute(arrays[i]) : arrays[i];
    if (root->count && root->form != CLC_STORED) CLC_TRY(clc_subgraph_add(&graph, root));
  }
  CLC_TRY(add_other_results(&graph));
  if (clc_subgraph_retains_much(&graph)) CLC_TRY(clc_subgraph_add_summaries(&graph));
  return clc_execute(&graph, CLC_STORE_ROOTS(CLC_FOR_SCRIPT), build);
}

clc_status clc_arrays_compute(clc_array *const *arrays, size_t count) {
  return evaluate(arrays, count, true, NULL);
}

static clc_status evaluate_densely(clc_array *array, clc_event **build) {
  if (clc_array_stored(array)) return CLC_OK;
  if (array->count)
    return evaluate((clc_array *[]){clc_node_is_reshape(array) ? array->inputs[0] : array}, 1,
                    false, build);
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
  CLC_TRY(clc_node_route(whole));
  if (whole->form >= CLC_PRIMITIVE ||
      (clc_record_of(whole)->was_computed && !clc_is_too_large_to_store(whole, false)))
    CLC_TRY(evaluate(&whole, 1, false, event));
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
  return CLC_GIVE(source, stored);
}
