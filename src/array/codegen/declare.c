#include "array/codegen/declare.h"

#include "array/graph/plain_code.h"
#include "core/program/struct.h"

#include <ctype.h>

typedef enum { FLOATS = 1, SIGNED = 2, UNSIGNED = 4, INTEGERS = 6, ALL = 7, ONCE = 0 } kinds;

/* In a form, @ is the name, # the number of lanes, T a type with those lanes and E without, and U
 * and I the unsigned type and the int with those lanes. */
static const struct {
  const char *names, *form;
  kinds types;
  bool vectors_only;
} families[] = {
    {"ldexp pown rootn", "T @(T, I)", FLOATS, false},
    {"min max", "T @(T, T)", ALL, false},
    {"clamp", "T @(T, T, T)", ALL, false},
    {"select", "T @(T, T, I); T @(T, T, long#)", FLOATS, false},
    {"abs", "U @(T)", INTEGERS, false},
    {"clz popcount", "T @(T)", INTEGERS, false},
    {"mul_hi", "T @(T, T)", INTEGERS, false},
    {"any", "int @(T)", SIGNED, false},
    {"upsample", "ulong @(uint, uint); ulong2 @(uint2, uint2)", ONCE, false},
    {"vload",
     "T @#(size_t, global const E *); T @#(size_t, local const E *); T @#(size_t, private const E "
     "*)",
     ALL, true},
    {"vstore", "void @#(T, size_t, global E *); void @#(T, size_t, private E *)", ALL, true},
    {"vstore_half", "void @#(T, size_t, global half *); void @#(T, size_t, private half *)", FLOATS,
     false},
    {"get_group_id get_num_groups get_local_id get_local_size get_global_id", "size_t @(uint)",
     ONCE, false},
    {"barrier", "void __attribute__((convergent)) @(cl_mem_fence_flags)", ONCE, false},
    {"atomic_inc", "uint @(volatile global uint *); uint @(volatile local uint *)", ONCE, false},
    {"atomic_add atomic_or atomic_xchg",
     "uint @(volatile global uint *, uint); uint @(volatile local uint *, uint)", ONCE, false},
};

static const char *const lane_counts[] = {"", "2", "4", "8", "16"};

static void write_form(clc_text *out, const char *form, const char *name, clc_dtype type,
                       const char *lanes) {
  const char *element = clc_dtypes[type].name;
  clc_text_printf(out, "CLC_BUILT_IN ");
  for (const char *at = form; *at; at++) {
    size_t plain = strcspn(at, "@#TEUI;");
    clc_text_add(out, at, plain);
    at += plain;
    if (!*at) break;
    const char *word = *at == '@'   ? name
                       : *at == ';' ? "; CLC_BUILT_IN"
                       : *at == '#' ? ""
                       : *at == 'I' ? "int"
                                    : element;
    clc_text_printf(out, "%s%s%s", *at == 'U' && *word != 'u' ? "u" : "", word,
                    strchr("#TUI", *at) ? lanes : "");
  }
  clc_text_printf(out, ";\n");
}

static void write_family(clc_text *out, const char *form, const char *name, kinds types,
                         bool vectors_only, bool has_double) {
  if (types == ONCE) write_form(out, form, name, CLC_INT, "");
  for (clc_dtype type = 0; type < CLC_SCALAR_COUNT; type++) {
    char kind = clc_dtypes[type].kind;
    if (type == CLC_HALF || (type == CLC_DOUBLE && !has_double) ||
        !(types & (kind == 'f'   ? FLOATS
                   : kind == 'i' ? SIGNED
                                 : UNSIGNED)))
      continue;
    for (size_t i = vectors_only; i < CLC_LENGTH(lane_counts); i++)
      write_form(out, form, name, type, lane_counts[i]);
  }
}

/* `name` is "convert_float", or with "_sat". */
static void declare_conversion(clc_text *out, const char *name, bool has_double) {
  const char *to = name + strlen("convert_");
  size_t length = strcspn(to, "_");
  const clc_type *type = clc_type_named(to, length);
  char form[64];
  if (!type || (type->scalar == CLC_DOUBLE && !has_double)) return;
  snprintf(form, sizeof form, "%s# convert_%s#%.8s(T)", type->name, type->name, to + length);
  write_family(out, form, name, ALL, false, has_double);
}

static void declare(clc_text *out, const char *name, bool has_double) {
  static const char *const float_forms[] = {"T @(T)", "T @(T, T)", "T @(T, T, T)"};
  if (!strncmp(name, "convert_", strlen("convert_"))) declare_conversion(out, name, has_double);
  for (size_t i = 0; i < CLC_LENGTH(float_forms); i++)
    if (clc_token_among(clc_name(name), clc_float_functions[i]))
      write_family(out, float_forms[i], name, FLOATS, false, has_double);
  for (size_t i = 0; i < CLC_LENGTH(families); i++)
    if (clc_token_among(clc_name(name), families[i].names))
      write_family(out, families[i].form, name, families[i].types, families[i].vectors_only,
                   has_double);
  if (!strcmp(name, "vload_half"))
    write_family(out, "T @#(size_t, global const half *); T @#(size_t, private const half *)", name,
                 FLOATS, false, false);
}

/* Copies a name, without the lanes of a conversion, a load or a store. */
static void copy_stem(clc_token word, char *out) {
  bool has_lanes = *word.start == 'v' || !strncmp(word.start, "convert_", strlen("convert_"));
  for (size_t i = 0; i < word.length; i++)
    if (!has_lanes || !isdigit((unsigned char)word.start[i])) *out++ = word.start[i];
  *out = '\0';
}

void clc_declare_built_ins(clc_text *out, const char *source, bool has_double) {
  CLC_TEXT(seen);
  clc_text_put(&seen, "");
  clc_text_printf(out, "#define CLC_BUILT_IN __attribute__((overloadable))\n");
  for (const char *at = source; *at && !seen.failed;) {
    clc_token word = {CLC_TOKEN_WORD, at, 0};
    while (isalnum((unsigned char)at[word.length]) || at[word.length] == '_')
      word.length++;
    const char *comment_end = at[0] == '/' && at[1] == '*' ? strstr(at, "*/") : NULL;
    at = comment_end ? comment_end : at + (word.length ? word.length : 1);
    char name[32];
    if (word.length < 3 || word.length >= sizeof name || !islower((unsigned char)*word.start))
      continue;
    copy_stem(word, name);
    if (clc_token_among(clc_name(name), seen.data)) continue;
    clc_text_printf(&seen, "%s ", name);
    declare(out, name, has_double);
  }
  out->failed |= seen.failed;
}
