#include "lua/objects/literal.h"

#include "core/base/file.h"

/* Where the main text stands in a Lua file. */
typedef struct {
  clc_text script;
  const char *opener; /* the quote, or the second bracket; NULL if it is no literal */
} literal;

/* Reads one byte of the value of the Lua string that `opener` began; -1 if it cannot. */
static int read_literal(const char *opener, const char **at) {
  static const char escapes[] = "n\n\n\nt\t\\\\\"\"''";
  if (!**at) return -1;
  char c = *(*at)++;
  if (*opener == '[' || c != '\\') return (unsigned char)c;
  for (const char *escape = escapes; *escape; escape += 2)
    if (**at == escape[0]) return ++*at, escape[1];
  return -1;
}

static const char *literal_start(const char *opener) {
  return opener + 1 + (opener[0] == '[' && opener[1] == '\n');
}

static bool is_literal_of(const char *opener, const char *text) {
  const char *at = literal_start(opener);
  for (; *text; text++)
    if (read_literal(opener, &at) != (unsigned char)*text) return false;
  return *at == (*opener == '[' ? ']' : *opener);
}

/* Of equal literals, it is the first that ends at or after the call, unless an earlier is nearer.
 */
static void find_in_script(const clc_caller *caller, const char *text, literal *out) {
  CLC_TEXT(bytes);
  if (clc_disk_look(caller->path).kind != CLC_DISK_FILE ||
      clc_file_read(caller->path, CLC_MAX_SOURCE, &bytes))
    return;
  clc_source_normalize(bytes.data, bytes.size, &out->script);
  if (out->script.failed) return;
  long line = 1, nearest = 0;
  for (const char *at = out->script.data; *at; line += *at++ == '\n') {
    if (!strchr("[\"'", *at) || !is_literal_of(at, text)) continue;
    if (out->opener && labs(line - caller->line) >= nearest) continue;
    out->opener = at;
    nearest = labs(line - caller->line);
  }
}

static clc_position in_script(const literal *found, const char *text, clc_position in_text) {
  const char *at = literal_start(found->opener);
  for (clc_position passed = {0, 1, 1}; *text; text++) {
    if (passed.line == in_text.line && (passed.column >= in_text.column || *text == '\n')) break;
    read_literal(found->opener, &at);
    passed.column = *text == '\n' ? 1 : passed.column + 1;
    passed.line += *text == '\n';
  }
  clc_position result = {in_text.file, 1, 1};
  for (const char *c = found->script.data; c < at; c++) {
    result.column = *c == '\n' ? 1 : result.column + 1;
    result.line += *c == '\n';
  }
  return result;
}

bool find_literal(const clc_caller *caller, const char *text, clc_position *where) {
  literal found = {0};
  find_in_script(caller, text, &found);
  if (found.opener) *where = in_script(&found, text, *where);
  clc_text_free(&found.script);
  return found.opener;
}
