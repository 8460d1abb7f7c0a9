#include "array/plan.h"

#include "array/graph.h"
#include "array/layout.h"

#include <string.h>

enum {
  FAILED = -1,
  GPU_LANES = 4,
  CPU_LANES = 16,
  SMALL_COUNT = 1 << 16,
  CHEAP_LOAD = 16,
  MOST_FOLDS = 3,
  LONGEST_ROW = 1 << 14,      /* that stays in a cache while it is read again and again */
  OTHER_PARAMETER_BYTES = 256 /* for those of the kernel around the expression */
};

/* Leaves room to round up to whole tiles. */
#define MAX_INT_INDEX ((size_t)INT32_MAX - (1 << 24))

static int need(clc_plan *plan, clc_array *node) {
  plan->needs = node;
  return FAILED;
}

/* A node that an earlier evaluation computed and dropped is wanted again, so it is shared. It is
 * stored now, unless it is cheap and much larger than what it is made from. */
static bool worth_storing(const clc_plan *plan, const clc_array *node) {
  uint64_t earlier = node->fused_in;
  if (!earlier || earlier == plan->fused_in) return false;
  /* One evaluation may go over it again, as a variance does, but not a whole chain of them. */
  if (earlier == plan->engine->evaluation && node->folds < MOST_FOLDS) return false;
  if (node->count * clc_dtypes[node->type].size > plan->engine->context->max_alloc_size)
    return false;
  return node->count <= SMALL_COUNT || node->count / 2 <= node->reach || node->load > CHEAP_LOAD;
}

static int add_step(clc_plan *plan, clc_array *node, const clc_layout *layout,
                    const uint8_t *inputs) {
  if (plan->step_count == CLC_MAX_STEPS) return FAILED;
  clc_step *step = &plan->steps[plan->step_count];
  step->node = node;
  step->layout = *layout;
  step->pattern = 0;
  if (inputs) memcpy(step->inputs, inputs, node->input_count);
  node->mark = plan->mark;
  node->place = plan->step_count;
  return (int)plan->step_count++;
}

static int visit(clc_plan *plan, clc_array *node, const clc_layout *layout);

static int visit_applied(clc_plan *plan, clc_array *node, const clc_layout *layout) {
  /* Met again at other positions, as in a stencil, it would be computed once for each. */
  if (node->mark == plan->mark)
    return clc_layout_equal(layout, &plan->steps[node->place].layout, &plan->space)
               ? (int)node->place
               : need(plan, node);
  if (worth_storing(plan, node)) return need(plan, node);

  uint8_t inputs[CLC_MAX_INPUTS];
  for (unsigned i = 0; i < node->input_count; i++) {
    clc_array *input = node->inputs[i];
    clc_layout inner = *layout;
    if (input->count != node->count && input->form != CLC_CONSTANT) {
      clc_layout broadcast = clc_layout_broadcast(&input->shape, &node->shape);
      if (!clc_layout_compose(layout, &plan->space, &broadcast, &node->shape, &inner))
        return need(plan, node);
    }
    int step = visit(plan, input, &inner);
    if (step == FAILED) return FAILED;
    inputs[i] = (uint8_t)step;
  }
  return add_step(plan, node, layout, inputs);
}

/* Whether the node reduces each row of the space, and each point wants the result of its own. */
static bool reduces_rows(const clc_plan *plan, const clc_array *node, const clc_layout *layout) {
  const clc_array *input = node->inputs[0];
  if (plan->kind != CLC_PLAN_ROWS || node->input_count > 1 || node->type == CLC_HALF ||
      !clc_shape_equal(&input->shape, &plan->space) || node->axis < 0 ||
      (unsigned)node->axis + 1 != plan->space.rank)
    return false;
  clc_shape rows = plan->space;
  size_t length = rows.dims[node->axis];
  rows.dims[node->axis] = 1;
  clc_layout own = clc_layout_dense(&rows);
  return length >= plan->lanes && length <= LONGEST_ROW &&
         clc_layout_equal(layout, &own, &plan->space);
}

static int visit_reduced(clc_plan *plan, clc_array *node, const clc_layout *layout) {
  if (!reduces_rows(plan, node, layout)) return need(plan, node);
  if (node->mark == plan->mark) return (int)node->place;
  clc_layout dense = clc_layout_dense(&plan->space);
  int input = visit(plan, node->inputs[0], &dense);
  if (input == FAILED) return FAILED;
  if (plan->row_count == CLC_MAX_ROW_STEPS) return need(plan, node);
  plan->row_steps[plan->row_count++] = plan->step_count;
  return add_step(plan, node, layout, &(uint8_t){(uint8_t)input});
}

static int visit(clc_plan *plan, clc_array *node, const clc_layout *layout) {
  if (node->form == CLC_APPLIED) return visit_applied(plan, node, layout);
  if (node->form == CLC_REDUCED) return visit_reduced(plan, node, layout);
  if (node->form == CLC_VIEW) {
    clc_layout inner;
    if (!clc_layout_compose(layout, &plan->space, &node->layout, &node->shape, &inner))
      return need(plan, node);
    return visit(plan, node->inputs[0], &inner);
  }
  for (unsigned i = 0; node->mark == plan->mark && i < plan->step_count; i++) {
    const clc_step *step = &plan->steps[i];
    if (step->node != node) continue;
    if (node->form == CLC_CONSTANT || clc_layout_equal(layout, &step->layout, &plan->space))
      return (int)i;
  }
  return add_step(plan, node, layout, NULL);
}

/* Copies strides without the axes of length 1. */
static clc_pattern squeeze(const clc_layout *layout, const clc_shape *space) {
  clc_pattern pattern = {0};
  for (unsigned axis = 0, kept = 0; axis < space->rank; axis++)
    if (space->dims[axis] != 1) pattern.strides[kept++] = layout->strides[axis];
  return pattern;
}

static bool find_patterns(clc_plan *plan) {
  for (clc_step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
    if (!clc_step_is_leaf(step)) continue;
    clc_pattern pattern = squeeze(&step->layout, &plan->space);
    unsigned i = 0;
    while (i < plan->pattern_count &&
           memcmp(plan->patterns[i].strides, pattern.strides, sizeof pattern.strides) != 0)
      i++;
    if (i == CLC_MAX_PATTERNS) return false;
    if (i == plan->pattern_count) plan->patterns[plan->pattern_count++] = pattern;
    plan->patterns[i].in_memory |= step->node->form == CLC_STORED;
    plan->long_indices |= step->node->count > MAX_INT_INDEX;
    step->pattern = (uint8_t)i;
  }
  return true;
}

/* Axis i becomes the old axis order[i], or a new one of length 1 if that is negative. */
static void permute(clc_plan *plan, const int *order, unsigned rank) {
  size_t lengths[CLC_MAX_AXES];
  for (unsigned i = 0; i < CLC_MAX_AXES; i++)
    lengths[i] = i < rank && order[i] >= 0 ? plan->lengths[order[i]] : 1;
  memcpy(plan->lengths, lengths, sizeof lengths);
  for (unsigned p = 0; p <= plan->pattern_count; p++) {
    clc_pattern *pattern = p < plan->pattern_count ? &plan->patterns[p] : &plan->target;
    clc_pattern old = *pattern;
    for (unsigned i = 0; i < CLC_MAX_AXES; i++)
      pattern->strides[i] = i < rank && order[i] >= 0 ? old.strides[order[i]] : 0;
  }
  plan->rank = rank;
}

/* Orders the axes as they lie in the first input that is not broadcast. */
static void follow_memory(clc_plan *plan) {
  for (const clc_pattern *p = plan->patterns; p < plan->patterns + plan->pattern_count; p++) {
    int order[CLC_MAX_AXES];
    unsigned sorted = 0;
    for (; p->in_memory && sorted < plan->rank && p->strides[sorted]; sorted++) {
      unsigned at = sorted;
      for (; at && llabs(p->strides[order[at - 1]]) < llabs(p->strides[sorted]); at--)
        order[at] = order[at - 1];
      order[at] = (int)sorted;
    }
    if (sorted < plan->rank) continue;
    permute(plan, order, plan->rank);
    return;
  }
}

static bool continues(const clc_plan *plan, unsigned outer) {
  if (plan->row_count && outer + 2 == plan->rank) return false;
  int64_t length = (int64_t)plan->lengths[outer + 1];
  for (unsigned p = 0; p <= plan->pattern_count; p++) {
    const clc_pattern *pattern = p < plan->pattern_count ? &plan->patterns[p] : &plan->target;
    if (pattern->strides[outer] != pattern->strides[outer + 1] * length) return false;
  }
  return true;
}

static void merge_axes(clc_plan *plan) {
  int order[CLC_MAX_AXES];
  unsigned rank = 0;
  for (unsigned axis = 0; axis < plan->rank; axis++) {
    if (axis + 1 == plan->rank || !continues(plan, axis))
      order[rank++] = (int)axis;
    else
      plan->lengths[axis + 1] *= plan->lengths[axis];
  }
  permute(plan, order, rank);
}

static bool fits_parameters(const clc_plan *plan) {
  size_t words = (size_t)plan->pattern_count * plan->rank, bytes = OTHER_PARAMETER_BYTES;
  for (const clc_step *step = plan->steps; step < plan->steps + plan->step_count; step++)
    if (step->node->form != CLC_APPLIED) bytes += clc_step_is_leaf(step) ? 16 : 8;
  return bytes + words * (plan->long_indices ? 8 : 4) <= plan->engine->parameter_bytes;
}

/* For an expression too large for one kernel: its largest part. */
static clc_array *largest_part(clc_array *node) {
  clc_array *largest = NULL;
  for (unsigned i = 0; i < node->input_count; i++) {
    clc_array *input = node->inputs[i];
    if (input->input_count && (!largest || input->load > largest->load)) largest = input;
  }
  return largest;
}

bool clc_plan_make(clc_plan *plan, const clc_array *root, clc_array *const *results, unsigned count,
                   const clc_layout *target, size_t target_count, clc_plan_kind kind) {
  memset(plan, 0, offsetof(clc_plan, patterns));
  clc_engine *engine = plan->engine = results[0]->engine;
  plan->kind = kind;
  plan->group_size = engine->group_size;
  plan->space = results[0]->shape;
  plan->mark = ++engine->serial;
  plan->fused_in = root->fused_in;
  plan->lanes = engine->cpu_shaped ? CPU_LANES : GPU_LANES;
  plan->long_indices = results[0]->count > MAX_INT_INDEX || target_count > MAX_INT_INDEX;
  plan->result_count = count;

  clc_layout dense = clc_layout_dense(&plan->space);
  bool fits = true;
  for (unsigned i = 0; fits && i < count; i++) {
    int step = visit(plan, results[i], &dense);
    plan->results[i] = (unsigned)step;
    fits = step != FAILED;
  }
  if (plan->needs) return false;
  if (!fits || !find_patterns(plan)) {
    plan->needs = largest_part(results[0]);
    return false;
  }

  plan->target = squeeze(target, &plan->space);
  plan->target_offset = target->offset;
  for (unsigned axis = 0; axis < plan->space.rank; axis++)
    if (plan->space.dims[axis] != 1) plan->lengths[plan->rank++] = plan->space.dims[axis];
  if (kind == CLC_PLAN_ANY_ORDER) follow_memory(plan);
  merge_axes(plan);
  if (!fits_parameters(plan)) plan->needs = largest_part(results[0]);
  return !plan->needs;
}

void clc_plan_arrange(clc_plan *plan, int x, int y) {
  int order[CLC_MAX_AXES] = {x, y};
  unsigned rank = 2;
  for (int axis = (int)plan->rank - 1; axis >= 0; axis--) {
    if (axis == x || axis == y) continue;
    order[order[CLC_Y] < 0 ? CLC_Y : rank++] = axis;
  }
  permute(plan, order, order[CLC_Y] < 0 ? 1 : rank);

  /* Any stride suits an axis of length 1, and this one needs no kernel of its own. */
  if (x >= 0) return;
  for (unsigned p = 0; p < plan->pattern_count; p++)
    plan->patterns[p].strides[CLC_X] = 1;
  plan->target.strides[CLC_X] = 1;
}

int clc_plan_longest(const clc_plan *plan, int except) {
  int longest = -1;
  for (int axis = 0; axis < (int)plan->rank; axis++)
    if (axis != except && (longest < 0 || plan->lengths[axis] >= plan->lengths[longest]))
      longest = axis;
  return longest;
}

static bool is_aligned(const clc_plan *plan, const clc_pattern *pattern, int64_t offset) {
  if (pattern->strides[CLC_X] != 1) return true;
  for (unsigned axis = CLC_Y; axis < plan->rank; axis++)
    offset |= pattern->strides[axis];
  return offset % plan->lanes == 0;
}

void clc_plan_choose_access(clc_plan *plan, bool writes_lanes) {
  plan->adjacent = true;
  if (plan->engine->cpu_shaped) return;
  bool any_wide = writes_lanes && plan->target.strides[CLC_X] == 1;
  bool aligned = !writes_lanes || is_aligned(plan, &plan->target, plan->target_offset);
  for (const clc_step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
    if (step->node->form != CLC_STORED) continue;
    const clc_pattern *pattern = &plan->patterns[step->pattern];
    any_wide |= pattern->strides[CLC_X] == 1;
    aligned &= is_aligned(plan, pattern, step->layout.offset);
  }
  plan->adjacent = any_wide && aligned;
}

void clc_plan_commit(const clc_plan *plan) {
  for (const clc_step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
    if (!step->node->fused_in) step->node->fused_in = plan->engine->evaluation;
    step->node->folds += plan->kind == CLC_PLAN_ANY_ORDER;
  }
}
