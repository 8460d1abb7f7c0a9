#include "array/eval/summaries.h"

#include "array/base/sizes.h"
#include "array/base/thresholds.h"
#include "array/eval/execute.h"
#include "array/graph/node.h"
#include "array/host/place.h"

static bool has_outside_use(const clc_entry *entry) {
  return entry->node->input_count && clc_entry_is_used_outside(entry);
}

bool clc_subgraph_retains_much(const clc_subgraph *graph) {
  size_t sum = 0, largest = 0;
  CLC_EACH_ENTRY (entry, graph) {
    if (!has_outside_use(entry) || entry->node->form == CLC_VIEW) continue;
    sum += clc_array_bytes(entry->node);
    largest = clc_at_least(largest, clc_array_bytes(entry->node));
  }
  return sum > CLC_LEAST_RETAINED_BYTES && sum > 2 * largest;
}

/* The oldest of the lazy nodes that are worth a look, or NULL. */
static clc_link *first_to_search(const clc_subgraph *graph) {
  uint64_t oldest = UINT64_MAX;
  CLC_EACH_ENTRY (entry, graph)
    if (has_outside_use(entry)) oldest = clc_at_most(oldest, clc_record_of(entry->node)->age);
  if (oldest == UINT64_MAX) return NULL;
  clc_link *link = graph->entries[0].node->engine->pending.last;
  for (size_t left = (size_t)CLC_SEARCHED_PER_NODE * graph->count;
       left && link->prev && CLC_OWNER(link, clc_record, link)->age > oldest; left--)
    link = link->prev;
  return link;
}

clc_status clc_subgraph_add_summaries(clc_subgraph *graph) {
  CLC_AUTO_FREE clc_array **found = NULL;
  size_t count = 0;
  clc_link *link = first_to_search(graph);
  /* A node that depends on the subgraph gets this mark, and the index of its largest source there.
   */
  uint64_t depends = link ? ++graph->entries[0].node->engine->serial : 0;
  for (; link; link = link->next) {
    clc_array *node = clc_pending_node(link);
    size_t largest = 0;
    for (unsigned i = 0; clc_record_of(node)->mark != graph->mark && i < node->input_count; i++) {
      const clc_array *input = node->inputs[i];
      if (!input->input_count ||
          (clc_record_of(input)->mark != graph->mark && clc_record_of(input)->mark != depends))
        continue;
      size_t bytes = clc_array_bytes(graph->entries[clc_index_of(input)].node);
      if (bytes <= largest) continue;
      largest = bytes;
      clc_record_of(node)->index = clc_index_of(input);
      clc_record_of(node)->mark = depends;
    }
    if (node->consumers || clc_record_of(node)->was_computed ||
        !clc_is_lazy_on(node, CLC_ON_DEVICE) || CLC_SUMMARY_RATIO * clc_array_bytes(node) > largest)
      continue;
    clc_array **added = CLC_APPEND(found, count);
    if (!added) return CLC_NO_MEMORY;
    *added = clc_node_is_reshape(node) ? node->inputs[0] : node;
  }
  for (size_t i = 0; i < count; i++)
    CLC_TRY(clc_subgraph_add(graph, found[i]));
  return CLC_OK;
}

/* One that the script has only just made is about to be used, and will then be computed anyway. */
static bool is_worth_storing(const clc_array *node, size_t retained, uint64_t previous_search) {
  size_t ratio = clc_record_of(node)->age < previous_search ? CLC_SUMMARY_RATIO
                 : clc_record_of(node)->age < node->engine->newest_evaluated
                     ? CLC_URGENT_SUMMARY_RATIO
                     : 0;
  return ratio && retained / ratio > clc_array_bytes(node);
}

/* The bytes of a stored array that only lazy nodes refer to are divided among those, and so on up
 * to the nodes that the script holds. */
static clc_status find_summaries(clc_engine *engine, uint64_t previous_search,
                                 const clc_array *written, clc_array ***found, size_t *count) {
  CLC_SUBGRAPH(all);
  /* A write comes in every iteration, so it looks only at the newest nodes. */
  clc_link *link = written ? engine->pending.last : engine->pending.first;
  for (int left = 2 * CLC_SEARCHED_PER_NODE; left && link && link->prev; left--)
    link = link->prev;
  for (; link; link = link->next)
    if (clc_is_lazy_on(clc_pending_node(link), CLC_ON_DEVICE))
      CLC_TRY(clc_subgraph_add(&all, clc_pending_node(link)));
  CLC_AUTO_FREE size_t *retained = CLC_TRY_ALLOC(calloc(all.count + 1, sizeof *retained));
  for (unsigned i = 0; i < all.count; i++) {
    clc_array *node = all.entries[i].node;
    bool is_held = node != written && node->object.refs > 1 + all.entries[i].consumers;
    if (node->form == CLC_STORED && !is_held) retained[i] = clc_array_bytes(node);
    for (unsigned k = 0; k < node->input_count; k++)
      retained[i] += retained[clc_index_of(node->inputs[k])] /
                     all.entries[clc_index_of(node->inputs[k])].consumers;
    if (!is_held || !clc_is_lazy_on(node, CLC_ON_DEVICE) ||
        !is_worth_storing(node, retained[i], previous_search))
      continue;
    clc_array **added = CLC_APPEND(*found, *count);
    if (!added) return CLC_NO_MEMORY;
    *added = clc_node_is_reshape(node) ? node->inputs[0] : node;
    retained[i] = 0;
  }
  return CLC_OK;
}

static clc_status store_summaries(clc_engine *engine, uint64_t previous_search,
                                  const clc_array *written) {
  CLC_AUTO_FREE clc_array **found = NULL;
  size_t count = 0;
  CLC_TRY(find_summaries(engine, previous_search, written, &found, &count));
  engine->retention.searches_at_writes = count;
  if (!written) engine->retention.has_found = count;
  CLC_SUBGRAPH(graph);
  for (size_t i = 0; i < count; i++)
    CLC_TRY(clc_subgraph_add(&graph, found[i]));
  return clc_execute(&graph, CLC_STORE_ROOTS(CLC_FOR_MEMORY), NULL);
}

void clc_engine_store_summaries(clc_engine *engine) {
  const clc_runtime *runtime = engine->object.runtime;
  if (engine->retention.collections == runtime->collections) return;
  engine->retention.collections = runtime->collections;
  size_t least = engine->retention.bytes =
      clc_at_most(engine->retention.bytes, runtime->device_bytes);
  if (runtime->device_bytes - least < clc_at_least(CLC_LEAST_GROWTH_BYTES, least / 8)) return;
  uint64_t previous_search = engine->retention.serial;
  engine->retention.serial = engine->serial;
  (void)store_summaries(engine, previous_search, NULL);
  engine->retention.bytes = runtime->device_bytes;
}

void clc_array_store_summaries(const clc_array *written) {
  if (written->engine->retention.searches_at_writes)
    (void)store_summaries(written->engine, UINT64_MAX, written);
}
