/* Arrays to files, to bytes and to other contexts. */
#include "array/base/sizes.h"
#include "array/io/pictures.h"
#include "array/io/table.h"
#include "core/base/encoding.h"
#include "lua/array/save_sources.h"
#include "lua/array/tape.h"

enum { DEFAULT_QUALITY = 90 };

typedef struct {
  work base;
  clc_save_request request;
  char *path;
  clc_contents contents;
  size_t member, item; /* how far the contents have been filled */
  size_t written;      /* how many of those members are in the file */
  size_t held_bytes;   /* of the others */
  lua_CFunction then;  /* once they are whole, or a part of the file is */
} saving;

static void destroy_saving(void *object) {
  saving *self = object;
  clc_sink_abandon(&self->request.sink);
  clc_text_free(&self->request.sink.bytes);
  free(self->path);
  clc_contents_free(&self->contents);
}

static saving *push_saving(lua_State *L, const char *options, lua_CFunction then) {
  static const clc_class saving_class = {CLC_INTERNAL, sizeof(saving), 0, destroy_saving};
  lua_settop(L, OPTIONS);
  check_options(L, OPTIONS, options);
  saving *self = push_work(L, &saving_class, opt_deadline(L, OPTIONS));
  self->then = then;
  lua_newtable(L);
  return self;
}

/* Filling the contents */

/* Stores the number on top. A list is of longs until it turns out to have a float. */
static void store_number(lua_State *L, clc_member *member, size_t item) {
  clc_number *numbers = item ? member->elements : new_elements(L, member);
  if (member->npy.type == CLC_LONG && !lua_isinteger(L, -1)) {
    member->npy.type = CLC_DOUBLE;
    for (size_t i = 0; i < item; i++)
      numbers[i].real = (double)numbers[i].integer;
  }
  numbers[item] = member->npy.type == CLC_LONG ? (clc_number){lua_tointeger(L, -1)}
                                               : (clc_number){.real = lua_tonumber(L, -1)};
}

/* Copies some more of the list on top, and returns whether that was all. */
static bool copy_items(lua_State *L, saving *self, clc_member *member) {
  size_t end = clc_at_most(self->item + ITEMS_AT_ONCE, member->npy.count);
  for (; self->item < end; self->item++, lua_pop(L, 1)) {
    size_t row = self->item + 1, size = 0;
    if (lua_rawgeti(L, -1, (lua_Integer)row) != (member->is_list ? LUA_TSTRING : LUA_TNUMBER))
      fail(L, "the column '%.80s' must be all strings or all numbers, and item %zu is %s",
           member->name, row, describe(L, lua_gettop(L)));
    if (!member->is_list) {
      store_number(L, member, self->item);
      continue;
    }
    const char *text = lua_tolstring(L, -1, &size);
    if (strlen(text) != size || !clc_is_utf8(text))
      fail(L, "item %zu of the column '%.80s' %s", row, member->name,
           strlen(text) != size ? "has a zero byte" : "is not in UTF-8");
    clc_text_add(&member->list, text, size + 1);
  }
  check(L, clc_text_check(&member->list));
  if (self->item < member->npy.count) return false;
  self->item = 0;
  return true;
}

/* Each array is read by a call of its own, so that the C stack does not grow with their number. It
 * gets the member, the holder and the deadline, and gives true or nil. */

static int keep_elements(lua_State *L, const clc_array *array, const void *elements) {
  clc_member *member = lua_touserdata(L, 1);
  /* A few bytes may be in pinned memory, which other transfers are waiting for. */
  if (clc_array_bytes(array) > CLC_CANCEL_STEP) member->holder = clc_retain(reading_host(L));
  if (member->holder)
    member->elements = (void *)elements;
  else
    memcpy(new_elements(L, member), elements, clc_array_bytes(array));
  lua_pushboolean(L, true);
  return 1;
}

static int read_member(lua_State *L) {
  clc_array **read = new_reading(L, lua_tonumber(L, 3), keep_elements);
  *read = clc_retain(peek_object(L, 2));
  release_handle(L, 2);
  return return_read(L);
}

static int fill_contents(lua_State *L);

static int after_member(lua_State *L, int status, lua_KContext unused) {
  (void)status, (void)unused;
  return lua_toboolean(L, -1) ? fill_contents(L) : return_timeout(L);
}

static int fill_contents(lua_State *L) {
  saving *self = work_at(L, SAVING);
  for (; drop_holders(L, SOURCES), self->member < self->contents.count;) {
    if (turn_is_over(L, &self->base)) return yield_turn(L, SAVING, fill_contents);
    clc_member *member = &self->contents.members[self->member];
    if (self->request.format == CLC_SAFETENSORS && self->held_bytes &&
        self->held_bytes + clc_member_bytes(member) > CLC_PART_BYTES)
      break;
    if (lua_getfield(L, SOURCES, member->name ? member->name : "") == LUA_TTABLE) {
      self->member += copy_items(L, self, member);
      continue;
    }
    self->member++;
    if (member->npy.is_text) continue;
    self->held_bytes += clc_member_bytes(member);
    push_step(L, read_member);
    lua_pushlightuserdata(L, member);
    lua_rotate(L, -3, -1);
    lua_pushnumber(L, self->base.deadline);
    lua_callk(L, 3, 1, 0, after_member);
    if (!lua_toboolean(L, -1)) return return_timeout(L);
  }
  return self->then(L);
}

/* Files */

static int opt_whole(lua_State *L, const char *name, int most, int otherwise) {
  if (!push_option(L, OPTIONS, name)) return otherwise;
  int64_t value = check_integer(L, lua_gettop(L), name);
  if (value < 1 || value > most)
    fail(L, "%s must be from 1 to %d, got %s", name, most, describe(L, lua_gettop(L)));
  return (int)value;
}

static void read_names(lua_State *L, const clc_array *matrix, clc_text *names) {
  size_t width = 0;
  check(L, clc_table_width(&matrix->shape, &width));
  if (!push_option(L, OPTIONS, "names")) return;
  int list = lua_gettop(L);
  size_t count = check_list(L, list, "names");
  if (count != width)
    fail(L, "names must have one for each of the %zu columns, got %zu", width, count);
  for (size_t i = 1; i <= count; i++) {
    lua_rawgeti(L, list, (lua_Integer)i);
    const char *name = check_text(L, lua_gettop(L), "a column's name");
    if (!clc_is_utf8(name)) fail(L, "the name of column %zu is not in UTF-8", i);
    clc_text_add(names, name, strlen(name) + 1);
    lua_pop(L, 1);
  }
  check(L, clc_text_check(names));
}

static clc_status sound_samples(clc_array *array, clc_array **out) {
  const clc_shape *shape = &array->shape;
  if (shape->rank != 1 && (shape->rank != 2 || !shape->dims[1]))
    return CLC_FAIL("a sound has shape {frames} or {frames, channels}, got %s",
                    clc_shape_text(shape).text);
  if (array->type == CLC_SHORT) return CLC_GIVE(out, array);
  if (!clc_dtype_is_float(array->type))
    return CLC_FAIL("a sound has floats from -1 to 1, or short; got %s",
                    clc_dtypes[array->type].name);
  return clc_operate_on(&clc_cast_operation, array, &(clc_dtype){CLC_FLOAT}, out);
}

static void add_only_array(lua_State *L, saving *self) {
  clc_file_format format = self->request.format;
  bool is_complex = false;
  clc_array *array = check_saved(L, &is_complex);
  if (format == CLC_NPZ)
    fail(L, "a .npz file holds arrays by name: use %s",
         self->path ? "A.save(path, { name = array })" : "A.encode({ name = array }, \"npz\")");
  if (is_complex && format != CLC_NPY)
    fail(L, "this format holds no complex numbers; save the parts as real arrays");
  if (clc_format_is_table(format)) {
    read_names(L, array, &self->contents.names);
  } else if (format == CLC_NPY) {
    array = for_numpy(L, array);
  } else {
    self->request.quality = opt_whole(L, "quality", 100, DEFAULT_QUALITY);
    self->contents.rate = opt_whole(L, "rate", INT32_MAX, 0);
    if (clc_format_is_sound(format) && !self->contents.rate)
      fail(L, "a sound needs its frames a second, such as { rate = 44100 }");
    clc_array **samples = new_temporary(L);
    check(L, clc_format_is_sound(format) ? sound_samples(array, samples)
                                         : clc_picture_samples(array, format, samples));
    array = *samples;
  }
  add_array(L, &self->contents, NULL, array, is_complex);
}

static clc_status save(void *data) {
  saving *self = data;
  return clc_save(&self->request, &self->contents, self->written, self->member);
}

static int return_saved(lua_State *L) {
  saving *self = work_at(L, SAVING);
  for (self->held_bytes = 0; self->written < self->member; self->written++)
    clc_member_drop_elements(&self->contents.members[self->written]);
  if (self->written < self->contents.count) return fill_contents(L);
  const clc_text *bytes = &self->request.sink.bytes;
  if (!self->path) return return_bytes(L, SAVING, bytes->data, bytes->size);
  lua_pushboolean(L, true);
  return 1;
}

static int write_contents(lua_State *L) {
  return await_work(L, SAVING, save, return_saved);
}

/* With no path, it gives the bytes. */
static int save_to(lua_State *L, const char *path, clc_file_format format) {
  bool has_members = format == CLC_NPZ || format == CLC_MATRIX_MARKET;
  saving *self = push_saving(L,
                             clc_format_is_table(format)   ? "names timeout"
                             : clc_format_is_sound(format) ? "rate timeout"
                             : format == CLC_JPEG          ? "quality timeout"
                             : has_members                 ? "compress timeout"
                             : format == CLC_SAFETENSORS   ? "metadata timeout"
                                                           : "timeout",
                             write_contents);
  if (path) check(L, clc_copy_text(path, SIZE_MAX, &self->path));
  self->request = (clc_save_request){self->path, format,
                                     .compress = opt_boolean(L, OPTIONS, "compress", false)};
  if (format == CLC_SAFETENSORS)
    add_tree(L, &self->contents);
  else if (!lua_istable(L, VALUE))
    add_only_array(L, self);
  else if (has_members)
    add_members(L, &self->contents);
  else if (clc_format_is_table(format))
    add_columns(L, &self->contents);
  else
    fail(L, "only .npz and .safetensors files and tables hold values by name; this format needs "
            "one array");
  return fill_contents(L);
}

/* a:save(path [, options]), or A.save(path, values [, options]) -> true */
static int array_save(lua_State *L) {
  clc_file_format format = CLC_NPY;
  if (lua_type(L, 1) != LUA_TSTRING) {
    check_first_part(L, VALUE);
    check(L, clc_format_of_path(check_text(L, TARGET, "the path"), &format));
    return save_to(L, lua_tostring(L, TARGET), format);
  }
  const char *path = check_text(L, 1, "the path");
  if (clc_format_of_path(path, &format) ||
      (!clc_format_is_archive(format) && !clc_format_is_table(format)))
    fail(L, "with the path first, its name must end in .npz, .safetensors, .csv, .tsv, .txt or "
            ".dat; for one array, use a:save(path)");
  if (!lua_istable(L, 2) && format != CLC_SAFETENSORS)
    fail(L, "%s by name, got %s; for one array, use a:save(path)",
         format == CLC_NPZ ? "a .npz file needs a table of arrays" : "needs a table of columns",
         describe(L, 2));
  lua_pushvalue(L, 1);
  lua_copy(L, 2, VALUE);
  lua_replace(L, TARGET);
  return save_to(L, path, format);
}

/* a:encode(format [, options]), or A.encode(values, format [, options]) -> bytes */
static int array_encode(lua_State *L) {
  clc_file_format format = CLC_NPY;
  check(L, clc_format_named(check_text(L, TARGET, "the format"), &format));
  if (!lua_istable(L, VALUE) && format != CLC_SAFETENSORS) check_first_part(L, VALUE);
  return save_to(L, NULL, format);
}

/* internal.save_matrix(members, path, options) -> true; see array/io/matrix_market.h */
int save_matrix(lua_State *L) {
  return save_to(L, check_text(L, TARGET, "the path"), CLC_MATRIX_MARKET);
}

/* Elements as they are */

static int read_then(lua_State *L, lua_CFunction then) {
  saving *self = push_saving(L, "timeout", then);
  bool is_complex = false;
  clc_array *array = check_saved(L, &is_complex);
  add_array(L, &self->contents, NULL, array, is_complex);
  return fill_contents(L);
}

static clc_member *only_member(lua_State *L) {
  return ((saving *)work_at(L, SAVING))->contents.members;
}

static int return_elements(lua_State *L) {
  return return_bytes(L, SAVING, only_member(L)->elements, clc_member_bytes(only_member(L)));
}

/* a:tobytes([options]) -> bytes */
static int array_tobytes(lua_State *L) {
  lua_pushvalue(L, 2);
  return read_then(L, return_elements);
}

static int return_copy(lua_State *L) {
  clc_engine *engine = peek_object(L, TARGET);
  push_member(L, engine, only_member(L));
  return throttle_arrays(L, engine, 1);
}

/* a:to(context [, options]) -> array */
static int array_to(lua_State *L) {
  if (is_differentiated(L, VALUE)) return call_library(L, "differentiated_to");
  const clc_array *array = check_first_part(L, VALUE);
  const clc_engine *engine = push_engine(L, check_object(L, TARGET, CLC_CONTEXT));
  check(L, clc_engine_supports(engine, array->type));
  lua_replace(L, TARGET);
  return read_then(L, return_copy);
}

void open_array_save(lua_State *L) {
  static const entry methods[] = {{"save", array_save, 3},
                                  {"encode", array_encode, 3},
                                  {"tobytes", array_tobytes, 2},
                                  {"to", array_to, 3},
                                  {0}};
  add_array_methods(L, methods);
}
