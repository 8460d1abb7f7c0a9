/* Reading the arguments of array functions. */
#include "lua/array/tape.h"

#include "array/graph/operands.h"
#include "lua/objects/classes.h"

#include <inttypes.h>

int64_t check_integer(lua_State *L, int index, const char *what) {
  int whole = 0;
  lua_Integer value = lua_type(L, index) == LUA_TNUMBER ? lua_tointegerx(L, index, &whole) : 0;
  if (!whole) fail(L, "%s needs a whole number, got %s", what, describe(L, lua_absindex(L, index)));
  return value;
}

clc_shape check_shape(lua_State *L, int index) {
  if (lua_type(L, index) == LUA_TNUMBER) return clc_shape_1d(check_count(L, index, "the shape"));
  if (!lua_istable(L, index))
    fail(L, "the shape needs a count or a list of counts, got %s", describe(L, index));
  size_t rank = lua_rawlen(L, index), count = 0;
  if (rank > CLC_MAX_RANK)
    fail(L, "an array has at most %d dimensions, not %zu", CLC_MAX_RANK, rank);
  check_keys(L, index, rank, "", "");
  clc_shape shape = {.rank = (unsigned)rank};
  for (unsigned axis = 0; axis < rank; axis++) {
    lua_rawgeti(L, index, axis + 1);
    shape.dims[axis] = check_count(L, lua_gettop(L), "a length in the shape");
    lua_pop(L, 1);
  }
  check(L, clc_shape_count(&shape, &count));
  return shape;
}

unsigned check_axis(lua_State *L, int index, unsigned rank) {
  int64_t axis = check_integer(L, index, "the axis");
  if (!axis) fail(L, "there is no axis 0: axes count from 1");
  if (axis > rank || axis < -(int64_t)rank)
    fail(L, "there is no axis %" PRId64 " in %u dimension%s", axis, rank, rank == 1 ? "" : "s");
  return (unsigned)(axis < 0 ? axis + rank : axis - 1);
}

unsigned check_axes(lua_State *L, int index, unsigned rank) {
  if (!lua_istable(L, index)) return 1U << check_axis(L, index, rank);
  unsigned axes = 0;
  for (size_t i = 1, count = check_list(L, index, "the axes"); i <= count; i++) {
    lua_rawgeti(L, index, (lua_Integer)i);
    unsigned axis = check_axis(L, lua_gettop(L), rank);
    if (axes >> axis & 1) fail(L, "the axes name axis %u twice", axis + 1);
    axes |= 1U << axis;
    lua_pop(L, 1);
  }
  return axes;
}

clc_dtype check_dtype(lua_State *L, int index) {
  const char *name = check_text(L, index, "the type");
  clc_dtype type = clc_dtype_named(name);
  if (type == CLC_NO_DTYPE && complex_type_named(name) != CLC_NO_DTYPE) refuse_complex(L);
  if (type != CLC_NO_DTYPE) return type;
  char defaults[256], *end = defaults;
  for (type = 0; type < clc_dtype_count; type++)
    if (type != CLC_BOOL) end = clc_put_string(clc_put_string(end, clc_dtypes[type].name), ", ");
  fail(L, "'%s' is not a type of arrays: use bool, %scfloat or cdouble", name, defaults);
}

clc_engine *push_engine(lua_State *L, clc_context *context) {
  if (context)
    push_object(L, context);
  else
    context = push_default_context(L);
  /* The context's handle keeps the compiled kernels for as long as the script can use them. */
  if (lua_getiuservalue(L, -1, 1) == LUA_TNIL) {
    lua_pop(L, 1);
    check(L, clc_engine_get(&get_module(L)->engines, context, new_handle(L, CLC_INTERNAL)));
    lua_pushvalue(L, -1);
    lua_setiuservalue(L, -3, 1);
  }
  lua_remove(L, -2);
  return peek_object(L, -1);
}

operand_defaults defaults_of(const clc_array *array) {
  return (operand_defaults){array ? array->engine : NULL,
                            array && array->type == CLC_DOUBLE ? CLC_DOUBLE : CLC_FLOAT};
}

static void join_defaults(lua_State *L, int index, operand_defaults *defaults) {
  operand_defaults own = defaults_of(test_first_part(L, index));
  if (!defaults->engine) defaults->engine = own.engine;
  if (own.real == CLC_DOUBLE && !((const clc_variable *)peek_object(L, index))->is_weak)
    defaults->real = CLC_DOUBLE;
}

operand_defaults find_defaults(lua_State *L, int first, int last) {
  operand_defaults defaults = defaults_of(NULL);
  for (int index = first; index <= last; index++)
    join_defaults(L, index, &defaults);
  if (!defaults.engine) defaults.engine = push_engine(L, NULL);
  return defaults;
}

clc_context *read_placement(lua_State *L, int index, clc_dtype *type) {
  clc_context *context = NULL;
  if (lua_istable(L, index)) {
    check_options(L, index, "type context");
    if (push_option(L, index, "type")) {
      *type = check_dtype(L, lua_gettop(L));
      lua_pop(L, 1);
    }
    context = opt_object(L, index, "context", CLC_CONTEXT);
  } else if (!lua_isnoneornil(L, index)) {
    *type = check_dtype(L, index);
  }
  return context;
}

clc_engine *check_placement(lua_State *L, int index, clc_dtype *type) {
  clc_context *context = read_placement(L, index, type);
  clc_engine *engine = push_engine(L, context);
  if (context) lua_remove(L, -2);
  check(L, clc_engine_supports(engine, *type));
  return engine;
}

clc_number check_number(lua_State *L, int index, clc_dtype type, const char *what) {
  unsigned char element[sizeof(clc_number)];
  if (lua_isboolean(L, index)) {
    int truth = lua_toboolean(L, index);
    return clc_dtype_is_float(type) ? (clc_number){.real = truth} : (clc_number){truth};
  }
  if (type == CLC_BOOL && lua_type(L, index) == LUA_TNUMBER) {
    lua_Number value = lua_tonumber(L, index);
    if (value == 0 || value == 1) return (clc_number){value == 1};
  }
  if (type == CLC_BOOL) fail(L, "%s needs a boolean, got %s", what, describe(L, index));
  clc_dtype read_as = type < CLC_SCALAR_COUNT ? type : CLC_DOUBLE;
  if (to_value(L, index, clc_dtype_stored(read_as), element))
    fail(L, "%s %s", what, lua_pushstring(L, clc_error_message()));
  return clc_number_load(read_as, element);
}

void push_element(lua_State *L, clc_dtype type, const void *bytes) {
  clc_number number = clc_number_load(type, bytes);
  if (type == CLC_BOOL)
    lua_pushboolean(L, (int)number.integer);
  else if (clc_dtype_is_float(type))
    lua_pushnumber(L, number.real);
  else
    lua_pushinteger(L, number.integer);
}

clc_array *weak_number(lua_State *L, int index, clc_engine *engine, clc_array *room) {
  bool whole = lua_isinteger(L, index);
  *room = clc_weak_real(engine, whole ? 0 : lua_tonumber(L, index));
  if (whole) room->type = CLC_LONG, room->number.integer = lua_tointeger(L, index);
  return room;
}

clc_array *check_operand(lua_State *L, int index, operand_defaults defaults) {
  clc_engine *engine = defaults.engine;
  clc_array *array = test_array(L, index);
  if (array && array->engine != engine) fail(L, "the arrays belong to different contexts");
  if (array) return array;

  int kind = lua_type(L, index);
  if (kind != LUA_TNUMBER && kind != LUA_TBOOLEAN && kind != LUA_TTABLE)
    fail(L, "needs an array, a number or a list, got %s", describe(L, index));
  if (kind == LUA_TNUMBER) return weak_number(L, index, engine, new_scratch(L, sizeof(clc_array)));
  clc_array **out = new_temporary(L);
  if (kind == LUA_TTABLE)
    array_from_list(L, index, defaults, CLC_NO_DTYPE, out);
  else
    check(L,
          clc_array_constant(engine, CLC_BOOL, NULL, (clc_number){lua_toboolean(L, index)}, out));
  return *out;
}

clc_array *check_typed_operand(lua_State *L, int index, clc_engine *engine, clc_dtype type) {
  operand_defaults defaults = {engine, CLC_FLOAT};
  if (!lua_istable(L, index)) return check_operand(L, index, defaults);
  clc_array **listed = new_temporary(L);
  array_from_list(L, index, defaults, type, listed);
  return *listed;
}

void push_as_array(lua_State *L, int index, operand_defaults defaults) {
  clc_array *array = check_operand(L, index, defaults);
  const clc_variable *variable = test_object(L, index, CLC_ARRAY);
  bool is_weak = variable ? variable->is_weak : array->weak;
  clc_dtype type = is_weak && array->type == CLC_DOUBLE ? defaults.real : array->type;
  if (variable)
    push_operation(L, &clc_cast_operation, index, &type);
  else
    check(L, clc_operate_on(&clc_cast_operation, array, &type, new_array(L)));
}

void push_operands(lua_State *L) {
  lua_Integer count = (lua_Integer)check_list(L, 1, "the arrays");
  if (!count) fail(L, "needs at least one array");
  operand_defaults defaults = defaults_of(NULL);
  for (lua_Integer i = 1; i <= count; i++) {
    lua_rawgeti(L, 1, i);
    join_defaults(L, lua_gettop(L), &defaults);
    lua_pop(L, 1);
  }
  if (!defaults.engine) defaults.engine = push_engine(L, NULL);
  lua_createtable(L, (int)count, 0);
  int list = lua_gettop(L);
  for (lua_Integer i = 1; i <= count; i++) {
    lua_rawgeti(L, 1, i);
    join_list(L, list + 1, defaults.real);
    const clc_array *given = test_array(L, list + 1);
    if (!given || given->engine != defaults.engine ||
        ((const clc_variable *)peek_object(L, list + 1))->is_weak)
      push_as_array(L, list + 1, defaults);
    lua_rawseti(L, list, i);
    lua_settop(L, list);
  }
}
