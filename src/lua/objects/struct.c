#include "lua/objects/classes.h"
#include "lua/objects/program.h"
#include "lua/support/value.h"

static clc_status parse_struct(const char *name, const char *fields, const clc_type **types,
                               size_t count, clc_type **out) {
  __attribute__((cleanup(clc_structs_free))) clc_structs known = {0}, checked = {0};
  for (size_t i = 0; i < count; i++) {
    CLC_TRY(clc_structs_import(&checked, types[i])); /* refuses two of one name */
    CLC_TRY(clc_structs_add(&known, types[i]));
  }
  return clc_struct_parse(name, fields, &known, out);
}

/* cl.struct(name, fields [, options]) -> struct */
static int module_struct(lua_State *L) {
  const char *name = check_text(L, 1, "the struct's name");
  const char *fields = check_text(L, 2, "the struct's fields");
  check_options(L, 3, "types");
  size_t count = 0;
  const clc_type **types = opt_types(L, 3, &count);
  check(L, parse_struct(name, fields, types, count, new_handle(L, CLC_STRUCT)));
  publish_handle(L);
  return 1;
}

static void push_field(lua_State *L, const clc_field *field) {
  lua_createtable(L, 0, 5);
  set_text(L, "name", field->name);
  push_type(L, field->type);
  lua_setfield(L, -2, "type");
  set_count(L, "offset", field->offset);
  set_count(L, "size", clc_field_size(field));
  if (!field->rank) return;
  lua_createtable(L, (int)field->rank, 0);
  for (unsigned i = 0; i < field->rank; i++) {
    lua_pushinteger(L, (lua_Integer)field->dims[i]);
    lua_rawseti(L, -2, i + 1);
  }
  lua_setfield(L, -2, "shape");
}

static int struct_fields(lua_State *L) {
  const clc_type *type = check_object(L, 1, CLC_STRUCT);
  lua_createtable(L, (int)type->field_count, 0);
  for (size_t i = 0; i < type->field_count; i++) {
    push_field(L, &type->fields[i]);
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  return 1;
}

static int return_text(lua_State *L, clc_status (*write)(const clc_type *, clc_text *)) {
  const clc_type *type = check_object(L, 1, CLC_STRUCT);
  clc_text *text = new_text(L);
  check(L, write(type, text));
  lua_pushlstring(L, text->data, text->size);
  release_handle(L, lua_gettop(L) - 1);
  return 1;
}

static clc_status write_source(const clc_type *type, clc_text *out) {
  __attribute__((cleanup(clc_structs_free))) clc_structs structs = {0};
  CLC_TRY(clc_structs_import(&structs, type));
  clc_structs_declare(&structs, out);
  return clc_text_check(out);
}

static clc_status write_layout(const clc_type *type, clc_text *out) {
  clc_text_printf(out, "struct %s (%zu bytes, aligned to %zu)", type->name, type->size,
                  type->alignment);
  int width = snprintf(NULL, 0, "%zu", type->size);
  for (size_t i = 0; i < type->field_count; i++) {
    clc_text_printf(out, "\n  %*zu  ", width, type->fields[i].offset);
    clc_field_declare(&type->fields[i], out);
  }
  return clc_text_check(out);
}

static int struct_source(lua_State *L) {
  return return_text(L, write_source);
}

static int struct_tostring(lua_State *L) {
  return return_text(L, write_layout);
}

const handle_class struct_class = {
    .kind = CLC_STRUCT,
    .properties = ENTRIES({"fields", struct_fields, 1}, {"source", struct_source, 1},
                          MEMBER("name", clc_type, name), MEMBER("size", clc_type, size),
                          MEMBER("alignment", clc_type, alignment)),
    .functions = ENTRIES({"struct", module_struct, 3}),
    .tostring = struct_tostring,
};
