#include "array/io/table_layout.h"

#include "array/io/table_names.h"
#include "array/io/table_separator.h"

enum { MOST_IN_TITLE = 8, MOST_TITLE_ROWS = 30 };

/* A row with no cells if there is none. */
static clc_row peek_row(clc_cells cells) {
  clc_row next = {0};
  clc_take_row(&cells, &next);
  return next;
}

static bool is_comment(const clc_row *row) {
  return row->count && strncmp(row->start.at, "# ", 2) == 0;
}

/* What has been seen above a row. */
typedef struct {
  clc_row header, last;
  size_t most_filled;
  size_t numbers; /* since the header */
} above;

/* Whether a row with no numbers makes a title of all that is above it. A title may have a few
 * numbers, as in "Rate,100", but only if a table of another shape clearly begins here. */
static bool begins_table(const clc_row *next, const above *seen, const clc_row *below) {
  bool after_gap = next->start.after_gap, is_fuller = next->filled > seen->most_filled;
  if (next->count == seen->header.count) { /* so it may be a row that has no values */
    bool has_names = seen->header.extent > 1;
    if (next->missing && (has_names || !next->texts)) return false;
    if (has_names && after_gap && below->start.after_gap && !is_fuller) return false;
  }
  if (!seen->numbers)
    return is_fuller || (is_comment(&seen->header) && next->texts == next->count) ||
           (after_gap && (next->filled == next->count || next->filled == seen->most_filled));
  if (next->filled < 2 || !below->numbers || below->count != next->count) return false;
  return next->count != seen->last.count ? after_gap || is_fuller : after_gap && is_fuller;
}

/* Returns a row with no cells if there is none. Leaves `body` after it. */
static clc_row find_header(clc_cells *body) {
  above seen = {0};
  clc_row next;
  for (clc_sample sample = {*body}; clc_sample_next(&sample, &next);) {
    if (next.numbers ? !next.begins_with_text : !next.filled) break;
    if (!next.numbers) {
      clc_row below = peek_row(sample.cells);
      if (begins_table(&next, &seen, &below)) {
        seen = (above){.header = next};
        *body = sample.cells;
      }
    }
    seen.last = next;
    seen.numbers += next.numbers;
    if (next.numbers > 1 || seen.numbers > MOST_IN_TITLE) break;
    if (next.filled > seen.most_filled) seen.most_filled = next.filled;
  }
  return seen.header;
}

/* Spaces split a title into cells too. So above rows of plain numbers, lines that are mostly words
 * and have another length are passed over. */
static void skip_words(clc_cells *body) {
  clc_cells cells = *body;
  clc_row numbers = {0}, line;
  size_t lines = 0, in_title = 0;
  for (; clc_take_row(&cells, &numbers) && numbers.texts; lines++) {
    in_title += numbers.numbers > 0;
    if (lines == MOST_TITLE_ROWS || in_title > 2) return;
  }
  if (numbers.texts || !numbers.numbers) return;
  for (cells = *body; lines-- && clc_take_row(&cells, &line);) {
    if (!line.begins_with_text || line.texts <= line.numbers) return;
    if (line.count != numbers.count) *body = cells;
  }
}

/* Whether a line that is no header is a title, and not a row like `first`. A spreadsheet pads a
 * title with separators, and then it is like "Ann," above "Bob,2". */
static bool is_title(const clc_row *line, const clc_row *first) {
  if (!clc_rows_fit(line, first)) return true;
  return line->extent == 1 && line->texts && first->extent > 1 &&
         (!first->begins_with_text || first->start.after_gap);
}

/* Moves from the start of the text past the titles above `first`, up to any line like a row. */
static void skip_titles(clc_cells *body, const clc_row *first) {
  clc_cells cells = *body;
  for (clc_row line;
       clc_take_row(&cells, &line) && line.start.row < first->start.row && is_title(&line, first);)
    *body = cells;
}

/* numpy.savetxt writes the names in a comment, just above the first row. */
static void find_commented_header(clc_cells start, const clc_row *first, clc_table_layout *out) {
  size_t row = first->start.row - 1;
  if (!start.has_comments || row <= out->body.row || !clc_skip_to_row(&start, row)) return;
  clc_row names = peek_row(start);
  if (!names.numbers && names.extent == first->count) out->header = names.start;
}

/* "1,5" is two whole numbers, unless a row such as "1,05" or "-0,5" speaks for a decimal comma. */
static clc_status check_commas(clc_cells start) {
  if (start.separator != ',' || start.options->decimal || start.options->separator) return CLC_OK;
  size_t sign = 0;
  for (clc_sample sample = {start}; clc_sample_next(&sample, NULL);) {
    const char *line = sample.cells.at, *comma = line + strspn(line, "-0123456789");
    size_t digits = *comma == ',' ? strspn(comma + 1, "0123456789") : 0;
    if (!digits || !strchr("\r\n", comma[1 + digits])) return CLC_OK;
    if (!sign && ((digits > 1 && comma[1] == '0') || strncmp(line, "-0,", 3) == 0))
      sign = sample.cells.row;
  }
  if (!sign) return CLC_OK;
  return CLC_FAIL("row %zu may be one number with a decimal comma, or two numbers; give decimal = "
                  "\",\" or decimal = \".\"",
                  sign);
}

/* Below the names, a row such as ",-,-" may say that the columns have no unit. A table that marks
 * missing values with a dash would hardly leave others empty. */
static clc_status check_units(const clc_row *names, const clc_row *first) {
  if (!first->count || first->missing != first->filled || first->filled >= names->extent ||
      !clc_cell_is(first->first, "-"))
    return CLC_OK;
  return CLC_FAIL("row %zu may have units or missing values; give header = %zu to load it as a "
                  "row, or header = %zu to begin below it",
                  first->start.row, names->start.row, first->start.row);
}

static clc_status find_layout(clc_table_layout *out) {
  if (out->body.separator == ' ') skip_words(&out->body);
  clc_cells start = out->body;
  clc_row names = find_header(&out->body), first = peek_row(out->body);
  if (!names.count && !first.count) return CLC_FAIL("it is empty");
  bool is_lone = names.extent == 1 && first.extent > 1;
  bool is_headless = !names.count || (is_lone && is_title(&names, &first)) ||
                     (first.count && is_comment(&names) && !clc_rows_fit(&names, &first));
  if (start.options->header == CLC_NO_HEADER) {
    if (!is_headless || !names.count) {
      out->body = start;
      if (first.count) skip_titles(&out->body, &first);
    }
    return check_commas(out->body);
  }
  if (is_lone && names.count == 1 && !first.start.after_gap && *names.start.at != '#')
    return CLC_FAIL(
        "row %zu has 1 cell, and row %zu has %zu; give header = false if the first is a title%s",
        names.start.row, first.start.row, first.extent,
        start.separator == ',' ? ", or decimal = \",\" if it names one column with decimal commas"
                               : "");

  clc_row_verdict verdict;
  if (is_headless) {
    CLC_TRY(clc_judge_row(&first, first.start, &verdict));
    out->is_unsure = verdict.stands_out;
    find_commented_header(start, &first, out);
    return out->header.in_row ? CLC_OK : check_commas(out->body);
  }
  CLC_TRY(clc_judge_row(&names, out->body, &verdict));
  out->is_unsure =
      is_lone || clc_cell_has_spaced_numbers(names.first) ||
      (verdict.has_blank && !verdict.names && first.count && clc_rows_fit(&names, &first));
  if (!out->is_unsure) {
    out->header = names.start;
    return check_units(&names, &first);
  }
  out->body = start;
  skip_titles(&out->body, &first);
  return CLC_OK;
}

/* Columns by name have their header in the first row. But a title is no header, and shows in that
 * the rows below reach further. */
static clc_status take_first_row(clc_table_layout *out) {
  clc_row first = peek_row(out->body), next, widest = first;
  if (!first.count) return CLC_FAIL("it is empty");
  if (out->body.options->header == CLC_NO_HEADER) return CLC_OK;
  for (clc_sample sample = {out->body}; clc_sample_next(&sample, &next);)
    if (next.extent > widest.extent) widest = next;
  if (widest.extent > first.extent && (first.extent == 1 || first.count >= widest.extent))
    return CLC_FAIL("row %zu has names for %zu of the %zu columns; give header = %zu if it is the "
                    "header all the same, or header = %zu if that row has the names%s",
                    first.start.row, first.extent, widest.extent, first.start.row, widest.start.row,
                    first.count == 1 && widest.count == 2 && first.start.separator == ','
                        ? ", or decimal = \",\" if it names one column with decimal commas"
                        : "");
  clc_next_row(&out->body);
  out->header = out->body;
  return CLC_OK;
}

clc_status clc_table_find(const char *text, clc_file_format format,
                          const clc_table_options *options, clc_table_layout *out) {
  *out = (clc_table_layout){.body = clc_table_cells(text, format, options)};
  size_t header = options->header;
  if (header == CLC_FIND_HEADER || header == CLC_NO_HEADER)
    return options->as_columns ? take_first_row(out) : find_layout(out);
  if (!clc_skip_to_row(&out->body, header))
    return CLC_FAIL("the header cannot be row %zu, which has nothing in it", header);
  clc_next_row(&out->body);
  out->header = out->body;
  return CLC_OK;
}

/* Hints */

/* Whether one of the lines from `cells` to `names` is like the rows below that. */
static bool has_row_above(clc_cells cells, const clc_row *names) {
  clc_row_verdict verdict;
  for (clc_row line; clc_take_row(&cells, &line) && line.start.row < names->start.row;)
    if (line.texts < line.filled && clc_rows_fit(&line, names) &&
        (clc_judge_row(&line, names->start, &verdict) || !verdict.names))
      return true;
  return false;
}

/* Below a header that fits, only a row of units may be a better one. A row with one odd value is
 * not. */
static bool may_be_header(const clc_row *line, const clc_row *header) {
  clc_row below = peek_row(line->start);
  clc_row_verdict verdict;
  if (!below.numbers || !clc_rows_fit(line, &below) || clc_judge_row(line, line->start, &verdict))
    return false;
  if (!header->count || !clc_rows_fit(header, line)) return verdict.names || verdict.stands_out;
  return !line->numbers && (verdict.names >= 2 || verdict.names == line->filled);
}

clc_header_hint clc_table_hint(const clc_table_layout *layout) {
  clc_header_hint hint = {""};
  if (layout->body.options->header != CLC_FIND_HEADER) return hint;
  clc_row header = {0}, line, first = peek_row(layout->body);
  clc_cells cells = layout->header;
  if (cells.in_row) clc_pass_row(&cells, &header);
  cells = layout->body;
  for (size_t rows = 0; rows < MOST_TITLE_ROWS && clc_take_row(&cells, &line) && line.texts;
       rows++) {
    if (!may_be_header(&line, &header)) continue;
    if (has_row_above(layout->body, &line)) break;
    (void)snprintf(hint.text, sizeof hint.text, "; if row %zu has the names, give header = %zu",
                   line.start.row, line.start.row);
    return hint;
  }
  if (header.count && first.numbers && !clc_rows_fit(&header, &first))
    (void)snprintf(hint.text, sizeof hint.text,
                   "; if row %zu does not name the columns, give header = false", header.start.row);
  return hint;
}
