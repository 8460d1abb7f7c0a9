#include "array/io/table_separator.h"

#include "array/io/table_rows.h"

static const char separators[] = CLC_SEPARATORS;

/* A cursor at the same place, for trying another separator. It passes over what is above a header
 * that is given. */
static clc_cells with_separator(clc_cells cells, char separator, const clc_table_options *options) {
  cells.separator = separator;
  if (options->header != CLC_NO_HEADER) clc_skip_to_row(&cells, options->header);
  return cells;
}

/* A row that the separator splits into numbers counts for more than all that it merely splits. */
static size_t score(clc_cells start, const clc_table_options *options) {
  clc_cells cells = start;
  size_t total = 0;
  clc_row next;
  for (size_t rows = 0;
       clc_is_in_sample(&start, &cells, rows) && clc_take_row(&cells, options, &next); rows++) {
    if (next.has_other_separator && start.separator != ',') return 0;
    if (next.count < 2 || next.has_padded_cell || next.has_other_separator) continue;
    if (start.separator == options->decimal) { /* then the numbers that have one are in quotes */
      clc_cells whole = next.start;
      clc_cell line = {0};
      whole.separator = ';';
      clc_next_cell(&whole, &line);
      if (!next.numbers || clc_cell_classify(line, options, &(clc_numeral){0}) != CLC_CELL_TEXT)
        continue;
    }
    total += next.numbers ? 2 * CLC_MOST_SAMPLED + 1 : 1;
  }
  return total;
}

/* As "id,tags" above "7,1;2;3": commas split every row alike, and the other is not in the first. */
static bool commas_fit_better(clc_cells other, const clc_table_options *options) {
  clc_cells start = other;
  start.separator = ',';
  clc_cells cells = start;
  clc_row first, next;
  if (!clc_take_row(&other, options, &first) || first.count > 1 ||
      !clc_take_row(&cells, options, &first))
    return false;
  for (size_t rows = 1;
       clc_is_in_sample(&start, &cells, rows) && clc_take_row(&cells, options, &next); rows++)
    if (next.count != first.count || (rows == 1 && (next.start.after_gap || !next.numbers)))
      return false;
  return first.count > 1;
}

/* The best separator other than spaces. */
static char choose_separator(clc_cells cells, const clc_table_options *options) {
  size_t scores[sizeof separators - 1], best = 0;
  for (size_t i = 0; i < CLC_LENGTH(scores); i++) {
    scores[i] = score(with_separator(cells, separators[i], options), options);
    if (scores[i] > best) best = scores[i];
  }
  if (cells.separator == options->decimal) cells.separator = ';';
  for (size_t i = CLC_LENGTH(scores); best && i--;)
    if (2 * scores[i] >= best) cells.separator = separators[i];
  return best && options->decimal != ',' && commas_fit_better(cells, options) ? ','
                                                                              : cells.separator;
}

/* Whether the line may be one number with spaces between its thousands, as "1 234 567,5" is. */
static bool may_be_one_number(const char *line) {
  static const char digits[] = "0123456789";
  line += *line == '-';
  size_t lead = strspn(line, digits);
  if (!lead || lead > 3 || *line == '0') return false;
  for (line += lead; *line == ' ' && strspn(line + 1, digits) == 3;)
    line += 4;
  if (*line == '.' || *line == ',') line += 1 + strspn(line + 1, digits);
  return strchr("\r\n", line[strspn(line, " ")]);
}

/* Spaces are also inside names, text and numbers, so they need more evidence than the others do,
 * and more in a .csv or .tsv file than in plain text. */
static size_t row_evidence(const clc_row *row, bool is_plain_text) {
  enum { WEAK = 1, FAIR = 2, STRONG = 3 };
  char separator = row->start.separator;
  if (separator == ' ') {
    if (row->count < 2 || !row->numbers || (!is_plain_text && may_be_one_number(row->start.at)))
      return 0;
    return row->texts ? WEAK : STRONG;
  }
  if (!row->numbers || row->count == 1) return row->numbers || row->count > 1 ? WEAK : 0;
  /* Commas split "1,5 2,5" into two numbers with text between them. */
  return row->texts && separator == ',' && is_plain_text ? FAIR : STRONG;
}

static size_t evidence(clc_cells start, char separator, bool is_plain_text,
                       const clc_table_options *options) {
  start.has_comments = true;
  start = with_separator(start, separator, options);
  clc_cells cells = start;
  size_t total = 0;
  clc_row next;
  for (size_t rows = 0;
       clc_is_in_sample(&start, &cells, rows) && clc_take_row(&cells, options, &next); rows++)
    total += row_evidence(&next, is_plain_text);
  return total;
}

static bool spaces_fit_better(clc_cells cells, bool is_plain_text,
                              const clc_table_options *options) {
  char other = cells.separator == options->decimal ? ';' : cells.separator;
  size_t for_spaces = evidence(cells, ' ', is_plain_text, options);
  /* One line such as "Year 2024" is a name. */
  return for_spaces > !is_plain_text && for_spaces > evidence(cells, other, is_plain_text, options);
}

clc_cells clc_table_cells(const char *text, clc_file_format format,
                          const clc_table_options *options) {
  clc_cells cells = {text, format == CLC_CSV ? ',' : '\t', .has_comments = format == CLC_TXT};
  /* Excel's first line, "sep=;", which may have been padded as a row. */
  bool is_declared = strncmp(text, "sep=", 4) == 0 && text[4] && strchr(",;\t|: ", text[4]);
  if (options->separator) {
    cells.separator = options->separator;
  } else if (is_declared) {
    cells.separator = text[4];
  } else {
    cells.separator = choose_separator(cells, options);
    if (spaces_fit_better(cells, format == CLC_TXT, options)) cells.separator = ' ';
  }
  if (cells.separator == ' ') cells.has_comments = true;
  if (is_declared) clc_next_row(&cells);
  return cells;
}
