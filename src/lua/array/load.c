/* Arrays from files. The path is at 1, and the options are at 2. */
#include "array/io/npz.h"
#include "array/io/pictures.h"
#include "array/io/table.h"
#include "lua/array/array.h"

/* The type that the script asks for. */
typedef struct {
  clc_dtype type; /* of the elements or their parts; CLC_NO_DTYPE for the file's own */
  bool is_complex;
} wanted_type;

/* Pushes the one value that the script gets for an array from the file whose path is at 1. A
 * complex one comes with a last axis of 2. */
static void push_loaded(lua_State *L, clc_array *array, bool is_complex, wanted_type wanted) {
  clc_dtype type = wanted.type == CLC_NO_DTYPE ? array->type : wanted.type;
  if (is_complex && wanted.type != CLC_NO_DTYPE && !wanted.is_complex)
    fail(L, "cannot load '%s' as %s: it holds complex numbers", lua_tostring(L, 1),
         clc_dtypes[type].name);
  clc_array **typed = new_array(L);
  check(L, clc_operate_on(&clc_cast_operation, array, &type, typed));
  return_array(L);
  if (!is_complex && !wanted.is_complex) return;
  clc_shape shape = array->shape;
  shape.rank -= is_complex;
  if (is_complex)
    push_complex(L, *typed, &shape);
  else
    push_as_complex(L, *typed);
  release_handle(L, lua_gettop(L) - 1);
  lua_remove(L, -2);
}

/* As check_placement, for a table that may have more options, and a type that may be complex. */
static clc_engine *check_load_options(lua_State *L, const char *more_names, wanted_type *wanted) {
  bool is_table = lua_istable(L, 2);
  if (is_table) check_keys(L, 2, 0, "type context", more_names);
  if (!is_table) lua_pushvalue(L, 2);
  *wanted = (wanted_type){CLC_NO_DTYPE};
  if (is_table ? push_option(L, 2, "type") : !lua_isnil(L, 2)) {
    clc_dtype part = complex_type_named(check_text(L, lua_gettop(L), "the type"));
    wanted->is_complex = part != CLC_NO_DTYPE;
    wanted->type = wanted->is_complex ? part : check_dtype(L, lua_gettop(L));
  }
  clc_engine *engine = push_engine(L, is_table ? opt_object(L, 2, "context", CLC_CONTEXT) : NULL);
  check(L, clc_engine_supports(engine, wanted->type));
  return engine;
}

/* For the temporary on top. */
static int return_loaded(lua_State *L, bool is_complex, wanted_type type) {
  int temporary = lua_gettop(L);
  push_loaded(L, peek_object(L, temporary), is_complex, type);
  release_handle(L, temporary);
  return 1;
}

static void push_string(lua_State *L, const clc_npz_member *member, size_t index) {
  size_t length = member->npy.text_length, start = index * length;
  const char *bytes = member->characters;
  const uint32_t *codes = member->npy.type == CLC_UINT ? member->characters : NULL;
  while (length && !(codes ? codes[start + length - 1] != 0 : bytes[start + length - 1] != 0))
    length--;
  luaL_Buffer text;
  luaL_buffinit(L, &text);
  for (size_t i = start; i < start + length; i++) {
    if (!codes || codes[i] < 0x80) {
      luaL_addchar(&text, codes ? (char)codes[i] : bytes[i]);
    } else {
      lua_pushfstring(L, "%U", (long)codes[i]);
      luaL_addvalue(&text);
    }
  }
  luaL_pushresult(&text);
}

/* Pushes nested lists for the axes from `axis` on. `first` is the index of their first string. */
static void push_strings(lua_State *L, const clc_npz_member *member, unsigned axis, size_t first) {
  const clc_shape *shape = &member->npy.shape;
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  if (axis == shape->rank) {
    push_string(L, member, first);
    return;
  }
  size_t step = 1;
  for (unsigned other = 0; other < shape->rank; other++)
    if (member->npy.fortran_order ? other < axis : other > axis) step *= shape->dims[other];
  lua_newtable(L);
  for (size_t i = 0; i < shape->dims[axis]; i++) {
    push_strings(L, member, axis + 1, first + i * step);
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
}

/* The __index of a .npz file's table. Its upvalue has the errors by name. */
static int raise_refusal(lua_State *L) {
  lua_settop(L, 2);
  if (lua_rawget(L, lua_upvalueindex(1)) == LUA_TNIL) return 1;
  return luaL_error(L, "%s", lua_tostring(L, -1));
}

static int load_npz(lua_State *L, clc_engine *engine, wanted_type type) {
  const char *path = lua_tostring(L, 1);
  check(L, clc_npz_load(engine, path, new_handle(L, CLC_INTERNAL)));
  int holder = lua_gettop(L), members = holder + 1, refusals = holder + 2;
  const clc_npz *npz = peek_object(L, holder);
  bool has_refusals = false;
  lua_newtable(L);
  lua_newtable(L);
  for (size_t i = 0; i < npz->count; i++) {
    const clc_npz_member *member = &npz->members[i];
    if (member->array)
      push_loaded(L, member->array, member->is_complex, type);
    else if (member->characters)
      push_strings(L, member, 0, 0);
    else
      lua_pushfstring(L, "cannot load %s from '%s': %s", clc_excerpt_of(member->name).text, path,
                      member->refusal);
    lua_setfield(L, member->refusal ? refusals : members, member->name);
    if (member->refusal) has_refusals = true;
  }
  release_handle(L, holder);
  if (has_refusals) {
    lua_newtable(L);
    lua_pushvalue(L, refusals);
    lua_pushcclosure(L, raise_refusal, 1);
    lua_setfield(L, -2, "__index");
    lua_setmetatable(L, members);
  }
  lua_settop(L, members);
  return 1;
}

static void opt_columns(lua_State *L, clc_table_options *options) {
  if (!push_option(L, 2, "columns")) return;
  int list = lua_gettop(L);
  size_t count = check_list(L, list, "columns");
  if (!count) fail(L, "columns must have at least one name or place");
  clc_column *columns = new_scratch(L, count * sizeof *columns);
  lua_newtable(L); /* keeps the names, whatever a finaliser does to the script's list */
  for (size_t i = 0; i < count; i++) {
    int kind = lua_rawgeti(L, list, (lua_Integer)i + 1), item = lua_gettop(L);
    if (kind == LUA_TSTRING)
      columns[i] = (clc_column){.name = check_text(L, item, "a column's name")};
    else
      columns[i] = (clc_column){.place = check_integer(L, item, "a column that is no name")};
    lua_rawseti(L, item - 1, (lua_Integer)i + 1);
  }
  options->columns = columns;
  options->column_count = count;
}

static void opt_missing(lua_State *L, clc_table_options *options) {
  if (!push_option(L, 2, "missing")) return;
  int list = lua_gettop(L);
  size_t count = check_list(L, list, "missing");
  clc_missing *marks = new_scratch(L, count * sizeof *marks);
  lua_newtable(L); /* keeps the strings, as for the columns */
  for (size_t i = 0; i < count; i++) {
    int kind = lua_rawgeti(L, list, (lua_Integer)i + 1), item = lua_gettop(L);
    if (kind == LUA_TNUMBER)
      marks[i] = (clc_missing){NULL, lua_tonumber(L, item), lua_tointeger(L, item),
                               lua_isinteger(L, item)};
    else
      marks[i] = (clc_missing){check_text(L, item, "an item of missing that is no number")};
    lua_rawseti(L, item - 1, (lua_Integer)i + 1);
  }
  options->missing = marks;
  options->missing_count = count;
}

static size_t opt_header(lua_State *L) {
  if (!push_option(L, 2, "header")) return CLC_FIND_HEADER;
  if (!lua_toboolean(L, -1)) return CLC_NO_HEADER;
  lua_Integer row = lua_type(L, -1) == LUA_TNUMBER ? lua_tointeger(L, -1) : 0;
  if (row < 1) fail(L, "header must be a row from 1, or false; got %s", describe(L, lua_gettop(L)));
  return (size_t)row;
}

static int load_table(lua_State *L, clc_engine *engine, clc_file_format format, wanted_type type) {
  static const char *const marks[] = {".", ",", NULL};
  static const char *const separators[] = {",", ";", "\t", " ", "|", ":", NULL};
  clc_table_options options = {.type = type.type, .encoding = opt_text(L, 2, "encoding")};
  int mark = opt_choice(L, 2, "decimal", marks, -1);
  if (mark >= 0) options.decimal = *marks[mark];
  int separator = opt_choice(L, 2, "separator", separators, -1);
  if (separator >= 0) options.separator = *separators[separator];
  opt_missing(L, &options);
  options.header = opt_header(L);
  opt_columns(L, &options);
  clc_text *names = new_text(L);
  check(L, clc_table_load(engine, lua_tostring(L, 1), format, &options, new_temporary(L), names));
  return_loaded(L, false, type);
  if (!names->size) return 1;
  lua_newtable(L);
  for (size_t at = 0, column = 1; at < names->size; at += strlen(names->data + at) + 1) {
    lua_pushstring(L, names->data + at);
    lua_rawseti(L, -2, (lua_Integer)column++);
  }
  return 2;
}

/* A.load(path [, options]) -> array [, names] | arrays by name */
static int array_load(lua_State *L) {
  const char *path = check_text(L, 1, "the path");
  clc_file_format format = clc_format_to_load(path);
  bool is_table = clc_format_is_table(format), is_complex = false;
  wanted_type type;
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  const char *more_options = is_table ? "columns header missing separator decimal encoding"
                             : format == CLC_PNG || format == CLC_JPEG ? "orient"
                                                                       : NULL;
  clc_engine *engine = check_load_options(L, more_options, &type);
  if (is_table) return load_table(L, engine, format, type);
  if (format == CLC_NPZ) return load_npz(L, engine, type);
  bool orient = opt_boolean(L, 2, "orient", true);
  check(L, format == CLC_NPY ? clc_npy_load(engine, path, new_temporary(L), &is_complex)
                             : clc_picture_load(engine, path, format, orient, new_temporary(L)));
  return return_loaded(L, is_complex, type);
}

const entry load_functions[] = {{"load", array_load, 2}, {0}};
