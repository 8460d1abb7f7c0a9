#include "lua/array/tape.h"

#include "array/base/sizes.h"
#include "array/graph/rearrange.h"
#include "array/graph/record.h"
#include "array/graph/reduce.h"
#include "core/kernel/kernel.h"
#include "lua/array/tape_pass.h"

enum { ENTRIES_A_CALL = 32 };

/* Their addresses are the registry's keys for `internal.taping`, some of whose fields rules.lua
 * sets, for the state's `taping`, and for the shapes that are in use. */
static const char taping_key, state_key, shapes_key;

static void push_taping(lua_State *L, const char *field) {
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  lua_rawgetp(L, LUA_REGISTRYINDEX, &taping_key);
  lua_getfield(L, -1, field);
  lua_remove(L, -2);
}

static taping *get_taping(lua_State *L) {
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

static void set_integer(lua_State *L, const char *name, lua_Integer value) {
  lua_pushinteger(L, value);
  lua_setfield(L, -2, name);
}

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
    set_integer(L, "shift", ((const clc_roll *)given)->shift);
    set_integer(L, "axis", ((const clc_roll *)given)->axis + 1);
  } else {
    lua_pushnil(L);
  }
}

/* Borrows the array at `index`. For any other value, it is on no tape. */
static tracked peek_tracked(lua_State *L, int index) {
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

static clc_variable *check_real(lua_State *L, int index) {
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
static clc_variable *push_variable(lua_State *L) {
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

/* Tapes. These are the functions of `internal.taping`. */

static void *check_own(lua_State *L, int index) {
  return check_object(L, index, CLC_INTERNAL);
}

/* ops() -> the number of each element-wise operation by its name, and FORMULA_NUMBER */
static int ops(lua_State *L) {
  lua_createtable(L, 0, CLC_OP_COUNT);
  for (clc_op op = 0; op < CLC_OP_COUNT; op++)
    set_integer(L, clc_ops[op].name, op);
  lua_pushinteger(L, FORMULA_NUMBER);
  return 2;
}

/* set_formulas(op, list). For each operand, the list has the bytes of a tape_formula, or false. The
 * caller keeps it for good. */
static int set_formulas(lua_State *L) {
  taping *all = get_taping(L);
  lua_Integer op = lua_tointeger(L, 1);
  all->has_formulas[op] = true;
  for (int i = 0; i < 3; i++) {
    lua_rawgeti(L, 2, i + 1);
    all->formulas[op][i] = (const tape_formula *)lua_tostring(L, -1);
  }
  return 0;
}

/* new_id() -> a number that is greater than each id so far */
static int new_id(lua_State *L) {
  lua_pushinteger(L, ++get_taping(L)->serial);
  return 1;
}

static tape *push_tape(lua_State *L) {
  tape **made = new_handle(L, CLC_INTERNAL);
  *made = new_tape(get_taping(L), get_runtime(L));
  if (!*made) fail_core(L);
  return *made;
}

/* new_tape() -> a closed tape, and its number */
static int make_tape(lua_State *L) {
  lua_pushinteger(L, push_tape(L)->number);
  return 2;
}

/* set_open(tape, is_open) */
static int set_open(lua_State *L) {
  set_tape_open(check_own(L, 1), lua_toboolean(L, 2));
  return 0;
}

/* close(tape), which empties and releases it */
static int close_tape(lua_State *L) {
  tape *self = peek_object(L, 1);
  while (self && self->count)
    pop_entry(self);
  release_handle(L, 1);
  return 0;
}

/* split(tape, id) -> a closed tape, to which the entries after that id have been moved */
static int split(lua_State *L) {
  tape *later = push_tape(L);
  check(L, split_tape(check_own(L, 1), lua_tointeger(L, 2), later));
  return 1;
}

/* source(tape, value) -> the id, the type and the shape of a real array that is on the tape */
static int source(lua_State *L) {
  tracked value = peek_tracked(L, 2);
  if (!value.array || !is_on_tape(check_own(L, 1), value.taped)) return 0;
  lua_pushinteger(L, value.taped.id);
  push_form(L, value.array);
  return 3;
}

/* The set of the open tapes that the values of the list at 1 are on, or 0. */
static lua_Integer set_of_list(lua_State *L, taping *all) {
  size_t count = lua_rawlen(L, 1);
  tracked few[8], *values = count <= CLC_LENGTH(few) ? few : new_scratch(L, count * sizeof *values);
  for (size_t i = 0; i < count; i++) {
    lua_rawgeti(L, 1, (lua_Integer)i + 1);
    values[i] = peek_tracked(L, -1);
    lua_pop(L, 1);
  }
  lua_Integer set = 0;
  check(L, find_set(all, values, count, NULL, &set));
  return set;
}

/* tapes_of(list) -> the set of the open tapes that its values are on, and the number of each */
static int tapes_of(lua_State *L) {
  taping *all = get_taping(L);
  clc_taped taped = {.set = set_of_list(L, all)};
  lua_settop(L, 0);
  luaL_checkstack(L, (int)all->open.count + 1, NULL);
  lua_pushinteger(L, taped.set);
  CLC_EACH (tape, each, &all->open, link)
    if (is_on_tape(each, taped)) lua_pushinteger(L, each->number);
  return lua_gettop(L);
}

/* mark(a, set) -> the new id that it has in that set; or false, unless it is of floats */
static int mark(lua_State *L) {
  clc_variable *variable = check_real(L, 1);
  if (!clc_dtype_is_float(variable->value->type)) return lua_pushboolean(L, false), 1;
  variable->taped = (clc_taped){++get_taping(L)->serial, lua_tointeger(L, 2)};
  lua_pushinteger(L, variable->taped.id);
  return 1;
}

/* The place of a new value that has the derivative of the array at `index`, as a cast of it has. */
static clc_taped follow(lua_State *L, taping *all, int index) {
  const tracked old = peek_tracked(L, index);
  tracked copy = {old.array};
  const clc_request request = {&clc_cast_operation, &old.array, 1};
  check(L, record_entry(all, find_rule(all, &clc_cast_operation), &request, &old, &copy));
  return copy.taped;
}

/* with_derivative_of(a, plain) -> a copy of one real array, with the derivative of another */
static int with_derivative_of(lua_State *L) {
  check_real(L, 1);
  clc_variable *copy = push_copy(L, 1);
  copy->taped = follow(L, get_taping(L), 2);
  return 1;
}

/* watch(a, tape) -> id. It puts a real array on an open tape, as a value that nothing before it
 * there has led to. It gives nothing unless the array is of floats. */
static int watch(lua_State *L) {
  clc_variable *variable = check_real(L, 1);
  if (!clc_dtype_is_float(variable->value->type)) return 0;
  taping *all = get_taping(L);
  tracked copy = {.taped = follow(L, all, 1)};
  if (!copy.taped.id) copy.taped.id = ++all->serial;
  check(L, find_set(all, &copy, 1, check_own(L, 2), &copy.taped.set));
  variable->taped = copy.taped;
  lua_pushinteger(L, copy.taped.id);
  return 1;
}

static uint64_t mix(uint64_t hash, uint64_t word) {
  hash = (hash ^ word) * 0x9e3779b97f4a7c15;
  return hash ^ hash >> 29;
}

/* summarise(tape, start) -> fingerprint, constants; see checkpoint.lua */
static int summarise(lua_State *L) {
  const tape *self = check_own(L, 1);
  lua_Integer start = lua_tointeger(L, 2), constants = 0;
  uint64_t hash = 0;
  lua_newtable(L);
  for (size_t i = 0; i < self->count; i++) {
    const tape_entry *each = self->entries[i];
    hash = mix(hash, (uintptr_t)each->operation);
    for (size_t k = 0; k < each->word_count; k++)
      hash = mix(hash, (uint64_t)each->words[k]);
    for (const struct tape_input *input = each->inputs; input < each->inputs + each->input_count;
         input++) {
      uint64_t word = (uint64_t)input->source.id;
      if (!word || input->source.id > start) memcpy(&word, &input->kept.number, sizeof word);
      hash = mix(hash, word);
      if (input->source.id || !input->kept.array) continue;
      set_variable(push_variable(L), input->kept.array);
      lua_rawseti(L, -2, ++constants);
    }
  }
  lua_pushinteger(L, (lua_Integer)hash);
  lua_insert(L, -2);
  return 2;
}

/* Passes */

/* new_pass() -> pass */
static int make_pass(lua_State *L) {
  tape_pass **made = new_handle(L, CLC_INTERNAL);
  *made = new_pass(get_taping(L), get_runtime(L));
  if (!*made) fail_core(L);
  return 1;
}

/* Keeps the graph of a cotangent bounded, as a call does that of its result. */
static void bound(lua_State *L, const tape_pass *pass, lua_Integer id) {
  clc_array *sum = id ? latest_sum(pass, id) : NULL;
  if (sum) return_value(L, sum);
}

static clc_status add_copy(tape_pass *pass, const tape_source *to, tracked given) {
  TRACKED g = retain_tracked(&given);
  return add_cotangent(pass, to, &g);
}

/* add(pass, g, id, type, shape) adds to the cotangent of that value */
static int add(lua_State *L) {
  tape_pass *pass = check_own(L, 1);
  tape_source to = {lua_tointeger(L, 3), check_dtype(L, 4), check_shape(L, 5)};
  check_real(L, 2);
  check(L, add_copy(pass, &to, peek_tracked(L, 2)));
  bound(L, pass, to.id);
  return 0;
}

/* take(pass, id) -> the whole cotangent of that value, or nil if nothing has led to it */
static int take(lua_State *L) {
  tape_pass *pass = check_own(L, 1);
  if (!latest_sum(pass, lua_tointeger(L, 2))) return lua_pushnil(L), 1;
  clc_variable *result = push_variable(L);
  tracked g = {0};
  check(L, take_cotangent(pass, lua_tointeger(L, 2), &g));
  result->value = g.array, result->taped = g.taped;
  return return_value(L, g.array);
}

/* is_empty(pass) -> whether every cotangent has been taken */
static int is_empty(lua_State *L) {
  lua_pushboolean(L, !((tape_pass *)check_own(L, 1))->totals.count);
  return 1;
}

/* evaluate(pass) */
static int evaluate(lua_State *L) {
  check(L, evaluate_totals(check_own(L, 1)));
  return 0;
}

/* backward(pass, tape, left, id, is_last) -> left, whether it has got there. It goes on through the
 * first `left` entries, or all, down to that id. It applies only some, so that other tasks get
 * their turns. With `is_last`, it takes them off the tape. */
static int backward(lua_State *L) {
  tape_pass *pass = check_own(L, 1);
  tape *self = check_own(L, 2);
  /* The tape may have had more, while another task was running a checkpoint again. */
  size_t left = clc_at_most(self->count, lua_isnil(L, 3) ? SIZE_MAX : (size_t)lua_tointeger(L, 3));
  lua_Integer id = lua_tointeger(L, 4);
  bool is_last = lua_toboolean(L, 5);
  int done = 0;
  for (; done < ENTRIES_A_CALL && left && self->entries[left - 1]->id > id; done++) {
    const tape_entry *each = self->entries[--left];
    check(L, apply_entry(pass, each));
    for (size_t i = 0; i < each->input_count; i++)
      bound(L, pass, each->inputs[i].source.id);
    if (is_last) pop_entry(self);
    /* What a cut has evaluated is held until the next call. */
    if (get_module(L)->deferred_count) done = ENTRIES_A_CALL - 1;
  }
  lua_pushinteger(L, (lua_Integer)left);
  lua_pushboolean(L, done < ENTRIES_A_CALL);
  const clc_array *sum = any_sum(pass);
  return sum ? throttle_arrays(L, sum->engine, 2) : 2;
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
  static const entry of_tapes[] = {{"ops", ops, 0},
                                   {"set_formulas", set_formulas, 2},
                                   {"new_id", new_id, 0},
                                   {"new_tape", make_tape, 0},
                                   {"set_open", set_open, 2},
                                   {"close", close_tape, 1},
                                   {"split", split, 2},
                                   {"source", source, 2},
                                   {"tapes_of", tapes_of, 1},
                                   {"mark", mark, 2},
                                   {"with_derivative_of", with_derivative_of, 2},
                                   {"watch", watch, 2},
                                   {"summarise", summarise, 2},
                                   {"new_pass", make_pass, 0},
                                   {"add", add, 5},
                                   {"take", take, 2},
                                   {"is_empty", is_empty, 1},
                                   {"evaluate", evaluate, 1},
                                   {"backward", backward, 5},
                                   {0}};
  set_entries(L, functions);
  set_entries(L, tree_internals);
  *(taping *)new_scratch(L, sizeof(taping)) = (taping){0};
  lua_rawsetp(L, LUA_REGISTRYINDEX, &state_key);
  push_private(L, "shapes", "v");
  lua_rawsetp(L, LUA_REGISTRYINDEX, &shapes_key);
  lua_newtable(L);
  set_entries(L, of_tapes);
  push_private(L, "open tapes", "v");
  lua_setfield(L, -2, "open");
  lua_pushvalue(L, -1);
  lua_rawsetp(L, LUA_REGISTRYINDEX, &taping_key);
  lua_setfield(L, -2, "taping");
}
