#include "core/runtime/lifecycle.h"
#include "lua/objects/classes.h"
#include "lua/objects/filter.h"
#include "lua/support/collector.h"
#include "lua/support/dispatch.h"
#include "lua/support/options.h"
#include "lua/support/restart.h"
#include "lua/support/work.h"

#include <math.h>

static clc_context *check_context(lua_State *L) {
  return check_object(L, 1, CLC_CONTEXT);
}

static void *check_device(lua_State *L, int index) {
  return check_object(L, index, CLC_DEVICE);
}

/* The devices that the value at `index` stands for. Leaves them on the stack. */
static clc_device **check_devices(lua_State *L, int index, size_t *count) {
  bool is_list = lua_istable(L, index) && lua_rawlen(L, index);
  bool is_device = test_object(L, index, CLC_DEVICE);
  *count = is_list ? check_list(L, index, "the devices") : 1;
  if (*count > 4096) fail(L, "the list has too many devices");
  if (!is_list && !is_device) {
    push_matching_devices(L, index);
    if (!lua_rawlen(L, -1)) {
      push_no_device_reason(L, index);
      fail_text(L, lua_tostring(L, -1));
    }
    index = lua_gettop(L);
  }
  return read_objects(L, index, *count, check_device);
}

/* Pushes the handle of a context that the driver has yet to open, above its on_error or nil. The
 * devices are at 1, and the options at 2. */
static clc_context *push_unopened(lua_State *L) {
  clc_context_options options = {.profiling = opt_boolean(L, 2, "profiling", false)};
  options.build_options = opt_text(L, 2, "build_options");
  options.messages = push_option(L, 2, "on_error");
  if (!options.messages) lua_pushnil(L);
  int handler = lua_gettop(L);
  if (options.messages && !lua_isfunction(L, handler))
    fail(L, "on_error must be a function, got %s", describe(L, handler));
  size_t count = 0;
  clc_device **devices = check_devices(L, 1, &count);
  lua_pushvalue(L, handler);
  clc_context **context = new_handle(L, CLC_CONTEXT);
  check(L, clc_context_prepare(devices, count, &options, context));
  return *context;
}

/* For those two values, once it is open. */
static int return_context(lua_State *L) {
  int handler = lua_gettop(L) - 1;
  publish_handle(L);
  if (!lua_isnil(L, handler)) set_message_handler(L, handler, peek_object(L, -1));
  pace_collector(L);
  return 1;
}

static int open_at_once(lua_State *L) {
  clc_context *context = push_unopened(L);
  cl_context handle = NULL;
  check(L, clc_context_open(context, &handle));
  clc_context_set_handle(context, handle);
  return return_context(L);
}

/* Opening on another thread. The stack is the devices, the options and this. */
enum { OPENING = 3 };
typedef struct {
  work base;
  clc_context *context;
  cl_context handle; /* until the context has it */
} opening;

static void destroy_opening(void *object) {
  opening *self = object;
  if (self->handle) clc_context_set_handle(self->context, self->handle);
  clc_release(self->context);
}

static const clc_class opening_class = {CLC_INTERNAL, sizeof(opening), 0, destroy_opening};

static clc_status start_drivers(void *unused) {
  (void)unused;
  clc_start_drivers();
  return CLC_OK;
}

static clc_status open_in_driver(void *data) {
  opening *self = data;
  return clc_context_open(self->context, &self->handle);
}

static int return_opened(lua_State *L) {
  opening *self = work_at(L, OPENING);
  clc_context_set_handle(self->context, self->handle);
  self->handle = NULL;
  return return_context(L);
}

static int open_context(lua_State *L) {
  opening *self = work_at(L, OPENING);
  self->context = clc_retain(push_unopened(L));
  return await_work(L, OPENING, open_in_driver, return_opened);
}

/* cl.context([devices [, options]]) -> context */
static int make_context(lua_State *L) {
  lua_settop(L, 2);
  check_options(L, 2, "profiling build_options on_error timeout");
  double deadline = opt_deadline(L, 2);
  if (isinf(deadline) && !can_suspend(L)) return open_at_once(L);
  push_work(L, &opening_class, deadline);
  if (get_runtime(L)->discovered) return open_context(L);
  return await_work(L, OPENING, start_drivers, open_context);
}

static int wait_for_drivers(lua_State *L) {
  push_work(L, &opening_class, INFINITY);
  return await_work(L, 1, start_drivers, lua_gettop);
}

void await_drivers(lua_State *L) {
  if (!get_runtime(L)->discovered) wait_and_restart(L, wait_for_drivers);
}

/* The default context */

static void set_default(lua_State *L) {
  push_private(L, "default context", NULL);
  lua_pushvalue(L, -2);
  lua_rawseti(L, -2, 1);
  lua_pop(L, 1);
}

/* Pushes one value, which is its handle unless this gives NULL. */
static clc_context *push_existing_default(lua_State *L) {
  push_private(L, "default context", NULL);
  lua_rawgeti(L, -1, 1);
  lua_remove(L, -2);
  return peek_object(L, -1);
}

/* Another task may have been quicker. */
static int return_default(lua_State *L, int status, lua_KContext unused) {
  (void)status, (void)unused;
  if (push_existing_default(L)) return 1;
  lua_pop(L, 1);
  set_default(L);
  return 1;
}

static int open_default(lua_State *L) {
  if (push_existing_default(L)) return 1;
  push_step(L, make_context);
  lua_callk(L, 0, 1, 0, return_default);
  return return_default(L, LUA_OK, 0);
}

clc_context *push_default_context(lua_State *L) {
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  clc_context *context = push_existing_default(L);
  if (context) return context;
  wait_and_restart(L, open_default);
  push_step(L, open_default);
  lua_call(L, 0, 1);
  lua_remove(L, -2);
  return peek_object(L, -1);
}

static int cl_default(lua_State *L) {
  if (lua_isnil(L, 1)) return open_default(L);
  if (!test_object(L, 1, CLC_CONTEXT)) fail(L, "needs a context, got %s", describe(L, 1));
  set_default(L);
  return 1;
}

static int context_devices(lua_State *L) {
  const clc_context *context = check_context(L);
  push_objects(L, context->devices, context->device_count);
  return 1;
}

static int context_device(lua_State *L) {
  push_object(L, check_context(L)->devices[0]);
  return 1;
}

static int context_tostring(lua_State *L) {
  const clc_context *context = check_context(L);
  lua_pushliteral(L, "context on ");
  for (size_t i = 0; i < context->device_count; i++) {
    lua_pushfstring(L, "%s%s", i ? ", " : "", context->devices[i]->name);
    lua_concat(L, 2);
  }
  return 1;
}

const handle_class context_class = {
    .kind = CLC_CONTEXT,
    .properties = ENTRIES({"devices", context_devices, 1}, {"device", context_device, 1}),
    .functions = ENTRIES({"context", make_context, 2}, {"default", cl_default, 1}),
    .tostring = context_tostring,
};
