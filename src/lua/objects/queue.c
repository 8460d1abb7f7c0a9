#include "core/runtime/progress.h"
#include "lua/objects/classes.h"
#include "lua/objects/launch.h"
#include "lua/objects/transfer.h"
#include "lua/support/dispatch.h"
#include "lua/support/wait.h"

static clc_queue *check_queue(lua_State *L) {
  return check_object(L, 1, CLC_QUEUE);
}

static int context_queue(lua_State *L) {
  clc_context *context = check_object(L, 1, CLC_CONTEXT);
  check_options(L, 2, "device profiling out_of_order");
  clc_device *device = opt_object(L, 2, "device", CLC_DEVICE);
  bool profiling = opt_boolean(L, 2, "profiling", false);
  bool out_of_order = opt_boolean(L, 2, "out_of_order", false);
  check(L, clc_queue_create(context, device ? device : context->devices[0], profiling, out_of_order,
                            new_handle(L, CLC_QUEUE)));
  publish_handle(L);
  return throttle(L, NULL, 1);
}

static int context_default_queue(lua_State *L) {
  clc_context *context = check_object(L, 1, CLC_CONTEXT);
  clc_device *device = lua_isnil(L, 2) ? NULL : check_object(L, 2, CLC_DEVICE);
  clc_queue *queue = NULL;
  check(L, clc_context_queue(context, device, &queue));
  push_object(L, queue);
  return 1;
}

static int context_set_default_queue(lua_State *L) {
  clc_context *context = check_object(L, 1, CLC_CONTEXT);
  clc_queue *queue = check_object(L, 2, CLC_QUEUE);
  check(L, clc_context_same(context, queue->context, "queue"));
  if (in_finaliser(L)) keep_object(L, context->default_queues[queue->device_index]);
  clc_context_set_queue(context, queue);
  return 0;
}

static int issue(lua_State *L, clc_status (*command)(const clc_order *order)) {
  request call = queue_request(L);
  read_command_options(L, &call, 2, "");
  check(L, command(&call.order));
  return finish_command(L, &call, NULL, AS_NOTHING);
}

static int queue_marker(lua_State *L) {
  return issue(L, clc_command_marker);
}

static int queue_barrier(lua_State *L) {
  return issue(L, clc_command_barrier);
}

static int queue_flush(lua_State *L) {
  check_queue(L)->unflushed = true; /* other code may have enqueued */
  clc_progress(get_runtime(L));
  return 0;
}

static int queue_done(lua_State *L) {
  const clc_queue *queue = check_queue(L);
  clc_progress(get_runtime(L));
  lua_pushboolean(L, !queue->busy);
  return 1;
}

/* The stack is the queue and its tail. */
static int finished(lua_State *L) {
  clc_queue *queue = peek_object(L, 1);
  release_handle(L, 2);
  if (queue) check(L, clc_queue_take_error(queue));
  lua_pushboolean(L, true);
  return 1;
}

static int queue_finish(lua_State *L) {
  clc_queue *queue = check_queue(L);
  double deadline = check_deadline(L, 2);
  lua_settop(L, 1);
  clc_event **tail = new_handle(L, CLC_EVENT);
  check(L, clc_queue_tail(queue, tail));
  if (*tail) return wait_for_end(L, deadline, finished);
  dispatch(L);
  return finished(L);
}

static int queue_tostring(lua_State *L) {
  const clc_queue *queue = check_queue(L);
  lua_pushfstring(L, "queue%s%s on %s", queue->out_of_order ? " (out of order)" : "",
                  queue->profiling ? " (profiling)" : "", queue->device->name);
  return 1;
}

static void on_release(void *object, bool on_purpose) {
  clc_queue *queue = object;
  if (on_purpose) clc_context_forget_queue(queue->context, queue);
}

const handle_class queue_class = {
    .kind = CLC_QUEUE,
    .methods = ENTRIES({"run", queue_run, VARARG}, {"marker", queue_marker, 2},
                       {"barrier", queue_barrier, 2}, {"flush", queue_flush, 1},
                       {"done", queue_done, 1}, {"finish", queue_finish, 2}),
    .properties =
        ENTRIES(MEMBER("device", clc_queue, device), MEMBER("profiling", clc_queue, profiling),
                MEMBER("out_of_order", clc_queue, out_of_order)),
    .context_methods =
        ENTRIES({"queue", context_queue, 2}, {"default_queue", context_default_queue, 2},
                {"set_default_queue", context_set_default_queue, 2}),
    .tostring = queue_tostring,
    .on_release = on_release,
};
