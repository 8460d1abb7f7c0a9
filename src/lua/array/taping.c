#include "lua/array/taping.h"

#include "array/base/sizes.h"
#include "array/graph/record.h"

enum { ENTRIES_A_CALL = 32 };

static void *check_own(lua_State *L, int index) {
  return check_object(L, index, CLC_INTERNAL);
}

/* ops() -> the number of each element-wise operation by its name, and FORMULA_NUMBER */
static int ops(lua_State *L) {
  lua_createtable(L, 0, CLC_OP_COUNT);
  for (clc_op op = 0; op < CLC_OP_COUNT; op++)
    set_count(L, clc_ops[op].name, op);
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

const entry taping_internals[] = {{"ops", ops, 0},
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
