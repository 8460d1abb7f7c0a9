/* What is left to schedule: the outputs, each of which is one node that has to be written to
 * memory, and the liveness of the other nodes. */
#pragma once

#include "array/codegen/plan.h"

typedef struct {
  unsigned entry;
  bool is_piece;       /* it goes into a part of another array, not into its own slot */
  bool is_taken;       /* by a dispatch */
  bool is_write;       /* the goal's, which changes what the others may read */
  bool is_overwritten; /* a view of the elements that it changes */
  clc_location target;
  uint64_t age;
} clc_output;

typedef struct {
  const clc_entry *entries;
  clc_decision *decisions;
  unsigned *uses_left;   /* of each entry, by nodes that no dispatch computes yet */
  unsigned *pieces_left; /* of each entry, that are not in their place yet */
  clc_output *outputs;   /* in the order of the script, and so after those that they need */
  size_t output_count, next_output;
  clc_plan *plan; /* of the kernel that is being made */
} clc_scheduler;

typedef enum {
  CLC_KERNEL_DISPATCH,
  CLC_PRIMITIVE_DISPATCH,
  CLC_COPY_DISPATCH,
  CLC_FILL_DISPATCH
} clc_dispatch_kind;

/* Lists the materialised nodes among the first `count`. Unless `value` is -1, the last output
 * writes that entry to the view in entry `place`. */
clc_status clc_list_outputs(clc_scheduler *s, unsigned count, int value, int place);

/* The output that stores an entry in its own slot. */
clc_output clc_own_output(const clc_scheduler *s, unsigned entry);

/* A dispatch first takes its outputs, which ends their uses of other nodes. It marks them as done
 * only once its plan is complete, since until then they must be computed, not loaded. */
void clc_take_output(clc_scheduler *s, clc_output *output);
void clc_finish_output(clc_scheduler *s, const clc_output *output);

/* Whether computing it again could give other bits; see clc_node_depends_on_order. */
bool clc_must_keep(const clc_scheduler *s, unsigned entry);

/* Where a node's elements are. False unless it is in memory by now, or is a view of what is. */
bool clc_locate(const clc_scheduler *s, const clc_array *node, clc_location *out);

/* What it takes to write an output. */
clc_dispatch_kind clc_dispatch_for(const clc_scheduler *s, const clc_output *output);
