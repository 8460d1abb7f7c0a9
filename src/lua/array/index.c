/* Indexing by integers and slices. */
#include "lua/array/tape.h"

#include "array/eval/assign.h"
#include "array/eval/read.h"
#include "lua/support/wait.h"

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

static clc_slice check_range(lua_State *L, int index, int64_t length) {
  static const char *const names[] = {"a slice's start", "a slice's end", "a slice's step"};
  int64_t fields[] = {0, 0, 1};
  bool given[3] = {false};
  for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) {
    lua_Integer key = lua_type(L, -2) == LUA_TNUMBER ? lua_tointeger(L, -2) : 0;
    if (key < 1 || key > 3)
      fail(L, "a slice is { from, to, step }; to pick elements, index by an array");
    fields[key - 1] = check_integer(L, -1, names[key - 1]);
    given[key - 1] = true;
  }
  int64_t step = fields[2];
  if (!step) fail(L, "a slice's step must not be 0");
  int64_t from = given[0]   ? fields[0]
                 : step > 0 ? 1
                            : -1,
          to = given[1]   ? fields[1]
               : step > 0 ? -1
                          : 1;
  if (from < 0) from += length + 1;
  if (to < 0) to += length + 1;

  int64_t low = step > 0 ? from : to, high = step > 0 ? to : from;
  if (low < 1) low = 1;
  if (high > length) high = length;
  if (low > high) return (clc_slice){0, 0, 1, false};
  size_t count = (size_t)((step > 0 ? high - low : low - high) / step) + 1;
  return (clc_slice){(size_t)(step > 0 ? low : high) - 1, count, count > 1 ? step : 1, false};
}

static clc_slice check_slice(lua_State *L, int index, int type, const clc_shape *shape,
                             unsigned axis) {
  int64_t length = (int64_t)shape->dims[axis];
  if (type == LUA_TTABLE) return check_range(L, index, length);
  int is_whole = 0;
  int64_t at = type == LUA_TNUMBER ? lua_tointegerx(L, index, &is_whole) : 0;
  if (!is_whole) at = check_index(L, index);
  if (!is_inside(at, (size_t)length))
    fail(L, "index %" PRId64 " is outside axis %u of the shape %s%s", at, axis + 1,
         clc_shape_text(shape).text, at ? "" : ": indices count from 1");
  return (clc_slice){(size_t)(at < 0 ? at + length : at - 1), 1, 1, true};
}

/* Reads the key at 2, unless it has an array in it. */
static bool read_key(lua_State *L, const clc_shape *shape, clc_slices *slices) {
  int types[CLC_MAX_RANK], top = lua_gettop(L), kind = lua_type(L, 2);
  bool listed = kind == LUA_TTABLE;
  size_t count = listed ? lua_rawlen(L, 2) : 1;
  if (!listed) lua_pushvalue(L, 2);
  for (unsigned i = 0; i < count && i < CLC_MAX_RANK; i++) {
    types[i] = listed ? lua_rawgeti(L, 2, i + 1) : kind;
    if (types[i] == LUA_TUSERDATA && handle_kind(L, -1) == CLC_ARRAY)
      return lua_settop(L, top), false;
  }
  if (listed) check_keys(L, 2, count, "", "");
  if (count > shape->rank)
    fail(L, "%zu indices are too many for an array of shape %s%s", count,
         clc_shape_text(shape).text, shape->rank == 1 ? "; a slice is a[{ { from, to } }]" : "");
  for (unsigned axis = 0; axis < count; axis++)
    slices->each[axis] = check_slice(L, top + 1 + (int)axis, types[axis], shape, axis);
  slices->count = (unsigned)count;
  lua_settop(L, top);
  return true;
}

/* Pushes an element if the host has it at hand. */
static bool push_known(lua_State *L, const clc_array *array, int64_t place) {
  if (array->form == CLC_VIEW) array = array->inputs[0];
  const char *element = clc_array_window(array, (size_t)place, 1);
  if (!element || is_turn_over(L, INFINITY)) return false;
  push_element(L, array->type, element);
  return true;
}

static int64_t place_in_list(const clc_array *list, int64_t at) {
  return list->form == CLC_VIEW ? list->layout.offset + at * list->layout.strides[0] : at;
}

int array_index(lua_State *L) {
  const clc_variable *variable = peek_object(L, 1);
  clc_array *array = variable->value;
  if (!array) return index_by_arrays(L);
  bool is_taped = variable->taped.id && is_on_open_tape(L, variable);
  int64_t at = !is_taped && array->shape.rank == 1 && lua_isinteger(L, 2) ? lua_tointeger(L, 2) : 0;
  if (at > 0 && at <= (int64_t)array->count && push_known(L, array, place_in_list(array, at - 1)))
    return 1;
  const clc_shape *shape = &array->shape;
  int kind = lua_type(L, 2);
  if (shape->rank && kind != LUA_TTABLE &&
      (kind != LUA_TUSERDATA || handle_kind(L, 2) != CLC_ARRAY) &&
      !is_inside(check_index(L, 2), shape->dims[0])) {
    lua_pushnil(L);
    return 1;
  }

  clc_slices slices;
  if (!read_key(L, shape, &slices)) return index_by_arrays(L);
  unsigned dropped = 0;
  for (unsigned axis = 0; axis < slices.count; axis++)
    dropped += slices.each[axis].drop;
  if (dropped == shape->rank && !is_taped) {
    clc_layout layout = array->form == CLC_VIEW ? array->layout : clc_layout_dense(shape);
    for (unsigned axis = 0; axis < slices.count; axis++)
      layout.offset += (int64_t)slices.each[axis].start * layout.strides[axis];
    if (push_known(L, array, layout.offset)) return 1;
    clc_array *single = NULL;
    return return_element(L, clc_operate_on(&clc_slice_operation, array, &slices, &single), &single,
                          INFINITY);
  }
  if (is_taped)
    return_recorded(L, &clc_slice_operation, array, &slices);
  else
    return_operation(L, &clc_slice_operation, array, &slices);
  set_read_only(L);
  return 1;
}

int array_slice(lua_State *L) {
  if (test_complex(L, 1)) return call_complex(L, NULL);
  clc_array *array = check_array(L, 1);
  clc_slices slices;
  if (!read_key(L, &array->shape, &slices)) fail(L, "an index needs a whole number, got an array");
  return return_recorded(L, &clc_slice_operation, array, &slices);
}

static int assign(lua_State *L, clc_array **target, const clc_slices *slices) {
  clc_array room;
  clc_array *value = lua_type(L, 3) == LUA_TNUMBER ? weak_number(L, 3, (*target)->engine, &room)
                                                   : check_assigned(L, 3, *target);
  if (clc_array_is_written_in_place(*target, slices)) free_for_writing(L, 1, slices, value);
  clc_array *inputs[] = {*target, value};
  const clc_request request = {&clc_assign_operation, inputs, 2, slices};
  check(L, clc_operate(&request, target));
  inputs[0] = *target;
  lua_copy(L, 1, 2);
  record_operation(L, &request, 2, 0);
  return return_written(L);
}

int array_assign(lua_State *L) {
  if (lua_type(L, 2) == LUA_TSTRING)
    fail(L, "an array's field '%s' cannot be set", lua_tostring(L, 2));
  clc_array **target = check_writable(L, 1);
  if (*target && lua_istable(L, 3)) {
    join_list(L, 3, (*target)->type);
    target = check_writable(L, 1);
  }
  clc_slices slices;
  if (!*target || !read_key(L, &(*target)->shape, &slices)) return assign_by_arrays(L);
  return assign(L, target, &slices);
}
