#include "core/memory/map.h"
#include "lua/objects/classes.h"
#include "lua/objects/transfer.h"
#include "lua/support/value.h"
#include "lua/support/wait.h"

static clc_host *check_host(lua_State *L) {
  return check_object(L, 1, CLC_HOST);
}

static char *element(const clc_host *host, size_t offset) {
  return offset ? (char *)host->data + offset * host->type->size : host->data;
}

/* The type is at `at`, and `init` follows. */
static int create(lua_State *L, clc_context *pin_for, int at) {
  const clc_type *type = check_type(L, at);
  size_t count = count_init(L, at + 1, type);
  clc_host **host = new_handle(L, CLC_HOST);
  check(L, clc_host_create(get_runtime(L), pin_for, type, count, host));
  if (lua_type(L, at + 1) == LUA_TNUMBER)
    memset((*host)->data, 0, (*host)->nbytes);
  else
    copy_data(L, at + 1, *host);
  publish_handle(L);
  return throttle(L, NULL, 1);
}

static int cl_host(lua_State *L) {
  return create(L, NULL, 1);
}

static int context_host(lua_State *L) {
  return create(L, check_object(L, 1, CLC_CONTEXT), 2);
}

/* The offset for the index at 2, which is past the end unless the index is a position. */
static size_t index_offset(lua_State *L) {
  return lua_type(L, 2) == LUA_TNUMBER ? (size_t)lua_tointeger(L, 2) - 1 : SIZE_MAX;
}

static int host_index(lua_State *L) {
  clc_host *host = check_host(L);
  size_t offset = index_offset(L);
  if (offset >= host->count) return 0;
  check(L, clc_host_access(host, false));
  if (!host->type->width) check_table_size(L, host->type, 1);
  push_value(L, host->type, element(host, offset));
  return 1;
}

static int host_newindex(lua_State *L) {
  clc_host *host = check_host(L);
  size_t offset = index_offset(L);
  if (offset >= host->count)
    fail(L, "the index must be from 1 to %zu, got %s", host->count, describe(L, 2));
  char small[128]; /* spares a scalar or vector the scratch memory */
  const void *value = small;
  if (host->type->size > sizeof small) {
    value = check_value(L, 3, host->type, "the value");
  } else if (to_value(L, 3, host->type, small)) {
    clc_error_prefix("element %zu ", offset + 1);
    fail_core(L);
  }
  check(L, clc_host_access(host, true));
  memcpy(element(host, offset), value, host->type->size);
  return 0;
}

static int host_read(lua_State *L) {
  clc_host *host = check_host(L);
  check_options(L, 2, "offset count as");
  span part = opt_span(L, 2, host->count, "host array");
  result_form form = opt_form(L, 2, host->type, part.count);
  check(L, clc_host_access(host, false));
  if (form != AS_HOST) {
    push_host_data(L, host->type, part.count, element(host, part.offset), form);
    return 1;
  }
  clc_host **copy = new_handle(L, CLC_HOST);
  check(L, clc_host_create(get_runtime(L), NULL, host->type, part.count, copy));
  if (part.count) memcpy((*copy)->data, element(host, part.offset), (*copy)->nbytes);
  publish_handle(L);
  return throttle(L, NULL, 1);
}

static int host_write(lua_State *L) {
  clc_host *host = check_host(L);
  check_options(L, 3, "offset");
  size_t offset = opt_count(L, 3, "offset", 0);
  check(L, clc_check_span(offset, count_data(L, 2, host->type), host->count, "host array"));
  /* Through a copy, so that a bad element changes nothing. */
  clc_host *data = check_data(L, 2, NULL, host->type);
  check(L, clc_check_span(offset, data->nbytes / host->type->size, host->count, "host array"));
  check(L, clc_host_access(data, false));
  check(L, clc_host_access(host, true));
  if (data->nbytes) memmove(element(host, offset), data->data, data->nbytes);
  release_handle(L, 4);
  lua_pushboolean(L, true);
  return 1;
}

static int host_fill(lua_State *L) {
  clc_host *host = check_host(L);
  const void *value = check_value(L, 2, host->type, "the value");
  check_options(L, 3, "offset count");
  span part = opt_span(L, 3, host->count, "host array");
  check(L, clc_host_access(host, true));
  char *first = element(host, part.offset);
  size_t nbytes = part.count * host->type->size;
  if (nbytes) memcpy(first, value, host->type->size);
  for (size_t done = host->type->size; done < nbytes; done *= 2)
    memcpy(first + done, first, nbytes - done < done ? nbytes - done : done);
  lua_pushboolean(L, true);
  return 1;
}

static int host_count(lua_State *L) {
  lua_pushinteger(L, (lua_Integer)check_host(L)->count);
  return 1;
}

static int host_row_pitch(lua_State *L) {
  const clc_host *host = check_host(L);
  return return_size(L, host->row_pitch / host->type->size);
}

static int host_slice_pitch(lua_State *L) {
  const clc_host *host = check_host(L);
  return return_size(L, host->slice_pitch / host->type->size);
}

static int host_tostring(lua_State *L) {
  const clc_host *host = check_host(L);
  lua_pushfstring(L, "host<%s>[%I]%s", host->type->name, (lua_Integer)host->count,
                  host->mapped   ? " (mapped)"
                  : host->pinned ? " (pinned)"
                                 : "");
  return 1;
}

static void on_release(void *object, bool on_purpose) {
  if (on_purpose) clc_mapping_end(object);
}

const handle_class host_class = {
    .kind = CLC_HOST,
    .methods = ENTRIES({"read", host_read, 2}, {"write", host_write, 3}, {"fill", host_fill, 3}),
    .properties = ENTRIES({"count", host_count, 1}, {"row_pitch", host_row_pitch, 1},
                          {"slice_pitch", host_slice_pitch, 1}, MEMBER("nbytes", clc_host, nbytes),
                          MEMBER("type", clc_host, type)),
    .metamethods = ENTRIES({"__len", host_count, 2}, {"__newindex", host_newindex, 3}),
    .context_methods = ENTRIES({"host", context_host, 3}),
    .functions = ENTRIES({"host", cl_host, 2}),
    .tostring = host_tostring,
    .index = host_index,
    .on_release = on_release,
};
