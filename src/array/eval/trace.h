/* A subgraph in the order in which the script made it: the nodes that take computing, oldest first.
 * A cut after some node leaves an older part, of which the newer part needs only what is live
 * there. */
#pragma once

#include "array/graph/subgraph.h"

typedef struct {
  clc_array *node;
  unsigned last_use;  /* the place of its newest consumer; past the end for a root */
  unsigned signature; /* what it computes, which is the same in each iteration of a loop */
  bool is_materialised, is_used_outside;
  bool is_rearranged; /* by a consumer, which needs all of it and so begins another kernel */
  uint64_t age;
} clc_traced;

typedef struct {
  clc_traced *items;
  size_t count;
  clc_traced few[CLC_FEW_ENTRIES];
} clc_trace;

/* CLC_TRACE(trace); declares an empty one that ends with its scope. */
#define CLC_TRACE(name)                                                                            \
  __attribute__((cleanup(clc_trace_free))) clc_trace name;                                         \
  (name).items = NULL
void clc_trace_free(clc_trace *trace);

/* It borrows the nodes of the subgraph. */
clc_status clc_trace_of(const clc_subgraph *graph, clc_trace *out);

/* Sets `is_materialised` for those that would be stored with no cut. The subgraph must be the
 * latest, and have been measured. */
clc_status clc_trace_find_materialised(clc_trace *trace, const clc_subgraph *graph);

/* A loop, whose iterations have `period` nodes each from place `start` on. */
typedef struct {
  size_t start, period;
} clc_repetition;

/* That of a loop which fills most of the trace up to `end`; else the period is 0. */
clc_repetition clc_trace_repetition(const clc_trace *trace, size_t end);

/* The best node to cut after, from `first` to `last`: where the fewest bytes are live. */
clc_status clc_trace_best_cut(const clc_trace *trace, size_t first, size_t last,
                              clc_repetition repetition, size_t *out);

uint64_t clc_trace_hash(const clc_trace *trace, size_t first, size_t count);
