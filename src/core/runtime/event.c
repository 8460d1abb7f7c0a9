#include "core/runtime/event.h"

#include "core/runtime/context.h"

/* A status query that fails this often means that the driver has given up. */
enum { MOST_FAILED_POLLS = 8 };

static void destroy(void *object) {
  clc_event *event = object;
  if (event->user && event->state == CLC_PENDING && event->context)
    event->object.runtime->user_events--;
  if (event->handle) clReleaseEvent(event->handle);
  if (event->end_marker) clReleaseEvent(event->end_marker);
  free(event->error);
  free(event->fault);
  clc_release(event->result);
  clc_release(event->queue);
  clc_release(event->context);
}

static const clc_class event_class = {CLC_EVENT, sizeof(clc_event), 1024, destroy, NULL};

clc_status clc_event_create(clc_runtime *runtime, clc_context *context, const char *name,
                            clc_event **out) {
  clc_event *event = CLC_TRY_ALLOC(clc_new(runtime, &event_class));
  event->context = clc_retain(context);
  event->name = name;
  *out = event;
  return CLC_OK;
}

clc_status clc_event_create_user(clc_runtime *runtime, clc_context *context, clc_event **out) {
  CLC_TRY(clc_event_create(runtime, context, "user", out));
  (*out)->user = true;
  (*out)->object.hidden = !context;
  if (context) runtime->user_events++;
  return CLC_OK;
}

void clc_event_announce_ready(clc_runtime *runtime) {
  if (runtime->watcher && runtime->ready.count && !runtime->dispatching)
    clc_wakeup_signal(runtime->wakeup);
}

static void make_ready(clc_event *event) {
  clc_runtime *runtime = event->object.runtime;
  clc_list_append(&runtime->ready, &event->ready_link);
  clc_retain(event);
  if (runtime->ready.count == 1) clc_event_announce_ready(runtime);
}

void clc_event_park(clc_event *event, clc_list *list) {
  if (event->parked_in) clc_list_remove(event->parked_in, &event->parked_link);
  event->parked_in = list;
  if (list) clc_list_append(list, &event->parked_link);
}

void clc_event_unblock(clc_event *event) {
  CLC_EACH (clc_event, waiter, &event->blocked, parked_link)
    clc_event_park(waiter, waiter->unblocks_to);
}

void clc_event_end(clc_event *event, const char *error) {
  clc_runtime *runtime = event->object.runtime;
  clc_event_unblock(event);
  event->state = error ? CLC_FAILED : CLC_COMPLETE;
  event->error = error ? strdup(error) : NULL;
  runtime->failures += error != NULL;
  runtime->has_news |= event->context != NULL;
  if (event->user && event->context) runtime->user_events--;
  if (event->watched) make_ready(event);
  if (event->foreign) {
    event->foreign = false;
    clc_list_remove(&runtime->foreign, &event->link);
    clc_release(event);
  }
}

/* An exported user event fails with this status, as Oclgrind's and Intel's own do. */
static cl_int user_status(bool failed) {
  return failed ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST : CL_COMPLETE;
}

clc_status clc_event_finish_user(clc_event *event, const char *error) {
  if (event->state != CLC_PENDING) return CLC_FAIL("the event has already ended");
  if (event->handle)
    CLC_TRY_CL(clSetUserEventStatus(event->handle, user_status(error)), "cannot end the event");
  clc_event_end(event, error);
  return CLC_OK;
}

const char *clc_event_error(const clc_event *event) {
  return event->error ? event->error : "the command failed";
}

static cl_int status_of(cl_event handle, cl_int *status) {
  return clGetEventInfo(handle, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof *status, status, NULL);
}

static cl_int driver_status(const clc_event *event, cl_int *status) {
  if (event->end_marker && !status_of(event->end_marker, status) && *status > CL_COMPLETE)
    return CL_SUCCESS;
  return status_of(event->handle, status);
}

bool clc_event_poll(clc_event *event, cl_int *code) {
  cl_int failure = driver_status(event, code);
  /* Only a wait promises that what the command wrote is visible. This one returns at once. */
  if (!failure && *code == CL_COMPLETE && event->queue)
    (void)clWaitForEvents(1, event->fault ? &event->end_marker : &event->handle);
  if (!failure) return *code <= CL_COMPLETE;
  *code = failure;
  return ++event->failed_polls >= MOST_FAILED_POLLS;
}

const char *clc_event_status(const clc_event *event) {
  if (event->state != CLC_PENDING) return event->state == CLC_FAILED ? "failed" : "complete";
  if (!event->handle) return event->user ? "submitted" : event->queue ? "queued" : "running";
  cl_int status = CL_QUEUED;
  driver_status(event, &status);
  return status == CL_QUEUED ? "queued" : status == CL_SUBMITTED ? "submitted" : "running";
}

bool clc_event_times(const clc_event *event, cl_ulong times[4]) {
  static const cl_profiling_info ids[] = {CL_PROFILING_COMMAND_QUEUED, CL_PROFILING_COMMAND_SUBMIT,
                                          CL_PROFILING_COMMAND_START, CL_PROFILING_COMMAND_END};
  if (!event->handle || event->user || event->state != CLC_COMPLETE) return false;
  for (size_t i = 0; i < CLC_LENGTH(ids); i++)
    if (clGetEventProfilingInfo(event->handle, ids[i], sizeof *times, &times[i], NULL))
      return false;
  return true;
}

void clc_event_watch(clc_event *event) {
  if (event->watched) return;
  event->watched = true;
  if (event->state != CLC_PENDING) make_ready(event);
  event->object.runtime->rearm |= event->context != NULL;
}

void clc_event_unwatch(clc_event *event) {
  if (!event->watched) return;
  event->watched = false;
  if (event->state == CLC_PENDING) return;
  clc_list_remove(&event->object.runtime->ready, &event->ready_link);
  clc_release(event);
}

clc_event *clc_event_take_ready(clc_runtime *runtime) {
  clc_event *event = clc_retain(CLC_OWNER(runtime->ready.first, clc_event, ready_link));
  if (event) clc_event_unwatch(event);
  return event;
}

void clc_event_follow(clc_event *event) {
  if (event->state != CLC_PENDING || event->foreign) return;
  event->foreign = true;
  clc_list_append(&event->object.runtime->foreign, &event->link);
  clc_retain(event);
}

clc_status clc_event_give_handle(clc_event *event) {
  cl_int code = CL_SUCCESS;
  event->handle = clCreateUserEvent(event->context->handle, &code);
  CLC_TRY_CL(code, "cannot make the driver's event");
  clc_event_follow(event);
  clc_event_unblock(event);
  if (event->state == CLC_PENDING) return CLC_OK;
  return CLC_CL(clSetUserEventStatus(event->handle, user_status(event->state == CLC_FAILED)),
                "cannot end the driver's event");
}
