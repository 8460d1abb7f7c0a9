#include "array/graph/plain_code.h"

#include "core/program/struct.h"

#include <ctype.h>

enum { UNKNOWN = CLC_NO_DTYPE, DEEPEST = 40 };

const char *const clc_float_functions[3] = {
    "acos acosh acospi asin asinh asinpi atan atanh atanpi cbrt ceil cos cosh cospi degrees erf "
    "erfc exp exp10 exp2 expm1 fabs floor lgamma log log10 log1p log2 logb radians rint round "
    "rsqrt sign sin sinh sinpi sqrt tan tanh tanpi tgamma trunc",
    ("atan2 atan2pi copysign fdim fmax fmin fmod hypot maxmag minmag nextafter pow powr remainder "
     "step"),
    "fma mad mix smoothstep"};

typedef struct {
  const char *at;
  const char *const *names;
  const clc_dtype *types;
  unsigned count, depth;
  bool has_double;
} parser;

/* Each function of the parser gives the type of what it has read, or UNKNOWN. */

static bool take(parser *p, const char *mark) {
  p->at += strspn(p->at, " \t\n");
  size_t length = strlen(mark);
  if (strncmp(p->at, mark, length) != 0) return false;
  /* Not the start of a longer operator, or of a comment. */
  if (!strchr("(),?:", *mark) && p->at[length] && strchr("+-*/&|<>=", p->at[length]) &&
      !(p->at[length] == '-' && *mark != '-'))
    return false;
  p->at += length;
  return true;
}

static clc_token take_word(parser *p) {
  p->at += strspn(p->at, " \t\n");
  clc_token word = {CLC_TOKEN_WORD, p->at, 0};
  while (isalnum((unsigned char)p->at[word.length]) || p->at[word.length] == '_')
    word.length++;
  p->at += word.length;
  return word;
}

/* C's usual arithmetic conversions, which the order of the scalars follows. */
static clc_dtype common(clc_dtype a, clc_dtype b) {
  if (a == UNKNOWN || b == UNKNOWN) return UNKNOWN;
  clc_dtype wider = a > b ? a : b;
  return wider < CLC_INT ? CLC_INT : wider;
}

static clc_dtype read_number(parser *p) {
  static const char digits[] = "0123456789";
  const char *start = p->at, *at = start + strspn(start, digits);
  bool real = *at == '.';
  if (real) at += 1 + strspn(at + 1, digits);
  if (at == start + real) return UNKNOWN;
  if (*at == 'e') {
    at += 1 + (at[1] == '-' || at[1] == '+');
    if (!isdigit((unsigned char)*at)) return UNKNOWN;
    at += strspn(at, digits);
    real = true;
  }
  bool narrow = real && *at == 'f';
  p->at = at + narrow;
  if (isalnum((unsigned char)*p->at) || *p->at == '_' || *p->at == '.') return UNKNOWN;
  if (real) return narrow || !p->has_double ? CLC_FLOAT : CLC_DOUBLE;
  return at - start < 10 && (*start != '0' || at == start + 1) ? CLC_INT : UNKNOWN;
}

static clc_dtype read_expression(parser *p);

static clc_dtype read_call(parser *p, clc_token name) {
  clc_dtype type = read_expression(p);
  unsigned count = 1;
  for (; type != UNKNOWN && count < 3 && take(p, ","); count++)
    if (read_expression(p) != type) return UNKNOWN;
  if (type == UNKNOWN || !take(p, ")")) return UNKNOWN;
  if (count == 2 && clc_token_among(name, "min max")) return type;
  if (count == 3 && clc_token_is(name, "clamp")) return type;
  return clc_dtype_is_float(type) && clc_token_among(name, clc_float_functions[count - 1])
             ? type
             : UNKNOWN;
}

static clc_dtype read_operand(parser *p);

static clc_dtype read_parenthesis(parser *p) {
  parser before = *p;
  clc_token word = take_word(p);
  const clc_type *cast = clc_type_named(word.start, word.length);
  if (cast && cast->width == 1 && take(p, ")")) {
    bool lacking = cast->scalar == CLC_HALF || (cast->scalar == CLC_DOUBLE && !p->has_double);
    return lacking || read_operand(p) == UNKNOWN ? UNKNOWN : (clc_dtype)cast->scalar;
  }
  *p = before;
  clc_dtype type = read_expression(p);
  return take(p, ")") ? type : UNKNOWN;
}

static clc_dtype read_simple_operand(parser *p) {
  if (take(p, "-")) return common(read_operand(p), CLC_INT);
  if (take(p, "(")) return read_parenthesis(p);
  if (isdigit((unsigned char)*p->at) || *p->at == '.') return read_number(p);
  clc_token word = take_word(p);
  for (unsigned i = 0; i < p->count; i++)
    if (clc_token_is(word, p->names[i])) return (clc_dtype)clc_dtypes[p->types[i]].computed;
  return take(p, "(") ? read_call(p, word) : UNKNOWN;
}

static clc_dtype read_operand(parser *p) {
  if (++p->depth > DEEPEST) return UNKNOWN;
  clc_dtype type = read_simple_operand(p);
  p->depth--;
  return type;
}

/* From the loosest binding to the tightest. `%` and the operators on bits take only integers. */
static const struct {
  const char *marks[4];
  enum { ARITHMETIC, TRUTH, BITS, SHIFT } kind;
} levels[] = {{{"||"}, TRUTH},
              {{"&&"}, TRUTH},
              {{"|"}, BITS},
              {{"^"}, BITS},
              {{"&"}, BITS},
              {{"==", "!="}, TRUTH},
              {{"<=", ">=", "<", ">"}, TRUTH},
              {{"<<", ">>"}, SHIFT},
              {{"+", "-"}, ARITHMETIC},
              {{"*", "/", "%"}, ARITHMETIC}};

static const char *take_operator(parser *p, unsigned level) {
  for (unsigned i = 0; i < 4 && levels[level].marks[i]; i++)
    if (take(p, levels[level].marks[i])) return levels[level].marks[i];
  return NULL;
}

static clc_dtype read_level(parser *p, unsigned level) {
  if (level == CLC_LENGTH(levels)) return read_operand(p);
  clc_dtype type = read_level(p, level + 1);
  for (const char *mark; type != UNKNOWN && (mark = take_operator(p, level));) {
    clc_dtype both = common(type, read_level(p, level + 1));
    if (both == UNKNOWN ||
        (clc_dtype_is_float(both) && (levels[level].kind >= BITS || *mark == '%')))
      return UNKNOWN;
    type = levels[level].kind == TRUTH   ? CLC_INT
           : levels[level].kind == SHIFT ? common(type, CLC_INT)
                                         : both;
  }
  return type;
}

static clc_dtype read_expression(parser *p) {
  clc_dtype type = read_level(p, 0);
  if (type == UNKNOWN || !take(p, "?")) return type;
  if (clc_dtype_is_float(type) || ++p->depth > DEEPEST) return UNKNOWN;
  type = read_expression(p);
  type = type != UNKNOWN && take(p, ":") ? common(type, read_expression(p)) : UNKNOWN;
  p->depth--;
  return type;
}

/* Whether no compiler can have a keyword, a type or a macro of that name. */
static bool is_free(const char *name) {
  static const char reserved[] =
      "asm auto bool break case complex const constant continue default do else enum extern false "
      "for generic global goto if imaginary inline kernel linux local pipe printf private quad "
      "register "
      "restrict return signed sizeof static struct switch true typedef typeof uniform union unix "
      "unsigned void volatile while";
  size_t length = strlen(name);
  return (length == 1 || islower((unsigned char)*name)) && !strchr(name, '_') &&
         !clc_type_named(name, length) && !clc_token_among(clc_name(name), reserved);
}

clc_dtype clc_plain_code_type(const char *code, const char *const *names, const clc_dtype *types,
                              unsigned count, bool has_double) {
  for (unsigned i = 0; i < count; i++)
    if (!is_free(names[i])) return UNKNOWN;
  parser p = {code, names, types, count, 0, has_double};
  clc_dtype type = read_expression(&p);
  return p.at[strspn(p.at, " \t\n")] ? UNKNOWN : type;
}

static bool is_integer_literal(clc_token number) {
  bool is_hex = number.length > 1 && tolower((unsigned char)number.start[1]) == 'x';
  for (size_t i = 0; i < number.length; i++)
    if (tolower((unsigned char)number.start[i]) == (is_hex ? 'p' : 'e')) return false;
  return true;
}

bool clc_code_may_be_float(const char *code, const char *const *names, unsigned count) {
  static const char of_integers[] =
      "char uchar short ushort int uint long ulong unsigned bool true false abs abs_diff add_sat "
      "bitselect clamp clz hadd mad24 max min mul24 mul_hi popcount rhadd rotate select sub_sat";
  for (clc_lexer lexer = clc_lex(code, strlen(code)); lexer.token.kind; clc_lex_next(&lexer)) {
    clc_token token = lexer.token;
    bool is_integer = token.kind == CLC_TOKEN_NUMBER ? is_integer_literal(token)
                      : token.kind == CLC_TOKEN_WORD ? clc_token_among(token, of_integers)
                                                     : !clc_token_is(token, ".");
    for (unsigned i = 0; i < count; i++)
      is_integer |= clc_token_is(token, names[i]);
    if (!is_integer) return true;
  }
  return false;
}

bool clc_code_ignores_signs(const char *code) {
  for (clc_lexer lexer = clc_lex(code, strlen(code)); lexer.token.kind;) {
    clc_token token = clc_lex_next(&lexer);
    bool is_call = token.kind == CLC_TOKEN_WORD && clc_token_is(lexer.token, "(");
    if (clc_token_among(token, "< >") && clc_token_same(token, lexer.token))
      clc_lex_next(&lexer);
    else if (clc_token_among(token, "< > / % . float double") ||
             (is_call && !clc_token_among(token, "bitselect clz popcount rotate select")))
      return false;
  }
  return true;
}
