/* Scans, sorts, counts and matrix products. */
#include "lua/array_algorithms.h"

#include "array/count.h"
#include "array/matmul.h"
#include "array/scan.h"
#include "array/sort.h"

static int opt_scan_axis(lua_State *L, int index, const clc_array *array) {
  return lua_isnil(L, index) ? CLC_ALL_AXES : (int)check_axis(L, index, array->shape.rank);
}

/* a:cumsum([axis]) -> array */
static int array_cumsum(lua_State *L) {
  clc_array *array = check_array(L, 1);
  int axis = opt_scan_axis(L, 2, array);
  clc_status status = clc_array_cumsum(array, axis, new_array(L));
  return status ? retry(L, status, array->engine, 2, array_cumsum) : return_arrays(L, 1);
}

/* a:cumprod([axis]) -> array */
static int array_cumprod(lua_State *L) {
  clc_array *array = check_array(L, 1);
  int axis = opt_scan_axis(L, 2, array);
  clc_status status = clc_array_cumprod(array, axis, new_array(L));
  return status ? retry(L, status, array->engine, 2, array_cumprod) : return_arrays(L, 1);
}

/* a:scan(code, identity [, axis]) -> array */
static int array_scan(lua_State *L) {
  clc_array *array = check_array(L, 1);
  const char *code = check_text(L, 2, "the code");
  clc_number identity = check_number(L, 3, array->type, "the identity");
  int axis = opt_scan_axis(L, 4, array);
  clc_status status = clc_array_scan(code, identity, array, axis, new_array(L));
  return status ? retry(L, status, array->engine, 4, array_scan) : return_arrays(L, 1);
}

static unsigned sort_axis(lua_State *L, const clc_array *array) {
  if (!array->shape.rank) fail(L, "needs an array with at least one axis");
  return lua_isnil(L, 2) ? array->shape.rank - 1 : check_axis(L, 2, array->shape.rank);
}

/* a:sort([axis]) -> array */
static int array_sort(lua_State *L) {
  clc_array *array = check_array(L, 1);
  unsigned axis = sort_axis(L, array);
  clc_status status = clc_array_sort(array, axis, new_array(L));
  return status ? retry(L, status, array->engine, 2, array_sort) : return_arrays(L, 1);
}

/* a:argsort([axis]) -> array */
static int array_argsort(lua_State *L) {
  clc_array *array = check_array(L, 1);
  unsigned axis = sort_axis(L, array);
  clc_status status = clc_array_argsort(array, axis, new_array(L));
  return status ? retry(L, status, array->engine, 2, array_argsort) : return_arrays(L, 1);
}

/* a:bincount([{ weights =, minlength = }]) -> array */
static int array_bincount(lua_State *L) {
  clc_memo *memo = get_memo(L, 3);
  clc_array *array = check_array(L, 1), *weights = NULL;
  check_options(L, 2, "weights minlength");
  size_t least = opt_count(L, 2, "minlength", 0);
  if (push_option(L, 2, "weights")) weights = check_operand(L, lua_gettop(L), array->engine);
  clc_status status = clc_array_bincount(array, weights, least, memo, new_array(L));
  return status ? retry(L, status, array->engine, 3, array_bincount) : return_forgetting(L, 3, 1);
}

static clc_bins check_bins(lua_State *L, const clc_array *array) {
  clc_bins bins = {.count = 10, .has_range = !lua_isnil(L, 3) || !lua_isnil(L, 4)};
  if (lua_istable(L, 2) || test_array(L, 2))
    bins.edges = check_typed_operand(L, 2, array->engine,
                                     array->type == CLC_DOUBLE ? CLC_DOUBLE : CLC_FLOAT);
  else if (!lua_isnil(L, 2))
    bins.count = check_count(L, 2, "the number of bins");
  if (!bins.has_range) return bins;
  if (bins.edges) fail(L, "low and high go with a number of bins, not with a list of edges");
  bins.low = check_number(L, 3, CLC_DOUBLE, "low").real;
  bins.high = check_number(L, 4, CLC_DOUBLE, "high").real;
  return bins;
}

/* a:histogram([bins [, low, high]]) -> counts, edges */
static int array_histogram(lua_State *L) {
  clc_memo *memo = get_memo(L, 5);
  clc_array *array = check_array(L, 1);
  clc_bins bins = check_bins(L, array);
  clc_array **counts = new_array(L), **edges = new_array(L);
  clc_status status = clc_array_histogram(array, &bins, memo, counts, edges);
  return status ? retry(L, status, array->engine, 5, array_histogram) : return_forgetting(L, 5, 2);
}

/* a:matmul(b) -> array */
int array_matmul(lua_State *L) {
  clc_engine *engine = find_engine(L, 1, 2);
  clc_array *a = check_operand(L, 1, engine), *b = check_operand(L, 2, engine);
  clc_status status = clc_array_matmul(a, b, new_array(L));
  return status ? retry(L, status, engine, 2, array_matmul) : return_arrays(L, 1);
}

static const entry methods[] = {
    {"cumsum", array_cumsum, 2},
    {"cumprod", array_cumprod, 2},
    {"scan", array_scan, 4},
    {"sort", array_sort, 2},
    {"argsort", array_argsort, 2},
    {"bincount", array_bincount, 2},
    {"histogram", array_histogram, 4},
    {"matmul", array_matmul, 2},
    {0},
};

void open_array_algorithms(lua_State *L) {
  add_array_functions(L, methods, true);
  open_array_random(L);
  open_array_select(L);
  open_array_files(L);
}
