#include "core/runtime/command.h"

#include "core/base/process.h"
#include "core/base/worker.h"
#include "core/runtime/discard.h"
#include "core/runtime/faults.h"
#include "core/runtime/profile.h"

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

static inline bool can_send(const clc_queue *queue, const clc_command *command,
                            const clc_dependencies *list) {
  size_t staged = staged_bytes(queue, command);
  bool must_start_now =
      staged && queue->staged + staged > most_staged && !queue->object.runtime->foreign.count;
  if (must_start_now && queue->active) return false;
  for (size_t i = 0; i < list->count; i++) {
    const clc_event *event = list->items[i].event;
    if (clc_dependency_is_open(list->items[i]) &&
        (must_start_now || !event->handle || (command->awaits_checks && event->checks)))
      return false;
  }
  return true;
}

static inline clc_status call_driver(clc_queue *queue, const clc_command *command,
                                     const clc_dependencies *list, cl_event *event) {
  clc_worker_drain(queue->object.runtime->worker);
  clc_slot slot = {.event = event};
  CLC_AUTO_FREE cl_event *waits =
      list->count ? CLC_TRY_ALLOC(malloc(list->count * sizeof(cl_event))) : NULL;
  for (size_t i = 0; i < list->count; i++) {
    if (!clc_dependency_is_open(list->items[i])) continue;
    list->items[i].event->awaited = true;
    waits[slot.count++] = clc_event_end_handle(list->items[i].event);
    slot.list = waits;
  }
  if (queue->is_broken && !queue->active) clc_queue_renew(queue);
  bool profiled = queue->object.runtime->profile;
  if (profiled || queue->profiled_handle) CLC_TRY(clc_profile_route(queue, profiled));
  slot.queue = queue->target;
  if (command->checks) CLC_TRY(clc_faults_open(queue, &slot.faults));
  clc_process_take_turn(queue->context->quirks.runs_in_flush);
  clc_status status = (command->enqueue ? command->enqueue : enqueue_marker)(command, &slot);
  clc_process_end_turn(queue->context->quirks.runs_in_flush);
  if (status && event) *event = NULL; /* Intel sets it even then */
  if (profiled && queue->shared) (void)clc_profile_route(queue, false);
  queue->unflushed = queue->object.runtime->has_news = true;
  return status;
}

/* A command as the worker has it. */
typedef struct {
  clc_status (*enqueue)(const clc_command *command, const clc_slot *slot);
  clc_queue *queue;
  cl_command_queue target;
  void *object;
  size_t data_size;
  _Alignas(16) unsigned char data[];
} posted_command;

static void send_posted(void *data) {
  posted_command *self = data;
  clc_command command = {CLC_OBJECTS(self->object), .data = self->data, self->data_size};
  if (self->enqueue(&command, &(clc_slot){self->target}) && !self->queue->worker_error)
    self->queue->worker_error = strdup(clc_error_message());
}

/* Says whether the worker has taken a command that needs no event. A CPU needs all its cores for
 * kernels. A driver may allocate at the first use of memory, and that failure must be seen at once,
 * so that garbage can be collected for another try. A script that waits after every launch or two
 * has nothing to do meanwhile. */
static bool post(clc_queue *queue, const clc_command *command, const clc_dependencies *list) {
  enum { SHORT_RUN = 2 };
  const clc_context *context = queue->context;
  if (queue->eventless < SHORT_RUN && queue->last_run <= SHORT_RUN) return false;
  if (!command->is_repeatable || !command->enqueue || command->checks || list->count ||
      context->on_cpu || context->quirks.runs_in_flush || queue->shared || queue->is_broken ||
      queue->target != queue->handle)
    return false;
  for (size_t i = 0; i < command->object_count; i++) {
    const clc_storage *storage = clc_storage_of(command->objects[i]);
    if (storage && !storage->used) return false;
  }
  clc_runtime *runtime = queue->object.runtime;
  posted_command *posted =
      clc_worker_reserve(&runtime->worker, sizeof *posted + command->data_size);
  if (!posted) return false;
  *posted = (posted_command){command->enqueue, queue, queue->target, command->objects[0],
                             command->data_size};
  memcpy(posted->data, command->data, command->data_size);
  clc_worker_post(runtime->worker, send_posted);
  queue->unflushed = runtime->has_news = true;
  return true;
}

static void put_in_flight(clc_event *event, const clc_command *command) {
  clc_queue *queue = event->queue;
  if (queue->worker_error) {
    clc_queue_note_error(queue, queue->worker_error);
    queue->worker_error = (free(queue->worker_error), NULL);
  }
  event->load = CLC_EVENT_LOAD + queue->eventless;
  event->staged = staged_bytes(queue, command);
  queue->load += CLC_EVENT_LOAD;
  queue->staged += event->staged;
  if (queue->eventless) queue->last_run = queue->eventless;
  queue->eventless = 0;
  clc_list_append(&queue->in_flight, &event->link);
  if (event->state != CLC_PENDING) return;
  if (queue->has_unread_faults) clc_faults_read(event);
  if (queue->context->quirks.status_blocks && queue->context->on_cpu && command->enqueue &&
      !event->end_marker &&
      clEnqueueMarkerWithWaitList(queue->target, 1, &event->handle, &event->end_marker))
    event->end_marker = NULL;
  event->guarded = command->may_compile;
  if (event->guarded) clc_process_guard(event->handle);
  if (queue->object.runtime->profile && command->enqueue)
    clc_profile_sent(event, command->label,
                     command->nbytes || !command->host ? command->nbytes : command->host->nbytes);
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
  if (!queue->eventless) return CLC_OK;
  static const clc_command fence = {.name = "launch"};
  CLC_AUTO clc_event *event = NULL;
  CLC_TRY(new_event(queue, fence.name, false, &event));
  CLC_TRY(call_driver(queue, &fence, &none, &event->handle));
  enlist(event);
  put_in_flight(event, &fence);
  return CLC_OK;
}

/* Holding */

static clc_status copy_command(const clc_command *command, clc_command **out) {
  size_t objects_size = command->object_count * sizeof(void *);
  size_t data_at = (sizeof *command + objects_size + 15) & ~(size_t)15;
  clc_command *copy = CLC_TRY_ALLOC(malloc(data_at + command->data_size));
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
  if (host->staging) event->object.runtime->deferred_bytes += host->nbytes;
  host->host_newer |= event->fills_host;
}

/* Ends the event, if it has not ended, and releases what only a pending command needs. */
static void conclude(clc_event *event, const char *error) {
  if (event->state == CLC_PENDING) {
    if (error && event->unobserved) clc_queue_note_error(event->queue, error);
    clc_event_end(event, error);
  }
  clc_dependencies_clear(&event->dependencies);

  CLC_AUTO clc_host *host = event->host;
  if (!host) return;
  event->host = NULL;
  --*(event->fills_host ? &host->writers : &host->readers);
  if (host->staging) event->object.runtime->deferred_bytes -= host->nbytes;
  bool map_failed = error && host == event->result && !host->data;
  if (host->mapped && (host->unmap_wanted || map_failed)) host->free(host);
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
  put_in_flight(event, command);
  clc_queue_update_state(queue);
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

/* For an out-of-order queue. A command that cannot go is parked on one of its dependencies, and
 * costs nothing until that changes. One that is `after_all` is left to send_in_order. */
static bool send_unblocked(clc_queue *queue) {
  bool changed = false;
  if (queue->failures != queue->object.runtime->failures)
    CLC_EACH (clc_event, event, &queue->held, link)
      if (review(event)) clc_event_park(event, &queue->unblocked);
  queue->failures = queue->object.runtime->failures;

  for (size_t left = queue->unblocked.count;
       left && queue->unblocked.count && driver_has_room(queue);) {
    clc_event *event = CLC_OWNER(queue->unblocked.first, clc_event, parked_link);
    changed |= review(event);
    bool waits_its_turn = event->held->after_all, goes = !waits_its_turn && is_free_to_go(event);
    clc_event *blocker = goes ? NULL : clc_dependencies_blocker(&event->dependencies);
    if (goes)
      send_held(event);
    else if (blocker)
      clc_event_park(event, &blocker->blocked);
    else
      clc_event_park(event, waits_its_turn ? NULL : &queue->unblocked);
    changed |= goes;
    left--;
  }
  return changed;
}

bool clc_command_send_held(clc_queue *queue) {
  bool changed = send_in_order(queue);
  return (queue->out_of_order && send_unblocked(queue)) || changed;
}

/* Retiring */

/* Gives back the driver's event of a complete command, unless its times or its handle are wanted.
 * Thousands that wait for the collector slow the driver's next enqueues by a fifth. */
static void release_handle(clc_event *event) {
  if (event->state != CLC_COMPLETE || event->object.hidden || event->shared ||
      event->queue->profiling ||
      clGetEventInfo(event->handle, CL_EVENT_COMMAND_TYPE, CLC_INTO(event->command_type)))
    return;
  clReleaseEvent(event->handle);
  event->handle = NULL;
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
  clc_list_remove(&queue->in_flight, &event->link);
  clc_queue_delist(queue, event);
  clc_event_unblock(event);
  queue->load -= event->load;
  queue->staged -= event->staged;
  queue->object.runtime->has_news = true;
  if (event->guarded) clc_process_unguard(event->handle);

  queue->is_broken |= code && queue->context->quirks.failure_ends_queue;

  const clc_event *cause = clc_dependencies_failed(&event->dependencies);
  bool failed = CLC_CL(code, "the %s failed on %s", event->name, queue->device->name);
  if (!failed && event->fault) failed = clc_faults_report(event);
  conclude(event, cause ? inherited_error(cause) : failed ? clc_error_message() : NULL);
  if (event->record) clc_profile_ended(event);
  release_handle(event);
  clc_release(event);
  return true;
}

/* Submitting */

static bool needs_event(const clc_order *order, const clc_command *command) {
  const clc_runtime *runtime = order->queue->object.runtime;
  /* PoCL aborts if a command with no event comes after one that fails. */
  return order->event || order->after_count || command->host || command->may_compile ||
         order->queue->out_of_order || runtime->foreign.count || runtime->profile;
}

clc_status clc_command_submit(const clc_order *order, const clc_command *command,
                              clc_dependencies *list, uint64_t *number) {
  clc_queue *queue = order->queue;
  clc_runtime *runtime = queue->object.runtime;
  bool in_turn = !queue->held.count || (queue->out_of_order && !command->after_all);
  bool goes = in_turn && driver_has_room(queue) && !clc_dependencies_failed(list) &&
              can_send(queue, command, list);
  if (goes && !needs_event(order, command)) {
    if (!post(queue, command, list)) CLC_TRY(call_driver(queue, command, list, NULL));
    queue->eventless++;
    queue->load++;
    *number = queue->next_number;
    return CLC_OK;
  }

  /* The faults of earlier launches are not this one's. */
  if (command->checks && queue->has_unread_faults) CLC_TRY(clc_command_fence(queue));
  CLC_AUTO clc_event *event = NULL;
  CLC_TRY(new_event(queue, command->name, order->event, &event));
  event->checks = command->checks;
  event->keeps_fault = command->checks && command->keeps_fault;
  if (goes) {
    CLC_TRY(call_driver(queue, command, list, &event->handle));
    put_in_flight(event, command);
  } else {
    CLC_TRY(clc_command_fence(queue));
    CLC_TRY(copy_command(command, &event->held));
    clc_list_append(&queue->held, &event->link);
    event->serial = ++runtime->serial;
    event->unblocks_to = &queue->unblocked;
    if (queue->out_of_order) clc_event_park(event, &queue->unblocked);
    if (queue->out_of_order && command->before_all) queue->barrier = event;
    /* What kept it back may be over, so poll now, unless it only waits behind other held ones. */
    if (queue->held.count == 1 || (queue->out_of_order && clc_dependencies_failed(list)))
      runtime->unpolled = CLC_POLL_EVERY;
  }
  enlist(event);
  event->dependencies = *list;
  *list = (clc_dependencies){0};
  attach_host(event, command);
  *number = event->number;
  if (order->event) *order->event = clc_retain(event);
  return CLC_OK;
}
