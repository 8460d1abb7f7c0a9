#include "array/io/table_names.h"

#include <math.h>

typedef enum { DIGIT, SMALL, CAPITAL, OTHER, INITIALS } initial;

/* What the sample has in one column. */
typedef struct {
  uint8_t numbers, wholes, years, texts;
  uint8_t initials[INITIALS]; /* of the texts */
} tally;
_Static_assert(CLC_MOST_SAMPLED <= UINT8_MAX, "a tally counts a whole sample");

static initial initial_of(clc_cell cell) {
  char c = *clc_cell_trimmed(cell).text;
  return clc_is_digit(c)        ? DIGIT
         : c >= 'a' && c <= 'z' ? SMALL
         : c >= 'A' && c <= 'Z' ? CAPITAL
                                : OTHER;
}

static bool is_year(const clc_numeral *number) {
  return number->is_whole && number->real >= 1800 && number->real <= 2100;
}

static void count_columns(clc_cells start, tally *columns, size_t width) {
  for (clc_sample sample = {start}; clc_sample_next(&sample, NULL);) {
    clc_cell cell;
    for (tally *column = columns; column < columns + width && clc_next_cell(&sample.cells, &cell);
         column++) {
      clc_numeral number;
      clc_cell_kind kind = clc_cell_classify(cell, start.options, &number);
      if (kind == CLC_CELL_TEXT) {
        column->texts++;
        column->initials[initial_of(cell)]++;
      } else if (kind == CLC_CELL_NUMBER && !isnan(number.real)) {
        column->numbers++;
        column->wholes += number.is_whole;
        column->years += is_year(&number);
      }
    }
  }
}

/* The numbers of one row, from left to right. */
typedef struct {
  size_t count, wholes, years;
  double first, last, step;
  bool falls, is_uneven;
} series;

static series series_of(clc_cells cells) {
  series found = {0};
  for (clc_cell cell; clc_next_cell(&cells, &cell);) {
    clc_numeral number;
    if (clc_cell_classify(cell, cells.options, &number) != CLC_CELL_NUMBER) continue;
    double step = number.real - found.last;
    if (!found.count) found.first = number.real;
    if (found.count == 1) found.step = step;
    if (found.count && !(step > 0)) found.falls = true;
    if (found.count && !(fabs(step - found.step) < 1e-9 * fabs(step))) found.is_uneven = true;
    found.last = number.real;
    found.count++;
    found.wholes += number.is_whole;
    found.years += is_year(&number);
  }
  return found;
}

/* What lies below a row's numbers, in all. */
typedef struct {
  size_t numbers, wholes, years;
} totals;

/* Names that are numbers are mostly years, places or steps. A label or an empty cell at the row's
 * start makes a header far more likely, and rules out a matrix that was saved without names. */
static bool numbers_stand_out(const clc_row *row, bool has_empty_corner, const series *own,
                              const series *next, totals below) {
  bool is_labelled = row->texts || has_empty_corner;
  bool are_years = own->years == own->count,
       are_new_years = are_years && 2 * below.years < below.numbers;
  bool are_places = own->first == 0 && !own->is_uneven && own->last == (double)(own->count - 1) &&
                    own->wholes == own->count;
  /* How many fractions lie below whole numbers, if nothing else does. */
  size_t fractions = own->wholes == own->count && !below.wholes ? below.numbers : 0;
  if (!is_labelled)
    return (are_new_years && below.wholes < below.numbers) ||
           (are_places && own->count >= 2 && fractions >= 2 * own->count) ||
           (!own->falls && own->count >= 3 && fractions >= 4 * own->count);
  return are_new_years || (are_years && own->count >= 2 && !own->falls) ||
         (are_places && !row->texts) || /* pandas writes ",0,1,2" */
         (own->count >= 3 && !own->is_uneven && next->is_uneven) || fractions >= 2 * own->count;
}

clc_status clc_judge_row(const clc_row *row, clc_cells below, clc_row_verdict *out) {
  *out = (clc_row_verdict){.has_blank = row->missing};
  CLC_AUTO_FREE tally *columns = CLC_TRY_ALLOC(calloc(row->count, sizeof *columns));
  count_columns(below, columns, row->count);

  totals under_numbers = {0};
  bool has_odd_text = false; /* as "state" above "Alabama", or "Day" above dates */
  bool has_empty_corner = false;
  clc_cells cells = row->start;
  clc_cell cell;
  for (const tally *column = columns; clc_next_cell(&cells, &cell); column++) {
    clc_cell_kind kind = clc_cell_classify(cell, cells.options, &(clc_numeral){0});
    bool has_numbers = column->numbers && column->numbers >= column->texts;
    if (kind == CLC_CELL_EMPTY && column == columns) has_empty_corner = true;
    if (kind == CLC_CELL_EMPTY && has_numbers && column > columns) out->has_blank = true;
    if (kind == CLC_CELL_TEXT) {
      out->names += has_numbers;
      for (initial other = DIGIT; other < OTHER && column->texts >= 2; other++)
        if (column->initials[other] == column->texts && other != initial_of(cell) &&
            initial_of(cell) != OTHER)
          has_odd_text = true;
    } else if (kind == CLC_CELL_NUMBER) {
      under_numbers.numbers += column->numbers;
      under_numbers.wholes += column->wholes;
      under_numbers.years += column->years;
    }
  }
  if (!row->numbers) return CLC_OK;
  clc_next_row(&below);
  series own = series_of(row->start), next = series_of(below);
  out->stands_out = out->names || has_odd_text ||
                    numbers_stand_out(row, has_empty_corner, &own, &next, under_numbers);
  return CLC_OK;
}
