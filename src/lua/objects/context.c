#include "core/runtime/lifecycle.h"
#include "lua/objects/classes.h"
#include "lua/objects/filter.h"
#include "lua/support/collector.h"
#include "lua/support/dispatch.h"
#include "lua/support/options.h"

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

/* The options follow `what`. */
static clc_context *push_new_context(lua_State *L, int what) {
  int at = what + 1;
  check_options(L, at, "profiling build_options on_error");
  clc_context_options options = {.profiling = opt_boolean(L, at, "profiling", false)};
  options.build_options = opt_text(L, at, "build_options");
  options.messages = push_option(L, at, "on_error");
  int handler = lua_gettop(L);
  if (options.messages && !lua_isfunction(L, handler))
    fail(L, "on_error must be a function, got %s", describe(L, handler));
  size_t count = 0;
  clc_device **devices = check_devices(L, what, &count);

  clc_context **context = new_handle(L, CLC_CONTEXT);
  check(L, clc_context_create(devices, count, &options, context));
  publish_handle(L);
  if (options.messages) set_message_handler(L, handler, *context);
  pace_collector(L);
  return *context;
}

static int make_context(lua_State *L) {
  push_new_context(L, 1);
  return 1;
}

static void set_default(lua_State *L) {
  push_private(L, "default context", NULL);
  lua_pushvalue(L, -2);
  lua_rawseti(L, -2, 1);
  lua_pop(L, 1);
}

clc_context *push_default_context(lua_State *L) {
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  push_private(L, "default context", NULL);
  int result = lua_gettop(L);
  lua_rawgeti(L, result, 1);
  clc_context *context = peek_object(L, -1);
  if (!context) {
    lua_pushnil(L);
    lua_pushnil(L);
    context = push_new_context(L, result + 2);
    set_default(L);
  }
  lua_replace(L, result);
  lua_settop(L, result);
  return context;
}

static int cl_default(lua_State *L) {
  if (lua_isnil(L, 1)) {
    push_default_context(L);
    return 1;
  }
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
