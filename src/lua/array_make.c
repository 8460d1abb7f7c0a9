/* The constructors of arrays. */
#include "lua/array.h"

#include "array/elementwise.h"
#include "array/range.h"
#include "lua/wait.h"

#include <math.h>
#include <string.h>

int return_as(lua_State *L, clc_dtype type) {
  int temporary = lua_gettop(L);
  clc_array *array = peek_object(L, temporary);
  check(L, clc_array_cast(array, type == CLC_NO_DTYPE ? array->type : type, new_array(L)));
  release_handle(L, temporary);
  return return_arrays(L, 1);
}

/* The lanes of a vector type become a last axis. */
static clc_shape shape_of_elements(lua_State *L, const clc_type *type, size_t count) {
  if (!type->width) fail(L, "an array cannot hold the struct %s", type->name);
  return (clc_shape){type->width > 1 ? 2 : 1, {count, type->size / clc_dtypes[type->scalar].size}};
}

/* Pushes a temporary without the unused lane of a 3-vector. */
static void drop_padding(lua_State *L, clc_array *stored, const clc_type *type) {
  const clc_slice lanes[] = {{0, stored->shape.dims[0], 1, false}, {0, type->width, 1, false}};
  check(L, clc_array_slice(stored, lanes, stored->shape.rank, new_temporary(L)));
  release_handle(L, lua_gettop(L) - 1);
}

static void push_host_copy(lua_State *L, clc_host *host, clc_engine *engine) {
  clc_shape shape = shape_of_elements(L, host->type, host->count);
  clc_dtype type = (clc_dtype)host->type->scalar;
  clc_host **staging = new_handle(L, CLC_INTERNAL);
  clc_array **stored = new_temporary(L);
  check(L, clc_host_staging(engine->context, clc_dtype_stored(type),
                            host->nbytes / clc_dtypes[type].size, staging));
  check(L, clc_host_access(host, false));
  if (host->nbytes) memcpy((*staging)->data, host->data, host->nbytes);
  check(L, clc_array_upload(engine, type, &shape, *staging, stored));
  release_handle(L, lua_gettop(L) - 1);
  drop_padding(L, *stored, host->type);
}

static void push_buffer_copy(lua_State *L, clc_buffer *buffer, clc_engine *engine) {
  clc_shape shape = shape_of_elements(L, buffer->type, buffer->count);
  clc_dtype type = (clc_dtype)buffer->type->scalar;
  check(L, clc_context_same(engine->context, buffer->memory.context, "buffer"));
  clc_buffer **scalars = new_handle(L, CLC_INTERNAL);
  clc_array **stored = new_temporary(L);
  clc_order order;
  check(L, clc_buffer_as(buffer, clc_dtype_stored(type), scalars));
  check(L, clc_array_create(engine, type, &shape, stored));
  check(L, clc_engine_order(engine, NULL, &order));
  check(L, clc_buffer_copy(&order, *scalars, 0, (*stored)->buffer, 0, (*stored)->count));
  release_handle(L, lua_gettop(L) - 1);
  drop_padding(L, *stored, buffer->type);
}

/* What is on a device already stays there, unless the options name a context. */
static clc_engine *place_near(lua_State *L, clc_context *home, clc_dtype *type) {
  if (!home || (lua_istable(L, 2) && push_option(L, 2, "context")))
    return check_placement(L, 2, type);
  read_placement(L, 2, type);
  return push_engine(L, home);
}

/* A.array(list | host array | buffer | array | value [, type or options]) -> array */
static int array_array(lua_State *L) {
  clc_dtype type = CLC_NO_DTYPE;
  clc_array *array = test_array(L, 1);
  clc_buffer *buffer = test_object(L, 1, CLC_BUFFER);
  clc_host *host = test_object(L, 1, CLC_HOST);
  clc_context *home = buffer ? buffer->memory.context : NULL;
  clc_engine *engine = place_near(L, array ? array->engine->context : home, &type);

  if (buffer) {
    push_buffer_copy(L, buffer, engine);
  } else if (host) {
    push_host_copy(L, host, engine);
  } else if (array) {
    clc_array **same = new_temporary(L);
    *same = clc_retain(check_operand(L, 1, engine));
  } else if (lua_istable(L, 1)) {
    array_from_list(L, 1, engine, type, new_temporary(L));
  } else if (lua_isboolean(L, 1) || lua_type(L, 1) == LUA_TNUMBER) {
    if (type == CLC_NO_DTYPE && lua_isboolean(L, 1)) type = CLC_BOOL;
    if (type == CLC_NO_DTYPE) type = lua_isinteger(L, 1) ? CLC_LONG : CLC_FLOAT;
    clc_number number = check_number(L, 1, type, "the value");
    check(L, clc_array_constant(engine, type, NULL, number, new_temporary(L)));
  } else {
    fail(L, "needs a list, a host array or a buffer, got %s", describe(L, 1));
  }
  return return_as(L, type);
}

/* A constant takes no memory until it is written, but that would be too late to say so. */
static void check_storable(lua_State *L, const clc_array *array, clc_dtype type) {
  size_t most = array->engine->context->max_alloc_size;
  if (array->count * clc_dtypes[type].size > most)
    fail(L, "an array of %s of shape %s is above the device's max_mem_alloc_size of %zu bytes",
         clc_dtypes[type].name, clc_shape_text(&array->shape).text, most);
}

/* A.full(shape, value [, type or options]) -> array */
static int array_full(lua_State *L) {
  clc_shape shape = check_shape(L, 1);
  clc_dtype type = CLC_FLOAT;
  clc_engine *engine = check_placement(L, 3, &type);
  clc_number number = check_number(L, 2, type, "the value");
  check(L, clc_array_constant(engine, type, &shape, number, new_array(L)));
  check_storable(L, test_array(L, -1), type);
  return return_arrays(L, 1);
}

static int fill_with(lua_State *L, int value) {
  lua_pushinteger(L, value);
  lua_insert(L, 2);
  return array_full(L);
}

static int array_zeros(lua_State *L) {
  return fill_with(L, 0);
}

static int array_ones(lua_State *L) {
  return fill_with(L, 1);
}

/* A.eye(n [, type or options]) -> array */
static int array_eye(lua_State *L) {
  size_t size = check_count(L, 1, "the size");
  clc_dtype type = CLC_FLOAT;
  clc_engine *engine = check_placement(L, 2, &type);
  check(L, clc_array_eye(engine, size, new_temporary(L)));
  check_storable(L, peek_object(L, -1), type);
  return return_as(L, type);
}

static double check_finite(lua_State *L, int index, const char *what) {
  if (lua_type(L, index) != LUA_TNUMBER || !isfinite(lua_tonumber(L, index)))
    fail(L, "%s needs a finite number, got %s", what, describe(L, index));
  return lua_tonumber(L, index);
}

static int integer_range(lua_State *L, clc_engine *engine, clc_dtype type) {
  int64_t from = check_integer(L, 1, "the start"), to = check_integer(L, 2, "the end");
  int64_t step = check_integer(L, 3, "the step");
  uint64_t span = step > 0 ? (uint64_t)to - (uint64_t)from : (uint64_t)from - (uint64_t)to;
  uint64_t steps = span / (step > 0 ? (uint64_t)step : 0 - (uint64_t)step);
  bool empty = step > 0 ? from > to : from < to;
  if (!empty && steps == UINT64_MAX) fail(L, "the range has too many elements");
  size_t count = empty ? 0 : steps + 1;
  if (count && type != CLC_NO_DTYPE) {
    uint64_t last = (uint64_t)from + steps * (uint64_t)step;
    lua_pushinteger(L, (lua_Integer)last);
    check_number(L, 1, type, "the start");
    check_number(L, lua_gettop(L), type, "the end");
  }
  check(L, clc_array_range(engine, from, step, count, new_temporary(L)));
  return return_as(L, type);
}

/* A.range(n [, type or options]), A.range(from, to [, step] [, type or options]) -> array */
static int array_range(lua_State *L) {
  int numbers = 1;
  while (numbers < 3 && lua_type(L, numbers + 1) == LUA_TNUMBER)
    numbers++;
  if (numbers == 2 && lua_isnil(L, 3)) lua_remove(L, 3);
  for (int surplus = numbers + 2; surplus <= lua_gettop(L); surplus++)
    if (!lua_isnil(L, surplus)) fail(L, "the type or options must be the last argument");
  lua_settop(L, numbers + 1);
  for (int missing = numbers; missing < 3; missing++) {
    lua_pushinteger(L, 1);
    lua_insert(L, missing == 1 ? 1 : 3);
  }

  double from = check_finite(L, 1, "the start"), to = check_finite(L, 2, "the end");
  double step = check_finite(L, 3, "the step");
  if (step == 0) fail(L, "the step must not be 0");
  clc_dtype type = CLC_NO_DTYPE;
  clc_engine *engine = check_placement(L, 4, &type);
  bool integers = lua_isinteger(L, 1) && lua_isinteger(L, 2) && lua_isinteger(L, 3);
  if (integers || (type != CLC_NO_DTYPE && !clc_dtype_is_float(type)))
    return integer_range(L, engine, type);

  /* The end is included even if rounding puts it a hair too far, as for 0.3 by 0.1. */
  double steps = (to - from) / step, slack = (fabs(from) + fabs(to)) / fabs(step) * 0x1p-50;
  double count = fmax(floor(steps + fmin(slack, 0.25)) + 1, 0);
  if (count > 0x1p62) fail(L, "the range has too many elements");
  double last = from + (count - 1) * step;
  check(L,
        clc_array_spaced(engine, type == CLC_NO_DTYPE ? CLC_FLOAT : type, from, step,
                         step > 0 ? fmin(last, to) : fmax(last, to), (size_t)count, new_array(L)));
  return return_arrays(L, 1);
}

/* A.linspace(from, to, n [, type or options]) -> array */
static int array_linspace(lua_State *L) {
  double from = check_finite(L, 1, "the start"), to = check_finite(L, 2, "the end");
  size_t count = check_count(L, 3, "the count");
  clc_dtype type = CLC_FLOAT;
  clc_engine *engine = check_placement(L, 4, &type);
  double step = count > 1 ? (to - from) / (double)(count - 1) : 0;
  bool real = clc_dtype_is_float(type);
  clc_dtype widest = engine->has_double ? CLC_DOUBLE : CLC_FLOAT;
  clc_array **values = new_temporary(L);
  check(L, clc_array_spaced(engine, real ? type : widest, from, step, count > 1 ? to : from, count,
                            values));
  if (!real) check(L, clc_array_apply(CLC_OP_floor, values, new_temporary(L)));
  return return_as(L, type);
}

void open_array_make(lua_State *L) {
  static const entry functions[] = {{"array", array_array, 2},       {"zeros", array_zeros, 2},
                                    {"ones", array_ones, 2},         {"full", array_full, 3},
                                    {"eye", array_eye, 2},           {"range", array_range, 4},
                                    {"linspace", array_linspace, 4}, {0}};
  add_array_functions(L, functions, false);
}
