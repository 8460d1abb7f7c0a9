#include "lua/support/property.h"

#include "core/kernel/info.h"
#include "core/memory/format.h"
#include "lua/support/value.h"

void set_properties(lua_State *L, clc_kind kind, const entry *properties) {
  for (; properties && properties->name; properties++) {
    lua_pushinteger(L, kind);
    push_closure(L, properties, 1);
    lua_setfield(L, -2, properties->name);
  }
}

static const void *find_member(lua_State *L) {
  const char *object = check_object(L, 1, (clc_kind)lua_tointeger(L, lua_upvalueindex(3)));
  return object + current_entry(L)->offset;
}

int get_size(lua_State *L) {
  lua_pushinteger(L, (lua_Integer) * (const size_t *)find_member(L));
  return 1;
}

int get_boolean(lua_State *L) {
  lua_pushboolean(L, *(const bool *)find_member(L));
  return 1;
}

int get_text(lua_State *L) {
  lua_pushstring(L, *(const char *const *)find_member(L));
  return 1;
}

int get_type(lua_State *L) {
  push_type(L, *(const clc_type *const *)find_member(L));
  return 1;
}

int get_object(lua_State *L) {
  push_object(L, *(void *const *)find_member(L));
  return 1;
}

int return_size(lua_State *L, size_t size) {
  if (size)
    lua_pushinteger(L, (lua_Integer)size);
  else
    lua_pushnil(L);
  return 1;
}

/* Not tolower, which follows the locale. */
static void push_lower(lua_State *L, const char *name) {
  char text[64];
  size_t length = 0;
  for (; name[length] && length < sizeof text; length++)
    text[length] =
        (char)(name[length] >= 'A' && name[length] <= 'Z' ? name[length] | 32 : name[length]);
  lua_pushlstring(L, text, length);
}

void set_driver_properties(lua_State *L, clc_kind kind, int properties) {
  if (get_module(L)->has_driver_properties[kind]) return;
  const clc_property *property = NULL;
  for (size_t table = 0; (property = clc_properties(kind, table)); table++)
    for (; property->name; property++) {
      push_lower(L, property->name);
      lua_pushvalue(L, -1);
      bool is_own = lua_rawget(L, properties) == LUA_TFUNCTION;
      if (!is_own) lua_pop(L, 1), lua_pushlightuserdata(L, (void *)property);
      lua_rawset(L, properties);
    }
  get_module(L)->has_driver_properties[kind] = true;
}

/* A driver's answer. It is followed by zeros, so a short one reads as a number or as text. */
typedef struct {
  const clc_property *property;
  const char *bytes;
  size_t size;
} answer;

static cl_ulong word_at(answer in, size_t i) {
  cl_ulong word = 0;
  memcpy(&word, in.bytes + i * sizeof word, sizeof word);
  return word;
}

/* The number itself if it has no name. */
static void push_constant(lua_State *L, const clc_constant *constant, cl_long value) {
  for (; constant->name; constant++)
    if (constant->value == value) {
      push_lower(L, constant->name);
      return;
    }
  lua_pushinteger(L, value);
}

static void add_to_set(lua_State *L) {
  lua_pushboolean(L, true);
  lua_rawset(L, -3);
}

static void push_version(lua_State *L, cl_version version) {
  lua_pushfstring(L, "%d.%d.%d", (int)CL_VERSION_MAJOR(version), (int)CL_VERSION_MINOR(version),
                  (int)CL_VERSION_PATCH(version));
}

static void as_number(lua_State *L, answer in) {
  lua_pushinteger(L, (lua_Integer)word_at(in, 0));
}

static void as_boolean(lua_State *L, answer in) {
  lua_pushboolean(L, word_at(in, 0) != 0);
}

static void as_text(lua_State *L, answer in) {
  if (in.property->id == CL_PROGRAM_IL)
    lua_pushlstring(L, in.bytes, in.size);
  else
    lua_pushstring(L, in.bytes);
}

static void as_words(lua_State *L, answer in) {
  lua_newtable(L);
  for (const char *at = in.bytes; *(at += strspn(at, " ;")); at += strcspn(at, " ;")) {
    lua_pushlstring(L, at, strcspn(at, " ;"));
    add_to_set(L);
  }
}

static void as_sizes(lua_State *L, answer in) {
  lua_newtable(L);
  for (size_t i = 0; i < in.size / sizeof(cl_ulong); i++) {
    lua_pushinteger(L, (lua_Integer)word_at(in, i));
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
}

static void as_enum(lua_State *L, answer in) {
  push_constant(L, in.property->constants, (cl_int)word_at(in, 0));
}

static void as_enums(lua_State *L, answer in) {
  lua_newtable(L);
  for (size_t i = 0; i < in.size / sizeof(cl_ulong) && word_at(in, i); i++) {
    push_constant(L, in.property->constants, (cl_long)word_at(in, i));
    add_to_set(L);
  }
}

static void as_bits(lua_State *L, answer in) {
  lua_newtable(L);
  for (const clc_constant *bit = in.property->constants; bit->name; bit++)
    if (word_at(in, 0) & (cl_ulong)bit->value) {
      push_lower(L, bit->name);
      add_to_set(L);
    }
}

static void as_version(lua_State *L, answer in) {
  push_version(L, (cl_version)word_at(in, 0));
}

/* Name to version, so that it also serves as a set. Of several versions, the highest is kept;
 * those of OpenCL C itself, which all have one name, make a set of their own. */
static void as_versions(lua_State *L, answer in) {
  const cl_name_version *items = (const void *)in.bytes;
  size_t count = in.size / sizeof *items;
  lua_newtable(L);
  for (size_t i = 0; i < count; i++) {
    if (in.property->id == CL_DEVICE_OPENCL_C_ALL_VERSIONS) {
      push_version(L, items[i].version);
      add_to_set(L);
      continue;
    }
    cl_version highest = 0;
    for (size_t j = 0; j < count; j++)
      if (!strncmp(items[i].name, items[j].name, sizeof items->name) && items[j].version > highest)
        highest = items[j].version;
    lua_pushlstring(L, items[i].name, strnlen(items[i].name, sizeof items->name));
    push_version(L, highest);
    lua_rawset(L, -3);
  }
}

static void *pointer_in(answer in) {
  void *pointer = NULL;
  memcpy(&pointer, in.bytes, sizeof pointer);
  return pointer;
}

static void as_object(lua_State *L, answer in) {
  push_object(L, clc_object_find(get_runtime(L), in.property->kind, pointer_in(in)));
}

static void as_pointer(lua_State *L, answer in) {
  if (pointer_in(in))
    lua_pushlightuserdata(L, pointer_in(in));
  else
    lua_pushnil(L);
}

static void as_format(lua_State *L, answer in) {
  clc_format format = {0};
  clc_format_describe(*(const cl_image_format *)in.bytes, &format);
  lua_createtable(L, 0, 2);
  set_text(L, "order", format.order);
  set_text(L, "type", format.type);
}

static void (*const converters[])(lua_State *, answer) = {
    [CLC_INFO_NUMBER] = as_number,   [CLC_INFO_BOOLEAN] = as_boolean,
    [CLC_INFO_TEXT] = as_text,       [CLC_INFO_WORDS] = as_words,
    [CLC_INFO_SIZES] = as_sizes,     [CLC_INFO_ENUM] = as_enum,
    [CLC_INFO_ENUMS] = as_enums,     [CLC_INFO_BITS] = as_bits,
    [CLC_INFO_VERSION] = as_version, [CLC_INFO_VERSIONS] = as_versions,
    [CLC_INFO_OBJECT] = as_object,   [CLC_INFO_POINTER] = as_pointer,
    [CLC_INFO_FORMAT] = as_format};

static void push_driver_property(lua_State *L, const clc_property *property) {
  const void *object = check_object(L, 1, handle_kind(L, 1));
  size_t size = 0;
  cl_int code = clc_info(object, property, 0, NULL, &size);
  char *bytes = new_scratch(L, (code ? 0 : size) + sizeof(cl_ulong));
  if (!code) memset(bytes, 0, size + sizeof(cl_ulong));
  if (!code && size) code = clc_info(object, property, size, bytes, NULL);
  /* Drivers say that they lack a property with a variety of codes. */
  if (code == CL_OUT_OF_HOST_MEMORY || code == CL_OUT_OF_RESOURCES)
    check(L, CLC_CL(code, "cannot query the driver"));
  if (code)
    lua_pushnil(L);
  else
    converters[property->type](L, (answer){property, bytes, size});
  lua_remove(L, -2);
}

int push_property(lua_State *L) {
  if (lua_islightuserdata(L, 2)) {
    push_driver_property(L, lua_touserdata(L, 2));
    return 1;
  }
  return call_with_all(L);
}

/* These make something, which may take a compile. */
static bool is_costly(const char *name) {
  return !strncmp(name, "binar", 5) ? strcmp(name, "binary_type") != 0
                                    : !strcmp(name, "kernels") || !strcmp(name, "T");
}

int push_info(lua_State *L, int properties) {
  lua_newtable(L);
  for (lua_pushnil(L); lua_next(L, properties); lua_settop(L, 3)) {
    if (is_costly(lua_tostring(L, 3))) continue;
    lua_pushvalue(L, 3);
    if (lua_islightuserdata(L, 4)) {
      push_driver_property(L, lua_touserdata(L, 4));
    } else {
      lua_pushvalue(L, 4);
      lua_pushvalue(L, 1);
      lua_call(L, 1, 1);
    }
    lua_rawset(L, 2);
  }
  make_printable(L);
  return 1;
}

void make_printable(lua_State *L) {
  push_private(L, "internal", NULL);
  lua_getfield(L, -1, "printable");
  lua_setmetatable(L, -3);
  lua_pop(L, 1);
}
