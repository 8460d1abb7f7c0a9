#include "core/runtime/issue.h"

#include "core/runtime/host_access.h"
#include "core/runtime/pressure.h"

/* Fills with as few patterns as the size needs, and writes what is left over. */
static clc_status enqueue_zeros(const clc_command *command, const clc_slot *slot) {
  static const char zeros[CLC_LARGEST_PATTERN];
  const clc_storage *storage = command->objects[0];
  size_t pattern = 16;
  while (storage->nbytes % pattern)
    pattern /= 2;
  while (storage->nbytes / pattern > CLC_MOST_PATTERNS && pattern < sizeof zeros)
    pattern *= 2;
  size_t rest = storage->nbytes % pattern;
  size_t bulk = storage->nbytes - rest;

  cl_event filled = NULL;
  cl_int code = clEnqueueFillBuffer(slot->queue, storage->handle, zeros, pattern, 0, bulk,
                                    slot->count, slot->list, rest ? &filled : slot->event);
  if (!code && rest) {
    code = clEnqueueWriteBuffer(slot->queue, storage->handle, CL_FALSE, bulk, rest, zeros, 1,
                                &filled, slot->event);
    clReleaseEvent(filled);
  }
  return CLC_CL(code, "cannot zero-fill the buffer");
}

static clc_status enqueue_shared(const clc_command *command, const clc_slot *slot) {
  const clc_storage *storage = command->objects[0];
  return CLC_CL(clEnqueueWriteBuffer(slot->queue, storage->handle, CL_FALSE, 0, storage->nbytes,
                                     storage->shared->data, CLC_WAITS(slot)),
                "cannot update the shared buffer");
}

clc_status clc_storage_prepare(clc_storage *storage, clc_queue *queue, clc_event **event) {
  clc_host *shared = storage->shared;
  bool stale = shared && shared->host_newer && !storage->in_place;
  if (!storage->needs_zero && !stale) return CLC_OK;
  /* Every queue will wait for this, so it must not get stuck behind a user event. */
  if (!queue || clc_queue_may_stall(queue))
    CLC_TRY(clc_context_setup_queue(storage->context, &queue));
  CLC_TRY(clc_command_issue(&(clc_order){.queue = queue, .event = event},
                            &(clc_command){.name = stale ? "write" : "zero",
                                           .enqueue = stale ? enqueue_shared : enqueue_zeros,
                                           CLC_OBJECTS(storage),
                                           .nbytes = storage->nbytes,
                                           .overwrites = storage,
                                           .may_be_mapped = true,
                                           .storage_barrier = true}));
  if (shared) shared->host_newer = false;
  return CLC_OK;
}

static clc_status check_mapping(clc_storage *storage) {
  clc_runtime *runtime = storage->object.runtime;
  /* The script may have dropped the mapping. */
  if (runtime->collect && !runtime->in_progress) runtime->collect(runtime->hook_data);
  if (!storage->mappings.count) return CLC_OK;
  return CLC_FAIL("the memory is mapped: release the host array that maps it first");
}

/* A storage of the command that is being issued. A list of them ends with a NULL storage. */
typedef struct {
  clc_storage *storage;
  clc_use *use; /* or NULL */
} operand;

/* Also lists the command's storage. */
static clc_status check_and_prepare(const clc_order *order, const clc_command *command,
                                    operand *out) {
  clc_context *context = order->queue->context;
  for (size_t i = 0; i < order->after_count; i++)
    CLC_TRY(clc_context_same(context, order->after[i]->context, "event in 'after'"));
  if (order->after_count && context->object.runtime->foreign.count)
    clc_progress(context->object.runtime); /* PoCL mishandles an event that has already failed */

  if (command->host && command->fills_host && command->host->read_only && command->host->data)
    return CLC_FAIL("the host array is mapped for reading only");
  if (command->host && command->host->shared_by && !command->storage_barrier)
    CLC_TRY(clc_host_refresh(command->host));

  for (size_t i = 0, count = command->object_count; i < count; i++) {
    clc_storage *storage = clc_storage_of(command->objects[i]);
    if (!storage) continue;
    out++->storage = storage;
    if (storage->context != context)
      return clc_context_same(context, storage->context,
                              clc_kind_names[((clc_object *)command->objects[i])->cls->kind]);
    if (storage->mappings.count && !command->may_be_mapped) CLC_TRY(check_mapping(storage));
    if ((storage->needs_zero && (storage != command->overwrites || order->after_count)) ||
        (storage->shared && !command->storage_barrier))
      CLC_TRY(clc_storage_prepare(storage, order->queue, NULL));
  }
  out->storage = NULL;
  return CLC_OK;
}

static clc_status depend(clc_dependencies *list, clc_event *event, bool inherits) {
  clc_dependency *item = CLC_TRY_ALLOC(CLC_APPEND(list->items, list->count));
  *item = (clc_dependency){clc_retain(event), inherits};
  return CLC_OK;
}

static clc_status depend_on_uses(clc_dependencies *list, const clc_order *order,
                                 const clc_storage *storage) {
  size_t end = order->safe ? storage->use_count : storage->barrier_end;
  for (size_t i = 0; i < end; i++) {
    const clc_use *use = &storage->uses[i];
    uint64_t number = order->safe ? use->number : use->barrier;
    if (!number || (use->queue == order->queue->id && !order->queue->out_of_order)) continue;
    clc_queue *other = clc_queue_find(storage->object.runtime, use->queue);
    if (!other || !clc_queue_pending(other, number)) continue;
    if (number == other->next_number) CLC_TRY(clc_command_fence(other));
    CLC_TRY(depend(list, clc_queue_event_at(other, number), false));
  }
  return CLC_OK;
}

/* Adds the events of `after`, and those of the commands on the same storage that it must follow.
 * Also finds where each storage will record the command, or makes room for that. */
static clc_status find_dependencies(clc_dependencies *list, const clc_order *order,
                                    const clc_command *command, operand *operands) {
  const clc_queue *queue = order->queue;
  for (size_t i = 0; i < order->after_count; i++)
    if (order->after[i]->state != CLC_COMPLETE) CLC_TRY(depend(list, order->after[i], true));
  if (command->ready && command->ready->state == CLC_PENDING)
    CLC_TRY(depend(list, command->ready, false));
  if (queue->barrier) CLC_TRY(depend(list, queue->barrier, false));
  for (operand *each = operands; each->storage; each++) {
    clc_storage *storage = each->storage;
    /* Most often only this queue has used it, and keeps the order by itself. */
    each->use = storage->uses;
    if (storage->use_count == 1 && each->use->queue == queue->id && !queue->out_of_order) continue;
    each->use = NULL;
    CLC_TRY(depend_on_uses(list, order, storage));
    CLC_TRY(clc_storage_reserve(storage));
  }
  return CLC_OK;
}

static void record_uses(const clc_order *order, const clc_command *command, const operand *operands,
                        uint64_t number) {
  for (const operand *each = operands; each->storage; each++) {
    clc_storage *storage = each->storage;
    clc_use *use = each->use;
    /* With `after` it might fail, and then it would wait for nothing. */
    if (!use && order->queue->out_of_order && order->safe && !order->after_count)
      clc_storage_supersede(storage);
    if (!use) use = clc_storage_use(storage, order->queue, number);
    use->number = number;
    if (command->storage_barrier || storage->needs_zero) clc_storage_make_barrier(storage, use);
    if (storage->shared) storage->shared->device_newer = true;
  }
}

static clc_status issue_once(const clc_order *order, const clc_command *command) {
  operand operands[command->object_count + 1];
  __attribute__((cleanup(clc_dependencies_clear))) clc_dependencies list = {0};
  uint64_t number = 0;
  CLC_TRY(check_and_prepare(order, command, operands));
  CLC_TRY(find_dependencies(&list, order, command, operands));
  CLC_TRY(clc_command_submit(order, command, &list, &number));
  record_uses(order, command, operands, number);
  return CLC_OK;
}

clc_status clc_command_issue(const clc_order *order, const clc_command *command) {
  clc_runtime *runtime = order->queue->object.runtime;
  clc_status status = CLC_RECLAIMING(runtime, issue_once(order, command));
  if (!order->queue->active) clc_queue_update_state(order->queue);
  if (!status && ++runtime->unpolled >= CLC_POLL_EVERY) clc_progress(runtime);
  return status;
}

clc_status clc_command_marker(const clc_order *order) {
  return clc_command_issue(order,
                           &(clc_command){.name = "marker", .after_all = !order->after_count});
}

clc_status clc_command_barrier(const clc_order *order) {
  return clc_command_issue(
      order,
      &(clc_command){.name = "barrier", .after_all = !order->after_count, .before_all = true});
}

clc_status clc_queue_tail(clc_queue *queue, clc_event **out) {
  if (!queue->busy && !queue->shared) return CLC_OK;
  if (!queue->out_of_order && !queue->shared && !queue->held.count) {
    CLC_TRY(clc_command_fence(queue));
    clc_event *last = CLC_OWNER(queue->in_flight.last, clc_event, link);
    if (last->state == CLC_PENDING) return CLC_GIVE(out, last);
  }
  CLC_TRY(clc_command_marker(&(clc_order){.queue = queue, .event = out}));
  (*out)->object.hidden = true;
  return CLC_OK;
}
