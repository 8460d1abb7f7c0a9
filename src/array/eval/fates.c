/* Storing or computing again. One pass from the roots counts how often each element is wanted, and
 * one from the leaves what it costs. Costs are in instructions for an element. */
#include "array/eval/goal.h"

#include "array/codegen/function.h"
#include "array/graph/node.h"
#include "array/graph/primitive.h"
#include "array/base/sizes.h"

#include <math.h>

enum {
  LOAD_COST = 2,
  CHEAP = 4,      /* hardly more than the load that would replace it */
  SHORT_AXIS = 4, /* that a work-item takes whole, so that a broadcast along it repeats nothing */
  MOST_UNROLLED = 16,
  MOST_UNROLLED_STEPS = 160,
  FEWEST_UNROLLED_RESULTS = 64,
  MOST_INLINE_PARTS = 4,
  MOST_INLINE_JOIN_COST = 32,
  MOST_HELD = 3,
  LARGE_BYTES = 1 << 20,
  LOOP_DEPTH = 8
};

typedef struct {
  /* Elements that are wanted of it: by consumers that go through it in step, which share each one,
   * and by the others, which shift, pick or reorder. */
  double in_step, elsewhere;
  unsigned consumers_in_step;
  bool has_new_consumer; /* that no evaluation has computed before */

  double cost, steps;
  unsigned held[MOST_HELD + 1], held_count; /* large temporaries that it reads */
  bool is_elementwise;
} estimate;

typedef struct {
  const clc_entry *entries;
  clc_fate *fates;
  clc_traits *traits;
  estimate *estimates;
} model;

bool clc_is_too_vast_to_store(const clc_array *node, bool is_costly) {
  size_t most = node->engine->context->max_alloc_size;
  size_t modest = clc_at_least(4 * node->reach, is_costly ? most / 4 : (size_t)64 << 20);
  return clc_array_bytes(node) > clc_at_most(modest, most);
}

static bool only_moves(const clc_array *node) {
  return node->form == CLC_VIEW || node->form == CLC_ROLLED;
}

static double wanted(const model *m, const clc_array *node) {
  const estimate *own = &m->estimates[node->place];
  double all = own->in_step + own->elsewhere;
  return m->entries[node->place].is_root || all == 0 ? fmax(all, (double)node->count) : all;
}

/* From the roots */

static void store_input_of_primitive(const model *m, const clc_array *node,
                                     const clc_array *input) {
  const clc_primitive *primitive = node->primitive;
  const clc_array *base = input->form == CLC_VIEW ? input->inputs[0] : NULL;
  bool through = base && (clc_node_is_reshape(input) ||
                          (primitive->reads_view && primitive->reads_view(node, input) &&
                           (base->form == CLC_STORED || 2 * input->count >= base->count ||
                            (input->is_operand && input->was_computed))));
  m->fates[(through ? base : input)->place].stored = true;
}

static void pass_demand_on(const model *m, const clc_array *node) {
  double all = wanted(m, node), share = fmin(all / (double)node->count, 1);
  bool is_new =
      !node->was_computed || (only_moves(node) && m->estimates[node->place].has_new_consumer);
  for (unsigned i = 0; i < node->input_count; i++) {
    const clc_array *input = node->inputs[i];
    estimate *of_input = &m->estimates[input->place];
    double in_step = 0, count = (double)input->count;
    of_input->has_new_consumer |= is_new;
    if (node->form == CLC_PRIMITIVE) store_input_of_primitive(m, node, input);
    if (node->form == CLC_APPLIED || (node->form == CLC_GATHERED && i))
      in_step = share * (node->count > SHORT_AXIS * input->count ? (double)node->count : count);
    else if (node->form == CLC_VIEW && (node->count > input->count || clc_node_is_reshape(node)))
      in_step = all;
    else if (only_moves(node))
      of_input->elsewhere += all;
    else if (node->form == CLC_GATHERED)
      of_input->elsewhere += share * (double)node->count;
    else
      in_step = node->form == CLC_JOINED || node->form == CLC_PATCHED ? share * count : count;
    of_input->in_step = fmax(of_input->in_step, in_step);
    of_input->consumers_in_step += node->form == CLC_APPLIED || node->form == CLC_REDUCED;
  }
}

/* From the leaves */

static void hold(estimate *own, unsigned entry) {
  for (unsigned i = 0; i < own->held_count; i++)
    if (own->held[i] == entry) return;
  if (own->held_count <= MOST_HELD) own->held[own->held_count++] = entry;
}

/* What consumers in step share is divided among them, so that a cost is that of a graph, not a
 * tree. */
static void add_input(const model *m, const clc_array *node, const clc_array *input) {
  estimate *own = &m->estimates[node->place];
  const estimate *given = &m->estimates[input->place];
  bool is_stored = m->fates[input->place].stored,
       shares = node->form == CLC_APPLIED || node->form == CLC_REDUCED;
  double share = is_stored || !shares ? 1 : 1.0 / given->consumers_in_step;
  if (input->count > 1 || node->count == 1)
    own->cost += share * (is_stored ? LOAD_COST : given->cost);
  own->steps += share * (is_stored ? 1 : given->steps);
  own->is_elementwise &= !input->input_count || (given->is_elementwise && !is_stored);

  if (2 * clc_array_bytes(input) < clc_array_bytes(node) || clc_array_bytes(input) < LARGE_BYTES)
    return;
  if (is_stored && input->form != CLC_STORED) hold(own, input->place);
  for (unsigned i = 0; !is_stored && i < given->held_count; i++)
    hold(own, given->held[i]);
}

/* Neighbours would read far apart if each took a row of its own, unless the rows are never stored.
 */
static bool should_unroll(const clc_array *node, const estimate *own) {
  const clc_array *input = node->inputs[0];
  size_t length = input->count / node->count;
  if (length == 1) return true;
  if (node->input_count > 1 || node->count < FEWEST_UNROLLED_RESULTS || length > MOST_UNROLLED ||
      (double)length * own->steps > MOST_UNROLLED_STEPS)
    return false;
  unsigned last = input->shape.rank - 1;
  while (input->shape.dims[last] == 1)
    last--;
  return length <= SHORT_AXIS || !(node->axes >> last & 1) ||
         clc_array_bytes(input) > 2 * node->reach;
}

/* Sets the node's estimate. Returns whether it has to be stored, whatever that costs. */
static bool estimate_node(const model *m, const clc_array *node) {
  estimate *own = &m->estimates[node->place];
  own->steps = !only_moves(node);
  own->is_elementwise = node->form == CLC_APPLIED || node->form == CLC_VIEW;
  for (unsigned i = 0; i < node->input_count; i++)
    add_input(m, node, node->inputs[i]);
  switch (node->form) {
  case CLC_CONSTANT:
  case CLC_VIEW:
    return false;
  case CLC_APPLIED:
    own->cost += clc_op_cost(node->engine, node->op, node->inputs[node->input_count - 1]->type);
    return false;
  case CLC_JOINED:
    own->cost += 3.0 * node->input_count;
    return m->traits[node->place].in_pieces =
               node->input_count > MOST_INLINE_PARTS || own->cost > MOST_INLINE_JOIN_COST;
  case CLC_PATCHED:
  case CLC_GATHERED:
    own->cost += 6;
    return false;
  case CLC_REDUCED: {
    m->traits[node->place].stays_unrolled = node->was_computed && clc_node_depends_on_order(node);
    if (!m->traits[node->place].stays_unrolled && !should_unroll(node, own)) return true;
    double length = (double)node->inputs[0]->count / (double)node->count;
    own->cost = length * (own->cost + 1);
    own->steps *= length;
    m->fates[node->place].unrolled = true;
    return false;
  }
  default:
    own->cost += 1;
    return node->form == CLC_STORED || node->form >= CLC_PRIMITIVE;
  }
}

static bool is_cheaper_stored(const model *m, const clc_array *node) {
  const estimate *own = &m->estimates[node->place];
  if (own->cost <= CHEAP || node->count == 1) return false;
  double count = (double)node->count, all = wanted(m, node);
  double shifted = (fmin(own->in_step, count) + own->elsewhere) / count;
  /* A chain of stencils would grow without end, so launches count only against a broadcast. */
  double launch = node->engine->cpu_shaped ? 5e5 : 2e7;
  return (shifted - 1) * own->cost > CLC_STORING_COST ||
         (all - count) * own->cost > CLC_STORING_COST * count + launch;
}

static bool should_store(const model *m, const clc_array *node) {
  const estimate *own = &m->estimates[node->place];
  if (!node->input_count || only_moves(node) ||
      clc_is_too_vast_to_store(node, own->cost > CLC_STORING_COST))
    return false;
  /* Or else a loop that reads a result at each step would compute all the steps before it again. */
  bool comes_again =
      node->was_computed && own->has_new_consumer && 2 * wanted(m, node) >= (double)node->count;
  return comes_again || own->held_count > MOST_HELD || is_cheaper_stored(m, node);
}

/* What a loop has piled up is stored apart from whatever follows it, so that it can be interpreted.
 */
static void cut_off_loops(const model *m, const clc_array *node) {
  for (unsigned i = 0; node->form != CLC_APPLIED && node->form != CLC_VIEW && i < node->input_count;
       i++) {
    const clc_array *input = node->inputs[i];
    if (input->form == CLC_VIEW) input = input->inputs[0];
    if (m->traits[input->place].is_loop && !clc_is_too_vast_to_store(input, false))
      m->fates[input->place].stored = true;
  }
}

clc_status clc_decide_fates(const clc_survey *survey, clc_fate *fates, clc_traits *traits) {
  CLC_AUTO_FREE estimate *estimates = calloc(survey->count, sizeof *estimates);
  if (!estimates) return CLC_FAIL_MEMORY();
  const model m = {survey->entries, fates, traits, estimates};
  for (unsigned i = survey->count; i--;)
    pass_demand_on(&m, survey->entries[i].node);
  for (unsigned i = 0; i < survey->count; i++) {
    const clc_array *node = survey->entries[i].node;
    cut_off_loops(&m, node);
    fates[i].stored |=
        estimate_node(&m, node) || survey->entries[i].is_root || should_store(&m, node);
    fates[i].done = node->form == CLC_STORED;
    fates[i].visit = -1;
    traits[i].is_loop = node->loop == CLC_ELEMENTWISE_LOOP && estimates[i].is_elementwise &&
                        node->depth >= LOOP_DEPTH;
  }
  return CLC_OK;
}

double clc_cost_of_recomputing(const clc_survey *survey) {
  double cost = 0, largest = 0;
  for (const clc_entry *entry = survey->entries; entry < survey->entries + survey->count; entry++) {
    const clc_array *node = entry->node;
    if (!node->input_count || (!node->was_computed && !clc_entry_is_used_outside(entry))) continue;
    largest = fmax(largest, (double)node->count);
    if (node->form == CLC_APPLIED)
      cost += (double)node->count *
              clc_op_cost(node->engine, node->op, node->inputs[node->input_count - 1]->type);
    for (unsigned i = 0; i < node->input_count; i++)
      if (node->inputs[i]->form == CLC_STORED)
        cost += CLC_STORING_COST / 2.0 * (double)clc_at_most(node->inputs[i]->count, node->count);
  }
  return fmax(cost - CLC_STORING_COST / 2.0 * largest, 0);
}
