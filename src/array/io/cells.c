#include "array/io/cells.h"

#include "array/io/dates.h"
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

/* For an empty row. */
static bool is_missing_row(clc_cells *cells) {
  size_t all = 0, extent = 0;
  clc_cells ahead = *cells;
  ahead.keeps_missing_rows = false;
  if (!cells->keeps_missing_rows || clc_count_cells(&ahead, &all, &extent) || all < 2) return false;
  if (!cells->next_filled || cells->at > cells->next_filled) {
    bool has_next = clc_seek_row(&ahead);
    cells->next_filled = ahead.at;
    if (!has_next || clc_count_cells(&ahead, &cells->next_width, &extent) || extent < 2)
      cells->next_width = SIZE_MAX;
  }
  return all >= cells->next_width;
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
    if (!skip_empty_row(&ahead) || is_missing_row(cells)) return true;
    cells->at = ahead.at;
    cells->in_row = false;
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

int clc_cell_truth(clc_cell cell) {
  static const char *const words[] = {"False", "True", "FALSE", "TRUE", "false", "true"};
  for (size_t i = 0; i < CLC_LENGTH(words); i++)
    if (*cell.text == *words[i] && clc_cell_is(cell, words[i])) return (int)(i % 2);
  return -1;
}

/* These two pass over the apostrophes that a text has already, so that loading can tell which to
 * remove. */

bool clc_text_is_formula(const char *text) {
  /* The last four are the first four at full width. */
  static const char *const starts[] = {"=",  "+",    "-",      "@",      "\t",     "\r",
                                       "\n", "sep=", "\uFF1D", "\uFF0B", "\uFF0D", "\uFF20"};
  text += strspn(text, "' ");
  for (size_t i = 0; i < CLC_LENGTH(starts); i++)
    if (*text == *starts[i] && strncmp(text, starts[i], strlen(starts[i])) == 0) return true;
  return false;
}

bool clc_text_needs_apostrophe(const char *text) {
  if (clc_text_is_formula(text)) return true;
  text += strspn(text, "' ");
  clc_cell cell = clc_cell_trimmed((clc_cell){text, strlen(text)});
  return !*text || clc_cell_is_usual_mark(cell) || clc_cell_has_spaced_numbers(cell) ||
         clc_numeral_read(cell.text, cell.size, 0, &(clc_numeral){0}) ||
         (strpbrk(text, "0123456789") && !text[strspn(text, "0123456789 .,:/-%$()")]) ||
         clc_cell_truth(cell) >= 0 ||
         clc_date_read(cell.text, cell.size, CLC_EITHER_FIRST, &(clc_date){0});
}

void clc_cell_add_text(clc_cell cell, clc_text *out) {
  if (!clc_text_reserve(out, cell.size + 1)) return;
  char *text = out->data + out->size, *end = text;
  if (cell.is_quoted) {
    for (size_t i = 0; i < cell.size; i += 1 + (cell.text[i] == '"'))
      *end++ = cell.text[i];
  } else {
    end = clc_put(text, cell.text, cell.size);
  }
  end[0] = end[1] = '\0';
  if (*text == '\'' && clc_text_needs_apostrophe(text)) memmove(text, text + 1, end-- - text);
  out->size += end + 1 - text;
}

void clc_text_add_cell(const char *text, bool has_apostrophe, bool is_alone, clc_text *out) {
  size_t size = strlen(text);
  bool needs_quotes = strpbrk(text, is_alone ? ",;\t\r\n\" " : ",;\t\r\n\"") || *text == ' ' ||
                      *text == '#' || (size && text[size - 1] == ' ') ||
                      strncmp(text, "\uFEFF", 3) == 0;
  if (!clc_text_reserve(out, 2 * size + 3)) return;
  char *end = out->data + out->size;
  if (needs_quotes) *end++ = '"';
  if (has_apostrophe) *end++ = '\'';
  for (; *text; text++)
    if ((*end++ = *text) == '"') *end++ = '"';
  if (needs_quotes) *end++ = '"';
  *end = '\0';
  out->size = end - out->data;
}
