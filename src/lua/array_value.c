/* Evaluating arrays, and getting their values out. */
#include "lua/array.h"

#include "array/view.h"
#include "core/queue.h"
#include "lua/value.h"
#include "lua/wait.h"

#include <math.h>

/* Pushes the part of an array from axis `depth` on, and returns the end of its elements. */
static const char *push_lists(lua_State *L, const clc_array *array, unsigned depth,
                              const char *data) {
  size_t size = clc_dtypes[array->type].size;
  if (depth == array->shape.rank) {
    push_element(L, array->type, data);
    return data + size;
  }
  size_t length = array->shape.dims[depth];
  if (depth + 1 == array->shape.rank && array->type != CLC_BOOL) {
    push_elements(L, clc_dtype_stored(array->type), length, data);
    return data + length * size;
  }
  lua_createtable(L, (int)length, 0);
  for (size_t i = 1; i <= length; i++) {
    data = push_lists(L, array, depth + 1, data);
    lua_rawseti(L, -2, (lua_Integer)i);
  }
  return data;
}

/* The stack ends with the memo and the deadline. */
static int finish_read(lua_State *L) {
  int top = lua_gettop(L);
  clc_memo *memo = peek_object(L, top - 1);
  clc_array *array = memo->arrays[0];
  const void *data = "";
  clc_status status = array->count ? clc_array_read(array, &memo->reads[0], &data) : CLC_OK;
  if (status) return retry_until(L, status, array->engine, top, finish_read, lua_tonumber(L, top));
  luaL_checkstack(L, CLC_MAX_RANK + LUA_MINSTACK, NULL);
  push_lists(L, array, 0, data);
  /* As garbage, the memo would make the next write to the array copy it. */
  release_handle(L, top - 1);
  pace_collector(L);
  return 1;
}

int return_read(lua_State *L, double deadline) {
  lua_pushnumber(L, deadline);
  return finish_read(L);
}

static double check_timeout(lua_State *L, int index) {
  check_options(L, index, "timeout");
  return opt_deadline(L, index);
}

/* a:totable([options]) -> nested lists */
static int array_totable(lua_State *L) {
  clc_array *array = check_array(L, 1);
  double deadline = check_timeout(L, 2);
  size_t values = 1; /* an empty array can still have many lists */
  for (unsigned axis = 0; axis < array->shape.rank && array->shape.dims[axis]; axis++)
    values *= array->shape.dims[axis];
  check_table_size(L, clc_dtype_stored(array->type), values);
  clc_memo *memo = get_memo(L, lua_gettop(L) + 1); /* may raise, so it comes before the retain */
  memo->arrays[0] = clc_retain(array);
  return return_read(L, deadline);
}

/* a:item([options]) -> value */
static int array_item(lua_State *L) {
  clc_array *array = check_array(L, 1);
  double deadline = check_timeout(L, 2);
  if (array->count != 1)
    fail(L, "needs an array of one element, got one of shape %s",
         clc_shape_text(&array->shape).text);
  clc_memo *memo = get_memo(L, lua_gettop(L) + 1);
  check(L, clc_array_reshape(array, &(clc_shape){0}, &memo->arrays[0]));
  return return_read(L, deadline);
}

/* a:eval() -> a */
static int array_eval(lua_State *L) {
  clc_array *array = check_array(L, 1);
  clc_status status = clc_array_compute(array);
  if (status) return retry(L, status, array->engine, 1, array_eval);
  return settle(L, array->engine->context->default_queues[0], 1);
}

/* a:copy() -> array. The two share their value until one of them is written. */
static int array_copy(lua_State *L) {
  clc_array **copy = new_array(L);
  *copy = clc_retain(check_array(L, 1));
  return 1;
}

/* a:buffer() -> buffer */
static int array_buffer(lua_State *L) {
  clc_array *array = check_array(L, 1);
  clc_engine *engine = array->engine;
  clc_status status = clc_array_evaluate(array);
  if (status) return retry(L, status, engine, 1, array_buffer);

  clc_buffer **buffer = new_handle(L, CLC_BUFFER);
  clc_event **upload = new_handle(L, CLC_INTERNAL);
  clc_order order;
  check(L, clc_buffer_create(engine->context, clc_dtype_stored(array->type), array->count,
                             &(clc_buffer_options){.uninitialized = true}, upload, buffer));
  lua_pop(L, 1);
  publish_handle(L);
  /* Like any new buffer, it is ready for every queue on return. */
  clc_event **copied = new_handle(L, CLC_EVENT);
  check(L, clc_engine_order(engine, copied, &order));
  check(L, clc_buffer_copy(&order, clc_array_buffer(array), 0, *buffer, 0, array->count));
  pace_collector(L);
  return wait_for(L, INFINITY, return_under_event);
}

/* The stack has the deadline, the events still to wait for, and one that has ended. */
static int finish_next(lua_State *L) {
  lua_pop(L, 1);
  if (lua_gettop(L) > 1) return wait_for(L, lua_tonumber(L, 1), finish_next);
  lua_pushboolean(L, true);
  return 1;
}

/* A.finish([timeout]) -> true */
static int array_finish(lua_State *L) {
  lua_pushnumber(L, check_deadline(L, 1));
  lua_replace(L, 1);
  /* Handles come first, since making one may run finalisers that change the list. */
  clc_list *busy = &get_runtime(L)->busy;
  size_t count = busy->count, used = 0;
  luaL_checkstack(L, (int)count + LUA_MINSTACK, NULL);
  clc_event **tails[count + 1];
  for (size_t i = 0; i < count; i++)
    tails[i] = new_handle(L, CLC_EVENT);
  CLC_EACH (clc_object, object, &get_runtime(L)->objects[CLC_CONTEXT], link) {
    const clc_context *context = (clc_context *)object;
    if (!context->engine || !context->default_queues[0]) continue;
    if (used < count) check(L, clc_queue_tail(context->default_queues[0], tails[used]));
    if (used < count && *tails[used])
      used++;
    else
      check(L, clc_queue_take_error(context->default_queues[0]));
  }
  lua_settop(L, 1 + (int)used);
  lua_pushnil(L);
  return finish_next(L);
}

void open_array_value(lua_State *L) {
  static const entry methods[] = {{"totable", array_totable, 2}, {"item", array_item, 2},
                                  {"eval", array_eval, 1},       {"copy", array_copy, 1},
                                  {"buffer", array_buffer, 1},   {0}};
  static const entry functions[] = {{"finish", array_finish, 1}, {0}};
  add_array_functions(L, methods, true);
  add_array_functions(L, functions, false);
}
