/* A mixed function first does as the plain one does, with its operands rounded. Only if one has
 * lost something does it go on to the op's mixed code. That is an expression, or statements that
 * define `result`, over:
 *   a0, a1, a2   floats whose sum is the operand a, each about the rounding error of the one
 *                before; and the same for b and c
 *   rounded      the result for rounded operands
 *   plain        the same, or what the op's code for a rest makes of it. It stands if the mixed
 *                code gives NaN
 * It may call $N_plain, $N_sum, $N_lost, $N_division and $N_sine, which are written here. */
#include "array/codegen/mixed.h"

#include "array/graph/mixed.h"
#include "embedded.h"

typedef struct {
  clc_text *source;
  const clc_engine *engine;
  const clc_function *function;
  clc_dtype real;
  unsigned arity, parts[3];
  const char *code, *for_rest;
} writer;

bool clc_function_is_mixed(const clc_function *function) {
  bool has_integer = false, has_float = clc_dtype_is_float(function->type);
  for (unsigned i = 0; i < function->count; i++)
    *(clc_dtype_is_float(function->operands[i]) ? &has_float : &has_integer) = true;
  return has_integer && has_float && clc_op_needs_exact_operands(function->op);
}

/* `@` in the code stands for the name of operand `i`. */
static void write_for(const writer *w, unsigned i, const char *code) {
  size_t start = w->source->size;
  clc_expand(w->source, code, w->function->name, w->real, w->function->lanes);
  for (size_t at = start; at < w->source->size; at++)
    if (w->source->data[at] == '@') w->source->data[at] = (char)('a' + i);
}

static void write_code(const writer *w, const char *code) {
  write_for(w, 0, code);
}

static void write_plain(const writer *w, const char *suffix, clc_op op, clc_dtype type) {
  char name[40];
  snprintf(name, sizeof name, "%s_%s", w->function->name, suffix);
  clc_generate_function(w->source, w->engine,
                        &(clc_function){name,
                                        NULL,
                                        op,
                                        w->function->lanes,
                                        clc_ops[op].arity,
                                        type,
                                        {w->real, w->real, w->real}});
}

/* Knuth's exact sum of two floats keeps what each addition loses. With fewer parts, one will do.
 * Small integers go without, for speed: their sum with a Lua float then rounds twice. */
static void write_sum(const writer *w) {
  bool is_small = w->for_rest && w->parts[0] + w->parts[1] == 2;
  write_code(w, "INLINE $T $N_lost($T x, $T y) {\n");
  write_code(w, is_small ? "  return 0;\n}\n"
                         : "  const $T sum = x + y, from_y = sum - x;\n"
                           "  return (x - (sum - from_y)) + (y - from_y);\n}\n");
  write_code(w, "INLINE $T $N_sum($T a0, $T a1, $T a2, $T b0, $T b1, $T b2) {\n"
                "  const $T high = a0 + b0, low = a1 + b1;\n");
  bool has_rests = w->function->count > w->arity;
  if (!has_rests && w->arity == 2 && w->parts[0] + w->parts[1] == 3)
    write_code(w, "  const $T sum = high + ($N_lost(a0, b0) + low);\n");
  else
    write_code(w, "  const $T lost = $N_lost(high, low) + $N_lost(a0, b0) + $N_lost(a1, b1);\n"
                  "  const $T sum = (high + low) + (lost + (a2 + b2));\n");
  write_code(w, "  return sum == sum ? sum : high;\n}\n");
}

/* See division.cl, which is for scalars. */
static void write_division(const writer *w) {
  clc_expand(w->source, clc_embedded_division_cl, w->function->name, w->real, 1);
  write_code(w, "static $T $N_division(int wanted, $T a0, $T a1, $T a2, $T b0, $T b1, $T b2) {\n");
  clc_text_printf(w->source, "  enum { count = %u };\n  typedef %s lane;\n", w->function->lanes,
                  clc_dtypes[w->real].name);
  write_code(w, "  union { $T all; lane each[count]; } x = {a0}, y = {a1}, z = {a2}, u = {b0},"
                " v = {b1}, w = {b2}, out = {$N_sum(a0, a1, a2, b0, b1, b2)};\n"
                "#pragma unroll 1\n  for (int i = 0; i < count; i++)\n"
                "    out.each[i] = $N_divide(wanted, x.each[i], y.each[i], z.each[i], u.each[i],"
                " v.each[i], w.each[i], out.each[i]);\n  return out.all;\n}\n");
}

/* The sine of an integer's size and some quarter turns. Its product with the first 128 bits of
 * 1 / (2 pi) wraps around at each whole turn. */
static void write_sine(const writer *w) {
  write_plain(w, "sin", CLC_OP_sin, w->real);
  write_code(w, "static $T $N_sine(");
  clc_expand(w->source, "$T a, ulong quarters) {\n", "", w->function->operands[0],
             w->function->lanes);
  write_code(w, "  const ulong$W size = convert_ulong$W(abs(a)), quarter = (ulong$W)(1ul << 62);\n"
                "  ulong$W turns = size * 0x28BE60DB9391054Aul + quarters * quarter"
                " + mul_hi(size, (ulong$W)0x7F09D5F47D4D3770ul);\n"
                "  turns = turns + quarter > 2 * quarter ? 2 * quarter - turns : turns;\n"
                "  return $N_sin(convert_$T(as_long$W(turns)) * 0x1.921fb6p-62f);\n}\n");
}

static void write_rounded_operands(const writer *w) {
  write_code(w, "  const $T zero = convert_$T(($T)0), one = convert_$T(($T)1);\n"
                "  $S is_rounded = 0;\n");
  for (unsigned i = 0, rest = w->arity; i < w->arity; i++) {
    write_for(w, i, "  $T @0 = convert_$T(@), @1 = zero, @2 = zero;\n");
    if (w->parts[i] > 1)
      write_for(w, i,
                w->real == CLC_FLOAT ? "  is_rounded |= fabs(@0) >= ($T)0x1p24f;\n"
                                     : "  is_rounded |= fabs(@0) >= ($T)0x1p53f;\n");
    if (!clc_dtype_is_float(w->function->operands[i]) || rest == w->function->count) continue;
    write_for(w, i, "  const ulong$W @_rest = ");
    write_for(w, rest++, "@;\n");
    write_for(w, i,
              "  @1 = as_$T(convert_uint$W(@_rest)), @2 = as_$T(convert_uint$W(@_rest >> 32));\n");
    if (!w->for_rest) write_for(w, i, "  is_rounded |= @1 != zero;\n");
  }
}

/* The integer's digits are exact as floats, and then carry from one to the next. */
static void write_parts(const writer *w, unsigned i) {
  if (w->parts[i] == 3)
    write_for(
        w, i,
        "  const $T @_top = convert_$T(convert_int$W(@ >> 44)) * 0x1p44f;\n"
        "  const $T @_mid = convert_$T(convert_int$W(@ >> 22) & 0x3FFFFF) * 0x1p22f;\n"
        "  const $T @_end = convert_$T(convert_int$W(@) & 0x3FFFFF), @_high = @_top + @_mid;\n"
        "  const $T @_lost = (@_top - @_high) + @_mid, @_low = @_lost + @_end;\n"
        "  @2 = (@_lost - @_low) + @_end;\n");
  else if (w->real == CLC_FLOAT)
    write_for(w, i,
              "  const $T @_high = convert_$T(convert_int$W(@ >> 16)) * 0x1p16f;\n"
              "  const $T @_low = convert_$T(convert_int$W(@) & 0xFFFF);\n");
  else
    write_for(w, i,
              "  const $T @_high = convert_$T(@ >> 32) * ($T)0x1p32f;\n"
              "  const $T @_low = convert_$T(convert_uint$W(@));\n");
  write_for(w, i, "  @0 = @_high + @_low, @1 = (@_high - @0) + @_low;\n");
}

static void write_plain_result(const writer *w) {
  const clc_function *function = w->function;
  clc_expand(w->source, "  const $T rounded = $N_plain(", function->name, function->type,
             function->lanes);
  /* A remainder takes long, and 0 stands in where the result will be replaced. */
  write_code(w, strstr(w->code, "$N_division")
                    ? "is_rounded && b0 != zero && fabs(b0) < ($T)INFINITY ? a0 * zero : a0"
                    : "a0");
  for (unsigned i = 1; i < w->arity; i++)
    write_for(w, i, ", @0");
  write_code(w, "), plain = ");
  write_code(w, w->for_rest ? w->for_rest : "rounded");
  clc_text_printf(w->source, ";\n  if (!%s(is_rounded)) return plain;\n",
                  function->lanes > 1 ? "any" : "");
}

static void write_body(const writer *w) {
  const clc_function *function = w->function;
  const char *code = w->code;
  write_rounded_operands(w);
  write_plain_result(w);
  for (unsigned i = 0; i < w->arity; i++)
    if (w->parts[i] > 1) write_parts(w, i);

  bool compares = function->type == CLC_BOOL, is_expression = !strstr(code, "result =");
  write_code(w, compares ? "  return " : is_expression ? "  const $T result = " : "  ");
  write_code(w, code);
  /* No lane's result may depend on whether another one brought the code this far. */
  write_code(w, compares ? ";\n"
                         : ";\n  return is_rounded && (result < plain || result > plain) ? result "
                           ": plain;\n");
}

void clc_generate_mixed(clc_text *source, const clc_engine *engine, const clc_function *function) {
  writer w = {source, engine, function, CLC_FLOAT, clc_ops[function->op].arity, {0}};
  for (unsigned i = 0; i < w.arity; i++)
    if (function->operands[i] == CLC_DOUBLE || function->type == CLC_DOUBLE) w.real = CLC_DOUBLE;
  for (unsigned i = 0; i < w.arity; i++)
    w.parts[i] = clc_parts_of(function->operands[i], w.real);

  const char *code = w.code = clc_mixed_code(function->op);
  if (function->count > w.arity) w.for_rest = clc_mixed_code_for_rest(function->op);
  write_plain(&w, "plain", function->op, function->type);
  if (strstr(code, "$N_sum") || strstr(code, "$N_division")) write_sum(&w);
  if (strstr(code, "$N_division")) write_division(&w);
  if (strstr(code, "$N_sine")) write_sine(&w);
  clc_write_head(source, function, "");
  write_body(&w);
  clc_text_printf(source, "}\n");
}
