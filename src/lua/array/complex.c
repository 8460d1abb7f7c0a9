/* Complex arrays. The handle of one has two real arrays, its parts, in place of a value. What is
 * done with them is written in Lua, in lib/array/complex*.lua, and the functions here hand over to
 * it. */
#include "lua/array/tape.h"

#include "array/eval/assign.h"
#include "array/eval/evaluate.h"
#include "array/graph/pairs.h"
#include "array/host/place.h"

#include <math.h>

/* The items of a list that are looked at in any case, and the most that an array could take. */
enum { FEW_ITEMS = 256 };
static const double most_items = 0x1p32;

static const struct {
  const char *name, *numpy_name;
  clc_dtype part;
} complex_types[] = {{"cfloat", "complex64", CLC_FLOAT}, {"cdouble", "complex128", CLC_DOUBLE}};

clc_dtype complex_type_named(const char *name) {
  for (size_t i = 0; *name == 'c' && i < CLC_LENGTH(complex_types); i++)
    if (!strcmp(name, complex_types[i].name) || !strcmp(name, complex_types[i].numpy_name))
      return complex_types[i].part;
  return CLC_NO_DTYPE;
}

const char *complex_type_name(clc_dtype part) {
  return complex_types[part == CLC_DOUBLE].name;
}

clc_variable *test_complex(lua_State *L, int index) {
  clc_variable *variable = test_object(L, index, CLC_ARRAY);
  if (!variable || !variable->parts[0]) return NULL;
  if (variable->parts[0]->taped.id || variable->parts[1]->taped.id) check_accepted(L, variable);
  return variable;
}

static bool names_complex_type(lua_State *L, int index) {
  return lua_type(L, index) == LUA_TSTRING &&
         complex_type_named(lua_tostring(L, index)) != CLC_NO_DTYPE;
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as an array has axes */
static bool is_complex(lua_State *L, int index, int depth, double *items) {
  int type = lua_type(L, index);
  if (type == LUA_TUSERDATA) return test_complex(L, index);
  if (type != LUA_TTABLE || depth > CLC_MAX_RANK + 1) return names_complex_type(L, index);
  luaL_checkstack(L, 4, NULL);
  lua_Integer length = (lua_Integer)lua_rawlen(L, index);
  int top = lua_gettop(L);
  bool found = !length && (push_option(L, index, "re") || push_option(L, index, "im") ||
                           (push_option(L, index, "type") && names_complex_type(L, -1)));
  lua_settop(L, top);
  for (lua_Integer i = 1; i <= length && !found && *items > 0; i++) {
    int kind = lua_rawgeti(L, index, i);
    *items -= kind != LUA_TUSERDATA;
    found = kind != LUA_TNUMBER && is_complex(L, lua_gettop(L), depth + 1, items);
    lua_pop(L, 1);
  }
  return found;
}

/* How many items and inner lists a list has, by its first ones. This bounds the search of one that
 * holds itself, or the same list many times over. */
static double count_items(lua_State *L, int index) {
  double count = 0, level = 1;
  lua_pushvalue(L, index);
  for (int depth = 0; lua_istable(L, -1) && lua_rawlen(L, -1) && count <= most_items; depth++) {
    level *= (double)lua_rawlen(L, -1);
    count += depth < CLC_MAX_RANK ? level : INFINITY;
    lua_rawgeti(L, -1, 1);
    lua_remove(L, -2);
  }
  lua_pop(L, 1);
  return count <= most_items ? count : 0;
}

static bool find_complex(lua_State *L, bool is_thorough) {
  for (int index = lua_gettop(L); index; index--) {
    double items = FEW_ITEMS + (is_thorough && lua_istable(L, index) ? count_items(L, index) : 0);
    if (is_complex(L, index, 0, &items)) return true;
  }
  return false;
}

bool has_complex(lua_State *L) {
  return find_complex(L, true);
}

bool begins_complex(lua_State *L) {
  return find_complex(L, false);
}

int call_complex(lua_State *L, const char *name) {
  push_private(L, "array", NULL);
  lua_getfield(L, -1, "complex");
  if (lua_getfield(L, -1, name ? name : current_entry(L)->name) == LUA_TNIL) refuse_complex(L);
  lua_replace(L, -3);
  lua_pop(L, 1);
  return call_with_all(L);
}

void refuse_complex(lua_State *L) {
  fail(L, "is not defined for complex numbers: take real, imag or abs of them");
}

clc_variable *new_complex(lua_State *L) {
  new_array(L);
  clc_variable *variable = peek_object(L, -1);
  for (int which = 0; which < 2; which++) {
    variable->parts[which] = new_variable(L);
    if (!variable->parts[which]) fail_core(L);
  }
  return variable;
}

static clc_status set_parts(clc_variable *variable, clc_array *pairs, clc_shape shape) {
  clc_array *parts[2] = {0};
  clc_status status = clc_operate_on(&clc_deinterleave_operation, pairs, &shape, parts);
  for (int which = 0; which < 2; which++) {
    if (!status) set_variable(variable->parts[which], parts[which]);
    clc_release(parts[which]);
  }
  return status;
}

void push_complex(lua_State *L, clc_array *pairs, const clc_shape *shape) {
  clc_variable *variable = new_complex(L);
  check(L, set_parts(variable, pairs, *shape));
  for (int which = 0; which < 2; which++)
    check(L, clc_place_node(variable->parts[which]->value));
}

void push_as_complex(lua_State *L, clc_array *real) {
  clc_variable *variable = new_complex(L);
  set_variable(variable->parts[0], real);
  check(L, clc_array_constant(real->engine, real->type, &real->shape, (clc_number){0},
                              &variable->parts[1]->value));
}

#define PARTS(variable) ((clc_array *[]){(variable)->parts[0]->value, (variable)->parts[1]->value})

clc_status pair_up(const clc_variable *variable, clc_array **out) {
  return clc_operate(&(clc_request){&clc_interleave_operation, PARTS(variable), 2}, out);
}

clc_array *stored_pairs(const clc_variable *variable) {
  clc_array *real = variable->parts[0]->value;
  clc_array *pairs = real->count ? clc_array_pairs_under(PARTS(variable)) : real;
  return pairs ? clc_array_stored(pairs) : NULL;
}

/* Whether only the parts, and nothing through them, refer to their pairs. */
static bool is_alone(const clc_variable *variable) {
  const clc_array *pairs = clc_array_pairs_under(PARTS(variable));
  return pairs && pairs->form == CLC_STORED && pairs->object.refs == 2 &&
         variable->parts[0]->value->object.refs == 1 && variable->parts[1]->value->object.refs == 1;
}

clc_status store_pairs(clc_variable *variable, bool writes) {
  clc_array *real = variable->parts[0]->value;
  if (!real->count) return clc_array_evaluate(real);
  const clc_array *alone = is_alone(variable) ? stored_pairs(variable) : NULL;
  if (alone && !alone->host) return CLC_OK;
  CLC_AUTO clc_array *pairs = NULL;
  CLC_TRY(pair_up(variable, &pairs));
  CLC_TRY(writes ? clc_array_own(&pairs) : clc_array_evaluate(pairs));
  /* The views are new, so evaluating another of the kernel's arguments leaves them views. */
  return set_parts(variable, pairs, variable->parts[0]->value->shape);
}

/* internal.is_complex(...) -> whether any is a complex array, number, list or type */
static int any_is_complex(lua_State *L) {
  lua_pushboolean(L, has_complex(L));
  return 1;
}

/* internal.join(real, imaginary) -> a complex array, or nil if their shapes differ. They have one
 * float type. */
static int join(lua_State *L) {
  clc_variable *variable = new_complex(L);
  if (!clc_shape_equal(&check_array(L, 1)->shape, &check_array(L, 2)->shape)) return 0;
  for (int which = 0; which < 2; which++) {
    check_array(L, which + 1);
    copy_variable(variable->parts[which], peek_object(L, which + 1));
    variable->parts[which]->is_weak = false;
  }
  return 1;
}

/* internal.parts(z) -> its own two, so that assigning to them changes it; nothing if z is real */
static int parts(lua_State *L) {
  const clc_variable *variable = test_complex(L, 1);
  if (!variable) return 0;
  push_own_handle(L, variable->parts[0]);
  push_own_handle(L, variable->parts[1]);
  return 2;
}

/* internal.pairs(z) -> a real list */
static int pairs(lua_State *L) {
  const clc_variable *variable = test_complex(L, 1);
  bool is_recorded = is_on_open_tape(L, variable) && parts(L);
  check(L, pair_up(variable, new_array(L)));
  if (is_recorded)
    record_operation(L, &(clc_request){&clc_interleave_operation, PARTS(variable), 2}, 2, 0);
  return return_array(L);
}

/* internal.from_pairs(pairs, shape) -> z */
static int from_pairs(lua_State *L) {
  clc_shape shape = check_shape(L, 2);
  clc_array *list = check_array(L, 1);
  push_complex(L, list, &shape);
  if (!is_differentiated(L, 1)) return 1;
  for (int which = 0; which < 2; which++)
    push_own_handle(L, ((const clc_variable *)peek_object(L, 3))->parts[which]);
  record_operation(L, &(clc_request){&clc_deinterleave_operation, &list, 1}, 1, 0);
  lua_settop(L, 3);
  return 1;
}

const entry complex_internals[] = {{"is_complex", any_is_complex, VARARG},
                                   {"join", join, 2},
                                   {"parts", parts, 1},
                                   {"pairs", pairs, 1},
                                   {"from_pairs", from_pairs, 2},
                                   {0}};
