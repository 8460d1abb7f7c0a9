#include "lua/array/save_sources.h"

#include "array/io/npz.h"
#include "core/base/encoding.h"
#include "core/base/room.h"

/* The array that a file gets for the value at `index`, borrowed; NULL if that is no array. May push
 * a holder. */
static clc_array *test_saved(lua_State *L, int index, bool *is_complex) {
  const clc_variable *complex = test_complex(L, index);
  *is_complex = complex;
  if (!complex) return test_array(L, index);
  clc_shape shape = check_first_part(L, index)->shape;
  if (shape.rank == CLC_MAX_RANK)
    fail(L, "a complex array in a file has at most %d dimensions", CLC_MAX_RANK - 1);
  shape.dims[shape.rank++] = 2;
  clc_array **pairs = new_temporary(L), **shaped = new_temporary(L);
  check(L, pair_up(complex, pairs));
  check(L, clc_operate_on(&clc_reshape_operation, *pairs, &shape, shaped));
  return *shaped;
}

clc_array *check_saved(lua_State *L, bool *is_complex) {
  clc_array *array = test_saved(L, VALUE, is_complex);
  return array ? array : check_array(L, VALUE);
}

clc_array *for_numpy(lua_State *L, clc_array *array) {
  const clc_dtype_info *info = &clc_dtypes[array->type];
  if (clc_dtype_of(info->kind, info->size) == array->type) return array;
  clc_array **floats = new_temporary(L);
  check(L, clc_operate_on(&clc_cast_operation, array, &(clc_dtype){CLC_FLOAT}, floats));
  return *floats;
}

void add_array(lua_State *L, clc_contents *contents, const char *name, clc_array *array,
               bool is_complex) {
  clc_member *member = NULL;
  check(L, clc_contents_add(contents, name, &member));
  clc_member_describe(member, array->type, &array->shape);
  member->npy.is_complex = is_complex;
  clc_array **holder = new_temporary(L);
  *holder = clc_retain(array);
  lua_setfield(L, SOURCES, name ? name : "");
}

void drop_holders(lua_State *L, int top) {
  for (; lua_gettop(L) > top; lua_pop(L, 1))
    if (handle_kind(L, -1) == CLC_INTERNAL) release_handle(L, -1);
}

/* Adds the value on top as a column. */
static void add_column(lua_State *L, clc_contents *contents, const char *name) {
  int value = lua_gettop(L);
  if (!clc_is_utf8(name)) fail(L, "the name %s is not in UTF-8", clc_excerpt_of(name).text);
  if (lua_getfield(L, SOURCES, name) != LUA_TNIL) fail(L, "names has '%.80s' twice", name);
  clc_array *array = test_array(L, value);
  if (array && array->shape.rank != 1)
    fail(L, "the column '%.80s' needs one axis, got shape %s", name,
         clc_shape_text(&array->shape).text);
  if (array) {
    add_array(L, contents, name, array, false);
  } else if (lua_istable(L, value)) {
    clc_shape shape = {1, {check_list(L, value, lua_pushfstring(L, "the column '%s'", name))}};
    clc_member *member = NULL;
    check(L, clc_contents_add(contents, name, &member));
    clc_member_describe(member, CLC_LONG, &shape);
    member->is_list = lua_rawgeti(L, value, 1) != LUA_TNUMBER;
    lua_pushvalue(L, value);
    lua_setfield(L, SOURCES, name);
  } else {
    fail(L, "the column '%.80s' must be an array or a list, got %s", name, describe(L, value));
  }
}

void *new_elements(lua_State *L, clc_member *member) {
  member->elements = member->block = clc_room_allocate(clc_member_bytes(member));
  if (!member->block) fail_core(L);
  return member->block;
}

/* As NumPy's bytes, with no axes. Those are padded with zeros, so an empty string gets one. */
static void add_string(lua_State *L, clc_contents *contents, const char *name, const char *text) {
  size_t length = *text ? strlen(text) : 1;
  clc_member *member = NULL;
  check(L, clc_contents_add(contents, name, &member));
  member->npy = (clc_npy){CLC_UCHAR, .count = length, .is_text = true, .text_length = length};
  memcpy(new_elements(L, member), text, length);
}

/* Adds the value on top as a member of a .npz file. */
static void add_member(lua_State *L, clc_contents *contents, const char *name) {
  int value = lua_gettop(L);
  check(L, clc_npz_check_name(name));
  if (lua_type(L, value) == LUA_TSTRING) {
    add_string(L, contents, name, check_text(L, value, "a string in a .npz file"));
    return;
  }
  bool is_complex = false;
  clc_array *array = test_saved(L, value, &is_complex);
  if (!array) fail(L, "'%.80s' must be an array or a string, got %s", name, describe(L, value));
  add_array(L, contents, name, for_numpy(L, array), is_complex);
}

/* Adds each value of the table, in the order of their names. */
static void add_all(lua_State *L, clc_contents *contents, const char *what,
                    void (*add)(lua_State *L, clc_contents *contents, const char *name)) {
  int key = lua_gettop(L) + 1;
  /* As a table it holds only its values. */
  if (luaL_getmetafield(L, VALUE, "__name") == LUA_TSTRING &&
      !strcmp(lua_tostring(L, key), "sparse matrix"))
    fail(L, "a sparse matrix needs a file of its own, from sparse.save");
  lua_settop(L, key - 1);
  for (lua_pushnil(L); lua_next(L, VALUE); drop_holders(L, key))
    add(L, contents, check_text(L, key, what));
  if (contents->count)
    qsort(contents->members, contents->count, sizeof *contents->members, clc_by_name);
}

void add_members(lua_State *L, clc_contents *contents) {
  add_all(L, contents, "an array's name", add_member);
}

static void add_tensor(lua_State *L, clc_contents *contents, const char *name) {
  bool is_complex = false;
  clc_array *array = test_saved(L, lua_gettop(L), &is_complex);
  if (!clc_is_utf8(name)) fail(L, "the name %s is not in UTF-8", clc_excerpt_of(name).text);
  if (is_complex && array->type != CLC_FLOAT)
    fail(L, "a .safetensors file has no cdouble: convert '%.80s', or save its parts", name);
  add_array(L, contents, name, array, is_complex);
}

/* With the widest elements first, every tensor is aligned. */
static int by_width(const void *left, const void *right) {
  const clc_npy *a = &((const clc_member *)left)->npy, *b = &((const clc_member *)right)->npy;
  int wider = (int)(clc_dtypes[b->type].size << b->is_complex) -
              (int)(clc_dtypes[a->type].size << a->is_complex);
  return wider ? wider : clc_by_name(left, right);
}

static void add_metadata(lua_State *L, int index, clc_text *metadata) {
  const char *text = check_text(L, index, "a key or a string");
  if (!clc_is_utf8(text)) fail(L, "%s is not in UTF-8", clc_excerpt_of(text).text);
  clc_text_add(metadata, text, strlen(text) + 1);
}

void add_tree(lua_State *L, clc_contents *contents) {
  if (!push_option(L, OPTIONS, "metadata")) lua_pushnil(L);
  if (!lua_isnil(L, -1) && !lua_istable(L, -1))
    fail(L, "metadata must be a table of strings by name, got %s", describe(L, lua_gettop(L)));
  lua_pushvalue(L, VALUE);
  lua_insert(L, -2);
  const char *failure = convert_tree(L, "tree_to_tensors");
  if (failure) fail_text(L, failure);
  int metadata = lua_gettop(L);
  for (lua_pushnil(L); lua_next(L, metadata); lua_pop(L, 1)) {
    add_metadata(L, metadata + 1, &contents->metadata);
    add_metadata(L, metadata + 2, &contents->metadata);
  }
  check(L, clc_text_check(&contents->metadata));
  lua_copy(L, metadata - 1, VALUE);
  add_all(L, contents, "an array's name", add_tensor);
  if (contents->count)
    qsort(contents->members, contents->count, sizeof *contents->members, by_width);
}

void add_columns(lua_State *L, clc_contents *contents) {
  if (push_option(L, OPTIONS, "names")) {
    int names = lua_gettop(L);
    size_t count = check_list(L, names, "names");
    for (size_t i = 1; i <= count; i++, lua_settop(L, names)) {
      lua_rawgeti(L, names, (lua_Integer)i);
      const char *name = check_text(L, names + 1, "a column's name");
      lua_pushvalue(L, -1);
      lua_rawget(L, VALUE);
      add_column(L, contents, name);
    }
  } else {
    add_all(L, contents, "a column's name", add_column);
  }
  const clc_member *members = contents->members;
  if (!contents->count) fail(L, "a table needs at least one column");
  for (size_t i = 1; i < contents->count; i++)
    if (members[i].npy.count != members->npy.count)
      fail(L, "the column '%.80s' has %zu rows, and '%.80s' has %zu", members->name,
           members->npy.count, members[i].name, members[i].npy.count);
}
