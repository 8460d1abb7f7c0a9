#include "lua/support/value.h"

#include "lua/support/options.h"
#include "lua/support/scalar.h"

#include <limits.h>
#include <math.h>

static const size_t most_table_values = (size_t)1 << 28;

const clc_type *check_type(lua_State *L, int index) {
  const clc_type *type = test_object(L, index, CLC_STRUCT);
  if (type) return type;
  if (lua_type(L, index) != LUA_TSTRING)
    fail(L, "a type is a name such as \"float\", or a struct, got %s", describe(L, index));
  size_t length = 0;
  const char *name = lua_tolstring(L, index, &length);
  type = clc_type_named(name, length);
  if (!type)
    fail(L,
         "unknown type '%.80s' (the types are: char, uchar, short, ushort, int, uint, long, ulong, "
         "half, float, double, their vectors such as float4, and structs)",
         name);
  return type;
}

void push_type(lua_State *L, const clc_type *type) {
  if (type->width)
    lua_pushstring(L, type->name);
  else
    push_object(L, type);
}

/* From Lua */

static clc_status refuse(lua_State *L, int index, const clc_type *type, const char *shape) {
  return CLC_FAIL("needs %s %s%s, got %s", article(type->name), type->name, shape,
                  describe(L, index));
}

static clc_status to_scalar(lua_State *L, int index, const clc_type *type, void *out) {
  bool is_number = lua_type(L, index) == LUA_TNUMBER;
  if (is_number && scalar_codecs[type->scalar].store(L, index, out)) return CLC_OK;
  bool whole = is_number && lua_tonumber(L, index) == floor(lua_tonumber(L, index));
  return CLC_FAIL("needs %s %s, got %s%s", article(type->name), type->name, describe(L, index),
                  !is_number ? ""
                  : whole    ? ", which is out of its range"
                             : ", which is not whole");
}

/* Converts the items of a list that is known to be long enough. `*bad` is set on failure. */
static clc_status to_items(lua_State *L, int list, const clc_type *type, size_t count, char *out,
                           size_t *bad) {
  luaL_checkstack(L, 8, NULL);
  size_t i = type->width == 1 ? scalar_codecs[type->scalar].take(L, list, count, out) : 0;
  for (; i < count; i++) {
    *bad = i + 1;
    lua_rawgeti(L, list, (lua_Integer)i + 1);
    CLC_TRY(to_value(L, lua_gettop(L), type, out + i * type->size));
    lua_pop(L, 1);
  }
  return CLC_OK;
}

static bool has_length(lua_State *L, int index, size_t length) {
  return lua_istable(L, index) && lua_rawlen(L, index) == length;
}

static clc_status to_vector(lua_State *L, int index, const clc_type *type, char *out) {
  if (!has_length(L, index, type->width))
    return refuse(L, index, type, lua_pushfstring(L, " (a list of %d numbers)", (int)type->width));
  size_t bad = 0;
  if (type->width == 3) memset(out, 0, type->size);
  clc_status status = to_items(L, index, clc_scalar_type(type->scalar), type->width, out, &bad);
  if (status) clc_error_prefix("component %zu ", bad);
  return status;
}

/* The bytes of one item of a field's array at dimension `level`. */
static size_t stride(const clc_field *field, unsigned level) {
  size_t size = field->type->size;
  while (++level < field->rank)
    size *= field->dims[level];
  return size;
}

static clc_status to_field(lua_State *L, int index, const clc_field *field, unsigned level,
                           char *out) {
  if (level == field->rank) return to_value(L, index, field->type, out);
  if (!has_length(L, index, field->dims[level]))
    return CLC_FAIL("needs a list of %zu, got %s", field->dims[level], describe(L, index));
  luaL_checkstack(L, 8, NULL);
  for (size_t i = 0; i < field->dims[level]; i++) {
    lua_rawgeti(L, index, (lua_Integer)i + 1);
    if (to_field(L, lua_gettop(L), field, level + 1, out + i * stride(field, level))) {
      clc_error_prefix("item %zu ", i + 1);
      return CLC_ERROR;
    }
    lua_pop(L, 1);
  }
  return CLC_OK;
}

static bool is_field(lua_State *L, int key, const clc_type *type) {
  for (size_t i = 0; lua_type(L, key) == LUA_TSTRING && i < type->field_count; i++)
    if (!strcmp(type->fields[i].name, lua_tostring(L, key)) &&
        strlen(type->fields[i].name) == lua_rawlen(L, key))
      return true;
  return false;
}

static clc_status check_field_names(lua_State *L, int index, const clc_type *type) {
  for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1))
    if (!is_field(L, -2, type)) {
      if (lua_type(L, -2) != LUA_TSTRING) return refuse(L, index, type, " (a table of its fields)");
      return CLC_FAIL("has the unknown field '%.80s', which is not in %s", lua_tostring(L, -2),
                      type->name);
    }
  return CLC_OK;
}

static clc_status to_struct(lua_State *L, int index, const clc_type *type, char *out) {
  luaL_checkstack(L, 8, NULL);
  if (!type->field_count) {
    if (lua_type(L, index) != LUA_TSTRING || lua_rawlen(L, index) != type->size)
      return refuse(L, index, type,
                    lua_pushfstring(L, " (a string of %I bytes, as its fields are not known)",
                                    (lua_Integer)type->size));
    memcpy(out, lua_tostring(L, index), type->size);
    return CLC_OK;
  }
  if (!lua_istable(L, index)) return refuse(L, index, type, " (a table of its fields)");
  size_t keys = 0;
  for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1))
    keys++;
  if (keys != type->field_count) CLC_TRY(check_field_names(L, index, type));

  memset(out, 0, type->size);
  for (const clc_field *field = type->fields; field < type->fields + type->field_count; field++) {
    lua_pushstring(L, field->name);
    if (lua_rawget(L, index) == LUA_TNIL) {
      CLC_TRY(check_field_names(L, index, type));
      return CLC_FAIL("is missing the field '%s' of %s", field->name, type->name);
    }
    if (to_field(L, lua_gettop(L), field, 0, out + field->offset)) {
      clc_error_prefix("field '%s' ", field->name);
      return CLC_ERROR;
    }
    lua_pop(L, 1);
  }
  return CLC_OK;
}

clc_status to_value(lua_State *L, int index, const clc_type *type, void *out) {
  if (type->width == 1) return to_scalar(L, index, type, out);
  index = lua_absindex(L, index);
  return type->width ? to_vector(L, index, type, out) : to_struct(L, index, type, out);
}

const void *check_value(lua_State *L, int index, const clc_type *type, const char *what) {
  void *bytes = new_scratch(L, type->size);
  if (!to_value(L, index, type, bytes)) return bytes;
  clc_error_prefix("%s ", what);
  fail_core(L);
}

void to_elements(lua_State *L, int index, const clc_type *type, size_t count, void *out) {
  size_t bad = 0;
  if (!to_items(L, lua_absindex(L, index), type, count, out, &bad)) return;
  clc_error_prefix("element %zu ", bad);
  fail_core(L);
}

/* To Lua */

static void push_field(lua_State *L, const clc_field *field, unsigned level, const char *bytes) {
  if (level == field->rank) {
    push_value(L, field->type, bytes);
    return;
  }
  luaL_checkstack(L, 4, NULL);
  lua_createtable(L, (int)field->dims[level], 0);
  for (size_t i = 0; i < field->dims[level]; i++) {
    push_field(L, field, level + 1, bytes + i * stride(field, level));
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
}

void push_value(lua_State *L, const clc_type *type, const void *bytes) {
  if (type->width == 1) {
    scalar_codecs[type->scalar].load(L, bytes);
  } else if (type->width) {
    push_elements(L, clc_scalar_type(type->scalar), type->width, bytes);
  } else if (!type->field_count) {
    lua_pushlstring(L, bytes, type->size);
  } else {
    luaL_checkstack(L, 4, NULL);
    lua_createtable(L, 0, (int)type->field_count);
    for (size_t i = 0; i < type->field_count; i++) {
      push_field(L, &type->fields[i], 0, (const char *)bytes + type->fields[i].offset);
      lua_setfield(L, -2, type->fields[i].name);
    }
  }
}

void push_elements(lua_State *L, const clc_type *type, size_t count, const void *bytes) {
  luaL_checkstack(L, 4, NULL);
  lua_createtable(L, count < INT_MAX ? (int)count : 0, 0);
  if (type->width == 1) {
    scalar_codecs[type->scalar].give(L, count, bytes);
    return;
  }
  for (size_t i = 0; i < count; i++) {
    push_value(L, type, (const char *)bytes + i * type->size);
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
}

static size_t values_in(const clc_type *type) {
  size_t values = type->width;
  for (size_t i = 0; i < type->field_count; i++) {
    const clc_field *field = &type->fields[i];
    size_t items = field->rank ? field->dims[0] * stride(field, 0) / field->type->size : 1;
    values += items * values_in(field->type);
    if (values > most_table_values) break;
  }
  return values ? values : 1;
}

void check_table_size(lua_State *L, const clc_type *type, size_t count) {
  if (count && count > most_table_values / values_in(type))
    fail(L,
         "%zu elements of %s are more than the 2^28 values that a Lua table may be given: use "
         "as = \"host\"",
         count, type->name);
}

void set_count(lua_State *L, const char *name, size_t count) {
  lua_pushinteger(L, (lua_Integer)count);
  lua_setfield(L, -2, name);
}

void set_text(lua_State *L, const char *name, const char *text) {
  lua_pushstring(L, text);
  lua_setfield(L, -2, name);
}

/* Data */

size_t count_data(lua_State *L, int index, const clc_type *type) {
  const clc_host *host = test_object(L, index, CLC_HOST);
  if (host) {
    if (clc_type_match(type, host->type, host->nbytes))
      fail(L, "needs a host array of %s, got a host array of %s%s%s", type->name, host->type->name,
           *clc_error_message() ? ": " : "", clc_error_message());
    return host->nbytes / type->size;
  }
  if (lua_istable(L, index)) return check_list(L, index, "the data");
  if (lua_type(L, index) != LUA_TSTRING)
    fail(L, "the data must be a list, a string of bytes or a host array, got %s",
         describe(L, index));
  size_t nbytes = lua_rawlen(L, index);
  if (nbytes % type->size)
    fail(L, "a string of %zu bytes is not a whole number of %s, which has %zu", nbytes, type->name,
         type->size);
  return nbytes / type->size;
}

size_t count_init(lua_State *L, int index, const clc_type *type) {
  if (lua_type(L, index) == LUA_TNUMBER) return check_count(L, index, "the count");
  if (!lua_istable(L, index) && !lua_isstring(L, index) && handle_kind(L, index) != CLC_HOST)
    fail(L, "needs a count, a list, a string of bytes or a host array, got %s", describe(L, index));
  return count_data(L, index, type);
}

void copy_data(lua_State *L, int index, clc_host *into) {
  clc_host *host = test_object(L, index, CLC_HOST);
  if (host) check(L, clc_host_access(host, false));
  if (lua_istable(L, index))
    to_elements(L, index, into->type, into->count, into->data);
  else if (into->nbytes)
    memcpy(into->data, host ? host->data : lua_tostring(L, index), into->nbytes);
}

clc_host *check_data(lua_State *L, int index, clc_context *context, const clc_type *type) {
  size_t count = count_data(L, index, type);
  clc_host *host = test_object(L, index, CLC_HOST);
  if (host) return host;
  clc_host **copy = new_handle(L, CLC_INTERNAL);
  check(L, context ? clc_host_staging(context, type, count, copy)
                   : clc_host_create(get_runtime(L), NULL, type, count, copy));
  (*copy)->object.hidden = true;
  copy_data(L, index, *copy);
  return *copy;
}

typedef struct {
  clc_object object;
  clc_text text;
} text_object;

static void destroy_text(void *object) {
  clc_text_free(&((text_object *)object)->text);
}

clc_text *new_text(lua_State *L) {
  static const clc_class text_class = {
      .kind = CLC_INTERNAL, .size = sizeof(text_object), .destroy = destroy_text};
  text_object **object = (text_object **)new_handle(L, CLC_INTERNAL);
  *object = clc_new(NULL, &text_class);
  if (!*object) fail_core(L);
  return &(*object)->text;
}
