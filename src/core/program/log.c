#include "core/program/log.h"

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
static bool read_position(const char **at, const clc_source *source, clc_position *out) {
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
static const char *locate(const clc_source *source, clc_position *where) {
  const clc_source_file *file = &source->files[where->file];
  for (size_t i = 0; where->file == CLC_SOURCE_MAIN && i < source->caller_count; i++)
    if (source->find_literal(&source->callers[i], file->text.data, where))
      return source->callers[i].path;
  return file->name;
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
    clc_position where = {0};
    if (source->span_count && read_position(&at, source, &where)) {
      const char *name = locate(source, &where);
      clc_text_printf(out, "%s:%zu:%zu", name, where.line, where.column ? where.column : 1);
      if (severity) clc_text_printf(out, ": %.*s", severity - 2, start);
    } else {
      at += !severity;
      clc_text_add(out, start, (size_t)(at - start));
    }
  }
  if (out->size && out->data[out->size - 1] == '\n') out->data[--out->size] = 0;
}

void clc_log_name_lines(const clc_source *source, clc_text *out) {
  const clc_source_span *span = source->spans, *end = span + source->span_count;
  size_t line = 1;
  for (const char *at = source->text.data; *at; line++) {
    size_t length = strcspn(at, "\n");
    if (span < end && span->from == line + 1) {
      clc_position where = {span->file, span->line, 1};
      const char *name = locate(source, &where);
      clc_text_printf(out, "#line %zu \"", where.line);
      /* Intel's compiler leaves escapes as they are, so only what must be is escaped. */
      for (; *name; name++)
        clc_text_printf(out, strchr("\"\\?\r\n", *name) ? "\\%03o" : "%c", (unsigned char)*name);
      clc_text_printf(out, "\"\n");
      span++;
    } else {
      clc_text_printf(out, "%.*s\n", (int)length, at);
    }
    at += length + (at[length] == '\n');
  }
}
