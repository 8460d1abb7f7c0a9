#include "array/io/cells.h"

#include "array/io/numeral.h"

static inline bool is_space(char c, char separator) {
  return (c == ' ' || c == '\t') && c != separator && separator != ' ';
}

static inline const char *skip_spaces(const char *at, char separator) {
  while (is_space(*at, separator))
    at++;
  return at;
}

/* These return where the cell ends. The search for that begins at `from`. */
static inline const char *take_plain(const char *start, const char *from, char separator,
                                     clc_cell *out) {
  const char *end = from;
  while (!clc_ends_cell(*end, separator))
    end++;
  *out = (clc_cell){start, end - start};
  while (out->size && is_space(start[out->size - 1], separator))
    out->size--;
  return end;
}

static const char *next_quote(const char *from) {
  return from + strcspn(from, "\"");
}

/* A cell that goes on after its closing quote is plain text, quotes and all. */
static const char *take_quoted(const char *open, char separator, clc_cell *out) {
  const char *close = next_quote(open + 1);
  while (*close && close[1] == '"')
    close = next_quote(close + 2);
  const char *end = *close ? skip_spaces(close + 1, separator) : close;
  if (*close && clc_ends_cell(*end, separator)) {
    *out = (clc_cell){open + 1, close - open - 1, true};
    return end;
  }
  end = take_plain(open, end, separator, out);
  out->is_unclosed =
      !*close || memchr(open, '\n', close - open) || memchr(open, '\r', close - open);
  return end;
}

bool clc_next_cell(clc_cells *cells, clc_cell *out) {
  if (!cells->in_row) return false;
  char separator = cells->separator;
  const char *start = skip_spaces(cells->at, separator);
  const char *end =
      *start == '"' ? take_quoted(start, separator, out) : take_plain(start, start, separator, out);
  clc_pass_cell(cells, end);
  return true;
}

clc_status clc_count_cells(clc_cells *cells, size_t *all, size_t *extent) {
  const char *start = cells->at, *end = start + strcspn(start, "\"\r\n");
  char separator = cells->separator;
  if (*end != '"' && separator == ' ') {
    *all = 1;
    for (const char *at = start + 1; at < end; at++)
      *all += is_space(at[-1], 0) && !is_space(*at, 0);
    *extent = *all;
    clc_pass_cell(cells, end);
    return CLC_OK;
  }
  if (*end != '"') { /* then every separator counts */
    size_t count = 1;
    for (const char *at = start; at < end; at++)
      count += *at == separator;
    *all = count;
    clc_pass_cell(cells, end);
    for (; end > start && (end[-1] == separator || is_space(end[-1], separator)); end--)
      count -= end[-1] == separator;
    *extent = end > start ? count : 0;
    return CLC_OK;
  }
  *all = *extent = 0;
  for (clc_cell cell; clc_next_cell(cells, &cell);) {
    ++*all;
    if (cell.size) *extent = *all;
    if (cell.is_unclosed)
      return CLC_FAIL("row %zu, column %zu: its quote is not closed", cells->row, *all);
  }
  return CLC_OK;
}

/* Stops at the first cell with something in it. A lone "" is how an empty cell is saved in a table
 * of one column. */
static bool skip_empty_row(clc_cells *cells) {
  clc_cell cell = {0};
  size_t count = 0;
  for (; clc_next_cell(cells, &cell); count++)
    if (clc_cell_trimmed(cell).size || cell.is_unclosed) return false;
  return count > 1 || !cell.is_quoted;
}

/* Between other separators than spaces, a row may well begin with a cell such as "#1". */
static bool is_comment(const char *line, char separator) {
  if (*line != '#') return false;
  if (separator != ' ') return line[1] == ' ' || clc_ends_cell(line[1], 0);
  return !clc_cell_is_usual_mark((clc_cell){line, strcspn(line, " \t\r\n")});
}

bool clc_seek_row(clc_cells *cells) {
  for (clc_cell rest; cells->in_row;)
    clc_next_cell(cells, &rest);
  for (cells->after_gap = false; *cells->at;) {
    cells->row++;
    cells->in_row = true;
    if (cells->separator == ' ') cells->at = skip_spaces(cells->at, 0);
    if (cells->has_comments && is_comment(cells->at, cells->separator)) {
      if (cells->row != cells->uncommented_row) {
        clc_pass_cell(cells, cells->at + strcspn(cells->at, "\r\n"));
        continue;
      }
      cells->at += strspn(cells->at, cells->separator == ' ' ? "# \t" : "# ");
    }
    clc_cells ahead = *cells;
    if (!skip_empty_row(&ahead)) return true;
    *cells = ahead;
    cells->after_gap = true;
  }
  return false;
}

clc_cell clc_cell_trimmed(clc_cell cell) {
  for (; cell.size && is_space(*cell.text, 0); cell.size--)
    cell.text++;
  while (cell.size && is_space(cell.text[cell.size - 1], 0))
    cell.size--;
  return cell;
}

bool clc_cell_is_usual_mark(clc_cell cell) {
  /* Those of R, spreadsheets, databases, pandas, SAS and Stata, and of printed tables. */
  static const char *const marks[] = {
      "NA",   "N/A", "n/a", "na", "n.a.",   "#N/A",   "#NA", "<NA>", "null", "NULL", "Null",
      "None", "\\N", "-",   "--", "\u2013", "\u2014", "?",   "***",  ".",    "..",   "..."};
  for (size_t i = 0; i < CLC_LENGTH(marks); i++)
    if (*cell.text == *marks[i] && clc_cell_is(cell, marks[i])) return true;
  return false;
}

bool clc_cell_has_spaced_numbers(clc_cell cell) {
  size_t words = 0;
  for (const char *at = cell.text, *end = at + cell.size; at < end; words++) {
    const char *space = memchr(at, ' ', end - at);
    clc_cell word = {at, (space ? space : end) - at};
    if (!clc_cell_is_usual_mark(word) &&
        !clc_numeral_read(word.text, word.size, 0, &(clc_numeral){0}))
      return false;
    at = skip_spaces(at + word.size, '\t');
  }
  return words > 1;
}

/* Whether a spreadsheet would run the name as a formula, or it or a loader would take it for a
 * number, a date, a missing value or no name. Such a name is saved after an apostrophe. Those that
 * it has already are passed over here, so that loading can tell which to remove. */
static bool needs_apostrophe(const char *name) {
  /* The last four are the first four at full width. */
  static const char *const starts[] = {"=",  "+",    "-",      "@",      "\t",     "\r",
                                       "\n", "sep=", "\uFF1D", "\uFF0B", "\uFF0D", "\uFF20"};
  name += strspn(name, "' ");
  for (size_t i = 0; i < CLC_LENGTH(starts); i++)
    if (strncmp(name, starts[i], strlen(starts[i])) == 0) return true;
  clc_cell cell = clc_cell_trimmed((clc_cell){name, strlen(name)});
  clc_numeral numeral;
  return !*name || clc_cell_is_usual_mark(cell) || clc_cell_has_spaced_numbers(cell) ||
         clc_numeral_read(cell.text, cell.size, 0, &numeral) ||
         (strpbrk(name, "0123456789") && !name[strspn(name, "0123456789 .,:/-%$()")]);
}

void clc_cell_add_name(clc_cell cell, clc_text *out) {
  size_t start = out->size;
  for (size_t i = 0; i < cell.size; i++) {
    clc_text_add(out, cell.text + i, 1);
    i += cell.is_quoted && cell.text[i] == '"';
  }
  clc_text_add(out, "", 1);
  if (out->failed) return;
  char *name = out->data + start;
  if (*name == '\'' && needs_apostrophe(name)) memmove(name, name + 1, out->size-- - start);
}

void clc_name_add_cell(const char *name, clc_text *out) {
  bool needs_quotes = strpbrk(name, ",;\t\r\n\"") || *name == ' ' || *name == '#' ||
                      (*name && name[strlen(name) - 1] == ' ') || strncmp(name, "\uFEFF", 3) == 0;
  clc_text_add(out, "\"", needs_quotes);
  clc_text_add(out, "'", needs_apostrophe(name));
  for (; *name; name++) {
    clc_text_add(out, name, 1);
    if (*name == '"') clc_text_add(out, name, 1);
  }
  clc_text_add(out, "\"", needs_quotes);
}
