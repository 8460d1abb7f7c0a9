#include "core/runtime/progress.h"
#include "lua/objects/classes.h"
#include "lua/objects/transfer.h"
#include "lua/support/dispatch.h"
#include "lua/support/value.h"
#include "lua/support/wait.h"

static clc_event *check_event(lua_State *L) {
  return check_object(L, 1, CLC_EVENT);
}

static clc_event *poll_event(lua_State *L) {
  clc_event *event = check_event(L);
  if (event->state == CLC_PENDING && event->context) clc_progress(get_runtime(L));
  return event;
}

static void push_result(lua_State *L, const clc_event *event) {
  if (!event->result || event->form == AS_NOTHING) {
    lua_pushboolean(L, true);
    return;
  }
  const clc_host *host = event->result;
  if (host->object.cls->kind != CLC_HOST || event->form == AS_HOST) {
    push_object(L, event->result);
    return;
  }
  push_own_handle(L, host); /* a finaliser might wait for the event too, and drop this */
  push_host_data(L, host->type, host->count, host->data, event->form);
  release_handle(L, -2);
  lua_remove(L, -2);
}

/* The value is made once, and the handle keeps it from then on. */
int return_event_value(lua_State *L) {
  int index = lua_gettop(L);
  clc_event *event = check_object(L, index, CLC_EVENT);
  if (lua_getiuservalue(L, index, 1) != LUA_TNIL) return 1;
  push_result(L, event);
  lua_pushvalue(L, -1);
  lua_setiuservalue(L, index, 1);
  if (!event->watched) { /* else a callback may yet get another handle */
    clc_release(event->result);
    event->result = NULL;
  }
  return 1;
}

static int event_wait(lua_State *L) {
  check_event(L);
  double deadline = check_deadline(L, 2);
  lua_settop(L, 1);
  return wait_for(L, deadline, return_event_value);
}

static int event_done(lua_State *L) {
  lua_pushboolean(L, poll_event(L)->state != CLC_PENDING);
  return 1;
}

static clc_event *check_user_event(lua_State *L) {
  clc_event *event = check_event(L);
  if (!event->user) fail(L, "only a user event, from ctx:event(), can be ended by the script");
  return event;
}

static clc_status finish(clc_event *event, const char *error) {
  CLC_TRY(clc_event_finish_user(event, error));
  if (event->context) clc_progress(event->object.runtime);
  return CLC_OK;
}

static int event_complete(lua_State *L) {
  check(L, finish(check_user_event(L), NULL));
  return 0;
}

static int event_fail(lua_State *L) {
  clc_event *event = check_user_event(L);
  const char *reason = lua_isnil(L, 2) ? "the user event failed" : check_text(L, 2, "the reason");
  check(L, finish(event, reason));
  return 0;
}

static void on_release(void *object, bool on_purpose) {
  clc_event *event = object;
  if (event->user && event->state == CLC_PENDING)
    (void)finish(event, on_purpose ? "the user event was released unfinished"
                                   : "the user event was dropped unfinished");
}

static int event_status(lua_State *L) {
  lua_pushstring(L, clc_event_status(poll_event(L)));
  return 1;
}

static int event_error(lua_State *L) {
  const clc_event *event = poll_event(L);
  lua_pushstring(L, event->state == CLC_FAILED ? clc_event_error(event) : NULL);
  return 1;
}

/* A command that a profile has moved to a profiled queue has times too, but not reliably. */
static bool read_times(lua_State *L, cl_ulong times[4]) {
  const clc_event *event = poll_event(L);
  return (!event->queue || event->queue->profiling) && clc_event_times(event, times);
}

static int event_duration(lua_State *L) {
  cl_ulong times[4];
  if (!read_times(L, times)) return 0;
  lua_pushnumber(L, (double)(times[3] - times[2]) * 1e-9);
  return 1;
}

static int event_profile(lua_State *L) {
  static const char *const names[] = {"queued", "submitted", "started", "ended"};
  cl_ulong times[4];
  if (!read_times(L, times)) return 0;
  lua_createtable(L, 0, 4);
  for (size_t i = 0; i < CLC_LENGTH(names); i++)
    set_count(L, names[i], times[i]);
  return 1;
}

static int event_queue(lua_State *L) {
  const clc_queue *queue = check_event(L)->queue;
  push_object(L, queue && !queue->object.hidden ? queue : NULL);
  return 1;
}

static int event_tostring(lua_State *L) {
  const clc_event *event = poll_event(L);
  lua_pushfstring(L, "event<%s> %s", event->name, clc_event_status(event));
  return 1;
}

static int context_event(lua_State *L) {
  clc_context *context = check_object(L, 1, CLC_CONTEXT);
  check(L, clc_event_create_user(get_runtime(L), context, new_handle(L, CLC_EVENT)));
  return throttle(L, NULL, 1);
}

const handle_class event_class = {
    .kind = CLC_EVENT,
    .methods = ENTRIES({"wait", event_wait, 2}, {"await", await_event, 2}, {"done", event_done, 1},
                       {"on_complete", add_callback, 2}, {"complete", event_complete, 1},
                       {"fail", event_fail, 2}),
    .properties = ENTRIES({"status", event_status, 1}, {"error", event_error, 1},
                          {"duration", event_duration, 1}, {"profile", event_profile, 1},
                          {"command_queue", event_queue, 1}, MEMBER("context", clc_event, context)),
    .context_methods = ENTRIES({"event", context_event, 1}),
    .tostring = event_tostring,
    .on_release = on_release,
};
