#include "array/io/table_rows.h"

static bool is_number(const clc_missing *mark, const clc_numeral *number) {
  if (number->real != mark->real) return false;
  uint64_t bits = number->is_negative ? -number->magnitude : number->magnitude;
  return !mark->is_integer || !number->is_whole || bits == (uint64_t)mark->integer;
}

bool clc_is_listed_missing(const clc_table_options *options, clc_cell cell,
                           const clc_numeral *number) {
  for (size_t i = 0; i < options->missing_count; i++) {
    const clc_missing *mark = &options->missing[i];
    if (mark->text ? clc_cell_is(cell, mark->text) : number && is_number(mark, number)) return true;
  }
  return false;
}

clc_cell_kind clc_cell_classify(clc_cell cell, const clc_table_options *options,
                                clc_numeral *number) {
  cell = clc_cell_trimmed(cell);
  if (!cell.size) return CLC_CELL_EMPTY;
  if (clc_numeral_read(cell.text, cell.size, 0, number)) return CLC_CELL_NUMBER;
  if (clc_cell_is_usual_mark(cell) || clc_is_listed_missing(options, cell, NULL))
    return CLC_CELL_MISSING;
  return CLC_CELL_TEXT;
}

static bool has_separator_by_quote(clc_cell cell) {
  for (size_t i = 1; !cell.is_quoted && i < cell.size; i++) {
    char left = cell.text[i - 1], right = cell.text[i];
    if ((left == '"' && *cell.text == '"' && strchr(CLC_SEPARATORS, right)) ||
        (right == '"' && strchr(CLC_SEPARATORS, left)))
      return true;
  }
  return false;
}

void clc_pass_row(clc_cells *cells, clc_row *out) {
  *out = (clc_row){.start = *cells, .first = {""}};
  for (clc_cell cell; clc_next_cell(cells, &cell);) {
    out->count++;
    clc_cell_kind kind = clc_cell_classify(cell, cells->options, &(clc_numeral){0});
    if (kind == CLC_CELL_EMPTY) continue;
    if (!out->filled++) out->first = clc_cell_trimmed(cell);
    out->extent = out->count;
    out->numbers += kind == CLC_CELL_NUMBER;
    out->missing += kind == CLC_CELL_MISSING;
    if (kind != CLC_CELL_TEXT) continue;
    out->texts++;
    out->begins_with_text |= out->count == 1;
    out->has_other_separator |= has_separator_by_quote(cell) || cell.is_unclosed;
    out->has_padded_cell |=
        cells->separator == '\t' && !cell.is_quoted && strchr(",;", cell.text[cell.size - 1]);
  }
}

bool clc_take_row(clc_cells *cells, clc_row *out) {
  if (!clc_next_row(cells)) return false;
  clc_pass_row(cells, out);
  return true;
}

bool clc_sample_next(clc_sample *sample, clc_row *out) {
  enum { FEWEST_ROWS = 4, MOST_BYTES = 1 << 18 };
  clc_cells *cells = &sample->cells;
  if (!sample->rows) sample->start = cells->at;
  bool is_full = sample->rows == CLC_MOST_SAMPLED || cells->at - sample->start >= MOST_BYTES;
  if (sample->rows++ >= FEWEST_ROWS && is_full) return false;
  return out ? clc_take_row(cells, out) : clc_next_row(cells);
}

bool clc_skip_to_row(clc_cells *cells, size_t wanted) {
  cells->uncommented_row = wanted;
  clc_cells ahead = *cells;
  while (clc_next_row(&ahead) && ahead.row < wanted)
    *cells = ahead;
  return ahead.in_row && ahead.row == wanted;
}
