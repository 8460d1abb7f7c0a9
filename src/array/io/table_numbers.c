#include "array/io/table_numbers.h"

#include "array/io/table_rows.h"
#include "core/base/cancel.h"
#include "core/base/encoding.h"
#include "core/base/room.h"

#include <math.h>

typedef clc_table_spot spot;

typedef struct {
  const clc_table *table;
  const char
      *decimals; /* NULL, or for each column the mark that its groups of digits imply, or 0 */
  clc_dtype type;
  bool has_fraction; /* so the type that was tried has to give way */
  spot first_huge;   /* the first whole number that does not fit the type that was tried */
  char mark;         /* the decimal one, once a number has shown it */
  spot first_mark;   /* the first number to show it; or to show it beyond doubt, once one has */
  bool is_mark_sure;
} reader;

clc_status clc_table_blame(const clc_table *table, const spot *at, clc_status status) {
  const char *name = table->names ? table->names[at->column] : "";
  clc_error_prefix("row %zu, column %zu%s%s%s: %s ", at->row, at->column + 1, *name ? " (" : "",
                   *name ? clc_excerpt_of(name).text : "", *name ? ")" : "",
                   clc_excerpt(at->cell.text, at->cell.size).text);
  return status;
}

static clc_status no_number(const reader *self, const spot *at) {
  const clc_table *table = self->table;
  CLC_AUTO_FREE char *text = CLC_TRY_ALLOC(clc_copy_of(at->cell.text, at->cell.size));
  bool may_be_row = table->width == 1 && strpbrk(text, " |");
  return clc_table_blame(
      table, at,
      CLC_FAIL("is not a number; pick the columns that hold numbers with `columns`, or list it in "
               "`missing` if it stands for a missing value%s%s%s",
               clc_table_hint(&table->layout).text,
               may_be_row ? "; if it is several cells, give their `separator`" : "",
               clc_is_utf8(text) ? "" : "; it is not in UTF-8, so give `encoding`"));
}

clc_status clc_table_doubt(const clc_table *table, const spot *at) {
  return clc_table_blame(
      table, at,
      CLC_FAIL("may have a decimal mark or a mark for thousands; give the table's decimal "
               "mark as decimal = \".\" or decimal = \",\""));
}

/* All the numbers have to agree on the decimal mark. Only the option, or a number such as
 * 1.234.567 in its column, makes 1.234 a thousand. */
static clc_status note_mark(reader *self, const clc_numeral *number, const spot *at) {
  if (self->mark && self->mark != number->mark) {
    if (self->table->options->decimal)
      return clc_table_blame(self->table, at,
                             CLC_FAIL("does not go with decimal = \"%c\"", self->mark));
    if (number->is_doubtful) return clc_table_doubt(self->table, at);
    const spot *first = &self->first_mark;
    if (!self->is_mark_sure) return clc_table_doubt(self->table, first);
    return clc_table_blame(self->table, at,
                           CLC_FAIL("has another decimal mark than %s in row %zu, column %zu",
                                    clc_excerpt(first->cell.text, first->cell.size).text,
                                    first->row, first->column + 1));
  }
  if (!self->mark || (!self->is_mark_sure && !number->is_doubtful)) self->first_mark = *at;
  self->mark = number->mark;
  self->is_mark_sure |= !number->is_doubtful;
  return CLC_OK;
}

static bool store_real(clc_dtype type, const clc_numeral *number, void *out) {
  double stored = number->real;
  if (type == CLC_DOUBLE) {
    memcpy(out, &stored, sizeof stored);
  } else {
    clc_number_store(type, (clc_number){.real = stored}, out);
    stored = clc_number_load(type, out).real;
  }
  return !isinf(stored) || (isinf(number->real) && !number->is_huge);
}

static bool store_integer(clc_dtype type, const clc_numeral *number, void *out) {
  uint64_t magnitude = number->magnitude;
  if (!number->is_whole) { /* such as 12.0 */
    if (!(fabs(number->real) < 0x1p53) || number->real != floor(number->real)) return false;
    magnitude = (uint64_t)fabs(number->real);
  }
  bool is_negative = number->is_negative && magnitude;
  int64_t integer = (int64_t)(is_negative ? -magnitude : magnitude);
  if (number->is_huge || is_negative != (type != CLC_ULONG && integer < 0)) return false;
  if (type == CLC_LONG) {
    memcpy(out, &integer, sizeof integer);
    return true;
  }
  clc_number_store(type, (clc_number){integer}, out);
  return clc_number_fits(type, integer);
}

bool clc_table_store(clc_dtype type, const clc_numeral *number, void *out) {
  return clc_dtype_is_float(type) ? store_real(type, number, out)
                                  : store_integer(type, number, out);
}

/* Takes the next cell, and its number. Most are read without first finding where they end. */
static inline clc_status take_number(reader *self, clc_cells *cells, spot *at, clc_numeral *out) {
  const clc_table_options *options = self->table->options;
  const char *start = cells->at;
  char mark = self->mark == cells->separator ? 0 : self->mark;
  const char *end = clc_numeral_take_plain(start, self->table->end, mark, out);
  if (end && clc_ends_cell(*end, cells->separator)) {
    at->cell = (clc_cell){start, end - start};
    clc_pass_cell(cells, end);
  } else {
    clc_next_cell(cells, &at->cell);
    at->cell = clc_cell_trimmed(at->cell);
    *out = (clc_numeral){.real = NAN};
    if (!at->cell.size) return CLC_OK;
    char decimal = self->decimals ? self->decimals[at->column] : options->decimal;
    if (!clc_numeral_read(at->cell.text, at->cell.size, decimal, out)) {
      *out = (clc_numeral){.real = NAN};
      bool is_missing =
          clc_cell_is_usual_mark(at->cell) || clc_is_listed_missing(options, at->cell, NULL);
      return is_missing ? CLC_OK : no_number(self, at);
    }
  }
  if (options->missing_count && clc_is_listed_missing(options, at->cell, out))
    *out = (clc_numeral){.real = NAN};
  bool is_news = out->mark && !(out->mark == self->mark && self->is_mark_sure);
  return is_news ? note_mark(self, out, at) : CLC_OK;
}

static inline clc_status store(reader *self, const clc_numeral *number, const spot *at, void *out) {
  if (clc_dtype_is_float(self->type)) {
    if (store_real(self->type, number, out)) return CLC_OK;
  } else if (self->table->options->type == CLC_NO_DTYPE) {
    self->has_fraction |= !number->is_whole;
    if (!store_integer(self->type, number, out) && !self->first_huge.row) self->first_huge = *at;
    return CLC_OK;
  } else if (store_integer(self->type, number, out)) {
    return CLC_OK;
  }
  return clc_table_blame(self->table, at,
                         CLC_FAIL("does not fit the type %s", clc_dtypes[self->type].name));
}

/* Reads up to `most` cells while they are short whole numbers, and returns how many. These have the
 * most cells to a byte, so the general way would cost them the most. */
static size_t read_short_wholes(clc_cells *cells, size_t most, clc_dtype type, clc_number *out) {
  enum { MOST_DIGITS = 15 }; /* which a double holds too */
  clc_cells here = {cells->at, cells->separator, .in_row = true};
  size_t count = 0;
  for (; count < most; count++) {
    bool is_negative = *here.at == '-';
    const char *start = here.at + is_negative, *at = start;
    uint64_t value = 0;
    for (; clc_is_digit(*at); at++)
      value = value * 10 + (*at - '0');
    if (!clc_ends_cell(*at, here.separator) || at == start || at - start > MOST_DIGITS) break;
    if (type == CLC_LONG)
      out[count].integer = is_negative ? -(int64_t)value : (int64_t)value;
    else
      out[count].real = is_negative ? -(double)value : (double)value;
    clc_pass_cell(&here, at);
  }
  cells->at = here.at;
  cells->in_row = here.in_row;
  return count;
}

/* Stops early after a fraction in a table that is tried as whole numbers. */
static clc_status read_rows(reader *self, clc_cells *cells, size_t rows, char *out) {
  const clc_table *table = self->table;
  size_t size = clc_dtypes[self->type].size;
  bool is_direct = !table->options->column_count && !table->options->missing_count &&
                   (self->type == CLC_LONG || self->type == CLC_DOUBLE);
  for (; rows && !self->has_fraction && clc_next_row(cells);
       rows--, out += table->pick_count * size) {
    size_t done = is_direct ? read_short_wholes(cells, table->width, self->type, (void *)out) : 0;
    const clc_table_pick *next = table->picks + done, *end = table->picks + table->pick_count;
    for (spot at = {cells->row, done}; next < end; at.column++) {
      if (next->column != at.column) {
        clc_next_cell(cells, &at.cell);
        continue;
      }
      clc_numeral number;
      CLC_TRY(take_number(self, cells, &at, &number));
      for (; next < end && next->column == at.column; next++)
        CLC_TRY(store(self, &number, &at, out + next->slot * size));
    }
  }
  return CLC_OK;
}

/* What only the whole table shows. Semicolons go with decimal commas. */
static clc_status check_doubts(const reader *self) {
  char usual_mark = self->table->layout.body.separator == ';' ? ',' : '.';
  if (self->mark && !self->is_mark_sure && self->mark != usual_mark)
    return clc_table_doubt(self->table, &self->first_mark);
  if (self->table->layout.is_unsure)
    return CLC_FAIL(
        "row %zu may be a header or a row of numbers; give header = %zu or header = false",
        self->table->first_row, self->table->first_row);
  return CLC_OK;
}

/* Leaves `out` alone if the type has to give way. */
static clc_status read_as(reader *self, clc_dtype type, clc_contents *out) {
  size_t rows = self->table->rows, width = self->table->pick_count;
  size_t row_size = width * clc_dtypes[type].size, limit = self->table->limits->array_bytes;
  clc_shape shape = {2, {rows, width}};
  if (rows > limit / row_size)
    return CLC_FAIL("its shape %s of %s is more than %s of %zu bytes", clc_shape_text(&shape).text,
                    clc_dtypes[type].name, clc_limit_words(self->table->limits), limit);
  self->type = type;
  self->has_fraction = false;
  self->first_huge = (spot){0};
  CLC_AUTO_FREE char *elements = CLC_TRY_ROOM(rows * row_size);
  clc_cells cells = self->table->layout.body;
  for (size_t done = 0, step = CLC_CANCEL_STEP / row_size + 1; done < rows; done += step) {
    CLC_TRY(clc_cancel_check());
    CLC_TRY(read_rows(self, &cells, rows - done < step ? rows - done : step,
                      elements + done * row_size));
    if (self->has_fraction) return CLC_OK;
  }
  if (self->first_huge.row) return CLC_OK;
  CLC_TRY(check_doubts(self));
  void *block = elements;
  elements = NULL;
  return clc_contents_take(out, type, &shape, block);
}

/* With no type given, it tries long, and then whichever the numbers turn out to need. */
static clc_status read_table(const clc_table *table, const char *decimals, clc_contents *out) {
  const clc_table_options *options = table->options;
  reader self = {table, decimals, .mark = options->decimal, .is_mark_sure = options->decimal};
  CLC_TRY(read_as(&self, options->type == CLC_NO_DTYPE ? CLC_LONG : options->type, out));
  if (self.has_fraction)
    return read_as(&self, table->limits->has_double ? CLC_DOUBLE : CLC_FLOAT, out);
  spot past_long = self.first_huge;
  if (!past_long.row) return CLC_OK;
  CLC_TRY(read_as(&self, CLC_ULONG, out));
  if (!self.first_huge.row) return CLC_OK;
  return clc_table_blame(
      table, &past_long,
      CLC_FAIL("does not fit the type long, and not every number fits ulong; ask for "
               "another `type`, or leave the column "
               "out with `columns`"));
}

/* Notes the decimal mark of each picked column that has a number such as 1,234,567 or 1,234.5, and
 * gives whether there is any. */
static bool find_groups(const clc_table *table, char *decimals) {
  bool has_any = false;
  clc_cells cells = table->layout.body;
  for (size_t row = 0; row < table->rows && !clc_cancel_check() && clc_next_row(&cells); row++) {
    const clc_table_pick *next = table->picks, *end = next + table->pick_count;
    clc_cell cell;
    for (size_t column = 0; next < end && clc_next_cell(&cells, &cell); column++) {
      if (next->column != column) continue;
      while (next < end && next->column == column)
        next++;
      clc_numeral number;
      if (clc_cell_classify(cell, table->options, &number) != CLC_CELL_NUMBER || !number.has_groups)
        continue;
      decimals[column] = number.mark;
      has_any = true;
    }
  }
  return has_any;
}

/* A table with 1,234 and 1,234,567 always fails at first, since they disagree on the decimal mark.
 * So only a failure pays for the search for groups. */
clc_status clc_table_numbers(const clc_table *table, clc_contents *out) {
  clc_status status = read_table(table, NULL, out);
  if (status != CLC_ERROR || table->options->decimal) return status;
  CLC_AUTO_FREE char *decimals = calloc(table->width, 1);
  return decimals && find_groups(table, decimals) ? read_table(table, decimals, out) : status;
}
