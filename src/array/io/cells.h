/* Walking over the rows and cells of a table's text, which ends in its only NUL. A cursor is a
 * value, so a copy of it looks ahead. Any thread may call these. */
#pragma once

#include "array/io/table_options.h"

typedef struct {
  const char *at;
  char separator;                   /* a space stands for any run of spaces and tabs */
  bool has_comments;                /* lines that begin with #, which are passed over */
  size_t uncommented_row;           /* one that is read all the same, from after its #; or 0 */
  size_t row;                       /* from 1, and counting empty ones, as a spreadsheet shows it */
  bool in_row;                      /* it has cells left */
  bool after_gap;                   /* an empty row lies just above */
  bool keeps_missing_rows;          /* such as ",,", if rows of as many cells follow */
  const char *next_filled;          /* where the next row that is not empty was found to be */
  size_t next_width;                /* its cells, or SIZE_MAX if it may be a note or is absent */
  const clc_table_options *options; /* for the code that asks what its cells hold */
} clc_cells;

typedef struct {
  const char *text; /* without its quotes, or the spaces round it */
  size_t size;
  bool is_quoted;
  bool is_unclosed; /* its quote is not closed where a cell ends, so it may swallow rows */
} clc_cell;

/* Moves to the next row that has something in it, or gives false. Most show that at once. */
bool clc_seek_row(clc_cells *cells);
static inline bool clc_next_row(clc_cells *cells) {
  if (cells->in_row || *cells->at <= '#' || *cells->at == cells->separator)
    return clc_seek_row(cells);
  cells->row++;
  cells->in_row = true;
  cells->after_gap = false;
  return true;
}

/* Takes the next cell of the row, or gives false. */
bool clc_next_cell(clc_cells *cells, clc_cell *out);

static inline bool clc_ends_cell(char c, char separator) {
  return c == separator || c == '\n' || c == '\r' || !c || (separator == ' ' && c == '\t');
}

/* Moves past a cell that is known to end there. */
static inline void clc_pass_cell(clc_cells *cells, const char *end) {
  if (cells->separator == ' ') {
    while (*end == ' ' || *end == '\t')
      end++;
    cells->at = end;
    cells->in_row = !clc_ends_cell(*end, ' ');
    if (cells->in_row) return;
  }
  cells->in_row = *end == cells->separator;
  cells->at = end + (cells->in_row ? 1 : *end == '\r' && end[1] == '\n' ? 2 : *end != '\0');
}

/* Passes a whole row, and counts its cells: all, and up to the last that is not empty. */
clc_status clc_count_cells(clc_cells *cells, size_t *all, size_t *extent);

/* The cell without spaces inside its quotes. */
clc_cell clc_cell_trimmed(clc_cell cell);

static inline bool clc_cell_is(clc_cell cell, const char *text) {
  return strncmp(cell.text, text, cell.size) == 0 && !text[cell.size];
}

/* Whether a trimmed cell is one of the usual marks for a missing value, such as NA. */
bool clc_cell_is_usual_mark(clc_cell cell);

/* Whether a trimmed cell is like "1 234", which is one number or two, but no name. */
bool clc_cell_has_spaced_numbers(clc_cell cell);

/* 1 or 0 for a trimmed cell that is a word for true or false, and else -1. */
int clc_cell_truth(clc_cell cell);

/* Whether a spreadsheet would run the text as a formula. */
bool clc_text_is_formula(const char *text);

/* Whether it would, or it or a loader would take the text for a number, a date, a truth value, a
 * missing value or nothing. After an apostrophe, such a text stays text. */
bool clc_text_needs_apostrophe(const char *text);

/* Appends the text that the cell stands for, without such an apostrophe, and a NUL. */
void clc_cell_add_text(clc_cell cell, clc_text *out);

/* Appends a cell that gives this text back. One that `is_alone` in its row gets quotes round its
 * spaces too, since nothing else shows that they do not separate cells. */
void clc_text_add_cell(const char *text, bool has_apostrophe, bool is_alone, clc_text *out);
