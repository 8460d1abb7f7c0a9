/* Indexing by arrays of indices and by masks, and nonzero. */
#include "array/elementwise.h"
#include "array/selection.h"
#include "lua/array_algorithms.h"

static void add_key(lua_State *L, clc_selection *selection, const clc_array *array, int index) {
  clc_array *key = test_array(L, index) ? check_operand(L, index, array->engine) : NULL;
  clc_slice slice = {0};
  if (!key && selection->axis_count < array->shape.rank)
    slice = check_slice(L, index, &array->shape, selection->axis_count);
  check(L, clc_selection_add(selection, key, slice));
}

/* Like a memo, the call's selection lies at `index`, just above the arguments. The first run makes
 * it, from the array at 1 and the key at 2. */
static clc_selection *get_selection(lua_State *L, int index) {
  if (lua_gettop(L) >= index) return peek_object(L, index);
  const clc_array *array = check_array(L, 1);
  check(L, clc_selection_create(array, new_handle(L, CLC_INTERNAL)));
  clc_selection *selection = peek_object(L, index);
  if (!lua_istable(L, 2)) add_key(L, selection, array, 2);
  size_t count = lua_istable(L, 2) ? check_list(L, 2, "the index") : 0;
  for (size_t i = 1; i <= count; i++) {
    lua_rawgeti(L, 2, (lua_Integer)i);
    add_key(L, selection, array, index + 1);
    lua_settop(L, index);
  }
  lua_settop(L, index);
  return selection;
}

int index_by_array(lua_State *L) {
  clc_selection *selection = get_selection(L, 3);
  clc_array *array = check_array(L, 1);
  clc_status status = clc_selection_read(selection, array, new_array(L));
  if (status) return retry(L, status, array->engine, 3, index_by_array);
  set_read_only(L);
  return return_forgetting(L, 3, 1);
}

static int finish_write(lua_State *L) {
  lua_pushvalue(L, 1);
  return return_forgetting(L, 4, 1);
}

int assign_by_array(lua_State *L) {
  clc_selection *selection = get_selection(L, 4);
  clc_engine *engine = check_array(L, 1)->engine;
  clc_array *value = check_assigned(L, 3, check_array(L, 1));
  clc_status status = clc_selection_write(selection, check_writable(L, 1), value);
  return status ? retry(L, status, engine, 4, assign_by_array) : finish_write(L);
}

/* a:add_at(indices, values) -> a */
static int array_add_at(lua_State *L) {
  clc_engine *engine = check_array(L, 1)->engine;
  if (lua_gettop(L) == 3 && !key_has_array(L)) {
    clc_array *indices = check_typed_operand(L, 2, engine, CLC_LONG);
    check(L, clc_array_cast(indices, indices->type, new_array(L)));
    lua_replace(L, 2);
    lua_settop(L, 3);
  }
  clc_selection *selection = get_selection(L, 4);
  clc_array *values = check_assigned(L, 3, check_array(L, 1));
  clc_status status = clc_selection_accumulate(selection, check_writable(L, 1), values);
  return status ? retry(L, status, engine, 4, array_add_at) : finish_write(L);
}

/* a:nonzero() -> one array for each axis */
static int array_nonzero(lua_State *L) {
  clc_memo *memo = get_memo(L, 2);
  clc_array *array = check_array(L, 1), **results[CLC_MAX_RANK], *found[CLC_MAX_RANK] = {0};
  unsigned rank = array->shape.rank;
  luaL_checkstack(L, CLC_MAX_RANK + LUA_MINSTACK, NULL);
  for (unsigned axis = 0; axis < rank; axis++)
    results[axis] = new_array(L);
  clc_status status = clc_array_nonzero(array, memo, found);
  for (unsigned axis = 0; axis < rank; axis++)
    *results[axis] = found[axis];
  return status ? retry(L, status, array->engine, 2, array_nonzero)
                : return_forgetting(L, 2, (int)rank);
}

static const entry methods[] = {{"add_at", array_add_at, 3}, {"nonzero", array_nonzero, 1}, {0}};

void open_array_select(lua_State *L) {
  add_array_functions(L, methods, true);
}
