/* The code of one operation. */
#include "array/generate.h"
#include "array/snippet.h"

#include <stdio.h>
#include <string.h>

typedef struct {
  char text[12];
} word;

static word with_lanes(const char *name, unsigned lanes) {
  word out;
  snprintf(out.text, sizeof out.text, lanes > 1 ? "%s%u" : "%s", name, lanes);
  return out;
}

static word vector_of(clc_dtype type, unsigned lanes) {
  return with_lanes(clc_dtype_computed(type)->name, lanes);
}

/* Appends code with its placeholders (see ops.h) filled in. */
static void expand(clc_text *source, const char *code, clc_dtype type, unsigned lanes) {
  unsigned size = (unsigned)clc_dtype_computed(type)->size;
  for (const char *mark; (mark = strchr(code, '$')); code = mark + 2) {
    clc_text_add(source, code, (size_t)(mark - code));
    word filled = with_lanes("", mark[1] == 'B' ? 8 * size : lanes);
    if (mark[1] == 'T') filled = vector_of(type, lanes);
    if (mark[1] == 'U') filled = vector_of(clc_dtype_of('u', size), lanes);
    if (mark[1] == 'S') filled = with_lanes(clc_dtype_mask(type)->name, lanes);
    clc_text_printf(source, "%s", filled.text);
  }
  clc_text_printf(source, "%s", code);
}

static void write_head(clc_text *source, const clc_function *function, const char *suffix) {
  clc_text_printf(source, "static %s %s%s(", vector_of(function->type, function->lanes).text,
                  function->name, suffix);
  for (unsigned i = 0; i < function->count; i++)
    clc_text_printf(source, "%s%s %c", i ? ", " : "",
                    vector_of(function->operands[i], function->lanes).text, 'a' + i);
  clc_text_printf(source, ") {\n");
}

static void write_call(clc_text *source, const clc_function *function, const char *suffix,
                       const char *lane) {
  clc_text_printf(source, "%s%s(", function->name, suffix);
  for (unsigned i = 0; i < function->count; i++)
    clc_text_printf(source, "%s%c%s", i ? ", " : "", 'a' + i, lane);
  clc_text_printf(source, ")");
}

/* A script's code is for scalars, so it is called for each lane. */
static void write_lanes(clc_text *source, const clc_function *function) {
  clc_text_printf(source, "  return (%s)(", vector_of(function->type, function->lanes).text);
  for (unsigned lane = 0; lane < function->lanes; lane++) {
    char selector[12] = "";
    if (function->lanes > 1) snprintf(selector, sizeof selector, ".s%x", lane);
    if (lane) clc_text_printf(source, ", ");
    write_call(source, function, "_lane", selector);
  }
  clc_text_printf(source, ");\n");
}

static void write_body(clc_text *source, const clc_function *function) {
  clc_dtype operand = function->operands[function->count - 1];
  bool casts = function->op == CLC_OP_CAST;
  const char *code =
      casts ? clc_cast_code(operand, function->type) : clc_op_code(function->op, operand);
  /* Conversions hide these from Oclgrind's optimiser, as it runs vectors of bits wrongly. */
  expand(source, "  const $T zero = convert_$T(($T)0), one = convert_$T(($T)1);\n  ", operand,
         function->lanes);

  /* A true comparison is 1 in a scalar, and all ones in a vector. */
  bool compares = clc_ops[function->op].rule == CLC_RULE_COMPARE;
  bool is_expression = !strstr(code, "return");
  if (is_expression)
    expand(source, compares ? "return convert_$T(" : "return (", CLC_BOOL, function->lanes);
  expand(source, code, casts ? function->type : operand, function->lanes);
  if (is_expression) expand(source, compares ? ") & ($T)1;" : ");", CLC_BOOL, function->lanes);
  clc_text_printf(source, "\n");
}

void clc_generate_function(clc_text *source, const clc_function *function) {
  bool is_code = function->op == CLC_OP_CODE, is_half = function->type == CLC_HALF;
  if (is_code)
    clc_text_printf(source, "static %s %s_lane%s", clc_dtype_computed(function->type)->name,
                    function->name, function->snippet->tail.data);
  write_head(source, function, is_half ? "_in_float" : "");
  (is_code ? write_lanes : write_body)(source, function);
  clc_text_printf(source, "}\n");
  if (!is_half) return;

  /* Few devices compute in half, but all can round to it. */
  write_head(source, function, "");
  expand(source, "  ushort$W bits;\n  vstore_half$W(", CLC_HALF, function->lanes);
  write_call(source, function, "_in_float", "");
  expand(source, ", 0, (half *)&bits);\n  return vload_half$W(0, (half *)&bits);\n}\n", CLC_HALF,
         function->lanes);
}
