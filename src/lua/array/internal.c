/* What the functions of lib/array need beside the public ones and the primitives. */
#include "array/graph/view.h"
#include "array/host/place.h"
#include "lua/array/tape.h"

#include <math.h>

/* internal.is_array(value) -> boolean */
static int is_array(lua_State *L) {
  lua_pushboolean(L, test_first_part(L, 1) != NULL);
  return 1;
}

/* internal.is_for_host(a) -> whether it is small, and reading it needs nothing of the device */
static int is_for_host(lua_State *L) {
  clc_array *array = check_array(L, 1);
  check(L, clc_place_node(array));
  lua_pushboolean(L, clc_is_for_host(array));
  return 1;
}

/* internal.operand(value, ...) -> the first as an array, with the defaults of them all */
static int operand(lua_State *L) {
  if (has_complex(L)) return call_complex(L, NULL);
  join_list(L, 1, CLC_NO_DTYPE);
  const clc_variable *variable = test_object(L, 1, CLC_ARRAY);
  bool stays_weak = variable && variable->is_weak;
  for (int index = 2; stays_weak && index <= lua_gettop(L); index++)
    stays_weak = !(variable = test_object(L, index, CLC_ARRAY)) || variable->is_weak;
  if (stays_weak) {
    push_copy(L, 1);
    return 1;
  }
  push_as_array(L, 1, find_defaults(L, 1, lua_gettop(L)));
  return 1;
}

/* internal.typed(value, near, type) -> an array in the context of `near`; a list is read as `type`
 */
static int typed(lua_State *L) {
  join_list(L, 1, check_dtype(L, 3));
  clc_array *array = check_typed_operand(L, 1, check_first_part(L, 2)->engine, check_dtype(L, 3));
  if (test_array(L, 1))
    push_operation(L, &clc_cast_operation, 1, &(clc_dtype){array->type});
  else
    check(L, clc_operate_on(&clc_cast_operation, array, &(clc_dtype){array->type}, new_array(L)));
  return 1;
}

/* internal.as_table(a) -> it; see clc_array_make_table */
static int as_table(lua_State *L) {
  clc_array_make_table(check_array(L, 1));
  return 1;
}

/* internal.fit(value, target, shape) -> the value as it is assigned to that much of the target */
static int fit(lua_State *L) {
  const clc_array *target = check_array(L, 2);
  clc_fit wanted = {target->type, check_shape(L, 3)};
  return return_recorded(L, &clc_fit_operation, check_assigned(L, 1, target), &wanted);
}

/* internal.like(shape, placement, type) -> zeros, of that type unless the placement has one */
static int like(lua_State *L) {
  if (has_complex(L)) return call_complex(L, NULL);
  clc_shape shape = check_shape(L, 1);
  clc_dtype type = check_dtype(L, 3);
  clc_engine *engine = check_placement(L, 2, &type);
  check(L, clc_array_constant(engine, type, &shape, (clc_number){0}, new_array(L)));
  return 1;
}

/* internal.zeros(near, shape, type) -> zeros of a real type, in the context of that array */
static int zeros(lua_State *L) {
  clc_shape shape = check_shape(L, 2);
  clc_dtype type = check_dtype(L, 3);
  clc_engine *engine = check_first_part(L, 1)->engine;
  check(L, clc_engine_supports(engine, type));
  check(L, clc_array_constant(engine, type, &shape, (clc_number){0}, new_array(L)));
  return 1;
}

/* internal.empty(like, shape) -> an array of that one's type, all of which a kernel must write */
static int empty(lua_State *L) {
  clc_shape shape = check_shape(L, 2);
  clc_array **result = new_array(L);
  const clc_array *model = check_array(L, 1);
  check(L, clc_array_create(model->engine, model->type, &shape, result));
  return 1;
}

/* internal.positions(like [, shape]) -> the longs 0, 1, 2... in its shape, or in that one */
static int positions(lua_State *L) {
  const clc_array *model = check_first_part(L, 1);
  clc_shape shape = lua_isnil(L, 2) ? model->shape : check_shape(L, 2);
  check(L, clc_array_positions(model->engine, &shape, new_array(L)));
  return 1;
}

/* internal.gather(source, indices...) -> array; see array/graph/rearrange.h */
static int gather(lua_State *L) {
  if (test_complex(L, 1)) return call_complex(L, NULL);
  clc_array *operands[1 + CLC_MAX_RANK];
  int count = lua_gettop(L);
  for (int i = 0; i < count; i++)
    operands[i] = check_array(L, i + 1);
  const clc_request request = {&clc_gather_operation, operands, (size_t)count};
  check(L, clc_operate(&request, new_array(L)));
  record_operation(L, &request, 1, 0);
  return return_array(L);
}

/* internal.bound(a [, length]) -> a length along which every element is a valid index, or nil */
static int bound(lua_State *L) {
  clc_array *array = check_array(L, 1);
  if (!lua_isnil(L, 2)) array->index_bound = check_count(L, 2, "the length");
  lua_pushinteger(L, (lua_Integer)array->index_bound);
  return array->index_bound != 0;
}

static int return_nothing(lua_State *L, const clc_array *array, const void *elements) {
  (void)L, (void)array, (void)elements;
  return 0;
}

/* internal.fetch(a, factor), for work that makes a real array `factor` times as large. On a CPU, if
 * that is still small, this reads the array so that the host does the work. */
static int fetch(lua_State *L) {
  const clc_array *array = check_array(L, 1);
  const clc_engine *engine = array->engine;
  if (!engine->context->on_cpu || clc_is_for_host(array) ||
      array->count > engine->host_elements / check_count(L, 2, "the factor"))
    return 0;
  clc_array **read = new_reading(L, INFINITY, return_nothing);
  *read = clc_retain(check_array(L, 1));
  return return_read(L);
}

/* internal.has_double(a) -> whether its device has */
static int has_double(lua_State *L) {
  lua_pushboolean(L, check_first_part(L, 1)->engine->has_double);
  return 1;
}

/* internal.element(value, type, what) -> the value as that type holds it, or raises */
static int element(lua_State *L) {
  clc_dtype type = check_dtype(L, 2);
  clc_number number = check_number(L, 1, type, lua_tostring(L, 3));
  if (clc_dtype_is_float(type))
    lua_pushnumber(L, number.real);
  else
    lua_pushinteger(L, number.integer);
  return 1;
}

/* internal.type_info(type) -> its name, NumPy's letter for its kind, and its size */
static int type_info(lua_State *L) {
  clc_dtype part = complex_type_named(check_text(L, 1, "the type"));
  bool is_complex = part != CLC_NO_DTYPE;
  const clc_dtype_info *info = &clc_dtypes[is_complex ? part : check_dtype(L, 1)];
  lua_pushstring(L, is_complex ? complex_type_name(part) : info->name);
  lua_pushlstring(L, is_complex ? "c" : &info->kind, 1);
  lua_pushinteger(L, info->size << is_complex);
  return 3;
}

/* internal.float_types() -> for each by name, its fraction's bits, its greatest exponent, the
 * types that it is stored and computed in, and the code of a narrow one */
static int float_types(lua_State *L) {
  lua_newtable(L);
  for (clc_dtype type = 0; type < clc_dtype_count; type++) {
    if (!clc_dtype_is_float(type)) continue;
    lua_newtable(L);
    set_count(L, "fraction_bits", clc_dtypes[type].fraction_bits);
    set_count(L, "max_exponent", clc_dtype_max_exponent(type));
    set_text(L, "computed", clc_dtype_computed(type)->name);
    set_count(L, "size", clc_dtypes[type].size);
    set_text(L, "stored", clc_dtype_stored(type)->name);
    if (clc_dtypes[type].narrow_code) set_text(L, "code", clc_dtypes[type].narrow_code);
    lua_setfield(L, -2, clc_dtypes[type].name);
  }
  return 1;
}

/* internal.promote(type, type) -> type, for real ones */
static int promote(lua_State *L) {
  lua_pushstring(L, clc_dtypes[clc_dtype_promote(check_dtype(L, 1), check_dtype(L, 2))].name);
  return 1;
}

/* internal.shape_text(a) -> "{2, 3}" */
static int shape_text(lua_State *L) {
  lua_pushstring(L, clc_shape_text(&check_first_part(L, 1)->shape).text);
  return 1;
}

/* internal.integer_text(integer, is_signed) -> its digits */
static int integer_text(lua_State *L) {
  char digits[24];
  snprintf(digits, sizeof digits, lua_toboolean(L, 2) ? "%lld" : "%llu",
           (long long)lua_tointeger(L, 1));
  lua_pushstring(L, digits);
  return 1;
}

/* internal.count(value, what) -> integer */
static int count(lua_State *L) {
  lua_pushinteger(L, (lua_Integer)check_count(L, 1, lua_tostring(L, 2)));
  return 1;
}

/* internal.list(value, what) -> its length */
static int list(lua_State *L) {
  lua_pushinteger(L, (lua_Integer)check_list(L, 1, lua_tostring(L, 2)));
  return 1;
}

/* internal.writable(a), which raises unless it may be assigned to */
static int writable(lua_State *L) {
  check_writable(L, 1);
  return 0;
}

/* internal.read_only(a) -> a */
static int read_only(lua_State *L) {
  check_first_part(L, 1);
  set_read_only(L);
  return 1;
}

/* internal.entropy() -> an integer that differs on each run */
static int entropy(lua_State *L) {
  lua_Integer bits = 0;
  if (!clc_system_entropy(&bits, sizeof bits)) fail(L, "the system gave no random seed");
  lua_pushinteger(L, bits);
  return 1;
}

/* internal.even_edges(like, low, high, strictly) -> an array, and how many edges are below and
 * above its type's range. They are worked out in doubles, which the device may lack. A float type
 * rounds them, and with `strictly` gives nil unless it tells them apart. An integer type gives the
 * least value at or above each, and the greatest at or below the last. */
static int even_edges(lua_State *L) {
  const clc_array *model = check_array(L, 1);
  double low = lua_tonumber(L, 2), high = lua_tonumber(L, 3), previous = -INFINITY;
  double step = (high - low) / (double)(model->count - 1);
  bool is_float = clc_dtype_is_float(model->type), strictly = lua_toboolean(L, 4);
  lua_Integer outside[3] = {0};
  clc_host **host = new_handle(L, CLC_INTERNAL);
  check(L, clc_host_staging(model->engine->context, clc_dtype_stored(model->type), model->count,
                            host));
  for (size_t i = 0; i < model->count; i++) {
    char *at = (char *)(*host)->data + i * clc_dtypes[model->type].size;
    bool is_last = i + 1 == model->count;
    clc_number edge = {.real = is_last ? high : low + (double)i * step};
    int side = 0;
    clc_number_store(model->type, clc_number_beside(model->type, CLC_DOUBLE, edge, !is_last, &side),
                     at);
    outside[1 + side]++;
    if (!is_float || !strictly) continue;
    edge = clc_number_load(model->type, at);
    if (!(edge.real > previous) || isinf(edge.real)) return 0;
    previous = edge.real;
  }
  check(L, clc_array_upload(model->engine, model->type, &model->shape, *host, new_array(L)));
  release_handle(L, 5);
  lua_pushinteger(L, outside[0]);
  lua_pushinteger(L, outside[2]);
  return 3;
}

const entry array_internals[] = {{"is_array", is_array, 1},
                                 {"is_for_host", is_for_host, 1},
                                 {"operand", operand, VARARG},
                                 {"type_info", type_info, 1},
                                 {"float_types", float_types, 0},
                                 {"promote", promote, 2},
                                 {"typed", typed, 3},
                                 {"fit", fit, 3},
                                 {"like", like, 3},
                                 {"empty", empty, 2},
                                 {"as_table", as_table, 1},
                                 {"positions", positions, 2},
                                 {"gather", gather, VARARG},
                                 {"bound", bound, 2},
                                 {"fetch", fetch, 2},
                                 {"has_double", has_double, 1},
                                 {"element", element, 3},
                                 {"count", count, 2},
                                 {"list", list, 2},
                                 {"writable", writable, 1},
                                 {"read_only", read_only, 1},
                                 {"entropy", entropy, 0},
                                 {"even_edges", even_edges, 4},
                                 {"shape_text", shape_text, 1},
                                 {"integer_text", integer_text, 2},
                                 {"slice", array_slice, 2},
                                 {"zeros", zeros, 3},
                                 {"load_matrix", load_matrix, 3},
                                 {"save_matrix", save_matrix, 3},
                                 {0}};
