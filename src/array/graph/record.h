/* What the scheduler and the loop detector know about a node. None of it changes what the node's
 * value is. Each record is allocated right behind its node, so finding it costs nothing. */
#pragma once

#include "array/graph/array.h"

/* What a graph that grew too deep was found to be; see eval/loops.h. */
typedef enum { CLC_NO_LOOP, CLC_ELEMENTWISE_LOOP, CLC_REGULAR_LOOP } clc_loop;

/* Where a lazy node is computed; see host/place.h. */
typedef enum { CLC_UNPLACED, CLC_ON_HOST, CLC_ON_DEVICE } clc_place;

typedef struct {
  clc_link link;         /* in engine->pending, while the node has inputs */
  uint64_t age;          /* grows from each node to the next that is made */
  unsigned depth;        /* of the graph under it, when that was last measured */
  size_t largest_source; /* the bytes of the largest stored array under it, likewise */
  uint64_t mark;         /* of the latest walk to reach it */
  unsigned index;        /* in the latest subgraph to have it */
  clc_loop loop;         /* of the graph that it comes from */
  clc_form first_form;   /* that it was made with */
  clc_place place;
  unsigned reads;       /* of parts of it, that the host's copy could not serve */
  unsigned copied;      /* elements that the host has copied out for views, since the last write */
  unsigned terms, work; /* of the lazy expression that it is the root of, on the host */
  unsigned chain;       /* element-wise operations of a middling size that led to it there */
  bool was_computed;    /* by an evaluation that did not keep it */
  bool is_private;      /* a view that one primitive has to itself; see node.h */
  bool is_table;        /* on the host, and never written, so that equal ones may share a buffer */
  bool is_uncounted;    /* a view that is not among the `consumers` of its base */
  struct {
    bool is_planned;
    clc_form form;
    unsigned input_count;
  } eviction; /* see clc_node_evict */
} clc_record;

static inline clc_record *clc_record_of(const clc_array *node) {
  return (clc_record *)(node + 1);
}

static inline unsigned clc_index_of(const clc_array *node) {
  return clc_record_of(node)->index;
}

/* The node that a link of engine->pending belongs to. */
static inline clc_array *clc_pending_node(clc_link *link) {
  return (clc_array *)CLC_OWNER(link, clc_record, link) - 1;
}
