#include "array/eval/trace.h"

#include "array/base/thresholds.h"
#include "array/eval/materialise.h"
#include "array/graph/node.h"

#include <math.h>

/* Shell's sort. The nodes are nearly in order, where it has little to do. */
static void sort_by_age(clc_traced *items, size_t count) {
  for (size_t gap = count; gap > 1;) {
    gap = gap < 12 ? 1 : gap / 3;
    for (size_t i = gap, at; i < count; i++) {
      clc_traced item = items[i];
      for (at = i; at >= gap && items[at - gap].age > item.age; at -= gap)
        items[at] = items[at - gap];
      items[at] = item;
    }
  }
}

/* A view costs nothing, so a use of it counts as one of its base. But a view of a view may need
 * computing, and a small one that is a root is copied out. */
static bool is_traced(const clc_subgraph *graph, const clc_array *node) {
  if (node->form != CLC_VIEW) return node->input_count;
  return node->inputs[0]->form == CLC_VIEW ||
         (graph->entries[clc_index_of(node)].is_root && 2 * node->count <= node->inputs[0]->count);
}

static unsigned signature_of(const clc_array *node) {
  return (unsigned)((node->count * 131 + (node->operation ? node->operation->op : 0)) * 131 +
                    node->form * 16 + (size_t)node->type);
}

static void note_use(const clc_subgraph *graph, clc_trace *trace, const unsigned *place_of,
                     const clc_array *node, size_t by) {
  clc_form form = by < trace->count ? trace->items[by].node->form : CLC_APPLIED;
  bool is_rearranged = form != CLC_APPLIED && form != CLC_REDUCED;
  if (node->form == CLC_VIEW && !is_traced(graph, node)) {
    is_rearranged |= !clc_node_is_reshape(node);
    node = node->inputs[0];
  }
  if (!node->input_count) return;
  clc_traced *item = &trace->items[place_of[clc_index_of(node)]];
  item->last_use = (unsigned)by;
  item->is_rearranged |= is_rearranged;
}

void clc_trace_free(clc_trace *trace) {
  if (trace->items != trace->few) free(trace->items);
}

clc_status clc_trace_find_materialised(clc_trace *trace, const clc_subgraph *graph) {
  CLC_AUTO_FREE clc_decision *decisions = CLC_TRY_ALLOC(calloc(graph->count, sizeof *decisions));
  CLC_TRY(clc_materialise(graph, decisions));
  for (clc_traced *item = trace->items; item < trace->items + trace->count; item++)
    item->is_materialised = decisions[clc_index_of(item->node)].materialised;
  return CLC_OK;
}

clc_status clc_trace_of(const clc_subgraph *graph, clc_trace *out) {
  bool is_large = graph->count > CLC_FEW_ENTRIES;
  CLC_AUTO_FREE unsigned *many = is_large ? malloc(graph->count * sizeof *many) : NULL;
  unsigned few[CLC_FEW_ENTRIES], *place_of = is_large ? many : few;
  out->items = is_large ? malloc(graph->count * sizeof *out->items) : out->few;
  out->count = 0;
  if (!place_of || !out->items) return CLC_FAIL_MEMORY();
  bool in_order = true;
  CLC_EACH_ENTRY (entry, graph) {
    if (!is_traced(graph, entry->node)) continue;
    uint64_t age = clc_record_of(entry->node)->age;
    in_order &= !out->count || out->items[out->count - 1].age < age;
    out->items[out->count++] =
        (clc_traced){entry->node, .signature = signature_of(entry->node),
                     .is_used_outside = clc_entry_is_used_outside(entry), .age = age};
  }
  if (!in_order) sort_by_age(out->items, out->count);

  for (size_t i = 0; i < out->count; i++) {
    const clc_array *node = out->items[i].node;
    place_of[clc_index_of(node)] = (unsigned)i;
    for (unsigned k = 0; k < node->input_count; k++)
      note_use(graph, out, place_of, node->inputs[k], i);
  }
  for (unsigned i = 0; i < graph->count; i++)
    if (graph->entries[i].is_root)
      note_use(graph, out, place_of, graph->entries[i].node, out->count);
  return CLC_OK;
}

uint64_t clc_trace_hash(const clc_trace *trace, size_t first, size_t count) {
  uint64_t hash = 0;
  for (size_t i = first; i < first + count; i++)
    hash = hash * 1000003 + trace->items[i].signature;
  return hash;
}

/* Such a loop has moved to the device at any point of an iteration. */
static bool began_on_host(const clc_trace *trace, clc_repetition repetition) {
  for (size_t i = 0; i < repetition.start + repetition.period; i++) {
    const clc_array *node = trace->items[i].node;
    for (unsigned k = 0; k < node->input_count; k++)
      if (clc_record_of(node->inputs[k])->chain == CLC_MOST_HOST_CHAIN) return true;
  }
  return false;
}

/* In bytes. One that is stored anyway takes no time, but if it is large, those of two iterations
 * should not be alive at once. */
static double cost_of_keeping(const clc_traced *item) {
  double bytes = (double)clc_array_bytes(item->node);
  if (!item->is_materialised) return bytes;
  return bytes < CLC_HEAVY_SOURCE_BYTES ? 0 : bytes / CLC_MATERIALISED_DISCOUNT;
}

/* The end of an iteration is preferred, since the loop will also end there, and then the end of a
 * kernel. Other ties go to the same place in each iteration. */
clc_status clc_trace_best_cut(const clc_trace *trace, size_t first, size_t last,
                              clc_repetition repetition, size_t *out) {
  CLC_AUTO_FREE double *ending = CLC_TRY_ALLOC(calloc(trace->count + 1, sizeof *ending));
  double bytes = 0, least = INFINITY;
  uint64_t best_rank = 0;
  bool is_aligned = repetition.period && !began_on_host(trace, repetition);
  *out = first;
  for (size_t cut = 0; cut <= last; cut++) {
    const clc_traced *item = &trace->items[cut];
    double own = cost_of_keeping(item);
    ending[item->last_use] += own;
    bytes += own - ending[cut];
    bool ends_iteration = is_aligned && cut >= repetition.start &&
                          (cut + 1 - repetition.start) % repetition.period == 0;
    bool ends_kernel = item->is_materialised && item->is_rearranged;
    double cost = ends_iteration ? bytes : 1.5 * bytes + (2 - ends_kernel) * CLC_LEAST_SAVED_BYTES;
    if (cut < first || cost > least) continue;
    size_t context = cut < 3 ? cut : 3;
    uint64_t rank = ends_iteration ? 0 : clc_trace_hash(trace, cut - context, context + 1);
    if (cost == least && rank > best_rank) continue;
    least = cost;
    best_rank = rank;
    *out = cut;
  }
  return CLC_OK;
}

clc_repetition clc_trace_repetition(const clc_trace *trace, size_t end) {
  const clc_traced *items = trace->items;
  for (size_t period = 1; 2 * period <= end; period++) {
    size_t start = end - period;
    while (start && items[start - 1].signature == items[start - 1 + period].signature)
      start--;
    if (end - start >= 2 * period && start <= end / 2) return (clc_repetition){start, period};
  }
  return (clc_repetition){0, 0};
}
