/* Arrays from files and from bytes. */
#include "array/base/sizes.h"
#include "core/runtime/issue.h"
#include "lua/array/files.h"

#include <math.h>

/* The stack. The last two are there once the file has been read, if it has values by name. */
enum { SOURCE = 1, OPTIONS, ENGINE, LOADING, VALUES, REFUSALS };

#define COMMON_OPTIONS "type context format max_bytes timeout"

/* The type that the script asks for. */
typedef struct {
  clc_dtype type; /* of the elements or their parts; CLC_NO_DTYPE for the file's own */
  bool is_complex;
} wanted_type;

typedef struct {
  work base;
  clc_load_request request;
  clc_file_format expected;
  wanted_type wanted;
  void **blocks; /* that the request points to */
  size_t block_count;
  clc_contents contents;
  size_t member, item, offset; /* how far the contents have become Lua values */
} loading;

static void destroy_loading(void *object) {
  loading *self = object;
  clc_contents_free(&self->contents);
  clc_reader_close(&self->request.reader);
  while (self->block_count)
    free(self->blocks[--self->block_count]);
  free(self->blocks);
}

/* Zeroed memory that lasts as long as the work. */
static void *new_block(lua_State *L, loading *self, size_t size) {
  void **block = CLC_APPEND(self->blocks, self->block_count);
  if (!block || !(*block = calloc(size + 1, 1))) fail(L, "not enough host memory");
  return *block;
}

static const char *keep_text(lua_State *L, loading *self, const char *text) {
  return text ? memcpy(new_block(L, self, strlen(text)), text, strlen(text)) : NULL;
}

/* Results */

/* Pushes "'path'", or words for bytes. */
static const char *push_source(lua_State *L, const loading *self) {
  const char *path = self->request.input.path;
  return path ? lua_pushfstring(L, "'%s'", path) : lua_pushliteral(L, "the data");
}

static void push_as(lua_State *L, clc_engine *engine, clc_member *member, wanted_type wanted) {
  clc_dtype type = wanted.type == CLC_NO_DTYPE ? member->npy.type : wanted.type;
  clc_array **stored = new_temporary(L);
  check(L, clc_member_upload(engine, member, stored));
  clc_array **typed = new_array(L);
  check(L, clc_operate_on(&clc_cast_operation, *stored, &type, typed));
  release_handle(L, lua_gettop(L) - 1);
  lua_remove(L, -2);
  if (!member->npy.is_complex && !wanted.is_complex) return;
  clc_shape shape = member->npy.shape;
  shape.rank -= member->npy.is_complex;
  if (member->npy.is_complex)
    push_complex(L, *typed, &shape);
  else
    push_as_complex(L, *typed);
  release_handle(L, lua_gettop(L) - 1);
  lua_remove(L, -2);
}

void push_member(lua_State *L, clc_engine *engine, clc_member *member) {
  push_as(L, engine, member, (wanted_type){CLC_NO_DTYPE});
}

static void push_loaded(lua_State *L, const loading *self, clc_member *member) {
  wanted_type wanted = self->wanted;
  if (member->npy.is_complex && wanted.type != CLC_NO_DTYPE && !wanted.is_complex)
    fail(L, "cannot load %s as %s: it holds complex numbers", push_source(L, self),
         clc_dtypes[wanted.type].name);
  /* Of columns, only the numbers get the type, and they have it already. */
  if (self->request.table.as_columns) wanted.type = CLC_NO_DTYPE;
  push_as(L, peek_object(L, ENGINE), member, wanted);
}

/* The __index of an archive's table. Its upvalue has the errors by name. */
static int raise_refusal(lua_State *L) {
  lua_settop(L, 2);
  if (lua_rawget(L, lua_upvalueindex(1)) == LUA_TNIL) return 1;
  return luaL_error(L, "%s", lua_tostring(L, -1));
}

/* Adds some more of a column's strings to its list, which is on top once it has been begun. Returns
 * whether that is whole. */
static bool extend_list(lua_State *L, loading *self, clc_member *member) {
  size_t count = member->npy.count;
  if (!self->item) lua_createtable(L, (int)clc_at_most(count, INT32_MAX), 0);
  for (size_t end = clc_at_most(self->item + ITEMS_AT_ONCE, count); self->item < end;) {
    const char *text = member->list.data + self->offset;
    size_t size = strlen(text);
    lua_pushlstring(L, text, size);
    lua_rawseti(L, -2, (lua_Integer)++self->item);
    self->offset += size + 1;
  }
  if (self->item < count) return false;
  self->item = self->offset = 0;
  clc_text_free(&member->list);
  return true;
}

const char *convert_tree(lua_State *L, const char *function) {
  push_private(L, "array", NULL);
  lua_getfield(L, -1, function);
  lua_replace(L, -2);
  lua_insert(L, -3);
  lua_call(L, 2, 2);
  return lua_isnil(L, -2) ? lua_tostring(L, -1) : NULL;
}

/* Puts the tree that the metadata describe in place of the values, and pushes the rest of them if
 * there are any. Returns how many values that is. */
static int push_metadata(lua_State *L, const loading *self) {
  const clc_text *texts = &self->contents.metadata;
  if (!texts->size) return 0;
  lua_newtable(L);
  for (const char *key = texts->data; key < texts->data + texts->size;) {
    const char *text = key + strlen(key) + 1;
    lua_pushstring(L, text);
    lua_setfield(L, -2, key);
    key = text + strlen(text) + 1;
  }
  lua_pushvalue(L, VALUES);
  lua_pushvalue(L, -2);
  const char *failure = convert_tree(L, "tensors_to_tree");
  if (failure) fail(L, "cannot load %s: %s", push_source(L, self), failure);
  lua_pop(L, 1);
  lua_replace(L, VALUES);
  lua_pushnil(L);
  bool has_more = lua_next(L, -2);
  lua_settop(L, VALUES + has_more);
  return has_more;
}

static clc_status load(void *data) {
  loading *self = data;
  return clc_load(&self->request, &self->contents);
}

static int return_by_name(lua_State *L);

static int read_next_part(lua_State *L) {
  lua_settop(L, REFUSALS);
  return await_work(L, LOADING, load, return_by_name);
}

/* The host has to keep the last part until it has reached the device. */
static int await_next_part(lua_State *L, const loading *self) {
  const clc_engine *engine = peek_object(L, ENGINE);
  clc_event **uploaded = new_handle(L, CLC_EVENT);
  clc_queue *queue = engine->context->default_queues[0];
  if (queue) check(L, clc_queue_tail(queue, uploaded));
  return *uploaded ? wait_for_end(L, self->base.deadline, read_next_part) : read_next_part(L);
}

static int return_by_name(lua_State *L) {
  loading *self = work_at(L, LOADING);
  while (self->member < self->contents.count) {
    if (self->member == self->contents.count - self->contents.unread)
      return await_next_part(L, self);
    if (turn_is_over(L, &self->base)) return yield_turn(L, LOADING, return_by_name);
    clc_member *member = &self->contents.members[self->member];
    if (member->refusal)
      lua_pushfstring(L, "cannot load %s from %s: %s", clc_excerpt_of(member->name).text,
                      push_source(L, self), member->refusal);
    else if (member->npy.is_text)
      push_strings(L, member);
    else if (!member->is_list)
      push_loaded(L, self, member);
    else if (!extend_list(L, self, member))
      continue;
    lua_setfield(L, member->refusal ? REFUSALS : VALUES, member->name);
    lua_settop(L, REFUSALS);
    self->member++;
  }
  lua_pushnil(L);
  if (lua_next(L, REFUSALS)) {
    lua_newtable(L);
    lua_pushvalue(L, REFUSALS);
    lua_pushcclosure(L, raise_refusal, 1);
    lua_setfield(L, -2, "__index");
    lua_setmetatable(L, VALUES);
  }
  lua_settop(L, VALUES);
  int more = push_metadata(L, self) + push_names(L, &self->contents.names);
  return throttle_arrays(L, peek_object(L, ENGINE), 1 + more);
}

static int return_loaded(lua_State *L) {
  loading *self = work_at(L, LOADING);
  const clc_contents *contents = &self->contents;
  if (self->request.format != self->expected && lua_istable(L, OPTIONS))
    check_options(L, OPTIONS, COMMON_OPTIONS); /* it was a .npy file under another name */
  lua_settop(L, LOADING);
  if (clc_format_is_archive(self->request.format) || self->request.format == CLC_MATRIX_MARKET ||
      self->request.table.as_columns) {
    lua_newtable(L);
    lua_newtable(L);
    return return_by_name(L);
  }
  push_loaded(L, self, contents->members);
  if (contents->rate) lua_pushinteger(L, contents->rate);
  push_names(L, &contents->names);
  return throttle_arrays(L, peek_object(L, ENGINE), lua_gettop(L) - LOADING);
}

/* Options */

/* The list of columns called `name`, or NULL. */
static const clc_column *opt_columns(lua_State *L, loading *self, const char *name, size_t *count) {
  if (!push_option(L, OPTIONS, name)) return NULL;
  int list = lua_gettop(L), item = list + 1;
  *count = check_list(L, list, name);
  clc_column *columns = new_block(L, self, *count * sizeof *columns);
  for (size_t i = 0; i < *count; i++, lua_settop(L, list)) {
    if (lua_rawgeti(L, list, (lua_Integer)i + 1) == LUA_TSTRING)
      columns[i].name = keep_text(L, self, check_text(L, item, "a column's name"));
    else
      columns[i].place = check_integer(L, item, "a column that is no name");
  }
  return columns;
}

static const clc_missing *opt_missing(lua_State *L, loading *self, size_t *count) {
  if (!push_option(L, OPTIONS, "missing")) return NULL;
  int list = lua_gettop(L), item = list + 1;
  *count = check_list(L, list, "missing");
  clc_missing *marks = new_block(L, self, *count * sizeof *marks);
  for (size_t i = 0; i < *count; i++, lua_settop(L, list)) {
    if (lua_rawgeti(L, list, (lua_Integer)i + 1) == LUA_TNUMBER)
      marks[i] = (clc_missing){NULL, lua_tonumber(L, item), lua_tointeger(L, item),
                               lua_isinteger(L, item)};
    else
      marks[i].text =
          keep_text(L, self, check_text(L, item, "an item of missing that is no number"));
  }
  return marks;
}

static size_t opt_header(lua_State *L) {
  if (!push_option(L, OPTIONS, "header")) return CLC_FIND_HEADER;
  if (!lua_toboolean(L, -1)) return CLC_NO_HEADER;
  lua_Integer row = lua_type(L, -1) == LUA_TNUMBER ? lua_tointeger(L, -1) : 0;
  if (row < 1) fail(L, "header must be a row from 1, or false; got %s", describe(L, lua_gettop(L)));
  return (size_t)row;
}

static void read_table_options(lua_State *L, loading *self, clc_table_options *options) {
  static const char *const marks[] = {".", ",", NULL};
  static const char *const separators[] = {",", ";", "\t", " ", "|", ":", NULL};
  static const char *const forms[] = {"matrix", "columns", NULL};
  options->encoding = keep_text(L, self, opt_text(L, OPTIONS, "encoding"));
  int mark = opt_choice(L, OPTIONS, "decimal", marks, -1);
  if (mark >= 0) options->decimal = *marks[mark];
  int separator = opt_choice(L, OPTIONS, "separator", separators, -1);
  if (separator >= 0) options->separator = *separators[separator];
  options->missing = opt_missing(L, self, &options->missing_count);
  options->header = opt_header(L);
  options->columns = opt_columns(L, self, "columns", &options->column_count);
  if (options->columns && !options->column_count)
    fail(L, "columns must have at least one name or place");

  options->as_columns = opt_choice(L, OPTIONS, "as", forms, 0);
  options->texts = opt_columns(L, self, "text", &options->text_count);
  if (push_option(L, OPTIONS, "dayfirst"))
    options->date_order =
        opt_boolean(L, OPTIONS, "dayfirst", false) ? CLC_DAY_FIRST : CLC_MONTH_FIRST;
  if (!options->as_columns && (options->texts || options->date_order))
    fail(L, "%s goes only with as = \"columns\"", options->texts ? "text" : "dayfirst");
  if (options->as_columns && self->wanted.is_complex)
    fail(L, "columns cannot be loaded as complex numbers");
}

/* The options may be only a type, which may be complex. */
static wanted_type opt_type(lua_State *L) {
  bool is_table = lua_istable(L, OPTIONS);
  if (!is_table) lua_pushvalue(L, OPTIONS);
  if (is_table ? !push_option(L, OPTIONS, "type") : lua_isnil(L, OPTIONS))
    return (wanted_type){CLC_NO_DTYPE};
  clc_dtype part = complex_type_named(check_text(L, lua_gettop(L), "the type"));
  bool is_complex = part != CLC_NO_DTYPE;
  return (wanted_type){is_complex ? part : check_dtype(L, lua_gettop(L)), is_complex};
}

static void check_load_options(lua_State *L, clc_file_format format) {
  const char *more = clc_format_is_table(format)
                         ? "as columns header missing separator decimal encoding text dayfirst"
                     : clc_format_is_picture(format) ? "orient"
                                                     : NULL;
  check_keys(L, OPTIONS, 0, format == CLC_RAW ? "type context timeout" : COMMON_OPTIONS, more);
}

/* Gives false if the options name none. */
static bool opt_format(lua_State *L, clc_file_format *out) {
  const char *name = lua_istable(L, OPTIONS) ? opt_text(L, OPTIONS, "format") : NULL;
  if (name) check(L, clc_format_named(name, out));
  return name;
}

/* The calls */

/* With no path, the source is the bytes. With `may_narrow`, a device with no doubles gets floats.
 */
static int load_from(lua_State *L, const char *path, clc_file_format format, bool may_narrow) {
  static const clc_class loading_class = {CLC_INTERNAL, sizeof(loading), 0, destroy_loading};
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  bool has_options = lua_istable(L, OPTIONS);
  if (has_options) check_load_options(L, format);
  wanted_type wanted = opt_type(L);
  if (format == CLC_RAW && wanted.type == CLC_NO_DTYPE) fail(L, "needs the type of the elements");
  if (clc_format_is_sound(format) && wanted.type != CLC_NO_DTYPE &&
      !clc_dtype_is_float(wanted.type))
    fail(L, "a sound loads as floats from -1 to 1, which %s cannot hold",
         clc_dtypes[wanted.type].name);
  double deadline = has_options ? opt_deadline(L, OPTIONS) : INFINITY;
  const clc_engine *engine =
      push_engine(L, has_options ? opt_object(L, OPTIONS, "context", CLC_CONTEXT) : NULL);
  check(L, clc_engine_supports(engine, wanted.type));
  lua_copy(L, -1, ENGINE);
  lua_settop(L, ENGINE);
  if (!has_options) {
    lua_pushnil(L);
    lua_replace(L, OPTIONS);
  }

  loading *self = push_work(L, &loading_class, deadline);
  self->wanted = wanted;
  self->expected = format;
  const clc_context *context = engine->context;
  size_t limit = opt_limit(L, OPTIONS, context->memory_size);
  self->request = (clc_load_request){
      path ? (clc_input){keep_text(L, self, path)} : lend_bytes(L, LOADING, SOURCE, "the data"),
      format,
      {clc_at_most(limit, context->max_alloc_size), limit, engine->has_double || may_narrow,
       limit == context->memory_size, keep_text(L, self, engine->device->name)},
      opt_boolean(L, OPTIONS, "orient", true),
      {wanted.type},
      wanted.is_complex,
      may_narrow && !engine->has_double};
  if (clc_format_is_table(format)) read_table_options(L, self, &self->request.table);
  return await_work(L, LOADING, load, return_loaded);
}

/* A.load(path [, options]) -> array [, names or rate] | values by name [, names] */
static int array_load(lua_State *L) {
  const char *path = check_text(L, SOURCE, "the path");
  clc_file_format format = CLC_NPY;
  if (!opt_format(L, &format)) (void)clc_format_of_path(path, &format);
  return load_from(L, path, format, false);
}

/* A.decode(bytes [, options]) -> as A.load */
static int array_decode(lua_State *L) {
  if (lua_type(L, SOURCE) != LUA_TSTRING)
    fail(L, "the data must be a string of bytes, got %s", describe(L, SOURCE));
  clc_file_format format = CLC_CSV;
  size_t size = lua_rawlen(L, SOURCE);
  if (!opt_format(L, &format) && !clc_format_of_bytes(lua_tostring(L, SOURCE), size, &format) &&
      !(lua_istable(L, OPTIONS) && push_option(L, OPTIONS, "as")))
    fail(L, "cannot load the data: %s",
         size
             ? "it does not begin as a NumPy file, a .safetensors file, a picture or a sound does; "
               "for a table, give format = \"csv\""
             : "it is empty");
  return load_from(L, NULL, format, false);
}

/* A.frombuffer(bytes, type or options) -> array */
static int array_frombuffer(lua_State *L) {
  return load_from(L, NULL, CLC_RAW, false);
}

/* internal.load_matrix(path, options, is_npz) -> the arrays of a sparse matrix's file, by name */
int load_matrix(lua_State *L) {
  clc_file_format format = lua_toboolean(L, 3) ? CLC_NPZ : CLC_MATRIX_MARKET;
  return load_from(L, check_text(L, SOURCE, "the path"), format, true);
}

const entry load_functions[] = {
    {"load", array_load, 2}, {"decode", array_decode, 2}, {"frombuffer", array_frombuffer, 2}, {0}};
