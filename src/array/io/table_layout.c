#include "array/io/table_layout.h"

#include "array/io/numeral.h"

#include <string.h>

enum { FEWEST_SAMPLED = 4, MOST_SAMPLED = 100, SAMPLED_BYTES = 1 << 18, MOST_IN_TITLE = 8 };

/* In the order of preference: a comma may also be inside a number. */
static const char separators[] = "\t;,";

typedef struct {
  clc_cells start;
  size_t count, filled, numbers; /* of its cells */
  size_t extent;                 /* up to the last one that is filled */
  bool begins_with_text;
  bool has_other_separator; /* next to a quote */
  bool has_padded_cell;     /* as in "1,<tab>2", where the tab is only a space */
} row;

static bool read_number(clc_cell cell, clc_numeral *out) {
  cell = clc_cell_trimmed(cell);
  return clc_numeral_read(cell.text, cell.size, 0, out);
}

static bool is_text(clc_cell cell) {
  return clc_cell_trimmed(cell).size && !read_number(cell, &(clc_numeral){0});
}

static bool has_separator_by_quote(clc_cell cell) {
  for (size_t i = 1; !cell.is_quoted && i < cell.size; i++) {
    char left = cell.text[i - 1], right = cell.text[i];
    if ((left == '"' && *cell.text == '"' && strchr(separators, right)) ||
        (right == '"' && strchr(separators, left)))
      return true;
  }
  return false;
}

static bool take_row(clc_cells *cells, row *out) {
  if (!clc_next_row(cells)) return false;
  *out = (row){.start = *cells};
  for (clc_cell cell; clc_next_cell(cells, &cell);) {
    out->count++;
    if (!clc_cell_trimmed(cell).size) continue;
    out->filled++;
    out->extent = out->count;
    if (!is_text(cell)) {
      out->numbers++;
      continue;
    }
    out->begins_with_text |= out->count == 1;
    out->has_other_separator |= has_separator_by_quote(cell) || cell.is_unclosed;
    out->has_padded_cell |=
        cells->separator == '\t' && !cell.is_quoted && strchr(",;", cell.text[cell.size - 1]);
  }
  return true;
}

static bool is_in_sample(const clc_cells *start, const clc_cells *cells, size_t rows) {
  return rows < FEWEST_SAMPLED || (rows < MOST_SAMPLED && cells->at - start->at < SAMPLED_BYTES);
}

/* Moves to just before a row, and gives whether that has something in it. */
static bool skip_to(clc_cells *cells, size_t wanted) {
  clc_cells ahead = *cells;
  while (clc_next_row(&ahead) && ahead.row < wanted)
    *cells = ahead;
  return ahead.in_row && ahead.row == wanted;
}

/* A row that the separator splits into numbers counts for more than all that it merely splits. */
static size_t score(clc_cells start, char decimal) {
  clc_cells cells = start;
  size_t total = 0;
  row next;
  for (size_t rows = 0; is_in_sample(&start, &cells, rows) && take_row(&cells, &next); rows++) {
    if (next.has_other_separator && start.separator != ',') return 0;
    if (next.count < 2 || next.has_padded_cell || next.has_other_separator) continue;
    if (start.separator == decimal) { /* then the numbers that have one are in quotes */
      clc_cells whole = next.start;
      clc_cell line = {0};
      whole.separator = ';';
      if (!next.numbers || (clc_next_cell(&whole, &line) && !is_text(line))) continue;
    }
    total += next.numbers ? 2 * MOST_SAMPLED + 1 : 1;
  }
  return total;
}

/* Excel's first line, "sep=;", which may have been padded as a row. */
static bool take_declared_separator(clc_cells *cells) {
  const char *at = cells->at;
  if (strncmp(at, "sep=", 4) != 0 || !at[4] || !strchr(",;\t|: ", at[4])) return false;
  cells->separator = at[4];
  return clc_next_row(cells);
}

/* As "id,tags" above "7,1;2;3": commas split every row alike, and the other is not in the first. */
static bool commas_fit_better(clc_cells other) {
  clc_cells start = {other.at, ','}, cells = start;
  row first, next;
  if (!take_row(&other, &first) || first.count > 1 || !take_row(&cells, &first)) return false;
  for (size_t rows = 1; is_in_sample(&start, &cells, rows) && take_row(&cells, &next); rows++)
    if (next.count != first.count || (rows == 1 && (next.start.after_gap || !next.numbers)))
      return false;
  return first.count > 1;
}

static void choose_separator(clc_cells *cells, char decimal, size_t header) {
  size_t scores[sizeof separators - 1], best = 0;
  for (size_t i = 0; i < CLC_LENGTH(scores); i++) {
    clc_cells start = {cells->at, separators[i]};
    if (header != CLC_NO_HEADER) skip_to(&start, header);
    scores[i] = score(start, decimal);
    if (scores[i] > best) best = scores[i];
  }
  if (cells->separator == decimal) cells->separator = ';';
  for (size_t i = CLC_LENGTH(scores); best && i--;)
    if (2 * scores[i] >= best) cells->separator = separators[i];
  if (best && decimal != ',' && commas_fit_better(*cells)) cells->separator = ',';
}

/* What has been seen above a row. */
typedef struct {
  row header, last;
  size_t most_filled;
  size_t numbers; /* since the header */
} above;

/* Whether a row with no numbers makes a title of all that is above it. A title may have a few
 * numbers, as in "Rate,100", but only if a table of another shape clearly begins here. */
static bool begins_table(const row *next, const above *seen, clc_cells below) {
  bool after_gap = next->start.after_gap, is_fuller = next->filled > seen->most_filled;
  if (!seen->numbers)
    return is_fuller ||
           (after_gap && (next->filled == next->count || next->filled == seen->most_filled));
  row first;
  if (next->filled < 2 || !take_row(&below, &first) || !first.numbers || first.count != next->count)
    return false;
  return next->count != seen->last.count ? after_gap || is_fuller : after_gap && is_fuller;
}

/* Returns a row with no cells if there is none. Leaves `body` after it. */
static row find_header(clc_cells *body) {
  clc_cells start = *body, cells = start;
  above seen = {0};
  row next;
  for (size_t rows = 0; is_in_sample(&start, &cells, rows) && take_row(&cells, &next); rows++) {
    if (next.numbers ? !next.begins_with_text : !next.filled) break;
    if (!next.numbers && begins_table(&next, &seen, cells)) {
      seen = (above){.header = next};
      *body = cells;
    }
    seen.last = next;
    seen.numbers += next.numbers;
    if (next.numbers > 1 || seen.numbers > MOST_IN_TITLE) break;
    if (next.filled > seen.most_filled) seen.most_filled = next.filled;
  }
  return seen.header;
}

/* Whether a row that has numbers also has text above a number. */
static bool has_name_above_number(clc_cells first) {
  clc_cells second = first;
  clc_next_row(&second);
  for (clc_cell upper, lower; clc_next_cell(&first, &upper) && clc_next_cell(&second, &lower);)
    if (is_text(upper) && read_number(lower, &(clc_numeral){0})) return true;
  return false;
}

/* Whether it reads as "country,2023,2024", or as the ",0,1,2" that pandas writes. */
static bool counts_columns(clc_cells cells) {
  clc_cell corner, cell;
  clc_numeral number;
  if (!clc_next_cell(&cells, &corner) || read_number(corner, &number)) return false;
  size_t count = 0;
  for (uint64_t last = 0; clc_next_cell(&cells, &cell) && cell.size; count++) {
    if (!read_number(cell, &number) || !number.is_whole || number.is_negative) return false;
    bool is_year = number.magnitude >= 1900 && number.magnitude <= 2100 && number.magnitude > last;
    if (!is_year && (corner.size || number.magnitude != count)) return false;
    last = number.magnitude;
  }
  return count >= 2;
}

clc_status clc_table_find(const char *text, char separator, char decimal, size_t header,
                          clc_table_layout *out) {
  *out = (clc_table_layout){.body = {text, separator}};
  if (!take_declared_separator(&out->body)) choose_separator(&out->body, decimal, header);
  if (header != CLC_FIND_HEADER && header != CLC_NO_HEADER) {
    if (!skip_to(&out->body, header))
      return CLC_FAIL("the header cannot be row %zu, which has nothing in it", header);
    clc_next_row(&out->body);
    out->header = out->body;
    return CLC_OK;
  }

  clc_cells start = out->body;
  row names = find_header(&out->body), first = {0};
  clc_cells ahead = out->body;
  take_row(&ahead, &first);
  if (!names.count && !first.count) return CLC_FAIL("it is empty");
  bool is_title = names.extent == 1 && first.extent > 1;
  /* As "Ann," above "Bob,2". */
  bool may_be_row =
      is_title && first.begins_with_text && first.count == names.count && !first.start.after_gap;
  if (header == CLC_NO_HEADER || may_be_row) {
    if (!is_title || may_be_row) out->body = start;
    out->is_unsure = header != CLC_NO_HEADER;
    return CLC_OK;
  }
  if (is_title && names.count == 1 && !first.start.after_gap && *names.start.at != '#')
    return CLC_FAIL(
        "row %zu has 1 cell, and row %zu has %zu; give header = false if the first is a "
        "title, or decimal = \",\" if it names one column with decimal commas",
        names.start.row, first.start.row, first.extent);
  if (names.count && !is_title)
    out->header = names.start;
  else
    out->is_unsure = has_name_above_number(first.start) || counts_columns(first.start);
  return CLC_OK;
}
