#include "array/eval/fuse.h"

#include "array/base/thresholds.h"
#include "array/codegen/code.h"
#include "array/codegen/function.h"
#include "array/eval/materialise.h"

static size_t points_of(const clc_plan *plan, unsigned axes) {
  size_t points = 1;
  for (unsigned axis = 0; axis < plan->rank; axis++)
    if (axes >> axis & 1) points *= plan->dims[axis];
  return points;
}

static bool is_fold(const clc_scheduler *s, const clc_output *output) {
  return !output->is_piece && s->entries[output->entry].node->form == CLC_REDUCED &&
         !s->decisions[output->entry].unrolled;
}

static bool add_output(clc_scheduler *s, const clc_output *output) {
  return clc_plan_store(s->plan, output->entry, !output->is_piece, &output->target);
}

/* The first output */

static bool begin(clc_scheduler *s, const clc_output *output, int unrolled_axis) {
  const clc_array *node = s->entries[output->entry].node;
  bool folds = is_fold(s, output);
  clc_plan_begin(s->plan, &(folds ? node->inputs[0] : node)->shape, folds ? node->axes : 0,
                 unrolled_axis);
  if (node->form == CLC_PRIMITIVE && !output->is_piece)
    clc_plan_take_result(s->plan, output->entry);
  if (!add_output(s, output)) return false;
  s->plan->needs = -1;
  return clc_plan_fits_parameters(s->plan);
}

/* A short axis that cannot be merged with its neighbours is unrolled if it is the last, where it
 * would leave most lanes of a vector idle, or if some instruction is the same all along it. */
static int axis_to_unroll(const clc_plan *plan) {
  if (plan->is_epilogue || points_of(plan, ~0U) < CLC_FEWEST_POINTS_TO_UNROLL) return -1;
  for (unsigned axis = plan->rank; axis--;) {
    if (plan->dims[axis] > CLC_SHORT_AXIS || plan->reduced >> axis & 1 ||
        (axis && clc_plan_axes_merge(plan, axis - 1, axis)) ||
        (axis + 1 < plan->rank && clc_plan_axes_merge(plan, axis, axis + 1)))
      continue;
    bool gains = axis + 1 == plan->rank;
    for (const clc_instr *instr = plan->instrs; instr < plan->instrs + plan->instr_count; instr++)
      gains |= (instr->kind == CLC_IR_APPLY || instr->kind == CLC_IR_CALL) && instr->axes &&
               !(instr->axes >> axis & 1);
    if (gains) return (int)axis;
  }
  return -1;
}

/* The search for a node that has about half of a graph under it. */
typedef struct {
  const clc_array *best[2]; /* of those that are modest in size, and of those too large to store */
  unsigned distance[2], half;
  uint64_t mark;
  const clc_array *unrolled;
} halving;

static bool may_stop_unrolling(const clc_scheduler *s, unsigned entry) {
  return s->decisions[entry].unrolled && !s->decisions[entry].stays_unrolled;
}

/* Returns the number of nodes under it that the search has not seen before. */
static unsigned find_half(const clc_scheduler *s, clc_array *node, halving *search) {
  if (clc_record_of(node)->mark == search->mark || s->decisions[clc_index_of(node)].done) return 0;
  clc_record_of(node)->mark = search->mark;
  unsigned count = 1;
  for (unsigned i = 0; i < node->input_count; i++)
    count += find_half(s, node->inputs[i], search);
  if (!node->input_count || s->decisions[clc_index_of(node)].materialised) return count;
  if (may_stop_unrolling(s, clc_index_of(node)) && node->inputs[0]->count > node->count)
    search->unrolled = node;
  bool is_large = clc_is_too_large_to_store(node, true);
  unsigned distance =
      (unsigned)abs((int)count - (int)search->half) + (node->form == CLC_VIEW ? search->half : 0);
  if (!search->best[is_large] || distance < search->distance[is_large]) {
    search->best[is_large] = node;
    search->distance[is_large] = distance;
  }
  return count;
}

/* Of a output that is too large for one kernel: a node to store first, or NULL if there is none. */
static const clc_array *choose_split(clc_scheduler *s, const clc_output *output) {
  clc_array *node = s->entries[output->entry].node;
  halving search = {.mark = ++node->engine->serial};
  search = (halving){.half = find_half(s, node, &search) / 2};
  search.mark = ++node->engine->serial;
  find_half(s, node, &search);
  if (search.best[0] || !search.unrolled) return search.best[search.best[0] ? 0 : 1];
  s->decisions[clc_index_of(search.unrolled)].unrolled = false;
  return search.unrolled;
}

bool clc_fuse_first(clc_scheduler *s, const clc_output *output, unsigned *needs) {
  if (begin(s, output, -1)) {
    int axis = axis_to_unroll(s->plan);
    if (axis >= 0 && !begin(s, output, axis)) begin(s, output, -1);
    return true;
  }
  const clc_array *split =
      s->plan->needs < 0 ? choose_split(s, output) : s->entries[s->plan->needs].node;
  if (!split && may_stop_unrolling(s, output->entry) && !output->is_piece) {
    s->decisions[output->entry].unrolled = false;
    return clc_fuse_first(s, output, needs);
  }
  /* With nothing left to split, the estimate of the parameters was too careful. */
  if (split) *needs = clc_index_of(split);
  return !split;
}

/* Other outputs */

static bool is_within_limits(const clc_plan *plan) {
  unsigned sweeps = clc_plan_sweeps(plan), lowest = plan->reduced & -plan->reduced;
  bool reduces_rows = plan->reduced + lowest == 1U << plan->rank &&
                      points_of(plan, plan->reduced) <= CLC_LONGEST_CACHED_ROW;
  return (sweeps == 1 || (sweeps <= CLC_MOST_SWEEPS && reduces_rows)) &&
         plan->instr_count <=
             (plan->is_epilogue ? CLC_MOST_EPILOGUE_INSTRS : CLC_MOST_FUSED_INSTRS) &&
         clc_plan_fits_parameters(plan);
}

/* Whether the instructions from `first` on use a value, or read an array, that earlier ones do. */
static bool shares_work(const clc_plan *plan, unsigned first) {
  size_t points = points_of(plan, ~0U);
  for (const clc_instr *instr = plan->instrs + first; instr < plan->instrs + plan->instr_count;
       instr++) {
    for (unsigned k = 0; k < instr->input_count; k++)
      if (instr->inputs[k] < first && plan->instrs[instr->inputs[k]].kind != CLC_IR_NUMBER &&
          (plan->instrs[instr->inputs[k]].axes || plan->instrs[instr->inputs[k]].sweep))
        return true;
    bool streams =
        instr->kind == CLC_IR_LOAD && 2 * plan->entries[instr->slot].node->count >= points;
    for (unsigned k = CLC_MAX_RANK; streams && k < first; k++)
      if (plan->instrs[k].kind == CLC_IR_LOAD && plan->instrs[k].slot == instr->slot) return true;
  }
  return false;
}

static bool has_its_space(const clc_scheduler *s, const clc_output *output) {
  const clc_plan *plan = s->plan;
  const clc_array *node = s->entries[output->entry].node;
  if (!output->is_piece && node->form >= CLC_PRIMITIVE) return false;
  if (is_fold(s, output))
    return !plan->is_epilogue && clc_plan_covers(plan, &node->inputs[0]->shape, false) &&
           (plan->reduced || node->inputs[0]->count >= CLC_FEWEST_POINTS_TO_FOLD);
  return clc_plan_covers(plan, &node->shape, false) ||
         (plan->reduced && clc_plan_covers(plan, &node->shape, true));
}

/* A result is kept anyway, and a small rearranged array, such as a layer's weights, costs little.
 */
static bool may_come_early(const clc_scheduler *s, const clc_output *output) {
  const clc_array *node = s->entries[output->entry].node, *base = node;
  while (base->form == CLC_VIEW)
    base = base->inputs[0];
  return output->is_piece || s->entries[output->entry].is_root ||
         (base->form == CLC_STORED && node->count <= CLC_LAUNCH_ELEMENTS);
}

/* Results that have nothing in common share a kernel only if a launch is much of their cost. */
static bool only_saves_a_launch(const clc_scheduler *s, const clc_output *first,
                                const clc_output *output) {
  const clc_plan *plan = s->plan;
  bool are_results = may_come_early(s, first) && may_come_early(s, output);
  return (are_results || is_fold(s, output)) && !plan->is_epilogue &&
         is_fold(s, first) == is_fold(s, output) &&
         points_of(plan, ~0U) <= (plan->engine->cpu_shaped ? CLC_CPU_SHARED_LAUNCH_POINTS
                                                           : CLC_GPU_SHARED_LAUNCH_POINTS);
}

static bool is_last_left(const clc_scheduler *s, const clc_output *output) {
  for (const clc_output *other = s->outputs + s->next_output; other < output; other++)
    if (!other->is_taken) return false;
  return true;
}

static bool try_output(clc_scheduler *s, const clc_output *first, const clc_output *output) {
  if (output->is_taken || (output->is_write && !is_last_left(s, output)) ||
      !has_its_space(s, output) || clc_dispatch_for(s, output) != CLC_KERNEL_DISPATCH)
    return false;
  clc_checkpoint before = clc_plan_checkpoint(s->plan);
  /* With several sweeps, vectors must lie along a reduced axis, which may not suit the first sweep.
   */
  bool may_sweep_again = clc_plan_sweeps(s->plan) > 1 || !s->plan->reduced ||
                         clc_plan_cost(s->plan, true) <
                             2 * clc_plan_cost(s->plan, false) + CLC_FEWEST_POINTS_TO_FOLD * 8;
  if (add_output(s, output) && is_within_limits(s->plan) &&
      (may_sweep_again || clc_plan_sweeps(s->plan) == 1) &&
      (shares_work(s->plan, before.instr_count) || only_saves_a_launch(s, first, output)))
    return true;
  clc_plan_roll_back(s->plan, before);
  return false;
}

/* What later kernels need */

/* `stored` marks the instructions whose value will be in memory. */
static unsigned cost_to_repeat(const clc_plan *plan, unsigned last, const bool *stored) {
  bool needed[CLC_MAX_INSTRS] = {0};
  unsigned cost = 0, all = plan->instrs[last].axes;
  needed[last] = true;
  for (unsigned i = last + 1; i-- > CLC_MAX_RANK;) {
    const clc_instr *instr = &plan->instrs[i];
    if (!needed[i]) continue;
    bool is_new_stream = instr->axes == all;
    for (unsigned k = i + 1; instr->kind == CLC_IR_LOAD && k <= last; k++)
      is_new_stream &=
          !needed[k] || plan->instrs[k].kind != CLC_IR_LOAD || plan->instrs[k].slot != instr->slot;
    if (instr->kind == CLC_IR_LOAD || stored[i]) {
      cost += is_new_stream ? CLC_STREAM_COST : CLC_LOAD_COST;
      continue;
    }
    if (instr->snippet && instr->kind != CLC_IR_FOLD && instr->axes)
      cost += instr->snippet->cost;
    else if (instr->kind == CLC_IR_APPLY && instr->axes)
      cost += clc_op_cost(plan->engine, instr->operation->op,
                          plan->instrs[instr->inputs[instr->input_count - 1]].type);
    clc_instr_mark_inputs(instr, needed);
  }
  return cost;
}

static bool is_live(const clc_scheduler *s, unsigned entry) {
  return s->uses_left[entry] || clc_entry_is_used_outside(&s->entries[entry]);
}

static bool try_storing(clc_scheduler *s, unsigned entry, unsigned instr, const bool *stored,
                        clc_output *output) {
  clc_plan *plan = s->plan;
  const clc_array *node = s->entries[entry].node;
  if (s->decisions[entry].materialised || node->form == CLC_VIEW || !is_live(s, entry) ||
      clc_is_too_large_to_store(node, true))
    return false;
  *output = clc_own_output(s, entry);
  if (!has_its_space(s, output) ||
      cost_to_repeat(plan, instr, stored) <= CLC_STORING_COST + CLC_HIDDEN_COST)
    return false;
  clc_checkpoint before = clc_plan_checkpoint(plan);
  unsigned sweeps = clc_plan_sweeps(plan);
  if (add_output(s, output) && plan->visit_count == before.visit_count &&
      clc_plan_sweeps(plan) == sweeps && clc_plan_fits_parameters(plan))
    return s->decisions[entry].materialised = true;
  clc_plan_roll_back(plan, before);
  return false;
}

/* A reduction or a primitive whose every use is in this kernel need not be stored after all. */
static void drop_needless_store(clc_scheduler *s, const clc_output *output) {
  const clc_entry *entry = &s->entries[output->entry];
  if (output->is_piece || entry->is_root || clc_record_of(entry->node)->was_computed ||
      is_live(s, output->entry) || clc_must_keep(s, output->entry))
    return;
  for (clc_instr *instr = s->plan->instrs; instr < s->plan->instrs + s->plan->instr_count; instr++)
    if (instr->kind == CLC_IR_STORE && instr->slot == output->entry)
      *instr = (clc_instr){CLC_IR_UNUSED};
}

void clc_fuse_rest(clc_scheduler *s, clc_output *first) {
  clc_plan *plan = s->plan;
  clc_output outputs[2 * CLC_MOST_FUSED_OUTPUTS];
  size_t count = 0;
  clc_take_output(s, first);
  outputs[count++] = *first;
  for (size_t i = s->next_output; i < s->output_count && i < s->next_output + CLC_FUSION_WINDOW &&
                                  count < CLC_MOST_FUSED_OUTPUTS;
       i++) {
    if (!try_output(s, first, &s->outputs[i])) continue;
    clc_take_output(s, &s->outputs[i]);
    outputs[count++] = s->outputs[i];
  }

  bool stored[CLC_MAX_INSTRS] = {0};
  for (const clc_instr *instr = plan->instrs; instr < plan->instrs + plan->instr_count; instr++)
    if (instr->kind == CLC_IR_STORE) stored[instr->inputs[0]] = true;
  for (unsigned i = plan->visit_count; i-- && count < CLC_LENGTH(outputs);)
    if (try_storing(s, plan->visits[i].entry, plan->visits[i].instr, stored, &outputs[count]))
      clc_take_output(s, &outputs[count++]);

  for (size_t i = 0; i < count; i++) {
    if (count > 1) drop_needless_store(s, &outputs[i]);
    clc_finish_output(s, &outputs[i]);
  }
}
