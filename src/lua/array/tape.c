#include "lua/array/tape.h"

#include "array/base/sizes.h"
#include "array/graph/rearrange.h"
#include "array/graph/record.h"
#include "array/graph/reduce.h"
#include "core/kernel/kernel.h"
#include "lua/array/taping.h"

/* Their addresses are the registry's keys for `internal.taping`, some of whose fields rules.lua
 * sets, for the state's `taping`, and for the shapes that are in use. */
static const char taping_key, state_key, shapes_key;

static void push_taping(lua_State *L, const char *field) {
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  lua_rawgetp(L, LUA_REGISTRYINDEX, &taping_key);
  lua_getfield(L, -1, field);
  lua_remove(L, -2);
}

taping *get_taping(lua_State *L) {
  luaL_checkstack(L, 1, NULL);
  lua_rawgetp(L, LUA_REGISTRYINDEX, &state_key);
  taping *all = lua_touserdata(L, -1);
  lua_pop(L, 1);
  return all;
}

bool is_on_open_tape(lua_State *L, const clc_variable *variable) {
  if (variable->parts[0])
    return is_on_open_tape(L, variable->parts[0]) || is_on_open_tape(L, variable->parts[1]);
  return variable->taped.id && is_on_any_tape(get_taping(L), variable->taped);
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
  taping *all = get_taping(L);
  const entry *function = current_entry(L);
  const entry **passed =
      &all->accepted[(uintptr_t)function / sizeof(entry) % CLC_LENGTH(all->accepted)];
  if (*passed == function || !is_on_open_tape(L, variable)) return;
  const char *name = function->name;
  if (is_listed(L, "accepted", name)) {
    *passed = function;
    return;
  }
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

static void append_integer(lua_State *L, lua_Integer value) {
  lua_pushinteger(L, value);
  lua_rawseti(L, -2, (lua_Integer)lua_rawlen(L, -2) + 1);
}

/* Those of a bound operation that its rule in Lua needs, with axes from 1; or nil. */
static void push_attributes(lua_State *L, const clc_request *request) {
  const clc_operation *operation = request->operation;
  const void *given = request->attributes;
  if (operation == &clc_prod_operation) {
    lua_newtable(L);
    for (unsigned axis = 0; axis < request->inputs[0]->shape.rank; axis++)
      if (((const clc_reduction *)given)->axes >> axis & 1) append_integer(L, axis + 1);
  } else if (operation == &clc_roll_operation) {
    lua_newtable(L);
    lua_pushinteger(L, ((const clc_roll *)given)->shift);
    lua_setfield(L, -2, "shift");
    set_count(L, "axis", ((const clc_roll *)given)->axis + 1);
  } else {
    lua_pushnil(L);
  }
}

/* Borrows the array at `index`. For any other value, it is on no tape. */
tracked peek_tracked(lua_State *L, int index) {
  const clc_variable *variable = peek_variable(L, index);
  return variable ? (tracked){variable->value, .taped = variable->taped}
                  : (tracked){.number = lua_tonumber(L, index)};
}

static void record_in_c(lua_State *L, taping *all, const tape_rule *rule,
                        const clc_request *request, int first) {
  clc_variable *made = peek_variable(L, request->operation->updates ? first : -1);
  if (!clc_dtype_is_float(made->value->type)) return;
  size_t count = request->input_count;
  bool is_few = count <= 3;
  tracked few[3], *inputs = is_few ? few : new_scratch(L, count * sizeof *inputs);
  for (size_t i = 0; i < count; i++) {
    int index = first + (int)i;
    inputs[i] = peek_tracked(L, index);
    if (!inputs[i].array && lua_type(L, index) != LUA_TNUMBER) inputs[i].array = request->inputs[i];
  }
  tracked result = {made->value, .taped = made->taped};
  check(L, record_entry(all, rule, request, inputs, &result));
  made->taped = result.taped;
  if (!is_few) lua_pop(L, 1);
}

void record_operation(lua_State *L, const clc_request *request, int first, int table) {
  taping *all = get_taping(L);
  if (!all->open.count) return;
  const clc_operation *operation = request->operation;
  const tape_rule *rule = find_rule(all, operation);
  if (rule) {
    record_in_c(L, all, rule, request, first);
    return;
  }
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
  if (!lua_istable(L, index) || !get_taping(L)->open.count) return;
  int top = lua_gettop(L);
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

clc_variable *check_real(lua_State *L, int index) {
  clc_variable *variable = check_object(L, index, CLC_ARRAY);
  if (!variable->value) refuse_complex(L);
  return variable;
}

/* internal.is_differentiated(...) -> whether any of the values is */
static int any_is_differentiated(lua_State *L) {
  lua_pushboolean(L, has_differentiated(L, 1, lua_gettop(L)));
  return 1;
}

/* Pushes its type and its shape. Equal shapes are one table, which must not be changed. */
void push_form(lua_State *L, const clc_array *value) {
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

/* internal.detached(a) -> a copy of a real array that is on no tape */
static int detached(lua_State *L) {
  check_real(L, 1);
  push_copy(L, 1)->taped = (clc_taped){0};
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
  check_real(L, 1);
  clc_variable *copy = push_copy(L, 1);
  set_scope(copy, NULL);
  if (is_on_open_tape(L, copy)) {
    clc_array *original = copy->value;
    check(L, stand_in(original, &copy->value));
    clc_release(original);
  }
  copy->value->consumers++;
  return 1;
}

/* internal.renew(kept) -> a copy for a rule to use */
static int renew_kept(lua_State *L) {
  check_real(L, 1);
  const tracked kept = peek_tracked(L, 1);
  clc_variable *copy = push_copy(L, 1);
  tracked renewed = {0};
  check(L, renew(&kept, &renewed));
  clc_release(copy->value);
  copy->value = renewed.array;
  return 1;
}

/* internal.drop(kept), which releases it */
static int drop(lua_State *L) {
  check_real(L, 1)->value->consumers--;
  release_handle(L, 1);
  return 0;
}

/* internal.age(a) -> a number that is greater for each new value in its context */
static int age(lua_State *L) {
  lua_pushinteger(L, (lua_Integer)clc_record_of(check_real(L, 1)->value)->age);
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
  check_real(L, 1)->is_weak = true;
  return 1;
}

/* internal.no_rule(what) */
static int no_rule(lua_State *L) {
  refuse_differentiated(L, lua_tostring(L, 1));
}

/* Pushes a new array, whose value is still to be set. */
clc_variable *push_variable(lua_State *L) {
  new_array(L);
  return peek_object(L, -1);
}

/* internal.filled(a, number) -> a constant in the place of a real array, and weak if that is */
static int filled(lua_State *L) {
  const clc_variable *like = check_real(L, 1);
  clc_variable *result = push_variable(L);
  const clc_array *value = like->value;
  clc_number number = check_number(L, 2, value->type, "the value");
  check(L, clc_array_constant(value->engine, value->type, &value->shape, number, &result->value));
  result->is_weak = like->is_weak;
  return 1;
}

/* internal.chain(a, b) -> array. One of them may be a number. */
static int chain(lua_State *L) {
  clc_variable *result = push_variable(L);
  for (int index = 1; index <= 2; index++)
    if (lua_type(L, index) != LUA_TNUMBER) check_array(L, index);
  tracked operands[] = {peek_tracked(L, 1), peek_tracked(L, 2)}, product = {0};
  check(L, combine(get_taping(L), CLC_OP_chain, operands, &product));
  result->value = product.array, result->taped = product.taped;
  return return_value(L, result->value);
}

/* internal.share_in_rows(a, result, g) -> array; see share_evenly */
static int share_in_rows(lua_State *L) {
  clc_variable *made = push_variable(L);
  const tracked a = peek_tracked(L, 1), result = peek_tracked(L, 2), given = peek_tracked(L, 3);
  tracked g = retain_tracked(&given);
  clc_status status = share_evenly(get_taping(L), &a, &result, 2, &g);
  made->value = g.array, made->taped = g.taped;
  check(L, status);
  return return_value(L, made->value);
}

void set_tape_internals(lua_State *L) {
  static const entry functions[] = {{"is_differentiated", any_is_differentiated, VARARG},
                                    {"form", form, 1},
                                    {"detached", detached, 1},
                                    {"outlast", outlast, 1},
                                    {"keep", keep, 1},
                                    {"renew", renew_kept, 1},
                                    {"drop", drop, 1},
                                    {"age", age, 1},
                                    {"is_weak", is_weak, 1},
                                    {"weaken", weaken, 1},
                                    {"no_rule", no_rule, 1},
                                    {"filled", filled, 2},
                                    {"chain", chain, 2},
                                    {"share_in_rows", share_in_rows, 3},
                                    {0}};
  set_entries(L, functions);
  set_entries(L, tree_internals);
  *(taping *)new_scratch(L, sizeof(taping)) = (taping){0};
  lua_rawsetp(L, LUA_REGISTRYINDEX, &state_key);
  push_private(L, "shapes", "v");
  lua_rawsetp(L, LUA_REGISTRYINDEX, &shapes_key);
  lua_newtable(L);
  set_entries(L, taping_internals);
  push_private(L, "open tapes", "v");
  lua_setfield(L, -2, "open");
  lua_pushvalue(L, -1);
  lua_rawsetp(L, LUA_REGISTRYINDEX, &taping_key);
  lua_setfield(L, -2, "taping");
}
