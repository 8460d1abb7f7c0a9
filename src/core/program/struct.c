#include "core/program/struct.h"

static void destroy_struct(void *object) {
  clc_type *type = object;
  for (size_t i = 0; i < type->field_count; i++) {
    free(type->fields[i].name);
    clc_release(type->fields[i].type);
  }
  free(type->fields);
  free((char *)type->name);
}

static const clc_class struct_class = {
    .kind = CLC_STRUCT, .size = sizeof(clc_type), .destroy = destroy_struct};

static clc_status check_name_length(clc_token name) {
  if (name.length <= CLC_MAX_NAME) return CLC_OK;
  return CLC_FAIL("the name '%.*s...' is longer than the limit of %d characters",
                  CLC_TOKEN_TEXT(name), CLC_MAX_NAME);
}

static clc_status fail_too_large(const char *name) {
  return CLC_FAIL("struct %s is larger than the limit of 1 GiB", name);
}

clc_status clc_struct_create(clc_token name, size_t size, size_t alignment, clc_type **out) {
  CLC_TRY(check_name_length(name));
  CLC_AUTO clc_type *type = CLC_TRY_ALLOC(clc_new(NULL, &struct_class));
  CLC_TRY(clc_copy_text(name.start, name.length, (char **)&type->name));
  if (size > CLC_MAX_STRUCT_SIZE) return fail_too_large(type->name);
  if (!size || !alignment || alignment > size || alignment & (alignment - 1))
    return CLC_FAIL("struct %s cannot have size %zu and alignment %zu", type->name, size,
                    alignment);
  type->size = size;
  type->alignment = alignment;
  type->depth = 1;
  return CLC_GIVE(out, type);
}

static size_t end_of_fields(const clc_type *type) {
  if (!type->field_count) return 0;
  const clc_field *last = &type->fields[type->field_count - 1];
  return last->offset + clc_field_size(last);
}

clc_status clc_struct_add_field(clc_type *type, clc_token name, const clc_field *field) {
  CLC_TRY(check_name_length(name));
  if (type->field_count == CLC_MAX_FIELDS)
    return CLC_FAIL("struct %s has more than the limit of %d fields", type->name, CLC_MAX_FIELDS);
  if (field->type->depth >= CLC_MAX_NESTING)
    return CLC_FAIL("struct %s is nested deeper than the limit of %d", type->name, CLC_MAX_NESTING);
  for (size_t i = 0; i < type->field_count; i++)
    if (clc_token_is(name, type->fields[i].name))
      return CLC_FAIL("struct %s has two fields called '%s'", type->name, type->fields[i].name);
  size_t size = clc_field_size(field);
  if (size > CLC_MAX_STRUCT_SIZE || field->offset > CLC_MAX_STRUCT_SIZE - size)
    return fail_too_large(type->name);
  if (!size || field->offset < end_of_fields(type) || field->offset + size > type->size)
    return CLC_FAIL("field '%.*s' does not fit in struct %s", CLC_TOKEN_TEXT(name), type->name);

  clc_field *added = CLC_TRY_ALLOC(CLC_APPEND(type->fields, type->field_count));
  *added = *field;
  clc_retain(field->type);
  if (field->type->depth >= type->depth) type->depth = field->type->depth + 1;
  return clc_copy_text(name.start, name.length, &added->name);
}

/* Lists of structs */

size_t clc_structs_index(const clc_structs *structs, const clc_type *type) {
  size_t i = 0;
  while (i < structs->count && structs->items[i] != type)
    i++;
  return i;
}

const clc_type *clc_structs_find(const clc_structs *structs, clc_token name) {
  for (size_t i = 0; i < structs->count; i++)
    if (clc_token_is(name, structs->items[i]->name)) return structs->items[i];
  return NULL;
}

clc_status clc_structs_add(clc_structs *structs, const clc_type *type) {
  if (!type || type->width || clc_structs_index(structs, type) < structs->count) return CLC_OK;
  for (size_t i = 0; i < type->field_count; i++)
    CLC_TRY(clc_structs_add(structs, type->fields[i].type));
  if (structs->count == CLC_MAX_STRUCTS)
    return CLC_FAIL("more than the limit of %d structs are used together", CLC_MAX_STRUCTS);
  const clc_type **item = CLC_TRY_ALLOC(CLC_APPEND(structs->items, structs->count));
  return CLC_GIVE(item, type);
}

/* Nested structs are compared by name: the caller has met them first. */
static bool same_declaration(const clc_type *a, const clc_type *b) {
  if (a->size != b->size || a->field_count != b->field_count) return false;
  for (size_t i = 0; i < a->field_count; i++) {
    const clc_field *x = &a->fields[i], *y = &b->fields[i];
    if (strcmp(x->name, y->name) != 0 || strcmp(x->type->name, y->type->name) != 0 ||
        x->rank != y->rank || memcmp(x->dims, y->dims, x->rank * sizeof *x->dims) != 0)
      return false;
  }
  return true;
}

static clc_status import_one(clc_structs *structs, const clc_type *type) {
  const clc_type *known = clc_structs_find(structs, clc_name(type->name));
  if (known && same_declaration(known, type)) return CLC_OK;
  if (known) return CLC_FAIL("two different structs are called %s", type->name);
  CLC_AUTO clc_type *copy = NULL;
  CLC_TRY(clc_struct_create(clc_name(type->name), type->size, type->alignment, &copy));
  for (size_t i = 0; i < type->field_count; i++) {
    clc_field field = type->fields[i];
    if (!field.type->width) field.type = clc_structs_find(structs, clc_name(field.type->name));
    CLC_TRY(clc_struct_add_field(copy, clc_name(field.name), &field));
  }
  return clc_structs_add(structs, copy);
}

clc_status clc_structs_import(clc_structs *structs, const clc_type *type) {
  CLC_SCOPED(clc_structs, originals);
  CLC_TRY(clc_structs_add(&originals, type));
  for (size_t i = 0; i < originals.count; i++)
    CLC_TRY(import_one(structs, originals.items[i]));
  return CLC_OK;
}

void clc_structs_free(clc_structs *structs) {
  for (size_t i = 0; i < structs->count; i++)
    clc_release(structs->items[i]);
  free((void *)structs->items);
  *structs = (clc_structs){0};
}

/* To OpenCL C */

void clc_field_declare(const clc_field *field, clc_text *out) {
  clc_text_printf(out, "%s %s", field->type->name, field->name);
  for (unsigned i = 0; i < field->rank; i++)
    clc_text_printf(out, "[%zu]", field->dims[i]);
}

static size_t round_up(size_t size, size_t alignment) {
  return (size + alignment - 1) / alignment * alignment;
}

/* A struct from a source may be packed or aligned. */
static bool is_laid_out_plainly(const clc_type *type) {
  size_t end = 0, alignment = 1;
  for (const clc_field *field = type->fields; field < type->fields + type->field_count; field++) {
    if (field->offset != round_up(end, field->type->alignment)) return false;
    end = field->offset + clc_field_size(field);
    if (field->type->alignment > alignment) alignment = field->type->alignment;
  }
  return type->alignment == alignment && type->size == round_up(end, alignment);
}

static void declare_gap(size_t from, size_t to, clc_text *out) {
  if (to > from) clc_text_printf(out, "  uchar clcore_gap_%zu[%zu];\n", from, to - from);
}

void clc_structs_declare(const clc_structs *structs, clc_text *out) {
  for (size_t i = 0; i < structs->count; i++) {
    const clc_type *type = structs->items[i];
    const char *name = type->name;
    bool is_plain = is_laid_out_plainly(type);
    size_t end = 0;
    clc_text_printf(out, "#ifndef CLCORE_STRUCT_%s\n#define CLCORE_STRUCT_%s\n", name, name);
    clc_text_printf(out, "typedef struct ");
    if (!is_plain) clc_text_printf(out, "__attribute__((packed, aligned(%zu))) ", type->alignment);
    clc_text_printf(out, "%s {\n", name);
    for (const clc_field *field = type->fields; field < type->fields + type->field_count; field++) {
      if (!is_plain) declare_gap(end, field->offset, out);
      clc_text_printf(out, "  ");
      clc_field_declare(field, out);
      clc_text_printf(out, ";\n");
      end = field->offset + clc_field_size(field);
    }
    if (!is_plain) declare_gap(end, type->size, out);
    clc_text_printf(out, "} %s;\n#endif\n", name);
  }
}

/* From OpenCL C */

const clc_type *clc_type_parse(clc_lexer *lexer, const clc_structs *known) {
  bool is_unsigned = clc_lex_accept(lexer, "unsigned");
  bool has_sign = is_unsigned || clc_lex_accept(lexer, "signed");
  clc_token name = lexer->token;
  if (has_sign || clc_token_among(name, "short long")) {
    if (clc_token_among(name, "char short int long"))
      clc_lex_next(lexer);
    else
      name = clc_name("int");
    if (clc_token_among(name, "short long")) clc_lex_accept(lexer, "int");
    char word[8];
    int length =
        snprintf(word, sizeof word, "%s%.*s", is_unsigned ? "u" : "", (int)name.length, name.start);
    return clc_type_named(word, (size_t)length);
  }
  const clc_type *type =
      clc_lex_accept(lexer, "struct") ? NULL : clc_type_named(name.start, name.length);
  if (!type) type = clc_structs_find(known, lexer->token);
  if (type) clc_lex_next(lexer);
  return type;
}

static const char reserved_words[] =
    "auto bool break case const constant continue default do else enum extern false for generic "
    "global goto if inline kernel local pipe private read_only read_write register restrict return "
    "signed sizeof static struct switch true typedef union unsigned vec_step void volatile while "
    "write_only size_t ptrdiff_t intptr_t uintptr_t sampler_t event_t image1d_t image1d_array_t "
    "image1d_buffer_t image2d_t image2d_array_t image3d_t __constant __generic __global __kernel "
    "__local __private __attribute__";

static clc_status fail_expected(const char *what, clc_token got) {
  if (got.kind == CLC_TOKEN_END) return CLC_FAIL("expected %s, got the end of the text", what);
  if (*got.start & 0x80) return CLC_FAIL("expected %s, got a character that is not ASCII", what);
  return CLC_FAIL("expected %s, got '%.*s'", what, CLC_TOKEN_TEXT(got));
}

static clc_status check_free_name(clc_token name, const char *what) {
  if (name.kind != CLC_TOKEN_WORD) return fail_expected(what, name);
  if (clc_token_among(name, reserved_words) || clc_type_named(name.start, name.length))
    return CLC_FAIL("'%.*s' is reserved in OpenCL C, so it cannot be %s", CLC_TOKEN_TEXT(name),
                    what);
  return CLC_OK;
}

static clc_status parse_dimensions(clc_lexer *lexer, clc_field *field) {
  while (clc_lex_accept(lexer, "[")) {
    if (field->rank == CLC_MAX_RANK)
      return CLC_FAIL("a field has more than the limit of %d dimensions", CLC_MAX_RANK);
    clc_token number = clc_lex_next(lexer);
    char *end = NULL;
    size_t length = number.kind == CLC_TOKEN_NUMBER ? strtoull(number.start, &end, 0) : 0;
    if (!length || end + (*end == 'u' || *end == 'U') != number.start + number.length)
      return fail_expected("an array length of 1 or more", number);
    field->dims[field->rank++] = length;
    if (!clc_lex_accept(lexer, "]")) return fail_expected("']'", lexer->token);
  }
  return CLC_OK;
}

/* "float x, y[2];" */
static clc_status parse_declaration(clc_lexer *lexer, const clc_structs *known, clc_type *type) {
  const clc_type *base = clc_type_parse(lexer, known);
  if (!base && clc_token_among(lexer->token, "bool size_t ptrdiff_t intptr_t uintptr_t"))
    return CLC_FAIL("the size of %.*s depends on the device: use a type such as uchar or ulong",
                    CLC_TOKEN_TEXT(lexer->token));
  if (!base && lexer->token.kind == CLC_TOKEN_WORD)
    return CLC_FAIL("unknown type '%.*s' (another struct must be given in the option 'types')",
                    CLC_TOKEN_TEXT(lexer->token));
  if (!base) return fail_expected("a type", lexer->token);
  if (base->alignment > type->alignment) type->alignment = base->alignment;
  do {
    clc_token name = clc_lex_next(lexer);
    if (clc_token_is(name, "*")) return CLC_FAIL("a field cannot be a pointer");
    CLC_TRY(check_free_name(name, "a field's name"));
    clc_field field = {.type = base, .offset = round_up(end_of_fields(type), base->alignment)};
    CLC_TRY(parse_dimensions(lexer, &field));
    CLC_TRY(clc_struct_add_field(type, name, &field));
  } while (clc_lex_accept(lexer, ","));
  if (clc_lex_accept(lexer, ";") || lexer->token.kind == CLC_TOKEN_END) return CLC_OK;
  return fail_expected("';'", lexer->token);
}

clc_status clc_struct_parse(const char *name, const char *fields, const clc_structs *known,
                            clc_type **out) {
  if (!clc_is_identifier(name))
    return CLC_FAIL("a struct's name must be an OpenCL C identifier, got '%.64s'", name);
  CLC_TRY(check_free_name(clc_name(name), "a struct's name"));
  if (clc_structs_find(known, clc_name(name)))
    return CLC_FAIL("two different structs are called %s", name);
  CLC_AUTO clc_type *type = NULL;
  CLC_TRY(clc_struct_create(clc_name(name), CLC_MAX_STRUCT_SIZE, 1, &type));

  clc_lexer lexer = clc_lex(fields, strlen(fields));
  while (lexer.token.kind != CLC_TOKEN_END) {
    const char *start = lexer.token.start;
    if (clc_lex_accept(&lexer, ";")) continue;
    clc_status status = parse_declaration(&lexer, known, type);
    if (!status) continue;
    clc_token declaration = {.start = start, .length = strcspn(start, ";\r\n")};
    clc_error_prefix("in \"%.*s\": ", CLC_TOKEN_TEXT(declaration));
    return status;
  }
  if (lexer.open_comment) return CLC_FAIL("a comment in struct %s is not closed", name);
  if (!type->field_count) return CLC_FAIL("struct %s needs at least one field", name);
  type->size = round_up(end_of_fields(type), type->alignment);
  return CLC_GIVE(out, type);
}
