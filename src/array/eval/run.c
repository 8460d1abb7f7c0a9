/* Running a schedule. A finaliser inside an allocation may evaluate the same nodes, so this uses
 * only what stays in a node once it is stored. */
#include "array/eval/schedule.h"

#include "array/eval/launch.h"
#include "array/graph/node.h"
#include "array/base/sizes.h"
#include "core/runtime/runtime.h"

#include <string.h>

enum { MOST_FOLD_ARGS = 3, FEWEST_TICKETS = 4096 };

typedef struct {
  clc_engine *engine;
  const clc_schedule *schedule;
  const clc_entry *entries;
  clc_array **slots; /* stored arrays, which it holds */
  size_t temporary_bytes, most_temporary_bytes;
} runner;

/* Makes the slot's array if it has none. */
static clc_status fill_slot(runner *self, unsigned slot) {
  if (self->slots[slot]) return CLC_OK;
  const clc_array *node = self->entries[slot].node;
  CLC_TRY(clc_array_create(self->engine, node->type, &node->shape, &self->slots[slot]));
  self->temporary_bytes += clc_array_bytes(node);
  self->most_temporary_bytes = clc_at_least(self->most_temporary_bytes, self->temporary_bytes);
  return CLC_OK;
}

static void end_slot(runner *self, unsigned slot, size_t task) {
  const clc_slot_plan *plan = &self->schedule->slots[slot];
  if (plan->last_task != task || !plan->filled || plan->kept || !self->slots[slot]) return;
  self->temporary_bytes -= clc_at_most(clc_array_bytes(self->slots[slot]), self->temporary_bytes);
  clc_release(self->slots[slot]);
  self->slots[slot] = NULL;
}

static clc_layout layout_of(const runner *self, const clc_destination *place) {
  clc_layout layout = place->layout;
  if (place->from_origin) layout.offset += self->entries[place->slot].origin;
  return layout;
}

/* Generated code */

static void fill_blanks(const runner *self, const clc_code *code, bool in_program, char *bytes) {
  for (const clc_blank *blank = code->blanks; blank < code->blanks + code->blank_count; blank++) {
    if (blank->in_program != in_program) continue;
    const clc_entry *entry = &self->entries[blank->slot];
    clc_number number =
        blank->is_origin ? (clc_number){blank->value + entry->origin} : entry->node->number;
    clc_number_store(blank->type, number, bytes + blank->at);
  }
}

static size_t count_args(const clc_code *code) {
  return code->pointer_count + code->words.size / CLC_PACK_BYTES;
}

/* The arguments point into `words`. */
static clc_status write_args(runner *self, const clc_code *code, char *words, clc_arg *args) {
  for (const clc_pointer *pointer = code->pointers; pointer < code->pointers + code->pointer_count;
       pointer++) {
    CLC_TRY(fill_slot(self, pointer->slot));
    *args++ = (clc_arg){.array = self->slots[pointer->slot], .written = pointer->written};
  }
  memcpy(words, code->words.data, code->words.size);
  fill_blanks(self, code, false, words);
  for (size_t at = 0; at < code->words.size; at += CLC_PACK_BYTES)
    *args++ = (clc_arg){.size = CLC_PACK_BYTES, .bytes = words + at};
  return CLC_OK;
}

static clc_status have_tickets(clc_engine *engine, size_t count) {
  if (engine->tickets && engine->tickets->count >= count) return CLC_OK;
  CLC_AUTO clc_buffer *tickets = NULL;
  clc_order order;
  CLC_TRY(clc_buffer_uncounted(engine->context, clc_at_least(count, FEWEST_TICKETS), &tickets));
  CLC_TRY(clc_engine_order(engine, NULL, &order));
  CLC_TRY(clc_buffer_fill(&order, tickets, 0, tickets->count, &(cl_uint){0}));
  clc_release(engine->tickets);
  engine->tickets = clc_retain(tickets);
  return CLC_OK;
}

static clc_status launch_fold(clc_engine *engine, const clc_task *task, clc_arg *args,
                              size_t count) {
  const clc_code *code = &task->code;
  CLC_AUTO clc_array *partials = NULL;
  clc_shape shape = clc_shape_1d(code->partial_bytes);
  bool takes_tickets = code->finishing_groups && engine->ptx;
  if (code->finishing_groups) CLC_TRY(clc_array_create(engine, CLC_UCHAR, &shape, &partials));
  if (takes_tickets) CLC_TRY(have_tickets(engine, code->finishing_groups));
  args[count++] = CLC_WRITES(partials);
  args[count++] = (clc_arg){.buffer = takes_tickets ? engine->tickets : NULL};
  args[count++] = CLC_INT_ARG(0);
  if (takes_tickets)
    return clc_launch_with_tickets(engine, task->kernels, code->groups, code->finishing_groups,
                                   args, count);
  CLC_TRY(clc_launch(engine, task->kernels, NULL, code->groups, args, count));
  args[count - 1] = CLC_INT_ARG(1);
  return clc_launch(engine, task->kernels, NULL, code->finishing_groups, args, count);
}

static clc_status upload_program(const runner *self, const clc_code *code, clc_array **out) {
  CLC_AUTO clc_host *host = NULL;
  clc_shape shape = clc_shape_1d(code->program.size);
  CLC_TRY(clc_host_staging(self->engine->context, clc_scalar_type(CLC_UCHAR), code->program.size,
                           &host));
  memcpy(host->data, code->program.data, code->program.size);
  fill_blanks(self, code, true, host->data);
  return clc_array_upload(self->engine, CLC_UCHAR, &shape, host, out);
}

static clc_status run_kernel(runner *self, const clc_task *task) {
  const clc_code *code = &task->code;
  size_t count = count_args(code);
  clc_arg args[count + MOST_FOLD_ARGS];
  char words[code->words.size];
  CLC_TRY(write_args(self, code, words, args));
  if (code->folds) return launch_fold(self->engine, task, args, count);
  CLC_AUTO clc_array *program = NULL;
  if (code->program.size) {
    CLC_TRY(upload_program(self, code, &program));
    args[count++] = CLC_READS(program);
  }
  return clc_launch(self->engine, task->kernels, NULL, code->groups, args, count);
}

/* The other tasks */

static clc_status run_fused(runner *self, const clc_task *task, clc_call call) {
  const clc_code *code = &task->code;
  clc_arg args[count_args(code)];
  char words[code->words.size];
  CLC_TRY(write_args(self, code, words, args));
  call.finish = &(clc_finish){code->source.data, !code->is_plain, args, count_args(code),
                              (clc_kernels **)&task->kernels};
  return self->entries[task->entry].node->primitive->launch(&call);
}

static clc_status run_primitive(runner *self, const clc_task *task) {
  clc_array *node = self->entries[task->entry].node;
  clc_call call = {self->engine, node->parameters, node->snippet, node->type};
  for (unsigned i = 0; i < task->input_count; i++) {
    const clc_array *input = self->entries[task->inputs[i].entry].node;
    const clc_destination *place = &task->inputs[i].place;
    call.inputs[i] =
        (clc_input){self->slots[place->slot], input->shape, input->count, layout_of(self, place)};
  }
  if (task->code.source.size) return run_fused(self, task, call);

  CLC_AUTO clc_array *second =
      clc_retain(task->second < 0 ? node->second : self->entries[task->second].node);
  CLC_AUTO clc_array *second_result = NULL;
  CLC_TRY(fill_slot(self, task->entry));
  if (second) CLC_TRY(clc_array_create(self->engine, second->type, &second->shape, &second_result));
  call.outputs[0] = self->slots[task->entry];
  call.outputs[1] = second_result;
  CLC_TRY(node->primitive->launch(&call));
  if (second) clc_node_become(second, second_result);
  if (task->second >= 0) self->slots[task->second] = clc_retain(second_result);
  return CLC_OK;
}

static clc_status run_command(runner *self, const clc_task *task) {
  const clc_array *node = self->entries[task->entry].node;
  const clc_destination *source = &task->inputs[0].place;
  CLC_TRY(fill_slot(self, task->target.slot));
  clc_array *target = self->slots[task->target.slot];
  size_t at = (size_t)layout_of(self, &task->target).offset;
  if (task->kind == CLC_TASK_FILL) return clc_fill_run(target, at, node->count, node->number);
  return clc_copy_run(self->slots[source->slot], (size_t)layout_of(self, source).offset, target, at,
                      node->count);
}

/* The events of a profile take the runtime's origin. It comes to have the lines that made the
 * task's nodes, or stays the calling line if those were made before the profile began. */
static void name_lines(const runner *self, const clc_task *task, const char *calling) {
  char *lines = self->engine->object.runtime->origin, *end = lines;
  size_t room = sizeof self->engine->object.runtime->origin;
  *lines = '\0';
  for (size_t i = 0; i < task->computed_count; i++) {
    const char *line = self->entries[task->computed[i]].node->object.origin;
    if (line && !strstr(lines, line) && (size_t)(end - lines) + strlen(line) + 1 < room)
      end = clc_put_string(clc_put_string(end, line), "\n");
  }
  if (!*lines) clc_put_string(lines, calling);
}

static clc_status run_tasks(runner *self) {
  clc_runtime *runtime = self->engine->object.runtime;
  char calling[sizeof runtime->origin];
  for (size_t i = 0; i < self->schedule->task_count; i++) {
    const clc_task *task = &self->schedule->tasks[i];
    bool profiled = runtime->profile;
    if (profiled) name_lines(self, task, memcpy(calling, runtime->origin, sizeof calling));
    clc_status status = (task->kind == CLC_TASK_KERNEL      ? run_kernel
                         : task->kind == CLC_TASK_PRIMITIVE ? run_primitive
                                                            : run_command)(self, task);
    if (profiled) memcpy(runtime->origin, calling, sizeof calling);
    CLC_TRY(status);
    for (size_t k = 0; k < task->code.pointer_count; k++)
      end_slot(self, task->code.pointers[k].slot, i);
    for (unsigned k = 0; k < task->input_count; k++)
      end_slot(self, task->inputs[k].place.slot, i);
  }
  return CLC_OK;
}

clc_status clc_schedule_run(const clc_schedule *schedule, const clc_survey *survey) {
  bool is_large = survey->count > CLC_FEW_ENTRIES;
  CLC_AUTO_FREE clc_array **many = is_large ? calloc(survey->count, sizeof(clc_array *)) : NULL;
  clc_array *few[CLC_FEW_ENTRIES], **slots = is_large ? many : few;
  if (!slots) return CLC_FAIL_MEMORY();
  const clc_entry *entries = survey->entries;
  for (unsigned i = 0; i < survey->count; i++)
    slots[i] = entries[i].node->form == CLC_STORED ? clc_retain(entries[i].node) : NULL;
  runner self = {entries[0].node->engine, schedule, entries, slots, 0, 0};
  clc_status status = run_tasks(&self);
  if (schedule->task_count > 1)
    self.engine->object.runtime->working_set = self.most_temporary_bytes;

  for (unsigned i = 0; i < survey->count; i++) {
    if (!status && schedule->slots[i].kept) clc_node_become(entries[i].node, slots[i]);
    entries[i].node->was_computed |= !status;
    self.engine->newest_evaluated =
        clc_at_least(self.engine->newest_evaluated, entries[i].node->age);
    clc_release(slots[i]);
  }
  return status;
}
