/* The functions that rearrange arrays. */
#include "lua/array/tape.h"

#include "array/graph/rearrange.h"
#include "array/graph/view.h"

#include <inttypes.h>

static int return_reshaped(lua_State *L, clc_array *array, const clc_shape *shape) {
  return return_recorded(L, &clc_reshape_operation, array, shape);
}

static int return_read_only(lua_State *L, const clc_operation *operation, clc_array *array,
                            const void *attributes) {
  return_recorded(L, operation, array, attributes);
  set_read_only(L);
  return 1;
}

/* a:reshape(shape) -> array. One length may be -1. */
static int array_reshape(lua_State *L) {
  if (test_complex(L, 1)) return call_complex(L, NULL);
  clc_array *array = check_array(L, 1);
  bool listed = lua_istable(L, 2);
  size_t rank = listed ? lua_rawlen(L, 2) : 1, known = 0;
  if (rank > CLC_MAX_RANK)
    fail(L, "an array has at most %d dimensions, not %zu", CLC_MAX_RANK, rank);
  if (listed) check_keys(L, 2, rank, "", "");

  clc_shape shape = {.rank = (unsigned)rank};
  size_t *unknown = NULL;
  for (unsigned axis = 0; axis < rank; axis++) {
    if (listed) lua_rawgeti(L, 2, axis + 1);
    int64_t length = check_integer(L, lua_gettop(L), "a length in the shape");
    if (length < -1) fail(L, "a length in the shape cannot be %" PRId64, length);
    if (length < 0 && unknown) fail(L, "only one length may be -1");
    if (length < 0) unknown = &shape.dims[axis];
    shape.dims[axis] = length < 0 ? 1 : (size_t)length;
  }
  check(L, clc_shape_count(&shape, &known));
  if (unknown && (!known || array->count % known))
    fail(L, "an array of shape %s cannot be divided into parts of %zu elements",
         clc_shape_text(&array->shape).text, known);
  if (unknown) *unknown = array->count / known;
  return return_reshaped(L, array, &shape);
}

static int array_flatten(lua_State *L) {
  if (test_complex(L, 1)) return call_complex(L, NULL);
  clc_array *array = check_array(L, 1);
  return return_reshaped(L, array, &(clc_shape){1, {array->count}});
}

static clc_shape with_new_axis(lua_State *L, clc_shape shape, unsigned axis) {
  if (shape.rank == CLC_MAX_RANK) fail(L, "an array has at most %d dimensions", CLC_MAX_RANK);
  memmove(shape.dims + axis + 1, shape.dims + axis, (shape.rank++ - axis) * sizeof *shape.dims);
  shape.dims[axis] = 1;
  return shape;
}

/* a:expand_dims(axes) -> array */
static int array_expand_dims(lua_State *L) {
  if (test_complex(L, 1)) return call_complex(L, NULL);
  clc_array *array = check_array(L, 1);
  clc_shape shape = array->shape;
  size_t rank = shape.rank + (lua_istable(L, 2) ? lua_rawlen(L, 2) : 1);
  if (rank > CLC_MAX_RANK) fail(L, "an array has at most %d dimensions", CLC_MAX_RANK);
  unsigned added = check_axes(L, 2, (unsigned)rank);
  for (unsigned axis = 0; axis < rank; axis++)
    if (added >> axis & 1) shape = with_new_axis(L, shape, axis);
  return return_reshaped(L, array, &shape);
}

/* a:squeeze([axes]) -> array */
static int array_squeeze(lua_State *L) {
  if (test_complex(L, 1)) return call_complex(L, NULL);
  clc_array *array = check_array(L, 1);
  bool all = lua_isnil(L, 2);
  unsigned chosen = all ? 0 : check_axes(L, 2, array->shape.rank);
  clc_shape shape = {0};
  for (unsigned axis = 0; axis < array->shape.rank; axis++) {
    size_t length = array->shape.dims[axis];
    if (all ? length != 1 : !(chosen >> axis & 1))
      shape.dims[shape.rank++] = length;
    else if (length != 1)
      fail(L, "axis %u of the shape %s is not of length 1", axis + 1,
           clc_shape_text(&array->shape).text);
  }
  return return_reshaped(L, array, &shape);
}

/* a:transpose([axes]) -> array, and a.T */
static int array_transpose(lua_State *L) {
  if (test_complex(L, 1)) return call_complex(L, "transpose");
  clc_array *array = check_array(L, 1);
  unsigned rank = array->shape.rank;
  clc_permutation axes;
  bool listed = !lua_isnoneornil(L, 2);
  if (listed && check_list(L, 2, "the axes") != rank)
    fail(L, "the axes must name each of the %u dimensions once", rank);
  if (listed) check_axes(L, 2, rank);
  for (unsigned i = 0; i < rank; i++) {
    axes.from[i] = rank - 1 - i;
    if (!listed) continue;
    lua_rawgeti(L, 2, i + 1);
    axes.from[i] = check_axis(L, lua_gettop(L), rank);
  }
  return return_read_only(L, &clc_transpose_operation, array, &axes);
}

static int array_t(lua_State *L) {
  lua_settop(L, 1);
  return array_transpose(L);
}

/* It never raises, since a:info() reads every property. */
static int array_mt(lua_State *L) {
  lua_settop(L, 1);
  if (test_complex(L, 1)) return call_complex(L, "mT");
  clc_array *array = check_array(L, 1);
  unsigned rank = array->shape.rank;
  clc_permutation axes;
  for (unsigned i = 0; i < rank; i++)
    axes.from[i] = rank < 2 || i + 2 < rank ? i : 2 * rank - 3 - i;
  return return_read_only(L, &clc_transpose_operation, array, &axes);
}

/* a:broadcast_to(shape) -> array */
static int array_broadcast_to(lua_State *L) {
  if (test_complex(L, 1)) return call_complex(L, NULL);
  clc_array *array = check_array(L, 1);
  clc_shape shape = check_shape(L, 2);
  return return_read_only(L, &clc_broadcast_operation, array, &shape);
}

/* a:roll(shift [, axis]) -> array. With no axis, it rolls as if flattened. */
static int array_roll(lua_State *L) {
  if (test_complex(L, 1)) return call_complex(L, NULL);
  clc_array *array = check_array(L, 1);
  if (lua_istable(L, 2) || lua_istable(L, 3)) return call_library(L, "roll_each");
  clc_roll roll = {check_integer(L, 2, "the shift")};
  if (!lua_isnil(L, 3)) {
    roll.axis = check_axis(L, 3, array->shape.rank);
    return return_recorded(L, &clc_roll_operation, array, &roll);
  }
  const clc_shape shape = array->shape;
  push_operation(L, &clc_reshape_operation, 1, &(clc_shape){1, {array->count}});
  push_operation(L, &clc_roll_operation, 4, &roll);
  push_operation(L, &clc_reshape_operation, 5, &shape);
  release_handle(L, 4);
  release_handle(L, 5);
  return return_array(L);
}

/* With `stacks`, each part first gets a new axis. */
static int join(lua_State *L, bool stacks) {
  if (has_complex(L)) return call_complex(L, NULL);
  push_operands(L);
  int list = lua_gettop(L);
  size_t count = lua_rawlen(L, list);
  clc_array **parts = new_scratch(L, count * sizeof(clc_array *));
  bool is_recorded = false;
  for (size_t i = 0; i < count; i++) {
    lua_rawgeti(L, list, (lua_Integer)i + 1);
    is_recorded = is_recorded || is_differentiated(L, list + 2);
    parts[i] = check_array(L, list + 2);
    const clc_shape *first = &parts[0]->shape, *own = &parts[i]->shape;
    if (stacks ? !clc_shape_equal(first, own) : !first->rank || first->rank != own->rank)
      fail(L, "arrays of the shapes %s and %s cannot be joined", clc_shape_text(first).text,
           clc_shape_text(own).text);
    lua_pop(L, 1);
  }
  unsigned axis = lua_isnil(L, 2) ? 0 : check_axis(L, 2, parts[0]->shape.rank + stacks);
  clc_shape each = stacks ? with_new_axis(L, parts[0]->shape, axis) : parts[0]->shape;
  clc_concatenate how = {axis, stacks ? &each : NULL};
  const clc_request request = {&clc_concatenate_operation, parts, count, &how};
  if (is_recorded) luaL_checkstack(L, (int)count, "too many arrays");
  for (size_t i = 0; is_recorded && i < count; i++)
    lua_rawgeti(L, list, (lua_Integer)i + 1);
  check(L, clc_operate(&request, new_array(L)));
  if (is_recorded) record_operation(L, &request, list + 2, 0);
  return return_array(L);
}

/* A.concatenate(list [, axis]) -> array */
static int array_concatenate(lua_State *L) {
  return join(L, false);
}

/* A.stack(list [, axis]) -> array */
static int array_stack(lua_State *L) {
  return join(L, true);
}

void open_array_shape(lua_State *L) {
  static const entry methods[] = {{"reshape", array_reshape, 2},
                                  {"flatten", array_flatten, 1},
                                  {"expand_dims", array_expand_dims, 2},
                                  {"squeeze", array_squeeze, 2},
                                  {"transpose", array_transpose, 2},
                                  {"broadcast_to", array_broadcast_to, 2},
                                  {"roll", array_roll, 3},
                                  {0}};
  static const entry functions[] = {
      {"concatenate", array_concatenate, 2}, {"stack", array_stack, 2}, {0}};
  static const entry properties[] = {{"T", array_t, 1}, {"mT", array_mt, 1}, {0}};
  add_array_methods(L, methods);
  set_entries(L, functions);
  extend_class(L, &(handle_class){.kind = CLC_ARRAY, .properties = properties});
}
