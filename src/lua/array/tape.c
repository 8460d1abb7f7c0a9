#include "lua/array/tape.h"

#include "array/graph/elementwise.h"
#include "array/graph/rearrange.h"
#include "array/graph/record.h"
#include "array/graph/reduce.h"
#include "array/graph/view.h"
#include "core/kernel/kernel.h"

/* Their addresses are the registry's keys for `internal.taping`, whose fields tape.lua sets, for
 * its `open`, and for the shapes that are in use. */
static const char taping_key, open_key, shapes_key;

static void push_taping(lua_State *L, const char *field) {
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  lua_rawgetp(L, LUA_REGISTRYINDEX, &taping_key);
  lua_getfield(L, -1, field);
  lua_remove(L, -2);
}

bool is_on_open_tape(lua_State *L, const clc_variable *variable) {
  if (variable->parts[0])
    return is_on_open_tape(L, variable->parts[0]) || is_on_open_tape(L, variable->parts[1]);
  if (!variable->taped.id) return false;
  luaL_checkstack(L, 2, NULL);
  lua_rawgetp(L, LUA_REGISTRYINDEX, &open_key);
  bool is_open = lua_rawgeti(L, -1, variable->taped.set) != LUA_TNIL;
  lua_pop(L, 2);
  return is_open;
}

static clc_variable *peek_variable(lua_State *L, int index) {
  return handle_kind(L, index) == CLC_ARRAY ? peek_object(L, index) : NULL;
}

bool has_differentiated(lua_State *L, int first, int last) {
  for (int index = first; index <= last; index++) {
    const clc_variable *variable = peek_variable(L, index);
    if (variable && is_on_open_tape(L, variable)) return true;
  }
  return false;
}

void refuse_differentiated(lua_State *L, const char *what) {
  fail(L,
       "%s has no rule for its gradient, and got a differentiated array: give it one with "
       "A.custom_gradient, or cut the path with A.stop_gradient",
       what);
}

static bool is_listed(lua_State *L, const char *list, const char *name) {
  push_taping(L, list);
  bool found = lua_getfield(L, -1, name) != LUA_TNIL;
  lua_pop(L, 2);
  return found;
}

void check_accepted(lua_State *L, const clc_variable *variable) {
  const char *name = current_entry(L)->name;
  if (is_listed(L, "accepted", name) || !is_on_open_tape(L, variable)) return;
  /* A script may read a value. A function of the library's would lose a gradient by that. */
  const scope *caller = current_scope(L);
  if (is_listed(L, "readers", name) && (!caller || is_listed(L, "readers", caller->name))) return;
  for (int index = 1; index <= 2; index++) {
    const clc_kernel *kernel = handle_kind(L, index) == CLC_KERNEL ? peek_object(L, index) : NULL;
    if (kernel)
      refuse_differentiated(L, lua_pushfstring(L, "the kernel %s", kernel->signature->name));
  }
  refuse_differentiated(L, "it");
}

/* Recording */

static void set_integer(lua_State *L, const char *name, lua_Integer value) {
  lua_pushinteger(L, value);
  lua_setfield(L, -2, name);
}

static void append_integer(lua_State *L, lua_Integer value) {
  lua_pushinteger(L, value);
  lua_rawseti(L, -2, (lua_Integer)lua_rawlen(L, -2) + 1);
}

/* Those of a bound operation that its rule needs, with axes from 1; or nil. */
static void push_attributes(lua_State *L, const clc_request *request) {
  const clc_operation *operation = request->operation;
  const void *given = request->attributes;
  unsigned rank = request->inputs[0]->shape.rank;
  bool is_reduction = false;
#define X(name, ...) is_reduction |= operation == &clc_##name##_operation;
  CLC_REDUCTIONS(X)
#undef X
  if (operation == &clc_slice_operation || operation == &clc_assign_operation) {
    push_packed_key(L, given);
  } else if (is_reduction) {
    lua_newtable(L);
    for (unsigned axis = 0; axis < rank; axis++)
      if (((const clc_reduction *)given)->axes >> axis & 1) append_integer(L, axis + 1);
  } else if (operation == &clc_transpose_operation) {
    lua_newtable(L);
    for (unsigned axis = 0; axis < rank; axis++)
      append_integer(L, ((const clc_permutation *)given)->from[axis] + 1);
  } else if (operation == &clc_roll_operation) {
    lua_newtable(L);
    set_integer(L, "shift", ((const clc_roll *)given)->shift);
    set_integer(L, "axis", ((const clc_roll *)given)->axis + 1);
  } else if (operation == &clc_concatenate_operation) {
    const clc_concatenate *how = given;
    lua_newtable(L);
    set_integer(L, "axis", how->axis + 1);
    for (size_t i = 0; i < request->input_count; i++)
      append_integer(L, how->each ? 1 : (lua_Integer)request->inputs[i]->shape.dims[how->axis]);
  } else {
    lua_pushnil(L);
  }
}

void record_operation(lua_State *L, const clc_request *request, int first, int table) {
  const clc_operation *operation = request->operation;
  int count = (int)request->input_count, top = lua_gettop(L);
  if (!has_differentiated(L, first, first + count - 1)) return;
  int results = 1 + (int)operation->more_results,
      at = operation->updates ? first : top - results + 1;
  const clc_variable *result = peek_variable(L, at);
  push_taping(L, "record");
  lua_pushstring(L, operation->name);
  lua_pushboolean(L, result && result->value && clc_dtype_is_float(result->value->type));
  lua_createtable(L, count, 0);
  for (int i = 0; i < count; i++) {
    int type = lua_type(L, first + i);
    if (type == LUA_TNUMBER || type == LUA_TUSERDATA) {
      lua_pushvalue(L, first + i);
    } else {
      clc_array **listed = new_array(L);
      *listed = clc_retain(request->inputs[i]);
    }
    lua_rawseti(L, -2, i + 1);
  }
  if (table)
    lua_pushvalue(L, table);
  else
    push_attributes(L, request);
  lua_createtable(L, results, 0);
  for (int i = 0; i < results; i++) {
    lua_pushvalue(L, at + i);
    lua_rawseti(L, -2, i + 1);
  }
  lua_call(L, 5, 0);
}

/* For the result on top. One that is the input itself needs no record. */
static void record_of_one(lua_State *L, const clc_operation *operation, int index, clc_array *input,
                          const void *attributes) {
  const clc_variable *given = peek_variable(L, index);
  if (!given || !given->taped.id) return;
  clc_variable *result = peek_object(L, -1);
  if (result->value == input)
    result->taped = given->taped;
  else
    record_operation(L, &(clc_request){operation, &input, 1, attributes}, index, 0);
}

void push_operation(lua_State *L, const clc_operation *operation, int index,
                    const void *attributes) {
  clc_array **result = new_array(L), *input = check_array(L, index);
  check(L, clc_operate_on(operation, input, attributes, result));
  record_of_one(L, operation, index, input, attributes);
}

int return_recorded(lua_State *L, const clc_operation *operation, clc_array *input,
                    const void *attributes) {
  return_operation(L, operation, input, attributes);
  record_of_one(L, operation, 1, input, attributes);
  return 1;
}

void join_list(lua_State *L, int index, clc_dtype type) {
  if (!lua_istable(L, index)) return;
  int top = lua_gettop(L);
  push_taping(L, "open");
  lua_pushnil(L);
  bool is_taping = lua_next(L, -2);
  lua_settop(L, top);
  if (!is_taping) return;
  if (type == CLC_NO_DTYPE) type = find_defaults(L, 1, top).real;
  push_private(L, "array", NULL);
  lua_getfield(L, -1, "join_list");
  lua_pushvalue(L, index);
  lua_pushstring(L, clc_dtypes[type].name);
  lua_call(L, 2, 1);
  lua_replace(L, index);
  lua_settop(L, top);
}

/* What Lua calls */

static clc_variable *check_real(lua_State *L) {
  clc_variable *variable = check_object(L, 1, CLC_ARRAY);
  if (!variable->value) refuse_complex(L);
  return variable;
}

/* internal.is_differentiated(...) -> whether any of the values is */
static int any_is_differentiated(lua_State *L) {
  lua_pushboolean(L, has_differentiated(L, 1, lua_gettop(L)));
  return 1;
}

/* Pushes its type and its shape. Equal shapes are one table, which must not be changed. */
static void push_form(lua_State *L, const clc_array *value) {
  const clc_shape *shape = &value->shape;
  lua_pushstring(L, clc_dtypes[value->type].name);
  lua_rawgetp(L, LUA_REGISTRYINDEX, &shapes_key);
  lua_pushlstring(L, (const char *)shape->dims, shape->rank * sizeof *shape->dims);
  if (lua_rawget(L, -2) == LUA_TNIL) {
    lua_pop(L, 1);
    lua_createtable(L, (int)shape->rank, 0);
    for (unsigned axis = 0; axis < shape->rank; axis++)
      append_integer(L, (lua_Integer)shape->dims[axis]);
    lua_pushlstring(L, (const char *)shape->dims, shape->rank * sizeof *shape->dims);
    lua_pushvalue(L, -2);
    lua_rawset(L, -4);
  }
  lua_remove(L, -2);
}

/* internal.form(a) -> type, shape */
static int form(lua_State *L) {
  push_form(L, check_first_part(L, 1));
  return 2;
}

/* internal.source(value) -> id, set, type, shape of a real array that has been on a tape */
static int source(lua_State *L) {
  const clc_variable *variable = peek_variable(L, 1);
  if (!variable || !variable->value || !variable->taped.id) return 0;
  lua_pushinteger(L, variable->taped.id);
  lua_pushinteger(L, variable->taped.set);
  push_form(L, variable->value);
  return 4;
}

/* internal.mark(a, id, set) -> whether it is of floats, and so takes that place on the tapes */
static int mark(lua_State *L) {
  clc_variable *variable = check_real(L);
  bool is_float = clc_dtype_is_float(variable->value->type);
  if (is_float) variable->taped = (clc_taped){lua_tointeger(L, 2), lua_tointeger(L, 3)};
  lua_pushboolean(L, is_float);
  return 1;
}

/* internal.outlast(a) -> a, which is no longer released at the end of the call that has made it */
static int outlast(lua_State *L) {
  set_scope(check_object(L, 1, CLC_ARRAY), NULL);
  return 1;
}

/* internal.keep(a) -> such a copy of a real array, for a tape. That counts as a use of the value,
 * so an evaluation that passes through it may store it. */
static int keep(lua_State *L) {
  check_real(L);
  clc_variable *copy = push_copy(L, 1);
  set_scope(copy, NULL);
  copy->value->consumers++;
  return 1;
}

/* internal.drop(kept), which releases it */
static int drop(lua_State *L) {
  check_real(L)->value->consumers--;
  release_handle(L, 1);
  return 0;
}

/* internal.age(a) -> a number that is greater for each new value in its context */
static int age(lua_State *L) {
  lua_pushinteger(L, (lua_Integer)clc_record_of(check_real(L)->value)->age);
  return 1;
}

/* internal.is_weak(value) -> boolean */
static int is_weak(lua_State *L) {
  const clc_variable *variable = peek_variable(L, 1);
  lua_pushboolean(L, variable && variable->is_weak);
  return 1;
}

/* internal.weaken(a) -> a */
static int weaken(lua_State *L) {
  check_real(L)->is_weak = true;
  return 1;
}

/* internal.no_rule(what) */
static int no_rule(lua_State *L) {
  refuse_differentiated(L, lua_tostring(L, 1));
}

/* The product of two derivatives. It is 0 if either is, even beside an infinity or NaN. */
static clc_status chain_rule(const clc_request *request, clc_array **out) {
  clc_array zero = clc_weak_real(request->inputs[0]->engine, 0);
  CLC_AUTO clc_array *product = NULL;
  CLC_AUTO clc_array *counts = NULL;
  CLC_TRY(clc_array_apply(CLC_OP_logical_and, request->inputs, &counts));
  CLC_TRY(clc_array_apply(CLC_OP_multiply, request->inputs, &product));
  return clc_array_apply(CLC_OP_where, (clc_array *[]){counts, product, &zero}, out);
}

/* internal.chain(a, b) -> array */
static int chain(lua_State *L) {
  static const clc_operation operation = {"chain", chain_rule};
  clc_array **result = new_array(L), *first = check_array(L, 1), room;
  bool is_number = lua_type(L, 2) == LUA_TNUMBER;
  clc_array *inputs[] = {first,
                         is_number ? weak_number(L, 2, first->engine, &room) : check_array(L, 2)};
  const clc_request request = {&operation, inputs, 2};
  check(L, clc_operate(&request, result));
  record_operation(L, &request, 1, 0);
  return return_array(L);
}

void set_tape_internals(lua_State *L) {
  static const entry functions[] = {{"is_differentiated", any_is_differentiated, VARARG},
                                    {"source", source, 1},
                                    {"form", form, 1},
                                    {"mark", mark, 3},
                                    {"outlast", outlast, 1},
                                    {"keep", keep, 1},
                                    {"drop", drop, 1},
                                    {"age", age, 1},
                                    {"is_weak", is_weak, 1},
                                    {"weaken", weaken, 1},
                                    {"no_rule", no_rule, 1},
                                    {"chain", chain, 2},
                                    {0}};
  set_entries(L, functions);
  lua_newtable(L);
  push_private(L, "shapes", "v");
  lua_rawsetp(L, LUA_REGISTRYINDEX, &shapes_key);
  push_private(L, "open tapes", "v");
  lua_pushvalue(L, -1);
  lua_rawsetp(L, LUA_REGISTRYINDEX, &open_key);
  lua_setfield(L, -2, "open");
  lua_pushvalue(L, -1);
  lua_rawsetp(L, LUA_REGISTRYINDEX, &taping_key);
  lua_setfield(L, -2, "taping");
}
