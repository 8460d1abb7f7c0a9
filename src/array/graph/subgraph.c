#include "array/graph/subgraph.h"

#include "array/graph/node.h"
#include "array/graph/operation.h"
#include "array/graph/snippet.h"

static clc_status grow(clc_subgraph *graph) {
  clc_entry *entries = CLC_TRY_ALLOC(malloc(2 * graph->capacity * sizeof *entries));
  memcpy(entries, graph->entries, graph->count * sizeof *entries);
  if (graph->entries != graph->few) free(graph->entries);
  graph->entries = entries;
  graph->capacity *= 2;
  return CLC_OK;
}

/* eval/loops.h bounds the depth of every graph, and so of this recursion. */
static clc_status visit(clc_subgraph *graph, clc_array *node) {
  if (node->form == CLC_UNROUTED) CLC_TRY(clc_node_route(node));
  for (unsigned i = 0; i < node->input_count; i++) {
    if (!clc_subgraph_has(graph, node->inputs[i])) CLC_TRY(visit(graph, node->inputs[i]));
    clc_entry *input = clc_entry_of(graph, node->inputs[i]);
    input->consumers++;
    if (node->form != CLC_VIEW || input->node->form != CLC_STORED || input->is_viewed) continue;
    input->is_viewed = true;
    input->origin = node->layout.offset;
  }
  if (graph->count == graph->capacity) CLC_TRY(grow(graph));
  clc_record_of(node)->mark = graph->mark;
  clc_record_of(node)->index = graph->count;
  graph->entries[graph->count++] = (clc_entry){.node = clc_retain(node)};
  return CLC_OK;
}

clc_status clc_subgraph_add(clc_subgraph *graph, clc_array *root) {
  if (!graph->mark) graph->mark = ++root->engine->serial;
  if (!clc_subgraph_has(graph, root)) CLC_TRY(visit(graph, root));
  clc_entry_of(graph, root)->is_root = true;
  return CLC_OK;
}

void clc_subgraph_measure(const clc_subgraph *graph, uint64_t from_age) {
  CLC_EACH_ENTRY (entry, graph)
    if (clc_record_of(entry->node)->age >= from_age || entry->node->form == CLC_VIEW)
      clc_node_measure(entry->node);
}

void clc_subgraph_free(clc_subgraph *graph) {
  while (graph->count)
    clc_release(graph->entries[--graph->count].node);
  if (graph->entries != graph->few) free(graph->entries);
}

/* Writes what only the node's form has, and returns the end. */
static int64_t *write_details(const clc_subgraph *graph, const clc_array *node, int64_t *at) {
  switch (node->form) {
  case CLC_VIEW:
    *at++ = node->layout.offset - clc_entry_of(graph, node->inputs[0])->origin;
    for (unsigned axis = 0; axis < node->shape.rank; axis++)
      *at++ = node->layout.strides[axis];
    return at;
  case CLC_PATCHED:
    for (unsigned axis = 0; axis < node->shape.rank; axis++)
      *at++ = (int64_t)node->corner[axis];
    return at;
  case CLC_ROLLED:
  case CLC_JOINED:
    *at++ = (int64_t)(node->shift << 3 | node->axis);
    return at;
  case CLC_REDUCED:
    *at++ = node->axes;
    /* fall through */
  case CLC_PRIMITIVE:
    *at++ = (int64_t)(intptr_t)node->operation;
    return at;
  default:
    return at;
  }
}

void clc_subgraph_key(const clc_subgraph *graph, bool with_uses, clc_text *key) {
  int64_t words[256],
      *at = words, *const full = words + CLC_LENGTH(words) - 2 * (size_t)(CLC_MAX_RANK + 2);
  CLC_EACH_ENTRY (entry, graph) {
    const clc_array *node = entry->node;
    bool lazy = node->form > CLC_POSITION;
    bool has_uses = lazy && (with_uses || node->form >= CLC_REDUCED);
    int64_t flags = entry->is_root | (has_uses && clc_entry_is_used_outside(entry)) << 1 |
                    (has_uses && clc_record_of(node)->was_computed) << 2 |
                    (clc_record_of(node)->loop == CLC_ELEMENTWISE_LOOP) << 3 |
                    clc_origin_class(entry->origin) << 4;
    *at++ = node->form | node->shape.rank << 4 | node->type << 8 |
            (node->form == CLC_APPLIED ? node->operation->op : 0) << 16 | flags << 24 |
            (int64_t)node->input_count << 32;
    for (unsigned axis = 0; node->form != CLC_APPLIED && axis < node->shape.rank; axis++)
      *at++ = (int64_t)node->shape.dims[axis];
    at = write_details(graph, node, at);
    for (unsigned i = 0; i <= node->input_count; i++) {
      if (at >= full) {
        clc_text_add(key, words, (size_t)(at - words) * sizeof *words);
        at = words;
      }
      if (i < node->input_count) *at++ = clc_index_of(node->inputs[i]);
    }
    if (!lazy || !node->snippet) continue;
    *at++ = (int64_t)node->snippet->tail.size << 8 | (node->snippet->is_call ? node->result : 0);
    clc_text_add(key, words, (size_t)(at - words) * sizeof *words);
    clc_text_add(key, node->snippet->tail.data, node->snippet->tail.size);
    at = words;
  }
  clc_text_add(key, words, (size_t)(at - words) * sizeof *words);
}
