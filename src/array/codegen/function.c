#include "array/codegen/function.h"

#include "array/codegen/mixed.h"
#include "array/graph/snippet.h"
#include "core/program/struct.h"
#include "embedded.h"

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

void clc_expand(clc_text *source, const char *code, const char *name, clc_dtype type,
                unsigned lanes) {
  unsigned size = (unsigned)clc_dtype_computed(type)->size;
  for (const char *mark; (mark = strchr(code, '$')); code = mark + 2) {
    clc_text_add(source, code, (size_t)(mark - code));
    word filled = with_lanes("", mark[1] == 'B' ? 8 * size : lanes);
    if (mark[1] == '0') filled = with_lanes(lanes > 1 ? ".s0" : "", 1);
    if (mark[1] == 'T') filled = vector_of(type, lanes);
    if (mark[1] == 'U') filled = vector_of(clc_dtype_of('u', size), lanes);
    if (mark[1] == 'S') filled = with_lanes(clc_dtype_mask(type)->name, lanes);
    const char *text = mark[1] == 'E' ? clc_dtypes[type].name : filled.text;
    clc_text_put(source, mark[1] == 'N' ? name : text);
  }
  clc_text_put(source, code);
}

static void expand(clc_text *source, const char *code, clc_dtype type, unsigned lanes) {
  clc_expand(source, code, "", type, lanes);
}

void clc_write_head(clc_text *source, const clc_function *function, const char *suffix) {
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

/* Calls the function for scalars once for each lane. Spelt out, that can still become vector code;
 * as a loop, a large function is built only once. */
static void write_lanes(clc_text *source, const clc_function *function) {
  word result = vector_of(function->type, function->lanes);
  if (function->op == CLC_OP_CODE) {
    clc_text_printf(source, "  return (%s)(", result.text);
    for (unsigned lane = 0; lane < function->lanes; lane++) {
      char selector[12] = "";
      if (function->lanes > 1) snprintf(selector, sizeof selector, ".s%x", lane);
      if (lane) clc_text_printf(source, ", ");
      write_call(source, function, "_lane", selector);
    }
    clc_text_printf(source, ");\n");
    return;
  }
  clc_text_printf(source, "  union { %s all; %s each[%u]; } out", result.text,
                  vector_of(function->type, 1).text, function->lanes);
  for (unsigned i = 0; i < function->count; i++)
    clc_text_printf(source, ", %c_ = {%c}", 'a' + i, 'a' + i);
  clc_text_printf(source, ";\n#pragma unroll 1\n  for (int i = 0; i < %u; i++) out.each[i] = ",
                  function->lanes);
  write_call(source, function, "_lane", "_.each[i]");
  clc_text_printf(source, ";\n  return out.all;\n");
}

/* The next narrow float is one up or down in its bits, which the code for float cannot find. */
static const char next_narrow[] =
    "ushort$W bits, least = 1;"
    "$E_ENCODE($W, a, bits);"
    "bits += convert_ushort$W((b > a) == (a > zero) ? ($S)1 : ($S)-1);"
    "$T next = a == zero ? copysign($E_DECODE($W, least), b) : $E_DECODE($W, bits);"
    "return a != a || b != b ? a + b : a == b ? a : next;";

/* Code for scalars that uses the driver's tgamma only from 1 to 2. */
static const char stepwise_gamma[] = "if (a != a || a > 200) return a * INFINITY;"
                                     "if (a == zero) return one / a;"
                                     "if (a < zero && a == rint(a)) return NAN;"
                                     "if (a < -200) return copysign(zero, sinpi(a));"
                                     "const int steps = (int)floor(a) - 1;"
                                     "$T gamma = tgamma(a - steps);"
                                     "for (int i = steps; i > 0; i--) gamma *= a - i;"
                                     "for (int i = -steps - 1; i >= 0; i--) gamma /= a + i;"
                                     "return gamma;";

/* A CPU divides integers one at a time, and floats by the vector. Adding `rounder` rounds a float
 * to a whole number, which is then in its low bits. The halves make that the floor, with no ties.
 */
static const char division_in_floats[] =
    "const $T x = convert_$T(a), given = convert_$T(b), y = given == 0 ? ($T)1 : given;"
    "const $T rounder = 3l << ($B == 32 ? 22 : 51), nudge = y < 0 ? ($T)-0.5f : ($T)0.5f;"
    "const $T quotient = (x + nudge) / y - 0.5f + rounder - rounder;"
    "const $T floor_divide = given == 0 ? ($T)0 : quotient, remainder = x - quotient * y;"
    "const $S bits = as_$S($N + rounder);";

/* A double as a float whose last bit is set if digits were lost. The nearest float might be a tie
 * between two narrow floats where the double was none, and would then round the wrong way. */
static const char round_to_odd[] =
    "const $T nearest = convert_$T(a);"
    "const double$W back = convert_double$W(nearest);"
    "const $S is_above = convert_$S(fabs(back) > fabs(a)) & 1;"
    "return as_$T((as_$S(nearest) - is_above) | (convert_$S(back != a) & 1));";

/* In it, $T and the other placeholders are about `to`. */
static const char *cast_code(clc_dtype from, clc_dtype to) {
  if (to == CLC_BOOL) return "convert_$T(a != zero) & ($T)1";
  if (from == CLC_DOUBLE && clc_dtypes[to].narrow_code) return round_to_odd;
  if (!clc_dtype_is_float(from) || clc_dtype_is_float(to)) return "convert_$T(a)";
  /* A float that does not fit wraps as it does on a CPU, up to where that is undefined. */
  if (to == CLC_ULONG)
    return "convert_$T(convert_long$W_sat(fmin(a, zero))) + convert_$T_sat(fmax(a, zero))";
  if (to == CLC_LONG || to == CLC_UINT) return "convert_$T(convert_long$W_sat(a))";
  return "convert_$T(convert_int$W_sat(a))";
}

/* How an operation is computed where the driver's vector functions cannot be trusted. */
typedef enum { AS_WRITTEN, FROM_MATH_CL, WITH_OWN_FMOD, IN_FLOATS, LANE_BY_LANE } method;

#define IN_MORE_MATH_CL                                                                            \
  "acos acosh asin asinh atan atan2 atanh cbrt cosh erf erfc fmod hypot lgamma log10 pow sinh "    \
  "tgamma"
const char clc_math_functions[] = "cos exp exp2 expm1 log log1p log2 sin tan tanh " IN_MORE_MATH_CL;

static bool replaces_gamma(const clc_engine *engine, const clc_function *function) {
  return function->op == CLC_OP_tgamma && engine->context->quirks.coarse_gamma;
}

static method method_of(const clc_engine *engine, const clc_function *function) {
  if (replaces_gamma(engine, function) && function->lanes > 1) return LANE_BY_LANE;
  bool divides = function->op == CLC_OP_remainder || function->op == CLC_OP_floor_divide;
  if (divides && engine->context->on_cpu && engine->has_double && function->lanes > 1 &&
      !clc_dtype_is_float(function->type) && clc_dtypes[function->type].size <= 4)
    return IN_FLOATS;
  if (function->op >= CLC_OP_COUNT || !engine->context->quirks.math_mixes_lanes ||
      !clc_dtype_is_float(function->operands[function->count - 1]))
    return AS_WRITTEN;
  clc_token name = clc_name(clc_ops[function->op].name);
  if (clc_token_among(name, clc_math_functions) &&
      (engine->has_double || !clc_token_among(name, "cos log10 pow sin tan")))
    return FROM_MATH_CL;
  if (divides) return WITH_OWN_FMOD;
  return clc_op_is_involved(function->op) && function->lanes > 1 ? LANE_BY_LANE : AS_WRITTEN;
}

unsigned clc_op_cost(const clc_engine *engine, clc_op op, clc_dtype type) {
  if (op == CLC_OP_divide || op == CLC_OP_sqrt || op == CLC_OP_reciprocal ||
      op == CLC_OP_product_power)
    return 8;
  if (!clc_op_is_involved(op)) return 1;
  clc_function function = {.op = op, .lanes = 2, .count = 1, .type = type, .operands = {type}};
  method how = method_of(engine, &function);
  bool scalar =
      clc_dtype_is_float(type) ? how == LANE_BY_LANE : engine->cpu_shaped && how != IN_FLOATS;
  return scalar ? 300 : op == CLC_OP_pow ? 80 : 24;
}

static bool calls_more_math(const char *code) {
  while ((code = strstr(code, "clc_"))) {
    code += strlen("clc_");
    clc_token name = clc_name(code);
    name.length = strcspn(code, "_");
    if (clc_token_among(name, IN_MORE_MATH_CL)) return true;
  }
  return false;
}

void clc_generate_math(clc_text *source, const clc_engine *engine, unsigned lanes,
                       const char *functions) {
  if (!strstr(functions, "/* math.cl */")) return;
  clc_text_printf(source,
                  "#define WIDTH %u\n#define HAS_DOUBLE %d\n#define ANY(x) %s(x)\n"
                  "#define WIDE(name) JOIN(name, %s)\n",
                  lanes, engine->has_double, lanes > 1 ? "any" : "", with_lanes("", lanes).text);
  for (int wide = engine->has_double; wide >= 0; wide--) {
    clc_text_printf(source, "#define REAL %s\n#define IS_DOUBLE %d\n", wide ? "double" : "float",
                    wide);
    clc_text_put(source, clc_embedded_math_cl);
    if (calls_more_math(functions)) clc_text_put(source, clc_embedded_more_math_cl);
    clc_text_put(source, "#undef REAL\n#undef IS_DOUBLE\n");
  }
  clc_text_printf(source, "#undef R\n#undef K\n#undef Bits\n#undef BIAS\n#undef WIDTH\n#undef ANY\n"
                          "#undef WIDE\n#undef PICK\n#undef MATH\n#undef OVER\n#undef FRACTION\n");
}

static void write_body(clc_text *source, const clc_engine *engine, const clc_function *function) {
  clc_dtype operand = function->operands[function->count - 1];
  bool casts = function->op == CLC_OP_CAST;
  const char *code =
      casts ? cast_code(operand, function->type) : clc_op_code(function->op, operand);
  if (replaces_gamma(engine, function)) code = stepwise_gamma;
  if (function->op == CLC_OP_nextafter && clc_dtypes[operand].narrow_code) code = next_narrow;
  method how = method_of(engine, function);
  if (how == IN_FLOATS) {
    clc_expand(source, division_in_floats, clc_ops[function->op].name,
               clc_dtypes[operand].size < 4 ? CLC_FLOAT : CLC_DOUBLE, function->lanes);
    code = "convert_$T(bits)";
  }
  char fmod_name[40] = "fmod";
  if (how == WITH_OWN_FMOD)
    snprintf(fmod_name, sizeof fmod_name, "clc_fmod_%s /* math.cl */",
             clc_dtype_computed(operand)->name);
  /* Conversions hide these from Oclgrind's optimiser, as it runs vectors of bits wrongly. */
  expand(source, "  const $T zero = convert_$T(($T)0), one = convert_$T(($T)1);\n  ", operand,
         function->lanes);

  /* A true comparison is 1 in a scalar, and all ones in a vector. */
  bool compares = clc_op_row(function->op)->type_rule == CLC_RULE_COMPARE;
  bool is_expression = !strstr(code, "return");
  if (is_expression)
    expand(source, compares ? "return convert_$T(" : "return (", CLC_BOOL, function->lanes);
  clc_expand(source, code, fmod_name, casts ? function->type : operand, function->lanes);
  if (is_expression) expand(source, compares ? ") & ($T)1;" : ");", CLC_BOOL, function->lanes);
  clc_text_printf(source, "\n");
}

void clc_generate_function(clc_text *source, const clc_engine *engine,
                           const clc_function *function) {
  if (clc_function_is_mixed(function)) {
    clc_generate_mixed(source, engine, function);
    return;
  }
  bool is_code = function->op == CLC_OP_CODE, is_narrow = clc_dtypes[function->type].narrow_code;
  method how = method_of(engine, function);
  if (is_code) clc_snippet_write(function->snippet, function->name, "_lane", source);
  if (is_code && function->snippet->is_call) return;
  if (how == LANE_BY_LANE) {
    clc_function scalar = *function;
    scalar.lanes = 1;
    clc_write_head(source, &scalar, "_lane");
    write_body(source, engine, &scalar);
    clc_text_printf(source, "}\n");
  }
  clc_write_head(source, function, is_narrow ? "_in_float" : "");
  if (how == FROM_MATH_CL)
    clc_text_printf(source, "  return clc_%s_%s(%s); /* math.cl */\n", clc_ops[function->op].name,
                    clc_dtype_computed(function->type)->name, function->count > 1 ? "a, b" : "a");
  else if (is_code || how == LANE_BY_LANE)
    write_lanes(source, function);
  else
    write_body(source, engine, function);
  clc_text_printf(source, "}\n");
  if (!is_narrow) return;

  clc_write_head(source, function, "");
  expand(source, "  ushort$W bits;\n  $E_ENCODE($W, ", function->type, function->lanes);
  write_call(source, function, "_in_float", "");
  expand(source, ", bits);\n  return $E_DECODE($W, bits);\n}\n", function->type, function->lanes);
}
