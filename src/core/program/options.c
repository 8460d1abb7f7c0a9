#include "core/program/options.h"

#include "core/base/encoding.h"

void clc_options_ask_for_no_info(char *options) {
  for (char *at; (at = strstr(options, CLC_ARG_INFO));)
    memset(at, ' ', strlen(CLC_ARG_INFO));
}

clc_status clc_options_check_encoding(const clc_context *context, const char *options) {
  if (!context->quirks.needs_utf8 || clc_is_utf8(options)) return CLC_OK;
  return CLC_FAIL("this driver takes only UTF-8 in options and in the paths of includes");
}

static const char with_value[] = "-D -I -U -x -include -imacros -iquote -isystem -idirafter "
                                 "-isysroot -ferror-limit -mllvm -Xclang";

/* Each driver has options of its own, so one that OpenCL does not define may have a value. */
static bool may_take_value(const clc_context *context, clc_token option) {
  static const char flags[] =
      "-w -g -Werror -cl-single-precision-constant -cl-denorms-are-zero "
      "-cl-fp32-correctly-rounded-divide-sqrt -cl-opt-disable -cl-strict-aliasing "
      "-cl-uniform-work-group-size -cl-no-subgroup-ifp -cl-mad-enable -cl-no-signed-zeros "
      "-cl-unsafe-math-optimizations -cl-finite-math-only -cl-fast-relaxed-math -create-library "
      "-enable-link-options " CLC_ARG_INFO;
  if (clc_token_among(option, with_value)) return true;
  if (option.length < 2 || *option.start != '-' || context->quirks.runs_in_flush) return false;
  bool has_value = strchr("DIUO", option.start[1]) || memchr(option.start, '=', option.length);
  return !has_value && !clc_token_among(option, flags);
}

/* PoCL crashes on a last -D or -I, and Oclgrind on an open quote or a stray word. What has to go
 * before the options is added to `out`. */
static clc_status check_options(const clc_context *context, const char *options, clc_text *out) {
  static const char blanks[] = " \t\r\n";
  clc_token previous = clc_name("");
  for (const char *at = options; *(at += strspn(at, blanks));) {
    clc_token word = {.start = at};
    bool quoted = false;
    for (; *at && (quoted || !strchr(blanks, *at)); at++)
      quoted ^= *at == '"' && (at == options || at[-1] != '\\');
    word.length = (size_t)(at - word.start);
    if (quoted) return CLC_FAIL("a quote is not closed in the options '%.200s'", options);
    if (*word.start != '-' && !may_take_value(context, previous))
      return CLC_FAIL("'%.*s' in the options is no option: those begin with '-'",
                      CLC_TOKEN_TEXT(word));
    if (word.length == 1 && context->quirks.wants_include) clc_text_printf(out, " -I/none");
    previous = word;
  }
  if (clc_token_among(previous, with_value) ||
      clc_token_among(previous, "-s -cl-nv-arch -cl-nv-maxrregcount -cl-nv-opt-level"))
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
    CLC_TRY(check_options(context, parts[i], out));
    CLC_TRY(clc_options_check_encoding(context, parts[i]));
    clc_text_printf(out, "%s%s", out->size ? " " : "", parts[i]);
  }
  return clc_text_check(out);
}
