/* Evaluating arrays, and getting their values out. */
#include "lua/array/tape.h"

#include "array/eval/evaluate.h"
#include "lua/support/wait.h"

#include <math.h>

/* Pushes the part of an array from axis `depth` on, and returns the end of its elements. */
static const char *push_part(lua_State *L, const clc_array *array, unsigned depth,
                             const char *data) {
  size_t size = clc_dtypes[array->type].size;
  if (depth == array->shape.rank) {
    push_element(L, array->type, data);
    return data + size;
  }
  size_t length = array->shape.dims[depth];
  if (depth + 1 == array->shape.rank && array->type < CLC_SCALAR_COUNT) {
    push_elements(L, clc_dtype_stored(array->type), length, data);
    return data + length * size;
  }
  lua_createtable(L, (int)length, 0);
  for (size_t i = 1; i <= length; i++) {
    data = push_part(L, array, depth + 1, data);
    lua_rawseti(L, -2, (lua_Integer)i);
  }
  return data;
}

int push_lists(lua_State *L, const clc_array *array, const void *elements) {
  luaL_checkstack(L, CLC_MAX_RANK + LUA_MINSTACK, NULL);
  push_part(L, array, 0, elements);
  return 1;
}

static double check_timeout(lua_State *L, int index) {
  check_options(L, index, "timeout");
  return opt_deadline(L, index);
}

/* a:totable([options]) -> nested lists */
static int array_totable(lua_State *L) {
  if (has_complex(L)) return call_complex(L, NULL);
  clc_array *array = check_array(L, 1);
  double deadline = check_timeout(L, 2);
  size_t values = 1; /* an empty array can still have many lists */
  for (unsigned axis = 0; axis < array->shape.rank && array->shape.dims[axis]; axis++)
    values *= array->shape.dims[axis];
  check_table_size(L, clc_dtype_stored(array->type), values);
  clc_array **read = new_reading(L, deadline, push_lists);
  *read = clc_retain(array);
  return return_read(L);
}

/* a:item([options]) -> value */
static int array_item(lua_State *L) {
  if (has_complex(L)) return call_complex(L, NULL);
  clc_array *array = check_array(L, 1);
  double deadline = check_timeout(L, 2);
  if (array->count != 1)
    fail(L, "needs an array of one element, got one of shape %s",
         clc_shape_text(&array->shape).text);
  check(L, clc_operate_on(&clc_reshape_operation, array, &(clc_shape){0},
                          new_reading(L, deadline, push_lists)));
  return return_read(L);
}

/* A.eval(a, ...) -> a, ... */
static int array_eval(lua_State *L) {
  int given = lua_gettop(L), count = 0;
  clc_array *few[16], **arrays = 2 * given > (int)CLC_LENGTH(few)
                                     ? new_scratch(L, 2 * (size_t)given * sizeof(clc_array *))
                                     : few;
  for (int i = 1; i <= given || i == 1; i++) {
    const clc_variable *complex = test_complex(L, i);
    arrays[count++] = check_first_part(L, i);
    if (complex) arrays[count++] = complex->parts[1]->value;
  }
  for (int first = 0, end = 1; first < count; first = end++) {
    while (end < count && arrays[end]->engine == arrays[first]->engine)
      end++;
    check(L, clc_arrays_compute(arrays + first, (size_t)(end - first)));
  }
  clc_engine *engine = arrays[0]->engine;
  lua_settop(L, given);
  return throttle_arrays(L, engine, given);
}

/* a:copy() -> array. The two share their value until one of them is written. */
static int array_copy(lua_State *L) {
  if (test_complex(L, 1)) return call_complex(L, NULL);
  push_copy(L, 1);
  return 1;
}

/* a:buffer() -> buffer */
static int array_buffer(lua_State *L) {
  lua_settop(L, 1);
  if (prepare_array_argument(L, 1, false)) return wait_for(L, INFINITY, array_buffer);
  clc_array *array = check_first_part(L, 1);
  clc_engine *engine = array->engine;
  size_t nbytes = 0;
  clc_context *context = NULL;
  const clc_type *type = array_argument_type(L, 1, &nbytes, &context);

  clc_buffer **buffer = new_handle(L, CLC_BUFFER);
  clc_order order;
  check(L, clc_buffer_create(context, type, array->count,
                             &(clc_buffer_options){.uninitialized = true}, buffer));
  publish_handle(L);
  /* Like any new buffer, it is ready for every queue on return. */
  clc_event **copied = new_handle(L, CLC_EVENT);
  check(L, clc_engine_order(engine, copied, &order));
  clc_buffer *source = array_argument(L, 1);
  if (!source) fail(L, "a finaliser changed the array during the call");
  check(L, clc_buffer_copy(&order, source, 0, *buffer, 0, nbytes / source->type->size));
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
  CLC_EACH (clc_engine, engine, &get_module(L)->engines, link) {
    const clc_context *context = engine->context;
    if (!context->default_queues[0]) continue;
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
                                  {"eval", array_eval, VARARG},  {"copy", array_copy, 1},
                                  {"buffer", array_buffer, 1},   {0}};
  static const entry functions[] = {{"finish", array_finish, 1}, {0}};
  add_array_methods(L, methods);
  set_entries(L, functions);
}
