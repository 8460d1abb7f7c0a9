#include "core/program/options.h"

#include "core/base/encoding.h"
#include "core/base/lexer.h"

#include <string.h>

void clc_options_ask_for_no_info(char *options) {
  for (char *at; (at = strstr(options, CLC_ARG_INFO));)
    memset(at, ' ', strlen(CLC_ARG_INFO));
}

clc_status clc_options_check_encoding(const clc_context *context, const char *options) {
  if (!context->quirks.needs_utf8 || clc_is_utf8(options)) return CLC_OK;
  return CLC_FAIL("this driver takes only UTF-8 in options and in the paths of includes");
}

/* PoCL crashes on a last -D or -I, and Oclgrind on an open quote or a stray word. */
static clc_status check_options(const char *options) {
  static const char blanks[] = " \t\r\n";
  static const char with_value[] = "-D -I -U -x -s -include -imacros -iquote -isystem -mllvm "
                                   "-Xclang -cl-nv-maxrregcount -cl-nv-opt-level";
  clc_token previous = clc_name("");
  for (const char *at = options; *(at += strspn(at, blanks));) {
    clc_token word = {.start = at};
    bool quoted = false;
    for (; *at && (quoted || !strchr(blanks, *at)); at++)
      quoted ^= *at == '"' && (at == options || at[-1] != '\\');
    word.length = (size_t)(at - word.start);
    if (quoted) return CLC_FAIL("a quote is not closed in the options '%.200s'", options);
    if (*word.start != '-' && !clc_token_among(previous, with_value))
      return CLC_FAIL("'%.*s' in the options is no option: those begin with '-'",
                      CLC_TOKEN_TEXT(word));
    previous = word;
  }
  if (clc_token_among(previous, with_value))
    return CLC_FAIL("%.*s at the end of the options needs a value", CLC_TOKEN_TEXT(previous));
  return CLC_OK;
}

clc_status clc_options_write(const clc_context *context, const clc_recipe *recipe, clc_text *out) {
  bool compiles = recipe->origin != CLC_FROM_OBJECTS;
  /* It is no option of the linker's, but PoCL hides the information unless it is given there too.
   */
  bool wants_info = compiles || context->quirks.compiles_at_launch;
  const char *const parts[] = {wants_info ? CLC_ARG_INFO : NULL,
                               compiles ? context->build_options : NULL, recipe->options};
  clc_text_printf(out, "%s", "");
  for (size_t i = 0; i < CLC_LENGTH(parts); i++) {
    if (!parts[i] || !*parts[i]) continue;
    CLC_TRY(check_options(parts[i]));
    CLC_TRY(clc_options_check_encoding(context, parts[i]));
    clc_text_printf(out, "%s%s", out->size ? " " : "", parts[i]);
  }
  return clc_text_check(out);
}
