#include "lua/objects/transfer.h"

#include "core/memory/map.h"
#include "core/memory/transfer.h"
#include "lua/objects/classes.h"
#include "lua/support/value.h"
#include "lua/support/wait.h"

request queue_request(lua_State *L) {
  return (request){.order.queue = check_object(L, 1, CLC_QUEUE), .at = 2};
}

static const clc_memory *check_memory(lua_State *L, int index) {
  const clc_memory *image = test_object(L, index, CLC_IMAGE);
  return image ? image : check_object(L, index, CLC_BUFFER);
}

static request short_request(lua_State *L) {
  request call = {.order.safe = true, .at = 1, .is_short = true};
  check(L, clc_context_queue(check_memory(L, 1)->context, NULL, &call.order.queue));
  return call;
}

void read_command_options(lua_State *L, request *call, int index, const char *names) {
  check_keys(L, index, 0, names, call->is_short ? "after timeout" : "after");
  if (call->deadline == 0) call->deadline = opt_deadline(L, index);
  opt_after(L, index, &call->order);
  call->order.event = new_handle(L, CLC_EVENT);
  call->event = lua_gettop(L);
}

span opt_span(lua_State *L, int options, size_t total, const char *what) {
  size_t offset = opt_count(L, options, "offset", 0);
  size_t count = opt_count(L, options, "count", offset < total ? total - offset : 0);
  check(L, clc_check_span(offset, count, total, what));
  return (span){offset, count};
}

result_form opt_form(lua_State *L, int options, const clc_type *type, size_t count) {
  static const char *const names[] = {"table", "string", "host", NULL};
  result_form form = opt_choice(L, options, "as", names, AS_TABLE);
  if (form == AS_TABLE) check_table_size(L, type, count);
  return form;
}

void push_host_data(lua_State *L, const clc_type *type, size_t count, const void *bytes,
                    result_form form) {
  if (form == AS_STRING)
    lua_pushlstring(L, bytes, count * type->size);
  else
    push_elements(L, type, count, bytes);
}

clc_host *read_destination(lua_State *L, const request *call, int options, const clc_type *type,
                           size_t count, result_form *form) {
  clc_host *into = opt_object(L, options, "into", CLC_HOST);
  if (into) {
    size_t room = count_data(L, lua_gettop(L), type);
    if (room < count) fail(L, "into has room for %zu elements, too few for %zu", room, count);
    if (push_option(L, options, "as")) fail(L, "takes either as or into, not both");
    *form = AS_HOST;
    return into;
  }
  *form = opt_form(L, options, type, count);
  clc_host **made = new_handle(L, CLC_INTERNAL);
  check(L, *form == AS_HOST ? clc_host_create(get_runtime(L), NULL, type, count, made)
                            : clc_host_staging(call->order.queue->context, type, count, made));
  return *made;
}

static int return_value_once(lua_State *L) {
  int event = lua_gettop(L);
  return_event_value(L);
  release_handle(L, event);
  return 1;
}

int finish_command(lua_State *L, const request *call, clc_host *result, result_form form) {
  clc_event *event = *call->order.event;
  if (result) event->result = clc_retain(result);
  event->form = form;
  /* The command holds its staging memory now, so that need not wait for the collector. */
  for (int i = lua_gettop(L); i > call->at; i--)
    if (handle_kind(L, i) == CLC_INTERNAL) release_handle(L, i);
  lua_settop(L, call->event);
  if (!call->is_short) return throttle(L, call->order.queue, 1);
  get_runtime(L)->allocated = 0;
  pace_collector(L);
  return wait_for_read(L, call->deadline, return_value_once);
}

static int memory_read(lua_State *L, request call) {
  if (test_object(L, call.at, CLC_IMAGE)) return image_read(L, &call);
  clc_buffer *buffer = check_object(L, call.at, CLC_BUFFER);
  int options = call.at + 1;
  read_command_options(L, &call, options, "offset count as into");
  span part = opt_span(L, options, buffer->count, "buffer");
  result_form form = AS_TABLE;
  clc_host *into = read_destination(L, &call, options, buffer->type, part.count, &form);
  check(L, clc_buffer_read(&call.order, buffer, part.offset, part.count, into));
  return finish_command(L, &call, into, form);
}

static int memory_write(lua_State *L, request call) {
  if (test_object(L, call.at, CLC_IMAGE)) return image_write(L, &call);
  clc_buffer *buffer = check_object(L, call.at, CLC_BUFFER);
  size_t count = count_data(L, call.at + 1, buffer->type);
  read_command_options(L, &call, call.at + 2, "offset");
  size_t offset = opt_count(L, call.at + 2, "offset", 0);
  check(L, clc_check_span(offset, count, buffer->count, "buffer"));
  clc_host *data = check_data(L, call.at + 1, buffer->memory.context, buffer->type);
  check(L, clc_buffer_write(&call.order, buffer, offset, count, data));
  return finish_command(L, &call, NULL, AS_NOTHING);
}

static int memory_fill(lua_State *L, request call) {
  if (test_object(L, call.at, CLC_IMAGE)) return image_fill(L, &call);
  clc_buffer *buffer = check_object(L, call.at, CLC_BUFFER);
  const void *value = check_value(L, call.at + 1, buffer->type, "the value");
  read_command_options(L, &call, call.at + 2, "offset count");
  span part = opt_span(L, call.at + 2, buffer->count, "buffer");
  check(L, clc_buffer_fill(&call.order, buffer, part.offset, part.count, value));
  return finish_command(L, &call, NULL, AS_NOTHING);
}

static int memory_map(lua_State *L, request call) {
  if (test_object(L, call.at, CLC_IMAGE)) return image_map(L, &call);
  clc_buffer *buffer = check_object(L, call.at, CLC_BUFFER);
  int options = call.at + 1;
  read_command_options(L, &call, options, "offset count access");
  span part = opt_span(L, options, buffer->count, "buffer");
  check(L,
        clc_buffer_map(&call.order, buffer, part.offset, part.count, opt_map_access(L, options)));
  return finish_command(L, &call, NULL, AS_HOST);
}

static int queue_copy(lua_State *L) {
  request call = queue_request(L);
  if (test_object(L, 2, CLC_IMAGE) || test_object(L, 3, CLC_IMAGE)) return image_copy(L, &call);
  clc_buffer *from = check_object(L, 2, CLC_BUFFER);
  clc_buffer *to = check_object(L, 3, CLC_BUFFER);
  if (clc_type_match(to->type, from->type, 0))
    fail(L,
         "cannot copy a buffer of %s to a buffer of %s: buf:as(type) gives the same bytes as "
         "another type",
         from->type->name, to->type->name);
  read_command_options(L, &call, 4, "count src_offset dst_offset");
  size_t from_offset = opt_count(L, 4, "src_offset", 0);
  size_t to_offset = opt_count(L, 4, "dst_offset", 0);
  size_t count =
      opt_count(L, 4, "count", from_offset < from->count ? from->count - from_offset : 0);
  check(L, clc_buffer_copy(&call.order, from, from_offset, to, to_offset, count));
  return finish_command(L, &call, NULL, AS_NOTHING);
}

static void *check_movable(lua_State *L, int index) {
  void *object = test_object(L, index, CLC_BUFFER);
  if (!object) object = test_object(L, index, CLC_IMAGE);
  if (!object) fail(L, "needs buffers or images, got %s", describe(L, index));
  return object;
}

/* q:migrate(memory | { memory, ... } [, options]) -> event */
static int queue_migrate(lua_State *L) {
  request call = queue_request(L);
  read_command_options(L, &call, 3, "host content_undefined");
  cl_mem_migration_flags flags = 0;
  if (opt_boolean(L, 3, "host", false)) flags |= CL_MIGRATE_MEM_OBJECT_HOST;
  if (opt_boolean(L, 3, "content_undefined", false))
    flags |= CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;

  size_t count = lua_istable(L, 2) ? check_list(L, 2, "the list") : 1;
  void **objects = read_objects(L, 2, count, check_movable);
  check(L, clc_migrate(&call.order, objects, count, flags));
  return finish_command(L, &call, NULL, AS_NOTHING);
}

typedef int memory_command(lua_State *L, request call);

static int run_short(lua_State *L, memory_command *command, int arity, double deadline);

/* The stack has the arguments of a read or a map, whether it is a map, its deadline and an event.
 */
static int fetch_again(lua_State *L) {
  memory_command *command = lua_toboolean(L, 3) ? memory_map : memory_read;
  double deadline = lua_tonumber(L, 4);
  lua_settop(L, 2);
  return run_short(L, command, 2, deadline);
}

/* `deadline` is 0 until it has been read. */
static int run_short(lua_State *L, memory_command *command, int arity, double deadline) {
  request call = short_request(L);
  bool fetches = command == memory_read || command == memory_map;
  if (deadline == 0 && fetches && lua_istable(L, arity) && !push_option(L, arity, "into"))
    deadline = opt_deadline(L, arity);
  lua_settop(L, arity);
  call.deadline = deadline;
  if (deadline == 0 || !push_abandoned_read(L, call.order.queue, deadline)) return command(L, call);
  lua_pushboolean(L, command == memory_map);
  lua_pushnumber(L, deadline);
  lua_rotate(L, 3, 2);
  return wait_for_end(L, deadline, fetch_again);
}

/* name, arity of the short form */
#define COMMANDS(X) X(read, 2) X(write, 3) X(fill, 3) X(map, 2)

#define X(name, arity)                                                                             \
  static int queue_##name(lua_State *L) {                                                          \
    return memory_##name(L, queue_request(L));                                                     \
  }                                                                                                \
  static int short_##name(lua_State *L) {                                                          \
    return run_short(L, memory_##name, arity, 0);                                                  \
  }
COMMANDS(X)
#undef X

#define SHORT_FORM(name, arity) {#name, short_##name, arity},
static const entry short_forms[] = {COMMANDS(SHORT_FORM){0}};

void open_transfer(lua_State *L) {
#define COMMAND(name, arity) {#name, queue_##name, (arity) + 1},
  static const entry commands[] = {
      COMMANDS(COMMAND){"copy", queue_copy, 4}, {"migrate", queue_migrate, 3}, {0}};
  extend_class(L, &(handle_class){.kind = CLC_QUEUE, .methods = commands});
  extend_class(L, &(handle_class){.kind = CLC_BUFFER, .methods = short_forms});
  extend_class(L, &(handle_class){.kind = CLC_IMAGE, .methods = short_forms});
}
