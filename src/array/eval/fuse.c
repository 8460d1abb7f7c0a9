/* Deciding what goes into one kernel. */
#include "array/eval/scheduler.h"

#include "array/codegen/function.h"
#include "array/graph/node.h"

#include <stdlib.h>

enum {
  WINDOW = 48, /* jobs ahead that are tried */
  MOST_JOBS = 16,
  MOST_FUSED_STEPS = 288,
  MOST_FINISH_STEPS = 40, /* it is written out many times in a primitive's kernel */
  MOST_PASSES = 4,
  LONGEST_ROW = 16384,   /* that stays in the cache between passes */
  FEWEST_TO_FOLD = 4096, /* below which a store is not worth a new kind of kernel */
  SHORT_AXIS = 4,
  FEWEST_TO_SPELL = 256,
  STREAM_COST = CLC_STORING_COST / 2,
  RECOMPUTING_BONUS = 16 /* arithmetic hides behind memory, and takes none */
};

static size_t points_of(const clc_plan *plan, unsigned axes) {
  size_t points = 1;
  for (unsigned axis = 0; axis < plan->rank; axis++)
    if (axes >> axis & 1) points *= plan->dims[axis];
  return points;
}

static bool is_fold(const clc_scheduler *s, const clc_job *job) {
  return !job->is_piece && s->entries[job->entry].node->form == CLC_REDUCED &&
         !s->fates[job->entry].unrolled;
}

static bool add_job(clc_scheduler *s, const clc_job *job) {
  return clc_plan_store(s->plan, job->entry, !job->is_piece, &job->target);
}

/* The first job */

static bool begin(clc_scheduler *s, const clc_job *job, int spelt_axis) {
  const clc_array *node = s->entries[job->entry].node;
  bool folds = is_fold(s, job);
  clc_plan_begin(s->plan, &(folds ? node->inputs[0] : node)->shape, folds ? node->axes : 0,
                 spelt_axis);
  if (node->form == CLC_PRIMITIVE && !job->is_piece) clc_plan_take_result(s->plan, job->entry);
  if (!add_job(s, job)) return false;
  s->plan->needs = -1;
  return clc_plan_fits_parameters(s->plan);
}

/* A short axis that cannot be merged would leave lanes idle, or repeat what is the same along it.
 */
static int axis_to_spell(const clc_plan *plan) {
  if (plan->keeps_last || points_of(plan, ~0U) < FEWEST_TO_SPELL) return -1;
  for (unsigned axis = plan->rank; axis--;) {
    if (plan->dims[axis] > SHORT_AXIS || plan->reduced >> axis & 1 ||
        (axis && clc_plan_axes_merge(plan, axis - 1, axis)) ||
        (axis + 1 < plan->rank && clc_plan_axes_merge(plan, axis, axis + 1)))
      continue;
    bool gains = axis + 1 == plan->rank;
    for (const clc_step *step = plan->steps; step < plan->steps + plan->step_count; step++)
      gains |= step->kind == CLC_STEP_APPLY && step->axes && !(step->axes >> axis & 1);
    if (gains) return (int)axis;
  }
  return -1;
}

typedef struct {
  const clc_array *best[2]; /* of those that are modest in size, and of the vast ones */
  unsigned distance[2], half;
  uint64_t mark;
  const clc_array *unrolled;
} halving;

static bool may_stop_unrolling(const clc_scheduler *s, unsigned entry) {
  return s->fates[entry].unrolled && !s->traits[entry].stays_unrolled;
}

/* Returns the number of new nodes under it. It leaves their places alone. */
static unsigned find_half(const clc_scheduler *s, clc_array *node, halving *search) {
  if (node->mark == search->mark || s->fates[node->place].done) return 0;
  node->mark = search->mark;
  unsigned count = 1;
  for (unsigned i = 0; i < node->input_count; i++)
    count += find_half(s, node->inputs[i], search);
  if (!node->input_count || s->fates[node->place].stored) return count;
  if (may_stop_unrolling(s, node->place) && node->inputs[0]->count > node->count)
    search->unrolled = node;
  bool is_vast = clc_is_too_vast_to_store(node, true);
  unsigned distance =
      (unsigned)abs((int)count - (int)search->half) + (node->form == CLC_VIEW ? search->half : 0);
  if (!search->best[is_vast] || distance < search->distance[is_vast]) {
    search->best[is_vast] = node;
    search->distance[is_vast] = distance;
  }
  return count;
}

/* Of a job that is too large for one kernel: a node to store first, or NULL if there is none. */
static const clc_array *choose_split(clc_scheduler *s, const clc_job *job) {
  clc_array *node = s->entries[job->entry].node;
  halving search = {.mark = ++node->engine->serial};
  search = (halving){.half = find_half(s, node, &search) / 2};
  search.mark = ++node->engine->serial;
  find_half(s, node, &search);
  if (search.best[0] || !search.unrolled) return search.best[search.best[0] ? 0 : 1];
  s->fates[search.unrolled->place].unrolled = false;
  return search.unrolled;
}

bool clc_fuse_first(clc_scheduler *s, const clc_job *job, unsigned *needs) {
  if (begin(s, job, -1)) {
    int axis = axis_to_spell(s->plan);
    if (axis >= 0 && !begin(s, job, axis)) begin(s, job, -1);
    return true;
  }
  const clc_array *split =
      s->plan->needs < 0 ? choose_split(s, job) : s->entries[s->plan->needs].node;
  if (!split && may_stop_unrolling(s, job->entry) && !job->is_piece) {
    s->fates[job->entry].unrolled = false;
    return clc_fuse_first(s, job, needs);
  }
  /* With nothing left to split, the estimate of the parameters was too careful. */
  if (split) *needs = split->place;
  return !split;
}

/* Other jobs */

static bool is_workable(const clc_plan *plan) {
  unsigned passes = clc_plan_passes(plan), lowest = plan->reduced & -plan->reduced;
  bool reduces_rows =
      plan->reduced + lowest == 1U << plan->rank && points_of(plan, plan->reduced) <= LONGEST_ROW;
  return (passes == 1 || (passes <= MOST_PASSES && reduces_rows)) &&
         plan->step_count <= (plan->keeps_last ? MOST_FINISH_STEPS : MOST_FUSED_STEPS) &&
         clc_plan_fits_parameters(plan);
}

/* Whether the steps from `first` on use a value, or read an array, that earlier ones do. */
static bool shares_work(const clc_plan *plan, unsigned first) {
  size_t points = points_of(plan, ~0U);
  for (const clc_step *step = plan->steps + first; step < plan->steps + plan->step_count; step++) {
    for (unsigned k = 0; k < step->input_count; k++)
      if (step->inputs[k] < first && plan->steps[step->inputs[k]].kind != CLC_STEP_NUMBER &&
          (plan->steps[step->inputs[k]].axes || plan->steps[step->inputs[k]].pass))
        return true;
    bool streams =
        step->kind == CLC_STEP_LOAD && 2 * plan->entries[step->slot].node->count >= points;
    for (unsigned k = CLC_MAX_RANK; streams && k < first; k++)
      if (plan->steps[k].kind == CLC_STEP_LOAD && plan->steps[k].slot == step->slot) return true;
  }
  return false;
}

static bool has_its_space(const clc_scheduler *s, const clc_job *job) {
  const clc_plan *plan = s->plan;
  const clc_array *node = s->entries[job->entry].node;
  if (!job->is_piece && node->form >= CLC_PRIMITIVE) return false;
  if (is_fold(s, job))
    return !plan->keeps_last && clc_plan_covers(plan, &node->inputs[0]->shape, false) &&
           (plan->reduced || node->inputs[0]->count >= FEWEST_TO_FOLD);
  return clc_plan_covers(plan, &node->shape, false) ||
         (plan->reduced && clc_plan_covers(plan, &node->shape, true));
}

/* Results that have nothing in common share a kernel only if a launch is much of their cost. */
static bool only_saves_a_launch(const clc_scheduler *s, const clc_job *first, const clc_job *job) {
  const clc_plan *plan = s->plan;
  bool are_results = (first->is_piece || s->entries[first->entry].is_root) &&
                     (job->is_piece || s->entries[job->entry].is_root);
  return (are_results || is_fold(s, job)) && !plan->keeps_last &&
         is_fold(s, first) == is_fold(s, job) &&
         points_of(plan, ~0U) <= (plan->engine->cpu_shaped ? 1 << 16 : 1 << 21);
}

static bool try_job(clc_scheduler *s, const clc_job *first, const clc_job *job) {
  if (job->done || !has_its_space(s, job) || clc_job_is_command(s, job, NULL)) return false;
  clc_plan_mark before = clc_plan_here(s->plan);
  /* A second pass decides which way the lanes go, which may not suit the first. */
  bool may_repeat =
      clc_plan_passes(s->plan) > 1 || !s->plan->reduced ||
      clc_plan_cost(s->plan, true) < 2 * clc_plan_cost(s->plan, false) + FEWEST_TO_FOLD * 8;
  if (add_job(s, job) && is_workable(s->plan) && (may_repeat || clc_plan_passes(s->plan) == 1) &&
      (shares_work(s->plan, before.step_count) || only_saves_a_launch(s, first, job)))
    return true;
  clc_plan_cut_back(s->plan, before);
  return false;
}

/* What later kernels need */

/* `stored` marks the steps whose value will be in memory. */
static unsigned cost_to_repeat(const clc_plan *plan, unsigned last, const bool *stored) {
  bool needed[CLC_MAX_STEPS] = {0};
  unsigned cost = 0, all = plan->steps[last].axes;
  needed[last] = true;
  for (unsigned i = last + 1; i-- > CLC_MAX_RANK;) {
    const clc_step *step = &plan->steps[i];
    if (!needed[i]) continue;
    bool is_new_stream = step->axes == all;
    for (unsigned k = i + 1; step->kind == CLC_STEP_LOAD && k <= last; k++)
      is_new_stream &=
          !needed[k] || plan->steps[k].kind != CLC_STEP_LOAD || plan->steps[k].slot != step->slot;
    if (step->kind == CLC_STEP_LOAD || stored[i]) {
      cost += is_new_stream ? STREAM_COST : 2;
      continue;
    }
    if (step->kind == CLC_STEP_APPLY && step->axes)
      cost += clc_op_cost(plan->engine, step->op,
                          plan->steps[step->inputs[step->input_count - 1]].type);
    clc_step_mark_needs(step, needed);
  }
  return cost;
}

static bool is_wanted_later(const clc_scheduler *s, unsigned entry) {
  return s->waiting[entry] || clc_entry_is_used_outside(&s->entries[entry]);
}

static bool try_storing(clc_scheduler *s, unsigned entry, unsigned step, const bool *stored,
                        clc_job *job) {
  clc_plan *plan = s->plan;
  const clc_array *node = s->entries[entry].node;
  if (s->fates[entry].stored || node->form == CLC_VIEW || !is_wanted_later(s, entry) ||
      clc_is_too_vast_to_store(node, true))
    return false;
  *job = clc_own_job(s, entry);
  if (!has_its_space(s, job) ||
      cost_to_repeat(plan, step, stored) <= CLC_STORING_COST + RECOMPUTING_BONUS)
    return false;
  clc_plan_mark before = clc_plan_here(plan);
  unsigned passes = clc_plan_passes(plan);
  if (add_job(s, job) && plan->visit_count == before.visit_count &&
      clc_plan_passes(plan) == passes && clc_plan_fits_parameters(plan))
    return s->fates[entry].stored = true;
  clc_plan_cut_back(plan, before);
  return false;
}

/* A reduction or a primitive whose every use is in this kernel need not be stored after all. */
static void drop_needless_store(clc_scheduler *s, const clc_job *job) {
  const clc_entry *entry = &s->entries[job->entry];
  if (job->is_piece || entry->is_root || entry->node->was_computed ||
      is_wanted_later(s, job->entry) || clc_must_keep(s, job->entry))
    return;
  for (clc_step *step = s->plan->steps; step < s->plan->steps + s->plan->step_count; step++)
    if (step->kind == CLC_STEP_STORE && step->slot == job->entry)
      *step = (clc_step){CLC_STEP_UNUSED};
}

void clc_fuse_rest(clc_scheduler *s, clc_job *first) {
  clc_plan *plan = s->plan;
  clc_job jobs[2 * MOST_JOBS];
  size_t count = 0;
  clc_claim_job(s, first);
  jobs[count++] = *first;
  for (size_t i = s->next_job; i < s->job_count && i < s->next_job + WINDOW && count < MOST_JOBS;
       i++) {
    if (!try_job(s, first, &s->jobs[i])) continue;
    clc_claim_job(s, &s->jobs[i]);
    jobs[count++] = s->jobs[i];
  }

  bool stored[CLC_MAX_STEPS] = {0};
  for (const clc_step *step = plan->steps; step < plan->steps + plan->step_count; step++)
    if (step->kind == CLC_STEP_STORE) stored[step->inputs[0]] = true;
  for (unsigned i = plan->visit_count; i-- && count < CLC_LENGTH(jobs);)
    if (try_storing(s, plan->visits[i].entry, plan->visits[i].step, stored, &jobs[count]))
      clc_claim_job(s, &jobs[count++]);

  for (size_t i = 0; i < count; i++) {
    if (count > 1) drop_needless_store(s, &jobs[i]);
    clc_finish_job(s, &jobs[i]);
  }
  clc_plan_arrange(plan);
}
