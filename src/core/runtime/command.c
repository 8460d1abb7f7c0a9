#include "core/runtime/command.h"

#include "core/base/process.h"
#include "core/base/text.h"
#include "core/runtime/dependency.h"
#include "core/runtime/mapping.h"
#include "core/runtime/profile.h"
#include "core/runtime/progress.h"
#include "core/runtime/sweep.h"

#include <string.h>

/* Commands between two polls that nobody asked for. */
enum { POLL_EVERY = 256 };

/* NVIDIA takes this much unpinned data behind a running kernel before its enqueue blocks. */
static const size_t most_staged = (size_t)4 << 20;

static clc_status enqueue_marker(const clc_command *command, const clc_slot *slot) {
  return CLC_CL(command->before_all ? clEnqueueBarrierWithWaitList(slot->queue, CLC_WAITS(slot))
                                    : clEnqueueMarkerWithWaitList(slot->queue, CLC_WAITS(slot)),
                "cannot enqueue a marker");
}

/* Sending */

static const clc_dependencies none;

static size_t staged_bytes(const clc_queue *queue, const clc_command *command) {
  bool staged = queue->context->quirks.stages_transfers && command->host && !command->host->pinned;
  return staged ? command->host->nbytes : 0;
}

static bool driver_has_room(const clc_queue *queue) {
  return queue->load + CLC_EVENT_LOAD <= clc_queue_capacity(queue) &&
         !clc_context_paused(queue->context);
}

static bool can_send(const clc_queue *queue, const clc_command *command,
                     const clc_dependencies *list) {
  size_t staged = staged_bytes(queue, command);
  bool must_start_now =
      staged && queue->staged + staged > most_staged && !queue->object.runtime->foreign.count;
  if (must_start_now && queue->active) return false;
  for (size_t i = 0; i < list->count; i++)
    if (clc_dependency_is_open(list->items[i]) && (must_start_now || !list->items[i].event->handle))
      return false;
  return true;
}

static clc_status call_driver(clc_queue *queue, const clc_command *command,
                              const clc_dependencies *list, cl_event *event) {
  clc_slot slot = {.event = event};
  CLC_AUTO_FREE cl_event *waits = list->count ? malloc(list->count * sizeof(cl_event)) : NULL;
  if (list->count && !waits) return CLC_FAIL_MEMORY();
  for (size_t i = 0; i < list->count; i++) {
    if (!clc_dependency_is_open(list->items[i])) continue;
    list->items[i].event->awaited = true;
    waits[slot.count++] = clc_event_end_handle(list->items[i].event);
    slot.list = waits;
  }
  if (queue->spoilt && !queue->active) clc_queue_renew(queue);
  bool profiled = queue->object.runtime->profile;
  if (profiled || queue->twin) CLC_TRY(clc_profile_route(queue, profiled));
  slot.queue = queue->target;
  clc_process_take_turn(queue->context->quirks.runs_in_flush);
  clc_status status = (command->enqueue ? command->enqueue : enqueue_marker)(command, &slot);
  clc_process_end_turn(queue->context->quirks.runs_in_flush);
  if (status && event) *event = NULL; /* Intel sets it even then */
  if (profiled && queue->shared) (void)clc_profile_route(queue, false);
  queue->unflushed = queue->object.runtime->stirred = true;
  return status;
}

static void take_off(clc_event *event, const clc_command *command) {
  clc_queue *queue = event->queue;
  event->load = CLC_EVENT_LOAD + queue->bare;
  event->staged = staged_bytes(queue, command);
  queue->load += CLC_EVENT_LOAD;
  queue->staged += event->staged;
  queue->bare = 0;
  clc_list_append(&queue->flight, &event->link);
  if (event->state != CLC_PENDING) return;
  if (queue->context->quirks.status_blocks && queue->context->on_cpu && command->enqueue &&
      clEnqueueMarkerWithWaitList(queue->target, 1, &event->handle, &event->follower))
    event->follower = NULL;
  event->guarded = command->may_compile;
  if (event->guarded) clc_process_guard(event->handle);
  if (queue->object.runtime->profile && command->enqueue) clc_profile_sent(event, command);
}

static clc_status new_event(clc_queue *queue, const char *name, bool wanted, clc_event **out) {
  CLC_TRY(clc_event_create(queue->object.runtime, queue->context, name, out));
  (*out)->queue = clc_retain(queue);
  (*out)->unobserved = (*out)->object.hidden = !wanted;
  return CLC_OK;
}

static void enlist(clc_event *event) {
  clc_queue_enlist(event->queue, clc_retain(event));
}

clc_status clc_command_fence(clc_queue *queue) {
  if (!queue->bare) return CLC_OK;
  static const clc_command fence = {.name = "launch"};
  CLC_AUTO clc_event *event = NULL;
  CLC_TRY(new_event(queue, fence.name, false, &event));
  CLC_TRY(call_driver(queue, &fence, &none, &event->handle));
  enlist(event);
  take_off(event, &fence);
  return CLC_OK;
}

/* Holding */

static clc_status copy_command(const clc_command *command, clc_command **out) {
  size_t objects_size = command->object_count * sizeof(void *);
  size_t data_at = (sizeof *command + objects_size + 15) & ~(size_t)15;
  clc_command *copy = malloc(data_at + command->data_size);
  if (!copy) return CLC_FAIL_MEMORY();
  *copy = *command;
  void **objects = (void **)(copy + 1);
  for (size_t i = 0; i < command->object_count; i++)
    objects[i] = command->borrows_memory && clc_storage_of(command->objects[i])
                     ? NULL
                     : clc_retain(command->objects[i]);
  copy->objects = objects;
  copy->data = (char *)copy + data_at;
  if (command->data_size) memcpy((char *)copy + data_at, command->data, command->data_size);
  *out = copy;
  return CLC_OK;
}

static void free_command(clc_command *command) {
  for (size_t i = 0; i < command->object_count; i++)
    clc_release(command->objects[i]);
  free(command);
}

static void attach_host(clc_event *event, const clc_command *command) {
  clc_host *host = event->host = clc_retain(command->host);
  if (!host) return;
  event->fills_host = command->fills_host;
  ++*(event->fills_host ? &host->writers : &host->readers);
  if (host->staging) event->object.runtime->doomed_bytes += host->nbytes;
  host->host_newer |= event->fills_host;
}

/* Ends the event, if it has not ended, and lets go of what only a pending command needs. */
static void conclude(clc_event *event, const char *error) {
  if (event->state == CLC_PENDING) clc_event_end(event, error);
  clc_dependencies_clear(&event->dependencies);

  CLC_AUTO clc_host *host = event->host;
  if (!host) return;
  event->host = NULL;
  --*(event->fills_host ? &host->writers : &host->readers);
  if (host->staging) event->object.runtime->doomed_bytes -= host->nbytes;
  if (host->unmap_wanted || (error && host == event->result && !host->data)) clc_mapping_end(host);
}

static const char *inherited_error(const clc_event *cause) {
  static const char lead[] = "it comes after an event that failed";
  const char *reason = clc_event_error(cause);
  if (!strncmp(reason, lead, sizeof lead - 1)) return reason;
  (void)CLC_CL(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, "%s (%s)", lead, reason);
  return clc_error_message();
}

/* Sends a held command, or for one that has failed a marker, which keeps its place in the order. */
static void send_held(clc_event *event) {
  clc_queue *queue = event->queue;
  clc_command *command = event->held;
  if (event->state == CLC_PENDING &&
      call_driver(queue, command, &event->dependencies, &event->handle))
    conclude(event, clc_error_message());
  if (event->state != CLC_PENDING) {
    *command = (clc_command){.objects = command->objects,
                             .object_count = command->object_count,
                             .before_all = command->before_all};
    (void)call_driver(queue, command, &none, &event->handle);
  }
  clc_list_remove(&queue->held, &event->link);
  event->held = NULL;
  if (queue->barrier == event) queue->barrier = NULL;
  clc_event_park(event, NULL);
  clc_event_unblock(event);
  take_off(event, command);
  clc_queue_account(queue);
  free_command(command);
}

/* Fails a held command if something that it comes after has failed, and says whether it did. */
static bool review(clc_event *event) {
  const clc_event *cause = clc_dependencies_review(&event->dependencies, event->object.runtime);
  if (cause) conclude(event, inherited_error(cause));
  return cause;
}

static bool is_free_to_go(const clc_event *event) {
  return event->state != CLC_PENDING || can_send(event->queue, event->held, &event->dependencies);
}

/* Sends the oldest held commands, up to the first that cannot go. */
static bool send_in_order(clc_queue *queue) {
  bool changed = false;
  CLC_EACH (clc_event, event, &queue->held, link) {
    changed |= review(event);
    if (!driver_has_room(queue) || !is_free_to_go(event)) break;
    send_held(event);
    changed = true;
  }
  return changed;
}

/* A command that cannot go is parked on one dependency, and costs nothing until that changes. A
 * marker of all before it goes only as the oldest. */
static bool send_woken(clc_queue *queue) {
  bool changed = false;
  if (queue->failures != queue->object.runtime->failures)
    CLC_EACH (clc_event, event, &queue->held, link)
      if (review(event)) clc_event_park(event, &queue->woken);
  queue->failures = queue->object.runtime->failures;

  for (size_t left = queue->woken.count; left && queue->woken.count && driver_has_room(queue);) {
    clc_event *event = CLC_OWNER(queue->woken.first, clc_event, parked_link);
    changed |= review(event);
    bool waits_its_turn = event->held->after_all, goes = !waits_its_turn && is_free_to_go(event);
    clc_event *blocker = goes ? NULL : clc_dependencies_blocker(&event->dependencies);
    if (goes)
      send_held(event);
    else if (blocker)
      clc_event_park(event, &blocker->blocked);
    else
      clc_event_park(event, waits_its_turn ? NULL : &queue->woken);
    changed |= goes;
    left--;
  }
  return changed;
}

bool clc_command_send_held(clc_queue *queue) {
  bool changed = send_in_order(queue);
  return (queue->out_of_order && send_woken(queue)) || changed;
}

bool clc_command_retire(clc_event *event, bool complete) {
  cl_int code = CL_COMPLETE;
  if (event->handle && !complete && !clc_event_poll(event, &code)) return false;
  /* Intel calls a command complete that never ran, so its dependencies have the last word. */
  for (size_t i = 0; i < event->dependencies.count; i++)
    if (!code && event->dependencies.items[i].inherits &&
        clc_dependency_is_open(event->dependencies.items[i]))
      return false;

  clc_queue *queue = event->queue;
  clc_list_remove(&queue->flight, &event->link);
  clc_queue_delist(queue, event);
  clc_event_unblock(event);
  queue->load -= event->load;
  queue->staged -= event->staged;
  queue->object.runtime->stirred = true;
  if (event->guarded) clc_process_unguard(event->handle);

  queue->spoilt |= code && queue->context->quirks.failure_ends_queue;

  const clc_event *cause = clc_dependencies_failed(&event->dependencies);
  bool failed = CLC_CL(code, "the %s failed on %s", event->name, queue->device->name);
  conclude(event, cause ? inherited_error(cause) : failed ? clc_error_message() : NULL);
  if (event->record) clc_profile_ended(event);
  clc_event_shed(event);
  clc_release(event);
  return true;
}

/* Issuing */

static clc_status check_mapping(clc_storage *storage) {
  clc_runtime *runtime = storage->object.runtime;
  /* The script may have dropped the mapping. */
  if (runtime->collect && !runtime->in_progress) runtime->collect(runtime->hook_data);
  if (!storage->mappings.count) return CLC_OK;
  return CLC_FAIL("the memory is mapped: release the host array that maps it first");
}

static clc_status check_and_prepare(const clc_order *order, const clc_command *command) {
  clc_context *context = order->queue->context;
  for (size_t i = 0; i < order->after_count; i++)
    CLC_TRY(clc_context_same(context, order->after[i]->context, "event in 'after'"));
  if (order->after_count && context->object.runtime->foreign.count)
    clc_progress(context->object.runtime); /* PoCL mishandles an event that has already failed */

  if (command->host && command->fills_host && command->host->read_only && command->host->data)
    return CLC_FAIL("the host array is mapped for reading only");
  if (command->host && command->host->sharer && !command->gate)
    CLC_TRY(clc_host_refresh(command->host));

  for (size_t i = 0; i < command->object_count; i++) {
    clc_storage *storage = clc_storage_of(command->objects[i]);
    if (!storage) continue;
    if (storage->context != context)
      return clc_context_same(context, storage->context,
                              clc_kind_names[((clc_object *)command->objects[i])->cls->kind]);
    if (storage->mappings.count && !command->may_be_mapped) CLC_TRY(check_mapping(storage));
    bool replaced = storage == command->overwrites && !order->after_count;
    if ((storage->needs_zero && !replaced) || (storage->shared && !command->gate))
      CLC_TRY(clc_storage_prepare(storage, order->queue));
  }
  return CLC_OK;
}

static void record_uses(const clc_order *order, const clc_command *command, uint64_t place) {
  clc_queue *queue = order->queue;
  for (size_t i = 0; i < command->object_count; i++) {
    clc_storage *storage = clc_storage_of(command->objects[i]);
    if (!storage) continue;
    /* With `after` it might fail, and then it would wait for nothing. */
    if (queue->out_of_order && order->safe && !order->after_count) clc_storage_supersede(storage);
    clc_storage_record(storage, queue, place, command->gate || storage->needs_zero);
  }
}

static bool needs_event(const clc_order *order, const clc_command *command) {
  const clc_runtime *runtime = order->queue->object.runtime;
  /* PoCL aborts if a command with no event comes after one that fails. */
  return order->event || order->after_count || command->host || command->may_compile ||
         order->queue->out_of_order || runtime->foreign.count || runtime->profile;
}

static clc_status send_bare(clc_queue *queue, const clc_command *command,
                            const clc_dependencies *list) {
  CLC_TRY(call_driver(queue, command, list, NULL));
  queue->bare++;
  queue->load++;
  return CLC_OK;
}

/* Most launches go bare, on storage that only their queue uses, so there is nothing to check, to
 * prepare or to wait for. Returns whether this is such a one, and then lists those uses. */
static bool is_routine(const clc_order *order, const clc_command *command, clc_use **uses) {
  const clc_queue *queue = order->queue;
  if (needs_event(order, command) || command->gate || queue->held.count ||
      (command->ready && command->ready->state == CLC_PENDING) || !driver_has_room(queue))
    return false;
  for (size_t i = 0; i < command->object_count; i++) {
    const clc_storage *storage = clc_storage_of(command->objects[i]);
    if (storage && !(*uses++ = clc_storage_sole_use(storage, queue->id))) return false;
  }
  *uses = NULL;
  return true;
}

__attribute__((noinline)) static clc_status issue_in_full(const clc_order *order,
                                                          const clc_command *command) {
  clc_queue *queue = order->queue;
  clc_runtime *runtime = queue->object.runtime;
  __attribute__((cleanup(clc_dependencies_clear))) clc_dependencies list = {0};
  CLC_TRY(check_and_prepare(order, command));
  CLC_TRY(clc_dependencies_gather(&list, order, command));
  bool in_turn = !queue->held.count || (queue->out_of_order && !command->after_all);
  bool goes = in_turn && driver_has_room(queue) && !clc_dependencies_failed(&list) &&
              can_send(queue, command, &list);
  if (goes && !needs_event(order, command)) {
    CLC_TRY(send_bare(queue, command, &list));
    record_uses(order, command, queue->next_place);
    return CLC_OK;
  }

  CLC_AUTO clc_event *event = NULL;
  CLC_TRY(new_event(queue, command->name, order->event, &event));
  if (goes) {
    CLC_TRY(call_driver(queue, command, &list, &event->handle));
    take_off(event, command);
  } else {
    CLC_TRY(clc_command_fence(queue));
    CLC_TRY(copy_command(command, &event->held));
    clc_list_append(&queue->held, &event->link);
    event->serial = ++runtime->serial;
    if (queue->out_of_order) clc_event_park(event, &queue->woken);
    if (queue->out_of_order && command->before_all) queue->barrier = event;
    /* Poll now unless it only joins a line: what kept it back may be over. */
    if (queue->held.count == 1 || (queue->out_of_order && clc_dependencies_failed(&list)))
      runtime->unpolled = POLL_EVERY;
  }
  enlist(event);
  event->dependencies = list;
  list = (clc_dependencies){0};
  attach_host(event, command);
  record_uses(order, command, event->place);
  if (order->event) *order->event = clc_retain(event);
  return CLC_OK;
}

static inline clc_status issue_once(const clc_order *order, const clc_command *command) {
  clc_use *uses[command->object_count + 1];
  if (!is_routine(order, command, uses)) return issue_in_full(order, command);
  CLC_TRY(send_bare(order->queue, command, &none));
  for (clc_use **use = uses; *use; use++)
    (*use)->place = order->queue->next_place;
  return CLC_OK;
}

clc_status clc_command_issue(const clc_order *order, const clc_command *command) {
  clc_runtime *runtime = order->queue->object.runtime;
  clc_status status = issue_once(order, command);
  for (int stage = 0; status && clc_runtime_reclaim(runtime, status, &stage);)
    status = issue_once(order, command);
  clc_queue_account(order->queue);
  if (!status && ++runtime->unpolled >= POLL_EVERY) clc_progress(runtime);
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
