/* Struct types: making them, reading them from a declaration, and writing them as OpenCL C.
 * Any thread may call these, on structs that no other thread can see. */
#pragma once

#include "core/program/lexer.h"
#include "core/runtime/type.h"

enum { CLC_MAX_FIELDS = 1024, CLC_MAX_STRUCTS = 1024, CLC_MAX_NAME = 255 };
#define CLC_MAX_STRUCT_SIZE ((size_t)1 << 30)

/* Structs, each after those that it contains. It retains them. Start from {0}. */
typedef struct {
  const clc_type **items;
  size_t count;
} clc_structs;

/* Adds private copies of a struct and of those in it, so that the list may go to another thread.
 * Two different structs of one name are an error. */
clc_status clc_structs_import(clc_structs *structs, const clc_type *type);

/* Adds the struct itself and those in it, each once. Does nothing for other types or NULL. */
clc_status clc_structs_add(clc_structs *structs, const clc_type *type);

/* The place of this very struct, or `count`. */
size_t clc_structs_index(const clc_structs *structs, const clc_type *type);

/* The struct with this name, borrowed, or NULL. */
const clc_type *clc_structs_find(const clc_structs *structs, clc_token name);

/* Appends their typedefs, guarded so that they may be declared again. */
void clc_structs_declare(const clc_structs *structs, clc_text *out);

void clc_structs_free(clc_structs *structs);

/* A struct with no fields yet. */
clc_status clc_struct_create(clc_token name, size_t size, size_t alignment, clc_type **out);

/* Adds `field`, called `name`, at its own offset, which must lie after the last field and inside
 * the struct. */
clc_status clc_struct_add_field(clc_type *type, clc_token name, const clc_field *field);

/* The struct with the fields "float3 pos; float mass;", which may use the `known` structs. */
clc_status clc_struct_parse(const char *name, const char *fields, const clc_structs *known,
                            clc_type **out);

/* Reads a type such as "unsigned int", "float4" or "struct Body". Gives NULL, and stays on the
 * name, if it is not known. */
const clc_type *clc_type_parse(clc_lexer *lexer, const clc_structs *known);

/* Appends "float m[4][4]". */
void clc_field_declare(const clc_field *field, clc_text *out);

static inline clc_token clc_name(const char *text) {
  return (clc_token){CLC_TOKEN_WORD, text, strlen(text)};
}
