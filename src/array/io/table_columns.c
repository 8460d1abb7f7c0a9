/* One walk over the rows finds out what each column holds, and reads most of them. Those that turn
 * out to be something else than their first cells suggested are read again in a second walk. */
#include "array/io/table_columns.h"

#include "array/io/dates.h"
#include "array/io/table_rows.h"
#include "core/base/cancel.h"
#include "core/base/encoding.h"
#include "core/base/room.h"

#include <math.h>

typedef clc_table_spot spot;

typedef enum { BLANK, WHOLES, REALS, TRUTHS, DATES, TEXTS } kind;

/* The first numbers in a column that have one of the two decimal marks. */
typedef struct {
  spot sure, doubtful;
} mark_use;

typedef struct {
  size_t place; /* in the file */
  kind kind;
  bool is_read;      /* by this walk */
  bool is_stale;     /* what has been read of it is of no use */
  clc_number *cells; /* reals, but for WHOLES */
  clc_text texts;
  bool has_missing, has_negative;
  bool is_past_long, is_past_ulong;
  bool has_groups;   /* such as 1,234,567 */
  mark_use marks[2]; /* of points, and of commas */
  spot orders[3];    /* the first dates that read two ways, or show either order */

  /* For the second walk. */
  clc_dtype type;
  char decimal;
  clc_date_order date_order;
} column;

typedef struct {
  const clc_table *table;
  column *columns;
  size_t count;
  bool is_second_walk;
  clc_text not_ascii; /* the latest such cells, which are checked together */
} reader;

static void reader_free(reader *self) {
  for (size_t i = 0; i < self->count; i++) {
    free(self->columns[i].cells);
    clc_text_free(&self->columns[i].texts);
  }
  free(self->columns);
  clc_text_free(&self->not_ascii);
}

static inline void note(spot *first, const spot *at) {
  if (!first->row) *first = *at;
}

static void become_text(column *self, size_t row) {
  self->kind = TEXTS;
  self->is_stale = row > 0;
  self->is_read = !self->is_stale;
}

/* `rows` have been read. */
static void become_reals(column *self, size_t rows) {
  for (size_t i = 0; i < rows; i++)
    self->cells[i].real = (double)self->cells[i].integer;
  self->kind = REALS;
}

/* Text */

static clc_status add_text(reader *self, column *to, const spot *at) {
  const clc_table_options *options = self->table->options;
  clc_cell cell = at->cell;
  if (options->missing_count && clc_is_listed_missing(options, clc_cell_trimmed(cell), NULL))
    cell.size = 0;
  unsigned char bits = 0;
  for (size_t i = 0; i < cell.size; i++)
    bits |= cell.text[i];
  if (bits & 0x80) {
    clc_text_add(&self->not_ascii, cell.text, cell.size);
    clc_text_add(&self->not_ascii, " ", 1);
  }
  clc_cell_add_text(cell, &to->texts);
  return clc_text_check(&to->texts);
}

/* Checks the text that has been read since `cells`. Only a failure pays for finding the cell. */
static clc_status check_encoding(reader *self, clc_cells cells) {
  CLC_TRY(clc_text_check(&self->not_ascii));
  if (!self->not_ascii.size || clc_is_utf8(self->not_ascii.data)) {
    clc_text_clear(&self->not_ascii);
    return CLC_OK;
  }
  while (clc_next_row(&cells)) {
    const column *next = self->columns, *end = next + self->count;
    for (spot at = {cells.row}; next < end && clc_next_cell(&cells, &at.cell); at.column++) {
      if (next->place != at.column) continue;
      next++;
      CLC_AUTO_FREE char *text = CLC_TRY_ALLOC(clc_copy_of(at.cell.text, at.cell.size));
      if (!clc_is_utf8(text))
        return clc_table_blame(self->table, &at,
                               CLC_FAIL("is not in UTF-8; give the file's encoding, such as "
                                        "encoding = \"windows-1252\""));
    }
  }
  return CLC_FAIL("it is not in UTF-8");
}

/* The first walk */

static inline bool is_missing(const clc_table_options *options, clc_cell cell) {
  return !cell.size || clc_cell_is_usual_mark(cell) || clc_is_listed_missing(options, cell, NULL);
}

static void add_missing(column *self, size_t row) {
  if (self->kind == WHOLES) become_reals(self, row);
  self->has_missing = true;
  self->cells[row].real = NAN;
}

static inline void add_number(column *self, size_t row, const clc_numeral *number, const spot *at) {
  if (self->kind == BLANK) self->kind = self->has_missing ? REALS : WHOLES;
  if (self->kind == WHOLES && !number->is_whole) become_reals(self, row);
  if (number->mark) {
    mark_use *use = &self->marks[number->mark == ','];
    note(number->is_doubtful ? &use->doubtful : &use->sure, at);
    self->has_groups |= number->has_groups;
  }
  uint64_t magnitude = number->magnitude;
  self->has_negative |= number->is_negative;
  if (number->is_whole &&
      (number->is_huge || magnitude > (uint64_t)INT64_MAX + number->is_negative)) {
    self->is_past_long = true;
    self->is_past_ulong |= number->is_huge || number->is_negative;
  }
  if (self->kind == WHOLES)
    self->cells[row].integer = (int64_t)(number->is_negative ? -magnitude : magnitude);
  else
    self->cells[row].real = number->real;
}

/* Gives false if the cell makes its column one of text. */
static bool add_value(const clc_table_options *options, column *self, size_t row, const spot *at) {
  clc_cell cell = clc_cell_trimmed(at->cell);
  clc_numeral number;
  clc_date date;
  int truth = 0;
  if (options->missing_count && clc_is_listed_missing(options, cell, NULL))
    return add_missing(self, row), true;
  if ((self->kind == DATES || self->kind == BLANK) &&
      clc_date_read(cell.text, cell.size, self->date_order, &date)) {
    self->kind = DATES;
    self->cells[row].real = date.seconds;
    if (date.shows || date.reads_two_ways) note(&self->orders[date.shows], at);
  } else if (cell.size && clc_numeral_read(cell.text, cell.size, options->decimal, &number)) {
    if (isnan(number.real) || clc_is_listed_missing(options, cell, &number))
      add_missing(self, row);
    else if (self->kind <= REALS)
      add_number(self, row, &number, at);
    else
      return false;
  } else if (is_missing(options, cell) || (self->kind == DATES && clc_cell_is(cell, "NaT"))) {
    add_missing(self, row);
  } else if ((self->kind == TRUTHS || self->kind == BLANK) && (truth = clc_cell_truth(cell)) >= 0) {
    self->kind = TRUTHS;
    self->cells[row].real = truth;
  } else {
    return false;
  }
  return true;
}

/* The second walk reads numbers whose type and decimal mark are known. */
static clc_status store_number(const clc_table *table, column *self, size_t row, const spot *at) {
  clc_cell cell = clc_cell_trimmed(at->cell);
  clc_numeral number;
  if (!clc_numeral_read(cell.text, cell.size, self->decimal, &number) ||
      clc_is_listed_missing(table->options, cell, &number))
    number = (clc_numeral){.real = NAN};
  if (clc_table_store(self->type, &number, (char *)self->cells + row * clc_dtypes[self->type].size))
    return CLC_OK;
  return clc_table_blame(table, at,
                         CLC_FAIL("does not fit the type %s", clc_dtypes[self->type].name));
}

/* Most numbers are read without first finding where they end. */
static inline bool take_plain_number(const clc_table *table, clc_cells *cells, column *to,
                                     size_t row, spot *at) {
  clc_numeral number;
  char mark =
      cells->separator != ',' && (to->marks[1].sure.row || to->marks[1].doubtful.row) ? ',' : '.';
  const char *end = clc_numeral_take_plain(cells->at, table->end, mark, &number);
  if (!end || !clc_ends_cell(*end, cells->separator)) return false;
  at->cell = (clc_cell){cells->at, end - cells->at};
  clc_pass_cell(cells, end);
  add_number(to, row, &number, at);
  return true;
}

static clc_status read_row(reader *self, clc_cells *cells, size_t row) {
  const clc_table *table = self->table;
  bool is_direct =
      !self->is_second_walk && !table->options->missing_count && !table->options->decimal;
  column *next = self->columns, *end = next + self->count;
  for (spot at = {cells->row}; next < end; at.column++) {
    column *to = next->place == at.column ? next++ : NULL;
    bool has_numbers = to && (to->kind == WHOLES || to->kind == REALS);
    if (has_numbers && is_direct && take_plain_number(table, cells, to, row, &at)) continue;
    clc_next_cell(cells, &at.cell);
    if (!to || !to->is_read) continue;
    if (has_numbers && self->is_second_walk)
      CLC_TRY(store_number(table, to, row, &at));
    else if (to->kind != TEXTS && !add_value(table->options, to, row, &at))
      become_text(to, row);
    if (to->kind == TEXTS && to->is_read) CLC_TRY(add_text(self, to, &at));
  }
  return CLC_OK;
}

static clc_status walk(reader *self) {
  clc_cells cells = self->table->layout.body, checked = cells;
  for (size_t row = 0; row < self->table->rows && clc_next_row(&cells); row++) {
    CLC_TRY(read_row(self, &cells, row));
    if (cells.at - checked.at < CLC_CANCEL_STEP / 16) continue;
    CLC_TRY(clc_cancel_check());
    CLC_TRY(check_encoding(self, checked));
    checked = cells;
  }
  return check_encoding(self, checked);
}

/* What only a whole column, or all of them, can show */

/* The usual mark, unless only the other one is beyond doubt somewhere. Semicolons go with commas.
 */
static char decimal_mark(const reader *self) {
  if (self->table->options->decimal) return self->table->options->decimal;
  bool is_sure[2] = {0}, is_comma = self->table->layout.body.separator == ';';
  for (const column *each = self->columns; each < self->columns + self->count; each++)
    for (size_t i = 0; i < 2; i++)
      is_sure[i] |= each->kind == REALS && each->marks[i].sure.row && !each->marks[!i].sure.row;
  return (is_sure[!is_comma] && !is_sure[is_comma]) != is_comma ? ',' : '.';
}

static clc_status settle_numbers(const clc_table *table, column *self, char decimal) {
  const mark_use *other = &self->marks[decimal != ','];
  bool is_too_long = self->is_past_ulong || (self->is_past_long && self->has_negative);
  if (other->sure.row ||
      (is_too_long && self->kind == WHOLES && table->options->type == CLC_NO_DTYPE)) {
    become_text(self, 1);
    return CLC_OK;
  }
  if (other->doubtful.row && !self->has_groups) return clc_table_doubt(table, &other->doubtful);
  clc_dtype read_as = self->kind == WHOLES ? CLC_LONG : CLC_DOUBLE;
  self->type = table->options->type != CLC_NO_DTYPE ? table->options->type
               : self->kind == WHOLES               ? (self->is_past_long ? CLC_ULONG : CLC_LONG)
               : table->limits->has_double          ? CLC_DOUBLE
                                                    : CLC_FLOAT;
  self->decimal = decimal;
  self->is_stale = self->type != read_as || self->is_past_long || other->doubtful.row;
  return CLC_OK;
}

static clc_status settle_dates(const clc_table *table, column *self) {
  const spot *doubt = &self->orders[CLC_EITHER_FIRST], *day = &self->orders[CLC_DAY_FIRST],
             *month = &self->orders[CLC_MONTH_FIRST];
  clc_date_order given = table->options->date_order;
  const spot *against = given == CLC_DAY_FIRST ? month : day;
  if (given && against->row)
    return clc_table_blame(
        table, against,
        CLC_FAIL("does not go with dayfirst = %s", against == month ? "true" : "false"));
  if (day->row && month->row)
    return clc_table_blame(
        table, day,
        CLC_FAIL("has its day first, and %s in row %zu has its month first, so no "
                 "value of dayfirst fits; list the column in `text`",
                 clc_excerpt(month->cell.text, month->cell.size).text, month->row));
  if (doubt->row && !given && !day->row && !month->row)
    return clc_table_blame(table, doubt,
                           CLC_FAIL("may have its day or its month first; give dayfirst = true or "
                                    "dayfirst = false"));
  self->is_stale = doubt->row && !given && day->row;
  if (day->row) self->date_order = CLC_DAY_FIRST;
  return CLC_OK;
}

/* Results */

/* Gives the column the type that it ends with, in place. Only numbers have theirs already. */
static clc_status narrow(const clc_table *table, column *self) {
  if (self->kind == WHOLES || self->kind == REALS) return CLC_OK;
  self->type = self->kind == TRUTHS && !self->has_missing ? CLC_BOOL
               : table->limits->has_double                ? CLC_DOUBLE
               : self->kind == DATES                      ? CLC_LONG
                                                          : CLC_FLOAT;
  size_t size = clc_dtypes[self->type].size;
  for (size_t row = 0; self->type != CLC_DOUBLE && row < table->rows; row++) {
    clc_number number = self->cells[row];
    if (self->type == CLC_LONG && number.real != floor(number.real))
      return CLC_FAIL("the dates of %s need doubles, which %s lacks; list the column in `text`",
                      clc_excerpt_of(table->names[self->place]).text, table->limits->device);
    if (self->type != CLC_FLOAT) number.integer = (int64_t)number.real;
    clc_number_store(self->type, number, (char *)self->cells + row * size);
  }
  return CLC_OK;
}

static clc_status give(const clc_table *table, column *self, clc_contents *out) {
  clc_member *member = NULL;
  if (self->kind != TEXTS) CLC_TRY(narrow(table, self));
  CLC_TRY(clc_contents_add(out, table->names[self->place], &member));
  clc_member_describe(member, self->type, &(clc_shape){1, {table->rows}});
  member->is_list = self->kind == TEXTS;
  member->list = clc_text_take(&self->texts);
  if (member->is_list) return CLC_OK;
  member->elements = member->block = self->cells;
  self->cells = NULL;
  return CLC_OK;
}

static clc_status make_columns(reader *self) {
  const clc_table *table = self->table;
  const clc_limits *limits = table->limits;
  size_t nbytes = table->rows * sizeof(clc_number);
  if (nbytes > limits->array_bytes || nbytes > limits->total_bytes / table->pick_count)
    return CLC_FAIL("its %zu rows of %zu columns are more than %s of %zu bytes", table->rows,
                    table->pick_count, clc_limit_words(limits),
                    nbytes > limits->array_bytes ? limits->array_bytes : limits->total_bytes);
  CLC_TRY(clc_room_check(table->pick_count * (nbytes + sizeof(column))));
  self->columns = CLC_TRY_ALLOC(calloc(table->pick_count, sizeof *self->columns));
  for (size_t i = 0; i < table->pick_count; i++) {
    size_t place = table->picks[i].column;
    if (i && place == table->picks[i - 1].column) continue;
    column *next = &self->columns[self->count++];
    *next = (column){place, table->is_text[place] ? TEXTS : BLANK, .is_read = true,
                     .date_order = table->options->date_order};
    next->cells = CLC_TRY_ROOM(nbytes);
  }
  return CLC_OK;
}

clc_status clc_table_columns(const clc_table *table, clc_contents *out) {
  CLC_SCOPED(reader, self);
  self.table = table;
  CLC_TRY(make_columns(&self));
  CLC_TRY(walk(&self));
  char decimal = decimal_mark(&self);
  for (column *each = self.columns; each < self.columns + self.count; each++) {
    if (each->kind == WHOLES || each->kind == REALS) CLC_TRY(settle_numbers(table, each, decimal));
    if (each->kind == DATES) CLC_TRY(settle_dates(table, each));
    each->is_read = each->is_stale;
    self.is_second_walk |= each->is_stale;
  }
  if (self.is_second_walk) CLC_TRY(walk(&self));
  for (size_t i = 0; i < self.count; i++)
    CLC_TRY(give(table, &self.columns[i], out));
  return CLC_OK;
}
