/* Indexing by a mask of the array's own shape. What this leaves is lib/array/indexing.lua's. */
#include "lua/array/tape.h"

#include "array/eval/assign.h"
#include "array/graph/elementwise.h"
#include "array/host/compute.h"
#include "array/host/place.h"
#include "array/primitives/unpick.h"

static clc_array *test_mask(lua_State *L) {
  const clc_variable *key = test_object(L, 2, CLC_ARRAY);
  const clc_array *array = check_first_part(L, 1);
  clc_array *mask = key ? key->value : NULL;
  bool fits = mask && mask->type == CLC_BOOL && mask->engine == array->engine && mask->shape.rank &&
              clc_shape_equal(&mask->shape, &array->shape);
  return fits ? mask : NULL;
}

static clc_variable *part_of(clc_variable *variable, int which) {
  return variable->value ? variable : variable->parts[which];
}

int index_by_arrays(lua_State *L) {
  clc_variable *array = peek_object(L, 1);
  const clc_array *given = test_mask(L);
  bool is_taped = is_differentiated(L, 1);
  if (!given || (is_taped && !array->value))
    return array->value ? call_library(L, "index") : call_complex(L, "index");
  if (!given->sums || is_taped) return call_library(L, "count_and_index");
  clc_variable *result = array->value ? (new_array(L), peek_object(L, -1)) : new_complex(L);
  clc_array *mask = check_array(L, 2);
  if (!mask->sums) return lua_settop(L, 2), index_by_arrays(L); /* a finaliser has changed it */
  result->read_only = true;
  for (int which = 0; which < (array->value ? 1 : 2); which++) {
    clc_array *inputs[] = {mask, mask->sums, part_of(array, which)->value};
    clc_array **picked = &(array->value ? result : result->parts[which])->value;
    check(L, clc_operate(&(clc_request){&clc_pick_operation, inputs, 3, &mask->tally}, picked));
    check(L, clc_place_node(*picked));
  }
  return return_value(L, part_of(result, 0)->value);
}

/* Gives the new value of all of `target`, unless that takes a scatter. */
static clc_status select_values(clc_array *target, clc_array *mask, clc_array *value,
                                clc_array **out) {
  CLC_AUTO clc_array *whole = value->shape.rank ? NULL : clc_retain(value);
  CLC_AUTO clc_array *fitted = NULL;
  if (value->engine != target->engine) return CLC_OK;
  if (!whole) CLC_TRY(clc_array_unpick(value, mask, &whole));
  if (!whole) return CLC_OK;
  clc_fit fit = {target->type, whole->shape};
  CLC_TRY(clc_operate_on(&clc_fit_operation, whole, &fit, &fitted));
  /* On the host nothing is gained by putting it off, and the mask is likely to be used again. */
  if (clc_is_for_host(mask)) CLC_TRY(clc_compute_on_host(mask));
  CLC_TRY(clc_array_apply(CLC_OP_where, (clc_array *[]){mask, fitted, target}, out));
  CLC_TRY(clc_place_node(*out));
  return clc_is_for_host(*out) ? clc_compute_on_host(*out) : CLC_OK;
}

int assign_by_arrays(lua_State *L) {
  clc_variable *target = peek_object(L, 1), *value = test_object(L, 3, CLC_ARRAY);
  int count = target->value ? 1 : 2;
  bool is_number = lua_type(L, 3) == LUA_TNUMBER;
  clc_array *mask = test_mask(L), *results[2] = {0}, room;
  bool is_done = mask && !has_differentiated(L, 1, 3) &&
                 (value ? !value->value == !target->value : is_number && count == 1);
  clc_status status = CLC_OK;
  for (int which = 0; is_done && which < count; which++) {
    clc_array *part = value ? part_of(value, which)->value : weak_number(L, 3, mask->engine, &room);
    status = select_values(part_of(target, which)->value, mask, part, &results[which]);
    is_done = !status && results[which];
  }
  for (int which = 0; which < count; which++) {
    if (is_done) set_variable(part_of(target, which), results[which]);
    clc_release(results[which]);
  }
  check(L, status);
  if (!is_done) return count == 1 ? call_library(L, "assign") : call_complex(L, "assign");
  return return_written(L);
}

/* internal.tally(a [, tally [, sums]]) -> what the last call noted of its value, or nil */
static int tally(lua_State *L) {
  clc_array *array = check_array(L, 1);
  if (!lua_isnil(L, 2)) array->tally = check_count(L, 2, "the tally");
  if (!lua_isnil(L, 3) && !array->sums) array->sums = clc_retain(check_array(L, 3));
  lua_pushinteger(L, (lua_Integer)array->tally);
  return array->sums || array->tally;
}

/* internal.sums(mask) -> those that were noted, or nil */
static int sums(lua_State *L) {
  clc_array **result = new_array(L);
  return (*result = clc_retain(check_array(L, 1)->sums)) != NULL;
}

const entry mask_internals[] = {{"tally", tally, 3}, {"sums", sums, 1}, {0}};
