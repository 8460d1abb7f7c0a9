/* The part of the graph that some arrays need, as a list in which inputs come before their
 * consumers. It holds the nodes. clc_index_of gives a node's place in the list, until another
 * subgraph takes that node. */
#pragma once

#include "array/graph/record.h"

typedef struct {
  clc_array *node;
  unsigned consumers; /* in the subgraph */
  bool is_root, is_viewed;
  /* Of a stored array: the offset of its first view. A schedule knows the offsets of its views only
   * relative to this, so that a loop over rows needs one schedule for all of them. */
  int64_t origin;
} clc_entry;

enum { CLC_FEW_ENTRIES = 384 };

typedef struct {
  clc_entry *entries;
  unsigned count, capacity;
  uint64_t mark;
  clc_entry few[CLC_FEW_ENTRIES]; /* a large block from malloc would slow all its small ones */
} clc_subgraph;

/* CLC_SUBGRAPH(subgraph); declares an empty one that ends with its scope. */
#define CLC_SUBGRAPH(name)                                                                         \
  __attribute__((cleanup(clc_subgraph_free))) clc_subgraph name;                                   \
  clc_subgraph_begin(&(name))

static inline void clc_subgraph_begin(clc_subgraph *graph) {
  graph->entries = graph->few;
  graph->capacity = CLC_FEW_ENTRIES;
  graph->count = 0;
  graph->mark = 0;
}

/* Adds a root and what it needs, and chooses the routes of those that have none yet. */
clc_status clc_subgraph_add(clc_subgraph *graph, clc_array *root);
void clc_subgraph_free(clc_subgraph *graph);

static inline bool clc_subgraph_has(const clc_subgraph *graph, const clc_array *node) {
  return clc_record_of(node)->mark == graph->mark;
}

static inline clc_entry *clc_entry_of(const clc_subgraph *graph, const clc_array *node) {
  return &graph->entries[clc_index_of(node)];
}

// NOLINTBEGIN(bugprone-macro-parentheses): `entry` is a name to declare
#define CLC_EACH_ENTRY(entry, graph)                                                               \
  for (const clc_entry *entry = (graph)->entries; entry < (graph)->entries + (graph)->count;       \
       entry++)
// NOLINTEND(bugprone-macro-parentheses)

/* Measures the nodes of that age and after again, since evaluations have lowered their depth. */
void clc_subgraph_measure(const clc_subgraph *graph, uint64_t from_age);

/* Whether something that is not in the subgraph has been made of the node. */
static inline bool clc_entry_is_used_outside(const clc_entry *entry) {
  return entry->node->consumers > entry->consumers;
}

/* Appends bytes that are equal for two subgraphs only if one schedule serves both. They leave out
 * the values of constants, the attributes of primitives and the origins. Without `with_uses` they
 * also leave out whether element-wise work has other uses, which only decides what is best to
 * store. */
void clc_subgraph_key(const clc_subgraph *graph, bool with_uses, clc_text *key);

/* The same for what a schedule knows of an origin: whether it is 0, and how it is aligned. */
static inline unsigned clc_origin_class(int64_t origin) {
  return origin ? 1 + (unsigned)(origin & 7) : 0;
}
