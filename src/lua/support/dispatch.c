#include "lua/support/dispatch.h"

#include "core/base/messages.h"
#include "core/runtime/progress.h"
#include "core/runtime/watcher.h"
#include "lua/support/handle.h"

/* The private table "callbacks" maps a watched event's address to its list: a table of functions
 * under rising numbers from 1, and of these slots. */
enum {
  EVENT = 0,   /* the address */
  HANDLE = -1, /* keeps the event's value; absent for a user event, which must fail when dropped */
  FIRST = -2,  /* no function has a lower number */
  LAST = -3,
  COUNT = -4
};

static lua_Integer add_to_slot(lua_State *L, int list, int slot, lua_Integer change) {
  lua_rawgeti(L, list, slot);
  lua_Integer value = lua_tointeger(L, -1) + change;
  lua_pushinteger(L, value);
  lua_rawseti(L, list, slot);
  lua_pop(L, 1);
  return value;
}

/* Takes a function off its list, and ends the watch after the last one. */
static void remove_callback(lua_State *L, int callbacks, int list, lua_Integer number) {
  lua_pushnil(L);
  lua_rawseti(L, list, number);
  get_module(L)->callbacks--;
  if (add_to_slot(L, list, COUNT, -1)) return;
  lua_rawgeti(L, list, EVENT);
  clc_event *event = lua_touserdata(L, -1);
  lua_pushnil(L);
  lua_rawset(L, callbacks);
  lua_pushnil(L);
  lua_rawseti(L, list, HANDLE);
  clc_event_unwatch(event);
}

static int cancel_callback(lua_State *L) {
  int list = lua_upvalueindex(3);
  lua_Integer number = lua_tointeger(L, lua_upvalueindex(4));
  push_private(L, "callbacks", NULL);
  if (lua_rawgeti(L, list, number) != LUA_TNIL) remove_callback(L, lua_gettop(L) - 1, list, number);
  return 0;
}

static const entry cancel_entry = {"cancel", cancel_callback, VARARG};

int add_callback(lua_State *L) {
  clc_event *event = check_object(L, 1, CLC_EVENT);
  if (!lua_isfunction(L, 2)) fail(L, "needs a function, got %s", describe(L, 2));
  lua_pushvalue(L, 1);
  publish_handle(L);
  push_private(L, "callbacks", NULL);
  int callbacks = lua_gettop(L);
  int list = callbacks + 1;
  if (lua_rawgetp(L, callbacks, event) == LUA_TNIL) {
    lua_pop(L, 1);
    lua_createtable(L, 1, 5);
    lua_pushlightuserdata(L, event);
    lua_rawseti(L, list, EVENT);
    lua_pushvalue(L, 1);
    if (event->user) lua_pushboolean(L, false);
    lua_rawseti(L, list, HANDLE);
    lua_settop(L, list);
    add_to_slot(L, list, FIRST, 1);
    add_to_slot(L, list, COUNT, 0);
  }
  lua_Integer number = add_to_slot(L, list, LAST, 1);
  lua_pushvalue(L, list);
  lua_pushinteger(L, number);
  push_closure(L, &cancel_entry, 2);

  lua_pushvalue(L, 2);
  lua_rawseti(L, list, number);
  lua_pushvalue(L, list);
  lua_rawsetp(L, callbacks, event);
  add_to_slot(L, list, COUNT, 1);
  get_module(L)->callbacks++;
  clc_event_watch(event);
  /* An event loop may go to sleep next, so the command must be flushed and watched. */
  if (event->context && get_runtime(L)->watcher) clc_progress(get_runtime(L));
  return 1;
}

static int add_traceback(lua_State *L) {
  luaL_traceback(L, L, luaL_tolstring(L, 1, NULL), 1);
  return 1;
}

/* Calls the function under the one argument on top. */
static void call_back(lua_State *L, const char *name) {
  lua_pushcfunction(L, add_traceback);
  lua_insert(L, -3);
  int status = lua_pcall(L, 1, 0, -3);
  /* A callback that had no memory may have been a task's wake-up: to go on would be to hang. */
  if (status == LUA_ERRMEM) {
    clc_event_announce_ready(get_runtime(L));
    lua_error(L);
  }
  if (status != LUA_OK) {
    const char *message = lua_tostring(L, -1);
    if (!message) message = "?";
    /* Ctrl-C is meant for the wait, not for the callback that it happened to strike. */
    if (strstr(message, "interrupted!\nstack traceback")) {
      clc_event_announce_ready(get_runtime(L));
      lua_pushliteral(L, "interrupted!");
      fail_with_top(L);
    }
    lua_warning(L, "clcore: error in ", true);
    lua_warning(L, name, true);
    lua_warning(L, ": ", true);
    lua_warning(L, message, false);
    lua_pop(L, 1);
  }
  lua_pop(L, 1);
}

/* Runs the oldest callback of the oldest ready event. */
static void run_next(lua_State *L, clc_runtime *runtime) {
  int top = lua_gettop(L);
  push_private(L, "callbacks", NULL);
  clc_event *event = CLC_OWNER(runtime->ready.first, clc_event, ready_link);
  push_object(L, event);
  int list = top + 3;
  /* A finaliser may have got there first. */
  if (event && lua_rawgetp(L, top + 1, event) != LUA_TNIL) {
    lua_Integer number = add_to_slot(L, list, FIRST, 0);
    for (; lua_rawgeti(L, list, number) == LUA_TNIL; lua_pop(L, 1))
      number = add_to_slot(L, list, FIRST, 1);
    remove_callback(L, top + 1, list, number);
    lua_pushvalue(L, top + 2);
    call_back(L, "on_complete");
  }
  lua_settop(L, top);
}

static clc_context *context_with_message(clc_runtime *runtime) {
  CLC_EACH (clc_context, context, &runtime->objects[CLC_CONTEXT], object.link)
    if (context->messages && clc_messages_peek(context->messages)) return context;
  return NULL;
}

static void deliver_message(lua_State *L, clc_context *context) {
  char message[4096];
  snprintf(message, sizeof message, "%s", clc_messages_peek(context->messages));
  clc_messages_drop(context->messages);
  const void *key = clc_messages_key(context->messages);
  push_private(L, "message handlers", NULL);
  lua_rawgetp(L, -1, key);
  lua_pushstring(L, message);
  call_back(L, "on_error");
  lua_pop(L, 1);
}

static bool has_messages(clc_runtime *runtime, const void *key) {
  CLC_EACH (clc_context, context, &runtime->objects[CLC_CONTEXT], object.link)
    if (context->messages && clc_messages_key(context->messages) == key) return true;
  return false;
}

void set_message_handler(lua_State *L, int index, const clc_context *context) {
  push_private(L, "message handlers", NULL);
  for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1))
    if (!has_messages(get_runtime(L), lua_touserdata(L, -2))) {
      lua_pushnil(L);
      lua_rawsetp(L, -4, lua_touserdata(L, -3));
    }
  lua_pushvalue(L, index);
  lua_rawsetp(L, -2, clc_messages_key(context->messages));
  lua_pop(L, 1);
}

size_t dispatch(lua_State *L) {
  module *self = get_module(L);
  clc_runtime *runtime = self->runtime;
  luaL_checkstack(L, 12, NULL);
  runtime->dispatching = true;
  clc_progress(runtime);
  runtime->dispatching = false;
  /* A callback that registers another must not keep this going for ever. */
  size_t ran = 0;
  for (size_t most = self->callbacks; ran < most && runtime->ready.count; ran++)
    run_next(L, runtime);
  for (clc_context *context = NULL; (context = context_with_message(runtime)); ran++)
    deliver_message(L, context);
  clc_event_announce_ready(runtime);
  return ran;
}

static int cl_dispatch(lua_State *L) {
  clc_runtime *runtime = get_runtime(L);
  clc_runtime_clear_wakeup(runtime);
  lua_pushinteger(L, (lua_Integer)dispatch(L));
  return 1;
}

static int cl_fd(lua_State *L) {
  clc_runtime *runtime = get_runtime(L);
  if (!runtime->watcher) {
    check(L, clc_watcher_start(runtime));
    clc_progress(runtime);
    clc_event_announce_ready(runtime);
  }
  int64_t descriptor = 0;
  check(L, clc_wakeup_descriptor(runtime->wakeup, &descriptor));
  lua_pushinteger(L, descriptor);
  return 1;
}

void open_dispatch(lua_State *L) {
  static const entry functions[] = {{"dispatch", cl_dispatch, 0}, {"fd", cl_fd, 0}, {0}};
  set_entries(L, functions);
}
