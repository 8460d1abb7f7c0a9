#include "core/log.h"

#include "core/file.h"

#include <sys/stat.h>

typedef struct {
  size_t file, line, column; /* column 0: none was given */
} position;

/* Where the main text stands in a Lua file. */
typedef struct {
  const char *path;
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
  struct stat status;
  CLC_TEXT(bytes);
  if (stat(caller->path, &status) != 0 || !S_ISREG(status.st_mode) ||
      clc_file_read(caller->path, CLC_MAX_SOURCE, &bytes))
    return;
  clc_text_free(&out->script);
  clc_source_normalize(bytes.data, bytes.size, &out->script);
  if (out->script.failed) return;
  out->path = caller->path;
  long line = 1, nearest = 0;
  for (const char *at = out->script.data; *at; line += *at++ == '\n') {
    if (!strchr("[\"'", *at) || !is_literal_of(at, text)) continue;
    if (out->opener && labs(line - caller->line) >= nearest) continue;
    out->opener = at;
    nearest = labs(line - caller->line);
  }
}

static literal find_literal(const clc_source *source) {
  literal found = {0};
  for (size_t i = 0; !found.opener && i < source->caller_count; i++)
    find_in_script(&source->callers[i], source->files[CLC_SOURCE_MAIN].text.data, &found);
  return found;
}

static position in_script(const literal *found, const char *text, position in_text) {
  const char *at = literal_start(found->opener);
  for (position passed = {0, 1, 1}; *text; text++) {
    if (passed.line == in_text.line && (passed.column >= in_text.column || *text == '\n')) break;
    read_literal(found->opener, &at);
    passed.column = *text == '\n' ? 1 : passed.column + 1;
    passed.line += *text == '\n';
  }
  position result = {in_text.file, 1, 1};
  for (const char *c = found->script.data; c < at; c++) {
    result.column = *c == '\n' ? 1 : result.column + 1;
    result.line += *c == '\n';
  }
  return result;
}

static bool read_number(const char **at, size_t *out) {
  if (**at < '0' || **at > '9') return false;
  *out = strtoul(*at, (char **)at, 10);
  return true;
}

static bool skip(const char **at, const char *text) {
  size_t length = strlen(text);
  if (strncmp(*at, text, length) != 0) return false;
  *at += length;
  return true;
}

/* Reads a position in the assembled text, if one starts here. NVIDIA and Oclgrind ignore #line, and
 * count the lines of the whole text under names of their own. */
static bool read_position(const char **at, const clc_source *source, position *out) {
  const char *c = *at;
  bool marked = skip(&c, CLC_SOURCE_MARK);
  if (marked ? !read_number(&c, &out->file) || out->file >= source->file_count
             : !skip(&c, "<kernel>") && !skip(&c, "input.cl"))
    return false;
  if (!skip(&c, ":") || !read_number(&c, &out->line)) return false;
  const char *column = c;
  if (skip(&column, ":") && read_number(&column, &out->column)) c = column;
  if (!marked) {
    const clc_source_span *span = source->spans + source->span_count - 1;
    while (span > source->spans && span->from > out->line)
      span--;
    out->file = span->file;
    out->line = span->line + (out->line > span->from ? out->line - span->from : 0);
  }
  *at = c;
  return true;
}

/* Moves a position to the file that the user wrote it in, and returns that file's name. */
static const char *locate(const clc_source *source, const literal *found, position *where) {
  const clc_source_file *file = &source->files[where->file];
  if (where->file != CLC_SOURCE_MAIN || !found->opener) return file->name;
  *where = in_script(found, file->text.data, *where);
  return found->path;
}

/* The lines with which Intel's and NVIDIA's compilers narrate every build. */
static bool is_chatter(const char *line) {
  static const char *const starts[] = {"Compilation started",
                                       "Compilation done",
                                       "Compilation failed",
                                       "Linking started",
                                       "Linking done",
                                       "Device build ",
                                       "Options used by backend",
                                       "remark: <unknown>",
                                       "Kernel \"",
                                       "Done.",
                                       "(): Warning: Function "};
  for (size_t i = 0; i < CLC_LENGTH(starts); i++)
    if (skip(&line, starts[i])) return true;
  return false;
}

void clc_log_translate(const char *log, const clc_source *source, clc_text *out) {
  literal found = find_literal(source);
  for (const char *at = log; *at;) {
    bool new_line = at == log || at[-1] == '\n';
    if (new_line && is_chatter(at)) {
      at += strcspn(at, "\n");
      skip(&at, "\n");
      continue;
    }
    /* PoCL puts the severity first, where editors do not expect it. */
    const char *start = at;
    if (new_line) (void)(skip(&at, "error: ") || skip(&at, "warning: "));
    int severity = (int)(at - start);
    position where = {0};
    if (source->span_count && read_position(&at, source, &where)) {
      const char *name = locate(source, &found, &where);
      clc_text_printf(out, "%s:%zu:%zu", name, where.line, where.column ? where.column : 1);
      if (severity) clc_text_printf(out, ": %.*s", severity - 2, start);
    } else {
      at += !severity;
      clc_text_add(out, start, (size_t)(at - start));
    }
  }
  if (out->size && out->data[out->size - 1] == '\n') out->data[--out->size] = 0;
  clc_text_free(&found.script);
}

void clc_log_name_lines(const clc_source *source, clc_text *out) {
  literal found = find_literal(source);
  const clc_source_span *span = source->spans, *end = span + source->span_count;
  size_t line = 1;
  for (const char *at = source->text.data; *at; line++) {
    size_t length = strcspn(at, "\n");
    if (span < end && span->from == line + 1) {
      position where = {span->file, span->line, 1};
      const char *name = locate(source, &found, &where);
      clc_text_printf(out, "#line %zu \"", where.line);
      for (; *name; name++)
        clc_text_printf(out, "\\%03o", (unsigned char)*name);
      clc_text_printf(out, "\"\n");
      span++;
    } else {
      clc_text_printf(out, "%.*s\n", (int)length, at);
    }
    at += length + (at[length] == '\n');
  }
  clc_text_free(&found.script);
}
