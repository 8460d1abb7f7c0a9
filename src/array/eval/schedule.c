#include "array/eval/scheduler.h"

#include "array/graph/node.h"
#include "array/base/sizes.h"
#include "core/base/vector.h"

static void destroy_schedule(void *object) {
  clc_schedule *schedule = object;
  for (clc_task *task = schedule->tasks; task < schedule->tasks + schedule->task_count; task++) {
    clc_code_free(&task->code);
    clc_release(task->kernels);
    free(task->computed);
  }
  free(schedule->tasks);
  free(schedule->slots);
}

static const clc_class schedule_class = {CLC_INTERNAL, sizeof(clc_schedule), 0, destroy_schedule,
                                         NULL};

typedef struct {
  clc_scheduler s;
  clc_schedule *schedule;
  const clc_survey *survey;
  double most_interpreted;
} maker;

/* Jobs */

clc_job clc_own_job(const clc_scheduler *s, unsigned entry) {
  const clc_array *node = s->entries[entry].node;
  return (clc_job){entry, false, false, {entry, clc_layout_dense(&node->shape), false}, node->age};
}

static void end_use(clc_scheduler *s, unsigned entry);

static void end_uses_by(clc_scheduler *s, const clc_array *node) {
  for (unsigned i = 0; i < node->input_count; i++)
    end_use(s, node->inputs[i]->place);
}

static void end_use(clc_scheduler *s, unsigned entry) {
  if (!--s->waiting[entry] && !s->fates[entry].stored) {
    end_uses_by(s, s->entries[entry].node);
    s->traits[entry].is_spent = true;
  }
}

void clc_claim_job(clc_scheduler *s, clc_job *job) {
  job->done = true;
  if (job->is_piece)
    end_use(s, job->entry);
  else if (!s->traits[job->entry].is_spent)
    end_uses_by(s, s->entries[job->entry].node);
}

void clc_finish_job(clc_scheduler *s, const clc_job *job) {
  if (!job->is_piece || !--s->pieces[job->target.slot]) s->fates[job->target.slot].done = true;
}

bool clc_must_keep(const clc_scheduler *s, unsigned entry) {
  const clc_array *node = s->entries[entry].node;
  return node->is_operand || (clc_node_depends_on_order(node) && !s->fates[entry].unrolled);
}

/* Where a node's elements are, if it is stored or a view of what is. */
static bool locate(const clc_scheduler *s, const clc_array *node, clc_destination *out) {
  *out = (clc_destination){node->place, clc_layout_dense(&node->shape), false};
  if (s->fates[node->place].done || node->form != CLC_VIEW) return s->fates[node->place].done;
  unsigned base = node->inputs[0]->place;
  *out = (clc_destination){base, node->layout, true};
  out->layout.offset -= s->entries[base].origin;
  return s->fates[base].done;
}

bool clc_job_is_command(const clc_scheduler *s, const clc_job *job, clc_task *task) {
  const clc_array *node = s->entries[job->entry].node;
  clc_destination source;
  bool copies = locate(s, node, &source) && clc_layout_is_dense(&source.layout, &node->shape);
  if ((!copies && node->form != CLC_CONSTANT) ||
      !clc_layout_is_dense(&job->target.layout, &node->shape))
    return false;
  if (task)
    *task =
        (clc_task){copies ? CLC_TASK_COPY : CLC_TASK_FILL, job->entry,
                   .inputs = {{job->entry, source}}, .input_count = copies, .target = job->target};
  return true;
}

static clc_status add_job(clc_scheduler *s, clc_job job) {
  clc_job *added = CLC_APPEND(s->jobs, s->job_count);
  if (!added) return CLC_NO_MEMORY;
  *added = job;
  s->pieces[job.target.slot] += job.is_piece;
  return CLC_OK;
}

static clc_status add_pieces(clc_scheduler *s, const clc_array *join) {
  clc_job piece = clc_own_job(s, join->place);
  piece.is_piece = true;
  for (unsigned i = 0; i < join->input_count; i++) {
    piece.entry = join->inputs[i]->place;
    CLC_TRY(add_job(s, piece));
    piece.target.layout.offset +=
        (int64_t)join->inputs[i]->shape.dims[join->axis] * piece.target.layout.strides[join->axis];
  }
  return CLC_OK;
}

static int in_script_order(const void *left, const void *right) {
  const clc_job *a = left, *b = right;
  if (a->age != b->age) return a->age < b->age ? -1 : 1;
  return (a->target.layout.offset > b->target.layout.offset) -
         (a->target.layout.offset < b->target.layout.offset);
}

/* In the script's own order, no more arrays are alive at once than if it ran line by line. */
static clc_status list_jobs(clc_scheduler *s, unsigned count, const clc_goal *goal) {
  for (unsigned i = 0; i < count; i++) {
    const clc_array *node = s->entries[i].node;
    s->waiting[i] = s->entries[i].consumers;
    if (!s->fates[i].stored || s->fates[i].done || node->form == CLC_SECOND) continue;
    CLC_TRY(s->traits[i].in_pieces ? add_pieces(s, node) : add_job(s, clc_own_job(s, i)));
  }
  if (s->job_count) qsort(s->jobs, s->job_count, sizeof *s->jobs, in_script_order);
  if (goal->value < 0) return CLC_OK;
  clc_job write = {.entry = (unsigned)goal->value, .is_piece = true};
  locate(s, s->entries[goal->place].node, &write.target);
  s->waiting[goal->value]++;
  return add_job(s, write);
}

/* Tasks */

static void note_use(clc_schedule *schedule, unsigned slot, bool fills) {
  schedule->slots[slot].last_task = schedule->task_count - 1;
  schedule->slots[slot].filled |= fills;
}

static clc_status note_computed(clc_task *task, unsigned entry) {
  unsigned *added = CLC_APPEND(task->computed, task->computed_count);
  if (added) *added = entry;
  return added ? CLC_OK : CLC_NO_MEMORY;
}

static clc_status add_task(maker *self, const clc_task *like, clc_task **out) {
  clc_schedule *schedule = self->schedule;
  clc_task *task = *out = CLC_APPEND(schedule->tasks, schedule->task_count);
  if (!task) return CLC_NO_MEMORY;
  *task = *like;
  for (unsigned i = 0; i < task->input_count; i++)
    note_use(schedule, task->inputs[i].place.slot, false);
  return note_computed(task, task->entry);
}

static clc_status generate(maker *self, clc_code_kind kind, clc_task *task) {
  const clc_plan *plan = self->s.plan;
  CLC_TRY(clc_code_generate(plan, kind, &task->code));
  for (size_t i = 0; i < task->code.pointer_count; i++)
    note_use(self->schedule, task->code.pointers[i].slot, task->code.pointers[i].written);
  for (unsigned i = 0; i < plan->visit_count; i++) {
    unsigned entry = plan->visits[i].entry;
    CLC_TRY(note_computed(task, entry));
    self->s.traits[entry].stays_unrolled |= clc_node_depends_on_order(plan->entries[entry].node);
  }
  return CLC_OK;
}

static clc_status add_kernel(maker *self, clc_job *job) {
  const clc_plan *plan = self->s.plan;
  clc_task *task = NULL;
  clc_fuse_rest(&self->s, job);
  double work = (double)self->s.entries[job->entry].node->count * plan->step_count;
  bool interprets = self->s.traits[job->entry].is_loop && work < self->most_interpreted &&
                    clc_plan_can_be_interpreted(plan);
  if (interprets) self->schedule->interpreted += work;
  CLC_TRY(add_task(self, &(clc_task){CLC_TASK_KERNEL, job->entry}, &task));
  CLC_TRY(generate(self, interprets ? CLC_AS_INTERPRETER : CLC_AS_KERNEL, task));
  clc_code *code = &task->code;
  CLC_TRY(
      clc_kernels_get(plan->engine,
                      &(clc_kernel_source){code->source.data, NULL, code->name, code->group_size,
                                           CLC_SMALLER_GROUPS, !code->is_plain},
                      &task->kernels));
  clc_text_free(&code->source);
  return CLC_OK;
}

static clc_status add_primitive(maker *self, clc_job *job) {
  clc_scheduler *s = &self->s;
  const clc_array *node = s->entries[job->entry].node, *second = node->second;
  bool has_second =
      second && second->place < self->survey->count && s->entries[second->place].node == second;
  clc_task like = {CLC_TASK_PRIMITIVE, job->entry, .input_count = node->input_count,
                   .target = job->target, .second = has_second ? (int)second->place : -1},
           *task = NULL;
  for (unsigned i = 0; i < node->input_count; i++) {
    like.inputs[i].entry = node->inputs[i]->place;
    locate(s, node->inputs[i], &like.inputs[i].place);
  }
  CLC_TRY(add_task(self, &like, &task));
  unsigned needs = 0;
  if (node->primitive->fuses && node->primitive->fuses(node) && clc_fuse_first(s, job, &needs)) {
    clc_fuse_rest(s, job);
    return generate(self, CLC_AS_FINISH, task);
  }
  note_use(self->schedule, job->entry, true);
  if (has_second) note_use(self->schedule, second->place, s->fates[second->place].done = true);
  clc_claim_job(s, job);
  clc_finish_job(s, job);
  return CLC_OK;
}

/* It calls itself for what is found to need storing, no deeper than the graph is. */
static clc_status do_job(maker *self, clc_job *job) {
  clc_scheduler *s = &self->s;
  CLC_TRY(clc_storage_check_size(s->plan->engine->context,
                                 clc_array_bytes(s->entries[job->target.slot].node)));
  if (!job->is_piece && s->entries[job->entry].node->form == CLC_PRIMITIVE)
    return add_primitive(self, job);
  for (unsigned needs = 0;;) {
    clc_task command, *task = NULL;
    if (clc_job_is_command(s, job, &command)) {
      CLC_TRY(add_task(self, &command, &task));
      note_use(self->schedule, job->target.slot, true);
      clc_claim_job(s, job);
      clc_finish_job(s, job);
      return CLC_OK;
    }
    if (clc_fuse_first(s, job, &needs)) return add_kernel(self, job);
    clc_job first = clc_own_job(s, needs);
    s->fates[needs].stored = true;
    CLC_TRY(do_job(self, &first));
    if (job->done) return CLC_OK;
  }
}

/* What a script may still hold is worth keeping, but it also stays until the collector finds it. */
static void choose_kept(const maker *self, const clc_goal *goal) {
  const clc_entry *entries = self->s.entries;
  size_t largest = 0;
  for (unsigned i = 0; i < self->survey->count; i++)
    if (self->schedule->slots[i].filled)
      largest = clc_at_least(largest, clc_array_bytes(entries[i].node));
  bool for_script = goal->purpose == CLC_FOR_SCRIPT;
  size_t budget = for_script ? largest + ((size_t)16 << 20) : 0;
  for (unsigned i = self->survey->count; i--;) {
    const clc_array *node = entries[i].node;
    clc_slot_plan *slot = &self->schedule->slots[i];
    bool has_twin = node->form == CLC_SECOND || (node->form == CLC_PRIMITIVE && node->op > 1);
    bool is_source = node->form == CLC_PRIMITIVE && !node->input_count && for_script;
    bool comes_again = goal->purpose != CLC_FOR_MEMORY &&
                       (clc_entry_is_used_outside(&entries[i]) || node->was_computed);
    slot->kept = slot->filled && (entries[i].is_root || clc_must_keep(&self->s, i) || has_twin ||
                                  is_source || comes_again);
    if (slot->kept || !slot->filled || node->form <= CLC_POSITION || clc_array_bytes(node) > budget)
      continue;
    slot->kept = true;
    budget -= clc_array_bytes(node);
  }
}

static clc_status make(maker *self, const clc_goal *goal) {
  clc_scheduler *s = &self->s;
  clc_survey_measure(self->survey, 0);
  CLC_TRY(clc_decide_fates(self->survey, s->fates, s->traits));
  CLC_TRY(list_jobs(s, self->survey->count, goal));
  while (s->next_job < s->job_count) {
    clc_job *job = &s->jobs[s->next_job];
    if (!job->done) CLC_TRY(do_job(self, job));
    s->next_job++;
  }
  choose_kept(self, goal);
  return CLC_OK;
}

clc_status clc_schedule_create(const clc_survey *survey, const clc_goal *goal,
                               double most_interpreted, clc_schedule **out) {
  clc_engine *engine = survey->entries[0].node->engine;
  CLC_AUTO clc_schedule *schedule = clc_new(engine->object.runtime, &schedule_class);
  CLC_AUTO_FREE clc_fate *fates = calloc(survey->count, sizeof *fates);
  CLC_AUTO_FREE clc_traits *traits = calloc(survey->count, sizeof *traits);
  CLC_AUTO_FREE unsigned *counts = calloc(survey->count, 2 * sizeof *counts);
  CLC_AUTO_FREE clc_plan *plan = malloc(sizeof *plan);
  if (schedule) schedule->slots = calloc(survey->count, sizeof *schedule->slots);
  if (!schedule || !schedule->slots || !fates || !traits || !counts || !plan)
    return CLC_FAIL_MEMORY();
  plan->engine = engine;
  plan->entries = survey->entries;
  plan->fates = fates;
  plan->visit_count = 0;

  maker self = {{survey->entries, fates, traits, counts, counts + survey->count, .plan = plan},
                schedule,
                survey,
                most_interpreted};
  clc_status status = make(&self, goal);
  free(self.s.jobs);
  if (!status) *out = clc_retain(schedule);
  return status;
}
