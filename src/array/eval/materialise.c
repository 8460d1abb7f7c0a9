/* One walk from the roots counts how often each element is read, and one from the leaves what it
 * costs. */
#include "array/eval/materialise.h"

#include "array/base/sizes.h"
#include "array/base/thresholds.h"
#include "array/codegen/function.h"
#include "array/graph/node.h"
#include "array/graph/snippet.h"

#include <math.h>

typedef struct {
  /* Reads of its elements. Aligned consumers read the element at their own position, so in one
   * kernel they share it. The others shift, pick or reorder, and each would compute it again. */
  double aligned, shifted_reads;
  unsigned aligned_consumers;
  bool has_new_consumer; /* that no evaluation has computed before */

  double cost, instrs;
  unsigned temporaries[CLC_MOST_LIVE_TEMPORARIES + 1],
      temporary_count; /* large ones that it reads */
  bool is_elementwise;
} estimate;

typedef struct {
  const clc_entry *entries;
  clc_decision *decisions;
  estimate *estimates;
} model;

bool clc_is_too_large_to_store(const clc_array *node, bool is_costly) {
  size_t most = node->engine->context->max_alloc_size;
  size_t modest = clc_at_least(CLC_MOST_EXPANSION * clc_record_of(node)->largest_source,
                               is_costly ? most / 4 : CLC_MODEST_BYTES);
  return clc_array_bytes(node) > clc_at_most(modest, most);
}

static double own_cost(const clc_array *node) {
  if (node->snippet) return node->snippet->cost;
  return clc_op_cost(node->engine, node->operation->op, node->inputs[node->input_count - 1]->type);
}

static bool only_moves(const clc_array *node) {
  return node->form == CLC_VIEW || node->form == CLC_ROLLED;
}

static double reads_of(const model *m, const clc_array *node) {
  const estimate *own = &m->estimates[clc_index_of(node)];
  double all = own->aligned + own->shifted_reads;
  return m->entries[clc_index_of(node)].is_root || all == 0 ? fmax(all, (double)node->count) : all;
}

/* From the roots */

static void store_whole_input(const model *m, const clc_array *node, unsigned i) {
  const clc_operation *primitive = node->operation;
  const clc_array *input = node->inputs[i];
  const clc_array *base = input->form == CLC_VIEW ? input->inputs[0] : NULL;
  bool through =
      base && (clc_node_is_reshape(input) ||
               (i < 8 && primitive->takes_offsets >> i & 1 && base->form == CLC_STORED &&
                clc_layout_is_dense(&input->layout, &input->shape)) ||
               (primitive->reads_view && primitive->reads_view(node, input) &&
                (base->form == CLC_STORED || base->form == CLC_PRIMITIVE ||
                 2 * input->count >= base->count ||
                 (clc_record_of(input)->is_private && clc_record_of(input)->was_computed))));
  m->decisions[clc_index_of(through ? base : input)].materialised = true;
}

static void count_reads(const model *m, const clc_array *node) {
  double all = reads_of(m, node), share = fmin(all / (double)node->count, 1);
  bool is_new = !clc_record_of(node)->was_computed ||
                (only_moves(node) && m->estimates[clc_index_of(node)].has_new_consumer);
  for (unsigned i = 0; i < node->input_count; i++) {
    const clc_array *input = node->inputs[i];
    estimate *of_input = &m->estimates[clc_index_of(input)];
    double aligned = 0, count = (double)input->count;
    of_input->has_new_consumer |= is_new;
    bool is_whole = node->form == CLC_PRIMITIVE || i >= clc_node_operands(node);
    if (is_whole) store_whole_input(m, node, i);
    if ((node->form == CLC_APPLIED && !is_whole) || (node->form == CLC_GATHERED && i))
      aligned = share * (node->count > CLC_SHORT_AXIS * input->count ? (double)node->count : count);
    else if (node->form == CLC_VIEW && (node->count > input->count || clc_node_is_reshape(node)))
      aligned = all;
    else if (only_moves(node))
      of_input->shifted_reads += all;
    else if (node->form == CLC_GATHERED)
      of_input->shifted_reads += share * (double)node->count;
    else
      aligned = node->form == CLC_JOINED || node->form == CLC_PATCHED ? share * count : count;
    of_input->aligned = fmax(of_input->aligned, aligned);
    of_input->aligned_consumers += node->form == CLC_APPLIED || node->form == CLC_REDUCED;
  }
}

/* From the leaves */

static void add_temporary(estimate *own, unsigned entry) {
  for (unsigned i = 0; i < own->temporary_count; i++)
    if (own->temporaries[i] == entry) return;
  if (own->temporary_count <= CLC_MOST_LIVE_TEMPORARIES)
    own->temporaries[own->temporary_count++] = entry;
}

/* The cost of an input is divided among its aligned consumers, since they compute it only once. */
static void add_input(const model *m, const clc_array *node, const clc_array *input) {
  estimate *own = &m->estimates[clc_index_of(node)];
  const estimate *given = &m->estimates[clc_index_of(input)];
  bool is_stored = m->decisions[clc_index_of(input)].materialised,
       shares = node->form == CLC_APPLIED || node->form == CLC_REDUCED;
  double share = is_stored || !shares ? 1 : 1.0 / given->aligned_consumers;
  if (input->count > 1 || node->count == 1)
    own->cost += share * (is_stored ? CLC_LOAD_COST : given->cost);
  own->instrs += share * (is_stored ? 1 : given->instrs);
  own->is_elementwise &= !input->input_count || (given->is_elementwise && !is_stored);

  if (2 * clc_array_bytes(input) < clc_array_bytes(node) ||
      clc_array_bytes(input) < CLC_LARGE_TEMPORARY_BYTES)
    return;
  if (is_stored && input->form != CLC_STORED) add_temporary(own, clc_index_of(input));
  for (unsigned i = 0; !is_stored && i < given->temporary_count; i++)
    add_temporary(own, given->temporaries[i]);
}

/* Unrolled along the last axis, neighbouring work-items would read far apart. That does not matter
 * if the rows are very short, or are computed from much smaller arrays. */
static bool should_unroll(const clc_array *node, const estimate *own) {
  const clc_array *input = node->inputs[0];
  size_t length = input->count / node->count;
  if (length == 1) return true;
  if (node->input_count > 1 || node->count < CLC_FEWEST_UNROLLED_RESULTS ||
      length > CLC_MOST_UNROLLED_TERMS || (double)length * own->instrs > CLC_MOST_UNROLLED_INSTRS)
    return false;
  unsigned last = input->shape.rank - 1;
  while (input->shape.dims[last] == 1)
    last--;
  return length <= CLC_SHORT_AXIS || !(node->axes >> last & 1) ||
         clc_array_bytes(input) > 2 * clc_record_of(node)->largest_source;
}

/* Sets the node's estimate. Returns whether it has to be stored, whatever that costs. */
static bool estimate_node(const model *m, const clc_array *node) {
  estimate *own = &m->estimates[clc_index_of(node)];
  own->instrs = !only_moves(node);
  own->is_elementwise = node->form == CLC_APPLIED || node->form == CLC_VIEW;
  for (unsigned i = 0; i < node->input_count; i++)
    add_input(m, node, node->inputs[i]);
  switch (node->form) {
  case CLC_CONSTANT:
  case CLC_VIEW:
    return false;
  case CLC_APPLIED:
    own->cost += own_cost(node);
    return false;
  case CLC_JOINED:
    own->cost += 3.0 * node->input_count;
    return m->decisions[clc_index_of(node)].in_pieces =
               node->input_count > CLC_MOST_INLINE_PARTS || own->cost > CLC_MOST_INLINE_JOIN_COST;
  case CLC_PATCHED:
  case CLC_GATHERED:
    own->cost += 6;
    return false;
  case CLC_REDUCED: {
    m->decisions[clc_index_of(node)].stays_unrolled =
        clc_record_of(node)->was_computed && clc_node_depends_on_order(node);
    if (!m->decisions[clc_index_of(node)].stays_unrolled && !should_unroll(node, own)) return true;
    double length = (double)node->inputs[0]->count / (double)node->count;
    own->cost = length * (own->cost + 1);
    own->instrs *= length;
    m->decisions[clc_index_of(node)].unrolled = true;
    return false;
  }
  default:
    own->cost += 1;
    return node->form == CLC_STORED || node->form >= CLC_PRIMITIVE;
  }
}

static bool is_cheaper_stored(const model *m, const clc_array *node) {
  const estimate *own = &m->estimates[clc_index_of(node)];
  if (own->cost <= CLC_CHEAP_COST || node->count == 1) return false;
  double count = (double)node->count, all = reads_of(m, node);
  double shifted = (fmin(own->aligned, count) + own->shifted_reads) / count;
  /* Reads that a broadcast repeats are weighed against a launch. Shifted reads are not: a chain of
   * small stencils would then never be stored, and its cost multiplies with each one. */
  double launch = node->engine->cpu_shaped ? CLC_CPU_LAUNCH_WORK : CLC_GPU_LAUNCH_WORK;
  return (shifted - 1) * own->cost > CLC_STORING_COST ||
         (all - count) * own->cost > CLC_STORING_COST * count + launch;
}

static bool should_store(const model *m, const clc_array *node) {
  const estimate *own = &m->estimates[clc_index_of(node)];
  if (!node->input_count || only_moves(node) ||
      clc_is_too_large_to_store(node, own->cost > CLC_STORING_COST))
    return false;
  /* A loop that reads a result in each iteration would otherwise compute all earlier ones again. */
  bool comes_again = clc_record_of(node)->was_computed && own->has_new_consumer &&
                     2 * reads_of(m, node) >= (double)node->count;
  return comes_again || own->temporary_count > CLC_MOST_LIVE_TEMPORARIES ||
         is_cheaper_stored(m, node);
}

/* A loop's element-wise work is stored apart from other work that uses it, so that it can be
 * interpreted. */
static void separate_loops(const model *m, const clc_array *node) {
  for (unsigned i = 0; node->form != CLC_APPLIED && node->form != CLC_VIEW && i < node->input_count;
       i++) {
    const clc_array *input = node->inputs[i];
    if (input->form == CLC_VIEW) input = input->inputs[0];
    if (m->decisions[clc_index_of(input)].is_loop && !clc_is_too_large_to_store(input, false))
      m->decisions[clc_index_of(input)].materialised = true;
  }
}

clc_status clc_materialise(const clc_subgraph *graph, clc_decision *decisions) {
  CLC_AUTO_FREE estimate *estimates = CLC_TRY_ALLOC(calloc(graph->count, sizeof *estimates));
  const model m = {graph->entries, decisions, estimates};
  for (unsigned i = graph->count; i--;)
    count_reads(&m, graph->entries[i].node);
  for (unsigned i = 0; i < graph->count; i++) {
    const clc_array *node = graph->entries[i].node;
    separate_loops(&m, node);
    decisions[i].materialised |=
        estimate_node(&m, node) || graph->entries[i].is_root || should_store(&m, node);
    decisions[i].done = node->form == CLC_STORED;
    decisions[i].visit = -1;
    decisions[i].is_loop = clc_record_of(node)->loop == CLC_ELEMENTWISE_LOOP &&
                           estimates[i].is_elementwise &&
                           clc_record_of(node)->depth >= CLC_INTERPRETED_DEPTH;
  }
  return CLC_OK;
}

double clc_cost_of_recomputing(const clc_subgraph *graph) {
  double cost = 0, largest = 0;
  CLC_EACH_ENTRY (entry, graph) {
    const clc_array *node = entry->node;
    if (!node->input_count ||
        (!clc_record_of(node)->was_computed && !clc_entry_is_used_outside(entry)))
      continue;
    largest = fmax(largest, (double)node->count);
    if (node->form == CLC_APPLIED) cost += (double)node->count * own_cost(node);
    for (unsigned i = 0; i < node->input_count; i++)
      if (node->inputs[i]->form == CLC_STORED)
        cost += CLC_STREAM_COST * (double)clc_at_most(node->inputs[i]->count, node->count);
  }
  return fmax(cost - CLC_STREAM_COST * largest, 0);
}
