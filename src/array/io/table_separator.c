#include "array/io/table_separator.h"

#include "array/io/table_rows.h"

static const char separators[] = CLC_SEPARATORS;

/* A cursor at the same place, for trying another separator. It passes over what is above a header
 * that is given. */
static clc_cells with_separator(clc_cells cells, char separator) {
  cells.separator = separator;
  if (cells.options->header != CLC_NO_HEADER) clc_skip_to_row(&cells, cells.options->header);
  return cells;
}

/* A row that the separator splits into numbers counts for more than all that it merely splits. */
static size_t score(clc_cells start) {
  size_t total = 0;
  clc_row next;
  for (clc_sample sample = {start}; clc_sample_next(&sample, &next);) {
    if (next.has_other_separator && start.separator != ',') return 0;
    if (next.count < 2 || next.has_padded_cell || next.has_other_separator) continue;
    if (start.separator == start.options->decimal) {
      /* Then the numbers that have one are in quotes. */
      clc_cells whole = next.start;
      clc_cell line = {0};
      whole.separator = ';';
      clc_next_cell(&whole, &line);
      if (!next.numbers ||
          clc_cell_classify(line, start.options, &(clc_numeral){0}) != CLC_CELL_TEXT)
        continue;
    }
    total += next.numbers ? 2 * CLC_MOST_SAMPLED + 1 : 1;
  }
  return total;
}

/* As "id,tags" above "7,1;2;3": commas split every row alike, and the other is not in the first. */
static bool commas_fit_better(clc_cells other) {
  clc_sample commas = {other};
  commas.cells.separator = ',';
  clc_row first, next;
  if (!clc_take_row(&other, &first) || first.count > 1 || !clc_sample_next(&commas, &first))
    return false;
  while (clc_sample_next(&commas, &next))
    if (next.count != first.count || (commas.rows == 2 && (next.start.after_gap || !next.numbers)))
      return false;
  return first.count > 1;
}

/* The best separator other than spaces. */
static char choose_separator(clc_cells cells) {
  size_t scores[sizeof separators - 1], best = 0;
  for (size_t i = 0; i < CLC_LENGTH(scores); i++) {
    scores[i] = score(with_separator(cells, separators[i]));
    if (scores[i] > best) best = scores[i];
  }
  if (cells.separator == cells.options->decimal) cells.separator = ';';
  for (size_t i = CLC_LENGTH(scores); best && i--;)
    if (2 * scores[i] >= best) cells.separator = separators[i];
  return best && cells.options->decimal != ',' && commas_fit_better(cells) ? ',' : cells.separator;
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

static size_t evidence(clc_cells start, char separator, bool is_plain_text) {
  start.has_comments = true;
  start = with_separator(start, separator);
  size_t total = 0;
  clc_row next;
  for (clc_sample sample = {start}; clc_sample_next(&sample, &next);)
    total += row_evidence(&next, is_plain_text);
  return total;
}

static bool spaces_fit_better(clc_cells cells, bool is_plain_text) {
  char other = cells.separator == cells.options->decimal ? ';' : cells.separator;
  size_t for_spaces = evidence(cells, ' ', is_plain_text);
  /* One line such as "Year 2024" is a name. */
  return for_spaces > !is_plain_text && for_spaces > evidence(cells, other, is_plain_text);
}

/* How many cells the separator splits the first row into, and whether it splits the rest alike. */
static size_t split_names(clc_cells start, char separator, bool *is_even) {
  clc_sample sample = {with_separator(start, separator)};
  clc_row first, next;
  if (!clc_sample_next(&sample, &first) || first.has_other_separator) return 0;
  *is_even = true;
  while (*is_even && clc_sample_next(&sample, &next) && (sample.rows == 2 || !next.start.after_gap))
    *is_even = clc_rows_fit(&first, &next) && !next.has_other_separator;
  return first.count;
}

/* Columns by name may have no numbers to go by, but they begin with their header. */
static char separator_of_names(clc_cells cells, bool is_plain_text) {
  char best = 0;
  size_t most = 1;
  bool is_best_even = false, is_even = false;
  for (const char *separator = separators; *separator; separator++) {
    size_t count = split_names(cells, *separator, &is_even);
    if (count < 2 || (is_even == is_best_even ? count <= most : is_best_even)) continue;
    best = *separator;
    most = count;
    is_best_even = is_even;
  }
  if (is_best_even) return best;
  if (!best && is_plain_text && split_names(cells, ' ', &is_even) > 1 && is_even) return ' ';
  /* There is one column, a title or a broken row. The error for those needs the separator too. */
  return choose_separator(cells);
}

clc_cells clc_table_cells(const char *text, clc_file_format format,
                          const clc_table_options *options) {
  clc_cells cells = {text, format == CLC_CSV ? ',' : '\t', .has_comments = format == CLC_TXT,
                     .options = options};
  /* Excel's first line, "sep=;", which may have been padded as a row. */
  bool is_declared = strncmp(text, "sep=", 4) == 0 && text[4] && strchr(",;\t|: ", text[4]);
  if (options->separator) {
    cells.separator = options->separator;
  } else if (is_declared) {
    cells.separator = text[4];
  } else if (options->as_columns) {
    cells.separator = separator_of_names(cells, format == CLC_TXT);
  } else {
    cells.separator = choose_separator(cells);
    if (spaces_fit_better(cells, format == CLC_TXT)) cells.separator = ' ';
  }
  if (cells.separator == ' ') cells.has_comments = true;
  if (is_declared) clc_next_row(&cells);
  return cells;
}
