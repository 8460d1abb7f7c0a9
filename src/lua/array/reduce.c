/* Reductions and products. */
#include "lua/array/tape.h"

#include "array/graph/mixed.h"
#include "array/graph/plain_code.h"
#include "array/graph/reduce.h"
#include "array/graph/snippet.h"

#include <math.h>

typedef struct {
  clc_reduction attributes;
  clc_dtype type;
  double deadline;
} reduce_options;

/* The axes at `index`, and the options after them, or in their place. */
static reduce_options check_reduce_options(lua_State *L, int index, const clc_array *array,
                                           bool takes_type) {
  bool no_axis = lua_isnil(L, index) ||
                 (lua_istable(L, index) && !lua_rawlen(L, index) && lua_isnil(L, index + 1));
  int table = no_axis && lua_istable(L, index) ? index : index + 1;
  reduce_options options = {{no_axis ? ~0U : check_axes(L, index, array->shape.rank)},
                            CLC_NO_DTYPE};
  check_options(L, table, takes_type ? "axis keepdims timeout type" : "axis keepdims timeout");
  if (push_option(L, table, "axis")) {
    if (!no_axis) fail(L, "the axis is given twice");
    options.attributes.axes = check_axes(L, lua_gettop(L), array->shape.rank);
  }
  if (push_option(L, table, "type")) options.type = check_dtype(L, lua_gettop(L));
  options.attributes.keepdims = opt_boolean(L, table, "keepdims", false);
  options.deadline = opt_deadline(L, table);
  return options;
}

static bool gives_value(const reduce_options *options) {
  return options->attributes.axes == ~0U && !options->attributes.keepdims;
}

/* Pushes what holds the result: a reading if it is to be read, else a new array. */
static clc_array **new_result(lua_State *L, const reduce_options *options) {
  return gives_value(options) ? new_reading(L, options->deadline, push_lists) : new_array(L);
}

static clc_status reduce_as(const clc_operation *reduction, clc_array *array,
                            const reduce_options *options, clc_array **out) {
  if (options->type == CLC_NO_DTYPE)
    return clc_operate_on(reduction, array, &options->attributes, out);
  CLC_AUTO clc_array *typed = NULL;
  CLC_AUTO clc_array *result = NULL;
  CLC_TRY(clc_operate_on(&clc_cast_operation, array, &options->type, &typed));
  CLC_TRY(clc_operate_on(reduction, typed, &options->attributes, &result));
  return clc_operate_on(&clc_cast_operation, result, &options->type, out);
}

/* The same for a differentiated array at 1. It gives an array even with no axis. */
static int reduce_recorded(lua_State *L, const clc_operation *reduction,
                           const reduce_options *options) {
  bool is_typed = options->type != CLC_NO_DTYPE;
  if (is_typed) push_operation(L, &clc_cast_operation, 1, &options->type);
  push_operation(L, reduction, is_typed ? lua_gettop(L) : 1, &options->attributes);
  return return_array(L);
}

/* Reads the usual arguments quickly: a real array, at most one axis that it has, and no option but
 * keepdims. It raises nothing, and gives false for any others. */
static bool read_usual_options(lua_State *L, reduce_options *out) {
  const clc_variable *variable = handle_kind(L, 1) == CLC_ARRAY ? peek_object(L, 1) : NULL;
  if (!variable || !variable->value) return false;
  *out = (reduce_options){{~0U}, CLC_NO_DTYPE, INFINITY};
  int table = 2;
  if (lua_isinteger(L, 2)) {
    lua_Integer axis = lua_tointeger(L, table++), rank = variable->value->shape.rank;
    if (!axis || axis > rank || axis < -rank) return false;
    out->attributes.axes = 1U << (axis < 0 ? axis + rank : axis - 1);
  } else if (!lua_isnil(L, 3)) {
    return false;
  }
  int type = lua_type(L, table);
  if (type != LUA_TTABLE) return type == LUA_TNIL;
  lua_pushnil(L);
  bool is_usual = lua_next(L, table) && lua_type(L, -2) == LUA_TSTRING && lua_isboolean(L, -1) &&
                  lua_rawlen(L, -2) == strlen("keepdims") &&
                  !strcmp(lua_tostring(L, -2), "keepdims");
  out->attributes.keepdims = lua_toboolean(L, -1);
  lua_settop(L, 4);
  is_usual = is_usual && !lua_next(L, table);
  lua_settop(L, 3);
  return is_usual;
}

/* a:sum([axes [, options]]) -> value or array, and the like */
static int reduce(lua_State *L, const clc_operation *reduction) {
  reduce_options options;
  bool is_usual = read_usual_options(L, &options);
  if (!is_usual && has_complex(L)) return call_complex(L, NULL);
  clc_array *array = check_array(L, 1);
  if (!is_usual) options = check_reduce_options(L, 2, array, reduction->type_rule == CLC_RULE_SUM);
  bool gives_floats = reduction->type_rule != CLC_RULE_INDEX &&
                      reduction->type_rule != CLC_RULE_LOGICAL &&
                      (options.type == CLC_NO_DTYPE || clc_dtype_is_float(options.type));
  if (gives_floats && is_differentiated(L, 1)) return reduce_recorded(L, reduction, &options);
  clc_array *single = NULL;
  if (gives_value(&options))
    return return_element(L, reduce_as(reduction, array, &options, &single), &single,
                          options.deadline);
  check(L, reduce_as(reduction, array, &options, new_array(L)));
  return return_array(L);
}

#define X(name, ...)                                                                               \
  static int reduce_##name(lua_State *L) {                                                         \
    return reduce(L, &clc_##name##_operation);                                                     \
  }
CLC_REDUCTIONS(X)
#undef X

bool push_usual_mean(lua_State *L) {
  reduce_options options;
  if (!read_usual_options(L, &options) || gives_value(&options) || is_differentiated(L, 1))
    return false;
  clc_array *array = check_array(L, 1);
  if (!array->count || (array->type != CLC_FLOAT && array->type != CLC_DOUBLE)) return false;
  check(L, clc_array_mean(array, &options.attributes, new_array(L)));
  return true;
}

clc_snippet *check_pair_code(lua_State *L, int index, clc_engine *engine, clc_dtype type) {
  if (handle_kind(L, index) == CLC_INTERNAL) return peek_object(L, index);
  const char *code = check_text(L, index, "the code");
  check(L, clc_snippet_of_pair(engine, code, type, new_handle(L, CLC_INTERNAL)));
  return peek_object(L, -1);
}

/* internal.reduce(a, code, identity, axis, options), which keeps the array's type */
static int reduce_with_code(lua_State *L) {
  if (is_differentiated(L, 1)) refuse_differentiated(L, "OpenCL C");
  clc_array *array = check_array(L, 1);
  clc_snippet *snippet = check_pair_code(L, 2, array->engine, array->type);
  clc_number identity = check_number(L, 3, array->type, "the identity");
  reduce_options options = check_reduce_options(L, 4, array, false);
  options.attributes.code = snippet;
  options.attributes.identity = identity;
  check(L,
        clc_operate_on(&clc_reduce_operation, array, &options.attributes, new_result(L, &options)));
  return check_code(L, array->engine, snippet, options.deadline,
                    gives_value(&options) ? return_read : return_array);
}

/* a:reduce(code, identity [, axis [, options]]) -> value or array */
static int array_reduce(lua_State *L) {
  if (lua_isfunction(L, 2)) return call_library(L, "reduce_function");
  bool is_float = clc_dtype_is_float(check_array(L, 1)->type);
  const char *code = check_text(L, 2, "the code");
  bool is_sure = is_float || !clc_code_may_be_float(code, (const char *[]){"a", "b"}, 2);
  return is_sure ? reduce_with_code(L) : call_library(L, "reduce_integers");
}

static bool may_round(const clc_array *operand, clc_dtype type) {
  return clc_dtype_is_float(type) && !operand->weak && clc_rounds_integer(operand, type) &&
         !clc_array_fits_float(operand);
}

/* a:matmul(b) -> array */
static int array_matmul(lua_State *L) {
  for (int index = 1; index <= 2; index++) /* a sparse matrix */
    if (lua_istable(L, index) && luaL_getmetafield(L, index, "__matmul") != LUA_TNIL)
      return call_with_all(L);
  if (has_complex(L)) return call_complex(L, NULL);
  join_list(L, 1, CLC_NO_DTYPE);
  join_list(L, 2, CLC_NO_DTYPE);
  operand_defaults defaults = find_defaults(L, 1, 2);
  clc_array *a = check_operand(L, 1, defaults), *b = check_operand(L, 2, defaults);
  clc_dtype type = clc_dtype_promote(a->type, b->type);
  const clc_request request = {&clc_matmul_operation, (clc_array *[]){a, b}, 2};
  check(L, clc_operate(&request, new_array(L)));
  if (!may_round(a, type) && !may_round(b, type)) {
    record_operation(L, &request, 1, 0);
    return return_array(L);
  }
  release_handle(L, lua_gettop(L));
  lua_settop(L, 2);
  return call_library(L, "mixed_matmul");
}

/* a:dot(b) -> number, or array */
static int array_dot(lua_State *L) {
  const clc_variable *a = test_object(L, 1, CLC_ARRAY), *b = test_object(L, 2, CLC_ARRAY);
  clc_array *vectors[] = {a ? a->value : NULL, b ? b->value : NULL}, *product = NULL;
  if (!vectors[0] || !vectors[1] || a->taped.id || b->taped.id ||
      vectors[0]->type != vectors[1]->type || vectors[0]->shape.rank != 1 ||
      !clc_shape_equal(&vectors[0]->shape, &vectors[1]->shape))
    return call_library(L, "dot_of_operands");
  clc_request request = {&clc_matmul_operation, vectors, 2};
  return return_element(L, clc_operate(&request, &product), &product, INFINITY);
}

const entry reduce_internals[] = {{"reduce", reduce_with_code, 5}, {0}};

void open_array_reduce(lua_State *L) {
  static const entry methods[] = {
#define X(name, ...) {#name, reduce_##name, 3},
      CLC_REDUCTIONS(X)
#undef X
          {"reduce", array_reduce, 5},
      {"matmul", array_matmul, 2},
      {"dot", array_dot, 2},
      {0}};
  add_array_methods(L, methods);
}
