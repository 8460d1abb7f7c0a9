/* Reductions. */
#include "lua/array.h"

#include "array/reduce.h"

#include <math.h>

typedef struct {
  int axis;
  bool keepdims;
  double deadline;
} reduce_options;

/* The axis at `index`, and the options after it, or in its place. */
static reduce_options check_reduce_options(lua_State *L, int index, const clc_array *array) {
  bool no_axis = lua_isnil(L, index) ||
                 (lua_istable(L, index) && !lua_rawlen(L, index) && lua_isnil(L, index + 1));
  int options = no_axis && lua_istable(L, index) ? index : index + 1;
  int axis = no_axis ? CLC_ALL_AXES : (int)check_axis(L, index, array->shape.rank);
  check_options(L, options, "keepdims timeout");
  return (reduce_options){axis, opt_boolean(L, options, "keepdims", false),
                          opt_deadline(L, options)};
}

static bool gives_value(const reduce_options *options) {
  return options->axis == CLC_ALL_AXES && !options->keepdims;
}

/* Pushes what holds the result: a memo if it is to be read, else a new array. */
static clc_array **new_result(lua_State *L, const reduce_options *options) {
  return gives_value(options) ? &get_memo(L, lua_gettop(L) + 1)->arrays[0] : new_array(L);
}

static int return_result(lua_State *L, const reduce_options *options) {
  return gives_value(options) ? return_read(L, options->deadline) : return_arrays(L, 1);
}

/* a:sum([axis [, options]]) -> value or array, and the like */
static int reduce(lua_State *L, clc_reduction reduction) {
  clc_array *array = check_array(L, 1);
  reduce_options options = check_reduce_options(L, 2, array);
  check(L, clc_array_reduce(reduction, array, options.axis, options.keepdims,
                            new_result(L, &options)));
  return return_result(L, &options);
}

#define X(name)                                                                                    \
  static int reduce_##name(lua_State *L) {                                                         \
    return reduce(L, CLC_REDUCE_##name);                                                           \
  }
CLC_REDUCTIONS(X)
#undef X

/* a:reduce(code, identity [, axis [, options]]) -> value or array */
static int array_reduce(lua_State *L) {
  clc_array *array = check_array(L, 1);
  const char *code = check_text(L, 2, "the code");
  clc_number identity = check_number(L, 3, array->type, "the identity");
  reduce_options options = check_reduce_options(L, 4, array);
  clc_status status = clc_array_reduce_with(code, identity, array, options.axis, options.keepdims,
                                            new_result(L, &options));
  if (status) return retry_until(L, status, array->engine, 5, array_reduce, options.deadline);
  return return_result(L, &options);
}

/* a:dot(b) -> the inner product of two vectors; of matrices, their product */
static int array_dot(lua_State *L) {
  clc_engine *engine = find_engine(L, 1, 2);
  clc_array *a = check_operand(L, 1, engine), *b = check_operand(L, 2, engine);
  if (a->shape.rank > 2 || b->shape.rank > 2)
    fail(L, "needs vectors or matrices, got the shapes %s and %s; matmul takes stacks of them",
         clc_shape_text(&a->shape).text, clc_shape_text(&b->shape).text);
  if (a->shape.rank < 2 && b->shape.rank < 2) {
    check(L, clc_array_dot(a, b, &get_memo(L, lua_gettop(L) + 1)->arrays[0]));
    return return_read(L, INFINITY);
  }
  lua_settop(L, 2);
  return array_matmul(L);
}

void open_array_reduce(lua_State *L) {
  static const entry methods[] = {
#define X(name) {#name, reduce_##name, 3},
      CLC_REDUCTIONS(X)
#undef X
          {"reduce", array_reduce, 5},
      {"dot", array_dot, 2},
      {0}};
  add_array_functions(L, methods, true);
}
