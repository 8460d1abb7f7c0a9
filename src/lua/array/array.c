/* The clcore.array module, and the class of its arrays. */
#include "lua/array/array.h"

#include "lua/objects/classes.h"

static int array_shape(lua_State *L) {
  clc_shape shape = check_first_part(L, 1)->shape;
  lua_createtable(L, (int)shape.rank, 0);
  for (unsigned axis = 0; axis < shape.rank; axis++) {
    lua_pushinteger(L, (lua_Integer)shape.dims[axis]);
    lua_rawseti(L, -2, axis + 1);
  }
  return 1;
}

static int array_type(lua_State *L) {
  const clc_variable *variable = check_object(L, 1, CLC_ARRAY), *real = variable->parts[0];
  lua_pushstring(L, real ? complex_type_name(real->value->type)
                         : clc_dtypes[variable->value->type].name);
  return 1;
}

static int array_ndim(lua_State *L) {
  lua_pushinteger(L, check_first_part(L, 1)->shape.rank);
  return 1;
}

static int array_count(lua_State *L) {
  lua_pushinteger(L, (lua_Integer)check_first_part(L, 1)->count);
  return 1;
}

static int array_nbytes(lua_State *L) {
  size_t nbytes = clc_array_bytes(check_first_part(L, 1));
  lua_pushinteger(L, (lua_Integer)(test_complex(L, 1) ? 2 * nbytes : nbytes));
  return 1;
}

static int array_context(lua_State *L) {
  push_object(L, check_first_part(L, 1)->engine->context);
  return 1;
}

static int array_length(lua_State *L) {
  const clc_shape *shape = &check_first_part(L, 1)->shape;
  if (!shape->rank) fail(L, "an array of shape {} has no length; its value is :item()");
  lua_pushinteger(L, (lua_Integer)shape->dims[0]);
  return 1;
}

static const char *in_place_of_numpys(const char *name) {
  static const char *const pairs[][2] = {{"dtype", "a.type"},
                                         {"size", "a.count"},
                                         {"tolist", "a:totable()"},
                                         {"ravel", "a:flatten()"}};
  for (size_t i = 0; i < CLC_LENGTH(pairs); i++)
    if (!strcmp(name, pairs[i][0])) return pairs[i][1];
  return NULL;
}

static const entry plain_properties[] = {{"shape", array_shape, 1},
                                         {"type", array_type, 1},
                                         {"ndim", array_ndim, 1},
                                         {"count", array_count, 1},
                                         {0}};

static const entry properties[] = {{"nbytes", array_nbytes, 1}, {"context", array_context, 1}, {0}};

static const entry metamethods[] = {
    {"__len", array_length, 2}, {"__newindex", array_assign, 3}, {0}};

static const handle_class array_class = {.kind = CLC_ARRAY,
                                         .properties = properties,
                                         .plain_properties = plain_properties,
                                         .metamethods = metamethods,
                                         .tostring = array_tostring,
                                         .index = array_index,
                                         .in_place_of = in_place_of_numpys};

void add_array_methods(lua_State *L, const entry *functions) {
  set_entries(L, functions);
  extend_class(L, &(handle_class){.kind = CLC_ARRAY, .methods = functions});
}

int luaopen_clcore(lua_State *L);

__attribute__((visibility("default"))) int luaopen_clcore_array(lua_State *L) {
  luaL_requiref(L, "clcore", luaopen_clcore, false);
  push_private(L, "array", NULL);
  if (lua_getfield(L, -1, "module") != LUA_TNIL) return 1;

  find_module(L)->prepare_array = prepare_array_argument;
  find_module(L)->array_type = array_argument_type;
  find_module(L)->prepared_array = array_argument;
  lua_newtable(L);
  define_class(L, &array_class);
  open_array_value(L);
  set_entries(L, make_functions);
  open_array_elementwise(L);
  open_array_shape(L);
  open_array_reduce(L);
  set_entries(L, load_functions);
  open_array_save(L);
  open_array_library(L);
  lua_pushvalue(L, -1);
  lua_setfield(L, -4, "module");
  return 1;
}
