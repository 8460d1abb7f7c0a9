/* A finaliser inside an allocation may evaluate the same nodes, so this uses only what stays in a
 * node once it is stored. */
#include "array/eval/run.h"

#include "array/base/sizes.h"
#include "array/eval/launch.h"
#include "array/graph/node.h"
#include "array/host/place.h"

enum { MOST_FOLD_ARGS = 3, FEWEST_TICKETS = 4096 };

typedef struct {
  clc_engine *engine;
  const clc_schedule *schedule;
  const clc_entry *entries;
  clc_array **slots; /* stored arrays, which it holds */
  size_t temporary_bytes, most_temporary_bytes;
} runner;

/* Makes the slot's array if it has none. */
static clc_status allocate_slot(runner *self, unsigned slot) {
  if (self->slots[slot]) return CLC_OK;
  const clc_array *node = self->entries[slot].node;
  CLC_TRY(clc_array_create(self->engine, node->type, &node->shape, &self->slots[slot]));
  self->temporary_bytes += clc_array_bytes(node);
  self->most_temporary_bytes = clc_at_least(self->most_temporary_bytes, self->temporary_bytes);
  return CLC_OK;
}

/* Gives back a temporary whose last use was that dispatch. */
static void free_if_dead(runner *self, unsigned slot, size_t dispatch) {
  const clc_slot_plan *plan = &self->schedule->slots[slot];
  if (plan->last_use != dispatch || !plan->filled || plan->kept || !self->slots[slot]) return;
  self->temporary_bytes -= clc_at_most(clc_array_bytes(self->slots[slot]), self->temporary_bytes);
  clc_release(self->slots[slot]);
  self->slots[slot] = NULL;
}

static clc_layout layout_of(const runner *self, const clc_location *location) {
  clc_layout layout = location->layout;
  if (location->from_origin) layout.offset += self->entries[location->slot].origin;
  return layout;
}

/* Generated code */

static void write_late_values(const runner *self, const clc_dispatch *dispatch, bool in_bytecode,
                              char *bytes) {
  for (size_t i = 0; i < dispatch->generated->code.late_value_count; i++) {
    const clc_late_value *late = &dispatch->arguments->late_values[i];
    if (late->in_bytecode != in_bytecode) continue;
    const clc_entry *entry = &self->entries[late->slot];
    clc_number number =
        late->is_origin ? (clc_number){late->offset + entry->origin} : entry->node->number;
    clc_number_store(late->type, number, bytes + late->at);
  }
}

static size_t count_args(const clc_code *code) {
  return code->pointer_count + code->scalar_bytes / CLC_PACK_BYTES + code->checks;
}

/* The arguments point into `scalars`. */
static clc_status write_args(runner *self, const clc_dispatch *dispatch, char *scalars,
                             clc_arg *args) {
  const clc_code *code = &dispatch->generated->code;
  for (size_t i = 0; i < code->pointer_count; i++) {
    const clc_pointer *pointer = &dispatch->arguments->pointers[i];
    CLC_TRY(allocate_slot(self, pointer->slot));
    *args++ = (clc_arg){.array = self->slots[pointer->slot], .written = pointer->written};
  }
  memcpy(scalars, dispatch->arguments->scalars, code->scalar_bytes);
  write_late_values(self, dispatch, false, scalars);
  for (size_t at = 0; at < code->scalar_bytes; at += CLC_PACK_BYTES)
    *args++ = (clc_arg){.size = CLC_PACK_BYTES, .bytes = scalars + at};
  if (code->checks) *args = (clc_arg){.is_faults = true};
  return CLC_OK;
}

static clc_status have_tickets(clc_engine *engine, size_t count) {
  if (engine->tickets && engine->tickets->count >= count) return CLC_OK;
  CLC_AUTO clc_buffer *tickets = NULL;
  clc_order order;
  CLC_TRY(clc_buffer_uncounted(engine->context, clc_scalar_type(CLC_UINT),
                               clc_at_least(count, FEWEST_TICKETS), &tickets));
  CLC_TRY(clc_engine_order(engine, NULL, &order));
  CLC_TRY(clc_buffer_fill(&order, tickets, 0, tickets->count, &(cl_uint){0}));
  clc_release(engine->tickets);
  engine->tickets = clc_retain(tickets);
  return CLC_OK;
}

static clc_status launch_fold(clc_engine *engine, const clc_dispatch *dispatch, clc_arg *args,
                              size_t count) {
  const clc_arguments *fold = dispatch->arguments;
  CLC_AUTO clc_array *partials = NULL;
  clc_shape shape = clc_shape_1d(fold->partial_bytes);
  bool takes_tickets = fold->finishing_groups && engine->ptx;
  if (fold->finishing_groups) CLC_TRY(clc_array_create(engine, CLC_UCHAR, &shape, &partials));
  if (takes_tickets) CLC_TRY(have_tickets(engine, fold->finishing_groups));
  args[count++] = CLC_WRITES(partials);
  args[count++] = (clc_arg){.buffer = takes_tickets ? engine->tickets : NULL};
  args[count++] = CLC_INT_ARG(0);
  if (takes_tickets)
    return clc_launch_with_tickets(engine, dispatch->kernels, fold->groups, fold->finishing_groups,
                                   args, count);
  CLC_TRY(clc_launch(engine, dispatch->kernels, NULL, fold->groups, args, count));
  args[count - 1] = CLC_INT_ARG(1);
  return clc_launch(engine, dispatch->kernels, NULL, fold->finishing_groups, args, count);
}

static clc_status upload_bytecode(const runner *self, const clc_dispatch *dispatch,
                                  clc_array **out) {
  const clc_code *code = &dispatch->generated->code;
  clc_shape shape = clc_shape_1d(code->bytecode.size);
  CLC_TRY(clc_array_create_on_host(self->engine, CLC_UCHAR, &shape, out));
  memcpy((*out)->host->data, code->bytecode.data, code->bytecode.size);
  write_late_values(self, dispatch, true, (*out)->host->data);
  return clc_array_have_buffer(*out);
}

static clc_status run_kernel(runner *self, const clc_dispatch *dispatch) {
  const clc_code *code = &dispatch->generated->code;
  size_t count = count_args(code);
  clc_arg args[count + MOST_FOLD_ARGS];
  char scalars[code->scalar_bytes];
  CLC_TRY(write_args(self, dispatch, scalars, args));
  dispatch->kernels->may_loop = code->may_loop;
  if (code->accumulators) return launch_fold(self->engine, dispatch, args, count);
  CLC_AUTO clc_array *bytecode = NULL;
  if (code->bytecode.size) {
    CLC_TRY(upload_bytecode(self, dispatch, &bytecode));
    args[count++] = CLC_READS(bytecode);
  }
  return clc_launch(self->engine, dispatch->kernels, NULL, dispatch->arguments->groups, args,
                    count);
}

/* The other dispatches */

static clc_status run_with_epilogue(runner *self, const clc_dispatch *dispatch, clc_call call) {
  const clc_code *code = &dispatch->generated->code;
  clc_arg args[count_args(code)];
  char scalars[code->scalar_bytes];
  CLC_TRY(write_args(self, dispatch, scalars, args));
  call.epilogue = &(clc_epilogue){code->source.data, !code->is_plain, args, count_args(code),
                                  (clc_kernels **)&dispatch->kernels};
  return self->entries[dispatch->entry].node->operation->launch(&call);
}

/* An update begins with the elements of its first input: in the same storage if nothing else can
 * see that, and else in a copy. The node, the subgraph and the slot each hold a stored input. */
static clc_status begin_update(runner *self, const clc_dispatch *dispatch) {
  unsigned slot = dispatch->inputs->location.slot;
  const clc_slot_plan *plan = &self->schedule->slots[slot];
  clc_array *old = self->slots[slot], **updated = &self->slots[dispatch->entry];
  if (slot == dispatch->inputs->entry && self->entries[slot].consumers == 1 &&
      (plan->filled ? !plan->kept : old->object.refs == 3))
    return CLC_GIVE(updated, old);
  CLC_TRY(allocate_slot(self, dispatch->entry));
  return clc_copy_run(old, 0, *updated, 0, (*updated)->count);
}

/* `results` are the nodes that are still wanted, from the second on. */
static clc_status launch_into(runner *self, const clc_dispatch *dispatch, clc_call call,
                              clc_array *const *results, unsigned count) {
  clc_array *node = self->entries[dispatch->entry].node;
  CLC_TRY(node->operation->updates ? begin_update(self, dispatch)
                                   : allocate_slot(self, dispatch->entry));
  call.outputs[0] = clc_retain(self->slots[dispatch->entry]);
  for (unsigned i = 1; i < count; i++)
    if (results[i])
      CLC_TRY(
          clc_array_create(self->engine, results[i]->type, &results[i]->shape, &call.outputs[i]));
  CLC_TRY(node->operation->launch(&call));
  /* At once, since a later failure must not leave it to be run again. */
  if (clc_node_runs_once(node)) clc_node_become(node, call.outputs[0]);
  for (unsigned i = 1; i < count; i++)
    if (results[i]) clc_node_become(results[i], call.outputs[i]);
  return CLC_OK;
}

static clc_status run_primitive(runner *self, const clc_dispatch *dispatch) {
  clc_array *node = self->entries[dispatch->entry].node;
  CLC_AUTO void *prepared = clc_retain(node->prepared);
  clc_input inputs[dispatch->input_count + 1];
  for (size_t i = 0; i < dispatch->input_count; i++) {
    const clc_array *input = self->entries[dispatch->inputs[i].entry].node;
    const clc_location *location = &dispatch->inputs[i].location;
    inputs[i] = (clc_input){self->slots[location->slot], input->shape, input->count,
                            layout_of(self, location)};
  }
  unsigned count = 1 + node->operation->more_results;
  clc_array *results[count], *outputs[count];
  clc_call call = {self->engine, node->attributes,      prepared, node->type,
                   inputs,       dispatch->input_count, outputs};
  if (dispatch->generated) return run_with_epilogue(self, dispatch, call);

  for (unsigned i = 0; i < count; i++)
    results[i] = outputs[i] = NULL;
  CLC_EACH (clc_array, result, &node->results, use_link)
    results[result->result] = clc_retain(result);
  clc_status status =
      node->form == CLC_STORED ? CLC_OK : launch_into(self, dispatch, call, results, count);
  for (unsigned i = 0; i < count; i++) {
    clc_release(results[i]);
    clc_release(outputs[i]);
  }
  for (size_t i = 0; !status && i < dispatch->computed_count; i++) {
    unsigned entry = dispatch->computed[i];
    if (!self->slots[entry]) self->slots[entry] = clc_retain(self->entries[entry].node);
  }
  return status;
}

static clc_status run_command(runner *self, const clc_dispatch *dispatch) {
  const clc_array *node = self->entries[dispatch->entry].node;
  CLC_TRY(allocate_slot(self, dispatch->target.slot));
  clc_array *target = self->slots[dispatch->target.slot];
  size_t at = (size_t)layout_of(self, &dispatch->target).offset;
  if (dispatch->kind == CLC_FILL_DISPATCH)
    return clc_fill_run(target, at, node->count, node->number);
  const clc_location *source = &dispatch->inputs->location;
  return clc_copy_run(self->slots[source->slot], (size_t)layout_of(self, source).offset, target, at,
                      node->count);
}

/* A profile labels each command with the runtime's `origin`. This sets that to the script's lines
 * that made the dispatch's nodes, or to the calling line if they were made before the profile
 * began. */
static void name_lines(const runner *self, const clc_dispatch *dispatch, const char *calling) {
  char *lines = self->engine->object.runtime->origin, *end = lines;
  size_t room = sizeof self->engine->object.runtime->origin;
  *lines = '\0';
  for (size_t i = 0; i < dispatch->computed_count; i++) {
    const char *line = self->entries[dispatch->computed[i]].node->object.origin;
    if (line && !strstr(lines, line) && (size_t)(end - lines) + strlen(line) + 1 < room)
      end = clc_put_string(clc_put_string(end, line), "\n");
  }
  if (!*lines) clc_put_string(lines, calling);
}

static clc_status run_dispatches(runner *self) {
  clc_runtime *runtime = self->engine->object.runtime;
  char calling[sizeof runtime->origin];
  for (size_t i = 0; i < self->schedule->dispatch_count; i++) {
    const clc_dispatch *dispatch = &self->schedule->dispatches[i];
    bool profiled = runtime->profile;
    if (profiled) name_lines(self, dispatch, memcpy(calling, runtime->origin, sizeof calling));
    clc_status status = (dispatch->kind == CLC_KERNEL_DISPATCH      ? run_kernel
                         : dispatch->kind == CLC_PRIMITIVE_DISPATCH ? run_primitive
                                                                    : run_command)(self, dispatch);
    if (profiled) memcpy(runtime->origin, calling, sizeof calling);
    CLC_TRY(status);
    for (size_t k = 0; dispatch->generated && k < dispatch->generated->code.pointer_count; k++)
      free_if_dead(self, dispatch->arguments->pointers[k].slot, i);
    for (size_t k = 0; k < dispatch->input_count; k++)
      free_if_dead(self, dispatch->inputs[k].location.slot, i);
  }
  return CLC_OK;
}

clc_status clc_schedule_run(const clc_schedule *schedule, const clc_subgraph *graph) {
  bool is_large = graph->count > CLC_FEW_ENTRIES;
  CLC_AUTO_FREE clc_array **many = is_large ? calloc(graph->count, sizeof(clc_array *)) : NULL;
  clc_array *few[CLC_FEW_ENTRIES], **slots = is_large ? many : few;
  if (!slots) return CLC_FAIL_MEMORY();
  const clc_entry *entries = graph->entries;
  for (unsigned i = 0; i < graph->count; i++)
    slots[i] = entries[i].node->form == CLC_STORED ? clc_retain(entries[i].node) : NULL;
  runner self = {entries[0].node->engine, schedule, entries, slots, 0, 0};
  clc_status status = CLC_OK;
  for (unsigned i = 0; i < graph->count && !status; i++)
    if (slots[i] && !slots[i]->buffer) status = clc_array_have_buffer(slots[i]);
  if (!status) status = run_dispatches(&self);
  if (schedule->dispatch_count > 1)
    self.engine->object.runtime->working_set = self.most_temporary_bytes;

  for (unsigned i = 0; i < graph->count; i++) {
    if (!status && schedule->slots[i].kept && !clc_is_lazy_on(entries[i].node, CLC_ON_HOST))
      clc_node_become(entries[i].node, slots[i]);
    clc_record_of(entries[i].node)->was_computed |= !status;
    self.engine->newest_evaluated =
        clc_at_least(self.engine->newest_evaluated, clc_record_of(entries[i].node)->age);
    clc_release(slots[i]);
  }
  return status;
}
