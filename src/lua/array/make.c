/* The constructors of arrays. */
#include "lua/array/tape.h"

#include "array/graph/view.h"

/* Returns the temporary on top as an array of `type`. */
static int return_as(lua_State *L, clc_dtype type) {
  int temporary = lua_gettop(L);
  clc_array *array = peek_object(L, temporary);
  check(L, clc_operate_on(&clc_cast_operation, array,
                          &(clc_dtype){type == CLC_NO_DTYPE ? array->type : type}, new_array(L)));
  release_handle(L, temporary);
  return return_array(L);
}

/* The lanes of a vector type become a last axis. */
static clc_shape shape_of_elements(lua_State *L, const clc_type *type, size_t count) {
  if (!type->width) fail(L, "an array cannot hold the struct %s", type->name);
  return (clc_shape){type->width > 1 ? 2 : 1, {count, type->size / clc_dtypes[type->scalar].size}};
}

/* Pushes a temporary without the unused lane of a 3-vector. */
static void drop_padding(lua_State *L, clc_array *stored, const clc_type *type) {
  const clc_slices lanes = {stored->shape.rank,
                            {{0, stored->shape.dims[0], 1}, {0, type->width, 1}}};
  check(L, clc_operate_on(&clc_slice_operation, stored, &lanes, new_temporary(L)));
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
  if (begins_complex(L)) return call_complex(L, NULL);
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
    check_operand(L, 1, (operand_defaults){engine, CLC_FLOAT});
    if (type != CLC_NO_DTYPE) return return_recorded(L, &clc_cast_operation, array, &type);
    push_copy(L, 1);
    return 1;
  } else if (lua_istable(L, 1)) {
    list_items items =
        array_from_real_list(L, 1, (operand_defaults){engine, CLC_FLOAT}, type, new_temporary(L));
    if (items) lua_settop(L, 2);
    if (items) return items == COMPLEX_ITEM ? call_complex(L, NULL) : call_library(L, "array");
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
  const clc_array *value = test_first_part(L, 2);
  if (value && !value->shape.rank) return call_library(L, "full");
  if (has_complex(L)) return call_complex(L, "full");
  clc_shape shape = check_shape(L, 1);
  clc_dtype type = CLC_FLOAT;
  clc_engine *engine = check_placement(L, 3, &type);
  clc_number number = check_number(L, 2, type, "the value");
  check(L, clc_array_constant(engine, type, &shape, number, new_array(L)));
  check_storable(L, test_array(L, -1), type);
  return return_array(L);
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

const entry make_functions[] = {{"array", array_array, 2},
                                {"zeros", array_zeros, 2},
                                {"ones", array_ones, 2},
                                {"full", array_full, 3},
                                {0}};
