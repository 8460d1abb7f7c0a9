/* Indexing by integers and slices. */
#include "lua/array.h"

#include "array/assign.h"
#include "lua/wait.h"

#include <inttypes.h>
#include <math.h>

static int64_t check_index(lua_State *L, int index) {
  if (lua_isboolean(L, index))
    fail(L, "the index is a Lua boolean: == compares arrays by identity, so use a:eq(b)");
  return check_integer(L, index, "an index");
}

static bool is_inside(int64_t index, size_t length) {
  return index && index <= (int64_t)length && index >= -(int64_t)length;
}

static int64_t slice_field(lua_State *L, int index, int field, const char *what,
                           int64_t otherwise) {
  if (lua_rawgeti(L, index, field) != LUA_TNIL) otherwise = check_integer(L, lua_gettop(L), what);
  lua_pop(L, 1);
  return otherwise;
}

static clc_slice check_range(lua_State *L, int index, int64_t length) {
  for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1))
    if (!lua_isinteger(L, -2) || lua_tointeger(L, -2) < 1 || lua_tointeger(L, -2) > 3)
      fail(L, "a slice is { from, to, step }; to pick elements, index by an array");
  int64_t step = slice_field(L, index, 3, "a slice's step", 1);
  if (!step) fail(L, "a slice's step must not be 0");
  int64_t from = slice_field(L, index, 1, "a slice's start", step > 0 ? 1 : -1);
  int64_t to = slice_field(L, index, 2, "a slice's end", step > 0 ? -1 : 1);
  if (from < 0) from += length + 1;
  if (to < 0) to += length + 1;

  int64_t low = step > 0 ? from : to, high = step > 0 ? to : from;
  if (low < 1) low = 1;
  if (high > length) high = length;
  if (low > high) return (clc_slice){0, 0, 1, false};
  size_t count = (size_t)((step > 0 ? high - low : low - high) / step) + 1;
  return (clc_slice){(size_t)(step > 0 ? low : high) - 1, count, count > 1 ? step : 1, false};
}

clc_slice check_slice(lua_State *L, int index, const clc_shape *shape, unsigned axis) {
  int64_t length = (int64_t)shape->dims[axis];
  if (lua_istable(L, index)) return check_range(L, index, length);
  int64_t at = check_index(L, index);
  if (!is_inside(at, (size_t)length))
    fail(L, "index %" PRId64 " is outside axis %u of the shape %s%s", at, axis + 1,
         clc_shape_text(shape).text, at ? "" : ": indices count from 1");
  return (clc_slice){(size_t)(at < 0 ? at + length : at - 1), 1, 1, true};
}

bool key_has_array(lua_State *L) {
  bool found = handle_kind(L, 2) == CLC_ARRAY;
  for (int i = 1; !found && lua_istable(L, 2) && i <= CLC_MAX_RANK; i++) {
    lua_rawgeti(L, 2, i);
    found = handle_kind(L, lua_gettop(L)) == CLC_ARRAY;
    lua_pop(L, 1);
  }
  return found;
}

/* Reads the key at 2, and returns how many axes it covers. */
static unsigned check_key(lua_State *L, const clc_shape *shape, clc_slice *slices) {
  bool listed = lua_istable(L, 2);
  size_t count = listed ? lua_rawlen(L, 2) : 1;
  if (listed) check_keys(L, 2, count, "", "");
  if (count > shape->rank)
    fail(L, "%zu indices are too many for an array of shape %s%s", count,
         clc_shape_text(shape).text, shape->rank == 1 ? "; a slice is a[{ { from, to } }]" : "");
  for (unsigned axis = 0; axis < count; axis++) {
    if (listed)
      lua_rawgeti(L, 2, axis + 1);
    else
      lua_pushvalue(L, 2);
    slices[axis] = check_slice(L, lua_gettop(L), shape, axis);
    lua_pop(L, 1);
  }
  return (unsigned)count;
}

int array_index(lua_State *L) {
  lua_settop(L, 2);
  if (key_has_array(L)) return index_by_array(L);
  clc_array *array = check_array(L, 1);
  const clc_shape *shape = &array->shape;
  if (shape->rank && !lua_istable(L, 2) && !is_inside(check_index(L, 2), shape->dims[0])) {
    lua_pushnil(L);
    return 1;
  }

  clc_slice slices[CLC_MAX_RANK];
  unsigned count = check_key(L, shape, slices), dropped = 0;
  for (unsigned axis = 0; axis < count; axis++)
    dropped += slices[axis].drop;
  if (dropped == shape->rank) {
    check(L, clc_array_slice(array, slices, count, &get_memo(L, 3)->arrays[0]));
    return return_read(L, INFINITY);
  }
  check(L, clc_array_slice(array, slices, count, new_array(L)));
  set_read_only(L);
  return return_arrays(L, 1);
}

int array_assign(lua_State *L) {
  if (lua_type(L, 2) == LUA_TSTRING)
    fail(L, "an array's field '%s' cannot be set", lua_tostring(L, 2));
  if (key_has_array(L)) return assign_by_array(L);
  clc_array **target = check_writable(L, 1);
  clc_engine *engine = (*target)->engine;
  clc_slice slices[CLC_MAX_RANK];
  unsigned count = check_key(L, &(*target)->shape, slices);

  clc_array *value = check_assigned(L, 3, *target);
  clc_status status = clc_array_assign(target, slices, count, value);
  if (status) return retry(L, status, engine, 3, array_assign);
  return settle(L, engine->context->default_queues[0], 0);
}
