/* Arrays to files. */
#include "array/io/npz.h"
#include "array/io/pictures.h"
#include "array/io/table.h"
#include "core/base/encoding.h"
#include "lua/array/array.h"

#include <math.h>

enum { DEFAULT_QUALITY = 90 };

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

/* Saving one array. It is at 1, the path at 2, the options at 3, and this at 4. */

typedef struct {
  clc_file_format format;
  bool is_complex;
  int quality;
  const char *names;
} saving;

static int save_elements(lua_State *L, const clc_array *array, const void *elements) {
  const char *path = lua_tostring(L, 2);
  const saving *job = lua_touserdata(L, 4);
  if (job->format == CLC_NPY)
    check(L, clc_npy_save(path, array, job->is_complex, elements));
  else if (job->format == CLC_PNG || job->format == CLC_JPEG)
    check(L, clc_picture_save(path, job->format, array, elements, job->quality));
  else
    check(L, clc_table_save(path, job->format, array, elements, job->names));
  return 0;
}

static int opt_quality(lua_State *L) {
  if (!push_option(L, 3, "quality")) return DEFAULT_QUALITY;
  int64_t quality = check_integer(L, lua_gettop(L), "quality");
  if (quality < 1 || quality > 100)
    fail(L, "quality must be from 1 to 100, got %s", describe(L, lua_gettop(L)));
  return (int)quality;
}

/* A copy, since the script may change its list during the wait. */
static const char *opt_names(lua_State *L, size_t width) {
  if (!push_option(L, 3, "names")) return NULL;
  int list = lua_gettop(L);
  size_t count = check_list(L, list, "names");
  if (count != width)
    fail(L, "names must have one for each of the %zu columns, got %zu", width, count);
  clc_text *names = new_text(L);
  for (size_t i = 1; i <= count; i++) {
    lua_rawgeti(L, list, (lua_Integer)i);
    const char *name = check_text(L, lua_gettop(L), "a column's name");
    if (!clc_is_utf8(name)) fail(L, "the name of column %zu is not in UTF-8", i);
    clc_text_add(names, name, strlen(name) + 1);
    lua_pop(L, 1);
  }
  check(L, clc_text_check(names));
  return names->data;
}

static int save_array(lua_State *L) {
  saving *job = new_scratch(L, sizeof *job);
  *job = (saving){0};
  clc_array *array = test_saved(L, 1, &job->is_complex);
  if (!array) array = check_array(L, 1);
  check(L, clc_format_to_save(check_text(L, 2, "the path"), &job->format));
  if (job->format == CLC_NPZ)
    fail(L, "a .npz file holds arrays by name: use A.save(path, { name = array })");
  if (job->is_complex && job->format != CLC_NPY)
    fail(L, "only .npy and .npz files hold complex numbers; save the parts as real arrays");

  bool is_table = clc_format_is_table(job->format);
  check_options(L, 3, is_table ? "names" : job->format == CLC_JPEG ? "quality" : "");
  job->quality = opt_quality(L);
  if (is_table) {
    size_t width = 0;
    check(L, clc_table_width(array, &width));
    job->names = opt_names(L, width);
  }
  clc_array **saved = new_reading(L, INFINITY, save_elements);
  if (is_table || job->format == CLC_NPY)
    *saved = clc_retain(array);
  else
    check(L, clc_picture_samples(array, job->format, saved));
  return return_read(L);
}

/* Saving arrays by name. Each is read by a call of its own, so that the C stack does not grow with
 * their number. The path is at 1, whether to compress at 3, and the holder of the arrays at 4. */

static int keep_elements(lua_State *L, const clc_array *array, const void *elements) {
  (void)array;
  check(L, clc_npz_fill(lua_touserdata(L, 1), elements));
  return 0;
}

static int read_member(lua_State *L) {
  const clc_npz_member *member = lua_touserdata(L, 1);
  *new_reading(L, INFINITY, keep_elements) = clc_retain(member->array);
  return return_read(L);
}

static int save_members(lua_State *L, int status, lua_KContext next) {
  static const entry reader = {"save", read_member, 1};
  (void)status;
  clc_npz *npz = peek_object(L, 4);
  while ((size_t)next < npz->count) {
    push_entry(L, &reader);
    lua_pushlightuserdata(L, &npz->members[next++]);
    lua_callk(L, 1, 0, next, save_members);
  }
  clc_status saved = clc_npz_save(lua_tostring(L, 1), npz, lua_toboolean(L, 3));
  release_handle(L, 4);
  check(L, saved);
  return 0;
}

/* The values are all taken first, since other tasks may assign to the arrays during the waits. */
static int save_npz(lua_State *L) {
  clc_file_format format = CLC_NPY;
  if (clc_format_to_save(check_text(L, 1, "the path"), &format) || format != CLC_NPZ)
    fail(L, "with the path first, its name must end in .npz; for one array, use a:save(path)");
  if (!lua_istable(L, 2))
    fail(L, "a .npz file needs a table of arrays by name, got %s", describe(L, 2));
  check_options(L, 3, "compress");
  lua_pushboolean(L, opt_boolean(L, 3, "compress", false));
  lua_replace(L, 3);
  check(L, clc_npz_create(new_handle(L, CLC_INTERNAL)));
  for (lua_pushnil(L); lua_next(L, 2); lua_settop(L, 5)) {
    const char *name = check_text(L, 5, "an array's name");
    bool is_complex = false;
    clc_array *array = test_saved(L, 6, &is_complex);
    if (!array) fail(L, "'%.80s' must be an array, got %s", name, describe(L, 6));
    check(L, clc_npz_add(peek_object(L, 4), name, array, is_complex));
  }
  return save_members(L, LUA_OK, 0);
}

/* a:save(path [, options]), or A.save(path, arrays [, options]) */
static int array_save(lua_State *L) {
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  return lua_type(L, 1) == LUA_TSTRING ? save_npz(L) : save_array(L);
}

void open_array_save(lua_State *L) {
  static const entry methods[] = {{"save", array_save, 3}, {0}};
  add_array_methods(L, methods);
}
