#include "array/eval/schedule.h"

#include "array/base/sizes.h"
#include "array/base/thresholds.h"
#include "array/eval/fuse.h"
#include "array/eval/materialise.h"
#include "array/graph/node.h"

static void destroy_schedule(void *object) {
  clc_schedule *schedule = object;
  for (clc_dispatch *dispatch = schedule->dispatches;
       dispatch < schedule->dispatches + schedule->dispatch_count; dispatch++) {
    clc_release(dispatch->generated);
    clc_release(dispatch->kernels);
    free(dispatch->arguments);
    free(dispatch->inputs);
    free(dispatch->computed);
  }
  free(schedule->dispatches);
  free(schedule->slots);
}

static const clc_class schedule_class = {CLC_INTERNAL, sizeof(clc_schedule), 0, destroy_schedule,
                                         NULL};

typedef struct {
  clc_scheduler s;
  clc_schedule *schedule;
  const clc_subgraph *graph;
  double most_interpreted;
} maker;

static void note_use(clc_schedule *schedule, unsigned slot, bool fills) {
  schedule->slots[slot].last_use = schedule->dispatch_count - 1;
  schedule->slots[slot].filled |= fills;
}

static clc_status note_computed(clc_dispatch *dispatch, unsigned entry) {
  unsigned *added = CLC_APPEND(dispatch->computed, dispatch->computed_count);
  if (added) *added = entry;
  return added ? CLC_OK : CLC_NO_MEMORY;
}

static clc_status add_input(maker *self, clc_dispatch *dispatch, const clc_array *node) {
  clc_operand *input = CLC_APPEND(dispatch->inputs, dispatch->input_count);
  if (!input) return CLC_NO_MEMORY;
  input->entry = clc_index_of(node);
  clc_locate(&self->s, node, &input->location);
  note_use(self->schedule, input->location.slot, false);
  return CLC_OK;
}

/* Completes the plan that has been begun with `first`, and generates its code. */
static clc_status generate(maker *self, clc_output *first, clc_dispatch *dispatch) {
  clc_plan *plan = self->s.plan;
  clc_fuse_rest(&self->s, first);
  clc_plan_simplify(plan);
  clc_plan_vectorise(plan);
  clc_plan_tile(plan);
  double work = (double)plan->entries[first->entry].node->count * plan->instr_count;
  bool interprets = self->s.decisions[first->entry].is_loop && work < self->most_interpreted &&
                    clc_plan_can_be_interpreted(plan);
  if (interprets) self->schedule->interpreted += work;
  CLC_TRY(clc_generated_get(plan, interprets, &dispatch->generated));
  dispatch->kernels = clc_retain(dispatch->generated->kernels);
  const clc_code *code = &dispatch->generated->code;
  CLC_TRY(clc_arguments_create(plan, code, &dispatch->arguments));
  const clc_pointer *pointers = dispatch->arguments->pointers;
  for (size_t i = 0; i < code->pointer_count; i++)
    note_use(self->schedule, pointers[i].slot, pointers[i].written);
  for (unsigned i = 0; i < plan->visit_count; i++) {
    unsigned entry = plan->visits[i].entry;
    CLC_TRY(note_computed(dispatch, entry));
    self->s.decisions[entry].stays_unrolled |= clc_node_depends_on_order(plan->entries[entry].node);
  }
  return CLC_OK;
}

/* Its later results are stored with it. This notes those that are in the subgraph. */
static clc_status add_results(maker *self, clc_dispatch *dispatch, const clc_array *node) {
  CLC_EACH (clc_array, result, &node->results, use_link) {
    unsigned entry = clc_index_of(result);
    if (entry >= self->graph->count || self->s.entries[entry].node != result) continue;
    self->s.decisions[entry].done = true;
    note_use(self->schedule, entry, true);
    CLC_TRY(note_computed(dispatch, entry));
  }
  return CLC_OK;
}

/* For a kernel, the plan has been begun. */
static clc_status add_dispatch(maker *self, clc_dispatch_kind kind, clc_output *output) {
  clc_scheduler *s = &self->s;
  const clc_array *node = s->entries[output->entry].node;
  clc_dispatch *dispatch = CLC_APPEND(self->schedule->dispatches, self->schedule->dispatch_count);
  if (!dispatch) return CLC_NO_MEMORY;
  *dispatch = (clc_dispatch){kind, output->entry, output->target};
  CLC_TRY(note_computed(dispatch, output->entry));
  if (kind == CLC_KERNEL_DISPATCH) return generate(self, output, dispatch);
  if (kind == CLC_COPY_DISPATCH) CLC_TRY(add_input(self, dispatch, node));
  if (kind == CLC_PRIMITIVE_DISPATCH) {
    unsigned needs = 0;
    for (unsigned i = 0; i < node->input_count; i++)
      CLC_TRY(add_input(self, dispatch, node->inputs[i]));
    if (node->operation->has_epilogue && node->operation->has_epilogue(node) &&
        clc_fuse_first(s, output, &needs))
      return generate(self, output, dispatch);
    CLC_TRY(add_results(self, dispatch, node));
  }
  note_use(self->schedule, output->target.slot, true);
  clc_take_output(s, output);
  clc_finish_output(s, output);
  return CLC_OK;
}

/* A kernel may turn out to need some node in memory after all. This calls itself for that node, and
 * so no deeper than the graph is. */
static clc_status schedule_output(maker *self, clc_output *output) {
  clc_scheduler *s = &self->s;
  CLC_TRY(clc_storage_check_size(s->plan->engine->context,
                                 clc_array_bytes(s->entries[output->target.slot].node)));
  for (unsigned needs = 0; !output->is_taken;) {
    clc_dispatch_kind kind = clc_dispatch_for(s, output);
    if (kind != CLC_KERNEL_DISPATCH || clc_fuse_first(s, output, &needs))
      return add_dispatch(self, kind, output);
    clc_output first = clc_own_output(s, needs);
    s->decisions[needs].materialised = true;
    CLC_TRY(schedule_output(self, &first));
  }
  return CLC_OK;
}

/* A temporary that the script may still hold is worth keeping, but it then stays until the
 * collector finds it. So beyond those that are sure to be wanted, only a budget of bytes is kept.
 */
static void choose_kept(const maker *self, clc_purpose purpose) {
  const clc_entry *entries = self->s.entries;
  size_t largest = 0;
  for (unsigned i = 0; i < self->graph->count; i++)
    if (self->schedule->slots[i].filled)
      largest = clc_at_least(largest, clc_array_bytes(entries[i].node));
  size_t budget = purpose == CLC_FOR_SCRIPT ? largest + CLC_SPARE_KEPT_BYTES : 0;
  for (unsigned i = self->graph->count; i--;) {
    const clc_array *node = entries[i].node;
    clc_slot_plan *slot = &self->schedule->slots[i];
    bool is_source = node->form == CLC_PRIMITIVE && !node->input_count && purpose == CLC_FOR_SCRIPT;
    bool comes_again = purpose != CLC_FOR_MEMORY && (clc_entry_is_used_outside(&entries[i]) ||
                                                     clc_record_of(node)->was_computed);
    slot->kept = slot->filled && (entries[i].is_root || clc_must_keep(&self->s, i) ||
                                  clc_node_runs_once(node) || is_source || comes_again);
    if (slot->kept || !slot->filled || node->form <= CLC_POSITION || clc_array_bytes(node) > budget)
      continue;
    slot->kept = true;
    budget -= clc_array_bytes(node);
  }
}

static clc_status make(maker *self, const clc_goal *goal) {
  clc_scheduler *s = &self->s;
  clc_subgraph_measure(self->graph, 0);
  CLC_TRY(clc_materialise(self->graph, s->decisions));
  CLC_TRY(clc_list_outputs(s, self->graph->count, goal->value, goal->place));
  for (; s->next_output < s->output_count; s->next_output++)
    CLC_TRY(schedule_output(self, &s->outputs[s->next_output]));
  choose_kept(self, goal->purpose);
  return CLC_OK;
}

clc_status clc_schedule_create(const clc_subgraph *graph, const clc_goal *goal,
                               double most_interpreted, clc_schedule **out) {
  clc_engine *engine = graph->entries[0].node->engine;
  CLC_AUTO clc_schedule *schedule = clc_new(engine->object.runtime, &schedule_class);
  CLC_AUTO_FREE clc_decision *decisions = calloc(graph->count, sizeof *decisions);
  CLC_AUTO_FREE unsigned *counts = calloc(graph->count, 2 * sizeof *counts);
  CLC_AUTO_FREE clc_plan *plan = malloc(sizeof *plan);
  if (schedule) schedule->slots = calloc(graph->count, sizeof *schedule->slots);
  if (!schedule || !schedule->slots || !decisions || !counts || !plan) return CLC_FAIL_MEMORY();
  memset(plan, 0, offsetof(clc_plan, instrs));
  plan->engine = engine;
  plan->entries = graph->entries;
  plan->decisions = decisions;

  maker self = {{graph->entries, decisions, counts, counts + graph->count, .plan = plan},
                schedule,
                graph,
                most_interpreted};
  clc_status status = make(&self, goal);
  free(self.s.outputs);
  if (!status) *out = clc_retain(schedule);
  return status;
}
