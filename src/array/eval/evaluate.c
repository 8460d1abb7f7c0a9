#include "array/eval/evaluate.h"

#include "array/eval/execute.h"
#include "array/eval/loops.h"
#include "array/eval/materialise.h"
#include "array/eval/summaries.h"
#include "array/graph/node.h"
#include "array/graph/operation.h"
#include "array/graph/snippet.h"
#include "array/host/compute.h"
#include "array/host/place.h"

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
      if (clc_is_lazy_on(other, CLC_ON_DEVICE) && !clc_subgraph_has(graph, other) &&
          !clc_is_too_large_to_store(other, true))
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
  for (size_t i = 0; i < count; i++) {
    CLC_TRY(clc_place_node(arrays[i]));
    clc_array *root = keeps_views ? what_to_compute(arrays[i]) : arrays[i];
    if (root->count && root->form != CLC_STORED && clc_is_for_host(root))
      CLC_TRY(clc_compute_on_host(root));
  }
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

clc_status clc_array_evaluate_when_built(clc_array *array, clc_event **build) {
  return evaluate((clc_array *[]){clc_node_is_reshape(array) ? array->inputs[0] : array}, 1, false,
                  build);
}

clc_status clc_array_evaluate(clc_array *array) {
  if (!array->count && array->form != CLC_STORED) {
    CLC_AUTO clc_array *nothing = NULL;
    CLC_TRY(clc_array_create(array->engine, array->type, &array->shape, &nothing));
    clc_node_become(array, nothing);
  }
  CLC_TRY(clc_place_node(array));
  if (!clc_array_stored(array)) CLC_TRY(clc_array_evaluate_when_built(array, NULL));
  return clc_array_have_buffer(clc_array_stored(array));
}
