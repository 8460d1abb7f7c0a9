/* A table is walked twice: to measure it, and then to read its cells into arrays of that size.
 */
#include "array/io/table.h"
#include "array/io/table_columns.h"
#include "array/io/table_notes.h"
#include "core/base/cancel.h"
#include "core/base/encoding.h"

#include <inttypes.h>

static void free_table(clc_table *self) {
  clc_text_free(&self->all_names);
  free(self->names);
  free(self->by_name);
  free(self->picks);
  free(self->is_text);
}

/* Text */

static bool begins_with(const clc_text *text, const char *mark, size_t size) {
  return text->size >= size && memcmp(text->data, mark, size) == 0;
}

/* Gives the start of the text, after any byte-order mark. */
static clc_status decode(clc_text *file, const char *encoding, const char **out) {
  if (begins_with(file, "PK\3\4", 4) || begins_with(file, "\xD0\xCF\x11\xE0", 4))
    return CLC_FAIL("it is a workbook or an archive, and not text; export the sheet as CSV");
  if (begins_with(file, "\xFF\xFE", 2) || begins_with(file, "\xFE\xFF", 2)) encoding = "UTF-16";
  if (encoding && !begins_with(file, "\uFEFF", 3)) CLC_TRY(clc_text_decode(file, encoding));
  if (strlen(file->data) != file->size)
    return CLC_FAIL("it has zero bytes, so it is damaged or is not text in UTF-8; for another "
                    "encoding, give one such as encoding = \"UTF-16LE\"");
  *out = file->data + (begins_with(file, "\uFEFF", 3) ? 3 : 0);
  return CLC_OK;
}

/* Shape */

typedef struct {
  size_t row, cells;
} length;

/* Where rows may have any text, only a lone cell after an empty line is taken for a note. */
static bool is_set_apart(clc_cells cells, size_t width) {
  if (!cells.options->as_columns) return true;
  bool after_gap = cells.after_gap;
  clc_row line;
  clc_pass_row(&cells, &line);
  return after_gap && line.extent == 1 && width > 1;
}

/* Columns at the right with no name and nothing in them are only trailing separators. */
static clc_status measure(clc_table *self) {
  clc_cells cells = self->layout.header;
  length shortest = {cells.row, SIZE_MAX}, longest = {cells.row, 0};
  if (cells.in_row) CLC_TRY(clc_count_cells(&cells, &shortest.cells, &longest.cells));
  self->layout.body.keeps_missing_rows = self->options->as_columns; /* as pandas does */
  clc_cells last = cells = self->layout.body;
  for (size_t no_notes_until = 0; clc_next_row(&cells); self->rows++) {
    if (!self->rows)
      self->first_row = cells.row;
    else if (clc_may_begin_notes(&cells) && cells.row > no_notes_until &&
             is_set_apart(cells, longest.cells) &&
             clc_only_notes_follow(last, longest.cells, &no_notes_until))
      break;
    if (!(self->rows % 1024)) CLC_TRY(clc_cancel_check());
    last = cells;
    size_t all = 0, extent = 0;
    CLC_TRY(clc_count_cells(&cells, &all, &extent));
    if (all < shortest.cells) shortest = (length){cells.row, all};
    if (extent > longest.cells) longest = (length){cells.row, extent};
    if (shortest.cells < longest.cells)
      return CLC_FAIL("row %zu has %zu cell%s, and row %zu has %zu%s", shortest.row, shortest.cells,
                      shortest.cells == 1 ? "" : "s", longest.row, longest.cells,
                      clc_table_hint(&self->layout).text);
  }
  self->width = longest.cells ? longest.cells : 1;
  return CLC_OK;
}

/* Columns */

static clc_status read_names(clc_table *self) {
  clc_cells cells = self->layout.header;
  if (!cells.in_row && !self->options->as_columns) return CLC_OK;
  for (size_t column = 0; column < self->width; column++) {
    clc_cell cell;
    if (!clc_next_cell(&cells, &cell))
      clc_text_printf(&self->all_names, "%zu%c", column + 1, '\0');
    else if (!cell.size && self->options->as_columns)
      clc_text_printf(&self->all_names, "Unnamed: %zu%c", column, '\0'); /* as in pandas */
    else
      clc_cell_add_text(cell, &self->all_names);
  }
  CLC_TRY(clc_text_check(&self->all_names));
  self->names = CLC_TRY_ALLOC(calloc(self->width, sizeof *self->names));
  const char *name = self->all_names.data;
  for (size_t column = 0; column < self->width; column++, name += strlen(name) + 1) {
    self->names[column] = name;
    if (!clc_is_utf8(name))
      return CLC_FAIL("row %zu, column %zu: the name %s is not in UTF-8; give the file's encoding, "
                      "such as encoding = \"windows-1252\"",
                      cells.row, column + 1, clc_excerpt_of(name).text);
  }
  return CLC_OK;
}

static clc_status no_such_name(const clc_table *self, const char *name) {
  enum { MOST_LISTED = 30 };
  CLC_TEXT(list);
  for (size_t i = 0; i < self->width && i < MOST_LISTED; i++)
    clc_text_printf(&list, "%s%s", i ? ", " : "", clc_excerpt_of(self->names[i]).text);
  CLC_TRY(clc_text_check(&list));
  return CLC_FAIL("it has no column %s; it has %s%s", clc_excerpt_of(name).text, list.data,
                  self->width > MOST_LISTED ? ", ..." : "");
}

/* The names lie in the order of their columns, so equal ones keep that order. */
static int by_name(const void *a, const void *b) {
  const char *left = **(const char **const *)a, *right = **(const char **const *)b;
  int order = strcmp(left, right);
  return order ? order : (left > right) - (left < right);
}

static clc_status sort_names(clc_table *self) {
  self->by_name = CLC_TRY_ALLOC(calloc(self->width, sizeof *self->by_name));
  for (size_t column = 0; column < self->width; column++)
    self->by_name[column] = &self->names[column];
  qsort(self->by_name, self->width, sizeof *self->by_name, by_name);
  return CLC_OK;
}

/* The first place in `by_name` whose name is not before this one. */
static size_t search_names(const clc_table *self, const char *name) {
  size_t low = 0;
  for (size_t high = self->width; low < high;) {
    size_t middle = low + (high - low) / 2;
    if (strcmp(*self->by_name[middle], name) < 0)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

static bool has_name(const clc_table *self, const char *name) {
  size_t place = search_names(self, name);
  return place < self->width && !strcmp(*self->by_name[place], name);
}

/* As in pandas, a second "x" becomes "x.1", or "x.2" if the table has that name too. */
static clc_status number_repeats(clc_table *self) {
  CLC_TRY(sort_names(self));
  CLC_AUTO_FREE size_t *numbers = CLC_TRY_ALLOC(calloc(self->width, sizeof *numbers));
  CLC_TEXT(names);
  for (size_t i = 1; i < self->width; i++) {
    if (strcmp(*self->by_name[i], *self->by_name[i - 1]) != 0) continue;
    size_t number = numbers[self->by_name[i - 1] - self->names];
    do {
      clc_text_printf(clc_text_clear(&names), "%s.%zu", *self->by_name[i], ++number);
      CLC_TRY(clc_text_check(&names));
    } while (has_name(self, names.data));
    numbers[self->by_name[i] - self->names] = number;
  }
  clc_text_clear(&names);
  for (size_t i = 0; i < self->width; i++) {
    clc_text_add(&names, self->names[i], strlen(self->names[i]));
    if (numbers[i]) clc_text_printf(&names, ".%zu", numbers[i]);
    clc_text_add(&names, "", 1);
  }
  CLC_TRY(clc_text_check(&names));
  clc_text_free(&self->all_names);
  self->all_names = clc_text_take(&names);
  const char *name = self->all_names.data;
  for (size_t i = 0; i < self->width; i++, name += strlen(name) + 1)
    self->names[i] = name;
  free(self->by_name);
  self->by_name = NULL;
  return CLC_OK;
}

static clc_status find_name(clc_table *self, const char *name, size_t *out) {
  if (!self->names)
    return CLC_FAIL(
        "it has no header to find %s in; pick columns by place, or give header = %zu if "
        "that row has names",
        clc_excerpt_of(name).text, self->first_row);
  if (!self->by_name) CLC_TRY(sort_names(self));
  if (!has_name(self, name)) return no_such_name(self, name);
  size_t low = search_names(self, name);
  *out = self->by_name[low] - self->names;
  if (low + 1 == self->width || strcmp(*self->by_name[low + 1], name) != 0) return CLC_OK;
  return CLC_FAIL("columns %zu and %zu are both called %s; pick one by its place", *out + 1,
                  (size_t)(self->by_name[low + 1] - self->names) + 1, clc_excerpt_of(name).text);
}

static clc_status find_column(clc_table *self, const clc_column *wanted, size_t *out) {
  if (wanted->name) return find_name(self, wanted->name, out);
  int64_t width = (int64_t)self->width, place = wanted->place;
  if (!place || place > width || place < -width)
    return CLC_FAIL("it has no column %" PRId64 ": its columns count from 1 to %zu", place,
                    self->width);
  *out = (size_t)(place < 0 ? place + width : place - 1);
  return CLC_OK;
}

static int by_column(const void *a, const void *b) {
  size_t left = ((const clc_table_pick *)a)->column, right = ((const clc_table_pick *)b)->column;
  return (left > right) - (left < right);
}

static clc_status pick_columns(clc_table *self, clc_text *names) {
  const clc_table_options *options = self->options;
  self->pick_count = options->column_count ? options->column_count : self->width;
  self->picks = CLC_TRY_ALLOC(calloc(self->pick_count, sizeof *self->picks));
  for (size_t slot = 0; slot < self->pick_count; slot++) {
    size_t column = slot;
    if (options->column_count) CLC_TRY(find_column(self, &options->columns[slot], &column));
    self->picks[slot] = (clc_table_pick){column, slot};
    if (self->names) clc_text_add(names, self->names[column], strlen(self->names[column]) + 1);
  }
  if (options->column_count) qsort(self->picks, self->pick_count, sizeof *self->picks, by_column);
  return clc_text_check(names);
}

static clc_status mark_texts(clc_table *self) {
  self->is_text = CLC_TRY_ALLOC(calloc(self->width, sizeof *self->is_text));
  for (size_t i = 0, column = 0; i < self->options->text_count; i++) {
    CLC_TRY(find_column(self, &self->options->texts[i], &column));
    self->is_text[column] = true;
  }
  return CLC_OK;
}

clc_status clc_table_decode(clc_text *file, clc_file_format format,
                            const clc_table_options *options, const clc_limits *limits,
                            clc_contents *out) {
  __attribute__((cleanup(free_table))) clc_table self = {options, limits};
  const char *text = NULL;
  CLC_TRY(decode(file, options->encoding, &text));
  self.end = file->data + file->size;
  CLC_TRY(clc_table_find(text, format, options, &self.layout));
  CLC_TRY(measure(&self));
  CLC_TRY(read_names(&self));
  if (options->as_columns) CLC_TRY(number_repeats(&self));
  CLC_TRY(pick_columns(&self, &out->names));
  if (!options->as_columns) return clc_table_numbers(&self, out);
  CLC_TRY(mark_texts(&self));
  return clc_table_columns(&self, out);
}
