/* What a table's cells and rows hold, for the code that finds its layout. That goes by a sample of
 * the first rows. Any thread may call these. */
#pragma once

#include "array/io/cells.h"
#include "array/io/numeral.h"

/* In the order of preference: a comma may also be inside a number. */
#define CLC_SEPARATORS "\t;,"

typedef enum { CLC_CELL_EMPTY, CLC_CELL_MISSING, CLC_CELL_NUMBER, CLC_CELL_TEXT } clc_cell_kind;

/* Sets `number` if the cell is one. */
clc_cell_kind clc_cell_classify(clc_cell cell, const clc_table_options *options,
                                clc_numeral *number);

/* Whether the option `missing` lists the text of a trimmed cell, or its number, which may be NULL.
 */
bool clc_is_listed_missing(const clc_table_options *options, clc_cell cell,
                           const clc_numeral *number);

typedef struct {
  clc_cells start;
  clc_cell first;                         /* of its cells that are filled, trimmed */
  size_t count;                           /* of its cells */
  size_t filled, numbers, missing, texts; /* the first is the sum of the others */
  size_t extent;                          /* up to the last one that is filled */
  bool begins_with_text;
  bool has_other_separator; /* next to a quote */
  bool has_padded_cell;     /* as in "1,<tab>2", where the tab is only a space */
} clc_row;

/* Passes the row that the cursor is at the start of. */
void clc_pass_row(clc_cells *cells, clc_row *out);

/* Passes the next row that has something in it, or gives false. */
bool clc_take_row(clc_cells *cells, clc_row *out);

/* Whether two rows are as long as each other, but for separators at their ends. */
static inline bool clc_rows_fit(const clc_row *a, const clc_row *b) {
  return a->extent <= b->count && b->extent <= a->count;
}

enum { CLC_MOST_SAMPLED = 100 };

/* A walk over the rows of a sample. Start from {cells}. */
typedef struct {
  clc_cells cells;
  size_t rows; /* so far */
  const char *start;
} clc_sample;

/* Moves to the start of its next row, or gives false. With `out`, it also passes that row. */
bool clc_sample_next(clc_sample *sample, clc_row *out);

/* Moves to just before a row, and gives whether that has something in it. If it is a comment, it is
 * read as a row from now on. */
bool clc_skip_to_row(clc_cells *cells, size_t wanted);
