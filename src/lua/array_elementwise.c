/* Operators and element-wise functions. */
#include "lua/array.h"

#include "array/elementwise.h"

#include <stdlib.h>
#include <string.h>

static int apply(lua_State *L, clc_op op) {
  int arity = (int)clc_ops[op].arity;
  if (op == CLC_OP_where && lua_isboolean(L, 1))
    fail(L, "the condition is a Lua boolean: == compares arrays by identity, so use a:eq(b)");
  clc_engine *engine = find_engine(L, 1, arity);
  clc_array *operands[3] = {0}, *numbers[3] = {0};
  for (int i = 0; i < arity; i++)
    if (lua_type(L, i + 1) != LUA_TNUMBER) operands[i] = check_operand(L, i + 1, engine);
  clc_array **result = new_array(L);

  /* Nothing raises in between, so numbers need no handles, which cost more than all the rest. */
  clc_status status = CLC_OK;
  for (int i = 0; i < arity && !status; i++) {
    if (operands[i]) continue;
    status = weak_number(L, i + 1, engine, &numbers[i]);
    operands[i] = numbers[i];
  }
  if (!status) status = clc_array_apply(op, operands, result);
  for (int i = 0; i < arity; i++)
    clc_release(numbers[i]);
  check(L, status);
  return return_arrays(L, 1);
}

#define X(name, ...)                                                                               \
  static int apply_##name(lua_State *L) {                                                          \
    return apply(L, CLC_OP_##name);                                                                \
  }
CLC_OPS(X)
#undef X

static int refuse_order(lua_State *L) {
  fail(L, "Lua's < and <= cannot give an array: use a:lt(b), a:le(b), a:gt(b) or a:ge(b)");
}

/* a:clip(low, high) -> array. Either bound may be nil. */
static int array_clip(lua_State *L) {
  clc_engine *engine = find_engine(L, 1, 3);
  clc_array *pair[] = {check_operand(L, 1, engine), NULL};
  if (lua_isnil(L, 2) && lua_isnil(L, 3)) fail(L, "needs a lower bound, an upper bound or both");
  for (int bound = 2; bound <= 3; bound++) {
    if (lua_isnil(L, bound)) continue;
    pair[1] = check_operand(L, bound, engine);
    /* As in NumPy, a bound beyond the range of an integer type is no bound. */
    const clc_array *limit = pair[1];
    clc_dtype type = pair[0]->type;
    bool beyond = limit->weak && limit->type == CLC_LONG && !clc_dtype_is_float(type) &&
                  type != CLC_BOOL && !clc_number_fits(type, limit->number.integer) &&
                  (limit->number.integer < 0) == (bound == 2);
    if (beyond) continue;
    clc_array **clipped = new_temporary(L);
    check(L, clc_array_apply(bound == 2 ? CLC_OP_maximum : CLC_OP_minimum, pair, clipped));
    pair[0] = *clipped;
  }
  check(L, clc_array_cast(pair[0], pair[0]->type, new_array(L)));
  return return_arrays(L, 1);
}

/* a:astype(type) -> array */
static int array_astype(lua_State *L) {
  clc_array *array = check_array(L, 1);
  clc_dtype type = check_dtype(L, 2);
  check(L, clc_array_cast(array, type, new_array(L)));
  return return_arrays(L, 1);
}

typedef struct {
  const char *name;
  int index; /* of the value on the stack */
} binding;

static int by_name(const void *a, const void *b) {
  return strcmp(((const binding *)a)->name, ((const binding *)b)->name);
}

/* Pushes each name and its value. They are sorted, so that a table's order changes no kernel. */
static unsigned push_bindings(lua_State *L, int table, binding *bindings) {
  if (!lua_istable(L, table))
    fail(L, "needs a table of operands by name, such as { x = a }, got %s", describe(L, table));
  luaL_checkstack(L, 3 * CLC_MAX_INPUTS + LUA_MINSTACK, NULL);
  unsigned count = 0;
  lua_pushnil(L);
  while (lua_next(L, table)) {
    if (count == CLC_MAX_INPUTS) fail(L, "takes at most %d operands", CLC_MAX_INPUTS);
    int value = lua_gettop(L);
    bindings[count++] = (binding){check_text(L, value - 1, "an operand's name"), value};
    lua_pushvalue(L, value - 1);
  }
  if (!count) fail(L, "needs at least one operand");
  qsort(bindings, count, sizeof *bindings, by_name);
  return count;
}

/* A.map(code, operands [, type]) -> array */
static int array_map(lua_State *L) {
  const char *code = check_text(L, 1, "the code"), *names[CLC_MAX_INPUTS];
  clc_dtype type = lua_isnil(L, 3) ? CLC_NO_DTYPE : check_dtype(L, 3);
  binding bindings[CLC_MAX_INPUTS];
  unsigned count = push_bindings(L, 2, bindings);
  clc_engine *engine = find_engine(L, 4, lua_gettop(L));
  clc_array *operands[CLC_MAX_INPUTS];
  for (unsigned i = 0; i < count; i++) {
    names[i] = bindings[i].name;
    operands[i] = check_operand(L, bindings[i].index, engine);
  }
  clc_status status = clc_array_map(code, names, operands, count, type, new_array(L));
  if (status) return retry(L, status, engine, 3, array_map);
  return return_arrays(L, 1);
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
    {"clip", array_clip, 3},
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
                                  {"__lt", refuse_order, 2},
                                  {"__le", refuse_order, 2},
                                  {0}};

void open_array_elementwise(lua_State *L) {
  static const entry functions[] = {{"map", array_map, 3}, {0}};
  add_array_functions(L, methods, true);
  add_array_functions(L, functions, false);
  extend_class(L, &(handle_class){.kind = CLC_ARRAY, .metamethods = operators});
}
