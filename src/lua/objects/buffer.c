#include "core/memory/transfer.h"
#include "lua/objects/classes.h"
#include "lua/support/options.h"
#include "lua/support/value.h"
#include "lua/support/wait.h"

#include <math.h>

static clc_buffer *check_buffer(lua_State *L) {
  return check_object(L, 1, CLC_BUFFER);
}

/* The stack is the context, the type, `init` and the options, whose keys have been checked. */
static int create(lua_State *L, bool svm) {
  clc_context *context = check_object(L, 1, CLC_CONTEXT);
  const clc_type *type = check_type(L, 2);
  clc_buffer_options options = {.access = opt_kernel_access(L, 4),
                                .uninitialized = opt_boolean(L, 4, "uninitialized", false),
                                .pinned = opt_boolean(L, 4, "pinned", false),
                                .share = opt_boolean(L, 4, "share", false),
                                .svm = svm};
  bool has_data = lua_type(L, 3) != LUA_TNUMBER;
  size_t count = count_init(L, 3, type);
  if (options.share && !test_object(L, 3, CLC_HOST))
    fail(L, "share needs a host array, got %s", describe(L, 3));
  if (options.share && options.pinned) fail(L, "takes either share or pinned, not both");
  if (options.uninitialized && has_data) fail(L, "uninitialized needs a count, not data");
  size_t nbytes = 0;
  check(L, clc_type_bytes(type, count, &nbytes));
  check(L, clc_storage_check_size(context, nbytes));

  clc_buffer **buffer = new_handle(L, CLC_BUFFER);
  clc_event **upload = has_data ? new_handle(L, CLC_EVENT) : NULL;
  if (has_data) options.initial = check_data(L, 3, context, type);
  check(L, has_data ? clc_buffer_from_host(context, type, count, options, upload, buffer)
                    : clc_buffer_create(context, type, count, &options, buffer));
  release_handle(L, 7); /* the staging copy, if there is one */
  lua_settop(L, 6);
  lua_pushvalue(L, 5);
  publish_handle(L);
  if (!upload || !*upload) return throttle(L, NULL, 1);
  (*upload)->object.hidden = true;
  lua_pop(L, 1);
  pace_collector(L);
  return wait_for(L, INFINITY, return_under_event);
}

static int context_buffer(lua_State *L) {
  check_options(L, 4, "kernel_access uninitialized pinned share");
  return create(L, false);
}

static int context_svm(lua_State *L) {
  check_options(L, 4, "kernel_access uninitialized");
  return create(L, true);
}

static int buffer_region(lua_State *L) {
  clc_buffer *buffer = check_buffer(L);
  size_t offset = check_count(L, 2, "the offset");
  size_t count = check_count(L, 3, "the count");
  check(L, clc_buffer_region(buffer, offset, count, new_handle(L, CLC_BUFFER)));
  publish_handle(L);
  return throttle(L, NULL, 1);
}

static int buffer_as(lua_State *L) {
  clc_buffer *buffer = check_buffer(L);
  const clc_type *type = check_type(L, 2);
  check(L, clc_buffer_as(buffer, type, new_handle(L, CLC_BUFFER)));
  publish_handle(L);
  return throttle(L, NULL, 1);
}

static int buffer_count(lua_State *L) {
  lua_pushinteger(L, (lua_Integer)check_buffer(L)->count);
  return 1;
}

static int buffer_alignment(lua_State *L) {
  lua_pushinteger(L, (lua_Integer)clc_buffer_alignment(check_buffer(L)));
  return 1;
}

static int buffer_index(lua_State *L) {
  fail(L, "a buffer is on the device, and cannot be indexed: use buf:read() or buf:map()");
}

static int buffer_newindex(lua_State *L) {
  fail(L, "a buffer is on the device, and cannot be assigned to: use buf:write(data) or buf:map()");
}

static int buffer_tostring(lua_State *L) {
  const clc_buffer *buffer = check_buffer(L);
  lua_pushfstring(L, "%s<%s>[%I] on %s", buffer->memory.storage->svm ? "svm" : "buffer",
                  buffer->type->name, (lua_Integer)buffer->count,
                  buffer->memory.context->devices[0]->name);
  return 1;
}

static int cl_sizeof(lua_State *L) {
  lua_pushinteger(L, (lua_Integer)check_type(L, 1)->size);
  return 1;
}

const handle_class buffer_class = {
    .kind = CLC_BUFFER,
    .methods = ENTRIES({"region", buffer_region, 3}, {"as", buffer_as, 2}),
    .properties = ENTRIES({"count", buffer_count, 1}, {"alignment", buffer_alignment, 1},
                          MEMBER("nbytes", clc_buffer, nbytes), MEMBER("type", clc_buffer, type),
                          MEMBER("context", clc_buffer, memory.context)),
    .metamethods = ENTRIES({"__len", buffer_count, 2}, {"__newindex", buffer_newindex, 3}),
    .context_methods = ENTRIES({"buffer", context_buffer, 4}, {"svm", context_svm, 4}),
    .functions = ENTRIES({"sizeof", cl_sizeof, 1}),
    .tostring = buffer_tostring,
    .index = buffer_index,
};
