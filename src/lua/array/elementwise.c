/* Operators and element-wise functions. */
#include "lua/array/tape.h"

#include "array/graph/elementwise.h"
#include "array/graph/map.h"
#include "array/graph/mixed.h"

#include <math.h>

/* Beside integers, a list of floats is taken with all its digits. */
static void find_rests(lua_State *L, clc_op op, clc_array *const *operands, clc_array **rests) {
  int arity = (int)clc_ops[op].arity;
  bool has_integers = false;
  for (int i = 0; i < arity; i++)
    has_integers |= operands[i] ? !clc_dtype_is_float(operands[i]->type) : lua_isinteger(L, i + 1);
  for (int i = 0; has_integers && clc_op_needs_exact_operands(op) && i < arity; i++)
    if (lua_istable(L, i + 1) && operands[i] && operands[i]->type == CLC_FLOAT)
      rests[i] = push_list_rests(L, i + 1, operands[i]->engine);
}

static bool is_weak(lua_State *L, int index) {
  const clc_variable *variable = test_object(L, index, CLC_ARRAY);
  return variable && variable->is_weak;
}

/* Gives each weak array the type that a Lua float would take beside the other operands. Returns
 * whether the result is weak too, since there are only such arrays and numbers. */
static bool type_weak_operands(lua_State *L, clc_op op) {
  int arity = (int)clc_ops[op].arity, weak = 0, others = 0;
  clc_dtype type = CLC_BOOL;
  for (int index = 1; index <= arity; index++) {
    const clc_array *array = test_array(L, index);
    weak += is_weak(L, index);
    if (is_weak(L, index) || !(array || lua_istable(L, index))) continue;
    others++;
    if (array && (op != CLC_OP_where || index > 1)) type = clc_dtype_promote(type, array->type);
  }
  if (!clc_dtype_is_float(type)) type = CLC_FLOAT;
  for (int index = 1; others && index <= arity; index++) {
    if (!is_weak(L, index) || !clc_dtype_is_float(check_array(L, index)->type)) continue;
    push_operation(L, &clc_cast_operation, index, &type);
    lua_replace(L, index);
  }
  return weak && !others;
}

/* Lua asks only the left operand. So if the right one of an operator is an object with a metamethod
 * of its own, as a sparse matrix is, and neither a list nor a complex number, this pushes that. */
static bool push_other_operator(lua_State *L) {
  const char *name = current_entry(L)->name;
  if (name[0] != '_' || !lua_istable(L, 2) || lua_rawlen(L, 2)) return false;
  lua_pushliteral(L, "im");
  bool is_complex = lua_rawget(L, 2) != LUA_TNIL;
  lua_pop(L, 1);
  return !is_complex && luaL_getmetafield(L, 2, name) != LUA_TNIL;
}

/* The last two are its attributes. What is in `rests` must be held below the top. */
static int apply_as(lua_State *L, clc_op op, clc_dtype type, clc_array **rests) {
  int arity = (int)clc_ops[op].arity;
  if (op == CLC_OP_where && lua_isboolean(L, 1))
    fail(L, "the condition is a Lua boolean: == compares arrays by identity, so use a:eq(b)");
  operand_defaults defaults = defaults_of(NULL);
  clc_array *operands[3] = {0};
  bool is_usual = true, is_taped = false, gives_weak = false;
  for (int i = 0; i < arity; i++) {
    if (lua_type(L, i + 1) == LUA_TNUMBER) continue;
    const clc_variable *variable = test_object(L, i + 1, CLC_ARRAY);
    operands[i] = variable ? variable->value : NULL;
    is_usual &= operands[i] && (!defaults.engine || defaults.engine == operands[i]->engine);
    if (!operands[i]) continue;
    defaults.engine = operands[i]->engine;
    is_usual &= !variable->is_weak;
    is_taped |= variable->taped.id != 0;
  }
  if (!is_usual || !defaults.engine) {
    if (!rests[0] && !rests[1]) lua_settop(L, arity);
    if (arity == 2 && push_other_operator(L)) return call_with_all(L);
    if (has_complex(L)) return call_complex(L, clc_ops[op].name);
    for (int index = 1; index <= arity; index++)
      join_list(L, index, CLC_NO_DTYPE);
    gives_weak = type_weak_operands(L, op);
    is_taped = true;
    defaults = find_defaults(L, 1, arity);
    for (int i = 0; i < arity; i++)
      if (lua_type(L, i + 1) != LUA_TNUMBER) operands[i] = check_operand(L, i + 1, defaults);
    find_rests(L, op, operands, rests);
  }
  clc_array **result = new_array(L);

  clc_array numbers[3];
  for (int i = 0; i < arity; i++)
    if (!operands[i]) operands[i] = weak_number(L, i + 1, defaults.engine, &numbers[i]);
  const clc_request request = {&clc_ops[op], operands, (size_t)arity,
                               &(clc_elementwise){type, rests}};
  check(L, clc_operate(&request, result));
  if (gives_weak) ((clc_variable *)peek_object(L, -1))->is_weak = true;
  if (is_taped && clc_dtype_is_float((*result)->type)) record_operation(L, &request, 1, 0);
  return return_value(L, *result);
}

static int apply(lua_State *L, clc_op op) {
  return apply_as(L, op, CLC_NO_DTYPE, (clc_array *[3]){0});
}

/* internal.apply(a, b, name, type, a_rest, b_rest) -> array, for an op of one or two operands */
static int apply_named(lua_State *L) {
  const char *name = check_text(L, 3, "the name");
  clc_op op = 0;
  while (strcmp(clc_ops[op].name, name) != 0)
    op++;
  return apply_as(L, op, lua_isnil(L, 4) ? CLC_NO_DTYPE : check_dtype(L, 4),
                  (clc_array *[3]){test_array(L, 5), test_array(L, 6)});
}

/* internal.rounds(operand, type) -> whether that float type may not hold the integer or integers */
static int rounds(lua_State *L) {
  clc_array room;
  const clc_array *array = test_first_part(L, 1);
  bool is_known = array && clc_array_fits_float(array);
  if (!array) array = weak_number(L, 1, NULL, &room);
  lua_pushboolean(L, !is_known && clc_rounds_integer(array, check_dtype(L, 2)));
  return 1;
}

/* internal.fits_float(a), which notes that it does */
static int fits_float(lua_State *L) {
  check_array(L, 1)->fits_float = true;
  return 0;
}

const entry elementwise_internals[] = {
    {"apply", apply_named, 6}, {"rounds", rounds, 2}, {"fits_float", fits_float, 1}, {0}};

#define X(name, ...)                                                                               \
  static int apply_##name(lua_State *L) {                                                          \
    return apply(L, CLC_OP_##name);                                                                \
  }
CLC_OPS(X)
#undef X

/* a:round([digits]) -> array */
static int array_round(lua_State *L) {
  return lua_isnil(L, 2) ? apply_round(L) : call_library(L, "round_to_digits");
}

/* a < b and a <= b, which read arrays of no axes */
static int compare(lua_State *L, const char *name) {
  for (int index = 1; index <= 2; index++) {
    const clc_array *array = test_array(L, index);
    if (array ? array->shape.rank : lua_type(L, index) != LUA_TNUMBER)
      fail(L, "Lua's < and <= cannot give an array: use a:lt(b), a:le(b), a:gt(b) or a:ge(b)");
  }
  return call_library(L, name);
}

static int compare_lt(lua_State *L) {
  return compare(L, "is_less");
}

static int compare_le(lua_State *L) {
  return compare(L, "is_at_most");
}

/* a:astype(type) -> array */
static int array_astype(lua_State *L) {
  if (has_complex(L)) return call_complex(L, NULL);
  clc_array *array = check_array(L, 1);
  clc_dtype type = check_dtype(L, 2);
  return return_recorded(L, &clc_cast_operation, array, &type);
}

typedef struct {
  const char *name;
  int index; /* of the value on the stack */
} binding;

/* Pushes each name and its value. They are sorted, so that a table's order changes no kernel. */
static unsigned push_bindings(lua_State *L, int table, binding *bindings) {
  if (!lua_istable(L, table))
    fail(L, "needs a table of operands by name, such as { x = a }, got %s", describe(L, table));
  luaL_checkstack(L, 3 * CLC_MAX_OPERANDS + LUA_MINSTACK, NULL);
  unsigned count = 0;
  lua_pushnil(L);
  while (lua_next(L, table)) {
    if (count == CLC_MAX_OPERANDS) fail(L, "takes at most %d operands", CLC_MAX_OPERANDS);
    int value = lua_gettop(L);
    bindings[count++] = (binding){check_text(L, value - 1, "an operand's name"), value};
    lua_pushvalue(L, value - 1);
  }
  if (!count) fail(L, "needs at least one operand");
  qsort(bindings, count, sizeof *bindings, clc_by_name);
  return count;
}

/* A.map(code, operands [, type]) -> array, or A.map(fn, ...) */
static int array_map(lua_State *L) {
  if (lua_isfunction(L, 1)) return call_library(L, "map_function");
  check_arity(L, 3);
  const char *code = check_text(L, 1, "the code"), *names[CLC_MAX_OPERANDS];
  clc_dtype type = lua_isnil(L, 3) ? CLC_NO_DTYPE : check_dtype(L, 3);
  binding bindings[CLC_MAX_OPERANDS];
  unsigned count = push_bindings(L, 2, bindings);
  if (has_differentiated(L, 4, lua_gettop(L))) refuse_differentiated(L, "OpenCL C");
  operand_defaults defaults = find_defaults(L, 4, lua_gettop(L));
  clc_array *operands[CLC_MAX_OPERANDS];
  for (unsigned i = 0; i < count; i++) {
    names[i] = bindings[i].name;
    operands[i] = check_operand(L, bindings[i].index, defaults);
  }
  bool is_sure = true;
  if (type == CLC_NO_DTYPE) type = clc_map_type(code, names, operands, count, &is_sure);
  if (!is_sure) {
    lua_settop(L, 2);
    lua_pushstring(L, clc_dtypes[type].name);
    return call_library(L, "map_of_integers");
  }
  clc_array **result = new_array(L);
  check(L, clc_operate(
               &(clc_request){&clc_map_operation, operands, count, &(clc_map){code, names, type}},
               result));
  return check_code(L, defaults.engine, (*result)->snippet, INFINITY, return_array);
}

static const entry methods[] = {
#define X(name, arity, ...) {#name, apply_##name, arity},
    CLC_OPS(X)
#undef X
    /* NumPy's names for some of OpenCL's */
    {"arcsin", apply_asin, 1},
    {"arccos", apply_acos, 1},
    {"arctan", apply_atan, 1},
    {"arctan2", apply_atan2, 2},
    {"arcsinh", apply_asinh, 1},
    {"arccosh", apply_acosh, 1},
    {"arctanh", apply_atanh, 1},
    {"power", apply_pow, 2},
    {"round", array_round, 2}, /* in place of the one above */
    {"astype", array_astype, 2},
    {0}};

/* Lua passes the operand of a unary operator twice. */
static const entry operators[] = {{"__add", apply_add, 2},
                                  {"__sub", apply_subtract, 2},
                                  {"__mul", apply_multiply, 2},
                                  {"__div", apply_divide, 2},
                                  {"__idiv", apply_floor_divide, 2},
                                  {"__mod", apply_remainder, 2},
                                  {"__pow", apply_pow, 2},
                                  {"__unm", apply_negative, 2},
                                  {"__band", apply_bitwise_and, 2},
                                  {"__bor", apply_bitwise_or, 2},
                                  {"__bxor", apply_bitwise_xor, 2},
                                  {"__bnot", apply_invert, 2},
                                  {"__shl", apply_left_shift, 2},
                                  {"__shr", apply_right_shift, 2},
                                  {"__lt", compare_lt, 2},
                                  {"__le", compare_le, 2},
                                  {0}};

void open_array_elementwise(lua_State *L) {
  static const entry functions[] = {{"map", array_map, VARARG}, {0}};
  add_array_methods(L, methods);
  set_entries(L, functions);
  extend_class(L, &(handle_class){.kind = CLC_ARRAY, .metamethods = operators});
}
